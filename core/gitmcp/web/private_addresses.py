"""Which IP addresses a fetch may connect to."""

import ipaddress
from collections.abc import Sequence

Address = ipaddress.IPv4Address | ipaddress.IPv6Address
Network = ipaddress.IPv4Network | ipaddress.IPv6Network
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


def is_reachable(written: str, private_ranges: Sequence[Network]) -> bool:
    """True for a public address, and for one in a range that the administrator has opened."""
    address = _unwrapped(ipaddress.ip_address(written))
    # Clouds serve instance credentials at link-local addresses, so no setting opens those.
    if address.is_link_local or address.is_multicast or address.is_unspecified:
        return False
    if any(address in network for network in private_ranges):
        return True
    site_local = isinstance(address, ipaddress.IPv6Address) and address.is_site_local
    return address.is_global and not address.is_reserved and not site_local


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def _unwrapped(address: Address) -> Address:
    """An IPv6 address that carries an IPv4 one leads where that one does."""
    if isinstance(address, ipaddress.IPv4Address):
        return address
    if address in _NAT64:
        return ipaddress.IPv4Address(int(address) & 0xFFFFFFFF)
    return address.ipv4_mapped or address.sixtofour or address

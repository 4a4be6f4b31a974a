"""Running a command with no network but loopback, and recording where it tries to go.

Every address is routed to loopback, where a raw socket sees each attempt, also one from native
code, and nothing can leave.
"""

import ipaddress
import json
import socket
import subprocess
import sys
from pathlib import Path

from support.programs import program

_EVERY_PROTOCOL = 3
_LINK_HEADER, _DNS_PORT = 14, 53
_SETUP = ("link set lo up", "route add default dev lo src 127.0.0.1")


def attempts_of(command, record: Path, env) -> list[str]:
    """`address:port` of each packet that was a name's look-up, or was meant for another host."""
    isolated = ["unshare", "--map-root-user", "--net", sys.executable, "-P", __file__]
    subprocess.run([*isolated, program("ip"), record, *command], env=env, check=True, timeout=300)
    return json.loads(record.read_text())


def _destination(packet: bytes):
    if packet[0] >> 4 == 6:
        address, header = packet[24:40], 40
    else:
        address, header = packet[16:20], (packet[0] & 15) * 4
    return ipaddress.ip_address(address), int.from_bytes(packet[header + 2 : header + 4])


def _record(ip: str, record: str, command: list[str]) -> int:
    for step in _SETUP:
        subprocess.run([ip, *step.split()], check=True)
    attempts = set()
    with socket.socket(socket.AF_PACKET, socket.SOCK_RAW, socket.htons(_EVERY_PROTOCOL)) as raw:
        raw.settimeout(0.2)
        process = subprocess.Popen(command)
        while True:
            try:
                address, port = _destination(raw.recv(128)[_LINK_HEADER:])
            except TimeoutError:
                if process.poll() is not None:
                    break
                continue
            if port == _DNS_PORT or not address.is_loopback:
                attempts.add(f"{address}:{port}")
    Path(record).write_text(json.dumps(sorted(attempts)))
    return process.returncode


if __name__ == "__main__":
    sys.exit(_record(sys.argv[1], sys.argv[2], sys.argv[3:]))

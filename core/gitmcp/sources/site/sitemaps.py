"""Reading a sitemap, or an index of sitemaps."""

import zlib

from lxml import etree

_UNPACKED_BYTES = 20_000_000


def read_sitemap(body: bytes) -> tuple[list[str], list[str]]:
    """The pages that it lists, and the further sitemaps."""
    if body.startswith(b"\x1f\x8b"):
        try:
            body = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(body, _UNPACKED_BYTES)
        except zlib.error:
            return [], []
    parser = etree.XMLParser(recover=True, resolve_entities=False, no_network=True)
    try:
        root = etree.fromstring(body.strip(), parser)
    except etree.XMLSyntaxError:
        return [], []

    def listed(kind: str) -> list[str]:
        found = () if root is None else root.iterfind(f".//{{*}}{kind}/{{*}}loc")
        return [location.text.strip() for location in found if location.text]

    return listed("url"), listed("sitemap")

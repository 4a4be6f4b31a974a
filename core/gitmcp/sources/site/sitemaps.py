"""Reading a sitemap, or an index of sitemaps."""

import html
import re
import zlib

_UNPACKED_BYTES = 20_000_000
# An XML parser would add nothing but entities to defend against.
_LOCATION = re.compile(rb"<loc>\s*+(?:<!\[CDATA\[)?([^<>\s\]]{1,2000})")


def read_sitemap(body: bytes) -> tuple[list[str], list[str]]:
    """The pages that it lists, and the further sitemaps."""
    if body.startswith(b"\x1f\x8b"):
        try:
            body = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(body, _UNPACKED_BYTES)
        except zlib.error:
            return [], []
    urls = [html.unescape(found.decode(errors="replace")) for found in _LOCATION.findall(body)]
    return ([], urls) if b"<sitemapindex" in body[:2000] else (urls, [])

"""How many passages hold each term, in pages, so that a search loads only what it needs.

A page is searched as text: as a dict it would take ten times the memory.
"""

import math
import zlib
from collections.abc import Mapping

_TERMS_PER_PAGE = 8192


def paginate(frequencies: Mapping[str, int]) -> list[bytes]:
    pages = [[b""] for _ in range(math.ceil(len(frequencies) / _TERMS_PER_PAGE))]
    for term, frequency in frequencies.items():
        pages[page_of(term, len(pages))].append(b"%b %d" % (_encoded(term), frequency))
    return [b"\n".join(lines) + b"\n" for lines in pages]


def page_of(term: str, pages: int) -> int:
    return zlib.crc32(_encoded(term)) % pages


def frequency(page: bytes, term: str) -> int:
    label = b"\n%b " % _encoded(term)
    start = page.find(label)
    if start < 0:
        return 0
    start += len(label)
    return int(page[start : page.index(b"\n", start)])


def _encoded(term: str) -> bytes:
    return term.encode(errors="surrogatepass")

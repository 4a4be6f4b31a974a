"""The API model as a snapshot keeps it: an index, and pages with one file's symbols a line."""

from msgspec import Struct

from gitmcp.snapshot import RESERVED

INDEX_PATH = f"{RESERVED}api/1/index"
"""A snapshot without it has no model that this release can read."""


def page_path(number: int) -> str:
    return f"{RESERVED}api/1/{number}"


class StoredFile(Struct, array_like=True):
    """Where a file's symbols are. One with no page exists, but was not read."""

    page: int = -1
    row: int = 0
    links: dict[str, str] = {}
    """The module that each of its imports means, for those within the snapshot."""


class Entry(Struct, omit_defaults=True):
    """A name that callers import."""

    module: str
    shown: str = ""
    """How public paths begin, if not with the name."""
    is_public: bool = True


class ApiPackage(Struct, omit_defaults=True):
    """What is released under one name."""

    language: str
    name: str
    folder: str = ""
    version: str = ""
    entries: dict[str, Entry] = {}
    is_closed: bool = False
    """Whether nothing of it can be imported but its entries."""


class ApiIndex(Struct, omit_defaults=True):
    """Modules are named as `language module`, and each is made of its files."""

    packages: list[ApiPackage] = []
    modules: dict[str, list[str]] = {}
    files: dict[str, StoredFile] = {}
    loose: dict[str, list[str]] = {}
    """By language, as in `FileApi`."""

"""Reading the files of an installed package. No link is followed out of it."""

import csv
import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gitmcp.errors import BadArchive, RepositoryTooLarge
from gitmcp.resources.package import Release
from gitmcp.settings import Settings
from gitmcp.sources.packages.archives import unpacked
from gitmcp.sources.packages.contents import Contents


def installed_contents(release: Release, settings: Settings) -> Contents | None:
    """None if the copy is gone, or is not whole."""
    place, contents = Path(release.installed).resolve(), Contents(release.label, settings)
    if not release.installed:
        return None
    with suppress(OSError, ValueError, csv.Error, BadArchive):
        if place.is_file():
            if place.stat().st_size > settings.max_package_mb * 1_000_000:
                raise RepositoryTooLarge(f"{place} is too large. Raise GITMCP_MAX_PACKAGE_MB.")
            return unpacked(place.read_bytes(), release.hashes, release, settings)
        is_python = release.ecosystem == "pypi"
        root = Path(release.installed).parent.resolve() if is_python else place
        for path in _recorded(place) if is_python else _walked(place):
            file = root / path
            if file.is_file() and file.resolve().is_relative_to(root):
                contents.add(path, file.stat().st_size, file.read_bytes)
        # uv may link each file to its cache, and then only the registry's copy can be vouched for.
        return contents if contents.by_path else None
    return None


def stamp_of_copy(ecosystem: str, installed: str) -> str:
    """Of its files' sizes and times. Go and Cargo keep caches, which nobody is meant to edit."""
    if not installed or ecosystem not in ("pypi", "npm"):
        return ""
    place, digest = Path(installed), hashlib.sha256()
    with suppress(OSError, ValueError, csv.Error):
        if place.is_file():
            root, paths = place.parent, iter([place.name])
        elif ecosystem == "pypi":
            root, paths = place.parent, _recorded(place)
        else:
            root, paths = place, _walked(place)
        for path in sorted(paths):
            with suppress(OSError):
                status = os.stat(f"{root}/{path}")  # noqa: PTH116
                digest.update(repr((path, status.st_size, status.st_mtime_ns)).encode())
    return digest.hexdigest()[:16]


def _recorded(dist_info: Path) -> Iterator[str]:
    with (dist_info / "RECORD").open(encoding="utf-8", newline="") as record:
        yield from (row[0] for row in csv.reader(record) if row and not row[0].endswith(".pyc"))
    yield f"{dist_info.name}/METADATA"


def _walked(folder: Path) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name not in ("node_modules", ".git")]
        inside = "".join(f"{part}/" for part in Path(parent).relative_to(folder).parts)
        yield from (inside + name for name in names)

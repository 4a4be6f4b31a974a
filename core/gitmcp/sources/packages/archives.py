"""Checking an archive against its hash, and reading its regular files."""

import base64
import hashlib
import io
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterable
from functools import partial
from lzma import LZMAError

from gitmcp.errors import BadArchive, RepositoryTooLarge
from gitmcp.resources.package import Release
from gitmcp.settings import Settings
from gitmcp.sources.packages.contents import Contents

_ALGORITHMS = ("md5", "sha1", "sha224", "sha256", "sha384", "sha512")
_UNPACKED = 5
"""Times the limit on an archive. Files that are passed over take time too."""
_DAMAGE = tarfile.TarError, zipfile.BadZipFile, zlib.error, LZMAError, EOFError, OSError
_UNSUPPORTED = RuntimeError, ValueError
"""As for an encrypted member."""


def unpacked(content: bytes, hashes: list[str], release: Release, settings: Settings) -> Contents:
    contents, limit = Contents(release.label, settings), _UNPACKED * settings.max_package_mb
    is_go = release.ecosystem == "go"
    too_large = RepositoryTooLarge(
        f"{release.label} unpacks to more than {limit:,} MB. Raise GITMCP_MAX_PACKAGE_MB."
    )
    if hashes and not is_go:
        kinds = {each.partition(":")[0] for each in hashes}.intersection(_ALGORITHMS)
        check_hash(release, hashes, (f"{k}:{hashlib.new(k, content).hexdigest()}" for k in kinds))
    try:
        if content.startswith(b"PK"):
            archive = zipfile.ZipFile(io.BytesIO(content))
            if sum(member.file_size for member in archive.infolist()) > limit * 1e6:
                raise too_large
            _read_zip(archive, contents, release, hashes if is_go else [])
        elif is_go:
            raise zipfile.BadZipFile
        elif not _read_tar(content, contents, limit * 1_000_000):
            raise too_large
    except (*_DAMAGE, *_UNSUPPORTED):
        raise BadArchive(
            f"The archive of {release.label} is damaged, or is no zip or tar file. "
            "Check the registry."
        ) from None
    return contents.within(release.folder)


def check_hash(release: Release, expected: list[str], found: Iterable[str]) -> None:
    if set(expected).isdisjoint(found):
        raise BadArchive(
            f"What was fetched for {release.label} does not match its hash, and is not used. "
            "Check the lock file and the registry."
        )


def go_hash(digests: Iterable[tuple[str, str]]) -> str:
    """Go's `h1`, from each file's name and SHA-256."""
    summary = "".join(f"{digest}  {name}\n" for name, digest in sorted(digests))
    return f"h1:{base64.b64encode(hashlib.sha256(summary.encode()).digest()).decode()}"


def _read_zip(archive: zipfile.ZipFile, into: Contents, release: Release, h1: list[str]) -> None:
    members = archive.infolist()
    # The other methods are unpacked without regard to the size that a member states.
    if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
        raise zipfile.BadZipFile

    def read(member: zipfile.ZipInfo) -> bytes:
        with archive.open(member) as stream:
            return stream.read(member.file_size)

    if h1:
        digests = ((m.filename, hashlib.sha256(read(m)).hexdigest()) for m in members)
        check_hash(release, h1, [go_hash(digests)])
    is_wheel = any(m.filename.partition("/")[0].endswith(".dist-info") for m in members)
    depth = release.name.count("/") + 1 if release.ecosystem == "go" else not is_wheel
    for member in members:
        if not member.is_dir() and not stat.S_ISLNK(member.external_attr >> 16):
            into.add(_below(member.filename, depth), member.file_size, partial(read, member))


def _read_tar(content: bytes, into: Contents, limit: int) -> bool:
    """False if it unpacks to more than the limit."""
    with tarfile.open(
        fileobj=io.BytesIO(content), tarinfo=_SmallHeader, errors="replace"
    ) as archive:
        for member in archive:
            if member.offset_data + member.size > limit:
                return False
            if member.isreg() and (stream := archive.extractfile(member)):
                into.add(_below(member.name.removeprefix("./"), 1), member.size, stream.read)
    return True


class _SmallHeader(tarfile.TarInfo):
    @classmethod
    def frombuf(cls, buf: bytes | bytearray, encoding: str, errors: str) -> "_SmallHeader":
        """An extended header is read whole, before any limit on files applies."""
        header = super().frombuf(buf, encoding, errors)
        if header.size < 0 or (not header.isreg() and header.size > 1_000_000):
            raise tarfile.ReadError
        return header


def _below(name: str, depth: int) -> str:
    """Without the folders that wrap the package. Empty for a name that starts outside them."""
    parts = name.split("/")
    return "" if {"", ".."} & set(parts[:depth]) else "/".join(parts[depth:])

"""Getting a release's archive from each kind of registry, by the least that any mirror offers."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from html.parser import HTMLParser
from typing import Any, NamedTuple
from urllib.parse import unquote

from packaging.utils import parse_sdist_filename, parse_wheel_filename
from packaging.version import Version

from gitmcp.errors import PackageNotFound, SourceUnreachable
from gitmcp.projects.installed import case_escaped
from gitmcp.projects.locks.node import hashes_in
from gitmcp.resources.package import Release
from gitmcp.sources.packages.access import Access
from gitmcp.sources.packages.defaults import is_default
from gitmcp.text.archive_names import preference
from gitmcp.text.fencing import inline, listed
from gitmcp.versions import newest_tags
from gitmcp.web.fetcher import Fetched

_SIMPLE_INDEX = "application/vnd.pypi.simple.v1+json, text/html;q=0.5"
_SHORT_PACKUMENT = "application/vnd.npm.install-v1+json, application/json;q=0.8"


class Archive(NamedTuple):
    """What was downloaded, with the hashes of which it must match one."""

    content: bytes
    hashes: list[str]


def download(release: Release, access: Access) -> Archive:
    if release.url:
        return Archive(access.named_by_stranger(release.url).body, release.hashes)
    kinds: dict[str, Callable[[Release, Access], Archive]] = {
        "pypi": _pypi, "npm": _npm, "go": _go, "cargo": _cargo,
    }  # fmt: skip
    try:
        return kinds[release.ecosystem](release, access)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise SourceUnreachable(
            f"Source unreachable: {inline(access.registry, 100)} does not answer as a "
            f"{release.ecosystem} registry does. Check your registry settings."
        ) from None


class _File(NamedTuple):
    name: str
    url: str
    hashes: list[str]


def _pypi(release: Release, access: Access) -> Archive:
    page = access.from_registry(f"{release.name}/", _SIMPLE_INDEX)
    versions: dict[Version, list[_File]] = {}
    for file in _listed_files(page):
        with suppress(ValueError):
            parse = parse_wheel_filename if file.name.endswith(".whl") else parse_sdist_filename
            versions.setdefault(parse(file.name)[1], []).append(file)
    if not (files := versions.get(Version(release.version))):
        raise _no_version(release, map(str, versions))
    best = min(files, key=lambda f: (set(f.hashes).isdisjoint(release.hashes), preference(f.name)))
    content = access.named_by_registry(str(page.url.join(best.url))).body
    return Archive(content, release.hashes or best.hashes)


def _listed_files(page: Fetched) -> Iterator[_File]:
    if page.media_type.endswith("json"):
        for row in json.loads(page.body)["files"]:
            hashes = [f"{kind}:{digest}" for kind, digest in row.get("hashes", {}).items()]
            yield _File(row["filename"], row["url"], hashes)
        return
    links = _Links()
    links.feed(page.body.decode(errors="replace"))
    for link in links.found:
        url, _, digest = link.partition("#")
        name = unquote(url.partition("?")[0].rpartition("/")[2])
        yield _File(name, url, [digest.replace("=", ":")] * ("=" in digest))


class _Links(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.found: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.found += [value for name, value in attrs if (tag, name) == ("a", "href") and value]


def npm_versions(release: Release, access: Access) -> dict[str, Any]:
    packument = access.from_registry(release.name.replace("/", "%2f"), _SHORT_PACKUMENT)
    return dict(json.loads(packument.body).get("versions", {}))


def _npm(release: Release, access: Access) -> Archive:
    versions = npm_versions(release, access)
    if release.version not in versions:
        raise _no_version(release, versions)
    dist = versions[release.version]["dist"]
    own = hashes_in(dist.get("integrity") or "") or [f"sha1:{h}" for h in [dist.get("shasum")] if h]
    url = dist["tarball"]
    # As npm does, since many mirrors pass the public registry's addresses on.
    base, is_usual, file = url.partition(f"/{release.name}/-/")
    if is_usual and is_default("npm", base):
        url = f"{access.registry}{is_usual}{file}"
    return Archive(access.named_by_registry(url).body, release.hashes or own)


def _go(release: Release, access: Access) -> Archive:
    path = case_escaped(f"{release.name}/@v/{release.version}.zip")
    return Archive(access.from_registry(path).body, release.hashes)


def _cargo(release: Release, access: Access) -> Archive:
    template, name = json.loads(access.from_registry("config.json").body)["dl"], release.name
    prefix = {1: "1", 2: "2", 3: f"3/{name[0]}"}.get(len(name), f"{name[:2]}/{name[2:4]}")
    if not (hashes := release.hashes):
        lines = access.from_registry(f"{prefix}/{name}".lower()).body.splitlines()
        rows = {row["vers"].partition("+")[0]: row for row in map(json.loads, filter(None, lines))}
        if (row := rows.get(release.version.partition("+")[0])) is None:
            raise _no_version(release, rows)
        hashes, name = [f"sha256:{row['cksum']}"], row["name"]
        release = release.model_copy(update={"version": row["vers"]})
    markers = {"crate": name, "version": release.version, "prefix": prefix}
    markers |= {"lowerprefix": prefix.lower(), "sha256-checksum": hashes[0].partition(":")[2]}
    template = template if "{" in template else template.rstrip("/") + "/{crate}/{version}/download"
    url = re.sub(r"\{([\w-]+)\}", lambda marker: markers[marker[1]], template)
    return Archive(access.named_by_registry(url).body, hashes)


def _no_version(release: Release, versions: Iterable[str]) -> PackageNotFound:
    known, major = list(versions), re.match(r"\d*", release.version)
    near = newest_tags(known, major[0] if major else "", 4) or newest_tags(known, "", 4)
    others = f" It has {listed(near, 4, 40)}." if near else ""
    return PackageNotFound(
        f"The registry has no version {release.version} of {release.name}.{others}"
    )

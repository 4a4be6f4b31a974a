"""Choosing the source that a resource names."""

import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote, urlsplit

from gitmcp import durations
from gitmcp.resources.repo import REPOSITORY, RepoSpec
from gitmcp.settings import Settings
from gitmcp.sources.base import Source
from gitmcp.sources.credentials import TOKEN_USER, AmbientCredential, GitCredential, Password
from gitmcp.sources.folder import Folder
from gitmcp.sources.git.repository import LocalRepository, RemoteRepository
from gitmcp.sources.working_tree import WorkingTree
from gitmcp.text.git_urls import host_of, is_remote, without_credentials

_LOOKS_LIKE_TOKEN = re.compile(r"(gh[a-z]_|github_pat_|glpat-).+|[\w-]{20,}")


def location_of(spec: RepoSpec, settings: Settings) -> str:
    """The URL or path that is read, safe to show."""
    if spec.package:
        return spec.package.location
    url = spec.site or spec.url or f"{settings.github_url}/{spec.repository}.git"
    return without_credentials(url) if url.startswith("http") else url


def github_name(spec: RepoSpec, settings: Settings) -> str | None:
    """`owner/name` on the platform's GitHub host, if that is where the repository is."""
    is_git = not (spec.site or spec.package)
    return name_on_host(location_of(spec, settings), settings.github_url) if is_git else None


def name_on_host(location: str, host_url: str) -> str | None:
    if not is_remote(location) or host_of(location) != host_of(host_url):
        return None
    path = urlsplit(location).path if "://" in location else location.partition(":")[2]
    name = "/".join(path.strip("/").removesuffix(".git").split("/")[-2:])
    return name if re.fullmatch(REPOSITORY, name) else None


def is_local_repository(spec: RepoSpec, settings: Settings) -> bool:
    """A path can become one, and stop being one, at any time."""
    location = location_of(spec, settings)
    return not (spec.package or is_remote(location)) and LocalRepository.is_at(Path(location))


def open_source(
    spec: RepoSpec,
    credential: GitCredential,
    settings: Settings,
    hosts: Sequence[str] = (),
    served: str = "",
) -> Source:
    """`hosts` are those that a site or a package may lead to, and `served` a site's version."""
    if spec.package:
        from gitmcp.sources.packages.source import PackageSource

        return PackageSource(spec.package, credential, settings, hosts)
    if spec.working_tree and spec.url:
        return WorkingTree(Path(spec.url), settings)
    if spec.site:
        from gitmcp.sources.site.source import Site  # Its HTML libraries are slow to import.

        trusted = isinstance(credential, AmbientCredential)
        return Site.open(spec.site, settings, hosts, served, trusted=trusted)
    location, timeout = location_of(spec, settings), durations.seconds(settings.git_timeout)
    if is_remote(location):
        max_bytes = settings.max_fetch_mb * 1_000_000
        if written := _written_in(spec.url):
            return RemoteRepository(location, written, timeout, max_bytes)
        # A plain user name stays, since it picks the entry of the user's credential helper.
        return RemoteRepository(spec.url or location, credential, timeout, max_bytes)
    if is_local_repository(spec, settings):
        return LocalRepository(location, timeout)
    return Folder(Path(location), settings)


def _written_in(url: str | None) -> Password | None:
    """A credential pasted as part of a URL, which must not reach git's arguments."""
    if not url or not url.startswith("http"):
        return None
    parts = urlsplit(url)
    if parts.password:
        return Password(unquote(parts.username or TOKEN_USER), unquote(parts.password))
    if parts.username and _LOOKS_LIKE_TOKEN.fullmatch(parts.username):
        return Password(TOKEN_USER, parts.username)
    return None

"""The code of a git dependency, and of a Go module that no proxy may be asked about."""

import hashlib
import posixpath
import re

from gitmcp import durations
from gitmcp.errors import GitMcpError, PackageNotFound
from gitmcp.resources.package import Release
from gitmcp.settings import Settings
from gitmcp.snapshot import short_commit
from gitmcp.sources.base import Revision
from gitmcp.sources.git.repository import RemoteRepository
from gitmcp.sources.packages.access import Access
from gitmcp.sources.packages.archives import check_hash, go_hash
from gitmcp.sources.packages.contents import Contents
from gitmcp.sources.packages.manual import folders_named, manual_paths, packages_in
from gitmcp.sources.packages.metadata import web_address
from gitmcp.text.fencing import inline
from gitmcp.versions import commit_in_pseudo_version

_KNOWN_ROOT = re.compile(r"(?:github\.com|bitbucket\.org)/[^/]+/[^/]+|.+?\.git(?=/|$)")
_GO_IMPORT = re.compile(
    r"""<meta\s+name=["']go-import["']\s+content=["']\s*(\S+)\s+git\s+([^\s"']+)"""
)
_IN_VENDORED_PACKAGE = re.compile(r"(^|/)vendor/[^/]+/")


def git_dependency(release: Release, access: Access, settings: Settings) -> tuple[Contents, str]:
    """With its manual, and where both were read."""
    repository, revision, origin = _resolved(release.git, release.ref or None, access, settings)
    contents = Contents(release.label, settings)
    with repository.partial_checkout(revision) as tree:
        packages = packages_in(tree, release)
        named = (folder for folder, _ in folders_named(release, packages))
        folder = release.folder.strip("/") or next(named, "")
        own = [path for path in tree.ids if not folder or path.startswith(f"{folder}/")]
        paths = filter(contents.wants, (*own, *manual_paths(tree, folder, set(packages))))
        for path, content in tree.read(paths, settings.max_file_bytes):
            contents.put(path, content)
    return contents, origin


def go_module(release: Release, access: Access, settings: Settings) -> tuple[Contents, str]:
    root, url = _repository_of(release.name, access)
    folder = release.name.removeprefix(root).strip("/")
    unversioned = re.sub(r"(^|/)v\d+$", "", folder)
    tag = posixpath.join(unversioned, release.version.removesuffix("+incompatible"))
    ref = commit_in_pseudo_version(release.version) or f"refs/tags/{tag}"
    repository, revision, origin = _resolved(url, ref, access, settings)
    contents, digests = Contents(release.label, settings), []
    with repository.partial_checkout(revision) as tree:
        folder = folder if f"{folder}/go.mod" in tree.ids else unversioned
        prefix = f"{folder}/" if folder else ""
        inside = {path.removeprefix(prefix): path for path in tree.ids if path.startswith(prefix)}
        # These are the rules by which Go packs a module, and so hashes it.
        nested = tuple(path.removesuffix("go.mod") for path in inside if path.endswith("/go.mod"))
        names = {
            path: name
            for name, path in inside.items()
            if not name.startswith(nested) and not _IN_VENDORED_PACKAGE.search(name)
        }
        if "LICENSE" in tree.ids and "LICENSE" not in inside:
            names["LICENSE"] = "LICENSE"
        for path, content in tree.read(names, settings.max_package_mb * 1_000_000):
            digest = hashlib.sha256(content or b"").hexdigest()
            digests.append((f"{release.name}@{release.version}/{names[path]}", digest))
            contents.put(names[path], content)
    if release.hashes:
        check_hash(release, release.hashes, [go_hash(digests)])
    return contents, origin


def _repository_of(module: str, access: Access) -> tuple[str, str]:
    """The part of the module's path that names a repository, and its URL."""
    if known := _KNOWN_ROOT.match(module):
        return known[0], f"https://{known[0]}"
    page = access.named_by_stranger(f"https://{module}?go-get=1").body.decode(errors="replace")
    for root, url in _GO_IMPORT.findall(page):
        if f"{module}/".startswith(f"{root}/"):
            return root, url
    raise PackageNotFound(f"{module} names no git repository. Run `go mod download` to install it.")


def _resolved(
    url: str, ref: str | None, access: Access, settings: Settings
) -> tuple[RemoteRepository, Revision, str]:
    """npm writes ssh URLs for public repositories too, which https then reads without a key."""
    is_ssh = not url.startswith(("http", "git:"))
    web = url if url.startswith("http") else web_address(url)
    first, *others = filter(
        None, (url if is_ssh and (access.has_ssh or not web) else "", web or url)
    )

    def at(address: str) -> tuple[RemoteRepository, Revision, str]:
        repository = access.repository(address, durations.seconds(settings.git_timeout))
        revision = repository.resolve(ref)
        shown = inline(address.rpartition("://")[2], 120)
        return repository, revision, f"{shown} at {short_commit(revision.commit)}"

    try:
        return at(first)
    except GitMcpError:
        if not others:
            raise
    return at(others[0])

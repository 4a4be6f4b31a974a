"""One version of a package as a source."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from gitmcp import durations
from gitmcp.errors import BadArchive, GitMcpError
from gitmcp.projects.dependency import normalised
from gitmcp.resources.package import Package, Release
from gitmcp.resources.repo import PublishedSnapshot
from gitmcp.settings import Settings
from gitmcp.sources.base import Revision, Tree
from gitmcp.sources.credentials import GitCredential
from gitmcp.sources.packages.access import DIRECT, Access
from gitmcp.sources.packages.archives import unpacked
from gitmcp.sources.packages.contents import Contents
from gitmcp.sources.packages.from_git import git_dependency, go_module
from gitmcp.sources.packages.installed_copy import installed_contents
from gitmcp.sources.packages.manual import Manual, find_manual
from gitmcp.sources.packages.metadata import Metadata, metadata_of, same_version
from gitmcp.sources.packages.names import types_package
from gitmcp.sources.packages.registries import download, npm_versions
from gitmcp.text.fencing import inline
from gitmcp.text.git_urls import host_of
from gitmcp.versions import newest_tags

INSTALLED = "the installed copy"
_SECONDS_FOR_A_FIRST_MANUAL = 12
"""For each step of git's. A caller is waiting, and a slow manual is fetched again afterwards."""
_PACKAGING = re.compile(r"[^/]+\.dist-info/|PKG-INFO$|Cargo\.toml\.orig$|\.cargo[-_][^/]*$")


class PackageSource:
    """`hosts` are those that its lock file and metadata may name."""

    def __init__(
        self, package: Package, credential: GitCredential, settings: Settings, hosts: Sequence[str]
    ) -> None:
        self._package, self._credential = package, credential
        self._settings, self._hosts = settings, hosts

    def resolve(self, ref: str | None) -> Revision:
        return Revision(self._package.digest, self._package.edition)

    def successor_of(self, served: PublishedSnapshot) -> Revision:
        """A release never changes, but a manual that was out of reach may be there now."""
        commit = served.commit
        if served.pending_manual:
            with suppress(GitMcpError):
                access = self._access(self._package)
                access.repository(served.pending_manual, _SECONDS_FOR_A_FIRST_MANUAL).refs()
                commit = hashlib.sha256(commit.encode()).hexdigest()[:40]
        return Revision(commit, served.ref)

    @contextmanager
    def checkout(self, revision: Revision) -> Iterator[Tree]:
        package = self._package
        contents, about, origin = self._code(package)
        if package.git or package.ecosystem == "go":
            manual = Manual("the same source")
        else:
            is_first = revision.commit == package.digest
            seconds = (
                _SECONDS_FOR_A_FIRST_MANUAL
                if is_first
                else durations.seconds(self._settings.git_timeout)
            )
            release = package.model_copy(update={"version": package.version or about.version})
            manual = find_manual(
                release, about, contents, self._access(package), self._settings, seconds
            )
        for path, content in manual.files:
            contents.put(path, content)
        name, readme = about.readme
        if readme.strip() and not any(
            path.lower().startswith("readme") for path in contents.by_path
        ):
            contents.put(name, readme.encode(errors="replace"))
        origin += "".join(self._add_stubs(contents))
        contents.by_path = {p: c for p, c in contents.by_path.items() if not _PACKAGING.match(p)}
        contents.provenance = {
            "code_from": origin[:500],
            "manual_from": manual.origin,
            "pending_manual": manual.unreached,
        }
        yield contents

    def _code(self, release: Release) -> tuple[Contents, Metadata, str]:
        if contents := installed_contents(release, self._settings):
            about = metadata_of(contents, release.ecosystem)
            if _is_release(about, release, strictly=True):
                return contents, about, INSTALLED
        access = self._access(release)
        if release.git or access.registry == DIRECT:
            read = git_dependency if release.git else go_module
            contents, origin = read(release, access, self._settings)
            return contents, Metadata(), origin
        archive = download(release, access)
        contents = unpacked(archive.content, archive.hashes, release, self._settings)
        if not _is_release(
            about := metadata_of(contents, release.ecosystem), release, strictly=False
        ):
            found = inline(f"{about.name} {about.version}", 100)
            raise BadArchive(f"The archive of {release.label} holds {found}. Check the registry.")
        unchecked = "" if archive.hashes else ", with no hash to check"
        return (
            contents,
            about,
            f"the archive from {inline(host_of(release.url or access.registry), 80)}{unchecked}",
        )

    def _add_stubs(self, contents: Contents) -> Iterator[str]:
        """The package answers without them."""
        package, stubs = self._package, self._package.stubs
        has_types = any(path.endswith((".ts", ".mts", ".cts")) for path in contents.by_path)
        if package.find_stubs and not has_types:
            stubs = self._likely_stubs()
        for stub in stubs:
            try:
                own, _, _ = self._code(stub)
            except GitMcpError:
                yield f", without {stub.name}@{stub.edition}, which cannot be read"
            else:
                contents.take(own, f"{stub.name}/" if stub.ecosystem == "npm" else "")
                yield f", with the types of {stub.name}@{stub.edition}"

    def _likely_stubs(self) -> list[Release]:
        package = self._package
        with suppress(GitMcpError, ValueError, TypeError, AttributeError):
            stub = Release(
                ecosystem="npm",
                name=types_package(package.name),
                version="0",
                registry=package.registry,
            )
            # The name of the stubs holds the package's, which no other registry may hear.
            if (access := self._access(stub)).registry == self._access(package).registry:
                versions, parts = npm_versions(stub, access), package.version.split(".")
                ranges = ".".join(parts[:2]), parts[0]
                fitting = [version for each in ranges for version in newest_tags(versions, each, 1)]
                return [stub.model_copy(update={"version": version}) for version in fitting[:1]]
        return []

    def _access(self, release: Release) -> Access:
        return Access(release, self._credential, self._settings, self._hosts)


def _is_release(about: Metadata, release: Release, *, strictly: bool) -> bool:
    """An archive may say nothing of itself. An installed copy must, since it may have changed."""
    if not about.version:
        return release.ecosystem == "go" or not strictly
    ecosystem = release.ecosystem
    is_named = bool(release.url) or normalised(ecosystem, about.name) == normalised(
        ecosystem, release.name
    )
    return is_named and same_version(about.version, release.version or about.version)

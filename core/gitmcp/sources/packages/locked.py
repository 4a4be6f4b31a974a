"""Finding the package that a caller means among a project's dependencies."""

import re
from contextlib import suppress
from difflib import get_close_matches
from functools import cached_property

from gitmcp.errors import InvalidInput, PackageNotFound
from gitmcp.projects.dependency import Dependencies, Dependency, normalised
from gitmcp.resources.package import Package
from gitmcp.sources.packages.metadata import same_version
from gitmcp.sources.packages.names import Written, locked_package, named_package
from gitmcp.text.fencing import inline, listed


class LockedProject:
    """One reading of a project's dependencies."""

    def __init__(self, dependencies: Dependencies) -> None:
        self.dependencies = dependencies
        self._stubs = [d for d in dependencies.items if re.search(r"^@?types[/-]|-stubs$", d.name)]

    def package_of(self, dependency: Dependency) -> Package:
        if dependency.problem:
            raise PackageNotFound(f"{inline(dependency.label, 100)}: {dependency.problem}")
        return locked_package(dependency, self._stubs)

    @cached_property
    def direct(self) -> list[tuple[Dependency, Package]]:
        """Those that have a snapshot of their own, with the root's first."""
        found = []
        for each in sorted(self.dependencies.items, key=lambda each: each.file.count("/")):
            if each.direct and not each.path:
                with suppress(InvalidInput, PackageNotFound):
                    found.append((each, self.package_of(each)))
        taken_along = {stub.label for _, package in found for stub in package.stubs}
        return [each for each in found if each[1].label not in taken_along]

    def matching(self, written: Written) -> list[Dependency]:
        """By its own name, or else by one that it is imported under, at any version."""
        items = [d for d in self.dependencies.items if written.ecosystem in (None, d.ecosystem)]

        def called(name: str, *, by_alias: bool) -> list[Dependency]:
            return [
                d
                for d in items
                for own in (_other_names(d) if by_alias else [d.name])
                if normalised(d.ecosystem, own) == normalised(d.ecosystem, name)
            ]

        # `zod/v4`, `httpx.Client` and `tokio::sync` are within their packages.
        ends = [len(written.name), *(at.start() for at in re.finditer(r"/|\.|::", written.name))]
        names = (
            [written.name]
            if written.version
            else [written.name[:end] for end in sorted(ends)[::-1]]
        )
        found = (
            called(name, by_alias=by_alias) for name in names[:10] for by_alias in (False, True)
        )
        return list({id(each): each for each in next(filter(None, found), [])}.values())

    def choose(self, written: Written) -> tuple[Dependency | Package, str]:
        """With what the reply must say about its version."""
        found = self.matching(written)
        if written.version:
            if same := [d for d in found if _is_at(d, written.version)]:
                return _one_of(same, written), _remark(same[0], [])
            return self._another_version(written, found)
        if not found:
            raise self._not_found(written)
        chosen = _one_of(found, written)
        return chosen, _remark(chosen, [d for d in found if d.label != chosen.label])

    def _another_version(self, written: Written, found: list[Dependency]) -> tuple[Package, str]:
        if not found:
            if written.ecosystem is None:
                raise self._not_found(written)
            return named_package(
                written, self.dependencies.registry_for(written.ecosystem, written.name)
            ), ""
        if len({(d.ecosystem, d.name) for d in found}) > 1:
            raise _ambiguous(written, found)
        locked = min(found, key=lambda each: not each.direct)
        if not locked.is_from_registry:
            # Its name may be private, or another's in the public registry.
            raise PackageNotFound(
                f"The project has {inline(locked.label, 100)} from no registry, so no other "
                "version of it can be looked up. Ask without a version."
            )
        package = named_package(
            Written(locked.ecosystem, locked.name, written.version), locked.registry
        )
        versions = [d.version for d in found if d.version]
        return package, f"The project uses {listed(versions, 3, 40)}, not this version." * bool(
            versions
        )

    def _not_found(self, written: Written) -> PackageNotFound:
        near = get_close_matches(written.name, {d.name for d in self.dependencies.items}, 3, 0.75)
        similar = f" Similar: {listed(near, 3, 60)}." if near else ""
        unread = "".join(
            f" Not read: {inline(each, 300)}" for each in self.dependencies.problems[:1]
        )
        return PackageNotFound(
            f"The project does not depend on {inline(written.name, 100)}.{similar} For any other "
            f"package, give its ecosystem and version, as in pypi:httpx@0.27.2.{unread}"
        )


def _other_names(dependency: Dependency) -> list[str]:
    if dependency.ecosystem != "go":
        return dependency.aliases
    path = re.sub(r"[/.]v\d+$", "", dependency.name)
    return [*dependency.aliases, path, path.partition("/")[2], path.rpartition("/")[2]]


def _is_at(dependency: Dependency, version: str) -> bool:
    """A local part, as in `2.1.0+cpu`, tells two builds apart only where it is given."""
    version = version.lstrip("=")
    if dependency.ref and len(version) >= 7 and dependency.ref.startswith(version):
        return True
    if dependency.ecosystem != "pypi" or "+" in version:
        return version.removeprefix("v") in (
            own := dependency.version.removeprefix("v"),
            own.partition("+")[0],
        )
    return same_version(dependency.version, version)


def _one_of(found: list[Dependency], written: Written) -> Dependency:
    """A direct one goes before the others, and then the one nearest to the project's root."""

    def rank(each: Dependency) -> tuple[bool, bool, int]:
        return not each.direct, bool(each.problem), each.file.count("/")

    best = [each for each in found if rank(each) == min(map(rank, found))]
    if len({each.label for each in best}) > 1:
        raise _ambiguous(written, best)
    return best[0]


def _ambiguous(written: Written, found: list[Dependency]) -> InvalidInput:
    labels = list(dict.fromkeys(each.label for each in found))
    return InvalidInput(
        f"The project has more than one {inline(written.name, 80)}. "
        f"Name one of {listed(labels, 6, 120)}."
    )


def _remark(chosen: Dependency, others: list[Dependency]) -> str:
    remarks = []
    if not chosen.locked and chosen.version:
        remarks.append("No lock file pins it, so this is the installed version.")
    if chosen.has_drifted:
        remarks.append(
            f"This is the locked version; {inline(chosen.installed_version, 40)} is installed."
        )
    if others:
        remarks.append(f"The project also has {listed([d.label for d in others], 3, 80)}.")
    return " ".join(remarks)

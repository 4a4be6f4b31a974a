"""Finding the package that a caller means among a project's dependencies."""

import re
from contextlib import suppress
from difflib import get_close_matches
from functools import cached_property

from gitmcp.errors import InvalidInput, PackageNotFound
from gitmcp.projects.dependency import ECOSYSTEMS, Dependencies, Dependency, normalised
from gitmcp.resources.package import Package
from gitmcp.sources.packages.import_names import is_standard, meant_by
from gitmcp.sources.packages.metadata import same_version
from gitmcp.sources.packages.names import Written, locked_package, named_package
from gitmcp.text.fencing import first_of, inline, listed


class LockedProject:
    """One reading of a project's dependencies."""

    def __init__(self, dependencies: Dependencies) -> None:
        self.dependencies = dependencies
        self._stubs = [d for d in dependencies.items if re.search(r"^@?types[/-]|-stubs$", d.name)]

    def package_of(self, dependency: Dependency) -> Package:
        """It blocks, since it looks at the files of an installed copy."""
        if dependency.problem:
            said = f"{inline(dependency.label, 100)}: {dependency.problem} {_note(dependency)}"
            raise PackageNotFound(said.rstrip())
        return locked_package(dependency, self._stubs)

    @cached_property
    def direct(self) -> list[tuple[Dependency, Package]]:
        """Those that have a snapshot of their own, with the root's first."""
        found = []
        for each in sorted(self.dependencies.items, key=lambda each: _rank(each, each.name)):
            if each.direct and not each.path:
                with suppress(InvalidInput, PackageNotFound):
                    found.append((each, self.package_of(each)))
        taken_along = {stub.label for _, package in found for stub in package.stubs}
        return [each for each in found if each[1].label not in taken_along]

    def matching(self, written: Written) -> list[Dependency]:
        """By its own name, or else by one that it is imported under, at any version."""
        found: list[Dependency] = []
        for ecosystem in [written.ecosystem] if written.ecosystem else sorted(ECOSYSTEMS):
            items = [each for each in self.dependencies.items if each.ecosystem == ecosystem]
            found += meant_by(written.name, ecosystem, items, whole=bool(written.version))
        # Beside `zod`, a version that is only imported as `zod4` is not what `zod` means.
        if not written.version and any(_users(each, written.name) for each in found):
            return [each for each in found if _users(each, written.name) or not each.used_by]
        return found

    def choose(self, written: Written) -> tuple[Dependency | Package, str]:
        """With what the reply must say about its name and version."""
        found = self.matching(written)
        if written.version:
            # `pypi:attr@0.3.2` names a package outright, whatever is imported as `attr`.
            is_short = written.ecosystem == "go" and "." not in written.name
            return self._at(written, found, outright=bool(written.ecosystem) and not is_short)
        if not found:
            raise self._not_found(written)
        chosen = _one_of(found, written)
        versions = [each for each in self.dependencies.items if each.key == chosen.key]
        return chosen, _remark(written, chosen, found + versions)

    def choose_at(self, written: Written, ref: str) -> tuple[Dependency | Package, str]:
        """The package that a name with no version means, at another version."""
        return self._at(written._replace(version=ref), self.matching(written), outright=False)

    def _at(
        self, written: Written, found: list[Dependency], *, outright: bool
    ) -> tuple[Dependency | Package, str]:
        if same := [each for each in found if _is_at(each, written.version)]:
            return (chosen := _one_of(same, written)), _remark(written, chosen, [])
        named = [each for each in found if _is_named(each, written.name)]
        # A package of this very name goes before another ecosystem's alias.
        is_own = outright or any(each.direct for each in named)
        return self._another_version(written, named if is_own else found)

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
        other = f"The project uses {listed(versions, 3, 40)}, not this version." * bool(versions)
        return package, f"{_taken_for(written, locked)} {other}".strip()

    def _not_found(self, written: Written) -> PackageNotFound:
        items = [d for d in self.dependencies.items if written.ecosystem in (None, d.ecosystem)]
        items.sort(key=lambda each: not each.direct)
        part = rf"(?i)(^|[\W_]){re.escape(written.name)}($|[\W_])"
        near = [each.name for each in items if re.search(part, each.name)]
        near += get_close_matches(written.name, {each.name for each in items}, 3, 0.75)
        similar = f" Similar: {listed(list(dict.fromkeys(near))[:3], 3, 60)}." if near else ""
        if any(is_standard(written.name, ecosystem) for ecosystem in {d.ecosystem for d in items}):
            similar = f" That name belongs to the standard library, which is not served.{similar}"
        unread = "".join(
            f" Not read: {inline(each, 300)}" for each in self.dependencies.problems[:1]
        )
        return PackageNotFound(
            f"The project does not depend on {inline(written.name, 100)}.{similar} For any other "
            f"package, give its ecosystem and version, as in pypi:httpx@0.27.2.{unread}"
        )


def _is_named(dependency: Dependency, name: str) -> bool:
    return dependency.key[1] == normalised(dependency.ecosystem, name)


def _users(dependency: Dependency, name: str) -> list[str]:
    """The folders in which this name, or a path within it, means this version."""
    is_own = dependency.ecosystem != "go" and (
        _is_named(dependency, name.partition("::")[0]) or name.startswith(f"{dependency.name}/")
    )
    return [f for f in dependency.used_by if not (is_own and f in dependency.renamed_by)]


def _rank(each: Dependency, name: str) -> tuple[bool | int, ...]:
    """The served folder's own manifest decides. Then come its members, and its workspace's root."""
    users = _users(each, name)
    is_inherited = any(set(folder.split("/")) == {".."} for folder in users)
    firsts = "" in users, each.direct, is_inherited and not each.direct, not each.problem
    return *(not first for first in firsts), each.file.count("/")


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
    first = min(_rank(each, written.name) for each in found)
    best = [each for each in found if _rank(each, written.name) == first]
    if len({each.label for each in best}) > 1:
        raise _ambiguous(written, best)
    return best[0]


def _ambiguous(written: Written, found: list[Dependency]) -> InvalidInput:
    return InvalidInput(
        f"The project has more than one {inline(written.name, 80)}. "
        f"Name one of {_with_users(found, 6)}."
    )


def _with_users(found: list[Dependency], most: int) -> str:
    users: dict[str, list[str]] = {}
    for each in found:
        folders = users.setdefault(each.label, [])
        folders += [name for f in each.used_by if (name := f or ".") not in folders]
    shown = [
        inline(label, 120) + f" (used by {listed(folders, 2, 60)})" * bool(folders)
        for label, folders in list(users.items())[:most]
    ]
    return first_of(shown, len(users))


def _taken_for(written: Written, chosen: Dependency) -> str:
    if _is_named(chosen, written.name):
        return ""
    return f"{inline(written.name, 80)} was taken to mean the package {inline(chosen.name, 100)}."


def _note(dependency: Dependency) -> str:
    note = dependency.note
    return f"The lock file may be out of date: {inline(note, 240)}." if note else ""


def _remark(written: Written, chosen: Dependency, found: list[Dependency]) -> str:
    remarks = [_taken_for(written, chosen), _note(chosen)]
    if not chosen.locked and chosen.version:
        remarks.append("No lock file pins it, so this is the installed version.")
    if chosen.has_drifted:
        remarks.append(
            f"This is the locked version; {inline(chosen.installed_version, 40)} is installed."
        )
    if others := [each for each in found if each.label != chosen.label]:
        others.sort(key=lambda each: not each.direct)
        remarks.append(f"The project also has {_with_users(others, 3)}.")
    return " ".join(filter(None, remarks))

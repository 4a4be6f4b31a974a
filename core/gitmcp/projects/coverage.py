"""Which locked version, if any, stands for what a manifest asks for."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator

from gitmcp.projects.dependency import UNLOCKED, Dependency, Ecosystem
from gitmcp.projects.files import File, upward
from gitmcp.projects.ranges import admits


class Coverage:
    """A lock covers its own folder and the members that it records, not all that lies below it."""

    def __init__(self) -> None:
        self._locks: dict[tuple[Ecosystem, str], str] = {}
        self._linked: set[tuple[Ecosystem, str]] = set()
        self._unread: set[tuple[Ecosystem, str]] = set()
        self._used: dict[tuple[Ecosystem, str, str], list[Dependency]] = defaultdict(list)

    def add(self, ecosystem: Ecosystem, lock: File, entries: list[Dependency]) -> None:
        self._locks[ecosystem, lock.folder] = lock.path
        for each in entries:
            self._linked |= {(ecosystem, each.path)} if each.path else set()
            for folder in each.used_by:
                self._locks.setdefault((ecosystem, folder), lock.path)
                self._used[*each.key, folder].append(each)

    def add_unread(self, ecosystem: Ecosystem, lock: File) -> None:
        self._unread.add((ecosystem, lock.folder))

    def hides(self, ecosystem: Ecosystem, folder: str) -> bool:
        """A path dependency's needs are in the lock, and so may be any below an unreadable one."""
        return (ecosystem, folder) not in self._locks and (
            (ecosystem, folder) in self._linked
            or any((ecosystem, each) in self._unread for each in upward(folder))
        )

    def beyond_lock(self, manifest: File, declared: list[Dependency]) -> Iterator[Dependency]:
        """What no lock has. A locked version that the manifest does not admit gets a note."""
        folder = manifest.folder
        for each in declared:
            if not (lock := self._locks.get((each.ecosystem, folder))):
                yield each
                continue
            [(_, name)] = each.uses
            locked = [
                d
                for d in self._used[*each.key, folder]
                if (name in d.aliases if each.renamed_by else folder not in d.renamed_by)
            ]
            if not (each.wanted or locked):
                self._inherit(each, folder)
            elif each.wanted and not any(_fits(each, d) for d in locked):
                note = f"{manifest.path} asks for {each.wanted}, which {lock} does not have"
                for noted in locked or [each]:
                    noted.note = note
                if each.ecosystem == "pypi":  # Only the lock would tell from which index.
                    each.version, each.locked, each.problem = "", False, UNLOCKED
                yield from [] if locked else [each]

    def _inherit(self, peer: Dependency, folder: str) -> None:
        """A peer that is not locked for a member is found where Node looks: further up."""
        above = (self._used[*peer.key, each] for each in upward(folder))
        for each in next(filter(None, above), []):
            if not each.renamed_by:
                each.used(peer.uses)

    def without_pinned(self, found: list[Dependency], manifests: Iterable[str]) -> list[Dependency]:
        """In Python, one project has one environment, so a pin in one file settles a range in
        another. A folder with a manifest of its own is another project.
        """
        projects = {posixpath.dirname(path) for path in manifests}
        locks, pins = set(self._locks.values()), defaultdict(list)
        for each in found:
            if each.locked and each.ecosystem == "pypi":
                pins[each.key].append(each)

        def project_of(each: Dependency) -> str:
            return next((folder for folder in upward(home_of(each.file)) if folder in projects), "")

        def is_settled(wanted: Dependency) -> bool:
            home, above, below = home_of(wanted.file), [], []
            for pin in pins[wanted.key]:
                is_same = project_of(pin) == project_of(wanted)
                if home_of(pin.file) in upward(home) and (is_same or pin.file not in locks):
                    above.append(pin)
                elif is_same and home in upward(home_of(pin.file)):
                    below.append(pin)
            nearest = max((home_of(pin.file) for pin in above), key=len, default="")
            for pin in [pin for pin in above if home_of(pin.file) == nearest] or below:
                pin.used((folder, pin.name) for folder in wanted.used_by)
                pin.note = pin.note or wanted.note * (not _fits(wanted, pin))
            return bool(above or below)

        return [each for each in found if each.locked or not is_settled(each)]


def _fits(asked: Dependency, locked: Dependency) -> bool:
    return admits(asked.ecosystem, asked.wanted, locked.version)


def home_of(path: str) -> str:
    """The folder that a file states dependencies for."""
    folder = posixpath.dirname(path)
    parent, name = posixpath.split(folder)
    return parent if name == "requirements" and path.endswith(".txt") else folder

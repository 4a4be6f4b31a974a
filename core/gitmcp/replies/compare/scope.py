"""The packages and files that a comparison keeps to."""

import posixpath
import re

from gitmcp.api.languages import language_of
from gitmcp.api.pairing import SPECIFICATIONS, either, named_by, paired, released_as
from gitmcp.api.readers.manifests import LANGUAGES
from gitmcp.parsing.formats import DOCS_FOLDER
from gitmcp.search.snapshot_view import SnapshotView
from gitmcp.text.fencing import listed


class ComparisonScope:
    """`query` is left without the words that named a package."""

    def __init__(self, old: SnapshotView, new: SnapshotView, query: str, folder: str) -> None:
        self.query, self._folder = query, folder.strip("/")
        every = paired(old.api, new.api) if old.api and new.api else []
        # Where only one version's entry points were found, the other's were not removed.
        self.languages = {one.language for one, other in every if one and other}
        self.languages |= {one.language for one, _ in every if one and not _has(new, one.language)}
        self.languages |= {one.language for _, one in every if one and not _has(old, one.language)}
        self.pairs = every = [pair for pair in every if either(pair).language in self.languages]
        words = re.findall(r"[@\w][\w./@-]*", query)
        if self._folder:
            self.pairs = [pair for pair in every if self._overlaps(either(pair).folder)]
        elif len(every) > 1 and (named := named_by(words, every)):
            self.pairs = named
            self.query = " ".join(word for word in words if not named_by([word], named))
        elif len(every) > 1:
            tags = old.manifest.ref, new.manifest.ref
            self.pairs = released_as(tags, new.manifest.repository, every)
        self._left_out = [either(pair) for pair in every if pair not in self.pairs]
        self._own = {package.folder for pair in self.pairs for package in pair if package}
        manifests = (
            p for view in (old, new) for p in view.files if posixpath.basename(p) in LANGUAGES
        )
        self._packages = self._own | set(map(posixpath.dirname, manifests))
        self._is_narrowed = bool(self._left_out) or (len(self.pairs) == 1 and self._own != {""})

    @property
    def caveat(self) -> str:
        if not self._left_out or self._folder:
            return ""
        own = [either(pair).name for pair in self.pairs if either(pair).name]
        others = [each.name or each.language for each in self._left_out]
        kept, named = listed(own, 3, 60), listed(others, 4, 60)
        return f" This keeps to {kept}. For {named}, give the name as query."

    def in_folder(self, path: str) -> bool:
        return not self._folder or f"{path}/".startswith(f"{self._folder}/")

    def holds(self, path: str) -> bool:
        """The root's and the manual's files are every package's."""
        if self._folder or not self._is_narrowed or DOCS_FOLDER.match(path):
            return self.in_folder(path)
        while (path := posixpath.dirname(path)) and path not in self._packages:
            pass
        return not path or path in self._own

    def _overlaps(self, folder: str) -> bool:
        return self.in_folder(folder) or not folder or self._folder.startswith(f"{folder}/")


def _has(view: SnapshotView, language: str) -> bool:
    return language not in SPECIFICATIONS and any(language_of(p) == language for p in view.files)

"""The model that answers for each import."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from gitmcp.api.model import ApiModel
from gitmcp.api.standard_library import is_standard
from gitmcp.api.symbols import Symbol

Provider = Callable[[str, str], Sequence[tuple[str, str]] | None]
"""From a language and an import, the packages that may hold it, each with its name for it.
None for the project's own module."""

FREE = "?"
"""Begins a name that a snippet uses without importing it."""
_CUSTOMARY = {"np": "numpy", "pd": "pandas", "plt": "matplotlib.pyplot", "sa": "sqlalchemy"}
_CUSTOMARY |= {"nx": "networkx", "pl": "polars", "sns": "seaborn", "tf": "tensorflow"}
_NODE = re.compile(
    r"(assert|async_hooks|buffer|child_process|cluster|console|constants|crypto|dgram|dns|domain"
    r"|diagnostics_channel|events|fs|http[2s]?|inspector|module|net|os|path|perf_hooks|process"
    r"|punycode|querystring|readline|repl|stream|string_decoder|timers|tls|tty|url|util|v8|vm"
    r"|worker_threads|zlib)(/.*)?"
)


@dataclass
class Loaded:
    """The dependencies that a check has asked for so far, by label."""

    models: dict[str, ApiModel] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    """Why each is not read, where that is no failure."""
    wanted: dict[str, None] = field(default_factory=dict)


class Libraries:
    """With `pinned` models, only uses of those are checked, and they hide the locked versions."""

    def __init__(self, provider: Provider, loaded: Loaded, pinned: Sequence[ApiModel] = ()) -> None:
        self._provider, self._loaded, self._pinned = provider, loaded, pinned
        self.used: dict[str, None] = {}
        """The labels of those that the code imports."""
        self.unchecked: dict[str, str] = {}

    def for_libraries(self, language: str, name: str) -> Symbol | None:
        """For an import in a library's own source."""
        found = [m for model in self._pinned if (m := model.imported(language, name))]
        if not any(each.file.path for each in found):
            found += self._locked(language, name)
        return max(found, key=lambda module: bool(module.file.path), default=None)

    def for_callers(self, language: str, name: str) -> Symbol | None:
        if name.startswith(FREE):
            found = self._free(language, name.removeprefix(FREE))
        elif _is_built_in(language, name):
            return None
        elif self._pinned:
            found = next(
                filter(None, (each.imported(language, name) for each in self._pinned)), None
            )
        else:
            found = self.for_libraries(language, name)
        if found and found.file:
            self.used[found.file.model.label] = None
        return found

    def note_unchecked(self, language: str, name: str) -> None:
        if self._pinned or _is_built_in(language, name):
            return
        if (candidates := self._provider(language, name)) is None:
            return
        causes = self._loaded.failures | self._loaded.skipped
        why = causes.get(candidates[0][0]) if len(candidates) == 1 else None
        self.unchecked[name] = why or "no dependency is known to provide it."

    def _locked(self, language: str, name: str) -> list[Symbol]:
        loaded, found = self._loaded, []
        for label, own_name in self._provider(language, name) or ():
            if label in loaded.models:
                found.append(loaded.models[label].imported(language, own_name))
            elif label not in loaded.failures and label not in loaded.skipped:
                loaded.wanted[label] = None
        if not any(found) and language == "python":  # A namespace, or a second top-level module.
            shared = (model.imported(language, name) for model in loaded.models.values())
            found = [each for each in shared if each and not each.file.path]
        return [each for each in found if each]

    def _free(self, language: str, name: str) -> Symbol | None:
        """A module, or what the one package that was named exports, as zod does `z`."""
        for model in self._pinned:
            if found := model.imported(language, _CUSTOMARY.get(name, "")):
                return found
            roots = (model.imported(language, each.name) for each in model.index.packages)
            exports = (root.members.get(name) for root in roots if root and language != "python")
            if found := model.imported(language, name) or next(filter(None, exports), None):
                return found
        return None


def _is_built_in(language: str, name: str) -> bool:
    return is_standard(name) if language == "python" else bool(_NODE.fullmatch(name))

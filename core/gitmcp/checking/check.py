"""Checking files, as they stand or for an upgrade."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from gitmcp.api.model import ApiModel
from gitmcp.api.resolver import Resolver
from gitmcp.checking.evaluation import Evaluation
from gitmcp.checking.findings import Findings, Outcome, after_upgrade, as_they_stand
from gitmcp.checking.libraries import Libraries, Loaded, Provider
from gitmcp.checking.uses import Uses


@dataclass(frozen=True)
class Check:
    """With `upgraded`, each of `pinned` is compared with its new version."""

    files: Mapping[str, Uses]
    pinned: Sequence[ApiModel] = ()
    upgraded: Sequence[ApiModel] = ()

    def run(self, provider_for: Callable[[str], Provider], loaded: Loaded) -> Outcome:
        """It adds to `loaded.wanted`, and is run again once those are there."""
        outcome, shared = Outcome(), dict[tuple[Provider, bool], tuple[Libraries, Resolver]]()
        # A declaration file or a setup script adds members for the whole project.
        added = {name for uses in self.files.values() for name in uses.added}
        added_by_plugins = {
            n for m in loaded.models.values() for n in m.loose.get("typescript", ())
        }

        def evaluated(path: str, uses: Uses, *, is_new: bool) -> Findings:
            if (key := (provider_for(path), is_new)) not in shared:
                made = Libraries(key[0], loaded, self.upgraded if is_new else self.pinned)
                shared[key] = made, Resolver(made.for_libraries)
            libraries, resolver = shared[key]
            own = added if uses.language == "python" else added | added_by_plugins
            return Evaluation(uses, resolver, libraries, None if self.upgraded else own).findings()

        for path, uses in self.files.items():
            before = evaluated(path, uses, is_new=False)
            if self.upgraded:
                outcome.add(path, after_upgrade(before, evaluated(path, uses, is_new=True)))
            else:
                outcome.add(path, as_they_stand(before))
            if uses.unparsed:
                outcome.unparsed[path] = uses.unparsed
        labels = [model.label for model in self.upgraded or self.pinned]
        for libraries, _ in shared.values():
            outcome.unchecked |= libraries.unchecked
            labels += libraries.used if not self.pinned else ()
        outcome.versions = list(dict.fromkeys(labels))
        outcome.has_failed = not set(outcome.unchecked.values()).isdisjoint(
            loaded.failures.values()
        )
        return outcome

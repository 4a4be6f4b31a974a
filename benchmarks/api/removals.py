"""How many claimed removals are true, and how many true ones are claimed."""

from collections import Counter
from collections.abc import Iterable

from benchmarks.api import go_oracle, python_oracle, rust_oracle, typescript_oracle
from benchmarks.api.claims import changes_in
from benchmarks.api.table import Names, Removal, is_removed
from benchmarks.api.truth import cached
from benchmarks.api.upgrades import DEVELOPED_ON, HELD_OUT, Upgrade
from benchmarks.report import Report
from benchmarks.workspace import Workspace

ORACLES = {"pypi": python_oracle, "npm": typescript_oracle, "go": go_oracle, "cargo": rust_oracle}
_LANGUAGES = {"pypi": "Python", "npm": "TypeScript", "go": "Go", "cargo": "Rust"}
_HEADER = "Claims that are true", "Not judged", "True removals found", "Missed as “cannot tell”"
_TARGETS = (
    ("Claimed removals that are true", "true", "judged", 0.98),
    ("True removals found", "found", "removed", 0.9),
)


def measure(space: Workspace, report: Report) -> None:
    totals: dict[tuple[str, str], Counter[str]] = {}
    for split, upgrades in ("developed on", DEVELOPED_ON), ("held out", HELD_OUT):
        rows = []
        for upgrade in upgrades:
            count, faults = _score(upgrade, space)
            # Whoever reads a held-out failure has developed on it.
            for fault in faults if upgrades is DEVELOPED_ON else ():
                print(f"{upgrade}: {fault}")
            language = _LANGUAGES[upgrade.old.ecosystem]
            totals.setdefault((language, split), Counter()).update(count)
            rows.append((language, upgrade, *_cells(count)))
        report.table(f"Removals, {split}", ("Language", "Upgrade", *_HEADER), rows)
    rows = [(*key, *_cells(count)) for key, count in totals.items()]
    report.table("Removals", ("Language", "Split", *_HEADER), rows)
    for language in _LANGUAGES.values():
        count = totals[language, "held out"]
        for title, part, whole, target in _TARGETS:
            figure, met = _share(count, part, whole), count[part] >= target * count[whole] > 0
            report.target(f"{title}, {language}, held out", f"{target:.0%}", figure, met=met)


def _score(upgrade: Upgrade, space: Workspace) -> tuple[Counter[str], list[str]]:
    oracle = ORACLES[upgrade.old.ecosystem]
    truth = cached(upgrade, oracle.examine, space.scratch)
    count: Counter[str] = Counter()
    said: dict[str, set[Names]] = {"removed": set(), "unknown": set()}
    removed, faults = oracle.removed(truth), []
    gone = {path for removal in removed for path in removal.paths}
    for change in changes_in(upgrade, space.scratch):
        if change.verdict not in said:
            continue
        file = change.symbol.file.path
        paths = [oracle.names(each, file, upgrade, truth) for each in (change.path, *change.also)]
        said[change.verdict].update(paths)
        if change.verdict == "removed":
            is_true = paths[0] in gone or is_removed(paths[0], truth.old, truth.new)
            count.update(["unjudged"] if is_true is None else {"judged": 1, "true": is_true})
            if not is_true:
                faults.append(f"{'not judged' if is_true is None else 'false'}: {change.path}")
    for removal in removed:
        is_found = _covers(said["removed"], removal)
        is_untold = not is_found and _covers(said["unknown"], removal)
        count.update(removed=1, found=int(is_found), untold=int(is_untold))
        if not is_found:
            path = oracle.SEPARATOR.join(min(removal.paths, key=len))
            faults.append(f"{'cannot tell' if is_untold else 'missed'}: {path}")
    return count, faults


def _covers(said: set[Names], removal: Removal) -> bool:
    return any(path[: end + 1] in said for path in removal.paths for end in range(len(path)))


def _cells(count: Counter[str]) -> Iterable[object]:
    true, found = _share(count, "true", "judged"), _share(count, "found", "removed")
    return true, count["unjudged"], found, count["untold"]


def _share(count: Counter[str], part: str, whole: str) -> str:
    rate = f" ({count[part] / count[whole]:.1%})" if count[whole] else ""
    return f"{count[part]:d} of {count[whole]}{rate}"

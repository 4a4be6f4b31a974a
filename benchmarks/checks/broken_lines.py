"""The lines that `--upgrade` calls broken, beside those that fail in Python or under tsc.

The lines are generated: one for each name, member and keyword that works in the old version.
"""

import json
import random
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.api import typescript_oracle
from benchmarks.api.tools import CACHE, LISTERS, TOOLS, run
from benchmarks.api.truth import cached
from benchmarks.api.upgrades import DEVELOPED_ON, HELD_OUT, Upgrade
from benchmarks.checks.models import checked, model_of
from benchmarks.report import Report
from benchmarks.workspace import Workspace

_MOST_LINES = 6000
_UV = Path(sys.executable).with_name("uv")
_NPM = "npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", "--prefix", "."
_TSC = TOOLS / "typescript/node_modules/typescript/bin/tsc"
_OPTIONS = "--noEmit --skipLibCheck --module preserve --moduleResolution bundler --target esnext"

Lines = tuple[list[str], list[str]]
"""Those that work in the old version, and those of them that fail in the new."""


def measure(space: Workspace, report: Report) -> None:
    totals: dict[tuple[str, str], Counter[str]] = {}
    for split, upgrades in ("developed on", DEVELOPED_ON), ("held out", HELD_OUT):
        for upgrade in upgrades:
            if language := {"pypi": "Python", "npm": "TypeScript"}.get(upgrade.old.ecosystem):
                count = _score(upgrade, space, is_shown=upgrades is DEVELOPED_ON)
                totals.setdefault((language, split), Counter()).update(count)
    kinds = "lines", "claimed", "true", "broken", "unknown", "uses"
    header = "Lines", "Called broken", "Rightly", "Broken", "Cannot tell", "Uses"
    rows = [(*key, *(count[kind] for kind in kinds)) for key, count in totals.items()]
    report.table("Lines that an upgrade breaks", ("Language", "Split", *header), rows)
    held = sum((count for key, count in totals.items() if key[1] == "held out"), Counter[str]())
    for title, whole, target in (
        ("Lines called broken that are", "claimed", 0.98),
        ("Broken lines found", "broken", 0.9),
    ):
        figure, met = f"{held['true']} of {held[whole]}", held["true"] >= target * held[whole] > 0
        report.target(f"{title}, held out", f"{target:.0%}", figure, met=met)


def _score(upgrade: Upgrade, space: Workspace, *, is_shown: bool) -> Counter[str]:
    is_python = upgrade.old.ecosystem == "pypi"
    file = CACHE / "api-truth" / f"lines-{upgrade.old.slug}-{upgrade.new.version}.json"
    if not file.exists():
        found = (_python if is_python else _typescript)(upgrade, space.scratch)
        file.write_text(json.dumps(found))
    lines, failing = json.loads(file.read_text())
    files = {"uses.py" if is_python else "uses.ts": "\n".join(lines)}
    outcome = checked(files, *(model_of(release.label) for release in upgrade))
    claimed, broken = {lines[each.line - 1] for each in outcome.having("broken")}, set(failing)
    for kind, wrong in ("false", claimed - broken), ("missed", broken - claimed):
        if is_shown and wrong:
            print(f"{upgrade}: {len(wrong)} {kind}, as {sorted(wrong)[:: len(wrong) // 3 + 1]}")
    unknown = len(outcome.having("unknown"))
    sizes = {"lines": lines, "claimed": claimed, "broken": broken, "true": claimed & broken}
    counts = {kind: len(found) for kind, found in sizes.items()}
    return Counter(counts | {"unknown": unknown, "uses": outcome.checked + unknown})


def _python(upgrade: Upgrade, work: Path) -> Lines:
    results, argument = [], upgrade.old.name
    for release in upgrade:
        folder = work / f"lines-{release.slug}"
        python = folder / "env/bin/python"
        run(folder, _UV, "venv", "--clear", "--python", sys.executable, "env")
        run(folder, _UV, "pip", "install", "--python", python, f"{release.name}=={release.version}")
        found = json.loads(run(folder, python, "-I", LISTERS / "python_lines.py", argument))
        results.append(_sample(found))
        Path(argument := str(folder / "lines.json")).write_text(json.dumps(results[-1]))
    return results[0], results[1]


def _typescript(upgrade: Upgrade, work: Path) -> Lines:
    def failing(folder: Path, lines: list[str]) -> set[str]:
        (folder / "uses.ts").write_text("\n".join(lines))
        printed = run(folder, "node", _TSC, *_OPTIONS.split(), "uses.ts", ok=(0, 1, 2))
        return {lines[int(found[1]) - 1] for found in re.finditer(r"uses\.ts\((\d+),", printed)}

    old, new = (work / f"lines-{release.slug}" for release in upgrade)
    for folder, release in zip((old, new), upgrade, strict=True):
        run(folder, *_NPM, f"{release.name}@{release.version}", "@types/node@20")
    uses = _sample(list(dict.fromkeys(_typescript_uses(upgrade, work))))
    lines = [each.replace("§", f"n{number}") for number, each in enumerate(uses)]
    wrong = failing(old, lines)
    lines = [each for each in lines if each not in wrong]
    return lines, sorted(failing(new, lines))


def _typescript_uses(upgrade: Upgrade, work: Path) -> Iterator[str]:
    """Each way that a name may be used. The compiler says which of them work."""
    table = cached(upgrade, typescript_oracle.examine, work).old

    def within(edge: dict) -> Iterator[tuple[str, dict]]:
        pairs = (pair for node in edge.get("members", ()) for pair in table[node].items())
        return ((n, e) for n, e in pairs if e.get("public") and re.fullmatch(r"[A-Za-z$]\w*", n))

    name = upgrade.old.name
    for export, edge in within(table[""][name]):
        imported = f'import {{ {export} as § }} from "{name}";'
        yield imported
        for member, _ in within(edge):
            yield f"{imported} §.{member};"
            for arguments in "", "<any, any>":
                yield f"{imported} (v: §{arguments}) => v.{member};"


def _sample(lines: list[str]) -> list[str]:
    return sorted(random.Random(0).sample(lines, min(len(lines), _MOST_LINES)))

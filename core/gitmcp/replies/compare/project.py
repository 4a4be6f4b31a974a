"""The part of a comparison that names a project's own call sites."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from gitmcp.api.changes import Change
from gitmcp.checking.findings import Finding, Verdict
from gitmcp.replies.compare.layout import Part, Row
from gitmcp.text.fencing import inline, listed

_SITES_NAMED, _CHANGES_SOUGHT = 6, 1000


@dataclass(frozen=True)
class ProjectUse:
    """`findings` are from Python and TypeScript. `texts` are Go and Rust files, by path."""

    findings: list[Finding] = field(default_factory=list)
    texts: dict[str, str] = field(default_factory=dict)
    caveat: str = ""
    snapshot: str = ""


def project_parts(use: ProjectUse, breaking: list[Change]) -> list[Part]:
    def rows(verdict: Verdict) -> list[Row]:
        alike = defaultdict(list)
        for each in use.findings:
            if each.verdict is verdict:
                alike[each.name, each.message].append(f"{each.path}:{each.line}")
        return [
            Row(
                "",
                f"- {inline(name.partition('(')[0], 120)}{_argument(name)}: {message} {_at(sites)}",
            )
            for (name, message), sites in alike.items()
        ]

    return [
        Part("Breaking in this project", 0.2, rows(Verdict.BROKEN) + _mentions(use, breaking)),
        Part("Deprecated and used in this project", 0.05, rows(Verdict.DEPRECATED)),
    ]


def _mentions(use: ProjectUse, breaking: list[Change]) -> list[Row]:
    """By name alone, so only for what a module offers directly."""
    sites = defaultdict(list)
    for path, text in use.texts.items():
        pattern = r"\w+\.[A-Z]\w*" if path.endswith(".go") else r"(?<![.\w])\w+"
        for number, line in enumerate(text.split("\n"), 1):
            for name in set(re.findall(pattern, line.partition("//")[0])):
                sites[name].append(f"{path}:{number}")
    rows = []
    for change in breaking[:_CHANGES_SOUGHT] if sites else ():
        holder, name = change.symbol.parent, change.path.rpartition("::")[2]
        if holder and holder.kind == "module" and (found := sites.get(name)):
            places = listed(found, _SITES_NAMED, 120)
            said = f"{change.note or change.verdict}. Its name occurs at {places}."
            rows.append(Row("", f"- {inline(change.path, 120)}: {said}"))
    return rows


def _argument(name: str) -> str:
    given = name.partition("(")[2].removesuffix(")")
    return f" with {inline(given, 80)}" if given not in ("", "…") else ""


def _at(sites: list[str]) -> str:
    return f"Used at {listed(list(dict.fromkeys(sites)), _SITES_NAMED, 120)}."

"""What a check says of each use, and of an upgrade."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum

from gitmcp.api.symbols import Symbol


class Verdict(StrEnum):
    """From the gravest."""

    BROKEN = "broken"
    DEPRECATED = "deprecated"
    UNKNOWN = "unknown"
    FINE = "fine"


@dataclass(frozen=True)
class Finding:
    """`cited` is the symbol whose source bears it out."""

    line: int
    name: str
    verdict: Verdict
    message: str = ""
    cited: Symbol | None = None
    suggestion: str = ""
    path: str = ""
    is_of_arguments: bool = False
    """About their number and order, which only a comparison of two versions can judge safely."""
    bound: tuple[str, ...] = ()
    """The parameters that its positional arguments reach, and then the others."""

    @property
    def citation(self) -> str:
        file = self.cited.file if self.cited else None
        if not (self.cited and file and file.path):
            return ""
        return f"{file.path}:{self.cited.line or 1} @{file.model.version}"


Findings = dict[tuple[int, str], Finding]
"""By the number of the step, and the keyword within it."""


@dataclass
class Outcome:
    """The result of checking some files. Uses that are fine are only counted."""

    findings: list[Finding] = field(default_factory=list)
    checked: int = 0
    unparsed: dict[str, list[int]] = field(default_factory=dict)
    unchecked: dict[str, str] = field(default_factory=dict)
    """Why each import was left out."""
    versions: list[str] = field(default_factory=list)
    has_failed: bool = False
    """A dependency or a file could not be read."""

    def add(self, path: str, findings: Iterable[Finding]) -> None:
        for each in sorted(findings, key=lambda each: each.line):
            self.checked += each.verdict is not Verdict.UNKNOWN
            if each.verdict is not Verdict.FINE:
                self.findings.append(replace(each, path=path))

    def having(self, verdict: Verdict) -> list[Finding]:
        return [each for each in self.findings if each.verdict == verdict]


def as_they_stand(findings: Findings) -> list[Finding]:
    return [each for each in findings.values() if not each.is_of_arguments]


def after_upgrade(before: Findings, after: Findings) -> list[Finding]:
    """A line breaks only if it resolves in the old version and not in the new."""
    found = []
    for key, old in before.items():
        new = after.get(key)
        if new is None or old.verdict is Verdict.BROKEN:
            continue
        if new.is_of_arguments and new.verdict is Verdict.FINE:
            new = _moved(old, new)
        if new.verdict is Verdict.BROKEN and old.verdict is Verdict.UNKNOWN:
            doubt = f"{new.message} Whether it worked before is not known."
            new = replace(new, verdict=Verdict.UNKNOWN, message=doubt)
        elif new.verdict is old.verdict is Verdict.DEPRECATED:
            new = replace(new, verdict=Verdict.FINE)
        elif new.verdict is Verdict.BROKEN and old.verdict is Verdict.DEPRECATED:
            said = old.message.replace("It is", "It was", 1)
            new = replace(new, message=f"{new.message} {said}")
        if not new.is_of_arguments or new.verdict is Verdict.BROKEN:
            found.append(new)
    return found


def _moved(old: Finding, new: Finding) -> Finding:
    """A renamed parameter still takes its argument. One that moved does not."""
    count = old.bound.index("") if "" in old.bound and "" in new.bound else 0
    for was, now in zip(old.bound[:count], new.bound, strict=False):
        if now and was != now and was in new.bound:
            message = f"The positional argument for `{was}` now goes to `{now}`. Pass it by name."
            return replace(new, verdict=Verdict.BROKEN, message=message)
    return new

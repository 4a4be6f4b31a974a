"""The verdict on each use that one step makes, in words."""

from collections.abc import Container
from dataclasses import dataclass

from gitmcp.api.readers.syntax import DEPRECATED
from gitmcp.api.symbols import Kind, Symbol
from gitmcp.checking.findings import Finding, Findings, Verdict
from gitmcp.checking.uses import Step
from gitmcp.text.fencing import inline

MAY_BE_ADDED = "this code or a plugin may add it"


@dataclass(frozen=True)
class Use:
    """A step, or with `key` one of its keywords. Its verdict goes into `findings`."""

    findings: Findings
    number: int
    step: Step
    ignored: Container[int]
    line: int
    key: str = ""

    @property
    def is_excused(self) -> bool:
        return self.step.is_guarded or self.line in self.ignored

    def record(self, finding: Finding) -> None:
        self.findings[self.number, self.key] = finding

    def found(self, path: str, cited: Symbol, deprecated: str) -> None:
        if not deprecated or self.is_excused:
            self.record(Finding(self.line, path, Verdict.FINE, cited=cited))
            return
        said = "" if deprecated == DEPRECATED else f": {inline(deprecated, 200)}"
        self.record(Finding(self.line, path, Verdict.DEPRECATED, f"It is deprecated{said}.", cited))

    def missing(self, path: str, cited: Symbol, why: str, what: str, suggestion: str) -> None:
        """`why` is the reason that it may exist all the same, if there is one."""
        why = why or ("the code allows for that" if self.is_excused else "")
        if why or not cited.file:
            is_read = cited.file and cited.kind is not Kind.UNKNOWN
            absent = "the source does not declare it, but " if is_read else ""
            message = f"Cannot tell: {absent}{why or 'its type is not declared'}."
            self.record(Finding(self.line, path, Verdict.UNKNOWN, message, cited))
            return
        message = f"{cited.file.model.label} has no such {what}."
        if what == "name" and "." in suggestion:
            message += f" There is one at {inline(suggestion, 100)}."
        elif suggestion:
            message += f" Did you mean {inline(suggestion, 100)}?"
        self.record(Finding(self.line, path, Verdict.BROKEN, message, cited, suggestion))

"""Printing figures as Markdown."""

from collections.abc import Iterable, Sequence


class Report:
    def __init__(self) -> None:
        self._targets: list[tuple[str, str, str, str]] = []

    def table(self, title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        lines = (header, ["---"] * len(header), *rows)
        print(f"## {title}\n", *(f"| {' | '.join(map(str, cells))} |" for cells in lines), sep="\n")
        print(flush=True)

    def target(self, measure: str, target: str, figure: str, *, met: bool) -> None:
        self._targets.append((measure, target, figure, "yes" if met else "**no**"))

    def print_targets(self) -> None:
        self.table("Targets", ("Measure", "Target", "Measured", "Met"), self._targets)

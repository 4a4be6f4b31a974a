"""The walk over a caller's code, and what it knows of each variable on the way."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from tree_sitter import Node

from gitmcp.api.readers.syntax import children, line
from gitmcp.checking.uses import NOTHING, Keyword, Op, Step, Uses


@dataclass
class Scope:
    """The variables of a module, a class or a function."""

    outer: "Scope | None" = None
    values: dict[str, int] = field(default_factory=dict)
    bindings: Counter[str] = field(default_factory=Counter)
    written: list[str] = field(default_factory=list)


@dataclass
class Instance:
    """What a class's methods assign to `self` or `this`, and the steps that read it."""

    base: int = NOTHING
    subclass: int = NOTHING
    values: dict[str, set[int]] = field(default_factory=dict)
    reads: list[tuple[str, Step]] = field(default_factory=list)


class Collector:
    """A variable keeps its value only where no other binding can have replaced it."""

    language = ""

    def __init__(self) -> None:
        self.uses, self.scope = Uses(self.language), Scope()
        self.instance: Instance | None = None
        self.is_guarded = False
        self._instances: list[Instance] = []
        self._later: list[tuple[Scope, Instance | None, bool, Callable[[], object]]] = []

    def collect(self, root: Node) -> Uses:
        self.uses.unparsed = sorted(set(_faults(root)))
        self._later.append((self.scope, None, False, lambda: self.visit(root)))
        for scope, instance, is_guarded, work in self._later:
            self.scope, self.instance, self.is_guarded = scope, instance, is_guarded
            try:
                work()
            except RecursionError:
                self.uses.unparsed.append(self.uses.steps[-1].line if self.uses.steps else 1)
        for each in self._instances:
            self.uses.declared += each.values
            if each.subclass != NOTHING:
                self.uses.steps[each.subclass].keywords = [Keyword(name, 0) for name in each.values]
            for name, step in each.reads:
                if name not in each.values and each.subclass != NOTHING:
                    self.uses.steps.append(Step(Op.INSTANCE, each.subclass))
                    step.op, step.of, step.name = Op.MEMBER, len(self.uses.steps) - 1, name[:200]
                elif len(values := each.values.get(name, set())) == 1:
                    [step.of] = values
        return self.uses

    def visit(self, node: Node | None) -> int:
        """Returns the step that gives the node's value."""
        if node is None:
            return NOTHING
        if visitor := getattr(self, f"on_{node.type}", None):
            found = visitor(node)
            return NOTHING if found is None else int(found)
        self.visit_all(node.named_children)
        return NOTHING

    def on_parenthesized_expression(self, node: Node) -> int:
        return [NOTHING, *map(self.visit, children(node))][-1]

    def visit_all(self, nodes: list[Node]) -> None:
        for each in nodes:
            self.visit(each)

    def step(
        self,
        op: Op,
        of: int,
        node: Node,
        name: str = "",
        keywords: list[Keyword] | None = None,
        positional: int = 0,
    ) -> int:
        if of == NOTHING and op not in (Op.IMPORT, Op.FREE, Op.SAME):
            return NOTHING
        made = Step(op, of, name[:200], line(node), self.is_guarded, keywords or [], positional)
        self.uses.steps.append(made)
        return len(self.uses.steps) - 1

    def bind(self, name: str, value: int = NOTHING) -> None:
        scope = self.scope
        if not self._is_same_import(scope.values.get(name, NOTHING), value):
            scope.bindings[name] += 1
        scope.values[name] = value
        scope.written.append(name)

    def read(self, name: str, node: Node) -> int:
        scope: Scope | None = self.scope
        while scope and name not in scope.values:
            scope = scope.outer
        if scope is None:
            return self.step(Op.FREE, NOTHING, node, name)
        return scope.values[name] if scope is self.scope or scope.bindings[name] == 1 else NOTHING

    def store(self, name: str, value: int) -> None:
        if self.instance:
            self.instance.values.setdefault(name, set()).add(value)

    def load(self, name: str, node: Node) -> int:
        """What the instance holds under a name, which is known once all methods are read."""
        number = self.step(Op.SAME, NOTHING, node)
        if self.instance:
            self.instance.reads.append((name, self.uses.steps[number]))
        return number

    def later(self, work: Callable[[], object], outer: Scope | None = None) -> None:
        """For a function's body, which runs when its outer scopes are complete."""
        self._later.append((Scope(outer or self.scope), self.instance, self.is_guarded, work))

    @contextmanager
    def within_class(self, base: int, node: Node) -> Iterator[int]:
        """Yields the step for the class itself."""
        outer, self.instance = self.instance, Instance(base, self.step(Op.SUBCLASS, base, node))
        self._instances.append(self.instance)
        yield self.instance.subclass
        self.instance = outer

    @contextmanager
    def branch(self, *, is_guarded: bool = False) -> Iterator[None]:
        """For code that may or may not run."""
        scope, first, was_guarded = self.scope, len(self.scope.written), self.is_guarded
        self.is_guarded |= is_guarded
        yield
        self.is_guarded = was_guarded
        for name in scope.written[first:]:
            if scope.bindings[name] > 1:
                scope.values[name] = NOTHING

    def _is_same_import(self, one: int, other: int) -> bool:
        if NOTHING in (one, other):
            return False
        first, second = self.uses.steps[one], self.uses.steps[other]
        return first.op is second.op is Op.IMPORT and first.name == second.name


def _faults(root: Node) -> Iterator[int]:
    pending = [root]
    for node in pending:
        if node.is_error or node.is_missing:
            yield line(node)
        else:
            pending += [each for each in node.children if each.has_error]

"""What a Rust type gets from `impl` blocks anywhere in its crate, and a crate from its macros."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from gitmcp.api.model import ApiModel
from gitmcp.api.symbols import Kind, Symbol, Trait, Type

Extensions = dict[Symbol | None, list[Symbol]]
"""By the type or crate that they add to. Under None are those of blanket implementations."""


def extensions_in(model: ApiModel, resolve: Callable[[Type | None, Symbol], Symbol]) -> Extensions:
    found: Extensions = defaultdict(list)
    items = list(_within(list(model.modules("rust"))))
    macros = {each.name: each for each in items if each.name.endswith("!")}
    for item in items:
        if item.has(Trait.GLOBAL):
            found[resolve("crate", item)].append(_extension(item, {item.name: item}))
        elif item.kind is Kind.EXTENSION:
            added = found[resolve(item.target, item) if item.target else None]
            added.append(item)
            for name in item.decorators:
                if name.endswith("!"):
                    macro = macros.get(name)
                    added.append(made := _extension(item, macro.members if macro else {}))
                    if macro is None or macros.keys() & set(macro.decorators) - {name}:
                        made.open = "a macro declares some of it"
                elif (trait := resolve(name, item)).file:
                    added.append(made := _extension(item, {}))
                    made.maybe = [*trait.members, *trait.maybe]
    return found


def _extension(source: Symbol, members: dict[str, Symbol]) -> Symbol:
    return Symbol(Kind.EXTENSION, members=members, file=source.file)


def _within(modules: list[Symbol]) -> Iterator[Symbol]:
    for module in modules:
        yield from module.members.values()
        modules += [each for each in module.members.values() if each.kind is Kind.MODULE]

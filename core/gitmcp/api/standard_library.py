"""What a Python class inherits from the standard library, as this interpreter has it."""

import abc
import builtins
import collections.abc
import contextlib
import enum
import sys
import typing
from functools import cache

from gitmcp.api.symbols import Access, Kind, Symbol, builtin

# A fixed list, so that no stranger's import chooses what is loaded. Their instances have no
# attributes beyond those of their classes.
_MODULES = {each.__name__: each for each in (abc, builtins, collections.abc, enum, typing)}
_MODULES |= {"typing_extensions": typing, "contextlib": contextlib}
_STAND_INS: dict[str, type] = {
    "TypedDict": dict,
    "NamedTuple": collections.namedtuple("NamedTuple", ""),
    "Protocol": object,
    "Generic": object,
    "ABC": object,
}


def is_standard(module: str) -> bool:
    return module.partition(".")[0] in sys.stdlib_module_names or module in _MODULES


def standard_symbol(module: str, name: str) -> Symbol | None:
    found = getattr(_MODULES.get(module), name, None) if module in _MODULES else None
    found = _STAND_INS.get(name) or getattr(found, "__origin__", found) if found else None
    if isinstance(found, type):
        return _class(found)
    return None if module == "builtins" else builtin()


@cache
def _class(found: type) -> Symbol:
    names = {name for each in found.__mro__[:-1] for name in vars(each)}
    if isinstance(found, enum.EnumType):
        names |= set(dir(enum.EnumType))
    if hasattr(found, "_fields"):
        names -= {"__new__"}
    members = {
        name: Symbol(Kind.BUILTIN, access=Access.UNLISTED, open="built in") for name in names
    }
    return Symbol(Kind.BUILTIN, members=members, name=found.__name__)

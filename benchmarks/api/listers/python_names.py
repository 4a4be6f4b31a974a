"""python_names.py DISTRIBUTION OUTPUT [OLDER]: imports a distribution and writes its table.

Runs in the distribution's own environment. The older version's table supplies names to ask for,
since a module's `__getattr__` cannot list what it answers.
"""

import ast
import dis
import inspect
import json
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module, metadata
from itertools import pairwise
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

_ABSENT = object()


class Lister:
    def __init__(self, distribution: str, older: dict[str, Any]) -> None:
        self.older = older
        self.table: dict[str, Any] = {"": {}, "?": {"*": {}}}
        self.classes: dict[type, str] = {}
        self.names = set(_module_names(distribution))
        self.modules: dict[str, ModuleType] = {}
        for name in sorted(self.names):
            # A module that needs another platform or an extra is there, with unknown contents.
            with suppress(Exception, SystemExit):
                if not re.search(r"(^|\.)(__main__|tests)(\.|$)", name):
                    self.modules[name] = import_module(name)
        self.assigned = {name: _assigned(each) for name, each in self.modules.items()}
        self.constants = {
            (each, id(vars(self.modules[name]).get(each)))
            for name, assigned in self.assigned.items()
            for each in assigned
        }
        for name, module in self.modules.items():
            self.table[name] = dict(self._module(name, module))
        for name in sorted(self.names):
            self._attach(name)

    def _attach(self, name: str) -> None:
        parent, _, last = name.rpartition(".")
        self.table.setdefault(name, {"*": {}})
        # A function may share its name with the submodule that it comes from.
        edge = self.table[parent].setdefault(last, {})
        is_public = _is_public(last) and last != "tests"
        edge.update(thing=name, public=is_public)
        edge.setdefault("members" if is_public else "types", []).append(name)

    def _module(self, path: str, module: ModuleType) -> Iterator[tuple[str, dict[str, Any]]]:
        listed = set(getattr(module, "__all__", ()))
        names = listed | set(dir(module)) | set(self.older.get(path, ()))
        if "__getattr__" in vars(module):
            names |= set(re.findall(r"\w+", inspect.getsource(module)))
        for name in sorted(names):
            if (value := _get(module, name)) is _ABSENT:
                continue
            if isinstance(value, ModuleType):
                edge = {"types": [value.__name__ if value.__name__ in self.names else "?"]}
                is_own = False
            elif inspect.isclass(value) or inspect.isroutine(value):
                edge, home = self._value(value), _get(value, "__module__")
                is_own = home == path or (hasattr(module, "__path__") and home in self.names)
            else:
                edge = self._value(value)
                is_own = hasattr(module, "__path__") and (name, id(value)) in self.constants
            is_own = name in listed or name in self.assigned[path] or is_own
            thing = f"{name} {id(value)}"
            yield name, _marked(edge, thing, is_public=is_own and _is_public(name))

    def _value(self, value: object) -> dict[str, Any]:
        if issubclass(type(value), type):
            return {"members": [self._class(value)]}
        # A decorator may put a function in a class's place.
        if isinstance(value, FunctionType) and inspect.isclass(wrapped := inspect.unwrap(value)):
            return {"members": [self._class(wrapped)]}
        return {"types": ["?" if inspect.isdatadescriptor(value) else self._class(type(value))]}

    def _class(self, cls: type) -> str:
        if cls in self.classes:
            return self.classes[cls]
        key = self.classes[cls] = f"class {len(self.classes)}"
        node = self.table[key] = {}
        for base in reversed(cls.__mro__):
            is_own = base.__module__ in self.names
            for name in (*_instance_attributes(base), *vars(base)):
                value = vars(base).get(name, _ABSENT)
                edge = self._value(value) if is_own and value is not _ABSENT else {"types": ["?"]}
                thing = f"{base.__module__}.{base.__qualname__}.{name}"
                node[name] = _marked(edge, thing, is_public=is_own and _is_public(name))
        if "__getattr__" in node:
            node["*"] = {}
        return key


def _marked(edge: dict[str, Any], thing: str, *, is_public: bool) -> dict[str, Any]:
    if is_public:
        return edge | {"thing": thing, "public": True}
    return {"types": edge.get("members") or edge["types"]}


def _is_public(name: str) -> bool:
    return not name.startswith("_")


def _get(owner: object, name: str) -> Any:
    try:
        return getattr(owner, name)
    except Exception:
        return _ABSENT


def _module_names(distribution: str) -> Iterator[str]:
    for file in metadata.files(distribution) or ():
        parts = [*file.parts[:-1], file.name.partition(".")[0]]
        if file.suffix in (".py", ".so") and all(map(str.isidentifier, parts)):
            parts = parts[:-1] if parts[-1] == "__init__" else parts
            yield from (".".join(parts[: end + 1]) for end in range(len(parts)))


def _assigned(module: ModuleType) -> set[str]:
    """A constant or an alias does not know where it was defined, so the source is asked."""
    defined, imported = set(), set()
    with suppress(OSError, TypeError):
        pending: list[ast.AST] = [ast.parse(inspect.getsource(module))]
        while pending:
            node = pending.pop()
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                defined.add(node.name)
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                defined.add(node.id)
            elif isinstance(node, ast.Import):
                imported |= {each.asname or each.name for each in node.names}
            elif not isinstance(node, ast.comprehension):
                pending += ast.iter_child_nodes(node)
    return defined - imported  # `except ImportError: ssl = None` defines no API.


def _instance_attributes(cls: type) -> Iterator[str]:
    if isinstance(annotations := vars(cls).get("__annotations__"), dict):
        yield from annotations
    for value in list(vars(cls).values()):
        is_property = isinstance(value, property)
        for method in (value.fget, value.fset) if is_property else (value,):
            if isinstance(method, FunctionType):
                code = getattr(inspect.unwrap(method), "__code__", method.__code__)
                if code.co_argcount:
                    yield from _stored(code, code.co_varnames[0])


def _stored(code: CodeType, owner: str) -> Iterator[str]:
    steps = (each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG")
    for load, store in pairwise(steps):
        # From Python 3.13 one instruction may load two variables.
        loaded = load.argval[-1] if isinstance(load.argval, tuple) and load.argval else load.argval
        if store.opname == "STORE_ATTR" and load.opname != "LOAD_ATTR" and loaded == owner:
            yield store.argval
    for inner in code.co_consts:
        if isinstance(inner, CodeType) and owner in inner.co_freevars:
            yield from _stored(inner, owner)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    name, output, *older = sys.argv[1:]
    lister = Lister(name, json.loads(Path(older[0]).read_text()) if older else {})
    if not lister.modules:
        sys.exit(f"no module of {name} could be imported")
    Path(output).write_text(json.dumps(lister.table))

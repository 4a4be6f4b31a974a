"""Runs in one version's environment, with the standard library alone.

Given a distribution, it prints a line of code for each public name, member and keyword. Given
lines, it prints those that fail. A keyword is bound to the signature, and nothing is called.
"""

import contextlib
import importlib.metadata
import inspect
import json
import re
import sys
import warnings
from collections.abc import Iterator
from keyword import iskeyword


def modules(distribution: str) -> Iterator[str]:
    for file in importlib.metadata.files(distribution) or ():
        name = str(file).removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        if file.suffix == ".py" and not re.search(r"(^|\.)(_|tests\b)|[^\w.]", name):
            yield name


def uses(path: str, thing: object, root: str, depth: int) -> Iterator[str]:
    yield path
    if not (getattr(thing, "__module__", None) or "").startswith(root):
        return
    with contextlib.suppress(TypeError, ValueError):
        for name, parameter in inspect.signature(thing).parameters.items():
            by_name = parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
            if by_name and name not in ("self", "cls"):
                yield f"{path}({name}=None)"
    if inspect.isclass(thing) and depth == 0:
        for name, member in vars(thing).items():
            if not (name.startswith("_") or iskeyword(name)):
                yield from uses(f"{path}.{name}", member, root, 1)


def lines(distribution: str) -> Iterator[str]:
    for name in modules(distribution):
        with contextlib.suppress(Exception):
            module = importlib.import_module(name)
            for key, thing in list(vars(module).items()):
                home = getattr(thing, "__module__", name) or ""
                is_own = home == name or ("." not in name and home.startswith(name))
                if is_own and not key.startswith("_") and not inspect.ismodule(thing):
                    for use in uses(f"{name}.{key}", thing, name.partition(".")[0], 0):
                        yield f"import {name}; {use}"


def fails(line: str) -> bool:
    code, _, keyword = line.partition("(")
    statement, _, path = code.partition("; ")
    try:
        exec(statement, scope := {})
        thing = eval(path, scope)
        if keyword:
            inspect.signature(thing).bind_partial(**{keyword.partition("=")[0]: None})
    except (ImportError, AttributeError, TypeError):
        return True
    except ValueError:  # It has no signature.
        pass
    return False


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with contextlib.redirect_stdout(sys.stderr):
        if sys.argv[1].endswith(".json"):
            with open(sys.argv[1]) as given:  # noqa: PTH123
                found = list(filter(fails, json.load(given)))
        else:
            found = [line for line in lines(sys.argv[1]) if not fails(line)]
    print(json.dumps(found))

"""A package's name and entry points, from its manifest. Nothing in one is run."""

import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any

_NAME_IN = {
    "go.mod": r"^module\s+\"?([^\s\"]+)",
    "setup.py": r"""\bname\s*=\s*["']([\w.-]+)["']""",
    "setup.cfg": r"^name\s*=\s*([\w.-]+)",
    "pubspec.yaml": r"^name:\s*([\w.-]+)",
    "mix.exs": r"\bapp:\s*:(\w+)",
    "Package.swift": r'\bname:\s*"([\w.-]+)"',
    "pom.xml": r"<artifactId>([\w.-]+)<",
    "DESCRIPTION": r"^Package:\s*([\w.]+)",
    ".gemspec": r"""\.name\s*=\s*["']([\w.-]+)["']""",
}
_STRUCTURED = ("pyproject.toml", "Cargo.toml", "package.json", "composer.json")


def is_manifest(path: str) -> bool:
    return _kind(path) in _NAME_IN or _kind(path) in _STRUCTURED


def read_manifest(path: str, text: str) -> str:
    """As JSON, the name and then each entry point. Empty if it names no package."""
    if pattern := _NAME_IN.get(_kind(path)):
        own = text.partition("</parent>")[2] or text  # A POM names its parent first.
        return json.dumps([found[1]]) if (found := re.search(pattern, own, re.MULTILINE)) else ""
    try:
        fields = tomllib.loads(text) if path.endswith(".toml") else json.loads(text)
        package: Any = fields.get("project") or fields.get("tool", {}).get("poetry")
        package = package or (fields.get("package") if path.endswith(".toml") else fields)
        return json.dumps([str(package["name"]), *_entry_points(package, fields, path)])
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return ""


def _entry_points(package: dict[str, Any], fields: dict[str, Any], path: str) -> Iterator[str]:
    if path.endswith("Cargo.toml"):
        yield from (
            f"{each['name']} = {each['path']}" for each in fields.get("bin", ()) if "path" in each
        )
        return
    commands = package.get("scripts" if path.endswith(".toml") else "bin") or {}
    if isinstance(commands, dict):
        yield from (f"{name} = {target}" for name, target in commands.items())
    else:
        yield from [commands] if isinstance(commands, str) else map(str, commands)
    exports, name = package.get("exports"), package["name"]
    subpaths = [key for key in exports if key.startswith("./")] if isinstance(exports, dict) else []
    yield from (f"import {name}{key[1:]}" for key in subpaths if not key.endswith("package.json"))
    if isinstance(main := package.get("main"), str):
        yield f"import {name} = {main}"


def _kind(path: str) -> str:
    return ".gemspec" if path.endswith(".gemspec") else path.rpartition("/")[2]

"""What linking needs of a package's manifest."""

import json
import re
import tomllib
from contextlib import suppress
from typing import Any

LANGUAGES = {
    "package.json": "typescript",
    "Cargo.toml": "rust",
    "go.mod": "go",
    "pyproject.toml": "python",
    "setup.py": "python",
    "setup.cfg": "python",
    "Chart.yaml": "helm",
}
_CONDITIONS = "source", "types", "typings", "import", "node", "default", "require"
_MOST_TARGETS = 16


def manifest_facts(name: str, text: str) -> dict[str, Any]:
    """Each value is text, but for `exports`: each subpath with the files that it may mean."""
    with suppress(ValueError, TypeError, KeyError, AttributeError, RecursionError):
        if name == "package.json":
            return _node(json.loads(text))
        if name.endswith(".toml"):
            return _toml(tomllib.loads(text))
        named = re.search(r"""(?m)^module\s+"?([^\s"]+)|\bname\s*[=:]\s*["']?([\w.-]+)""", text)
        return {"name": (named[1] or named[2]) if named else ""}
    return {}


def _toml(fields: dict[str, Any]) -> dict[str, Any]:
    table = fields.get("package") or fields.get("project") or fields.get("tool", {}).get("poetry")
    library, table = fields.get("lib", {}), table or {}
    return {
        "name": str(table.get("name", "")),
        "version": str(table.get("version", "")),
        "private": table.get("publish") is False,
        "crate": str(library.get("name", "")),
        "main": str(library.get("path", "")),
    }


def _node(fields: dict[str, Any]) -> dict[str, Any]:
    given = fields.get("exports")
    by_path = isinstance(given, dict) and any(key.startswith(".") for key in given)
    subpaths: Any = given if by_path else {".": given}
    exports = {key: _targets(value) for key, value in subpaths.items()}
    if "." in exports:
        exports["."] += _targets(
            [fields.get(k) for k in ("source", "types", "typings", "module", "main")]
        )
    imports = fields.get("imports") or {}
    return {
        "name": str(fields.get("name", "")),
        "version": str(fields.get("version", "")),
        "private": fields.get("private") is True,
        "exports": exports,
        "imports": {key: _targets(value) for key, value in imports.items()},
        "is_closed": given is not None,
    }


def _targets(value: object) -> list[str]:
    """Declarations come first, and then what Node would load."""
    if isinstance(value, dict):
        known = [value[key] for key in _CONDITIONS if key in value]
        value = known + [each for key, each in value.items() if key not in _CONDITIONS]
    if isinstance(value, list):
        return [target for each in value for target in _targets(each)][:_MOST_TARGETS]
    return [value] if isinstance(value, str) else []

"""The layout stays navigable, and the declared dependencies are the ones in use."""

import ast
import sys
import tomllib
from collections import Counter
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
MODULES = [path for part in ("core", "gateway", "operator") for path in (ROOT / part).rglob("*.py")]
# Grammars and exporters are imported by name, and uvicorn imports its HTTP parser.
LOADED_INDIRECTLY = ("tree-sitter-", "opentelemetry-exporter-", "httptools")


def imported_packages():
    names = set()
    for node in (node for path in MODULES for node in ast.walk(ast.parse(path.read_bytes()))):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names.add(node.module)
    tops = {name.partition(".")[0] for name in names if not name.startswith("gitmcp")}
    return tops - sys.stdlib_module_names


def test_what_is_imported_is_declared_and_the_reverse():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared = {canonicalize_name(Requirement(line).name) for line in project["dependencies"]}
    known = packages_distributions()
    providers = {name: set(map(canonicalize_name, known[name])) for name in imported_packages()}

    unused = declared.difference(*providers.values())

    assert [name for name, found in providers.items() if not found & declared] == []
    assert [name for name in unused if not name.startswith(LOADED_INDIRECTLY)] == []


def test_no_folder_holds_more_modules_than_one_can_scan():
    sizes = Counter(path.parent for path in MODULES if path.name != "__init__.py")

    assert {folder: size for folder, size in sizes.items() if size > 16} == {}


def test_every_package_and_public_class_says_what_it_is_for():
    silent = []
    for path in MODULES:
        module = ast.parse(path.read_bytes())
        classes = [node for node in module.body if isinstance(node, ast.ClassDef)]
        public = [node for node in classes if not node.name.startswith("_")]
        silent += [f"{path}:{node.name}" for node in public if not ast.get_docstring(node)]
        silent += [] if ast.get_docstring(module) else [str(path)]

    assert silent == []

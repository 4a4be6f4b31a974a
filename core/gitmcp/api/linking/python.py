"""Python's modules, by their dotted names."""

import re

from gitmcp.api.languages import is_library_code
from gitmcp.api.linking.tree import SourceTree, folders_above
from gitmcp.api.stored import ApiPackage, Entry

_MODULE = re.compile(r"(.*?)(?:\.pyi?|(?:\.[\w-]+)?\.(?:so|pyd)|\.pyx)")
_ROOTS = re.compile(r"(^|/)(src|lib|python|py)$")
_NOT_IMPORTED = {"setup", "conftest", "noxfile", "tasks", "manage", "conf", "versioneer"}


def link_python(tree: SourceTree) -> None:
    manifests, packages = tree.manifests("python"), dict[str, ApiPackage]()
    inits = {p.rpartition("/")[0] for p in tree.paths if re.search(r"/__init__\.pyi?$", p)}
    # A stub comes first, so that its types are preferred.
    for path in sorted(tree.paths, key=lambda path: not path.endswith(".pyi")):
        if not (stem := _MODULE.fullmatch(path)):
            continue
        above = list(folders_above(path))
        root = _import_root(above, inits, set(manifests), tree.is_package)
        parts = stem[1].removeprefix(f"{root}/" if root else "").replace("-stubs/", "/").split("/")
        is_init = parts[-1] == "__init__"
        parts = parts[:-1] if is_init else parts
        if not (parts and all(map(str.isidentifier, parts))) or parts[0] in _NOT_IMPORTED:
            continue
        if not is_library_code(path) and inits.isdisjoint(above[1:]) and not is_init:
            continue
        links = tree.add("python", ".".join(parts), path).links
        for spec in tree.read[path].imports if path in tree.read else ():
            if ups := len(spec) - len(spec.lstrip(".")):
                kept = parts[: max(0, len(parts) - ups + is_init)]
                links[spec] = ".".join(filter(None, [*kept, spec[ups:]]))
        for end in range(1, len(parts)):
            tree.add("python", ".".join(parts[:end]))
        folder = next((each for each in above if each in manifests), "")
        about = manifests.get(folder, {})
        if is_library_code(path) and not re.match(r"_|test_|tools$", parts[0]):
            made = ApiPackage(
                "python", about.get("name") or tree.name, folder, about.get("version", "")
            )
            packages.setdefault(folder, made).entries[parts[0]] = Entry(parts[0])
    tree.index.packages += packages.values()


def _import_root(above: list[str], inits: set[str], manifests: set[str], is_wheel: bool) -> str:
    """Folders without `__init__` between a root and a package are namespace packages."""
    outermost = next((n for n in reversed(range(len(above))) if above[n] in inits), -1)
    outside = above[outermost + 1 :] or [""]
    if is_wheel and not manifests:
        return ""
    if outermost >= 0 and above[outermost] == "src":  # A stray `src/__init__.py`.
        return "src"
    named = (each for each in outside if each in manifests or _ROOTS.search(each))
    return next(named, outside[0] if outermost >= 0 else "")

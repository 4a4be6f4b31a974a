"""Go's packages, which are folders, and Rust's crates, which are trees of `mod` declarations."""

import posixpath
import re

from gitmcp.api.languages import is_library_code
from gitmcp.api.linking.tree import SourceTree, folders_above, joined
from gitmcp.api.stored import ApiPackage, Entry


def link_go(tree: SourceTree) -> None:
    manifests, packages = tree.manifests("go"), dict[str, ApiPackage]()
    for path in filter(is_library_code, tree.sources("go")):
        name = "".join(tree.read[path].declares[:1]) if path in tree.read else ""
        if name == "main" or re.search(r"(^|/)(_|vendor/)", path):
            continue
        root = next((each for each in folders_above(path) if each in manifests), "")
        module_path = manifests.get(root, {}).get("name") or tree.name
        within = posixpath.dirname(path).removeprefix(root).strip("/")
        tree.add("go", module := joined(module_path, within), path)
        if name:
            package = packages.setdefault(root, ApiPackage("go", module_path, root, is_closed=True))
            package.entries[module] = Entry(module, name, "internal" not in within.split("/"))
    tree.index.packages += packages.values()


def link_rust(tree: SourceTree) -> None:
    paths = set(tree.sources("rust"))
    manifests = {f: m for f, m in tree.manifests("rust").items() if m["name"]}
    if not manifests:
        roots = (re.fullmatch(r"(?:(.*)/)??(?:src/)?lib\.rs", path) for path in sorted(paths))
        manifests = {
            each[1] or "": {"name": tree.name, "main": each[0].removeprefix(f"{each[1]}/")}
            for each in roots
            if each
        }
    for folder, about in manifests.items():
        root = joined(folder, about.get("main") or "src/lib.rs")
        if root in paths and not (tree.is_package and folder):
            crate = about.get("crate") or about["name"].replace("-", "_")
            entries = {
                crate: Entry(root, is_public=not about.get("private") or len(manifests) == 1)
            }
            version = about.get("version", "")
            tree.index.packages.append(ApiPackage("rust", about["name"], folder, version, entries))
            _follow_modules(tree, root, paths)


def _follow_modules(tree: SourceTree, root: str, paths: set[str]) -> None:
    pending = [(root, "", posixpath.dirname(root))]
    for path, parent, folder in pending:
        if path in tree.index.files:
            continue
        links = tree.add("rust", path, path).links
        links |= {"crate": root, "super": parent}
        for spec in tree.read[path].imports if path in tree.read else ():
            name = spec.removeprefix("mod ")
            within, _, _ = name.rpartition("/")
            stem = joined(folder, name)
            given = [joined(posixpath.dirname(path), name), stem] * name.endswith(".rs")
            found = next((p for p in (*given, f"{stem}.rs", f"{stem}/mod.rs") if p in paths), "")
            if found:
                links[spec] = found
                above = f"{path} {within.replace('/', '.')}" if within and not given else path
                pending.append((found, above, posixpath.dirname(found) if given else stem))

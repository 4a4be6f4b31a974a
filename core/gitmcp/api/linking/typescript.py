"""TypeScript's and JavaScript's modules: those that a package's entry points lead to."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any

from gitmcp.api.languages import is_library_code, language_of
from gitmcp.api.linking.tree import SourceTree, folders_above, joined
from gitmcp.api.stored import ApiPackage, Entry

_SUFFIX = re.compile(r"(\.d)?\.[cm]?[jt]sx?$")
_TYPED = ".d.ts", ".ts", ".tsx", ".d.mts", ".mts", ".d.cts", ".cts"
_UNTYPED = ".js", ".mjs", ".cjs", ".jsx"
_BUILT = re.compile(
    r"^(?:dist|lib|build|out|esm|cjs|distribution)[\w-]*/(?:(?:esm|cjs|es|types|dts|commonjs|src|lib|modern)/)*"
)
_MOST_ENTRIES = 3000


class TypeScriptLinker:
    """A repository holds the sources of the files that its manifests name."""

    def __init__(self, tree: SourceTree) -> None:
        self._tree, self._manifests = tree, tree.manifests("typescript")
        self._paths = dict.fromkeys(tree.sources("typescript"))

    def link(self) -> None:
        tree = self._tree
        if tree.is_package:
            own = {f: m for f, m in self._manifests.items() if not f or f.startswith("@types/")}
        else:
            named = {f: m for f, m in self._manifests.items() if m["name"] and "exports" in m}
            own = {f: m for f, m in named.items() if not m["private"]} or named
        # Where there are types from elsewhere, they speak for the package.
        packages = [self._package(f, own[f]) for f in sorted(own, key=lambda f: f[:1] != "@")]
        if not any(package.entries for package in packages) and not tree.is_package:
            packages = list(self._without_manifests())
        named_once = {package.name: package for package in reversed(packages) if package.entries}
        tree.index.packages += named_once.values()
        self._follow([e.module for p in named_once.values() for e in p.entries.values()])

    def _package(self, folder: str, about: dict[str, Any]) -> ApiPackage:
        name = about["name"]
        if name.startswith("@types/"):
            name = re.sub(r"^(.*)__", r"@\1/", name.removeprefix("@types/"))
        package = ApiPackage("typescript", name, folder, about.get("version", ""))
        package.is_closed = about.get("is_closed", False)
        for subpath, targets in about.get("exports", {}).items():
            if "*" in subpath or subpath.endswith("/"):
                package.is_closed = False
                # `"./*": "./*"` lets every file be imported, and offers none.
                is_offered = not any(each.endswith("*") for each in targets)
                for part, path in self._matches(folder, targets):
                    package.entries.setdefault(
                        name + subpath[1:].replace("*", part), Entry(path, is_public=is_offered)
                    )
            elif targets or subpath == ".":
                guesses = [f"{subpath}/index", f"src/{subpath}"]
                # Without `types`, TypeScript also looks for this file.
                implied = ["index.d.ts"] * (bool(targets) and not about.get("is_closed"))
                if path := self._entry(folder, targets + implied, guesses):
                    package.entries[name + subpath[1:]] = Entry(path)
                elif subpath != "." or package.is_closed:
                    is_code = any(map(language_of, targets))
                    package.entries[name + subpath[1:]] = Entry("", is_public=is_code)
        for subpath, targets in about.get("exports", {}).items():
            if "*" in subpath and not targets:  # `null` takes paths back.
                withdrawn = name + subpath[1:].partition("*")[0]
                package.entries = {
                    k: e for k, e in package.entries.items() if not k.startswith(withdrawn)
                }
        prefix = f"{folder}/" if folder else ""
        for path in self._paths if self._tree.is_package else ():
            for declared in self._tree.read[path].declares if path in self._tree.read else ():
                if declared == name or declared.startswith(f"{name}/"):
                    package.entries[declared] = Entry(f"{path} {declared}")
            if not about.get("is_closed") and path.startswith(prefix) and is_library_code(path):
                stem = _SUFFIX.sub("", path)
                deep = f"{name}/{stem[len(prefix) :]}".removesuffix("/index")
                if len(package.entries) < _MOST_ENTRIES:
                    package.entries.setdefault(
                        deep, Entry(self._file(stem) or path, is_public=False)
                    )
        return package

    def _entry(self, folder: str, targets: list[str], guesses: list[str]) -> str:
        written = [joined("", target) for target in targets]
        roots = () if self._tree.is_package else ("src/", "source/", "lib/", "")
        places = [
            place
            for target in written
            for place in (target, *(root + _BUILT.sub("", target) for root in roots))
        ]
        fallbacks = guesses if not targets or not self._tree.is_package else []
        is_code = not targets or any(
            language_of(t) or "." not in posixpath.basename(t) for t in written
        )
        for suffixes in (_TYPED, _UNTYPED) * is_code:
            for candidate in (*places, *fallbacks):
                if found := self._file(joined(folder, candidate), suffixes):
                    return found
        return ""

    def _matches(self, folder: str, targets: list[str]) -> Iterator[tuple[str, str]]:
        for target in targets:
            before, star, after = joined(folder, target).partition("*")
            pattern = re.compile(f"{re.escape(before)}(.+?){re.escape(_SUFFIX.sub('', after))}")
            for path in self._paths if star else ():
                stem = _SUFFIX.sub("", path)
                if (found := pattern.fullmatch(stem)) and is_library_code(path):
                    yield found[1], self._file(stem) or path

    def _without_manifests(self) -> Iterator[ApiPackage]:
        shallowest = sorted(self._paths, key=lambda path: path.count("/"))
        named = (
            p for p in shallowest if re.search(r"(^|/)(index|mod)\.", p) and is_library_code(p)
        )
        if path := next(named, ""):
            folder = re.sub(r"(^|/)(src|lib|source)$", "", posixpath.dirname(path))
            yield ApiPackage(
                "typescript", self._tree.name, folder, "", {self._tree.name: Entry(path)}
            )

    def _file(self, path: str, suffixes: tuple[str, ...] = _TYPED + _UNTYPED) -> str:
        """The declarations or source that a path means, which may name the built file."""
        stems = _SUFFIX.sub("", path), posixpath.join(path, "index")
        found = [stem + end for stem in stems for end in suffixes if stem + end in self._paths]
        is_typed = path in found and path.endswith(_TYPED)
        found.sort(key=lambda each: (each not in self._tree.read, is_typed and each != path))
        return next(iter(found), "")

    def _follow(self, pending: list[str]) -> None:
        tree, seen = self._tree, {"", *pending}
        for module in pending:
            path = module if module in self._paths else module.rpartition(" ")[0]
            links = tree.add("typescript", module, path).links
            for spec in tree.read[path].imports if path in tree.read else ():
                if found := self._imported(path, spec):
                    links[spec] = found
                    pending += [found] * (found not in seen)
                    seen.add(found)

    def _imported(self, path: str, spec: str) -> str:
        if spec in self._tree.read[path].declares:
            return f"{path} {spec}"
        if spec.startswith("."):
            return self._file(joined(posixpath.dirname(path), spec))
        folder = next((each for each in folders_above(path) if each in self._manifests), "")
        if re.match(r"[@~]/", spec):  # By custom, the `paths` of a tsconfig.
            return self._file(joined(folder, f"src/{spec[2:]}"))
        for key, targets in self._manifests.get(folder, {}).get("imports", {}).items():
            before, star, after = key.partition("*")
            if spec == key or (star and spec.startswith(before) and spec.endswith(after)):
                part = spec[len(before) :].removesuffix(after)
                return self._entry(folder, [each.replace("*", part) for each in targets], [])
        return ""

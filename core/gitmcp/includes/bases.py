"""Finding the file that a directive names, from the base folders of its generator.

A configured base comes first. Every folder above the page follows, since a build may set its base
in a script, and a translation is built from another folder than the one that it lies in.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from gitmcp.includes.directives import Base
from gitmcp.includes.files import Files, joined, parents_of
from gitmcp.includes.generators.asciidoc import substituted
from gitmcp.includes.inclusion import Cause, Unresolved
from gitmcp.includes.site_config import DEFAULT_MEMBERS, Settings, read_settings
from gitmcp.snapshot import FileKind

_MKDOCS = r"mkdocs[\w.-]*\.ya?ml|zensical\.toml"
_CONFIGS = {
    Base.SNIPPETS: _MKDOCS,
    Base.MARKDOWN_INCLUDE: _MKDOCS,
    Base.MKDOCS: _MKDOCS,
    Base.SPHINX: r"conf\.py",
    Base.ASCIIDOC: r"antora\.yml",
    Base.VITEPRESS: r"\.vitepress/config(/index)?\.\w+",
    Base.DOCUSAURUS: r"docusaurus\.config\.\w+",
    Base.HUGO: r"(config/_default/)?(hugo|config)\.(toml|ya?ml)",
    Base.JEKYLL: r"_config\.ya?ml",
}
# The setting that moves the base, and where the base is without it.
_SETTINGS = {
    Base.SNIPPETS: (r"(.*snippets/)?base_path", [""]),
    Base.MARKDOWN_INCLUDE: (r"(.*include[^/]*/)?base_path", [""]),
    Base.MKDOCS: (r"docs_dir", ["docs"]),
    Base.VITEPRESS: (r"srcDir", [""]),
    Base.HUGO: (r"(.*/)?contentDir", ["content", ""]),
    Base.JEKYLL: (r"includes_dir", ["_includes"]),
}
_BELOW_A_PARENT = {
    Base.HUGO: ("", "includes", "_includes", "examples", "assets", "static"),
    Base.JEKYLL: ("_includes",),
}
_MOST_CONFIGS = 8
_URL = re.compile(r"\w+://")
_RESOURCE = re.compile(r"(?:[^@:$]+@)?(?:(?:([^:$]*):)?([^:$]*):)?(?:(\w+)\$)?(.+)")
_ANTORA_PAGE = re.compile(r"(.*?)/?modules/([^/]+)/(?:pages|partials|examples)/(.*)")
_ANTORA_FOLDERS = {"partialsdir": "partial$", "examplesdir": "example$", "docdir": "."}
_VARIABLE = re.compile(r"\{[\w{-]")


class Bases:
    """Looks targets up for all the pages of one snapshot."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._configs: dict[str, list[tuple[str, str]]] = {}
        self._nearest: dict[tuple[Base, str], list[tuple[str, str]]] = {}
        self._settings: dict[str, Settings] = {}

    def locate(self, page: str, base: Base, target: str) -> str:
        """Raises `Unresolved`. The file that it gives may still be one that is skipped."""
        if _URL.match(target):
            raise Unresolved(Cause.OUTSIDE)
        tried = []
        for candidate in self._candidates(page, base, target):
            tried.append(path := self._files.real_path(candidate))
            if path in self._files.entries:
                return str(path)
        if _VARIABLE.search(target):
            raise Unresolved(Cause.COMPUTED)
        if not any(tried):
            raise Unresolved(Cause.OUTSIDE if tried else Cause.MISSING)
        above = (folder for path in filter(None, tried[:3]) for folder in parents_of(path))
        entry = next(filter(None, map(self._files.entries.get, above)), None)
        # A file within a submodule, or behind a broken link.
        is_skipped = entry and entry.kind is FileKind.SKIPPED
        raise Unresolved(entry.detail if entry and is_skipped else Cause.MISSING)

    def shows_members_by_default(self, page: str) -> bool:
        configs = self._configs_for(Base.SPHINX, page)[:1]
        return any(DEFAULT_MEMBERS in self._settings_of(path) for _, path in configs)

    def by_suffix(self, suffix: str) -> list[str]:
        """The one file whose path ends so. None, if several do."""
        same_name = self._by_name.get(suffix.rpartition("/")[2], ())
        found = [path for path in same_name if f"/{path}".endswith(f"/{suffix}")]
        return found if len(found) == 1 else []

    def _candidates(self, page: str, base: Base, target: str) -> Iterator[str]:
        beside = joined(next(parents_of(page)), target)
        match base:
            case Base.ASCIIDOC:
                yield from self._for_asciidoc(page, target)
            case Base.PAGE:
                yield beside
            case Base.SPHINX | Base.VITEPRESS | Base.DOCUSAURUS:
                rooted = re.fullmatch(r"(?:@site/|@/?|~/|/)(.*)", target)
                yield from self._from_bases(page, base, rooted[1]) if rooted else [beside]
            case Base.HUGO:
                for name in (target, f"{target}.md", f"{target}/index.md", f"{target}/_index.md"):
                    if not target.startswith("/"):
                        yield joined(next(parents_of(page)), name)
                    yield from self._from_bases(page, base, name.lstrip("/"))
            case _:
                yield from self._from_bases(page, base, target)

    def _from_bases(self, page: str, base: Base, target: str) -> Iterator[str]:
        key, usual = _SETTINGS.get(base, ("", [""]))
        configs = self._configs_for(base, page)
        for folder, config in configs:
            settings = self._settings_of(config) if key else {}
            values = [v for name, vs in settings.items() if re.fullmatch(key, name) for v in vs]
            for value in values or usual:
                # `!relative` alone stands for the page's folder, which is tried below.
                value = value.replace("$config_dir", ".").replace("$docs_dir", "docs")
                yield joined(folder, value, target)
        parents = list(parents_of(page))
        # These two start where the build is run, which is mostly the root.
        from_root = base in (Base.SNIPPETS, Base.MARKDOWN_INCLUDE)
        for folder in ["", *parents] if from_root else parents:
            for below in _BELOW_A_PARENT.get(base, ("",)):
                yield joined(folder, below, target)

    def _for_asciidoc(self, page: str, target: str) -> Iterator[str]:
        configs = self._configs_for(Base.ASCIIDOC, page)
        settings = self._settings_of(configs[0][1]) if configs else {}
        prefix = "asciidoc/attributes/"
        attributes = {k.removeprefix(prefix): v[0].removesuffix("@") for k, v in settings.items()}
        target = substituted(substituted(target, attributes), _ANTORA_FOLDERS)
        own, resource = _ANTORA_PAGE.fullmatch(page), _RESOURCE.fullmatch(target)
        if own and resource and "@" not in target:
            component, module, family, path = resource.groups()
            if component or module is not None or family:
                module = module or ("ROOT" if component else own[2])
                path = joined(own[3].rpartition("/")[0], path) if path.startswith("./") else path
                for root in self._components(component or "", own[1]):
                    yield joined(root, "modules", module, f"{family or 'page'}s", path)
                return
            yield joined(next(parents_of(page)), target)
            yield joined(own[1], "modules", own[2], "pages", target)
        yield joined(next(parents_of(page)), target)
        # The build, or a document that includes this one, says where `{sources}` is.
        if rest := re.fullmatch(r".*\}/+(?:\.\./)*([^{}]+)", target):
            yield from self.by_suffix(rest[1])

    def _components(self, name: str, own: str) -> Iterator[str]:
        """Several folders may make up one component."""
        configs = dict(self._all_configs(Base.ASCIIDOC))
        if not name:
            yield own
            name = (
                "".join(self._settings_of(configs[own]).get("name", ())) if own in configs else ""
            )
        yield from (f for f, c in configs.items() if self._settings_of(c).get("name") == [name])

    def _configs_for(self, base: Base, page: str) -> list[tuple[str, str]]:
        """Each with the folder that it configures: those above the page, or else those beside."""
        key = base, next(parents_of(page))
        if key not in self._nearest:
            parents, configs = list(parents_of(page)), self._all_configs(base)
            above = sorted((c for c in configs if c[0] in parents), key=lambda c: -len(c[0]))
            beside = [c for c in configs if c[0].rpartition("/")[0] in parents]
            self._nearest[key] = (above or beside)[:_MOST_CONFIGS]
        return self._nearest[key]

    def _all_configs(self, base: Base) -> list[tuple[str, str]]:
        name = _CONFIGS.get(base, "")
        if name not in self._configs:
            pattern = re.compile(rf"(?:^|/)(?:{name})$")
            found = filter(None, map(pattern.search, self._files.entries if name else ()))
            self._configs[name] = [(each.string[: each.start()], each.string) for each in found]
        return self._configs[name]

    def _settings_of(self, config: str) -> Settings:
        if config not in self._settings:
            self._settings[config] = json.loads(self._files.parsed(read_settings, config) or "{}")
        return self._settings[config]

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self._files.entries:
            found[path.rpartition("/")[2]].append(path)
        return found

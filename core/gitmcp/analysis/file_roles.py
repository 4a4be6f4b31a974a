"""Telling the current manual and source from changelogs, tests and old copies, by their paths."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator

from gitmcp.parsing.formats import DOCS_FOLDER, Format, format_of, is_document, suffix_of
from gitmcp.parsing.grammars import GRAMMARS
from gitmcp.snapshot import Role

_MANUAL_FRAME = re.compile(r"((source|src|pages|en|en-us|about|project|community|dev)/)*")
"""Folders that hold a whole manual or its back matter, and are no chapter of it."""
_SOURCE_ROOT = re.compile(r"(^|/)(src|lib|pkg|internal|core|crates|apps?)/")
_SOURCE_SET = re.compile(r"(^|/)src/(main|[a-z]+main)/")
_TEST_DATA = re.compile(r"(^|/)(test[-_]?data|_+(fixtures?|snapshots|mocks)_*)/")
_MAYBE_TEST_DATA = re.compile(r"(^|/)(fixtures?|snapshots|mocks)/")
_TESTS = re.compile(r"(^|/)(_*tests?_*|[\w.-]+[-_.]tests?|e2e|bench(es|marks?)?)/")
_TEST_SOURCE_SET = re.compile(r"(^|/)src/([a-z]\w*Test|test[A-Z]\w*)/")
_TEST_CODE = re.compile(
    r"(^|/)(test_[^/]*$|conftest\.py$|tests?\.\w+$)|[-_.](tests?|spec|bench)(-d)?\.\w+$"
    r"|[a-z]Tests?\.\w+$"
)
_MAYBE_TEST_CODE = re.compile(r"(^|/)specs?/")
_EXAMPLES = re.compile(r"(^|/)_?(examples|samples|demos|docs_src)/")
_MAYBE_EXAMPLES = re.compile(r"(^|/)_?(example|sample|demo|playground|sandbox)/")
_CHANGELOG = re.compile(
    r"(^|/)\.?(change[-_]?logs?|changesets?|release[-_ ]?notes|whats[-_]?new|newsfragments|_posts)"
    r"([-_.][^/]*)?(/|$)|[-_]changelog\.\w+$"
)
_MAYBE_CHANGELOG = re.compile(
    r"\.?(changes|news|releases|history)([-_.][^/]*\d[^/]*|\.\w+)?(/|$)|blog/"
)
_DATED = re.compile(r"(^|/)(changes|news|releases|blog)/(.*/)?v?\d+[-.]\d")
_PROJECT = re.compile(
    r"(^|/)(\.[^/]+/|(licen[sc]e|copying|contributors|code[-_]of[-_]conduct|contributing"
    r"|maintainers|funding|sponsors|copyright|pull_request_template)(\.[^/]*)?$)"
)
_MAYBE_PROJECT = re.compile(
    r"(licen[sc]e|copying|contributing|notice|authors|governance|agents|claude|todo)([-.]|$)"
)
_PLANS = re.compile(r"(rfcs?|proposals|plans)/")
_ARCHIVE = re.compile(
    r"(^|/)_?(versioned[-_]docs|attic|(old|legacy)[-_]docs?|docs?[-_](old|legacy))/"
)
_MAYBE_ARCHIVE = re.compile(r"(^|/)_?(archived?s?|legacy|deprecated|obsolete|old)/")
_SUBJECTS = ("snapshots", "content", "archive", "archives", "sandbox", "manual", "guide")
"""Names that a package of a program has as often as not, even at the root."""
_VERSIONED = re.compile(
    r"(?:(?P<stem>.+?)[-_.])?(?:(?:v|version[-_]?)(?P<marked>\d+(?:\.(?:\d+|x))*)"
    r"|(?P<dotted>\d+(?:\.(?:\d+|x))+))"
)
_CURRENT = {"latest", "current", "stable"}
_LOCALE = (
    r"(?:ar|az|bg|bn|cn|cs|da|de|el|es|fa|fi|fr|he|hi|hu|id|it|ja|jp|ko|kr|nl|no|pl|pt|ro|ru|sk|sv"
    r"|th|tr|uk|ur|vi|zh)(?:[-_][a-z]{2,4})?"
)
_LOCALE_IN_PATH = re.compile(rf"(?:^|(?<=/)){_LOCALE}/|[-_.]{_LOCALE}(?=\.\w+$)")
_TRANSLATED = re.compile(rf"(^|/)(i18n|translations?|locales?)/{_LOCALE}/")


class Roles:
    """A name that is also an ordinary word, such as `blog`, counts only where custom puts it."""

    def __init__(self, paths: Collection[str]) -> None:
        self._paths = {path.lower() for path in paths}
        self._folders = {folder for path in self._paths for folder in _folders_of(path)}
        self._superseded = _superseded(self._folders)
        self._packages = _packages(self._paths)

    def of(self, path: str) -> Role:
        if _TEST_SOURCE_SET.search(path):
            return Role.TEST
        return self._of_document(path) if is_document(path) else self._of_code(path)

    def _of_document(self, path: str) -> Role:
        lower, name = path.lower(), path.rpartition("/")[2]
        manuals = list(DOCS_FOLDER.finditer(lower))
        # In a manual, a folder called "tests" or "examples" holds chapters.
        outside = lower[: manuals[0].start() + 1] if manuals else lower
        if _found(outside, _TEST_DATA, _MAYBE_TEST_DATA, _TESTS):
            return Role.TEST
        from_top = _from_top_of_manual(lower)
        # By custom a project's own files are in capitals, and a manual's pages are not.
        customary = name.lower() if name.partition(".")[0].isupper() else ""
        if _found(lower, _CHANGELOG, _DATED) or any(
            map(_MAYBE_CHANGELOG.match, (from_top, customary))
        ):
            return Role.CHANGELOG
        if _found(lower, _ARCHIVE, _MAYBE_ARCHIVE) or self._is_superseded(lower):
            return Role.ARCHIVE
        if self._is_translation(lower):
            return Role.TRANSLATION
        at_root = "" if "/" in lower else lower
        if (
            _PROJECT.search(lower)
            or _PLANS.match(from_top)
            or any(map(_MAYBE_PROJECT.match, (at_root, customary)))
        ):
            return Role.PROJECT
        return Role.EXAMPLE if _found(outside, _EXAMPLES, _MAYBE_EXAMPLES) else Role.MAIN

    def _of_code(self, path: str) -> Role:
        lower = path.lower()
        folder = lower.rpartition("/")[0] + "/"
        # Below `src/main` folders spell a package's name, as in `com/example`.
        if source_set := _SOURCE_SET.search(folder):
            folder = folder[: source_set.end()]
        # Below a root of sources, and for a package, an ordinary word is what the code is about.
        root = _SOURCE_ROOT.search(folder)
        above = folder[: root.start() + 1] if root else folder
        if above.partition("/")[0] in self._packages:
            above = ""
        if (
            _found(folder, _TEST_DATA, _TESTS)
            or _found(above, _MAYBE_TEST_DATA, _MAYBE_TEST_CODE)
            or _TEST_CODE.search(path)
        ):
            return Role.TEST
        if _ARCHIVE.search(folder) or _MAYBE_ARCHIVE.search(above) or self._is_superseded(lower):
            return Role.ARCHIVE
        if _PROJECT.search(folder) or format_of(path) is Format.DATA:
            return Role.PROJECT
        in_manual = DOCS_FOLDER.search(above) and "src/" not in lower
        if _EXAMPLES.search(folder) or _MAYBE_EXAMPLES.search(above) or in_manual:
            return Role.EXAMPLE
        return Role.MAIN

    def _is_superseded(self, path: str) -> bool:
        return not self._superseded.isdisjoint(_folders_of(path))

    def _is_translation(self, path: str) -> bool:
        """Only beside an original: a manual written in German alone is the manual."""
        for found in _LOCALE_IN_PATH.finditer(path):
            before, after = path[: found.start()], path[found.end() :]
            if found[0].endswith("/"):
                if {
                    before + "en",
                    before + "en-us",
                } & self._folders or before + after in self._paths:
                    return True
            elif {before + after, f"{before}{found[0][0]}en{after}"} & self._paths:
                return True
        # Beside `en`, a folder with the same page is a translation whatever it is called.
        for found in re.finditer(r"(?:^|(?<=/))(?!en/)[a-z]{2,3}(?:-\w{2,4})?/", path):
            if f"{path[: found.start()]}en/{path[found.end() :]}" in self._paths:
                return True
        return _TRANSLATED.search(path) is not None


def is_test_data(path: str, role: Role) -> bool:
    """A test's input or expected output, which reads like a document and explains nothing."""
    if (
        role is not Role.TEST
        or not is_document(path)
        or "readme" in path.lower().rpartition("/")[2]
    ):
        return False
    is_markup = format_of(path) not in (Format.PLAIN, Format.HTML)
    return not is_markup or _found(path.lower(), _TEST_DATA, _MAYBE_TEST_DATA)


def _found(path: str, *patterns: re.Pattern[str]) -> bool:
    return any(pattern.search(path) for pattern in patterns)


def _from_top_of_manual(path: str) -> str:
    """`docs/source/news.rst` gives `news.rst`. Outside a manual, a package's folder goes too."""
    if DOCS_FOLDER.search(path) is None:
        return re.sub(r"^(packages|crates)/[^/]+/", "", path)
    while manual := DOCS_FOLDER.search(path):
        path = path[manual.end() :]
    return _MANUAL_FRAME.sub("", path, count=1)


def _packages(paths: set[str]) -> set[str]:
    """The folders at the root that could be either, and hold mostly source."""
    balance: Counter[str] = Counter()
    for path in paths:
        if (top := path.partition("/")[0]) in _SUBJECTS:
            is_source = suffix_of(path) in GRAMMARS
            balance[top] += -1 if not is_source else 0 if _TEST_CODE.search(path) else 1
    return {top for top, surplus in balance.items() if surplus > 0}


def _folders_of(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


def _superseded(folders: set[str]) -> set[str]:
    """`v3` beside `v4` or `latest`, and `docs-v3` beside `docs`."""
    families: dict[tuple[str, str], dict[str, list[int]]] = defaultdict(dict)
    for folder in folders:
        parent, slash, name = folder.rpartition("/")
        if found := _VERSIONED.fullmatch(name):
            version = [int(n[:18]) for n in re.findall(r"\d+", found["marked"] or found["dotted"])]
            families[parent + slash, found["stem"] or ""][folder] = version
    old = set()
    for (parent, stem), versions in families.items():
        replaced = any(parent + name in folders for name in ({stem} if stem else _CURRENT))
        newest = max(versions.values())
        old |= {folder for folder, version in versions.items() if replaced or version < newest}
    return old

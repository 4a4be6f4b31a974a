"""`go.mod`, with the hashes of `go.sum` and the replacements of `go.work`."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from gitmcp.projects.dependency import Dependency
from gitmcp.projects.files import File, Unreadable

_VERBS = {"module", "go", "toolchain", "godebug", "require", "replace", "exclude", "retract"}
_VERBS |= {"tool", "ignore", "use"}
_WORD = re.compile(r'"[^"]*"|`[^`]*`|//.*|[()]|(?:(?!//)[^\s()])+')

Replacements = dict[tuple[str, ...], tuple[str, str]]
"""From a module, with or without a version, to a module and its version, or to a path."""


class _Directive(NamedTuple):
    verb: str
    words: list[str]
    comment: str


def read_go(manifest: File) -> Iterator[Dependency]:
    directives = list(_directives(manifest))
    replacements = _replacements(manifest, directives) | _of_workspace(manifest)
    sums = manifest.beside("go.sum")
    rows = (line.split() for line in sums.text.split("\n")) if sums else ()
    hashes = {(row[0], row[1]): row[2] for row in rows if len(row) == 3}
    for verb, words, comment in directives:
        if verb != "require":
            continue
        required, version = words
        instead = replacements.get((required, version)) or replacements.get((required,))
        name, version = instead or (required, version)
        is_direct = not re.match(r"//\s*indirect\b", comment)
        if not version:
            yield Dependency("go", required, direct=is_direct, path=name)
            continue
        found = Dependency("go", name, version, is_direct, aliases=[required] * (required != name))
        found.used([(manifest.folder, required)] * is_direct)
        found.hashes = [hashes[name, version]] if (name, version) in hashes else []
        yield found


def _of_workspace(manifest: File) -> Replacements:
    folder = manifest.folder
    while (work := manifest.files.open(posixpath.join(folder, "go.work"))) is None:
        if not folder:
            return {}
        folder = posixpath.dirname(folder)
    directives = list(_directives(work))
    used = [work.beside(f"{words[0]}/go.mod") for verb, words, _ in directives if verb == "use"]
    if manifest not in used:
        return {}
    return _replacements(work, directives) | {
        (words[0],): (member.folder or ".", "")
        for member in filter(None, used)
        for verb, words, _ in _directives(member)
        if verb == "module"
    }


def _replacements(file: File, directives: list[_Directive]) -> Replacements:
    found: Replacements = {}
    for words in (each.words for each in directives if each.verb == "replace"):
        arrow = words.index("=>")
        name, *version = words[arrow + 1 :]
        found[tuple(words[:arrow])] = (name, version[0]) if version else (file.from_root(name), "")
    return found


def _directives(file: File) -> Iterator[_Directive]:
    block, number = "", 0
    for number, line in enumerate(file.text.split("\n"), 1):
        words = [word.strip('"`') for word in _WORD.findall(line)]
        comment = words.pop() if words and words[-1].startswith("//") else ""
        if words == [")"] and block:
            block = ""
        elif words[1:] == ["("] and not block:
            block = words[0]
        elif words and words[1:] != ["(", ")"]:
            verb, *words = [block, *words] if block else words
            if not _is_valid(verb, words):
                raise Unreadable(file.path, "this line is not a directive of Go's", number)
            yield _Directive(verb, words, comment)
    if block:
        raise Unreadable(file.path, f"the {block} block is not closed", number)


def _is_valid(verb: str, words: list[str]) -> bool:
    if verb == "require":
        return len(words) == 2 and re.match(r"v\d", words[1]) is not None
    return "=>" in words[1:-1] if verb == "replace" else verb in _VERBS and bool(words)

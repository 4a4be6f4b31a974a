"""pip's requirements files. pip's own parser would expand variables and fetch URLs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from gitmcp.projects.dependency import Dependency
from gitmcp.projects.files import File, Unreadable, is_outside
from gitmcp.projects.manifests import declared_beside, from_requirement

_COMMENT = re.compile(r"(?:^|\s)#(.*)")
_OPTION = re.compile(r"(--[\w-]+|-\w)[\s=]*(.*)")
_HASH = re.compile(r"--hash[=\s]+(\w+:\w+)")
_PLACE = re.compile(r"[./~]|[\w+]+://|file:|[\w.-]+[/\\]|[^\s@]+\.(whl|zip|tar\.gz)$")
_ASKED_FOR = re.compile(r"(^|\s)-r |\((.*/)?(pyproject\.toml|setup\.(py|cfg))")


@dataclass
class _Line:
    number: int
    text: str = ""
    comments: str = ""
    """Its own and those that follow it, where compilers say what needs the package."""


@dataclass
class _Reading:
    seen: set[str] = field(default_factory=set)
    registry: str = ""
    pins: dict[str, Dependency] = field(default_factory=dict)


def read_requirements(file: File) -> Iterator[Dependency]:
    reading = _Reading()
    found = list(_read(file, reading))
    for each in found:
        pin = reading.pins.get(each.name)
        if pin and pin.locked and not each.locked:
            each.version, each.hashes, each.locked = pin.version, pin.hashes, True
        each.registry = reading.registry if each.is_from_registry else ""
    return iter(found)


def _read(file: File, reading: _Reading) -> Iterator[Dependency]:
    reading.seen.add(file.path)
    lines = _lines(file.text)
    is_annotated = any(re.search(r"\bvia\b", line.comments) for line in lines)
    declared = declared_beside(file) if not is_annotated and "--hash" in file.text else ()
    for line in lines:
        option, value = (
            given.groups() if (given := _OPTION.fullmatch(line.text)) else ("", line.text)
        )
        if option in ("-i", "--index-url"):
            reading.registry = value.strip("\"'")
        elif option in ("-r", "--requirement"):
            yield from _included(file, line, value, reading)
        elif option in ("-c", "--constraint"):
            reading.pins |= {each.name: each for each in _included(file, line, value, reading)}
        elif option in ("", "-e", "--editable") and (found := _parsed(file, line, value)):
            needed_by = re.split(r"\bvia\b", line.comments, maxsplit=1)[1:]
            found.direct = (
                found.name in declared
                if declared
                else not needed_by or _is_asked_for(needed_by[0], file)
            )
            yield found


def _is_asked_for(needed_by: str, file: File) -> bool:
    own = None
    if project := file.beside("pyproject.toml"):
        with project.tolerating():
            own = project.toml().get("project", {}).get("name")
    return bool(_ASKED_FOR.search(needed_by)) or own in needed_by.split()


def _included(file: File, line: _Line, name: str, reading: _Reading) -> Iterator[Dependency]:
    name = name.strip("\"'")
    if "://" in name or is_outside(file.from_root(name)):
        return
    if (other := file.beside(name)) is None:
        cause = f"it includes {name}, which does not exist"
        file.files.faults.append(Unreadable(file.path, cause, line.number))
    elif other.path not in reading.seen:
        yield from _read(other, reading)


def _parsed(file: File, line: _Line, written: str) -> Dependency | None:
    requirement = re.split(r"\s--\w", written)[0].strip()
    if _PLACE.match(requirement):
        place = re.sub(r"\[[\w, -]*\]$|\s+;.*", "", requirement)
        last = re.split("[/\\\\]", re.split("[#?]", place)[0].rstrip("/"))[-1]
        stem = re.split(r"@|\.git$|-\d", last)[0].strip(".")
        name = egg[1] if (egg := re.search(r"[#&]egg=([\w.-]+)", place)) else stem
        if file.from_root(place) == "." or not name:
            return None
        requirement = f"{name} @ {place.replace(' ', '%20')}"
    try:
        found = from_requirement(requirement, file)
    except ValueError:
        file.files.faults.append(
            Unreadable(file.path, "this line is not a requirement", line.number)
        )
        return None
    found.hashes += _HASH.findall(written)
    return found


def _lines(text: str) -> list[_Line]:
    lines, continues = [_Line(0)], False
    for number, raw in enumerate(text.split("\n"), 1):
        content, *comment = _COMMENT.split(raw, maxsplit=1)
        if (content := content.strip()) and not continues:
            lines.append(_Line(number))
        lines[-1].text = f"{lines[-1].text} {content.removesuffix(chr(92))}".strip()
        if comment and (content or raw[:1].isspace()):
            lines[-1].comments += comment[0]
        continues = content.endswith("\\")
    return lines[1:]

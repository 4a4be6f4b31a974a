"""Giving each section what its directives lead to, once every file has been read.

A section carries what one reply has room for. Each further piece gets a passage of its own in the
including page, whose text is the directive's line, so a search within that page finds it too.
"""

import json
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import groupby, islice, pairwise

from gitmcp.analysis.file_analysis import AnalysedPassage, vector_key_of
from gitmcp.analysis.passage_terms import docs_terms, terms_of
from gitmcp.includes.directives import Base, Directive
from gitmcp.includes.files import parents_of
from gitmcp.includes.inclusion import (
    INCLUDERS_PATH,
    Cause,
    Inclusion,
    Unresolved,
    listing_path,
    with_inclusions,
)
from gitmcp.includes.resolver import Piece, Resolver
from gitmcp.indexing.read_files import ReadFiles
from gitmcp.snapshot import Corpus, FileEntry, FileKind, Passage, Role
from gitmcp.stores.base import SnapshotWriter
from gitmcp.text.languages import ENGLISH
from gitmcp.text.lines import Lines

_CARRIED = 3000
"""Characters. A section's first piece is carried whatever its length."""
_NAMED_FOR_A_DIRECTIVE = 5
_NAMED_FOR_A_SECTION = 20
_LONGEST_DIRECTIVE = 300
_ROLES_THAT_STAY = (Role.CHANGELOG, Role.PROJECT)


class Includer:
    """Nothing here is cached between runs, so a page follows a change in what it includes."""

    def __init__(self, files: ReadFiles, writer: SnapshotWriter) -> None:
        self.originals: dict[str, Passage] = {}
        """By vector key: the passages whose vectors also serve where they are included."""
        self._files, self._writer = files, writer
        self._resolver = Resolver(files)
        self._includers: dict[str, set[str]] = defaultdict(set)
        self._schemas_seen: set[tuple[str, int]] = set()
        self._terms = lru_cache(4096)(lambda text, language: " ".join(docs_terms(text, language)))
        self._by_start: Callable[[str], dict[int, AnalysedPassage]] = lru_cache(64)(
            lambda path: {each.passage.start: each for each in files.analysed_docs.get(path, ())}
        )

    def docs(self) -> list[AnalysedPassage]:
        found: list[AnalysedPassage] = []
        for path, sections in self._files.analysed_docs.items():
            made = sections
            with suppress(Unresolved):  # The page itself has changed since it was read.
                if path in self._files.specifications:
                    made = self._specification(sections)
                elif self._files.directives(path):
                    made = self._page(path, sections)
            found += made
        includers = {path: sorted(folders) for path, folders in self._includers.items()}
        self._writer.add_file(FileEntry(INCLUDERS_PATH, FileKind.DATA), json.dumps(includers))
        return found

    def _page(self, path: str, sections: list[AnalysedPassage]) -> list[AnalysedPassage]:
        directives = self._files.directives(path)
        followed = [(d, led) for d in directives if (led := self._resolver.pieces(path, d))]
        if not followed:
            return sections
        sections = sections or [self._first_section(path, followed[0][0].line + 1)]
        stubs = sorted({d.line + 1 for d, _ in followed if d.base is Base.PYTHON})
        sections = [part for section in sections for part in _split_at(stubs, section)]
        firsts = [each.passage.first_line for each in sections]
        further: list[AnalysedPassage] = []
        for index, group in groupby(followed, lambda each: _place_of(each[0], sections, firsts)):
            section = sections[index]
            sections[index], rest = self._carrying(section, [pieces for _, pieces in group])
            further += (self._passage_for(section, piece) for piece in rest)
        listed = [named for _, pieces in followed for named in _named(pieces)]
        self._writer.add_file(FileEntry(listing_path(path), FileKind.DATA), json.dumps(listed))
        return sections + further

    def _specification(self, sections: list[AnalysedPassage]) -> list[AnalysedPassage]:
        made, further = [], []
        for section in sections:
            found = [[piece] for piece in self._resolver.referred_to(section.passage)]
            carrying, rest = self._carrying(section, found)
            made.append(carrying)
            # A schema in a specification has its passage already, and any other needs only one.
            for piece in rest:
                key = piece.inclusion.path, piece.start
                if key[0] not in self._files.specifications and key not in self._schemas_seen:
                    self._schemas_seen.add(key)
                    further.append(self._passage_for(section, piece))
        return made + further

    def _carrying(
        self, section: AnalysedPassage, found: Iterable[Sequence[Piece]]
    ) -> tuple[AnalysedPassage, list[Piece]]:
        """The section with what it has room for, and the pieces that are left."""
        carried: list[Piece] = []
        named: list[Inclusion] = []
        rest: dict[tuple[str, int], Piece] = {}
        room, own = _CARRIED, section.passage
        is_only_a_reference = own.path in self._files.specifications and own.text.count("\n") < 3
        for pieces in found:
            left: list[Piece] = []
            for piece in pieces:
                each = piece.inclusion
                if each.text:
                    self._includers[each.path].add(next(parents_of(section.passage.path)))
                if any(other.inclusion.covers(each) for other in carried):
                    continue
                fits = len(each.text) <= room or not carried
                if each.text and fits and not piece.is_aside and not any(map(_has_text, left)):
                    # An operation that is only a reference has its text in the first piece.
                    room -= len(each.text) if carried or not is_only_a_reference else 0
                    carried.append(piece)
                else:
                    left.append(piece)
            # A template is mostly a badge or a box, around words that the section has.
            named += (n for n in _named(left) if n.first or n.cause not in ("", Cause.TEMPLATE))
            rest |= {(p.inclusion.path, p.start): p for p in filter(_has_text, left)}
        if carried or named:
            section = self._with(section, carried, named[:_NAMED_FOR_A_SECTION])
        return section, list(rest.values())

    def _with(
        self, section: AnalysedPassage, carried: Sequence[Piece], named: Sequence[Inclusion] = ()
    ) -> AnalysedPassage:
        included = [piece.inclusion for piece in carried]
        passage, language = with_inclusions(section.passage, [*included, *named]), section.language
        terms = " ".join([section.terms, *(self._terms(each.text, language) for each in included)])
        says_little = len(section.passage.text) <= _LONGEST_DIRECTIVE and len(carried) == 1
        if says_little and (original := self._original(carried[0])):
            self.originals[original.vector_key] = original.passage
            return AnalysedPassage(passage, language, terms, original.vector_key)
        return AnalysedPassage(passage, language, terms, vector_key_of(passage))

    def _original(self, piece: Piece) -> AnalysedPassage | None:
        """The same text as a passage of its own file."""
        found = self._by_start(piece.inclusion.path).get(piece.start)
        return found if found and found.passage.text == piece.inclusion.text else None

    def _passage_for(self, section: AnalysedPassage, piece: Piece) -> AnalysedPassage:
        included, page = piece.inclusion, section.passage
        role = page.role
        if role is Role.MAIN and piece.is_aside:
            role = Role.REFERENCE
        elif role is Role.MAIN and not included.is_code:
            theirs = self._files.entries[included.path].role
            role = theirs if theirs in _ROLES_THAT_STAY else role
        # Under an operation's title, each of its samples would be a hit beside the operation.
        trail = () if page.path in self._files.specifications else page.trail
        line = self._line(page.path, included.line, role, trail)
        terms = self._terms(" ".join((*trail[-1:], included.title)), section.language)
        return self._with(AnalysedPassage(line, section.language, terms, ""), [piece])

    def _first_section(self, path: str, line: int) -> AnalysedPassage:
        """For a page that shows nothing of its own."""
        return AnalysedPassage(
            self._line(path, line, self._files.entries[path].role), ENGLISH, "", ""
        )

    def _line(self, path: str, line: int, role: Role, trail: tuple[str, ...] = ()) -> Passage:
        lines = self._files.lines(path)
        text = lines.all[line - 1]
        place = path, Corpus.DOCS, role, lines.start(line - 1), line, line
        is_long = len(text) > _LONGEST_DIRECTIVE
        return Passage(-1, *place, text[:_LONGEST_DIRECTIVE], trail, partial=is_long)


def _place_of(directive: Directive, sections: list[AnalysedPassage], firsts: list[int]) -> int:
    """An include that was cut off from the words before it still belongs to them."""
    index = max(0, bisect_right(firsts, directive.line + 1) - 1)
    own, before = sections[index].passage, sections[index - 1].passage
    is_alone = own.first_line == own.last_line and directive.base is not Base.PYTHON
    follows_words = before.trail == own.trail and before.text.endswith(":")
    return index - bool(index and is_alone and follows_words)


def _split_at(stubs: list[int], section: AnalysedPassage) -> Iterator[AnalysedPassage]:
    """Each API stub is a section of the rendered page. The first stays with its heading."""
    whole = section.passage
    cuts = stubs[bisect_left(stubs, whole.first_line) + 1 : bisect_right(stubs, whole.last_line)]
    if not cuts:
        yield section
        return
    lines = Lines(whole.text)
    for first, end in pairwise([0, *(line - whole.first_line for line in cuts), len(lines)]):
        while lines.is_blank(end - 1) and end - 1 > first:
            end -= 1
        part = replace(
            whole,
            start=whole.start + lines.start(first),
            first_line=whole.first_line + first,
            last_line=whole.first_line + end - 1,
            text=lines.slice(first, end),
        )
        terms = " ".join(terms_of(part, section.language))
        yield AnalysedPassage(part, section.language, terms, vector_key_of(part))


def _has_text(piece: Piece) -> bool:
    return bool(piece.inclusion.text)


def _named(pieces: Sequence[Piece]) -> Iterator[Inclusion]:
    """One range for each file, without its text."""
    by_file: dict[tuple[str, str], list[Inclusion]] = defaultdict(list)
    for each, *_ in pieces:
        by_file[each.path, each.cause].append(each)
    for (path, cause), parts in islice(by_file.items(), _NAMED_FOR_A_DIRECTIVE):
        first, last = min(part.first for part in parts), max(part.last for part in parts)
        yield Inclusion(parts[0].line, path, first, last, cause=cause)

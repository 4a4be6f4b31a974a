"""The shape of a docs reply: few passages, then a list of further sections."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from gitmcp.includes.inclusion import stands_for
from gitmcp.replies.reply import Reply
from gitmcp.replies.token_budget import PassagePacker
from gitmcp.search.results import Results, distinct
from gitmcp.search.snapshot_view import SnapshotView
from gitmcp.snapshot import Passage
from gitmcp.text.fencing import fenced, one_line

WEAK = "Weak match: this may not answer the question."
# Shares of the best score. Several phrasings rank more surely than one, so fewer passages do.
WORTH_SHOWING, WORTH_SHOWING_WITH_PHRASINGS, WORTH_LISTING = 0.3, 0.6, 0.2
CLEAR_LEAD = 0.5
"""If the second passage has less than this share, the first is shown alone."""
_MOST_LISTED = 12
_ROOM_FOR_THE_LIST = 250
_ROOM_FOR_A_WEAK_MATCH = 3000
_LIST_LABEL = "Further sections, for read_file:\n"

Origin = Callable[[Passage], tuple[SnapshotView, Passage]]


def laid_out(
    top: str,
    results: Results,
    origin: Origin,
    budget: int,
    *,
    is_brief: bool,
    name_repositories: bool = False,
    with_variants: bool = False,
) -> Reply:
    """`with_variants` also shows passages that nearly repeat a better one."""
    top = f"{WEAK} {top}" if results.is_weak else top
    room = budget - len(top) - 2
    for_passages = room - (_ROOM_FOR_THE_LIST if room > 8 * _ROOM_FOR_THE_LIST else 0)
    if results.is_weak and is_brief:  # Several phrasings seldom all miss an answer that is there.
        for_passages = min(for_passages, _ROOM_FOR_A_WEAK_MATCH)
    packer = PassagePacker(for_passages, name_repositories=name_repositories)
    is_sure = is_brief or len(results.above(CLEAR_LEAD)) == 1
    shown = results.above(WORTH_SHOWING_WITH_PHRASINGS if is_sure else WORTH_SHOWING)
    variants = {hit.passage.text: hit.passage for hit in shown[::-1]} if with_variants else {}
    kept = (c for c, _ in shown if variants[c.text] is c) if variants else distinct(shown)
    packer.fill(map(origin, kept))
    room -= packer.size
    rest = (origin(hit.passage) for hit in results.above(WORTH_LISTING))
    rows = _rows((each for each in rest if not packer.shows(*each)), name_repositories)
    parts = top, *packer.quotes, _listed(rows, room)
    return Reply.of(parts, paths=packer.paths, found=not results.is_weak)


def _rows(
    passages: Iterable[tuple[SnapshotView, Passage]], name_repositories: bool
) -> Iterator[str]:
    """A heading is listed once, which leaves out the copies in translations and old versions."""
    seen = set()
    for view, passage in passages:
        place, title = (
            f"{passage.path}:{passage.first_line}-{passage.last_line}",
            passage.trail[-1:],
        )
        if included := stands_for(passage):
            place, title = included.place, (included.title.rpartition(" > ")[2],)
        repository = f"{view.manifest.repository} " if name_repositories else ""
        if (key := (repository, place.rpartition(":")[0].rpartition("/")[2], title)) not in seen:
            seen.add(key)
            yield f"{repository}{one_line(place, 300)} {one_line(''.join(title), 60)}".rstrip()


def _listed(rows: Iterable[str], room: int) -> str:
    """No row holds a backtick, so the fence is of the usual length."""
    taken, room = [], room - len(_LIST_LABEL + fenced("")) + 1
    for row in islice(rows, _MOST_LISTED):
        if (room := room - len(row) - 1) < 0:
            break
        taken.append(row)
    return _LIST_LABEL + fenced("\n".join(taken)) if taken else ""

"""How many documentation questions a reply answers: alone, and with phrasings in `also`."""

from collections.abc import Sequence
from statistics import median

from benchmarks.question_sets import HELD_OUT, TUNED_ON, Outcome, QuestionSet, counted, load
from benchmarks.release import RELEASE, released_server
from benchmarks.report import Report
from benchmarks.serving import GitMcp
from benchmarks.workspace import Workspace
from gitmcp.replies.reply import CHARACTERS_PER_TOKEN

_ALSO, _ALONE, _RELEASED = "With `also`", "Alone", f"Alone, in {RELEASE}"
_HEADER = (
    *("Sets", "Asked", "Answered", "Early", "Answered or listed", "Median tokens"),
    *("Unanswerable, flagged", "Answerable, flagged"),
)


def measure(space: Workspace, report: Report) -> None:
    tuned, held_out = (_outcomes(space, names) for names in (TUNED_ON, HELD_OUT))
    sets = [load(space, name) for name in HELD_OUT]
    sources = {each.repository: each.folder for each in sets}
    with released_server(space)(sources, space.scratch / "docs-released") as server:
        server.wait_until(0.5, semantic=True)
        held_out[_RELEASED] = _asked(server, sets, also=False)
    groups = ("Held out", held_out), ("Tuned on", tuned)
    rows = [_row(name, *each) for name, group in groups for each in group.items()]
    report.table("Documentation questions", _HEADER, rows)

    also, alone, released = (counted(held_out[way]) for way in (_ALSO, _ALONE, _RELEASED))
    for measure, part, whole, target in (
        ("Answered with `also`", "answered", "answerable", 0.95),
        ("… within 500 tokens", "early", "answerable", 0.8),
        ("Unanswerable questions flagged", "flagged", "unanswerable", 0.6),
    ):
        share = also[part] / also[whole]
        report.target(measure, f"{target:.0%}", f"{share:.0%}", met=share >= target)
    doubted, tokens = also["wrongly_flagged"] / also["answerable"], _tokens(held_out[_ALSO])
    report.target("Answerable questions flagged", "under 8%", f"{doubted:.0%}", met=doubted < 0.08)
    report.target("The median reply", "1,300 tokens", f"{tokens:,}", met=tokens <= 1300)
    now, then = alone["answered"], released["answered"]
    report.target("Answered by the question alone", f"{then}, as before", str(now), met=now >= then)


def _outcomes(space: Workspace, names: Sequence[str]) -> dict[str, list[Outcome]]:
    sets = [load(space, name) for name in names]
    sources, data = {each.repository: each.folder for each in sets}, space.scratch / names[0]
    with GitMcp(sources, data, model="none") as server:
        server.wait_until(0.5, state="ready")
        by_keywords = {
            f"{way}, keywords only": _asked(server, sets, also=way == _ALSO)
            for way in (_ALSO, _ALONE)
        }
    with GitMcp(sources, data) as server:
        server.wait_until(0.5, semantic=True)
        return {
            way: _asked(server, sets, also=way == _ALSO) for way in (_ALSO, _ALONE)
        } | by_keywords


def _asked(server: GitMcp, sets: list[QuestionSet], *, also: bool) -> list[Outcome]:
    def of(questions: QuestionSet) -> list[Outcome]:
        def ask(query: str) -> str:
            more = {"also": questions.alternatives[query]} if also else {}
            return server.search(questions.repository, query, **more)

        return questions.outcomes(ask)

    return [outcome for questions in sets for outcome in of(questions)]


def _tokens(outcomes: list[Outcome]) -> int:
    return round(median(each.characters for each in outcomes) / CHARACTERS_PER_TOKEN)


def _row(name: str, way: str, outcomes: list[Outcome]) -> tuple[object, ...]:
    score = counted(outcomes)
    return (
        *(name, way, f"{score['answered']} of {score['answerable']}"),
        *(score["early"], score["listed"], f"{_tokens(outcomes):,}"),
        *(f"{score['flagged']} of {score['unanswerable']}", score["wrongly_flagged"]),
    )

"""python -m benchmarks.fuzz FOLDER…: feeds damaged copies of the folders' files to every parser.

A grammar may hang or crash, since that costs only the file. It is a failure if a file is lost, if a
passage is not the text that it cites, or if a parser of ours raises what it does not promise.
"""

import argparse
import random
import signal
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from benchmarks.report import Report
from gitmcp import durations, versions
from gitmcp.analysis.file_roles import Roles
from gitmcp.errors import GitMcpError
from gitmcp.indexing.analysis_cache import from_record
from gitmcp.indexing.parser_sandbox import PARSER_SANDBOX
from gitmcp.parsing.formats import Format, format_of, suffix_of
from gitmcp.parsing.grammars import GRAMMARS
from gitmcp.parsing.outline import MalformedFile
from gitmcp.search.query import Query
from gitmcp.settings import Settings
from gitmcp.snapshot import CUT_BY_LINES, Role
from gitmcp.sources.address import parse_source
from gitmcp.sources.git.refs import Refs
from gitmcp.text import globs
from gitmcp.text.decoding import decode
from gitmcp_gateway.endpoints import parse_endpoint
from gitmcp_gateway.standalone.manifests import load_manifests
from gitmcp_gateway.tools.arguments import SearchArguments

_LARGEST_SEED, _SEEDS_FOR_A_PARSER = 30_000, 300
_MARKS = [*"{}()[]<>\"'`#@$%*\\/=:;|~-.\n\t ", '"""', "```", "<!--", "<<A", "é", "語", "\u2028"]
_WORDS = [
    *("https://github.com/a/b/tree/v1.2.3/docs", "git@host:a/b.git@^1.2", "a/b=./c", "docs/x.md"),
    *(">=1.2,<2 || 3.x", "pkg@1.0.0-rc.1+b", "1h30m", "**/*.{md,[a-z]}", "a.github.io/b/chat"),
    *('Client::send "a phrase"', "0123abc\trefs/tags/v1^{}\nref: refs/heads/a\tHEAD"),
]
_SETTINGS = Settings()
_LINE_PARSERS: dict[str, Callable[[str], object]] = {
    "source": lambda text: parse_source(text, _SETTINGS.github_url),
    "endpoint": lambda text: parse_endpoint(text, None, None, _SETTINGS),
    "version": lambda text: versions.matching_tag(text, ["v1.2.3", text]),
    "refs": lambda text: Refs.parse(text).find(text),
    "query": lambda text: Query.parse(text, ["de", "ja"]).tokens,
    "arguments": lambda text: SearchArguments.parse({"query": "a", text: text, "ref": text}),
    "role": lambda text: Roles([text]).of(text),
}
_VALIDATORS: dict[str, Callable[[str], object]] = {
    "range": versions.parse_range,
    "duration": durations.seconds,
    "pattern": lambda text: globs.compiled([text]).match_file(text),
}


def mutated(text: str, others: list[str], chance: random.Random) -> str:
    for _ in range(chance.randint(1, 8)):
        start = chance.randint(0, len(text))
        end = min(len(text), start + int(chance.expovariate(0.05)))
        other = chance.choice(others)
        offset = chance.randint(0, len(other))
        text = chance.choice(
            [
                text[:start],
                text[:start] + text[end:],
                text[:start] + chance.choice(_MARKS) + text[start:],
                text[:start] + text[start:end] * chance.choice([2, 20, 600]) + text[end:],
                text[:start] + other[offset : offset + 200] + text[end:],
            ]
        )[: 3 * _LARGEST_SEED]
    return text


def check_file(path: str, text: str) -> str:
    text = decode(text.encode()) or ""
    try:
        made = PARSER_SANDBOX.analyse(path, text, Role.MAIN, None)
    except MalformedFile:
        assert format_of(path) is Format.NOTEBOOK, "the file was lost"
        return "refused"
    entry, analysis = from_record(made.record, path, made.text)
    lines = made.text.split("\n")
    for passage in (each.passage for each in analysis.passages):
        cited = "\n".join(lines[passage.first_line - 1 : passage.last_line])
        assert passage.text in cited if passage.partial else passage.text == cited, (
            "a wrong citation"
        )
    if entry.detail == CUT_BY_LINES and not analysis.fault:
        assert suffix_of(path) in GRAMMARS, "a parser of ours failed"
        return "cut by lines"
    return "read"


def check_text(parse: Callable[[str], object], refusal: type[Exception], text: str) -> str:
    try:
        parse(text)
    except refusal:
        return "refused"
    return "read"


def give_up(*_: object) -> None:
    raise AssertionError("it hangs")


def read_manifest(file: Path, text: str) -> object:
    file.write_text(text, "utf-8")
    return load_manifests([file])


def seeds_in(folders: list[Path], chance: random.Random) -> dict[str, list[str]]:
    """By a file name that leads to their parser."""
    names: dict[object, str] = {}
    seeds: dict[str, list[str]] = defaultdict(list)
    files = [file for folder in folders for file in sorted(folder.rglob("*.*"))]
    for file in chance.sample(files, len(files)):
        suffix = suffix_of(file.name)
        parser = GRAMMARS.get(suffix) or format_of(f"a.{suffix}")
        name = names.setdefault(parser, f"a.{suffix}")
        if parser is not Format.CODE and len(seeds[name]) < _SEEDS_FOR_A_PARSER:
            with suppress(OSError), file.open("rb") as stream:
                seeds[name] += filter(None, [decode(stream.read(_LARGEST_SEED))])
    return {name: texts for name, texts in seeds.items() if texts}


def main() -> int:
    parser = argparse.ArgumentParser(prog="make fuzz ARGS=", description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--minutes", type=float, default=60, help="in all, shared evenly")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    chance, kept = random.Random(options.seed), Path(tempfile.mkdtemp(prefix="gitmcp-fuzz-"))
    seeds = seeds_in(options.folders, chance)
    examples = [file.read_text() for file in Path(__file__).parents[1].glob("examples/*.yaml")]
    manifest = partial(check_text, partial(read_manifest, kept / "manifest.yaml"), GitMcpError)
    targets = [(name, texts, partial(check_file, name)) for name, texts in sorted(seeds.items())]
    targets.append(("manifest", examples, manifest))
    for parsers, refusal in ((_LINE_PARSERS, GitMcpError), (_VALIDATORS, ValueError)):
        targets += [
            (n, _WORDS, partial(check_text, parse, refusal)) for n, parse in parsers.items()
        ]

    signal.signal(signal.SIGALRM, give_up)
    rows, outcomes = [], ("read", "refused", "cut by lines", "failed")
    for name, texts, check in targets:
        counts, slowest = Counter[str](), 0.0
        deadline = time.monotonic() + 60 * options.minutes / len(targets)
        while (started := time.monotonic()) < deadline:
            text = mutated(chance.choice(texts), texts, chance)[: 2000 if texts is _WORDS else None]
            signal.alarm(60 if "." in name else 5)
            try:
                outcome = check(text)
            except Exception as error:
                outcome = "failed"
                print(f"{name}: {error!r}"[:200], file=sys.stderr)
            signal.alarm(0)
            counts[outcome] += 1
            slowest = max(slowest, time.monotonic() - started)
            if outcome in outcomes[2:] and counts[outcome] <= 20:
                (kept / f"{outcome} {counts[outcome]} {name}").write_text(text, "utf-8")
        rows.append((name, *(counts[outcome] for outcome in outcomes), f"{slowest:.1f}"))
    Report().table("Inputs", ("Parser", *outcomes, "slowest, s"), rows)
    print(f"The inputs that failed or were cut by lines are in {kept}.")
    return any(row[-2] for row in rows)


if __name__ == "__main__":
    sys.exit(main())

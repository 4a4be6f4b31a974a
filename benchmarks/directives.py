"""How many of the directives that a plain grep finds lead to their text."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.report import Report
from benchmarks.serving import GitMcp
from benchmarks.workspace import Workspace, git
from gitmcp.includes.inclusion import Inclusion, listed_inclusions
from gitmcp.parsing.markup.fences import code_blocks
from gitmcp.search.snapshot_view import SnapshotView
from gitmcp.settings import Settings
from gitmcp.snapshot import FileKind
from gitmcp.stores.factory import open_store
from gitmcp.text.lines import Lines

_RESOLVED = "resolved"
_PAGES = "*.md", "*.mdx", "*.markdown", "*.rst", "*.adoc"
_MKDOCS = r'8<-- "|\{!|\{\* |^ *::: ?\w'
_SPHINX = r"(\.\. |\{)((literal)?include|auto\w+(-\w+)?)(::|\})"
_IMPORTED = re.compile(r"""^import .*/([^/"']+)["']""")


class Manual(NamedTuple):
    repository: str
    generator: str
    pattern: str
    commit: str


_MANUALS = (
    Manual("fastapi/typer", "FastAPI's form", _MKDOCS, "9a7b2e83f6b62c750d6026b0de9ebf2026a8b8fa"),
    Manual(
        "fastapi/fastapi", "FastAPI's form", _MKDOCS, "c3f316b7e814667e8ee81e03a7330d00ee61e45c"
    ),
    Manual(
        "mkdocstrings/griffe",
        "MkDocs, mkdocstrings",
        _MKDOCS,
        "b450abb0b372f594271a017153a297c75651531a",
    ),
    Manual("python-attrs/attrs", "Sphinx", _SPHINX, "c1dc5dcba16ed827aa6dcad896b41a3afedb4e32"),
    Manual(
        "executablebooks/MyST-Parser", "MyST", _SPHINX, "4ec4cf86c2ba01e0d425f801f8374effc65b71fb"
    ),
    Manual(
        "rust-lang/mdBook",
        "mdBook",
        r"\{\{ *#(include|rustdoc_include|playground)",
        "641d06abe7d10d981ed61dd2711a30e4119666cd",
    ),
    Manual(
        "asciidoctor/asciidoctor",
        "AsciiDoc, Antora",
        "include::",
        "ae5891df10f12dda069abea8a318c9b94d545bee",
    ),
    Manual(
        "vuejs/vitepress",
        "VitePress",
        "^<<< |<!-- ?@include",
        "ed2bfb266ef788e86d1a73fe3cd7708a4cd5e260",
    ),
    Manual(
        "apify/apify-sdk-python",
        "Docusaurus",
        "raw-loader",
        "fcc767aae441da1e8810012f51a341c3082580b5",
    ),
    Manual(
        "gohugoio/hugoDocs",
        "Hugo",
        r"\{\{[<%] *(include|readfile)",
        "1c613349f4220ae84070df25979d720c43e5cfa6",
    ),
    Manual(
        "jekyll/jekyll", "Jekyll", r"\{%-? *include", "202df571314ba1d18e9fccd81d12aaad4a703c38"
    ),
)


def measure(space: Workspace, report: Report) -> None:
    rows, pooled = [], Counter[str]()
    for manual in _MANUALS:
        folder, data = (
            space.bare(manual.repository, manual.commit),
            space.scratch / manual.commit,
        )
        with GitMcp({manual.repository: folder}, data, model="none") as server:
            server.wait_until(0.5, state="ready")
            view = SnapshotView(
                open_store(Settings.load(data_dir=data)).open(server.snapshots()[0])
            )
            counts = Counter(outcome for *_, outcome in outcomes(view, folder, manual.pattern))
        pooled += counts
        rows.append((manual.repository, manual.generator, *_figures(counts)))
        share = counts[_RESOLVED] / counts.total()
        name = f"Directives that resolve, {manual.repository}"
        report.target(name, "90%", f"{share:.0%}", met=share >= 0.9)
    rows.append(("**All**", "", *_figures(pooled)))
    report.table("Directives", ("Repository", "Generator", "Found", "Resolved", "The rest"), rows)
    _ask_about_lifespan(space, report)


def outcomes(view: SnapshotView, folder: Path, pattern: str) -> Iterator[tuple[str, int, str]]:
    for found in git(folder, "grep", "-nzIP", pattern, "HEAD", "--", *_PAGES).split("\n")[:-1]:
        path, number, text = found.removeprefix("HEAD:").split("\0", 2)
        listed = listed_inclusions(view.snapshot, path)
        here = [each for each in listed if _is_for(each, int(number), text)]
        if here:
            outcome = _RESOLVED if any(not each.cause for each in here) else here[0].cause
        elif view.files[path].kind is not FileKind.DOCS:
            outcome = "in test data or another file that is not docs"
        elif _is_example(Lines(view.snapshot.read(path) or ""), int(number) - 1, pattern):
            outcome = "escaped or quoted as an example"
        else:
            outcome = "not recognised"
        yield path, int(number), outcome


def _is_for(inclusion: Inclusion, line: int, text: str) -> bool:
    """An import takes effect where its name is used, and a summary on the lines below it."""
    if imported := _IMPORTED.match(text):
        return inclusion.path.endswith(f"/{imported[1]}")
    return line <= inclusion.line <= line + (5 if "summary" in text else 0)


def _is_example(lines: Lines, line: int, pattern: str) -> bool:
    before = re.split(pattern, lines.all[line])[0]
    in_block = any(first < line < end for first, end in code_blocks(lines, 0, len(lines)).items())
    return in_block or before.count("`") % 2 == 1 or before.endswith(("\\", ";"))


def _figures(counts: Counter[str]) -> tuple[str, str, str]:
    rest = (f"{count} {cause}" for cause, count in counts.most_common() if cause != _RESOLVED)
    share = counts[_RESOLVED] / counts.total()
    return f"{counts.total():,}", f"{counts[_RESOLVED]:,} ({share:.1%})", "; ".join(rest)


def _ask_about_lifespan(space: Workspace, report: Report) -> None:
    fastapi = next(each for each in _MANUALS if each.repository == "fastapi/fastapi")
    folder = space.bare(fastapi.repository, fastapi.commit)
    with GitMcp({fastapi.repository: folder}, space.scratch / fastapi.commit) as server:
        server.wait_until(0.5, semantic=True)
        reply = server.search(fastapi.repository, "How do I use lifespan events")
    met = "@asynccontextmanager\nasync def lifespan(" in reply and "FastAPI(lifespan=" in reply
    figure = "the program" if met else "no program"
    report.target("“How do I use lifespan events” on FastAPI", "the program", figure, met=met)

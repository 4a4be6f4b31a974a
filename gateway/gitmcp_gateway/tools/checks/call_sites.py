"""The lines of a project that an upgrade touches."""

import asyncio
from dataclasses import replace

from gitmcp.api.languages import language_of
from gitmcp.api.model import ApiModel
from gitmcp.checking.check import Check
from gitmcp.checking.findings import Verdict
from gitmcp.errors import InvalidInput, StillIndexing
from gitmcp.replies.compare.project import ProjectUse
from gitmcp.search.snapshot_view import SnapshotView
from gitmcp.snapshot import FileKind
from gitmcp_gateway.query.code_checker import CodeChecker, parsed
from gitmcp_gateway.query.repo_resolver import ResolvedSnapshot
from gitmcp_gateway.tools.base import Call
from gitmcp_gateway.tools.checks.check_code import project_of

_FILES_READ, _FILES_PARSED = 5000, 300
_SECONDS_FOR_THE_PROJECT, _SECONDS_FOR_BASES = 15, 3


async def project_use(
    call: Call, used: list[ResolvedSnapshot], old: ResolvedSnapshot, new: ResolvedSnapshot
) -> ProjectUse:
    queries = call.queries
    project = await project_of(call, used) if old.record.package else None
    before, after = await call.read(
        lambda: [queries.view(each.snapshot).api for each in (old, new)]
    )
    if not (project and before and after):
        return ProjectUse()
    try:
        async with asyncio.timeout(_SECONDS_FOR_THE_PROJECT):
            own = await replace(call, target=project[0], audit=replace(call.audit)).find(used, None)
    except (TimeoutError, StillIndexing):
        return ProjectUse(caveat="The project's own uses are not listed: it is still indexing.")
    texts, is_whole = await call.read(lambda: _importing(queries.view(own.snapshot), before))
    checkable = {p: t for p, t in texts.items() if language_of(p) in ("python", "typescript")}
    files = {}
    for path, text in checkable.items():
        try:
            files[path] = await call.read(lambda: parsed(path, text))  # noqa: B023
        except InvalidInput:
            is_whole = False
    checker = CodeChecker(queries, call.caller, project)
    outcome = await checker.check(Check(files, [before], [after]), used, _SECONDS_FOR_BASES)
    unknown = len(outcome.having(Verdict.UNKNOWN))
    caveat = (
        f"Of the project's uses, {outcome.checked:,} were checked and {unknown:,} could not be."
    )
    caveat = caveat * bool(files) + " Not all of its files were read: run `gitmcp check`." * (
        not is_whole
    )
    others = {path: text for path, text in texts.items() if path not in checkable}
    return ProjectUse(outcome.findings, others, caveat.strip(), own.snapshot.name)


def _importing(project: SnapshotView, model: ApiModel) -> tuple[dict[str, str], bool]:
    """The files that name the package, and whether those are all."""
    roots = {p.language: min(p.entries, key=len) for p in model.index.packages if p.entries}
    names = {n for p in model.index.packages if p.language == "python" for n in p.entries}
    paths = [
        p for p, e in project.files.items() if e.kind is FileKind.CODE and language_of(p) in roots
    ]
    texts = project.snapshot.read_many(paths[:_FILES_READ])
    found = [p for p, t in texts.items() if any(n in t for n in (roots[language_of(p)], *names))]
    is_whole = len(paths) <= _FILES_READ and len(found) <= _FILES_PARSED
    return {path: texts[path] for path in sorted(found)[:_FILES_PARSED]}, is_whole

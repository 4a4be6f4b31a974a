"""`gitmcp check`."""

import asyncio
import json
import logging
import os
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import click
from prometheus_client import CollectorRegistry

from gitmcp import durations
from gitmcp.api.model import ApiModel
from gitmcp.checking.check import Check
from gitmcp.checking.findings import Outcome, Verdict
from gitmcp.checking.uses import Uses
from gitmcp.errors import GitMcpError, InvalidInput
from gitmcp.replies.checks.report import described, left_out, summary
from gitmcp.resources.common import DEFAULT_TENANT
from gitmcp.settings import Settings
from gitmcp.sources.git import git_process
from gitmcp.sources.packages.names import parse_package
from gitmcp.text.fencing import inline, one_line
from gitmcp_gateway.caller import ANONYMOUS, Caller
from gitmcp_gateway.commands.check_files import OwnModules, files_to_check, text_of
from gitmcp_gateway.commands.terminal import Terminal
from gitmcp_gateway.endpoints import Target
from gitmcp_gateway.query.code_checker import CodeChecker, model_of, parsed
from gitmcp_gateway.query.repo_resolver import ResolvedSnapshot
from gitmcp_gateway.query.service import QueryService
from gitmcp_gateway.standalone.controller import StandaloneController
from gitmcp_gateway.standalone.declarations import declare
from gitmcp_gateway.standalone.factory import create_controller
from gitmcp_gateway.standalone.project import WorkingProject

BROKEN, COULD_NOT_CHECK = 1, 2
_PROJECT = Target("local/project")


def check(
    paths: Sequence[Path],
    project: Path | None,
    upgrades: Sequence[str],
    data_dir: Path | None,
    *,
    as_json: bool,
) -> int:
    """Returns the exit code."""
    try:
        outcome = _outcome(paths, project or Path(), upgrades, Settings.load(data_dir=data_dir))
    except GitMcpError as error:
        click.echo(f"gitmcp: {error}", err=True)
        if as_json:
            click.echo(json.dumps({"findings": [], "error": str(error)}))
        return COULD_NOT_CHECK
    click.echo((_as_json(outcome) if as_json else _as_text(outcome)).encode(errors="replace"))
    return BROKEN if outcome.having(Verdict.BROKEN) else COULD_NOT_CHECK * outcome.has_failed


def _outcome(
    paths: Sequence[Path], folder: Path, upgrades: Sequence[str], settings: Settings
) -> Outcome:
    if not folder.is_dir():
        raise InvalidInput(f"No such folder: {folder}. Give the project's folder as --project.")
    root, files, unread = folder.resolve(), dict[str, Uses](), dict[str, str]()
    # A relative path may also be meant from the project.
    given = [
        each if each.exists() or not (folder / each).exists() else folder / each for each in paths
    ]
    for file in files_to_check(given or [folder], settings):
        name = os.path.relpath(file.parent.resolve() / file.name, root)
        try:
            files[name] = parsed(name, text_of(file, settings))
        except InvalidInput as error:
            unread[name] = str(error)
    # No port is opened, so the rules are those for a server on loopback.
    changes = {"host": "127.0.0.1", "first_answer_wait": settings.index_timeout, "model": "none"}
    settings = settings.model_copy(update=changes)
    with closing(Terminal()) as terminal:
        terminal.install(logging.ERROR)
        controller = create_controller(settings, terminal.show_progress, CollectorRegistry())
        controller.project = root
        with closing(controller.backend.store):
            outcome = asyncio.run(_checked(controller, root, files, upgrades))
    outcome.unchecked |= unread
    outcome.has_failed |= bool(unread)
    return outcome


async def _checked(
    controller: StandaloneController, root: Path, files: dict[str, Uses], upgrades: Sequence[str]
) -> Outcome:
    backend, local = controller.backend, WorkingProject(root, _PROJECT.repository, controller, ())
    locked = await local.locked()
    if not locked.dependencies.items:
        raise InvalidInput(
            f"No dependencies were found in {root}. Run it beside a lock file, or give --project."
        )
    await controller.apply(declare([], [], backend.settings))
    queries = QueryService(backend, controller, project=local)
    caller = Caller(backend.catalog.tenants[DEFAULT_TENANT], ANONYMOUS)

    async def model(package: str, ref: str | None, used: list[ResolvedSnapshot]) -> ApiModel:
        target = Target(_PROJECT.repository, package=package)
        used.append(found := await queries.packages.find(caller, target, ref, used))
        return await asyncio.to_thread(model_of, queries, found)

    async def attempt(used: list[ResolvedSnapshot]) -> Outcome:
        versions = []
        for each in upgrades:
            if not (written := parse_package(each)).version:
                raise InvalidInput(
                    f"--upgrade {inline(each, 100)} needs a version, as in httpx@0.28.0."
                )
            chosen, _ = locked.choose(written._replace(version=""))
            if chosen.ecosystem not in ("pypi", "npm"):
                raise InvalidInput(
                    f"Only Python and npm packages are checked. "
                    f"For {chosen.label}, use compare_versions."
                )
            versions += [
                model(chosen.label, None, used),
                model(f"{chosen.ecosystem}:{chosen.name}", written.version, used),
            ]
        models = await asyncio.gather(*versions)
        checker = CodeChecker(queries, caller, (_PROJECT, locked), OwnModules(root, files))
        seconds = durations.seconds(backend.settings.index_timeout)
        return await checker.check(Check(files, models[::2], models[1::2]), used, seconds)

    running = asyncio.create_task(controller.run())
    try:
        outcome = await queries.with_recovery(attempt)
    finally:
        running.cancel()
        await asyncio.wait([running])
        git_process.end_all()
    outcome.has_failed |= bool(locked.dependencies.problems and outcome.unchecked)
    return outcome


def _as_text(outcome: Outcome) -> str:
    lines = [
        f"{one_line(each.path, 1000)}:{each.line}: {each.verdict}: {described(each)}"
        for each in outcome.findings
        if each.verdict is not Verdict.UNKNOWN
    ]
    hint = " --json lists them." * bool(outcome.having(Verdict.UNKNOWN))
    return "\n".join([*lines, *left_out(outcome), summary(outcome) + hint])


def _as_json(outcome: Outcome) -> str:
    fields = "path", "line", "name", "verdict", "message", "suggestion", "citation"
    report = {
        "findings": [{name: getattr(each, name) for name in fields} for each in outcome.findings],
        "checked": outcome.checked,
        "unknown": len(outcome.having(Verdict.UNKNOWN)),
        "versions": outcome.versions,
        "not_checked": outcome.unchecked,
        "syntax_errors": outcome.unparsed,
    }
    return json.dumps(report, indent=2, ensure_ascii=False)

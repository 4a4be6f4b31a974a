"""The tool that checks a snippet against the version in use."""

import asyncio
from dataclasses import replace

from gitmcp.checking.check import Check
from gitmcp.errors import InvalidInput
from gitmcp.replies.checks.report import check_reply
from gitmcp.replies.reply import Reply
from gitmcp.sources.packages.locked import LockedProject
from gitmcp_gateway.endpoints import Target
from gitmcp_gateway.query.code_checker import CodeChecker, model_of, parsed
from gitmcp_gateway.query.repo_resolver import ResolvedSnapshot
from gitmcp_gateway.tools.arguments import CheckArguments
from gitmcp_gateway.tools.base import Call, Tool

_SUFFIXES = {"python": "py", "python3": "py", "typescript": "ts", "javascript": "jsx", "js": "jsx"}
_SUFFIXES |= {each: each for each in ("py", "ts", "tsx", "jsx", "")}
_SECONDS_FOR_BASES = 5
"""For what a named package inherits from others, which the check can do without."""


async def project_of(
    call: Call, used: list[ResolvedSnapshot]
) -> tuple[Target, LockedProject] | None:
    """The project that a call is made in, if it is made in one."""
    if call.target is None or not call.target.repository:
        return None
    target, local = replace(call.target, package=""), call.queries.project
    record = call.repos.record(call.caller, target)
    if (local and local.repository == target.repository) or (record and record.has_dependencies):
        return target, await call.queries.packages.project(call.caller, target, used)
    return None


async def _check_code(call: Call, arguments: CheckArguments) -> Reply:
    suffix = _SUFFIXES.get((arguments.language or "").lower())
    if suffix is None:
        raise InvalidInput("language: must be python, typescript or javascript.")
    files = {"": await call.read(lambda: parsed(f"code.{suffix}", arguments.code))}

    async def attempt(used: list[ResolvedSnapshot]) -> Reply:
        assert call.target is not None
        project, check, remark = await project_of(call, used), Check(files), ""
        call.audit.repository, seconds = call.target.repository, call.queries.packages.wait
        if call.target.package or arguments.ref or project is None:
            found = await call.find(used, arguments.ref)
            model = await asyncio.to_thread(model_of, call.queries, found)
            check, remark, seconds = Check(files, [model]), found.remark, _SECONDS_FOR_BASES
        outcome = await CodeChecker(call.queries, call.caller, project).check(check, used, seconds)
        if not (outcome.checked or outcome.findings or outcome.unchecked):
            remark += " No use of a library was found. Include the code's imports."
        remark = f"\n\n{remark.strip()}"[: arguments.budget // 3] * bool(remark)
        reply = check_reply(outcome, arguments.budget - len(remark))
        return replace(reply, text=reply.text + remark)

    return await call.queries.with_recovery(attempt)


CHECK_CODE = Tool(
    "check_code",
    "Check a Python or TypeScript snippet for APIs that the version lacks.",
    CheckArguments,
    _check_code,
    "check_code",
)

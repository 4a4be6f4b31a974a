"""The tools of `/docs`, where each call names its repository or searches them all."""

from dataclasses import replace
from typing import Any, cast

from pydantic import create_model

from gitmcp.errors import InvalidInput, StillIndexing
from gitmcp.replies.multi_repo_search import multi_repo_reply
from gitmcp.replies.reply import Reply, clipped
from gitmcp.resources.repo import checked_repository
from gitmcp.search.shortlist import shortlist
from gitmcp_gateway.endpoints import Target
from gitmcp_gateway.query.repo_resolver import ResolvedSnapshot
from gitmcp_gateway.tools.arguments import Arguments, Name, SearchArguments
from gitmcp_gateway.tools.base import Call, Tool
from gitmcp_gateway.tools.repo_tools import COMPARE, FETCH, READ_FILE, SEARCH_CODE, SEARCH_DOCS

SEARCHED_AT_ONCE = 8


def _generic(tool: Tool, name: str, description: str) -> Tool:
    searches = issubclass(tool.arguments, SearchArguments)
    field: Any = (Name | None, None) if searches else (Name, ...)
    base: Any = tool.arguments
    arguments = create_model(base.__name__, __base__=base, owner=field, repo=field)

    async def run(call: Call, given: Any) -> Reply:
        if searches and not given.repo:
            return await _search_all(call, given, given.owner, code=tool is SEARCH_CODE)
        target = replace(_target(given.owner, given.repo), ref=call.default_ref)
        return await tool.run(replace(call, target=target), given)

    return Tool(tool.kind, description, cast("type[Arguments]", arguments), run, name)


def _target(owner: str | None, repo: str) -> Target:
    written = repo if "/" in repo else f"{owner or ''}/{repo}"
    try:
        return Target(checked_repository(written.removesuffix(".git")))
    except ValueError:
        raise InvalidInput("owner and repo: give both, as in owner=encode, repo=httpx.") from None


async def _search_all(
    call: Call, arguments: SearchArguments, owner: str | None, *, code: bool
) -> Reply:
    if arguments.ref or arguments.path or (getattr(arguments, "page", None) or 1) > 1:
        raise InvalidInput("ref, path and page need owner and repo.")
    queries = call.queries

    async def attempt(used: list[ResolvedSnapshot]) -> Reply:
        records = queries.repos.visible(call.caller)
        records = [
            r
            for r in records
            if r.repository.lower().startswith(f"{owner}/".lower() if owner else "")
        ]
        ready = {r.repository: ResolvedSnapshot(r, r.default) for r in records if r.default}
        if not ready:
            if any(record.state == "indexing" for record in records):
                raise StillIndexing("Still indexing every repository here. Try again shortly.")
            return Reply(
                "No relevant repository is served here yet. Name one with owner and repo.",
                found=False,
            )
        profiles = {
            name: " ".join((name, *found.record.aliases, found.snapshot.keywords))
            for name, found in ready.items()
        }
        chosen = list(ready)
        if len(chosen) > SEARCHED_AT_ONCE:
            chosen = await call.read(lambda: shortlist(profiles, arguments.query, SEARCHED_AT_ONCE))
        used += [ready[name] for name in chosen]
        embedder = None if code else await queries.embedder([found.snapshot for found in used])
        stale = [name for name in chosen if queries.staleness(ready[name])]
        left_out = _left_out(chosen, stale, len(ready), len(records) - len(ready), arguments.budget)

        def compose() -> Reply:
            views = [queries.view(found.snapshot) for found in used]
            return multi_repo_reply(
                views,
                arguments.query,
                arguments.budget - len(left_out),
                embedder,
                code=code,
                also=arguments.phrasings,
                fill=bool(arguments.max_tokens),
            )

        reply = await call.read(compose)
        cited = sorted({path.partition(":")[0] for path in reply.paths} & ready.keys())
        for name in cited:
            queries.count_call(call.caller.tenant.name, name)
        call.audit.repository = ",".join(cited)
        call.audit.commit = ",".join(ready[name].snapshot.commit for name in cited)
        return replace(reply, text=reply.text + left_out, extra={"searchQuery": arguments.query})

    return await queries.with_recovery(attempt)


def _left_out(searched: list[str], stale: list[str], ready: int, waiting: int, budget: int) -> str:
    notes = [f"May be stale: {', '.join(stale)}."] if stale else []
    if waiting:
        notes.append(f"Not searched, having no index yet: {waiting}.")
    if len(searched) < ready:
        notes.append(
            f"Left out {ready - len(searched)} of {ready} repositories; "
            "name one with owner and repo. "
            f"Searched: {', '.join(searched)}."
        )
    return clipped("\n\n" + " ".join(notes), budget // 4) if notes else ""


GENERIC_TOOLS = (
    _generic(
        FETCH,
        "fetch_generic_documentation",
        "A repository's llms.txt or README, and a map of its docs.",
    ),
    _generic(
        SEARCH_DOCS,
        "search_generic_documentation",
        "Search a repository's current docs; without owner and repo, every repository here.",
    ),
    _generic(
        SEARCH_CODE,
        "search_generic_code",
        'Search source by name, keywords or "exact text"; without owner and repo, in all.',
    ),
    _generic(READ_FILE, READ_FILE.name, READ_FILE.description),
    _generic(COMPARE, COMPARE.name, COMPARE.description),
)

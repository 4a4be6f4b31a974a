"""The tools of `/docs`, where each call names its repository or searches them all."""

from dataclasses import replace
from typing import Any, cast

from pydantic import create_model

from gitmcp.errors import InvalidInput, StillIndexing
from gitmcp.replies.multi_repo_search import multi_repo_reply
from gitmcp.replies.reply import Reply, clipped
from gitmcp.resources.repo import checked_repository
from gitmcp.search.repo_names import Named, named_in
from gitmcp.search.shortlist import Shortlist, shortlist
from gitmcp.snapshot import Corpus
from gitmcp.text.fencing import first_of, inline
from gitmcp_gateway.endpoints import Target
from gitmcp_gateway.query.repo_resolver import ResolvedSnapshot
from gitmcp_gateway.tools.arguments import Arguments, Name, SearchArguments
from gitmcp_gateway.tools.base import Call, Tool
from gitmcp_gateway.tools.repo_tools import COMPARE, FETCH, READ_FILE, SEARCH_CODE, SEARCH_DOCS

SEARCHED_AT_ONCE = 16
_ALSO = "Always pass also, with 2 other phrasings."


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
    if getattr(arguments, "mode", None):
        raise InvalidInput("mode needs owner and repo.")
    queries, prefix = call.queries, f"{owner}/".lower() if owner else ""
    phrasings = [arguments.query, *arguments.phrasings]
    corpus = Corpus.CODE if code else Corpus.DOCS

    async def attempt(used: list[ResolvedSnapshot]) -> Reply:
        visible = queries.repos.visible(call.caller)
        records = {r.repository: r for r in visible if r.repository.lower().startswith(prefix)}
        ready = {name: snapshot for name, r in records.items() if (snapshot := r.default)}
        if not ready:
            if any(record.state == "indexing" for record in records.values()):
                raise StillIndexing("Still indexing every repository here. Try again shortly.")
            if owner and visible:
                remedy = "Give repo too, or leave owner out to search every repository."
                return Reply(
                    f"No relevant repository: {inline(owner, 80)} owns none here. {remedy}",
                    found=False,
                )
            return Reply(
                "No relevant repository is served here yet. Name one with owner and repo.",
                found=False,
            )

        def choose() -> tuple[Named, Shortlist]:
            named = named_in(phrasings, {name: r.aliases for name, r in records.items()})
            listed = shortlist(queries.filters, ready, phrasings, corpus, SEARCHED_AT_ONCE, named)
            return named, listed

        named, listed = await call.read(choose)
        used += [ResolvedSnapshot(records[name], ready[name]) for name in listed.chosen]
        embedder = None if code else await queries.embedder([found.snapshot for found in used])
        stale = [found.record.repository for found in used if queries.staleness(found)]
        notes = _left_out(listed, stale, len(ready), len(records) - len(ready))
        left_out = clipped(f"\n\n{notes}", arguments.budget // 4) if notes else ""

        def compose() -> Reply:
            view = queries.view_in_passing if len(used) < len(ready) else queries.view
            views = [view(found.snapshot) for found in used]
            return multi_repo_reply(
                views,
                arguments.query,
                arguments.budget - len(left_out),
                embedder,
                code=code,
                also=arguments.phrasings,
                fill=bool(arguments.max_tokens),
                named=named,
            )

        reply = await call.read(compose)
        cited = sorted({path.partition(":")[0] for path in reply.paths} & ready.keys())
        for name in cited:
            queries.count_call(call.caller.tenant.name, name)
        call.audit.repository = ",".join(cited)
        call.audit.commit = ",".join(ready[name].commit for name in cited)
        text = reply.text + left_out
        # Which were opened matters only to a caller who has to look further.
        if not reply.found and len(listed.chosen) < len(ready):
            longer = f"{text} Searched: {', '.join(listed.chosen)}."
            text = longer if len(longer) <= arguments.budget else text
        return replace(reply, text=text, extra={"searchQuery": arguments.query})

    return await queries.with_recovery(attempt)


def _left_out(listed: Shortlist, stale: list[str], ready: int, waiting: int) -> str:
    notes = []
    if others := ready - len(listed.chosen):
        matching = listed.also_matching
        rivals = (
            f", of which {first_of(matching[:3], len(matching))} may match too" if matching else ""
        )
        notes.append(
            f"Left out {others} of {ready} repositories{rivals}; name one with owner and repo."
        )
    if listed.unfiltered:
        notes.append(f"Judged by a summary only: {listed.unfiltered}.")
    if waiting:
        notes.append(f"Not searched, having no index yet: {waiting}.")
    if stale:
        notes.append(f"May be stale: {', '.join(stale)}.")
    return " ".join(notes)


GENERIC_TOOLS = (
    _generic(
        FETCH,
        "fetch_generic_documentation",
        "A repository's llms.txt or README, and a map of its docs.",
    ),
    _generic(
        SEARCH_DOCS,
        "search_generic_documentation",
        f"Search a repository's current docs; without owner and repo, every one here. {_ALSO}",
    ),
    _generic(
        SEARCH_CODE,
        "search_generic_code",
        'Search source by name, keywords or "exact text"; without owner and repo, in all. ' + _ALSO,
    ),
    _generic(READ_FILE, READ_FILE.name, READ_FILE.description),
    _generic(COMPARE, COMPARE.name, COMPARE.description),
)

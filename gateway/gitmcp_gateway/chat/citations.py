"""A tool's citations for the chat page, each with a link where its host has one."""

from urllib.parse import quote

from gitmcp.replies.reply import Citation
from gitmcp.snapshot import short_commit
from gitmcp.sources.factory import name_on_host
from gitmcp_gateway.endpoints import Target
from gitmcp_gateway.query.repo_resolver import RepoResolver
from gitmcp_gateway.request_context import RequestContext
from gitmcp_gateway.tools.result import ToolResult


def linked_citations(
    result: ToolResult, context: RequestContext, repos: RepoResolver, github_url: str
) -> list[dict[str, object]]:
    def linked(cited: Citation) -> dict[str, object]:
        record = repos.record(context.admitted, Target(cited.repository))
        url = _if_web(cited.page_url)
        if record and not record.is_site and (name := name_on_host(record.location, github_url)):
            # The lines of a converted file are not those that GitHub shows.
            lines = "" if cited.converted else f"?plain=1#L{cited.first}-L{cited.last}"
            url = f"{github_url}/{name}/blob/{cited.commit}/{quote(cited.path)}{lines}"
        label = f"{cited.path}:{cited.first}-{cited.last}"
        if context.endpoint and context.endpoint.target is None:
            label = f"{cited.repository} {label}"
        return {
            "label": label,
            "commit": short_commit(cited.commit),
            "url": url,
            "line": cited.line,
        }

    plain = [{"label": p, "commit": "", "url": _if_web(p), "line": 0} for p in result.paths]
    return list(map(linked, result.citations)) or plain


def _if_web(path: str) -> str:
    return path if path.startswith(("https://", "http://")) else ""

"""three.js keeps its reference on its site, so GitMCP gives it tools of its own."""

import asyncio
import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated

import httpx
from pydantic import BaseModel, Field

from gitmcp.errors import FileNotFound, SourceUnreachable
from gitmcp.replies.reply import Reply
from gitmcp.replies.web_page import web_page_reply
from gitmcp.settings import Settings
from gitmcp.text.fencing import inline
from gitmcp.web.pages import WebPage
from gitmcp.web.url_policy import authority_of
from gitmcp_gateway.tools.arguments import Cursor, Name, PagedArguments, SearchArguments
from gitmcp_gateway.tools.base import Call, Tool
from gitmcp_gateway.tools.live_pages import count_call, fetch_page, parse_url
from gitmcp_gateway.tools.repo_tools import SEARCH_DOCS
from gitmcp_gateway.tools.web import FETCH_URL

_PARTS = ("docs", "manual")
_AT_ONCE = 10
_LIST, _CONTENT = "get_threejs_reference_docs_list", "get_threejs_specific_docs_content"
_ON_A_MISS = f"\nOr list the reference with {_LIST}."


class Document(BaseModel):
    """A document, by its listed name or path."""

    documentName: Name


class Link(BaseModel):
    """A link in a document."""

    url: Annotated[str, Field(max_length=2048)]
    documentName: Name | None = None


class DocumentsArguments(PagedArguments):
    """The documents to read."""

    documents: list[Document] = Field(min_length=1, max_length=_AT_ONCE)


class LinksArguments(PagedArguments):
    """The links to follow."""

    urls: list[Link] = Field(min_length=1, max_length=_AT_ONCE)


async def _from_site(call: Call, url: httpx.URL) -> WebPage:
    settings = call.settings
    # The tenant must allow the site like any other, unless the administrator has named a mirror.
    mirror = settings.threejs_url != Settings.model_fields["threejs_url"].default
    return await fetch_page(
        call, url, (authority_of(httpx.URL(settings.threejs_url)),) if mirror else ()
    )


def _site(call: Call, path: str) -> httpx.URL:
    return parse_url(f"{call.settings.threejs_url}/{path}")


async def _contents(call: Call) -> list[tuple[tuple[str, ...], str]]:
    """Each document's place in the outline, ending in its name, and its path on the site."""
    entries = []
    for part in _PARTS:
        try:
            page = await _from_site(call, _site(call, f"{part}/list.json"))
            entries += [
                (trail, f"{part}/{path}")
                for trail, path in _leaves(json.loads(page.text)["en"], (part,))
            ]
        except FileNotFound:
            continue
        except (ValueError, LookupError, TypeError, RecursionError):
            raise SourceUnreachable(
                "Source unreachable: three.js's list has changed its form."
            ) from None
    if not entries:
        raise FileNotFound("The three.js site publishes no list of documents. Search instead.")
    return entries


def _leaves(node: object, trail: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    if isinstance(node, dict):
        for name, child in node.items():
            yield from _leaves(child, (*trail, name))
    elif isinstance(node, str):
        yield trail, node


def _joined(call: Call, text: str, used: list[str], budget: int, cursor: Cursor | None) -> Reply:
    count_call(call)
    reply = web_page_reply(str(_site(call, "")), text, budget, cursor, converted=True)
    return replace(
        reply, paths=tuple(url.partition("?")[0] for url in used), extra={"filesUsed": used}
    )


async def _list(call: Call, arguments: PagedArguments) -> Reply:
    lines, section = [], None
    for trail, path in await _contents(call):
        if trail[:-1] != section:
            section = trail[:-1]
            lines.append(f"## {' > '.join(section)}")
        lines.append(f"- {trail[-1]}: {path.partition('/')[2]}")
    used = [str(_site(call, f"{part}/list.json")) for part in _PARTS]
    return _joined(call, "\n".join(lines), used, arguments.budget, arguments.cursor)


async def _content(call: Call, arguments: DocumentsArguments) -> Reply:
    known: dict[str, str] = {}
    for trail, path in await _contents(call):
        for name in (trail[-1], path, path.partition("/")[2]):
            known.setdefault(name.lower(), path)
    urls = []
    for document in arguments.documents:
        if document.documentName.lower() not in known:
            raise FileNotFound(
                f"No three.js document {inline(document.documentName, 80)}. {_LIST} names them."
            )
        urls.append(_site(call, f"{known[document.documentName.lower()].partition('#')[0]}.html"))
    return await _pages(call, urls, arguments)


async def _links(call: Call, arguments: LinksArguments) -> Reply:
    def resolved(link: str) -> httpx.URL:
        if "://" in link:
            return parse_url(link)
        path = link.lstrip("./#").partition("#")[0]
        if not path.startswith(_PARTS):
            path = f"{'manual' if path.startswith('en/') else 'docs'}/{path}"
        return _site(call, path if "." in path.rpartition("/")[2] else f"{path}.html")

    return await _pages(call, [resolved(link.url) for link in arguments.urls], arguments)


async def _pages(call: Call, urls: list[httpx.URL], arguments: PagedArguments) -> Reply:
    pages = await asyncio.gather(*(_from_site(call, url) for url in urls))
    names = [url.path.rpartition("/")[2].removesuffix(".html") for url in urls]
    text = "\n\n".join(
        page.text.replace("[name]", name).strip() for page, name in zip(pages, names, strict=True)
    )
    return _joined(call, text, list(map(str, urls)), arguments.budget, arguments.cursor)


async def _search(call: Call, arguments: SearchArguments) -> Reply:
    reply = await SEARCH_DOCS.run(call, arguments)
    fits = len(reply.text) + len(_ON_A_MISS) <= arguments.budget
    return replace(reply, text=reply.text + _ON_A_MISS) if fits and not reply.found else reply


THREEJS_TOOLS = (
    Tool("threejs", "List three.js's reference and manual.", PagedArguments, _list, _LIST),
    Tool(
        "threejs",
        "Read three.js documents by listed name or path.",
        DocumentsArguments,
        _content,
        _CONTENT,
    ),
    replace(SEARCH_DOCS, run=_search, name="search_threejs_documentation"),
    Tool(
        FETCH_URL.kind,
        "Read pages that three.js documents link to.",
        LinksArguments,
        _links,
        "fetch_threejs_urls_inside_docs",
    ),
)

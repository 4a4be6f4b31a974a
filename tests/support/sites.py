"""A static site on loopback."""

import hashlib
import mimetypes
from pathlib import Path

from support.web import Response, WebServer


def page(title, text, *links, head=""):
    menu = "".join(f'<a href="{link}">menu entry</a>' for link in links)
    return (
        f"<!doctype html><html><head><title>{title}</title>{head}</head><body><nav>{menu}</nav>"
        f"<main><h1>{title}</h1><p>{text}</p></main><footer>Made by a footer</footer></body></html>"
    )


def files_under(folder: Path, prefix: str) -> dict[str, bytes]:
    found = (path for path in folder.rglob("*") if path.is_file())
    return {f"{prefix}{path.relative_to(folder)}": path.read_bytes() for path in found}


class StaticSite(WebServer):
    """`files` maps a path to its content, to a `Response`, or to a function that makes one."""

    def __init__(self, files=None):
        super().__init__()
        self.files = dict(files or {})
        self.sent = []
        """The paths whose content was sent in full."""

    @property
    def paths(self):
        return [request.path for request in self.requests]

    def handle(self, request):
        path = request.path
        content = self.files.get(path, self.files.get(f"{path}index.html"))
        if content is None:
            moved = f"{path}/" in self.files or f"{path}/index.html" in self.files
            return Response("", 301, {"Location": f"{path}/"}) if moved else Response("", 404)
        if callable(content):
            return content()
        if isinstance(content, Response):
            return content
        body = content.encode() if isinstance(content, str) else content
        tag = f'"{hashlib.sha256(body).hexdigest()[:16]}"'
        if request.headers.get("If-None-Match") == tag:
            return Response(b"", 304)
        self.sent.append(path)
        kind = mimetypes.guess_type(path)[0] or "text/html"
        return Response(body, 200, {"ETag": tag, "Content-Type": kind})


def redirect(to):
    return Response("", 302, {"Location": to})


def refresh(to):
    return f'<html><meta http-equiv="refresh" content="0; url={to}"><body>Redirecting...</html>'


def docsify(settings=""):
    return (
        '<!doctype html><title>Widget</title><div id="app">Loading...</div>'
        f'<script>window.$docsify = {{{settings}}}</script><script src="docsify.min.js"></script>'
    )

"""A model's Markdown as HTML in which nothing runs or loads. A repository may have steered it."""

from markdown_it import MarkdownIt


class _InertMarkdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("https://", "http://"))


_MARKDOWN = _InertMarkdown("js-default", {"html": False}).disable("image")


def formatted(text: str) -> str:
    tokens = _MARKDOWN.parse(text)
    for block in tokens:
        block.attrs.pop("style", None)  # A table's alignment, which the page's policy refuses.
        for token in block.children or []:
            if token.type == "link_open":
                token.attrs |= {"target": "_blank", "rel": "noopener noreferrer"}
    html: str = _MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})
    return html

"""Reading a reply as an assistant would: its quoted passages, and how to continue."""

import re
from dataclasses import dataclass

_QUOTE = re.compile(
    r"^`(?P<path>[^`\n]+):(?P<first>\d+)-(?P<last>\d+)` @(?P<commit>\S+)(?P<remark>[^\n]*)\n"
    r"(?P<fence>`{3,})\w*\n(?P<text>.*?)\n(?P=fence)$",
    re.MULTILINE | re.DOTALL,
)
_CONTINUE = re.compile(r'Continue with (?:cursor="([^"]+)"|start_line=(\d+))')


@dataclass(frozen=True)
class Quote:
    path: str
    first: int
    last: int
    commit: str
    remark: str
    text: str

    def is_exactly_in(self, whole: str) -> bool:
        """Only a quote that says so may be less than its lines."""
        lines = "\n".join(whole.split("\n")[self.first - 1 : self.last])
        if self.text.count("\n") != self.last - self.first:
            return False
        is_part = "within a line" in self.remark or "part of a long line" in self.remark
        return self.text in lines if is_part else self.text == lines


def quotes_in(reply: str) -> list[Quote]:
    return [
        Quote(q["path"], int(q["first"]), int(q["last"]), q["commit"], q["remark"], q["text"])
        for q in _QUOTE.finditer(reply)
    ]


def paths_in(reply: str) -> list[str]:
    return [quote.path for quote in quotes_in(reply)]


def own_words_of(reply: str) -> str:
    return _QUOTE.sub(lambda quote: quote["remark"], reply)


def pages_of(ask) -> list[str]:
    """Calls `ask` with the arguments that each reply gives for the next, until one gives none."""
    pages = [ask()]
    while onward := _CONTINUE.search(own_words_of(pages[-1])):
        pages.append(ask(cursor=onward[1]) if onward[1] else ask(start_line=int(onward[2])))
    return pages


def rejoined(pages: list[str]) -> str:
    """The text of the pages, with a line end after its last line."""
    quotes = [quote for page in pages for quote in quotes_in(page)]
    return "".join(q.text + ("" if "ends within a line" in q.remark else "\n") for q in quotes)

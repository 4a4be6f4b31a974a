"""Finding Markdown's code blocks, however far MkDocs and MDX indent them."""

import re

from gitmcp.text.lines import Lines

_LIST_MARK = re.compile(r"^\s*([-*+]|\d+[.)]) ")
_FENCE = re.compile(r"\s*(?:(`{3,}+)([^`]*)|(~{3,}+)(.*))")
_TAG = re.compile(
    r"\s*(?:\{%-?\s*raw\s*-?%\}\s*)?(?:\{%-?\s*highlight\s|\{\{<\s*highlight\s|<pre[\s>])"
)
_CLOSING_TAG = re.compile(r"\{%-?\s*endhighlight|\{\{<\s*/\s*highlight|</pre>")


def code_blocks(lines: Lines, start: int, end: int) -> dict[int, int]:
    """From a block's first line to the line after its last. A template's tags count as fences."""
    blocks, number, has_closing_tag = {}, start, True
    while number < end:
        line, last = lines.all[number], None
        if fence := _FENCE.fullmatch(_LIST_MARK.sub("", line)):
            mark, later = fence[1] or fence[3], range(number + 1, end)
            last = next((n for n in later if _closes(lines.all[n].strip(), mark)), end - 1)
        elif has_closing_tag and _TAG.match(line):
            last = next((n for n in range(number, end) if _CLOSING_TAG.search(lines.all[n])), None)
            has_closing_tag = last is not None
        if last is not None:
            blocks[number], number = last + 1, last
        number += 1
    return blocks


def info_of(line: str) -> str:
    """What follows the opening fence."""
    fence = _FENCE.fullmatch(_LIST_MARK.sub("", line))
    return (fence[2] or fence[4] or "").strip() if fence else ""


def _closes(line: str, mark: str) -> bool:
    return line.startswith(mark) and not line.strip(mark[0])

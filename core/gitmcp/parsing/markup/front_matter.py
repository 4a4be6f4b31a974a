"""The block of YAML or TOML at the top of a page."""

import re

from gitmcp.parsing.outline import Outline, plain_title
from gitmcp.text.lines import Lines

_LONGEST = 1000
_KEY = re.compile(r"""["']?([\w.-]+)["']?\s*[:=]\s*(.*)""")
_LAYOUT_KEY = re.compile(
    r"(link|nav|menu|short)?_?title|layout|template|weight|order|id|slug|url|permalink|type|draft"
    r"|date|lastmod|author|aliases|image|icon|outline|toc|hide|prev|next|sidebar|redirect_from"
    r"|(sidebar|nav|hide|toc|pagination|custom_edit)[-_]\w+",
    re.IGNORECASE,
)


def read_front_matter(lines: Lines, result: Outline) -> int:
    """Gives the first line of the body. Fields that only steer the layout are hidden."""
    filled = [n for n in range(min(len(lines), _LONGEST)) if not lines.is_blank(n)]
    edge = lines.all[filled[0]].rstrip() if len(filled) > 1 else ""
    if edge not in ("---", "+++"):
        return 0
    closing = (edge, "...") if edge == "---" else (edge,)
    last = next((n for n in filled[1:] if lines.all[n].rstrip() in closing), 0)
    inner = [n for n in filled[1:] if n < last]
    if not last or not _is_data([lines.all[n] for n in inner], tight=filled[1] == filled[0] + 1):
        return 0

    worth_finding, is_layout = [], False
    for number in inner:
        if field := _KEY.fullmatch(lines.all[number].rstrip()):
            is_layout = bool(_LAYOUT_KEY.fullmatch(field[1])) or field[2] in ("[]", "{}", '""')
            if field[1].lower() == "title":
                written = lines.all[number + 1] if field[2][:1] in ">|" else field[2]
                result.title = plain_title(written.strip().strip("\"'"))
        if not is_layout:
            worth_finding.append(number)
    shown = range(worth_finding[0], worth_finding[-1] + 1) if worth_finding else ()
    result.hidden.update(n for n in range(last + 1) if n not in shown)
    return last + 1


def _is_data(inner: list[str], *, tight: bool) -> bool:
    """A page may also open with a rule, and have prose up to the next one."""
    fields = [line for line in inner if not line.startswith("#")]
    if not fields:
        return tight
    opens_as_data = bool(_KEY.match(fields[0]) or fields[0].startswith("["))
    return opens_as_data and (tight or all(_KEY.match(f) or f[0] in " \t-[]" for f in fields))

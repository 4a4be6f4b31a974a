"""Clients and models add arguments, and fill in empty ones. Some of those are slips."""

from collections.abc import Collection, Mapping
from difflib import get_close_matches

from gitmcp.text.fencing import inline
from gitmcp.text.tokenizer import joined

_NOTHING = ("", "null", "none", "undefined")
_MOST_REMARKS = 2
_OTHER_NAMES = {
    "ref": "version branch tag commit sha revision rev",
    "from_ref": "from fromversion base",
    "to_ref": "to toversion head",
    "query": "q question search keywords topic text pattern",
    "also": "alternatives phrasings queries synonyms",
    "path": "file filepath filename folder dir directory",
    "max_tokens": "tokens limit maxlength budget",
    "start_line": "start line offset fromline",
    "end_line": "end toline",
    "repo": "repository",
    "package": "pkg dependency module crate",
    "owner": "org organization",
    "url": "link uri",
    "cursor": "",
    "page": "",
}
_MEANT = {other: name for name, others in _OTHER_NAMES.items() for other in others.split()}
_MEANT |= {joined(name): name for name in _OTHER_NAMES}


def is_empty(name: str, value: object) -> bool:
    """For an optional argument. One may well search for the word `null`."""
    if isinstance(value, str):
        return value.strip().lower() in (("",) if name == "query" else _NOTHING)
    return value is None or value in ([], {})


def remark_on(ignored: Mapping[str, object], known: Collection[str]) -> str:
    """Empty unless the caller seems to have meant something by what was ignored."""
    remarks = []
    for name, value in ignored.items():
        if name == "path" and name in known and isinstance(value, str) and value.strip():
            remarks.append(f"Ignored path={inline(value, 12)}; end a folder's name with /.")
        elif (meant := _meant_by(name)) and not is_empty(meant, value):
            advice = (
                f"did you mean {meant}?" if meant in known else "this tool has no such argument."
            )
            remarks.append(f"Ignored {inline(name, 20)}: {advice}")
        if len(remarks) == _MOST_REMARKS:
            break
    return " ".join(remarks)


def _meant_by(name: str) -> str:
    near = get_close_matches(joined(name[:30]), _MEANT, 1, 0.8)
    return _MEANT[near[0]] if near else ""

"""A Jupyter notebook as Markdown: its prose, its code, and the start of its text output."""

import json
import re
from typing import Any

from gitmcp.parsing.outline import MalformedFile
from gitmcp.text.fencing import fenced

_MAX_OUTPUT = 600
_EMBEDDED = re.compile(r"data:[\w/+.-]{1,60};base64,[A-Za-z0-9+/=]+")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


def to_markdown(source: str) -> str:
    """Raises `MalformedFile` for a file that is no notebook."""
    try:
        notebook = json.loads(source)
        sheets = notebook.get("worksheets") or [notebook]
        named = _text_at(notebook, "metadata", "language_info", "name") or _text_at(
            notebook, "metadata", "kernelspec", "language"
        )
        language = re.sub(r"[^\w+#]", "", named)
        parts = [part for s in sheets for cell in s["cells"] for part in _cell(cell, language)]
    except json.JSONDecodeError as error:
        raise MalformedFile(f"not valid JSON at line {error.lineno}") from error
    except (ValueError, AttributeError, KeyError, TypeError, RecursionError) as error:
        raise MalformedFile("not a notebook") from error
    text = _EMBEDDED.sub("", "\n\n".join(part for part in parts if part.strip()))
    # JSON can spell half a surrogate pair and NUL, which no store would take.
    text = text.encode(errors="replace").decode().replace("\0", "")
    return re.sub(r"\r\n?", "\n", text) + "\n"


def _cell(cell: dict[str, Any], language: str) -> list[str]:
    text = (_text_at(cell, "source") or _text_at(cell, "input")).strip("\n")
    if cell["cell_type"] == "heading":
        return [f"{'#' * max(1, min(cell.get('level', 1), 6))} {text}"]
    if cell["cell_type"] != "code" or not text.strip():
        return [text]
    printed = "".join(
        _text_at(output, "text") or _text_at(output, "data", "text/plain")
        for output in cell.get("outputs") or []
    )
    printed = _COLOUR.sub("", printed).strip("\n")
    if len(printed) > _MAX_OUTPUT:
        printed = printed[:_MAX_OUTPUT] + " […]"
    return [fenced(text, language), fenced(printed, "output") if printed.strip() else ""]


def _text_at(value: object, *keys: str) -> str:
    """Tools write null and other shapes here, for which a whole notebook should not be lost."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    parts = value if isinstance(value, list) else [value]
    return "".join(part for part in parts if isinstance(part, str))

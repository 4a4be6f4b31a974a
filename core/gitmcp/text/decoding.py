"""The one place where users' bytes become text. chardet chooses the encoding."""

import re

import chardet


def decode(raw: bytes) -> str | None:
    """The text, with `\\n` for each line ending and no byte order mark; None if it is binary."""
    found = chardet.detect(raw, max_bytes=len(raw) or 1, prefer_superset=True, compat_names=False)
    if found["encoding"] is None:
        return None
    text = raw.decode(found["encoding"], "replace").lstrip("\ufeff").rstrip("\x1a\x00")
    text = text.replace("\x00", "\ufffd")  # No store takes NUL.
    if "\r" not in text:
        return text
    text = re.sub(r"(?<!\r)\r+\n", "\n", text)
    # A stray CR in a file of LF lines ends no line for git, so it must not shift line numbers.
    return text.replace("\r", "\n" if text.count("\r") >= text.count("\n") else " ")

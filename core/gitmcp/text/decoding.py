"""The one place where users' bytes become text. chardet chooses the encoding."""

import re

import chardet

# Offered rarer encodings too, chardet misreads Western text that has only one or two accents.
_ENCODINGS = """
    ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be mac-roman
    cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp874 cp866 koi8-r koi8-u iso8859-1 iso8859-2
    iso8859-15 gb18030 big5hkscs cp932 shift_jis_2004 euc_jis_2004 iso2022_jp_2 cp949 euc_kr
"""


def decode(raw: bytes) -> str | None:
    """The text, with `\\n` for each line ending and no byte order mark; None if it is binary."""
    found = chardet.detect(
        raw.rstrip(b"\x1a"),  # The end-of-file mark of DOS.
        max_bytes=len(raw) or 1,
        include_encodings=_ENCODINGS.split(),
        prefer_superset=True,
        compat_names=False,
    )
    if found["encoding"] is None:
        return None
    text = raw.decode(found["encoding"], "replace").lstrip("\ufeff").rstrip("\x1a\x00")
    text = text.replace("\x00", "\ufffd")  # No store takes NUL.
    if "\r" not in text:
        return text
    text = re.sub(r"(?<!\r)\r+\n", "\n", text)
    # A stray CR in a file of LF lines ends no line for git, so it must not shift line numbers.
    return text.replace("\r", "\n" if text.count("\r") >= text.count("\n") else " ")

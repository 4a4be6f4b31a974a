"""Masking private keys, and tokens of well-known forms. Every line keeps its number."""

import re

MASK = "[secret masked]"

_TOKEN_FORMS = (
    r"gmcp_[\w-]{40,}",
    r"gh[opsur]_[A-Za-z0-9]{30,}",
    r"github_pat_\w{30,}",
    r"gl(?:pat|rt|dt|ptt)-[\w-]{20,}(?:\.\w+){0,2}",
    r"A[KS]IA(?<![\w+/]....)[A-Z0-9]{16}(?<!EXAMPLE)\b",
    r"AIza(?<![\w+/]....)[\w-]{35}",
    r"GOCSPX-[\w-]{28}",
    r"x(?:ox[abeprs]|app)-\d[\w-]{18,}",
    r"hooks\.slack\.com/services/T\w+/B\w+/\w{20,}",
    r"sk_(?:live|test)_[A-Za-z0-9]{20,}",
    r"rk_(?:live|test)_[A-Za-z0-9]{20,}",
    r"sk-(?<!\w...)(?:(?:proj|ant|svcacct|admin|or)-[\w-]{32,}|[A-Za-z0-9]{32,})",
    r"npm_[A-Za-z0-9]{36}",
    r"pypi-Ag[\w-]{50,}",
    r"hf_[A-Za-z0-9]{34}",
    r"dckr_pat_[\w-]{27}",
    r"dop_v1_[0-9a-f]{64}",
    r"SG\.[\w-]{22}\.[\w-]{43}",
    r"eyJ(?<![\w-]...)[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{16,}",
)
# Each form begins with a letter of its own, which lets the engine skip most of a text.
TOKEN = re.compile("|".join(_TOKEN_FORMS), re.ASCII)
_AWS_SECRET = re.compile(
    r"((?:ccess_?[kK]ey|CCESS_KEY)\W{1,8})[A-Za-z0-9/+]{40}(?<!EXAMPLEKEY)(?![\w/+])"
)

# With the backslash, since a key in a string has `\n` for its line ends.
_BASE64 = r"[A-Za-z0-9+/\\]"
_GAP = r"(?:(?!-----).){0,200}"
# A header alone is a page about keys; with a line of key material it is a key.
_PRIVATE_KEY = re.compile(
    rf"(-----BEGIN [A-Z ]{{0,20}}PRIVATE KEY(?: BLOCK)?-----{_GAP}?)"
    rf"({_BASE64}{{60,}}+(?:{_GAP}?{_BASE64}{{40,}}+)*+(?:{_GAP}(?=-----END))?)",
    re.DOTALL,
)
_KEY_MATERIAL = re.compile(rf"{_BASE64}{{2,}}=*")


def holds_private_key(text: str) -> bool:
    return _PRIVATE_KEY.search(text) is not None


def mask_secrets(text: str) -> str:
    text = _PRIVATE_KEY.sub(lambda key: key[1] + _KEY_MATERIAL.sub(MASK, key[2]), text)
    return _AWS_SECRET.sub(rf"\1{MASK}", TOKEN.sub(MASK, text))

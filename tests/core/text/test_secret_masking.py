"""Secrets are masked where they stand, and the file around them is served."""

import base64
import json
import random
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmcp.replies.read import read_file
from gitmcp.replies.search import code_reply, docs_reply
from gitmcp.text.secret_masking import MASK, mask_secrets
from support.snapshots import index_files

NOISE = base64.b64encode(random.Random(1).randbytes(400)).decode()
WORD = "".join(filter(str.isalnum, NOISE))
BODY = textwrap.wrap(NOISE, 64)
KEY = ["-----BEGIN RSA PRIVATE KEY-----", *BODY, "-----END RSA PRIVATE KEY-----"]
TOKENS = [
    f"ghp_{WORD[:36]}",
    f"github_pat_{WORD[:22]}_{WORD[:59]}",
    f"glpat-{WORD[:20]}",
    f"AKIA{WORD[:16].upper()}",
    f"AIza{WORD[:35]}",
    f"xoxb-1234567890-{WORD[:24]}",
    f"sk_live_{WORD[:24]}",
    f"sk-proj-{WORD[:48]}",
    f"npm_{WORD[:36]}",
    f"gmcp_{WORD[:43]}",
    f"eyJ{WORD[:20]}.{WORD[:30]}.{WORD[:43]}",
]
WRITTEN_AS = {
    "a block": "\n".join(KEY),
    "an indented block": "\n".join(f"    {line}" for line in KEY),
    "a comment": "\n".join(f"// {line}" for line in KEY),
    "one string": json.dumps("\n".join(KEY)),
    "joined strings": " +\n".join(f'b"{line}\\n"' for line in KEY),
    "a block with headers": "\n".join([KEY[0], "Proc-Type: 4,ENCRYPTED", "", *KEY[1:]]),
}


@pytest.mark.parametrize("form", WRITTEN_AS)
def test_no_line_of_a_key_is_left_and_every_line_keeps_its_place(form):
    text = f"Before.\n{WRITTEN_AS[form]}\nAfter the key.\n"

    masked = mask_secrets(text)

    assert [line for line in BODY if line[:12] in masked] == []
    assert masked.count("\n") == text.count("\n")
    assert KEY[0] in masked and KEY[-1] in masked and masked.endswith("\nAfter the key.\n")


@pytest.mark.parametrize("token", TOKENS)
def test_a_token_is_masked(token):
    assert mask_secrets(f'login("{token}")') == f'login("{MASK}")'


@pytest.mark.parametrize(
    "text",
    [
        f"A key begins with {KEY[0]} and ends with {KEY[-1]}.",
        f"{KEY[0]}\nMIIEow...\n{KEY[-1]}",
        "\n".join(["-----BEGIN CERTIFICATE-----", *BODY, "-----END CERTIFICATE-----"]),
        "highs_solver_options_for_the_default_simplex_run",
        f"task-{WORD[:40]}",
        "AKIAIOSFODNN7EXAMPLE",
        "ghp_YOUR_TOKEN",
    ],
)
def test_what_only_speaks_of_secrets_stays(text):
    assert mask_secrets(text) == text


@given(st.lists(st.sampled_from([*KEY[:3], KEY[-1], *TOKENS, "word", "\n", " ", "\\n", "-----"])))
def test_masking_moves_no_line_and_leaves_no_token(parts):
    text = " ".join(parts)

    masked = mask_secrets(text)

    assert masked.count("\n") == text.count("\n")
    assert not any(token in masked for token in TOKENS)


def test_every_kind_of_file_is_served_with_its_secrets_masked(tmp_path):
    secrets = f"{WRITTEN_AS['a block']}\n{TOKENS[0]}"
    files = {
        "docs/tls.md": f"# Certificates\n\n```\n{secrets}\n```\n\nRotate it yearly.\n",
        "tls.py": f'def rotate():\n    return """{secrets}"""\n',
        "page.html": f"<main><pre>{secrets}</pre></main>",
        "book.ipynb": json.dumps({"cells": [{"cell_type": "code", "source": secrets}]}),
        "config.yaml": f"token: {TOKENS[0]}\n",
        "big.json": json.dumps([TOKENS[0], "padding" * 50_000]),
    }

    view = index_files(files, tmp_path)

    for path in files:
        text = read_file(view, path, 4000).text
        assert MASK in text and TOKENS[0] not in text and BODY[1] not in text, path
    last = files["docs/tls.md"].count("\n")
    assert f"-{last}` @" in docs_reply(view, "rotate yearly", 8000, None, "docs").text
    assert not code_reply(view, f'"{TOKENS[0]}"', 8000).found

"""What a search shows first, whatever the exact scores."""

import pytest

from gitmcp.replies.search import code_reply, docs_reply
from support.citations import paths_in, quotes_in
from support.snapshots import index_files

DEFINITIONS = {
    "py": "def NAME(size):\n    total = size + 1\n    return total\n",
    "js": "function NAME(size) {\n  const total = size + 1;\n  return total;\n}\n",
    "ts": "function NAME(size: number) {\n  const total = size + 1;\n  return total;\n}\n",
    "go": "func NAME(size int) int {\n\ttotal := size + 1\n\treturn total\n}\n",
    "rs": "fn NAME(size: u32) -> u32 {\n    let total = size + 1;\n    total\n}\n",
    "java": "class NAME {\n  // Holds nothing.\n}\n",
    "c": "int NAME(int size) {\n  int total = size + 1;\n  return total;\n}\n",
    "cpp": "template <class T> T NAME(T size) {\n  T total = size + 1;\n  return total;\n}\n",
    "cs": "class NAME\n{\n    // Holds nothing.\n}\n",
    "rb": "def NAME(size)\n  total = size + 1\n  total\nend\n",
}


@pytest.mark.parametrize("suffix", DEFINITIONS)
def test_code_search_shows_a_definition_whole_and_before_its_uses(tmp_path, suffix):
    definition = DEFINITIONS[suffix]
    source = "\n".join(definition.replace("NAME", f"step{chr(97 + n)}") for n in range(26))
    files = {f"lib.{suffix}": source, "uses.unknown": "stepm(1); stepm(2); stepm(3)\n"}

    first = quotes_in(code_reply(index_files(files, tmp_path), "stepm", 8000).text)[0]

    assert definition.replace("NAME", "stepm").strip() in first.text
    assert "stepa" not in first.text


def test_the_current_manual_comes_before_its_lookalikes(tmp_path):
    others = ("CHANGELOG.md", "tests/fixtures/proxy.md", "versioned_docs/version-1.0/proxy.md")
    files = {
        path: f"# Proxy\n\nConfigure the proxy with {word}.\n"
        for path, word in zip(
            (*others, "website/proxy.md"), ("alpha", "beta", "gamma", "delta"), strict=True
        )
    }

    reply = docs_reply(index_files(files, tmp_path), "configure the proxy", 8000, None)

    assert paths_in(reply.text)[0] == "website/proxy.md"


def test_a_repeated_passage_appears_once(tmp_path):
    files = dict.fromkeys(["README.md", "docs/index.md"], "# Proxy\n\nConfigure the proxy.\n")

    assert len(paths_in(docs_reply(index_files(files, tmp_path), "proxy", 8000, None).text)) == 1

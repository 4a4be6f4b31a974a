import pytest

from gitmcp.analysis.public_api import public_definitions
from gitmcp.parsing.files import parse_file
from gitmcp.text.lines import Lines

NOTE = "Sends the parcel to its address, and tries again if the road is closed."

# A path, its source, and its public names. Each defines a documented `send` and a private `hide`.
SOURCES = {
    "post.py": (
        f'class Post:\n    def send(self, parcel):\n        """{NOTE}"""\n        return 1\n\n'
        "    def _hide(self):\n        return 2\n",
        ["Post", "Post.send"],
    ),
    "post.js": (
        f"export class Post {{\n  /** {NOTE} */\n  send(parcel) {{\n    return 1;\n  }}\n}}\n"
        "function hide() {\n  return 2;\n}\n",
        ["Post", "Post.send"],
    ),
    "common.js": (
        f"var post = module.exports = {{}};\nmodule.exports = post;\n\n/** {NOTE} */\n"
        "post.send = function (parcel) {\n  return 1;\n};\nfunction hide() {\n  return 2;\n}\n",
        ["post", "post.send"],
    ),
    "post.ts": (
        f"export class Post {{\n  /** {NOTE} */\n  send(parcel: string): number {{\n"
        "    return 1;\n  }\n  private hide() {\n    return 2;\n  }\n}\n",
        ["Post", "Post.send"],
    ),
    "post.go": (
        f"package post\n\ntype Post struct{{}}\n\n// {NOTE}\n"
        "func (p *Post) Send(parcel string) {\n\treturn\n}\n\nfunc hide() {\n}\n",
        ["Post", "Post.Send"],
    ),
    "post.rs": (
        f"pub struct Post;\n\nimpl Post {{\n    /// {NOTE}\n    pub fn send(&self, parcel: u8) {{\n"
        "    }\n\n    pub(crate) fn hide() {\n    }\n}\n",
        ["Post", "Post.send"],
    ),
    "Post.java": (
        f"public class Post {{\n  /** {NOTE} */\n  @Deprecated\n  public void send(int parcel) {{\n"
        "  }\n\n  void hide() {\n  }\n}\n",
        ["Post", "Post.send"],
    ),
    "post.c": (
        f"/* {NOTE} */\nint *send(int parcel) {{\n  return 0;\n}}\n\nstatic void hide() {{\n}}\n",
        [],
    ),
    "post.hpp": (
        f"namespace mail {{\nclass Post {{\n  void hide() {{\n  }}\n public:\n  // {NOTE}\n"
        "  void send(int parcel) {\n  }\n};\n}\n",
        ["Post", "Post.send"],
    ),
    "Post.cs": (
        f"namespace Mail {{\n  public class Post {{\n    /// {NOTE}\n"
        "    public void Send(int parcel) {\n    }\n\n    void Hide() {\n    }\n  }\n}\n",
        ["Post", "Post.Send"],
    ),
    "post.rb": (
        f"class Post\n  # {NOTE}\n  def send(parcel)\n    1\n  end\n\n  private\n\n"
        "  def hide\n    2\n  end\nend\n",
        ["Post", "Post.send"],
    ),
}


def defining(passages, name):
    return [p for p in passages if name in (symbol.lower().strip("_") for symbol in p.symbols)]


@pytest.mark.parametrize("path", SOURCES)
def test_a_definition_is_one_passage_with_its_signature_and_documentation(path):
    parsed = parse_file(path, SOURCES[path][0])

    for passages in parsed.code, parsed.docs:
        [send] = defining(passages, "send")
        assert NOTE in send.text
        assert "parcel" in send.text.replace(NOTE, "")
        assert "hide" not in send.text.lower()
    assert len(defining(parsed.code, "hide")) == 1


@pytest.mark.parametrize("path", SOURCES)
def test_passages_are_exact_lines_and_leave_nothing_out(path):
    source = SOURCES[path][0]
    passages, lines = parse_file(path, source).code, Lines(source)

    assert all(p.text == lines.slice(p.first_line - 1, p.last_line) for p in passages)
    assert " ".join(p.text for p in passages).split() == source.split()


@pytest.mark.parametrize("path", SOURCES)
def test_only_what_a_caller_can_reach_is_public(path):
    source, names = SOURCES[path]
    found = public_definitions(path, source, parse_file(path, source).definitions)

    assert [name for name, _ in found] == names


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("post.py", f'"""{NOTE}\n\n{NOTE}\n"""\n\nimport os\n'),
        ("lib.rs", f"//! {NOTE}\n//! {NOTE}\n\nuse std::io;\n"),
        ("doc.go", f"// Copyright someone.\n\n// Package post: {NOTE}\n// {NOTE}\npackage post\n"),
    ],
)
def test_a_module_s_own_documentation_is_documentation(path, source):
    [passage] = parse_file(path, source).docs

    assert passage.text.count(NOTE) == 2
    assert "Copyright" not in passage.text


def test_a_syntax_error_does_not_hide_the_definitions_before_it():
    parsed = parse_file("post.py", "def send(parcel):\n    return 1\n\n\ndef broken(:\n")

    assert len(defining(parsed.code, "send")) == 1

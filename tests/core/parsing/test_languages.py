import random

import pytest

from gitmcp.analysis.inventory_builder import inventory_of
from gitmcp.parsing.code import LONGEST
from gitmcp.parsing.files import parse_file
from gitmcp.snapshot import FileEntry
from gitmcp.text.lines import Lines
from support.source_samples import COMMENTS, LONG, SOURCES


@pytest.mark.parametrize(("path", "name", "comment"), COMMENTS, ids=[c[1] for c in COMMENTS])
def test_a_comment_is_in_one_docs_passage_with_what_it_documents(path, name, comment):
    parsed = parse_file(path, SOURCES[path])

    [passage] = [p for p in parsed.docs if comment in p.text]

    assert name in passage.symbols
    assert name in passage.text.replace(comment, "")
    assert any(name in p.symbols for p in parsed.code)


@pytest.mark.parametrize("path", SOURCES)
def test_locals_parameters_and_plain_keys_are_not_definitions(path):
    symbols = {symbol for p in parse_file(path, SOURCES[path]).code for symbol in p.symbols}

    assert symbols
    assert "local" not in symbols


def test_the_clauses_of_an_elixir_function_are_one_passage():
    parsed = parse_file("lib/post.ex", SOURCES["lib/post.ex"])

    [passage] = [p for p in parsed.code if "deliver" in p.symbols]

    assert passage.trail == ("Mail", "Post", "deliver")
    assert passage.text.count("def deliver") == 3
    assert "@spec deliver" in passage.text


def test_a_swift_extension_is_documented_but_does_not_define_its_type():
    source = f"/// {LONG}\nextension Post {{\n    func send() {{\n    }}\n}}\n"
    parsed = parse_file("Post.swift", source)

    assert [(p.trail, p.symbols) for p in parsed.docs] == [(("Post",), ())]
    assert [symbol for p in parsed.code for symbol in p.symbols] == ["send"]


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("a.py", "# Set by the build.\nLIMIT = 1\n"),
        ("a.py", "#: Only used here.\n_limit = 1\n"),
        ("a.php", "<?php\nclass A {\n  /** @var array<string, int> */\n  public $limit;\n}\n"),
        ("a.go", "package a\n\n// TODO: remove this one\nconst Limit = 1\n"),
        ("A.java", "class A {\n  /** Only used here. */\n  private int limit;\n}\n"),
        ("a.ex", "defmodule A do\n  @moduledoc false\n  @doc false\n  def a, do: 1\nend\n"),
    ],
)
def test_remarks_tags_and_private_values_are_not_documentation(path, source):
    parsed = parse_file(path, source)

    assert parsed.definitions
    assert parsed.docs == []


def test_a_long_enum_gives_few_passages_and_loses_no_member():
    members = "".join(f"    /// Means status {n}.\n    Code{n},\n" for n in range(200))

    docs = parse_file("a.rs", f"pub enum Status {{\n{members}}}\n").docs

    assert len(docs) < 20
    assert [symbol for p in docs for symbol in p.symbols] == [f"Code{n}" for n in range(200)]


def test_a_nested_property_is_not_quoted_twice():
    source = (
        f"interface A {{\n  /** The outer one. */\n  a: {{\n    /** {LONG} */\n    b: 1\n  }}\n}}\n"
    )

    assert [p.symbols for p in parse_file("a.ts", source).docs] == [("a", "b")]


def test_each_name_of_an_abstract_dart_field_is_read():
    [post] = parse_file("a.dart", "class Post {\n  abstract int depot, van;\n}\n").definitions

    assert [field.name for field in post.children] == ["depot", "van"]


def damaged(source, chance):
    lines = source.split("\n")
    for _ in range(chance.randint(0, 5)):
        at = chance.randrange(len(lines))
        line, cut = lines[at], chance.randint(0, len(lines[at]))
        noise = chance.choice([*"{}()[]<\"'@#,;=\r\té語", "/*", '"""', " do", " end", "x " * 1200])
        lines[at : at + chance.randint(1, 2)] = chance.choice(
            [
                [line[:cut]],
                [line[:cut] + noise + line[cut:]],
                [line[:cut], line[cut:]],
                [line] * chance.randint(2, 40),
                [" ".join(lines[at : at + 3])],
            ]
        )
    return chance.choice(["\n", "\n", "\r\n"]).join(lines)


@pytest.mark.parametrize("path", SOURCES)
def test_passages_of_damaged_source_are_exact_lines_and_leave_nothing_out(path):
    chance = random.Random(path)
    for _ in range(60):
        parsed = parse_file(path, damaged(SOURCES[path], chance))
        text, lines = parsed.text, Lines(parsed.text)

        for p in parsed.docs + parsed.code:
            assert p.text == text[p.start : p.start + len(p.text)], text
            assert p.partial or p.text == lines.slice(p.first_line - 1, p.last_line), text
            assert 0 < len(p.text) <= LONGEST, text
        assert "".join("".join(p.text for p in parsed.code).split()) == "".join(text.split())
        public = inventory_of(FileEntry(path, parsed.kind), parsed).definitions
        assert all(1 <= definition.line <= len(lines) for definition in public), text

"""Reading the manifests of `gitmcp serve -f`."""

import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from gitmcp.errors import InvalidInput
from gitmcp_gateway.standalone.manifests import load_manifests
from support.repos import write_files

REPO = """\
apiVersion: gitmcp.dev/v1alpha1
kind: GitMcpRepo
metadata:
  name: widget
spec:
  repository: acme/widget
"""
SECRET = """\
apiVersion: v1
kind: Secret
metadata: {name: login}
data: {username: bWU=}
stringData: {password: "contraseña"}
"""
BOTH = f"{REPO}---\n{SECRET}"
DOCUMENTS = list(yaml.safe_load_all(BOTH))
LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manifests")
    return lambda content: load_manifests([write_files(folder, {"m.yaml": content}) / "m.yaml"])


@pytest.mark.parametrize(
    "saved",
    [
        *(BOTH.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")),
        BOTH.replace("\n", "\r\n"),
        BOTH.replace("\n", "\r"),
        BOTH.replace("\n", " \t\n").replace("kind: ", "kind:\t"),
        BOTH.replace("\n  ", "\n\xa0\xa0").replace(": ", ":\xa0", 3),
        f"---\n---\n# Nothing\n---\n{BOTH}...\n---\n",
        f"\ufeff{REPO}\ufeff---\n{SECRET}",
        f"{BOTH}---\napiVersion: v1\nkind: Namespace\n",
        f"{REPO}  ref:\nstatus: {{commit: 1, other: 2}}\n---\n{SECRET}",
        json.dumps({"kind": "List", "items": DOCUMENTS}, indent="\t"),
        json.dumps(DOCUMENTS),
        f"{BOTH}---\n{LAUGHS}kind: Other\napiVersion: *a60\n",
    ],
    ids=lambda saved: "",
)
def test_a_manifest_reads_the_same_however_it_was_saved(load, saved):
    assert load(saved) == load(BOTH)
    assert load(saved).secrets == {"default/login": {"username": "me", "password": "contraseña"}}


@pytest.mark.parametrize("ref", ["1.10", "0123456", "1e10", "no", "2024-01-15"])
def test_a_ref_stays_as_it_was_typed(load, ref):
    [repo] = load(f"{REPO}  ref: {ref}\n  suspend: true\n").repos.values()

    assert (repo.spec.ref, repo.spec.suspend) == (ref, True)


def test_a_folder_is_read_once_and_a_path_starts_at_its_manifest(tmp_path):
    files = {"a.YML": f"{REPO}  url: ../docs\n", "b.yaml": SECRET, ".b.yaml": "{", "notes.md": "{"}
    folder = write_files(tmp_path / "config", files)

    manifests = load_manifests([folder, folder / "b.yaml"])

    assert manifests.repos["default/widget"].spec.url == str(tmp_path / "docs")
    assert list(manifests.secrets) == ["default/login"]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (f"{REPO}  intervall: 5m\n", "document 1: spec.intervall: no such field"),
        (f"{SECRET}---\n{REPO}  interval: soon\n", "document 2: spec.interval: must be a duration"),
        (REPO.replace("repository", "ref"), "spec.repository: is required"),
        (REPO.replace("GitMcpRepo", "GitMCPRepository"), "kind: 'GitMCPRepository' is unknown"),
        (f'{REPO}  "a\\nb": 1\n', "no such field"),
        (f"{REPO}  url: ~nobody-at-all/x\n", "spec.url"),
        (f"{REPO}  url: ssh://me:hunter2@a.test/a\n", "spec.url"),
        (f"{REPO}  url: https://me:hunter2/@a.test/a\n", "spec.url"),
        (f"{REPO}  url: https://a.test:port/a\n", "spec.url"),
        (f"{REPO}\tref: main\n", "line 7.*tabs"),
        (f"{REPO}  ref: {{{{ .Values.ref }}}}\n", "line 7.*template"),
        (f"{REPO}  suspend: !!bool maybe\n", "tag"),
        (f"```yaml\n{REPO}```\n", "Markdown fence"),
        ('{\n  // a note\n  "kind": "Secret"\n}', "line 2: not valid JSON"),
        (REPO + REPO, "--- missing"),
        ('{"kind": "Secret", "kind": "Other"}', "given twice"),
        (f"{REPO}---\n{REPO}", "declared twice"),
        (SECRET.replace("bWU=", "hunter2!"), "base64"),
        (SECRET.replace('"contraseña"', "*hunter2"), "quotes"),
        (SECRET.replace('"contraseña"', "!hunter2 "), "quotes"),
        ("&list {kind: List, items: [*list]}", "another list"),
        (f"{LAUGHS}? *a60\n: 1\n", "key must be text"),
        ("[" * 5000, "nested too deeply"),
        ("just words", "kind: is required"),
        (b"\x7fELF" + bytes(50), "not a text file"),
    ],
    ids=lambda value: str(value)[-25:],
)
def test_a_fault_is_one_line_that_names_the_file_and_no_secret(load, content, said):
    with pytest.raises(InvalidInput, match=rf"m\.yaml.*{said}") as error:
        load(content)

    assert "\n" not in str(error.value)
    assert "hunter2" not in str(error.value)


def test_a_missing_file_and_an_empty_folder_are_named(tmp_path):
    for path in (tmp_path / "absent.yaml", tmp_path):
        with pytest.raises(InvalidInput, match=path.name):
            load_manifests([path])


_SCRAPS = [*":-[]{}&*!|>\"'#%?~\n\t\0", "<<: ", "!!timestamp ", "!!set ", "&a ", "*a", "\\ud800"]


@given(st.lists(st.tuples(st.integers(0, len(BOTH)), st.sampled_from(_SCRAPS)), max_size=4))
def test_a_mistyped_manifest_is_read_or_refused_in_one_line(load, slips):
    text = BOTH
    for place, scrap in slips:
        text = text[:place] + scrap + text[place:]
    try:
        assert len(load(text).repos) <= 1
    except InvalidInput as error:
        assert "\n" not in str(error)

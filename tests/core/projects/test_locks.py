import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gitmcp.projects.dependency import Dependencies
from gitmcp.projects.files import ProjectFiles
from gitmcp.projects.ranges import admits
from gitmcp.projects.reader import read_project
from support.lock_samples import SAMPLES


def read(files, saved=str.encode) -> Dependencies:
    raw = {path: saved(text) if isinstance(text, str) else text for path, text in files.items()}
    return read_project(ProjectFiles(raw, raw.get))


def labels(project):
    return {"!" * each.direct + each.label: each for each in project.items}


@pytest.mark.parametrize("name", SAMPLES)
def test_each_format_gives_versions_origins_and_directness(name):
    files, expected = SAMPLES[name]

    project = read(files)

    assert project.problems == []
    assert labels(project).keys() == expected.keys()
    for label, fields in expected.items():
        assert fields.items() <= vars(labels(project)[label]).items()
    assert Dependencies.parse(project.dump()) == project


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_lock_saved_on_windows_reads_alike(name, encoding):
    files, _ = SAMPLES[name]

    assert read(files, lambda text: text.replace("\n", "\r\n").encode(encoding)) == read(files)


@pytest.mark.parametrize("name", SAMPLES)
@settings(max_examples=40)
@given(data=st.data())
def test_no_damage_to_a_lock_raises_or_costs_another_file(name, data):
    files = dict(SAMPLES[name][0])
    path = next(iter(files))
    start = data.draw(st.integers(0, len(files[path])))
    end = start + data.draw(st.sampled_from([0, 1, 5, 40, 10_000]))
    inserted = data.draw(st.sampled_from(["", "[", "{}", '"', "1", "\n", ": ", "null", "@", "\0"]))
    files[path] = files[path][:start] + inserted + files[path][end:]

    project = read(files | {"other/go.mod": "require example.com/whole v1.0.0\n"})

    assert "!go:example.com/whole@v1.0.0" in labels(project)
    assert all(
        "\n" not in problem and "Correct the file" in problem for problem in project.problems
    )


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("uv.lock", "version = 1\n[[package]\n", "uv.lock:2: not valid TOML"),
        ("uv.lock", 'version = 1\n[[package]]\nname = "a"\n', "uv.lock:3: 'source' is missing"),
        ("a/package-lock.json", '{\n"packages": {,', "a/package-lock.json:2: not valid JSON"),
        ("pnpm-lock.yaml", "a: 1\nb: [\n", "pnpm-lock.yaml:2: not valid YAML"),
        ("pnpm-lock.yaml", "[" * 200 + "]" * 200, "nested too deeply"),
        ("package-lock.json", "[" * 100_000, "nested too deeply"),
        ("yarn.lock", "a@1:\n<<<<<<< HEAD\n", "yarn.lock:2: a merge conflict is unresolved"),
        ("yarn.lock", "a@1:\nnonsense\n", "`yarn install`"),
        ("go.mod", "module a\nrequire b\n", "go.mod:2: this line is not a directive"),
        ("requirements.txt", "a==1\nb=2\n", "requirements.txt:2: this line is not a requirement"),
        ("requirements.txt", "-r gone.txt\n", "requirements.txt:1: it includes gone.txt"),
        ("bun.lockb", b"\0\1\2", "--save-text-lockfile"),
        ("Cargo.lock", bytes(50_000_001), "larger than 50 MB"),
    ],
    ids=lambda value: str(value[:20]),
)
def test_an_unreadable_lock_gives_one_line_with_its_place_and_remedy(path, text, expected):
    [problem] = read({path: text}).problems

    assert expected in problem


def test_a_projects_variables_are_not_expanded_and_lead_to_no_other_registry(monkeypatch):
    monkeypatch.setenv("HOST", "secret")
    requirements = "-i https://${HOST}/simple\nprivate==1\n"

    [found] = read({"requirements.txt": requirements}).items

    assert "not expanded" in found.problem
    assert "secret" not in found.registry


def test_a_path_outside_the_project_is_named_and_not_read():
    [found] = read({"requirements.txt": "-e ../sibling\n-r ../../etc/passwd\n"}).items

    assert (found.name, found.path) == ("sibling", "../sibling")
    assert "outside the project" in found.problem


def test_examples_and_fixtures_are_not_the_project():
    folders = "", "services/api/", "examples/a/", "tests/fixtures/", "node_modules/a/"
    folders += ("new_project/{{cookiecutter.name}}/",)
    files = {f"{f}requirements.txt": f"p{number}==1" for number, f in enumerate(folders)}

    assert list(labels(read(files))) == ["!pypi:p0@1", "!pypi:p1@1"]


@pytest.mark.parametrize(
    ("name", "manifest"),
    [
        ("pdm", "pyproject.toml"),
        ("poetry", "pyproject.toml"),
        ("pylock", "pyproject.toml"),
        ("pipenv", "Pipfile"),
        ("yarn", "package.json"),
        ("npm 1", "package.json"),
        ("cargo", "Cargo.toml"),
    ],
)
def test_a_broken_manifest_does_not_cost_its_lock(name, manifest):
    files, expected = SAMPLES[name]

    project = read(files | {manifest: "[project"})

    assert {d.label for d in project.items} >= {e.lstrip("!") for e in expected} - {"npm:web"}
    assert [problem.partition(":")[0] for problem in project.problems] == [manifest]


def test_no_registry_is_guessed_for_a_lock_whose_sources_cannot_be_read():
    files, _ = SAMPLES["pdm"]

    project = read(files | {"pyproject.toml": files["pyproject.toml"] + "["})

    assert "cannot be read" in labels(project)["!pypi:web-kit@1.2.0"].problem


@pytest.mark.parametrize(
    "files",
    [
        {"requirements.txt": "a==1\nb=2\nc==3\n"},
        {"requirements.txt": "a==1\n-r gone.txt\nc==3\n"},
        {"pyproject.toml": '[project]\ndependencies = ["a==1", "b=2", "c==3"]'},
    ],
)
def test_a_bad_requirement_costs_only_itself(files):
    project = read(files)

    assert (list(labels(project)), len(project.problems)) == (["!pypi:a@1", "!pypi:c@3"], 1)


POETRY_TABLE = """[[tool.poetry.source]]
name = "own"
url = "https://index.example.com"
priority = "explicit"
[tool.poetry.dependencies]
python = "3.11"
kit = "0.27.0"
own = {version = "==1.0", source = "own"}
ranged = "^1.0"
lib = {path = "lib"}
"""
PIPFILE = """[[source]]
name = "pypi"
url = ""
[[source]]
name = "own"
url = "https://index.example.com"
[requires]
python_version = "3.11"
[packages]
kit = "==0.27.0"
own = {version = "==1.0", index = "own"}
[dev-packages]
ranged = "==1.*"
lib = {path = "lib"}
"""


@pytest.mark.parametrize("files", [{"pyproject.toml": POETRY_TABLE}, {"Pipfile": PIPFILE}])
def test_pins_in_the_tables_of_poetry_and_pipenv_count(files):
    assert {d.label: (d.locked, d.path, d.registry) for d in read(files).items} == {
        "pypi:kit@0.27.0": (True, "", ""),
        "pypi:own@1.0": (True, "", "https://index.example.com"),
        "pypi:ranged": (False, "", ""),
        "pypi:lib": (True, "lib", ""),
    }


@pytest.mark.parametrize(
    "files",
    [
        {"package.json": '{"dependencies": {"a": "github:x/y"}}'},
        {"package.json": '{"dependencies": {"a": "x/y"}}'},
        {"requirements.txt": "a @ git+https://git.example.com/x/y"},
        {"Cargo.toml": '[dependencies]\na = {git = "https://git.example.com/x/y"}'},
    ],
)
def test_a_git_dependency_is_never_read_at_its_default_branch(files):
    assert "no commit is locked" in read(files).items[0].problem


@pytest.mark.parametrize(
    ("name", "manifest", "text", "noted"),
    [
        (
            "npm",
            "package.json",
            '{"dependencies": {"@acme/ui": "^3", "old": "npm:left@1.x", "@acme/new": "1.0.0"},'
            '"peerDependencies": {"absent": "*"}}',
            ["npm:@acme/new@1.0.0", "npm:@acme/ui@2.1.0"],
        ),
        (
            "uv",
            "pyproject.toml",
            '[project]\ndependencies = ["web-kit>=2", "idna==3.8", "new==1", "tools<1"]',
            ["pypi:idna@3.7", "pypi:new", "pypi:web-kit@1.2.0"],
        ),
        ("cargo", "Cargo.toml", '[dependencies]\nrand = "0.9"', ["cargo:rand@0.8.5"]),
    ],
)
def test_a_manifest_that_is_ahead_of_its_lock_is_noted(name, manifest, text, noted):
    files, _ = SAMPLES[name]
    assert not any(each.note for each in read(files).items)

    found = [each for each in read(files | {manifest: text}).items if each.note]

    assert [each.label for each in found] == noted
    assert {d.registry for d in found if d.name[0] == "@"} <= {"https://npm.example.com"}


@pytest.mark.parametrize(
    ("wanted", "admitted", "other"),
    [
        ("^1.2", "1.9.0", "2.0.0"),
        ("^0.2.1", "0.2.9", "0.3.0"),
        ("~1.2.3", "1.2.9", "1.3.0"),
        (">=2", "3.0.0", "1.9.9"),
        ("1.x", "1.4.0", "2.0.0"),
        ("1.2.3", "1.2.3", "1.2.4"),
    ],
)
def test_a_range_admits_a_version(wanted, admitted, other):
    assert admits("npm", wanted, admitted)
    assert not admits("npm", wanted, other)
    assert admits("npm", f"{wanted} || ^9", other)


def test_a_go_workspace_puts_its_members_in_place_of_their_releases():
    files = {
        "go.work": "use (\n./a\n./b\n)\n",
        "a/go.mod": "module example.com/a\nrequire example.com/b v1.0.0\n",
        "b/go.mod": "module example.com/b\n",
    }

    assert [each.path for each in read(files).items] == ["b"]

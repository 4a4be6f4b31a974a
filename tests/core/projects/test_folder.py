import pytest

from gitmcp.sources.local_project.folder import read_folder, stamp_of
from support.projects import in_node_modules, in_venv, npm_lock
from support.repos import Link, Repo, write_files


@pytest.fixture(autouse=True)
def no_activated_environment(monkeypatch, tmp_path):
    for name in "VIRTUAL_ENV", "CONDA_PREFIX", "GOPATH", "GOMODCACHE", "CARGO_HOME":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))


def read(folder, files=None):
    return {each.label: each for each in read_folder(write_files(folder, files or {}))[0].items}


def test_with_no_lock_what_is_installed_counts(tmp_path):
    files = {"pyproject.toml": '[project]\ndependencies = ["pyyaml>=5", "absent"]\n'}
    files |= in_venv("PyYAML", "6.0.1", {"yaml/__init__.py": ""}) | in_venv("idna", "3.7", {})
    files |= {"package.json": '{"dependencies": {"zod": "^3"}}'}

    found = read(tmp_path, files | in_node_modules("zod", "3.23.8", {}))

    assert {label: (each.direct, each.locked) for label, each in found.items()} == {
        "pypi:pyyaml@6.0.1": (True, False),
        "pypi:idna@3.7": (False, False),
        "pypi:absent": (True, False),
        "npm:zod@3.23.8": (True, False),
    }
    assert found["pypi:pyyaml@6.0.1"].aliases == ["yaml"]
    assert [label for label, each in found.items() if each.problem] == ["pypi:absent"]


def test_a_copy_of_another_version_is_drift_and_is_not_used(tmp_path):
    files = {
        "requirements.txt": "a==1.0\nb==2\n",
        "package-lock.json": npm_lock({"c": {"version": "1.0.0"}}),
    }
    files |= in_venv("a", "1.1", {}) | in_venv("b", "2.0", {}) | in_node_modules("c", "1.0.1", {})

    found = read(tmp_path, files)

    assert {
        label: (d.installed_version, d.has_drifted, bool(d.installed)) for label, d in found.items()
    } == {
        "pypi:a@1.0": ("1.1", True, False),
        "pypi:b@2": ("2", False, True),
        "npm:c@1.0.0": ("1.0.1", True, False),
    }


def test_the_caches_of_go_and_cargo_and_pnpms_store_hold_installed_copies(tmp_path):
    home = {
        "go/pkg/mod/example.com/!kit@v1.0.0/a.go": "",
        ".cargo/registry/cache/r/c-1.0.0.crate": "",
    }
    write_files(tmp_path / "home", home)
    manifest = '{"name": "@a/b", "version": "1.0.0"}'
    files = {
        "go.mod": "require example.com/Kit v1.0.0\n",
        "Cargo.toml": '[dependencies]\nc = "=1.0.0"\n',
        "package.json": '{"dependencies": {"@a/b": "1.0.0"}}',
        "node_modules/.pnpm/@a+b@1.0.0_x@1/node_modules/@a/b/package.json": manifest,
    }

    assert [bool(each.installed) for each in read(tmp_path / "app", files).values()] == [True] * 3


def test_a_namespace_is_no_alias_of_the_distributions_that_share_it(tmp_path):
    code = "google/__init__.py", "google/protobuf/__init__.py", "google/protobuf/any.py"
    files = in_venv("protobuf", "4.0", dict.fromkeys((*code, "google/_upb/_message.abi3.so"), ""))

    assert read(tmp_path, files)["pypi:protobuf@4.0"].aliases == ["google.protobuf"]


@pytest.mark.parametrize("is_repository", [True, False])
def test_an_ignored_folder_does_not_count_and_an_ignored_lock_does(tmp_path, is_repository):
    files = {".gitignore": "build/\n*-lock.json\n", "web/package.json": "{}"}
    folder = Repo(tmp_path / "app", files).path if is_repository else write_files(tmp_path, files)
    ignored = {
        "build/lambda/requirements.txt": "built==1\n",
        "web/package-lock.json": npm_lock({"zod": {"version": "3.0.0"}}),
    }

    assert list(read(folder, ignored)) == ["npm:zod@3.0.0"]


def test_a_folder_with_no_manifest_has_the_dependencies_of_the_project_around_it(tmp_path):
    files = {"go.mod": "require example.com/kit v1.0.0\n", "pkg/api/a.go": "", "tool/setup.py": ""}
    repo = Repo(tmp_path / "app", files)

    [found] = read(repo.path / "pkg/api").values()

    assert (found.file, found.direct, found.used_by) == ("../../go.mod", True, [""])
    assert read(repo.path / "tool") == {}
    assert read(Repo(repo.path / "pkg/other", {"a.md": ""}).path) == {}


def test_a_lock_that_links_out_of_the_project_is_not_read(tmp_path):
    write_files(tmp_path, {"elsewhere.txt": "secret==1\n"})

    assert read(tmp_path / "app", {"requirements.txt": Link("../elsewhere.txt")}) == {}


@pytest.mark.parametrize(
    "change",
    [{"requirements.txt": "a==2\n"}, {"src/go.mod": "module a\n"}, in_venv("a", "1", {})],
    ids=["edited", "added", "installed"],
)
def test_the_stamps_tell_of_a_change(tmp_path, change):
    _, stamps = read_folder(write_files(tmp_path, {"requirements.txt": "a==1\n", "src/a.py": ""}))
    assert all(stamp_of(path) == seen for path, seen in stamps.items())

    write_files(tmp_path, change)

    assert any(stamp_of(path) != seen for path, seen in stamps.items())

"""In each workspace, member x asks for kit 1 and member y for kit 2. `apart` is no member."""

import json

import pytest

from gitmcp.errors import InvalidInput
from gitmcp.sources.local_project.folder import read_folder
from gitmcp.sources.packages.locked import LockedProject
from gitmcp.sources.packages.names import parse_package
from support.projects import in_node_modules, in_venv
from support.repos import Repo, write_files

PINS = {"libs/x": "1.0.0", "libs/y": "2.0.0"}
ALL = PINS | {"libs/x/apart": "3.0.0"}
ASKED = {f: {"name": f[-1], "dependencies": {"kit": v}} for f, v in ALL.items()}
NODE = {f"{folder}/package.json": json.dumps(row) for folder, row in ASKED.items()}
NODE["package.json"] = '{"workspaces": ["libs/*"]}'
MEMBERS = {folder: ASKED[folder] for folder in PINS}


def for_members(template):
    return "".join(template.format(f=f, name=f[-1], v=v) for f, v in PINS.items())


NPM = MEMBERS | {f"{f}/node_modules/kit": {"version": v} for f, v in PINS.items()}
BUN = {f"{f[-1]}/kit": [f"kit@{v}", ""] for f, v in PINS.items()}
WORKSPACES = {
    "npm": NODE | {"package-lock.json": json.dumps({"packages": NPM})},
    "bun": NODE | {"bun.lock": json.dumps({"workspaces": MEMBERS, "packages": BUN})},
    "yarn": NODE | {"yarn.lock": for_members('kit@{v}:\n  version "{v}"\n')},
    "pnpm": NODE
    | {
        "pnpm-lock.yaml": "lockfileVersion: '9.0'\nimporters:\n"
        + for_members("  {f}:\n    dependencies:\n      kit: {v}\n")
        + "packages:\n"
        + for_members("  kit@{v}:\n    resolution: {{}}\n")
    },
    "uv": {f"{f}/pyproject.toml": f'[project]\ndependencies = ["kit=={v}"]' for f, v in ALL.items()}
    | {
        "uv.lock": 'version = 1\nmanifest = {members = ["x", "y"]}\n'
        + for_members(
            '[[package]]\nname = "{name}"\nsource = {{editable = "{f}"}}\n'
            'dependencies = [{{name = "kit", version = "{v}"}}]\n'
            '[[package]]\nname = "kit"\nversion = "{v}"\nsource = {{}}\n'
        )
    },
    "cargo": {
        f"{f}/Cargo.toml": f'package.name = "{f[-1]}"\ndependencies.kit = "={v}"'
        for f, v in ALL.items()
    }
    | {
        "Cargo.toml": '[workspace]\nmembers = ["libs/*"]\nexclude = ["libs/x/apart"]',
        "Cargo.lock": for_members(
            '[[package]]\nname = "{name}"\nversion = "0.1.0"\ndependencies = ["kit {v}"]\n'
            '[[package]]\nname = "kit"\nversion = "{v}"\nsource = "sparse+https://c.example/"\n'
        ),
    },
}


@pytest.fixture(params=WORKSPACES)
def root(request, tmp_path):
    return Repo(tmp_path / "repo", WORKSPACES[request.param]).path


def kits(folder):
    return {
        d.version: (d.direct, d.used_by) for d in read_folder(folder)[0].items if d.name == "kit"
    }


def chosen(folder, name="kit"):
    return LockedProject(read_folder(folder)[0]).choose(parse_package(name))[0].version


def test_the_root_knows_who_uses_which_version(root):
    assert kits(root) == {version: (True, [folder]) for folder, version in ALL.items()}
    with pytest.raises(InvalidInput, match=r"1.0.0` \(used by `libs/x`\).*\(used by `libs/y`\)"):
        chosen(root)


def test_a_member_has_the_lock_above_it_and_only_its_own_are_direct(root):
    assert kits(root / "libs/y") == {"1.0.0": (False, ["../x"]), "2.0.0": (True, [""])}
    assert (chosen(root / "libs/x"), chosen(root / "libs/y")) == ("1.0.0", "2.0.0")


def test_a_project_that_is_no_member_has_nothing_from_the_lock_above_it(root):
    assert kits(root / "libs/x/apart") == {"3.0.0": (True, [""])}


def test_the_roots_own_manifest_decides_also_for_a_members_peer(tmp_path):
    rows = NPM | {"": {"dependencies": {"kit": "*"}}, "node_modules/kit": {"version": "4.0.0"}}
    rows |= {"libs/z": {"dependencies": {"a": "*"}}, "node_modules/a": {"version": "1.0.0"}}
    files = {
        "package-lock.json": json.dumps({"packages": rows}),
        "libs/z/package.json": '{"peerDependencies": {"kit": "*"}}',
    }
    root = Repo(tmp_path / "repo", NODE | files).path

    assert chosen(root) == "4.0.0"
    assert kits(root / "libs/z")["4.0.0"] == (True, ["", "../.."])


@pytest.mark.parametrize(
    ("name", "manifest", "text", "install"),
    [
        ("npm", "package.json", '{"dependencies": {"kit": "^5"}}', in_node_modules),
        ("uv", "pyproject.toml", '[project]\ndependencies = ["kit>=5"]', in_venv),
    ],
)
def test_a_range_of_no_member_means_its_own_installed_copy(
    tmp_path, monkeypatch, name, manifest, text, install
):
    for variable in "VIRTUAL_ENV", "CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT":
        monkeypatch.delenv(variable, raising=False)
    root = Repo(tmp_path / "repo", WORKSPACES[name] | {f"own/{manifest}": text}).path
    write_files(root, install("kit", "1.0.0", {}))
    assert kits(root)[""] == (True, ["own"])

    write_files(root / "own", install("kit", "5.1.0", {}))

    assert kits(root)["5.1.0"] == (True, ["own"])
    assert kits(root / "own") == {"5.1.0": (True, [""])}


@pytest.mark.parametrize(
    "files",
    [
        {"package.json": '{"dependencies": {"kit": "1.0.0", "kit2": "npm:kit@2.0.0"}}'},
        {
            "Cargo.toml": '[dependencies]\nkit = "1"\nkit2 = {package = "kit", version = "2"}',
            "Cargo.lock": '[[package]]\nname = "app"\nversion = "0.1.0"\n'
            'dependencies = ["kit 1.0.0", "kit 2.0.0"]\n'
            + for_members('[[package]]\nname = "kit"\nversion = "{v}"\nsource = "sparse+x"\n'),
        },
    ],
)
def test_a_renamed_version_answers_to_its_new_name(tmp_path, files):
    write_files(tmp_path, files)

    versions = [chosen(tmp_path, name) for name in ("kit", "kit2", "kit@2.0.0")]

    assert versions == ["1.0.0", "2.0.0", "2.0.0"]

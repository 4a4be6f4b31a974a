"""A package's code and manual, from stand-in registries and real git."""

import hashlib
import json

import pytest

from gitmcp.errors import BadArchive, PackageNotFound, RepositoryTooLarge
from gitmcp.projects.locks.node import hashes_in
from gitmcp.sources.packages.metadata import web_address
from standins.registry import core_metadata, h1
from support.archives import tarball, zipped
from support.packages import checked_out, texts
from support.projects import in_venv
from support.repos import Link, write_files

pytestmark = pytest.mark.usefixtures("home")
CODE = {"kit/__init__.py": "def run(): ...\n"}


@pytest.fixture
def read(registry, github):
    def reading(label, settings=None, **fields):
        given = registry.settings | github.settings | (settings or {})
        return checked_out(label, settings=given, **fields)

    return reading


def pyproject(version, name="kit"):
    return {"pyproject.toml": f'[project]\nname = "{name}"\nversion = "{version}"\n'}


@pytest.mark.parametrize("speaks_json", [True, False])
def test_a_wheel_is_joined_with_the_manual_at_its_tag(read, registry, github, speaks_json):
    repo = github.create("acme/kit")
    repo.commit(pyproject("1.0") | {"docs/use.md": "old", "kit/__init__.py": "unreleased"}, "v1.0")
    repo.commit(pyproject("1.1") | {"docs/use.md": "new"}, "v1.1")
    registry.wheel("kit", "1.1", {"kit/new.py": ""})
    registry.wheel("kit", "1.0", CODE, f"{github.url}/acme/kit", readme="# Kit")
    registry.speaks_json = speaks_json

    tree = read("pypi:kit@1.0")

    assert texts(tree) == CODE | {"docs/use.md": "old", "README.md": "# Kit"}
    assert tree.provenance["manual_from"] == f"`{github.host}/acme/kit` at `v1.0`"


@pytest.mark.parametrize(
    ("files", "tag", "cause"),
    [
        (pyproject("1.0"), None, "has no tag for this version"),
        (pyproject("1.0"), "v1.0.1", "has no tag for this version"),
        (pyproject("2.0"), "v1.0", "holds no such package"),
        (pyproject("1.0", "another"), "v1.0", "holds no such package"),
    ],
)
def test_nothing_stands_in_for_a_confirmed_tag(read, registry, github, files, tag, cause):
    github.create("acme/kit").commit(files | {"docs/use.md": "unconfirmed"}, tag)
    registry.wheel("kit", "1.0", CODE, f"{github.url}/acme/kit")

    tree = read("pypi:kit@1.0")

    assert texts(tree) == CODE
    assert cause in tree.provenance["manual_from"]
    assert not tree.provenance["pending_manual"]


def test_a_package_of_types_has_no_manual_to_look_for(read, registry, github):
    github.create("acme/kit").commit(pyproject("1.0", "types-kit") | {"docs/a.md": "a"}, "v1.0")
    registry.wheel("types-kit", "1.0", CODE, f"{github.url}/acme/kit")

    assert "only declares types" in read("pypi:types-kit@1.0").provenance["manual_from"]


def test_a_tag_whose_manifest_computes_its_name_is_confirmed_by_the_code(read, registry, github):
    files = {"setup.py": "setup(name=about['title'])", "docs/use.md": "text"}
    github.create("acme/kit").commit(files | {f"src/{path}": CODE[path] for path in CODE}, "1.0")
    registry.wheel("kit", "1.0", CODE, f"{github.url}/acme/kit")

    assert "docs/use.md" in texts(read("pypi:kit@1.0"))


@pytest.mark.parametrize("can_filter", ["true", "false"])
def test_a_monorepo_gives_the_packages_own_pages_and_the_shared_ones(
    read, registry, github, can_filter
):
    def package(folder, name, version="2.0.0"):
        manifest = json.dumps({"name": name, "version": version})
        return {f"{folder}/package.json": manifest, f"{folder}/GUIDE.md": name}

    repo = github.create("acme/mono")
    repo.git("config", "uploadpack.allowFilter", can_filter)
    files = package("packages/a", "@acme/ui", "1.0.0") | package("packages/b", "@acme/other")
    repo.commit(files, "v2.0.0")
    shared = {"docs/start.md": "shared", "website/versioned_docs/version-1/start.md": "old"}
    repo.commit(package("packages/a", "@acme/ui") | shared, "@acme/ui@2.0.0")
    registry.npm("@acme/ui", "2.0.0", {}, repository={"url": f"git+{github.url}/acme/mono.git"})

    assert texts(read("npm:@acme/ui@2.0.0")).keys() == {
        "package.json",
        "packages/a/GUIDE.md",
        "docs/start.md",
    }


def test_built_code_is_kept_without_its_copies_and_types_come_along(read, registry):
    files = dict.fromkeys(("dist/a.js", "dist/a.cjs", "dist/a.js.map", "dist/a.min.js"), "let a")
    registry.npm("kit", "1.2.3", files | {"dist/bundle.js": "a;" * 5000})
    for version in "1.1.0", "1.2.9", "2.0.0":
        registry.npm("@types/kit", version, {"index.d.ts": version})
    locked = {"ecosystem": "npm", "name": "@types/kit", "version": "1.1.0"}

    assert texts(read("npm:kit@1.2.3")).keys() == {"package.json", "dist/a.js"}
    assert texts(read("npm:kit@1.2.3", stubs=[locked]))["@types/kit/index.d.ts"] == "1.1.0"
    assert texts(read("npm:kit@1.2.3", find_stubs=True))["@types/kit/index.d.ts"] == "1.2.9"


def published(registry):
    sdist = tarball({"PKG-INFO": core_metadata("kit", "1.0.0"), "a.txt": "text"}, "kit-1.0.0/")
    return {
        "pypi:kit@1.0.0": registry.distribution("kit", "kit-1.0.0.tar.gz", sdist),
        "npm:kit@1.0.0": hashes_in(registry.npm("kit", "1.0.0", {"a.txt": "text"}))[0],
        "go:example.com/Kit@v1.0.0": registry.go("example.com/Kit", "v1.0.0", {"a.txt": "text"}),
        "cargo:kits@1.0.0": "sha256:" + registry.crate("kits", "1.0.0", {"a.txt": "text"}),
    }


def test_every_ecosystem_checks_the_locks_hash_and_has_no_other_version(read, registry):
    for label, digest in published(registry).items():
        for hashes in [], [digest]:
            assert texts(read(label, hashes=hashes))["a.txt"] == "text"
        for wrong in digest[:-4] + "0000", "unknown:00":
            with pytest.raises(BadArchive, match="does not match its hash"):
                read(label, hashes=[wrong])
        with pytest.raises(PackageNotFound):
            read(label.replace("1.0.0", "1.0.1"))


def test_without_a_locks_hash_the_registrys_counts(read, registry):
    registry.npm("kit", "1.0.0", {})
    registry.files["/npm/kit/-/kit-1.0.0.tgz"] = tarball({"package/a.js": "swapped"})

    with pytest.raises(BadArchive):
        read("npm:kit@1.0.0")


def test_an_archive_of_another_version_is_refused(read, registry):
    wheel = zipped({"kit-1.0.dist-info/METADATA": core_metadata("kit", "2.0")})
    registry.distribution("kit", "kit-1.0-py3-none-any.whl", wheel)

    with pytest.raises(BadArchive, match=r"holds `kit 2\.0`"):
        read("pypi:kit@1.0")


def test_paths_stay_inside_and_nothing_is_run(read, registry, tmp_path):
    ran = tmp_path / "ran"
    hostile = {
        "../out.js": "a",
        "a/../../out.js": "a",
        "/root.js": "a",
        "link.js": Link("/etc/hostname"),
    }
    registry.npm("kit", "1.0.0", hostile, scripts={"install": f"touch {ran}"})
    registry.wheel("kit", "1.0", {"../out.py": "a", "/root.py": "a", "a\\..\\b.py": "a"} | CODE)

    assert texts(read("npm:kit@1.0.0")).keys() == {"package.json"}
    assert texts(read("pypi:kit@1.0")) == CODE
    assert not ran.exists()


def test_sizes_are_bounded_before_and_after_unpacking(read, registry):
    noise = b"".join(hashlib.sha512(b"%d" % n).digest() for n in range(20_000))
    registry.npm("large", "1.0.0", {"noise": noise})
    registry.npm("bomb", "1.0.0", {"zeros.png": bytes(6_000_000)})
    registry.wheel("bomb", "1.0", {"zeros": bytes(6_000_000)})

    for label in "npm:large@1.0.0", "npm:bomb@1.0.0", "pypi:bomb@1.0":
        with pytest.raises(RepositoryTooLarge, match="GITMCP_MAX_PACKAGE_MB"):
            read(label, {"max_package_mb": 1})


@pytest.mark.parametrize(
    "content", [b"x", b"PK\3\4", tarball({"a/b": "text" * 999})[:-40]], ids=len
)
def test_a_damaged_archive_is_named(read, registry, content):
    registry.distribution("kit", "kit-1.0.tar.gz", content)

    with pytest.raises(BadArchive, match="damaged"):
        read("pypi:kit@1.0")


def test_an_installed_copy_needs_no_registry_and_leads_nowhere_else(read, registry, tmp_path):
    files = in_venv(
        "kit", "1.0", CODE | {"kit/link.py": Link("/etc/hostname"), "../../../../own.py": "a"}
    )
    [place] = write_files(tmp_path, files).glob(".venv/lib/*/*/*.dist-info")

    assert texts(read("pypi:kit@1.0", installed=str(place))) == CODE
    assert registry.requests == []
    registry.wheel("kit", "2.0", {"kit/two.py": "two"})
    assert texts(read("pypi:kit@2.0", installed=str(place))) == {"kit/two.py": "two"}


def test_a_git_dependency_is_read_at_its_commit_and_folder(read, github):
    repo = github.create("acme/mono")
    own = {"crates/kit/Cargo.toml": '[package]\nname = "kit"\n', "crates/kit/lib.rs": "locked"}
    commit = repo.commit(own | {"crates/other/Cargo.toml": "", "crates/other/lib.rs": ""})
    repo.commit({"crates/kit/lib.rs": "later"})

    assert texts(read("cargo:kit@0.1.0", git=f"{github.url}/acme/mono", ref=commit)) == own


def test_a_private_go_module_is_read_by_git_and_no_proxy_hears_of_it(
    read, registry, github, monkeypatch, tmp_path
):
    files = {"go.mod": "module a\n", "a.go": "package a\n"}
    others = {"sub/inner/go.mod": "module b\n", "sub/vendor/x/y.go": "", "LICENSE": "free"}
    github.create("acme/kit").commit(
        {f"sub/{p}": t for p, t in files.items()} | others, "sub/v1.0.0"
    )
    write_files(
        tmp_path, {"gitconfig": f'[url "{github.url}/"]\ninsteadOf = https://git.example.com/\n'}
    )
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("GOPRIVATE", "other.example,*.example.com/acme")
    module, files = "git.example.com/acme/kit.git/sub@v1.0.0", files | {"LICENSE": "free"}

    tree = read(f"go:{module}", hashes=[h1({f"{module}/{p}": t for p, t in files.items()})])

    assert texts(tree) == files
    assert registry.requests == []


@pytest.mark.parametrize(
    "written",
    [
        "a/b",
        "github:a/b",
        "git+https://github.com/a/b.git#main",
        "git://github.com/a/b.git",
        "git+ssh://git@github.com/a/b.git",
        "git@github.com:a/b.git",
        " http://www.github.com/a/b/tree/main/c",
        "https://token@github.com/a/b/",
    ],
)
def test_each_way_to_write_a_repository_gives_its_address(written):
    assert web_address(written) == "https://github.com/a/b"

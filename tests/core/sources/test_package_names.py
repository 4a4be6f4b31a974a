import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmcp.errors import GitMcpError, InvalidInput, PackageNotFound
from gitmcp.projects.dependency import Dependencies, Dependency
from gitmcp.resources.repo import checked_repository
from gitmcp.sources.packages.locked import LockedProject
from gitmcp.sources.packages.names import named_package, parse_package

OWN = "https://own.example.com"
PROJECT = LockedProject(
    Dependencies(
        [
            Dependency("pypi", "PyYAML", "6.0", True, aliases=["yaml"]),
            Dependency("pypi", "protobuf", "4.0", True),
            Dependency("pypi", "pillow", "10.0", True),
            Dependency("pypi", "python-dateutil", "2.9", True),
            Dependency("pypi", "psycopg2-binary", "2.9", True),
            Dependency("pypi", "PyJWT", "2.8", True),
            Dependency("pypi", "google-cloud-pubsub", "2.0", True),
            Dependency("pypi", "python-json", "1.0", True),
            Dependency("pypi", "pytz", "2024.1", True, installed="/site/pytz-2024.1.dist-info"),
            Dependency("go", "example.com/x/net", "v0.1.0", True),
            Dependency("go", "example.com/x/sync", "v0.1.0", True),
            Dependency("go", "example.com/metrics/client_golang", "v1.0.0", True),
            Dependency("go", "example.com/yaml.v3", "v3.0.1"),
            Dependency("npm", "jwt", "1.0.0"),
            Dependency("npm", "left", "1.0.0"),
            Dependency("npm", "left", "2.0.0", True),
            Dependency("npm", "@types/left", "2.0.4", True),
            Dependency("npm", "@acme/ui", "1.0.0", True, registry=OWN),
            Dependency("go", "example.com/acme/kit/v2", "v2.1.0", True),
            Dependency("cargo", "serde_json", "1.0.0", True),
            Dependency("cargo", "both", "1.0.0", True),
            Dependency("pypi", "both", "2.0", True),
            Dependency("pypi", "inner", "0.1", True, git="https://git.example.com/a/inner"),
        ]
    )
)


def chosen(text):
    return PROJECT.choose(parse_package(text))


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("pypi:Web_Kit[fast]==1.2", "pypi:web-kit@1.2"),
        ("pkg:pypi/web-kit@1.2rc1", "pypi:web-kit@1.2rc1"),
        ("npm:@acme/ui@v1.0.0", "npm:@acme/ui@1.0.0"),
        ("pkg:npm/%40acme/ui@1.0.0", "npm:@acme/ui@1.0.0"),
        ("go:example.com/Kit@1.2.3", "go:example.com/Kit@v1.2.3"),
        ("pkg:golang/example.com/Acme/Kit@v1.2.3", "go:example.com/Acme/Kit@v1.2.3"),
        ("cargo:serde@1.0.200", "cargo:serde@1.0.200"),
    ],
)
def test_each_way_to_write_a_package(text, label):
    assert named_package(parse_package(text)).label == label


@pytest.mark.parametrize(
    "text",
    [
        "httpx@1",
        "pypi:httpx",
        "npm:a@^1.0.0",
        "npm:a@1",
        "pypi:a@1.x",
        "npm:../a@1.0.0",
        "pkg:gem/a@1",
        "pypi:",
    ],
)
def test_no_version_or_registry_is_guessed(text):
    with pytest.raises(InvalidInput):
        named_package(parse_package(text))


@given(
    st.sampled_from(["", "pypi:", "npm:", "go:", "pkg:npm/"]),
    st.text("a@/.1 -?%\n", max_size=12),
    st.sampled_from(["", "@1.0.0"]),
)
def test_any_text_is_refused_or_makes_a_safe_name(prefix, text, version):
    try:
        found, _ = chosen(prefix + text + version)
    except GitMcpError:
        return
    assert checked_repository(found.repository)
    assert not {"", ".", ".."} & set(found.name.split("/"))


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("pyyaml", "pypi:PyYAML@6.0"),
        ("yaml.safe_load", "pypi:PyYAML@6.0"),
        ("pyyaml@6.0.0", "pypi:PyYAML@6.0"),
        ("left", "npm:left@2.0.0"),
        ("left@1.0.0", "npm:left@1.0.0"),
        ("@acme/ui/button", "npm:@acme/ui@1.0.0"),
        ("kit", "go:example.com/acme/kit/v2@v2.1.0"),
        ("example.com/acme/kit/v2/sub", "go:example.com/acme/kit/v2@v2.1.0"),
        ("serde-json", "cargo:serde_json@1.0.0"),
        ("cargo:both", "cargo:both@1.0.0"),
        ("serde_json::Value", "cargo:serde_json@1.0.0"),
        ("PIL.Image", "pypi:pillow@10.0"),
        ("dateutil.parser", "pypi:python-dateutil@2.9"),
        ("psycopg2", "pypi:psycopg2-binary@2.9"),
        ("jwt", "pypi:PyJWT@2.8"),
        ("google.protobuf.message", "pypi:protobuf@4.0"),
        ("google.cloud.pubsub.types", "pypi:google-cloud-pubsub@2.0"),
        ("x/net", "go:example.com/x/net@v0.1.0"),
        ("kit/v2", "go:example.com/acme/kit/v2@v2.1.0"),
        ("kit.Command", "go:example.com/acme/kit/v2@v2.1.0"),
    ],
)
def test_a_name_means_the_locked_version(text, label):
    found, _ = chosen(text)

    assert isinstance(found, Dependency)
    assert found.label == label


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("net/http", "standard library"),
        ("sync", "standard library.* Similar: `example.com/x/sync`"),
        ("json", "standard library"),
        ("example.com/x/net/v2", "Similar: `example.com/x/net`"),
        ("example.com/acme/kit", "Similar: `example.com/acme/kit/v2`"),
        ("kit/v3", ""),
        ("go:yaml.v2", ""),
        ("google.cloud.storage", ""),
        ("left.pad", ""),
        ("tz", ""),
        ("metrics", "Similar: `example.com/metrics/client_golang`"),
    ],
)
def test_a_name_never_means_another_package(text, said):
    with pytest.raises(PackageNotFound, match=f"does not depend on.*{said}"):
        chosen(text)


def test_an_alias_is_said_and_does_not_hide_a_package_that_is_named_outright():
    assert chosen("yaml")[1].startswith("`yaml` was taken to mean the package `PyYAML`.")
    assert "taken to mean the package `PyYAML`" in chosen("pypi:yaml@6.0")[1]
    assert chosen("go:example.com/x/net/sdk@v0.1.0")[0].name == "example.com/x/net/sdk"
    assert chosen("pypi:yaml@5.0")[0].label == "pypi:yaml@5.0"
    assert PROJECT.choose_at(parse_package("pypi:yaml"), "5.0")[0].label == "pypi:pyyaml@5.0"


def test_a_choice_among_versions_is_said_or_refused():
    assert chosen("left")[1] == "The project also has `npm:left@1.0.0`."
    assert "not this version" in chosen("left@3.0.0")[1]
    with pytest.raises(InvalidInput, match="Name one of `cargo:both"):
        chosen("both")
    with pytest.raises(PackageNotFound, match="Similar: `left`"):
        chosen("lefty")


def test_another_version_or_a_sibling_of_a_private_package_stays_at_its_registry():
    assert chosen("@acme/ui@2.0.0")[0].registry == chosen("npm:@acme/new@1.0.0")[0].registry == OWN
    with pytest.raises(PackageNotFound, match="from no registry"):
        chosen("inner@0.2")


def test_stubs_go_with_their_package_and_get_no_snapshot_of_their_own():
    direct = {package.label: package for _, package in PROJECT.direct}

    assert [stub.label for stub in direct["npm:left@2.0.0"].stubs] == ["npm:@types/left@2.0.4"]
    assert "npm:@types/left@2.0.4" not in direct

"""Lock files and metadata choose neither what is reached nor what is sent."""

import base64

import httpx
import pytest

from gitmcp.errors import AuthenticationFailed, InvalidInput, PackageNotFound, UrlBlocked
from gitmcp.resources.package import Release
from gitmcp.settings import Settings
from gitmcp.sources.credentials import AmbientCredential, Anonymous, RegistryLogin
from gitmcp.sources.packages.access import Access
from gitmcp.sources.packages.defaults import default_registry
from standins.registry import Registry
from support.packages import checked_out, texts
from support.repos import write_files
from support.web import Response

pytestmark = pytest.mark.usefixtures("home")
BASIC = "Basic " + base64.b64encode(b"me:word").decode()
LOOPBACK = {"private_ranges": "127.0.0.0/8"}


@pytest.fixture
def private():
    with Registry() as server:
        server.wheel("kit", "1.0.0", {"a.txt": "own"})
        server.npm("@acme/kit", "1.0.0", {"a.txt": "own"})
        server.go("example.com/kit", "v1.0.0", {"a.txt": "own"})
        server.crate("kits", "1.0.0", {"a.txt": "own"})
        yield server


def logins(server):
    return {request.headers.get("Authorization") for request in server.requests}


PYPI, NPM, GO, CARGO = (
    "pypi:kit@1.0.0",
    "npm:@acme/kit@1.0.0",
    "go:example.com/kit@v1.0.0",
    "cargo:kits@1.0.0",
)
NETRC = {".netrc": "machine 127.0.0.1 login me password word\n"}
SETTINGS = {
    "pip's variable": (PYPI, BASIC, {}, {"PIP_INDEX_URL": "http://me:word@HOST/simple"}),
    "pip.conf": (
        PYPI,
        BASIC,
        {".config/pip/pip.conf": "[global]\nindex-url=http://HOST/simple/\n"} | NETRC,
        {},
    ),
    "uv.toml": (
        PYPI,
        BASIC,
        {".config/uv/uv.toml": '[[index]]\nname="own-1"\nurl="http://HOST/simple"\ndefault=true\n'},
        {"UV_INDEX_OWN_1_USERNAME": "me", "UV_INDEX_OWN_1_PASSWORD": "word"},
    ),
    ".npmrc": (
        NPM,
        "Bearer word",
        {".npmrc": "; own\n@acme:registry=http://HOST/npm/\n//HOST/npm/:_authToken=${TOKEN}\n"},
        {"TOKEN": "word"},
    ),
    "go env": (GO, BASIC, {".config/go/env": "GOPROXY=http://HOST/go,direct\n"} | NETRC, {}),
    "cargo": (
        CARGO,
        "word",
        {
            ".cargo/config.toml": '[source.crates-io]\nreplace-with="own"\n[registries.own]\nindex="sparse+http://HOST/cargo/"\n',
            ".cargo/credentials.toml": '[registries.own]\ntoken="word"\n',
        },
        {},
    ),
}


@pytest.mark.parametrize("name", SETTINGS)
def test_the_users_own_settings_open_a_private_registry(name, private, home, monkeypatch):
    label, private.login, files, variables = SETTINGS[name]
    write_files(home, {path: text.replace("HOST", private.host) for path, text in files.items()})
    for variable, value in variables.items():
        monkeypatch.setenv(variable, value.replace("HOST", private.host))

    tree = checked_out(label)

    assert texts(tree)["a.txt"] == "own"
    assert "word" not in str(tree.provenance)
    with pytest.raises(AuthenticationFailed, match=r"packages\.secretRef"):
        checked_out(label, Anonymous())


def test_a_miss_is_never_tried_elsewhere(private, registry, home, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", f"{private.url}/simple")
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", f"{registry.url}/simple")
    monkeypatch.setenv("GOPROXY", f"{private.url}/go|{registry.url}/go")
    write_files(
        home, {".npmrc": f"registry={registry.url}/npm\n@acme:registry={private.url}/npm\n"}
    )

    for label in "pypi:absent@1.0", "npm:@acme/absent@1.0.0", "go:example.com/absent@v1.0.0":
        with pytest.raises(PackageNotFound, match="no other registry is asked"):
            checked_out(label)
    checked_out(NPM, find_stubs=True, registry=f"{registry.url}/npm")

    assert registry.requests == []


def test_a_lock_names_the_registry_unless_it_names_the_public_one(private, registry):
    settings = registry.settings | LOOPBACK
    registry.wheel("kit", "1.0.0", {"a.txt": "mirrored"})

    assert (
        texts(checked_out(PYPI, settings=settings, registry=f"{private.url}/simple"))["a.txt"]
        == "own"
    )
    assert registry.requests == []
    assert (
        texts(checked_out(PYPI, settings=settings, registry=default_registry("pypi")))["a.txt"]
        == "mirrored"
    )


def test_settings_that_cannot_be_read_stop_the_fetch(home):
    write_files(home, {".cargo/config.toml": "[source"})

    with pytest.raises(InvalidInput, match="cargo settings cannot be read"):
        checked_out(CARGO)


@pytest.mark.parametrize("lead", ["redirect", "tarball", "lock"])
def test_a_credential_goes_only_to_its_own_registry(lead, private, registry, home):
    write_files(
        home, {".npmrc": f"registry={private.url}/npm\n//{private.host}/npm/:_authToken=word\n"}
    )
    path, fields = "/npm/@acme/kit/-/kit-1.0.0.tgz", {}
    registry.files[path] = private.files[path]
    if lead == "redirect":
        private.files[path] = Response("", 302, {"Location": registry.url + path})
    elif lead == "tarball":
        private.files["/npm/@acme/kit"]["versions"]["1.0.0"]["dist"]["tarball"] = (
            registry.url + path
        )
    else:
        fields = {"url": registry.url + path}

    with pytest.raises(UrlBlocked, match="private address"):
        checked_out(NPM, **fields)
    assert registry.requests == []
    assert texts(checked_out(NPM, settings=LOOPBACK, **fields))["a.txt"] == "own"
    assert logins(registry) == {None}
    assert logins(private) <= {"Bearer word"}


def test_a_login_keeps_to_its_path_and_to_https(home):
    write_files(
        home, {".npmrc": "registry=https://n.example/public/\n//n.example/own/:_authToken=word\n"}
    )
    access = Access(
        Release(ecosystem="npm", name="a", version="1"), AmbientCredential(), Settings(), ["*"]
    )

    sent = [
        url
        for url in (
            "https://n.example/own/a",
            "https://n.example/public/a",
            "https://n.example/own/../public/a",
            "https://n.example/owner/a",
            "https://n.example:8443/own/a",
            "https://n.example.evil.example/own/a",
            "http://n.example/own/a",
        )
        if access.authorization(httpx.URL(url))
    ]

    assert sent == ["https://n.example/own/a"]


def test_a_tenants_login_goes_only_to_the_hosts_that_it_lists(private, registry, github):
    private.login, login = (
        "Bearer word",
        RegistryLogin(f"{private.host}, other.example", "", "word"),
    )
    registry.wheel("kit", "1.0.0", {}, f"{github.url}/acme/kit")
    settings = registry.settings | github.settings | {"GITMCP_NPM_REGISTRY": f"{private.url}/npm"}

    assert texts(checked_out(NPM, login, settings=settings))["a.txt"] == "own"
    checked_out(PYPI, login, settings=settings)
    assert logins(registry) == logins(github) == {None}


def test_a_lock_and_metadata_keep_to_the_tenants_hosts(private, registry, github):
    registry.wheel("kit", "1.0.0", {}, f"{github.url}/acme/kit")
    rules = {"hosts": ["git.example.com"], "settings": registry.settings | LOOPBACK}

    for fields in (
        {"registry": f"{private.url}/simple"},
        {"url": f"{private.url}/a.whl"},
        {"git": f"{github.url}/a/b"},
    ):
        with pytest.raises(UrlBlocked, match="gitHosts"):
            checked_out(PYPI, Anonymous(), **rules, **fields)
    assert "may not be reached" in checked_out(PYPI, Anonymous(), **rules).provenance["manual_from"]
    assert private.requests == github.requests == []


@pytest.mark.parametrize(
    "url", ["file:///srv/a.git", "/srv/a.git", "ext::sh%20-c%20id", "ssh://-oProxyCommand=id/a"]
)
def test_a_git_dependency_names_no_path_or_command(url):
    with pytest.raises(UrlBlocked):
        checked_out(PYPI, git=url)


def test_a_name_is_checked_by_its_address_and_then_held_to_it(github):
    github.create("acme/kit", {"a": "b"})
    release, url = (
        Release(ecosystem="npm", name="a", version="1"),
        f"http://git.example:{github.port}/acme/kit",
    )

    def access(**settings):
        return Access(release, Anonymous(), Settings(**settings), ["*"], lambda host: ["127.0.0.1"])

    with pytest.raises(UrlBlocked, match="private address"):
        access().repository(url, 10)
    with pytest.raises(UrlBlocked, match="private address"):
        access().named_by_stranger(url)
    assert github.requests == []
    assert access(**LOOPBACK).repository(url, 10).refs().head

"""A SOURCE, as people type or paste it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmcp.errors import InvalidInput
from gitmcp.sources.address import Address, parse_source

GITHUB = "https://github.com"
HTTPX = f"{GITHUB}/encode/httpx"


@pytest.mark.parametrize(
    ("source", "url", "ref"),
    [
        ("encode/httpx", None, None),
        (" encode/httpx.git/ ", None, None),
        ("encode/httpx@release/2.x", None, "release/2.x"),
        ("encode/httpx@@scope/httpx@1.0", None, "@scope/httpx@1.0"),
        ("github:encode/httpx#v1", None, "v1"),
        ("github.com/encode/httpx", HTTPX, None),
        ("HTTPS://www.github.com/encode/httpx/?tab=readme#install", HTTPX, None),
        (f"{HTTPX}.git", f"{HTTPX}.git", None),
        (f"{HTTPX}/issues/12", HTTPX, None),
        (f"{HTTPX}/tree/master/docs", HTTPX, "master/docs"),
        (f"{HTTPX}/blob/master/app/%5Bid%5D/page.tsx#L3", HTTPX, "master/app/"),
        (f"{HTTPX}/releases/tag/httpx%400.27.2", HTTPX, "httpx@0.27.2"),
        (f"{HTTPX}/archive/refs/tags/0.27.2.tar.gz", HTTPX, "refs/tags/0.27.2"),
        (f"{HTTPX}/releases/download/v1/httpx.whl", HTTPX, "v1"),
        (f"{HTTPX}/releases/latest", HTTPX, "latest"),
        ("https://raw.githubusercontent.com/encode/httpx/v1/README.md", HTTPX, "v1/README.md"),
        (f"{HTTPX}/commit/abc1234", HTTPX, "abc1234"),
        (f"git+{HTTPX}.git@0.27.2#egg=httpx", f"{HTTPX}.git", "0.27.2"),
        (f"git+{HTTPX}.git#0.27.2", f"{HTTPX}.git", "0.27.2"),
        ("git@github.com:encode/httpx.git@v1", "git@github.com:encode/httpx.git", "v1"),
        ("work:encode/httpx.git", "work:encode/httpx.git", None),
        ("ssh://git@a.test:2222/encode/httpx", "ssh://git@a.test:2222/encode/httpx", None),
        ("git://a.test/encode/httpx", "git://a.test/encode/httpx", None),
        ("http://[::1]:3000/encode/httpx@v1", "http://[::1]:3000/encode/httpx", "v1"),
        ("https://a.test/top/encode/httpx/-/tree/v1", "https://a.test/top/encode/httpx", "v1"),
        ("https://a.test/encode/httpx/-/issues/3", "https://a.test/encode/httpx", None),
        ("https://a.test/encode/httpx/src/branch/v1", "https://a.test/encode/httpx", "v1"),
        (
            "https://a.test/a/b/raw/encode/httpx.git",
            "https://a.test/a/b/raw/encode/httpx.git",
            None,
        ),
        ("https://a.test/org/encode/_git/httpx", "https://a.test/org/encode/_git/httpx", None),
        ("encode/httpx=https://a.test/x.git@v1", "https://a.test/x.git", "v1"),
        ("encode/httpx=someone/fork", f"{GITHUB}/someone/fork.git", None),
    ],
)
def test_a_remote_source(source, url, ref):
    assert parse_source(source, GITHUB) == Address("encode/httpx", url, ref)


@pytest.mark.parametrize(
    ("source", "repository", "ref"),
    [
        ("my docs@2", "local/my-docs-2", None),
        ("./my docs@2/", "local/my-docs-2", None),
        ("~/my docs@2/.git", "local/my-docs-2", None),
        ("my docs@2@zod@4.0", "local/my-docs-2", "zod@4.0"),
        ("file://{home}/my%20docs@2", "local/my-docs-2", None),
        ("acme/docs={home}/my docs@2@v1", "acme/docs", "v1"),
    ],
)
def test_a_local_source(source, repository, ref, tmp_path, monkeypatch):
    (tmp_path / "my docs@2/.git").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))

    address = parse_source(source.format(home=tmp_path), GITHUB)

    assert (address.repository, address.ref) == (repository, ref)
    assert address.url.removesuffix("/.git") == str(tmp_path / "my docs@2")


@pytest.mark.parametrize(
    "source",
    [
        *("", "httpx", "a/b@", "a/b@--upload-pack=x", "a/b@" + "v" * 300, "api/x", "a/b=", "a/\nb"),
        *("https://github.com/encode", "https://", "ftp://a.test/a/b", "ssh://-oProxy=x/a/b"),
        *("https://a.test:port/a/b", "https://[a/b/c", "~nobody-at-all/x", "/caf\udce9"),
        *("https://me:hunter2@github.com/encode", "https://me:hunter2/x@a.test/a/b"),
        *(
            "ssh://me:hunter2@a.test/a/b",
            "me:hunter2@a.test/a/b",
            "a/b=https://me:hunter2#@a.test/a",
        ),
    ],
)
def test_a_wrong_source_gets_one_line_without_its_password(source):
    with pytest.raises(
        InvalidInput, match=r"^Cannot read the source .*Give owner/repo.*$"
    ) as error:
        parse_source(source, GITHUB)

    assert "hunter2" not in str(error.value)


@given(st.lists(st.sampled_from([*"/@:=#%[ a1", "https://", "a.test", "/tree/", ".git"])))
def test_any_text_is_a_source_or_is_refused(parts):
    try:
        assert parse_source("".join(parts), GITHUB).repository.count("/") == 1
    except InvalidInput as error:
        assert "\n" not in str(error)

"""Meta refreshes, Docsify's routes and JavaScript shells, for one URL."""

import ipaddress

import httpx
import pytest

from gitmcp.errors import FileNotFound, SourceUnreachable, UrlBlocked
from gitmcp.web import fetcher
from gitmcp.web.fetcher import Fetcher
from gitmcp.web.navigation import open_page
from gitmcp.web.url_policy import UrlPolicy
from support.sites import StaticSite, docsify, page, refresh

OPENED = [ipaddress.ip_network("127.0.0.1/32")]
ADDRESSES = {"docs.test": ["127.0.0.1"], "inner.test": ["127.0.0.2"]}
FILES = {
    "/new": page("New", "The target."),
    "/d/README.md": "home",
    "/d/start.md": "start",
    "/d/a/README.md": "folder",
    "/d/a/b c.md": "page",
    "/d/md/README.md": "based",
}


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    fetcher._robots.clear()
    with StaticSite(FILES) as server:
        yield server


def text_at(site, path):
    with Fetcher(UrlPolicy(["*.test"], OPENED, resolver=ADDRESSES.__getitem__)) as client:
        return open_page(client, httpx.URL(f"http://docs.test:{site.port}{path}")).text


@pytest.mark.parametrize("content", ["0; url=new", "3;URL='/new#a'", "0,new", " 60 ; url = new"])
def test_a_meta_refresh_leads_to_its_target(site, content):
    site.files["/old"] = f'<meta http-equiv="Refresh" content="{content}">Redirecting...'

    assert text_at(site, "/old") == "# New\n\nThe target.\n"


@pytest.mark.parametrize(
    "head",
    [
        '<meta http-equiv=refresh content="30">',
        '<meta http-equiv=refresh content="5; url=/old">',
        '<meta http-equiv=refresh content="900; url=/new">',
        '<noscript><meta http-equiv=refresh content="0; url=/new"></noscript>',
    ],
)
def test_a_page_that_is_meant_to_be_read_is_not_left(site, head):
    site.files["/old"] = page("Old", "Its own text. " * 50, head=head)

    assert text_at(site, "/old").startswith("# Old")


@pytest.mark.parametrize("loop", [{"/a": "/a"}, {"/a": "/b", "/b": "/a"}])
def test_refreshes_are_bounded(site, loop):
    site.files |= {path: refresh(target) for path, target in loop.items()}

    with pytest.raises(SourceUnreachable, match="more than 5 redirects"):
        text_at(site, "/a")
    assert len(site.requests) <= 7


@pytest.mark.parametrize("lead_to", [refresh, lambda url: docsify(f"homepage: '{url}'")])
@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("http://inner.test:{port}/new", "private address"),
        ("http://docs.example:{port}/new", "may not fetch"),
        ("http://docs.test:{port}/new", "robots.txt"),
        ("ftp://docs.test/new", "Only plain http"),
    ],
)
def test_a_target_passes_the_checks_of_any_fetch(site, lead_to, target, cause):
    site.files["/robots.txt"] = "User-agent: *\nDisallow: /new"
    site.files["/old"] = lead_to(target.format(port=site.port))

    with pytest.raises(UrlBlocked, match=cause):
        text_at(site, "/old")
    assert "/new" not in site.paths


@pytest.mark.parametrize(
    ("settings", "path", "expected"),
    [
        ("", "/d/", "home"),
        ("", "/d#/a/", "folder"),
        ("", "/d/index.html#/a/b%20c?id=top", "page"),
        ("", "/d/#!/start.md", "start"),
        ("homepage: 'start.md'", "/d/#/", "start"),
        ('"basePath": "md"', "/d/", "based"),
        ("repo: 'http://a', basePath: '/d/md/', // homepage: 'no.md',\n", "/d/", "based"),
        ("/* basePath: 'no', */ plugin: {basePath: 'no'}", "/d/", "home"),
        ("alias: {'/old/(.*)': '/a/$1'}", "/d/#/old/b%20c", "page"),
        ("routerMode: 'history', basePath: '/d/'", "/d/start", "start"),
    ],
)
def test_a_docsify_route_gives_its_markdown(site, settings, path, expected):
    site.files |= dict.fromkeys(["/d/index.html", "/d/start"], docsify(settings))

    assert text_at(site, path) == expected


@pytest.mark.parametrize("path", ["/d/#/absent", "/d/#/shell", "/d/llms.txt"])
def test_a_missing_docsify_page_is_not_replaced_by_another(site, path):
    site.files |= dict.fromkeys(["/d/", "/d/shell.md", "/d/llms.txt"], docsify())

    with pytest.raises(FileNotFound):
        text_at(site, path)


@pytest.mark.parametrize(
    "body",
    [
        "<noscript>Turn scripts on.</noscript><div id=root></div>",
        "<a href=#main>Skip to content</a><app-root></app-root>",
        "<div id=app>Loading...</div>",
        "<p>Please enable JavaScript to view this site.</p>",
    ],
)
def test_a_javascript_shell_is_an_error_that_names_the_remedy(site, body):
    site.files["/app"] = f"<title>App</title><body>{body}<script src=app.js></script>"

    with pytest.raises(SourceUnreachable, match=r"JavaScript.*llms\.txt"):
        text_at(site, "/app")


@pytest.mark.parametrize("body", ["<p>Loading is lazy.", "<h1>Loading...</h1><div id=app></div>"])
def test_a_short_page_with_a_script_is_read(site, body):
    site.files["/short"] = f"<body>{body}<script src=count.js></script>"

    assert "Loading" in text_at(site, "/short")

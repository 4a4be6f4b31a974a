"""Which addresses are fetched, and within what limits. Names resolve through a table."""

import gzip
import ipaddress
import socket
import threading
import tracemalloc
from contextlib import suppress

import httpx
import pytest

from gitmcp.errors import PageTooLarge, SourceUnreachable, UrlBlocked
from gitmcp.web import fetcher
from gitmcp.web.fetcher import Fetcher
from gitmcp.web.pages import read_page
from gitmcp.web.url_policy import UrlPolicy
from support.sites import StaticSite, redirect
from support.web import Response

OPENED = [ipaddress.ip_network("127.0.0.1/32")]
ADDRESSES = {"docs.test": ["127.0.0.1"], "inner.test": ["127.0.0.2"], "127.0.0.1": ["127.0.0.1"]}


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    fetcher._robots.clear()
    with StaticSite({"/page": "Hello."}) as server:
        yield server


def get(site, path, resolver=ADDRESSES.__getitem__, hosts=("*.test",)):
    with Fetcher(UrlPolicy(hosts, OPENED, resolver=resolver)) as client:
        return client.get(httpx.URL(f"http://docs.test:{site.port}{path}"))


def judged(*addresses, ranges=()):
    """Only the verdict: nothing is connected to."""
    policy = UrlPolicy(
        ["*"], list(map(ipaddress.ip_network, ranges)), resolver=lambda _: [*addresses]
    )
    return policy.addresses(httpx.URL("https://docs.test/"))


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "10.1.2.3", "172.16.0.9", "192.168.7.7", "100.64.0.9", "169.254.7.7"),
        *("0.0.0.0", "224.0.0.9", "240.0.0.9", "::1", "::", "fe80::7", "fd12::7", "fec0::7"),
        *("::ffff:10.1.2.3", "64:ff9b::a01:203", "2002:a01:203::", "::10.1.2.3"),
    ],
)
def test_a_name_with_any_address_that_is_not_public_is_refused(address):
    assert judged("93.184.215.14") == ["93.184.215.14"]
    with pytest.raises(UrlBlocked, match="private address"):
        judged("93.184.215.14", address)


def test_the_administrator_opens_private_ranges_but_never_link_local_ones():
    assert judged("10.1.2.3", ranges=["10.0.0.0/8"]) == ["10.1.2.3"]
    with pytest.raises(UrlBlocked):
        judged("169.254.7.7", ranges=["0.0.0.0/0"])


def test_the_address_that_was_checked_is_the_one_connected_to(site):
    assert get(site, "/page").body == b"Hello."
    assert site.requests[-1].headers["Host"] == f"docs.test:{site.port}"


def test_a_name_that_turns_private_is_refused_at_the_next_request(site):
    answers = iter([["127.0.0.1"], ["127.0.0.2"]])

    with pytest.raises(UrlBlocked, match="private address"):
        get(site, "/page", lambda _: next(answers))
    assert site.paths == ["/robots.txt"]


@pytest.mark.parametrize("moved", ["/page", "/robots.txt"])
@pytest.mark.parametrize("host", ["inner.test", "127.0.0.1", "user@docs.test"])
def test_each_redirect_is_checked_as_the_first_url_was(site, moved, host):
    with StaticSite() as forbidden:
        site.files[moved] = redirect(f"http://{host}:{forbidden.port}/page")

        with pytest.raises(UrlBlocked):
            get(site, "/page")
        assert forbidden.requests == []


def test_redirects_are_followed_but_not_for_ever(site):
    site.files |= {"/old": redirect("/page#top"), "/loop": redirect("/loop")}

    assert get(site, "/old").url.path == "/page"
    with pytest.raises(SourceUnreachable, match="redirects"):
        get(site, "/loop")


@pytest.mark.parametrize(
    ("robots", "outcome"),
    [
        ("User-agent: *\nDisallow: /p*e$", UrlBlocked),
        ("User-agent: *\nAllow: /\nDisallow: /page", UrlBlocked),
        ("User-agent: gitmcp-platform\nDisallow: /\n\nUser-agent: *\nAllow: /", UrlBlocked),
        ("User-agent: other\nDisallow: /", None),
        ("User-agent: *\nDisallow: /\nAllow: /page\nAllow: /old", None),
        (Response("", 403), None),
        (Response("", 503), SourceUnreachable),
    ],
)
def test_robots_txt_is_read_by_its_standard_and_governs_a_redirects_target(site, robots, outcome):
    site.files |= {"/robots.txt": robots, "/old": redirect("/page")}

    if outcome is None:
        assert get(site, "/old").body == b"Hello."
    else:
        with pytest.raises(outcome, match=r"robots\.txt"):
            get(site, "/old")
        assert "/page" not in site.paths


def test_a_compression_bomb_is_stopped_at_the_limit(site):
    site.files["/page"] = Response(
        gzip.compress(bytes(60_000_000), 1), 200, {"Content-Encoding": "gzip"}
    )

    tracemalloc.start()
    with pytest.raises(PageTooLarge):
        get(site, "/page")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert peak < 4 * fetcher.MAX_BYTES


@pytest.mark.parametrize(
    ("body", "encoding"),
    [
        (b"x", "br"),
        (b"x", "gzip, gzip"),
        (b"not gzip", "gzip"),
        (gzip.compress(b"abc")[:-9], "gzip"),
    ],
    ids=range(4),
)
def test_other_or_broken_compression_is_an_error(site, body, encoding):
    site.files["/page"] = Response(body, 200, {"Content-Encoding": encoding})

    with pytest.raises(SourceUnreachable):
        get(site, "/page")


def test_an_endless_body_is_stopped(site):
    site.files["/page"] = Response(iter(lambda: b"x" * 65536, None))

    with pytest.raises(PageTooLarge):
        get(site, "/page")


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\nX-Slow: ", b"HTTP/1.1 200 OK\r\n\r\n"])
def test_an_answer_that_drips_ends_at_the_deadline(monkeypatch, start):
    monkeypatch.setattr(fetcher, "SECONDS", 0.5)
    done = threading.Event()

    def drip(listener):
        with suppress(OSError), listener.accept()[0] as connection:
            connection.sendall(start)
            while not done.wait(0.05):
                connection.sendall(b"x")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=drip, args=(listener,), daemon=True).start()
        url = httpx.URL(f"http://127.0.0.1:{listener.getsockname()[1]}/page")
        with Fetcher(UrlPolicy(["*"], OPENED)) as client, pytest.raises(SourceUnreachable):
            client.get(url)
        done.set()


@pytest.mark.parametrize(("encoding", "declared"), [("koi8-r", "koi8-r"), ("utf-8", "iso-8859-1")])
def test_a_page_is_decoded_and_its_links_made_absolute(site, encoding, declared):
    body = '<html><body><p>Привет <a href="next">мир</a></p></body></html>'.encode(encoding)
    site.files["/a/b"] = Response(body, 200, {"Content-Type": f"text/html; charset={declared}"})

    assert (
        read_page(get(site, "/a/b")).text == f"Привет [мир](http://docs.test:{site.port}/a/next)\n"
    )

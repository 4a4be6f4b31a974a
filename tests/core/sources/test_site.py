"""Documentation sites as a source."""

import gzip
import re

import pytest

from gitmcp.errors import RefNotFound, RepositoryNotFound, SourceUnreachable, UrlBlocked
from gitmcp.indexing.run import run_index
from gitmcp.indexing.task import IndexTask
from gitmcp.replies.fetch import fetch_documentation
from gitmcp.replies.path_resolver import locate
from gitmcp.replies.search import docs_reply
from gitmcp.resources.repo import RepoSpec
from gitmcp.search.snapshot_view import SnapshotView
from gitmcp.settings import Settings
from gitmcp.snapshot import SnapshotName
from gitmcp.sources.credentials import AmbientCredential, Anonymous
from gitmcp.sources.factory import open_source
from gitmcp.sources.site import crawl, page_reader
from gitmcp.sources.site import source as site_source
from gitmcp.stores.factory import open_store
from gitmcp.web import fetcher
from support.citations import quotes_in
from support.sites import StaticSite, docsify, page, redirect, refresh
from support.web import Response

MENU = ("/docs/", "/docs/install/", "/docs/usage.html", "/docs/faq")
PAGES = {
    "/docs/": page("Widget", "The widget turns.", *MENU, "/blog/", "/docs-old/", "logo.png"),
    "/docs/install/": page("Install", 'Unpack the quokka, then <a href="../faq">ask</a>.', *MENU),
    "/docs/usage.html": page("Usage", "Turn the handle twice.", *MENU),
    "/docs/faq": page("Questions", "It is safe in the rain.", *MENU),
    "/blog/": page("Blog", "News from outside the manual."),
    "/docs-old/": page("Old", "An older manual."),
}
STORED = {"index.md", "install.md", "usage.md", "faq.md"}


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setattr(page_reader, "_PAUSE_BEFORE_RETRY", 0)
    fetcher._robots.clear()
    with StaticSite(PAGES) as server:
        yield server


def source_of(url, credential=None, hosts=(), served="", **settings):
    spec = RepoSpec(repository="acme/manual", site=url)
    return open_source(
        spec, credential or AmbientCredential(), Settings.load(**settings), hosts, served
    )


def paths_of(url, **options):
    revision = source_of(url, **options).resolve(None)
    with source_of(url, **options).checkout(revision) as tree:
        return {file.path for file in tree.files}


def view_of(url, folder):
    settings, source = Settings.load(data_dir=folder), source_of(url)
    store, name = open_store(settings), str(SnapshotName.new("0" * 16, "1" * 16))
    spec = RepoSpec(repository="acme/manual", site=url)
    task = IndexTask(snapshot=name, spec=spec, commit=source.resolve(None).commit, vectors=False)
    run_index(task, source_of(url), store, settings).or_raise()
    return SnapshotView(store.open(name))


def urlset(*urls, tag="urlset"):
    entry = "sitemap" if tag == "sitemapindex" else "url"
    return f"<{tag}>{''.join(f'<{entry}><loc>{url}</loc></{entry}>' for url in urls)}</{tag}>"


@pytest.mark.parametrize("start", ["/docs/", "/docs", "/docs/usage.html"])
def test_a_crawl_keeps_under_the_sites_path(site, start):
    assert paths_of(site.url + start) == STORED
    assert not {"/blog/", "/docs-old/", "/docs/logo.png"} & set(site.paths)


def test_a_citation_holds_the_main_content_its_url_and_when_it_was_read(site, tmp_path):
    view = view_of(f"{site.url}/docs/", tmp_path)

    [quote] = quotes_in(docs_reply(view, "quokka", 8000, None).text)

    assert re.search(rf"`{site.url}/docs/install/` read \d{{4}}-\S+ \d\d:\d\d UTC", quote.remark)
    assert "converted to Markdown" in quote.remark
    assert quote.text == f"# Install\n\nUnpack the quokka, then [ask]({site.url}/docs/faq)."
    assert fetch_documentation(view, 8000).paths == ("index.md",)


def test_a_page_is_located_by_any_spelling_of_its_url(site, tmp_path):
    view = view_of(f"{site.url}/docs/", tmp_path)
    endings = [
        "/docs/install/",
        "/docs/install",
        "/docs/install/index.html#top",
        "/docs/inst%61ll/",
    ]

    for link in [*endings, *(site.url + ending for ending in endings)]:
        assert locate(view, link) == "install.md"
    assert locate(view, f"{site.url}/docs") == "index.md"


def test_llms_txt_and_sitemaps_lead_to_pages_that_nothing_links(site, tmp_path):
    site.files |= {
        "/robots.txt": f"Sitemap: {site.url}/maps/all.xml",
        "/maps/all.xml": urlset(f"{site.url}/maps/a.xml.gz", "/maps/all.xml", tag="sitemapindex"),
        "/maps/a.xml.gz": gzip.compress(
            urlset(f"{site.url}/docs/deep.html", f"{site.url}/blog/").encode()
        ),
        "/docs/sitemap.xml": urlset(f"{site.url}/docs/mapped/"),
        "/docs/llms.txt": "# Widget\n\n- [Listed](listed.md)\n- [Usage](usage.html.md)\n",
        "/docs/listed.md": "# Listed\n\nOnly here.\n",
        "/docs/usage.html.md": "# Usage\n\nTurn the *handle* twice.\n",
        "/docs/deep.html": page("Deep", "In a packed sitemap."),
        "/docs/mapped/": page("Mapped", "In the site's own sitemap."),
    }

    view = view_of(f"{site.url}/docs/", tmp_path)

    assert set(view.files) == STORED | {"llms.txt", "listed.md", "deep.md", "mapped.md"}
    assert fetch_documentation(view, 8000).extra == {"fileUsed": "llms.txt"}
    assert "*handle*" in view.snapshot.read(locate(view, f"{site.url}/docs/usage.html"))


@pytest.mark.parametrize("repeats", [True, False])
def test_llms_full_txt_is_kept_unless_the_pages_say_the_same(site, repeats):
    text = " ".join(f"word{number}" for number in range(200))
    site.files["/docs/llms-full.txt"] = text
    site.files["/docs/faq"] = page("Questions", text if repeats else "None.")

    assert ("llms-full.txt" in paths_of(f"{site.url}/docs/")) != repeats


def test_repeated_hidden_and_forbidden_pages_are_left_out(site):
    extra = ("copy/", "hidden/", "closed/", "gone/", "install/?tab=1", "away", "%2e%2e/blog/")
    site.files |= {
        "/robots.txt": "User-agent: *\nDisallow: /docs/closed/",
        "/docs/": page("Widget", "The widget turns.", *MENU, *extra),
        "/docs/llms.txt": Response(PAGES["/docs/"], 200, {"Content-Type": "text/html"}),
        "/docs/copy/": page("Widget", "The widget turns."),
        "/docs/hidden/": page("Draft", "Soon.", head='<meta name="robots" content="noindex">'),
        "/docs/closed/": page("Closed", "Not for robots."),
        "/docs/away": redirect("/docs-old/"),
    }

    assert paths_of(f"{site.url}/docs/") == STORED
    assert not {"/docs/closed/", "/blog/"} & set(site.paths)


def test_a_site_that_has_moved_is_read_at_its_new_place(site):
    site.files["/latest/"] = redirect("/docs/")

    assert paths_of(f"{site.url}/latest/") == STORED


def test_an_unchanged_site_keeps_its_version_and_sends_no_page_again(site):
    source = source_of(f"{site.url}/docs/")
    first = source.resolve(None)
    site.sent.clear()

    assert source.resolve(None) == first == source.resolve(None)
    assert site.sent == []

    site.files["/docs/faq"] = PAGES["/docs/faq"].replace("a footer", "another footer")
    assert source.resolve(None) == first

    site.files["/docs/faq"] = page("Questions", "Keep it dry.", *MENU)
    assert first != source.resolve(None) == source_of(f"{site.url}/docs/").resolve(None)


def test_an_endless_site_is_cut_at_the_same_pages_each_time(site):
    for number in range(200):
        links = [f"/docs/{number * 7 + step}" for step in range(1, 8)]
        site.files[f"/docs/{number or ''}"] = page(f"Page {number}", "More.", *links)
    source = source_of(f"{site.url}/docs/", site_max_pages=10)

    assert source.resolve(None) == source.resolve(None)
    assert len(paths_of(f"{site.url}/docs/", site_max_pages=10)) == 10
    assert len(set(site.paths)) < 25


def test_a_crawl_is_bounded_in_bytes_and_time(site, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(crawl, "MAX_TEXT_BYTES", 10)
        assert paths_of(f"{site.url}/docs/") == {"index.md"}
    monkeypatch.setattr(site_source, "CHECK_SECONDS", -1)
    assert paths_of(f"{site.url}/docs/") == {"index.md"}


@pytest.mark.parametrize("restarted", [False, True])
@pytest.mark.parametrize(
    "faults",
    [
        {"/docs/faq": Response("", 503)},
        {"/docs/faq": Response("", 429)},
        {"/docs/": Response("", 500)},
        {"/docs/sitemap.xml": Response("", 502), "/docs/faq": Response("", 404)},
        dict.fromkeys(MENU, page("Maintenance", "Back soon.")),
    ],
)
def test_a_passing_fault_gives_no_smaller_version(site, faults, restarted):
    source = source_of(f"{site.url}/docs/")
    whole = source.resolve(None)
    source = source_of(f"{site.url}/docs/", served=whole.commit) if restarted else source
    site.files |= faults

    for _ in range(3):
        with pytest.raises(SourceUnreachable):
            source.resolve(None)
    with pytest.raises(SourceUnreachable), source_of(f"{site.url}/docs/").checkout(whole):
        pass

    site.files = dict(PAGES)
    assert source.resolve(None) == whole


def test_a_page_that_stays_broken_stops_holding_the_site_up(site, monkeypatch):
    source = source_of(f"{site.url}/docs/")
    whole = source.resolve(None)
    site.files["/docs/faq"] = Response("", 500)
    with pytest.raises(SourceUnreachable, match="faq"):
        source.resolve(None)

    with monkeypatch.context() as patch:
        patch.setattr(site_source, "PATIENCE", 0)
        smaller = source.resolve(None)
    site.files["/docs/usage.html"] = page("Usage", "Turn it thrice.")

    assert len({whole, smaller, source.resolve(None)}) == 3


def test_a_removed_page_goes_at_once(site):
    source = source_of(f"{site.url}/docs/")
    source.resolve(None)
    del site.files["/docs/faq"]

    with source.checkout(source.resolve(None)) as tree:
        assert {file.path for file in tree.files} == STORED - {"faq.md"}


def test_a_cancelled_check_reads_no_further(site):
    source = source_of(f"{site.url}/docs/")
    site.files["/docs/llms.txt"] = lambda: source.cancel() or Response("", 404)

    with pytest.raises(SourceUnreachable, match="cancelled"):
        source.resolve(None)
    assert "/docs/faq" not in site.paths


def test_an_absent_site_and_a_ref_are_errors(site):
    with pytest.raises(RepositoryNotFound):
        source_of(f"{site.url}/absent/").resolve(None)
    with pytest.raises(RefNotFound):
        source_of(f"{site.url}/docs/").resolve("v1")


def test_a_tenants_site_needs_its_host_allowed_and_its_address_open(site):
    url, tenant = f"{site.url}/docs/", {"credential": Anonymous()}
    for refused in ({"hosts": ["*"]}, {"private_ranges": "127.0.0.0/8"}):
        with pytest.raises(UrlBlocked):
            paths_of(url, **tenant, **refused)
    assert site.requests == []

    assert paths_of(url, **tenant, hosts=[site.host], private_ranges="127.0.0.0/8") == STORED
    assert paths_of(url, **tenant, pages_url=site.url + "/{owner}") == STORED


def test_a_crawl_follows_no_redirect_to_a_forbidden_host(site):
    with StaticSite(PAGES) as forbidden:
        site.files["/docs/faq"] = redirect(f"{forbidden.url}/docs/faq")
        site.files["/docs/sitemap.xml"] = urlset(f"{forbidden.url}/a.xml", tag="sitemapindex")

        assert paths_of(f"{site.url}/docs/", hosts=["*"]) == STORED - {"faq.md"}
        assert forbidden.requests == []


@pytest.mark.parametrize("target", ["/docs/", "../docs/usage.html", "/hop"])
def test_a_start_page_that_is_a_meta_refresh_leads_to_the_site(site, target):
    site.files |= {"/latest/": refresh(target), "/hop": redirect("/docs/")}

    assert paths_of(f"{site.url}/latest/") == STORED


def test_a_meta_refresh_within_the_site_is_a_name_for_its_target(site, tmp_path):
    site.files["/docs/"] = refresh("install/")

    view = view_of(f"{site.url}/docs/", tmp_path)

    assert set(view.files) == STORED - {"index.md"}
    assert locate(view, f"{site.url}/docs/") == "install.md"


@pytest.mark.parametrize(
    ("front", "error", "cause"),
    [
        (refresh("/app/"), SourceUnreachable, "redirects"),
        (refresh("http://docs.example/"), UrlBlocked, "may not fetch"),
        (docsify("basePath: 'http://docs.example/'"), UrlBlocked, "may not fetch"),
        ("<div id=root>Loading</div><script src=a.js></script>", SourceUnreachable, "JavaScript"),
    ],
)
def test_a_start_page_that_leads_to_no_text_says_why(site, front, error, cause):
    site.files["/app/"] = front

    with pytest.raises(error, match=cause):
        paths_of(f"{site.url}/app/")


def docsify_files(base, home="README.md"):
    files = {
        home: "# Widget\n\nSee [the FAQ](#/faq?id=rain) and ![logo](logo.png).\n",
        "_sidebar.md": "- [Home](/)\n- [Guide](guide/)\n",
        "faq.md": "# Questions\n\nIt is safe.\n",
        "guide/README.md": "# Guide\n\n[Oil](guide/oil) and [more][m].\n\n[m]: /more.md\n",
        "guide/_sidebar.md": "- [Deep](<guide/deep down.md>)\n",
        "guide/deep down.md": "# Deep\n\nOnly in a folder's sidebar.\n",
        "guide/oil.md": "# Oil\n\nOil the *quokka*.\n",
        "more.md": "# More\n\nBy reference.\n",
    }
    return {base + name: text for name, text in files.items()}


@pytest.mark.parametrize(
    ("settings", "base", "home", "start"),
    [
        ("loadSidebar: true", "/app/", "README.md", "/app/"),
        ("", "/app/", "README.md", "/app/index.html#/faq"),
        ("homepage: 'start.md'", "/app/", "start.md", "/app"),
        ("basePath: 'md/'", "/app/md/", "README.md", "/app/"),
        ("basePath: '/files/', homepage: 'start.md'", "/files/", "start.md", "/app/"),
    ],
)
def test_a_docsify_site_is_read_as_its_markdown(site, tmp_path, settings, base, home, start):
    site.files = docsify_files(base, home) | {"/app/index.html": docsify(settings)}

    view = view_of(site.url + start, tmp_path)
    [quote] = quotes_in(docs_reply(view, "quokka", 8000, None).text)

    assert len(view.files) == 6
    assert quote.text == "# Oil\n\nOil the *quokka*."
    assert f"`{site.url}{base}guide/oil.md`" in quote.remark
    assert "# Widget" in fetch_documentation(view, 8000).text
    for link, title in {
        f"{site.url}/app/": "Widget",
        f"{site.url}/app/#/": "Widget",
        f"{site.url}/app/index.html#/guide/oil?id=top": "Oil",
        f"{site.url}/app/#/guide/deep%20down": "Deep",
        "#/guide/": "Guide",
        "guide/oil": "Oil",
        "/more.md": "More",
    }.items():
        assert view.snapshot.read(locate(view, link)).startswith(f"# {title}")
    assert view.origins.path_of(f"{site.url}/app/#/absent") is None


def test_a_docsify_site_is_checked_cheaply_and_its_changes_are_seen(site):
    site.files = docsify_files("/app/") | {"/app/": docsify(), "/app/guide/more.md": docsify()}
    source = source_of(f"{site.url}/app/")
    first = source.resolve(None)
    site.sent.clear()

    assert source.resolve(None) == first and site.sent == []
    site.files["/app/more.md"] = "# More\n\nChanged.\n"
    assert first != source.resolve(None) == source_of(f"{site.url}/app/").resolve(None)

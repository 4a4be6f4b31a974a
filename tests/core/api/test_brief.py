"""The order and scope of an upgrade brief, in a monorepo."""

import pytest

from gitmcp.replies.compare.changes import compare_reply
from gitmcp.search.snapshot_view import SnapshotView
from support.api_models import listed_under
from support.citations import quotes_in
from support.repos import Repo
from support.snapshots import index_source

OLD_LOG = "# 0.7.0\n\n- The first.\n"


def crate(name, version, code, log=""):
    return {
        f"{name}/Cargo.toml": f'[package]\nname = "{name}"\nversion = "{version}"\n',
        f"{name}/src/lib.rs": code,
        f"{name}/CHANGELOG.md": f"{log}\n{OLD_LOG}".lstrip(),
    }


FIXES = "".join(f"- **fixed:** Fault number {n}.\n" for n in range(200))
NEW = (
    crate(
        "web", "0.8.0", "pub fn new() {}", f"# 0.8.0\n\n{FIXES}- **breaking:** Paths use braces.\n"
    )
    | crate("web-extra", "0.3.0", "", "# 0.3.0\n\n- **breaking:** A sibling's.\n")
    | {
        "docs/migration.md": "# Migration from 0.7\n\n## Paths\n\nWrite `{id}`.\n",
        **{f"docs/blog/post-{n}.md": f"# Post {n}\n" for n in range(9)},
        "docs/database.md": "# Database\n\n## Running a migration\n\nRun it.\n",
    }
)


@pytest.fixture(scope="module")
def versions(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("brief")
    repo = Repo(scratch / "repo")
    old = crate("web", "0.7.0", "pub fn old() {}") | crate(
        "web-extra", "0.2.0", "pub fn extra() {}"
    )
    repo.commit(old, tag="web-v0.7.0")
    repo.commit(NEW, tag="web-v0.8.0")
    return [index_source(repo, scratch, spec={"ref": f"web-v0.{n}.0"}) for n in (7, 8)]


def test_the_guide_and_the_breaking_entries_come_first_even_in_a_small_budget(versions):
    text = compare_reply(*versions, 2400).text

    order = ["Migration from 0.7", "Paths use braces", "`web::old`"]
    assert sorted(order, key=text.index) == order
    assert "docs/database.md" not in "".join(listed_under(text, "Migration"))
    assert all(quote.is_exactly_in(NEW[quote.path]) for quote in quotes_in(text))


def test_it_keeps_to_the_package_of_the_tags_unless_another_is_named(versions):
    own, other = (compare_reply(*versions, 20_000, query).text for query in ("", "web-extra"))

    assert set(listed_under(own, "Removed")) == {"web::old"}
    assert "sibling" not in own
    assert "For `web-extra`, give the name as query." in own
    assert set(listed_under(other, "Removed")) == {"web_extra::extra"}
    assert "sibling" in other
    assert "braces" not in other


def test_asking_for_what_breaks_leaves_the_rest_out(versions):
    text = compare_reply(*versions, 20_000, "breaking").text

    assert "braces" in text
    assert "Fault number" not in text
    assert not listed_under(text, "Added")


def test_a_snapshot_without_a_model_is_compared_by_text_and_the_reply_says_so(versions):
    earlier = SnapshotView(versions[0].snapshot)
    earlier.api = None

    text = compare_reply(earlier, versions[1], 20_000).text

    assert "compared by text, since an earlier release indexed one" in text
    assert "old" in listed_under(text, "Removed")

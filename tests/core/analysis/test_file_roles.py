import pytest

from gitmcp.analysis.file_roles import Roles
from gitmcp.replies.search import code_reply, docs_reply
from gitmcp.snapshot import Role
from support.snapshots import index_files


@pytest.mark.parametrize(
    ("path", "role"),
    [
        ("README.md", Role.MAIN),
        ("docs/guide.rst", Role.MAIN),
        ("docs/tests/writing.md", Role.MAIN),
        ("docs/examples/upload.md", Role.MAIN),
        ("src/widget/testing.py", Role.MAIN),
        ("src/contest.py", Role.MAIN),
        ("src/changes.py", Role.MAIN),
        ("CHANGELOG.md", Role.CHANGELOG),
        ("NEXT_RELEASE_CHANGELOG.md", Role.CHANGELOG),
        ("History.md", Role.CHANGELOG),
        ("docs/release-notes.md", Role.CHANGELOG),
        ("tests/test_client.py", Role.TEST),
        ("tests/README.md", Role.TEST),
        ("router_test.go", Role.TEST),
        ("src/parse.spec.ts", Role.TEST),
        ("src/main/ParserTest.java", Role.TEST),
        ("pkg/testdata/guide.md", Role.TEST),
        ("lib/src/jvmTest/kotlin/Helpers.kt", Role.TEST),
        ("lib/src/testFixtures/java/Fake.java", Role.TEST),
        ("src/latest/api.py", Role.MAIN),
        ("lib/src/main/resources/table.txt", Role.PROJECT),
        ("data/words.txt", Role.PROJECT),
        ("src/README.txt", Role.MAIN),
        ("src/doc/options.txt", Role.MAIN),
        ("docs/data/loading.txt", Role.MAIN),
        ("examples/server.js", Role.EXAMPLE),
        ("CONTRIBUTING.md", Role.PROJECT),
        (".github/workflows/ci.yml", Role.PROJECT),
        ("package.json", Role.PROJECT),
        ("website/versioned_docs/version-1.0/intro.md", Role.ARCHIVE),
        ("docs/legacy/api.md", Role.ARCHIVE),
        ("core/snapshots/snapshotter.go", Role.MAIN),
        ("core/content/store.go", Role.MAIN),
        ("pkg/archive/tar.go", Role.MAIN),
        ("internal/sandbox/run.go", Role.MAIN),
        ("snapshots/snapshotter.go", Role.MAIN),
        ("content/store.go", Role.MAIN),
        ("src/main/java/com/example/test/Runner.java", Role.MAIN),
        ("snapshots/reply.json", Role.TEST),
        ("src/__snapshots__/button.js", Role.TEST),
        ("spec/helper.rb", Role.TEST),
        ("playground/app.ts", Role.EXAMPLE),
        ("docs/conf.py", Role.EXAMPLE),
        ("docs/agents.md", Role.MAIN),
        ("book/agents.md", Role.MAIN),
        ("docs/license-keys.md", Role.MAIN),
        ("docs/billing/plans/free.md", Role.MAIN),
        ("AGENTS.md", Role.PROJECT),
        ("docs/AGENTS.md", Role.PROJECT),
        ("docs/dev/contributing.rst", Role.PROJECT),
        ("rfcs/0001-retries.md", Role.PROJECT),
        ("docs/tutorial/blog.rst", Role.MAIN),
        ("docs/tutorial/blog/posts.rst", Role.MAIN),
        ("docs/api/releases.md", Role.MAIN),
        ("docs/changes-detection.md", Role.MAIN),
        ("docs/source/changes.rst", Role.CHANGELOG),
        ("docs/reference/releases/1.2.md", Role.CHANGELOG),
        ("website/blog/hello.md", Role.CHANGELOG),
        ("tools/cli/CHANGES.md", Role.CHANGELOG),
    ],
)
def test_a_path_tells_its_role(path, role):
    assert Roles([path]).of(path) is role


@pytest.mark.parametrize(
    ("current", "other", "role"),
    [
        ("src/v4/api.ts", "src/v3/api.ts", Role.ARCHIVE),
        ("docs/v10/api.md", "docs/v9/api.md", Role.ARCHIVE),
        ("docs/latest/api.md", "docs/2.x/api.md", Role.ARCHIVE),
        ("docs/api.md", "docs-v3/api.md", Role.ARCHIVE),
        ("README.md", "README.zh-CN.md", Role.TRANSLATION),
        ("docs/en/api.md", "docs/de/api.md", Role.TRANSLATION),
    ],
)
def test_a_copy_is_one_only_beside_its_original(current, other, role):
    roles = Roles([current, other])

    assert (roles.of(current), roles.of(other)) == (Role.MAIN, role)
    assert Roles([other]).of(other) is Role.MAIN


def test_a_tests_expected_output_is_no_documentation(tmp_path):
    output = "Timeouts: passed, with a timeout of five seconds.\n"
    files = dict.fromkeys(
        ["tests/baselines/console.txt", "tests/fixtures/page.md", "tests/README.md"], output
    )

    view = index_files(files, tmp_path)

    assert docs_reply(view, "timeout", 8000, None).paths == ("tests/README.md",)
    assert code_reply(view, "timeout", 8000, path="tests/baselines").found


def test_a_generated_list_is_found_and_does_not_crowd_out_the_manual(tmp_path):
    rows = (
        f"- retry-plugin-{n}: a plugin to retry {n} times, with retry limits\n" for n in range(2000)
    )
    guide = "# Failures\n\nA call that fails gets one retry, unless you turn that off.\n"
    view = index_files(
        {"docs/all.md": "# All\n\n" + "".join(rows), "docs/guide.md": guide}, tmp_path
    )

    assert "docs/guide.md" in docs_reply(view, "retry", 100_000, None).paths
    assert docs_reply(view, "retry-plugin-1234", 8000, None).paths[0] == "docs/all.md"

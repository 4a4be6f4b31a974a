import json

import pytest

from gitmcp.analysis.inventory_builder import FileInventory, InventoryBuilder, inventory_of
from gitmcp.parsing.files import parse_file
from gitmcp.snapshot import FileEntry
from support.source_samples import SOURCES

PUBLIC = {
    "Sources/Post.swift": "Post Post.heaviest Post.lightest Post.init Post.send Post.ring "
    "Post.subscript Post.Route Post.Route.air Post.Route.sea Carrier Carrier.speed Carrier.carry "
    "Post.Route.reversed Array.addressed Handler",
    "lib/post.dart": "heaviest send Post Post.named Post.depot Post.van Post.size Post.carry "
    "Route Route.air Route.sea Logging Addresses Addresses.addressed",
    "lib/post.ex": "Mail.Post Mail.Post.label/0 Mail.Post.depot Mail.Post.van Mail.Post.deliver/1 "
    "Mail.Post.deliver/2 Mail.Post.carry/1 Mail.Post.is_heavy/1 Mail.Post.size/1 Mail.Post.init/1 "
    "Mail.Weighable Mail.Weighable.weigh/1",
    "src/Post.scala": "Post Post.heaviest Post.send Routes Routes.shortest Routes.byLength "
    "Routes.String.addressed Carrier Route Route.Air Route.Sea",
    "post.py": "HEAVIEST LIGHTEST Post Post.depot Post.__init__ Post.size",
    "post.go": "Air Sea Post",
    "src/post.rs": "HEAVIEST Post Post.depot Route Route.Air",
    "src/post.ts": "HEAVIEST LIGHTEST defaults Options Post Post.constructor Post.size Route "
    "Route.Air",
    "src/Post.java": "Post Post.HEAVIEST Post.LIGHTEST Post.Route Post.Route.AIR",
    "src/Post.kt": "HEAVIEST Post Post.size Post.LIGHTEST",
    "src/Post.cs": "Post Post.Heaviest Post.Depot Route Route.Air",
    "src/Post.php": "LIGHTEST Post Post.HEAVIEST Post.$size Post.__construct",
    "lib/post.rb": "Post Post.HEAVIEST Post.depot Post.route",
    "include/post.h": "kHeaviest LIGHTEST Post Post.depot Route Route.AIR weigh",
}


def public_in(files):
    """Each file's part passes through JSON, as it does when the next commit reuses it."""
    builder = InventoryBuilder()
    for path, text in files.items():
        parsed = parse_file(path, text)
        stored = json.dumps(inventory_of(FileEntry(path, parsed.kind), parsed))
        builder.add(path, FileInventory.from_json(json.loads(stored)))
    return [(d.name, d.signature) for d in builder.finish().definitions]


@pytest.mark.parametrize("path", SOURCES)
def test_only_what_a_caller_can_reach_is_recorded(path):
    assert [name for name, _ in public_in({path: SOURCES[path]})] == PUBLIC[path].split()


def test_a_dart_name_under_src_is_public_only_if_a_library_exports_it():
    files = {
        "lib/mail.dart": "export 'src/all.dart' hide Van;\n"
        "export 'package:mail/src/route.dart'\n    show Route;\n",
        "lib/src/all.dart": "export 'post.dart';\nexport 'all.dart';\n",
        "lib/src/post.dart": "part 'stamp.dart';\nclass Post {}\nclass Van {}\n",
        "lib/src/stamp.dart": "part of 'post.dart';\nclass Stamp {}\n",
        "lib/src/route.dart": "class Route {}\nclass Detour {}\n",
        "lib/src/depot.dart": "class Depot {}\n",
        "bin/main.dart": "void main() {}\n",
    }

    assert [name for name, _ in public_in(files)] == ["Post", "Stamp", "Route"]


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (
            "lib/a.ex",
            "defmodule A do\n  def size(map), do: 1\nend\n",
            "defmodule A do\n  @impl true\n  def size(nil), do: 0\n  def size(%{}), do: 1\nend\n",
        ),
        (
            "lib/a.ex",
            "defmodule A do\n  def size(map), do: 1\nend\n",
            "defmodule A do\n  defdelegate size(map), to: B\nend\n",
        ),
        (
            "a.swift",
            "#if os(iOS)\npublic let code = 1\n#else\npublic let code = 2\n#endif\n",
            "public let code = 1\n",
        ),
        (
            "a.swift",
            "public struct A {\n  public var size: Int { 1 }\n}\n",
            "public struct A {}\nextension A {\n  /// New.\n  public var size: Int { 2 }\n}\n",
        ),
        (
            "A.cs",
            "namespace N {\n  public class A {}\n}\n",
            "namespace N;\npublic class A {}\n",
        ),
        (
            "A.java",
            "public class A {\n  public int a, b;\n}\n",
            "public class A {\n  public int a;\n  public int b;\n}\n",
        ),
        ("a.kt", "class A {\n  fun a() = 1\n}\n", "class A {\n  fun a() = 2\n}\n"),
    ],
)
def test_a_rewrite_that_no_caller_notices_changes_nothing(path, old, new):
    assert public_in({path: old}) == public_in({path: new}) != []

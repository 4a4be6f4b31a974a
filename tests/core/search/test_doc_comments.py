import pytest

from gitmcp.replies.search import code_reply, docs_reply
from support.citations import quotes_in
from support.snapshots import index_files

FILES = {
    "README.md": "# Mail\n\nA small library.\n",
    "Sources/Mail/Van.swift": """\
public struct Van {
    /// Turns back to the depot when the bridge is flooded, and reports each undelivered parcel.
    public func retreat() {}

    /// The fuel left, in litres.
    public var fuelLevel: Double
}
""",
    "Sources/Mail/Shift.swift": "func work(van: Van) {\n    van.retreat(van.fuelLevel)\n}\n",
    "lib/mail/stamp.ex": '''\
defmodule Mail.Stamp do
  @moduledoc """
  Prints postage for letters, and charges the account of the sender for it.
  """

  @doc """
  Refunds unused postage within thirty days, and marks the barcode as invalid.
  """
  def revoke(stamp), do: stamp
end
''',
    "lib/mail/desk.ex": "defmodule Mail.Desk do\n  def undo(s), do: Mail.Stamp.revoke(s)\nend\n",
    "lib/locker.dart": """\
class Locker {
  /// Opens the door once the recipient has typed the secret digits on the keypad.
  void unlock(String digits) {}
}
""",
    "src/main/scala/Sorter.scala": """\
object Sorter {
  /** Groups envelopes by postcode, so that each walker gets one bundle per street. */
  def arrange(envelopes: List[Int]): Unit = ()
}
""",
    "src/scale.rs": """\
pub struct Scale {
    /// Grams subtracted for packaging.
    pub tare_weight: u32,
}
""",
}
CASES = [
    ("what happens when the bridge is flooded", "Van.retreat", "Sources/Mail/Van.swift"),
    ("litres of fuel left", "fuelLevel", "Sources/Mail/Van.swift"),
    ("charge the sender's account", "Mail.Stamp", "lib/mail/stamp.ex"),
    ("refund unused postage", "Mail.Stamp.revoke", "lib/mail/stamp.ex"),
    ("open the door with the keypad", "Locker.unlock", "lib/locker.dart"),
    ("group envelopes by postcode", "arrange", "src/main/scala/Sorter.scala"),
    ("subtract grams for packaging", "tare_weight", "src/scale.rs"),
]


@pytest.fixture(scope="module")
def view(tmp_path_factory):
    return index_files(FILES, tmp_path_factory.mktemp("comments"))


@pytest.mark.parametrize(("question", "name", "path"), CASES)
def test_a_question_finds_the_comment_and_a_name_its_definition(view, question, name, path):
    for reply in docs_reply(view, question, 4000, None), code_reply(view, name, 4000):
        first = quotes_in(reply.text)[0]

        assert first.path == path
        assert name.rpartition(".")[2] in first.text
        assert first.is_exactly_in(FILES[path])


@pytest.mark.parametrize(
    ("path", "source"),
    [
        (
            "a.scala",
            "trait Route {\n  /** Joins one more segment. */\n  def /(c: String): Route\n}\n",
        ),
        ("a.ts", "export interface Route {\n  /** Joins one more segment. */\n  '/': string\n}\n"),
        (
            "a.ex",
            'defmodule Route do\n  @doc "Joins one more segment."\n  def join(a), do: a\nend\n',
        ),
        ("a.py", 'class Route:\n    def join(self):\n        """Joins one more segment."""\n'),
    ],
)
def test_a_short_comment_is_found_whatever_its_definition_is_called(tmp_path, path, source):
    view = index_files({path: source}, tmp_path)

    assert "Joins one more" in docs_reply(view, "segment", 4000, None).text
    assert "Route" in quotes_in(code_reply(view, "Route", 4000).text)[0].text
    assert not view.manifest.skipped

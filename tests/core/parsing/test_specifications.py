"""OpenAPI, protobuf and a chart's values, as documentation."""

import json
import random

import pytest
import yaml

from gitmcp.parsing.files import parse_file
from gitmcp.replies.search import code_reply, docs_reply
from support.citations import quotes_in
from support.snapshots import index_files

OPENAPI = """\
openapi: 3.1.0
info: {title: Kiln, version: "1"}
paths:
  /firings:
    get:
      summary: List past firings
      responses: {"200": {description: All of them}}
    post:
      summary: Start a firing
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Firing"}
components:
  schemas:
    Firing:
      properties:
        ramp: {$ref: "#/components/schemas/Ramp"}
    Ramp:
      properties:
        degreesPerHour: {type: integer}
        next: {$ref: "#/components/schemas/Ramp"}
    Shelf:
      properties:
        width: {type: integer}
"""
PROTO = """\
syntax = "proto3";
package kiln.v1;
import "kiln/v1/ramp.proto";

service Kiln {
  // Starts a firing.
  rpc Start(Firing) returns (Firing);
}

// What to fire.
message Firing {
  repeated Ramp ramps = 1;
}

// Where pots stand.
message Shelf {
  int32 width = 1;
}
"""
RAMP = 'syntax = "proto3";\npackage kiln.v1;\n\nmessage Ramp {\n  int32 degrees_per_hour = 1;\n}\n'
VALUES = """\
# How many burners run at once.
burners: 2

damper:
  # Closes the flue while the kiln cools.
  automatic: true
  # Seconds between two adjustments.
  interval: 30
"""


def large():
    document = yaml.safe_load(OPENAPI)
    for number in range(1500):
        document["paths"][f"/shelf{number}"] = {"get": {"description": "Counts the pots. " * 50}}
    return document


@pytest.mark.parametrize(
    ("path", "written"),
    [
        ("api/openapi.yaml", lambda: OPENAPI),
        ("api/kiln.json", lambda: json.dumps(yaml.safe_load(OPENAPI), indent=2, sort_keys=True)),
        ("api/minified.json", lambda: json.dumps(yaml.safe_load(OPENAPI))),
        ("api/large.yaml", lambda: yaml.dump(large(), Dumper=yaml.CSafeDumper)),
    ],
)
def test_an_operation_is_one_passage_followed_by_its_schemas(tmp_path, path, written):
    text = written()
    view = index_files({path: text}, tmp_path)

    operation, firing, ramp, *_ = quotes_in(docs_reply(view, "start a firing", 4000, None).text)

    assert "POST /firings" in operation.remark
    assert "List past" not in operation.text
    assert "ramp" in firing.text
    assert "degreesPerHour" in ramp.text
    assert "width" not in firing.text + ramp.text
    assert all(quote.is_exactly_in(text) for quote in (operation, firing, ramp))
    assert not view.manifest.skipped


def test_a_description_may_be_split_over_files(tmp_path):
    files = {
        "openapi.yaml": "openapi: 3.0.0\npaths:\n  /firings:\n    $ref: paths/firings.yaml\n",
        "paths/firings.yaml": "post:\n  summary: Start a firing\n  a: {$ref: ../ramp.yaml#/Ramp}\n"
        "  b: {$ref: gone.yaml}\n",
        "ramp.yaml": "Ramp:\n  type: object\nShelf:\n  type: object\n",
    }

    reply = docs_reply(index_files(files, tmp_path), "start a firing", 4000, None).text

    assert [quote.path for quote in quotes_in(reply)] == list(files)
    assert "Shelf" not in reply
    assert "`gone.yaml` (missing)" in reply


def test_schemas_come_before_errors_and_samples_and_every_fragment_is_found(tmp_path):
    operation = {
        "summary": "Start a firing",
        "x-codeSamples": [{"$ref": f"sample{n}.yaml"} for n in range(15)],
        "responses": {"404": {"$ref": "absent.yaml"}},
        "requestBody": {"$ref": "model0.yaml"},
    }
    document = {"openapi": "3.0.0", "paths": {"/firings": {"post": operation}}}
    files = {
        "openapi.yaml": yaml.dump(document, sort_keys=False),
        "absent.yaml": "description: No\n",
    }
    files |= {f"sample{n}.yaml": "lang: Go\n" for n in range(15)}
    files |= {f"model{n}.yaml": f"$ref: model{n + 1}.yaml\n" for n in range(20)}
    view = index_files(files | {"model20.yaml": "description: The peak in kelvins\n"}, tmp_path)

    shown = [q.path for q in quotes_in(docs_reply(view, "start", 8000, None).text)]

    assert shown[:4] == ["openapi.yaml", "model0.yaml", "model1.yaml", "model2.yaml"]
    assert not any(path.startswith("sample") for path in shown)
    assert "peak in kelvins" in docs_reply(view, "kelvins", 4000, None).text


@pytest.mark.parametrize("folder", ["proto/kiln/v1", "v1"])
def test_an_rpc_comes_with_its_messages_from_any_file(tmp_path, folder):
    files = {f"{folder}/kiln.proto": PROTO, f"{folder}/ramp.proto": RAMP}

    reply = docs_reply(index_files(files, tmp_path), "starts", 4000, None).text

    rpc, firing, ramp = quotes_in(reply)
    assert "// Starts a firing.\n  rpc Start" in rpc.text
    assert firing.text.startswith("// What to fire.\nmessage Firing")
    assert ramp.is_exactly_in(RAMP)
    assert "Shelf" not in reply


def test_a_charts_key_comes_with_its_comment_and_its_full_name(tmp_path):
    view = index_files({"chart/Chart.yaml": "name: kiln\n", "chart/values.yaml": VALUES}, tmp_path)

    quote = quotes_in(docs_reply(view, "close the flue", 4000, None).text)[0]

    assert quote.text == "  # Closes the flue while the kiln cools.\n  automatic: true"
    assert "damper.automatic" in quote.remark


def test_a_malformed_description_is_counted_with_its_cause_and_kept_for_code_search(tmp_path):
    view = index_files({"openapi.yaml": OPENAPI + "  : [\n", "a.md": "Glaze.\n"}, tmp_path)

    assert view.manifest.skipped == {"malformed specification": 1}
    assert "Malformed: `openapi.yaml` (" in view.manifest.warning
    assert "line" in view.manifest.warning
    assert code_reply(view, "degreesPerHour", 4000).found
    assert docs_reply(view, "glaze", 4000, None).found


@pytest.mark.parametrize(
    ("path", "whole"), [("openapi.yaml", OPENAPI), ("a.proto", PROTO), ("values.yaml", VALUES)]
)
def test_a_damaged_specification_gives_exact_passages_or_a_cause(path, whole):
    chance, read = random.Random(path), 0
    for _ in range(200):
        kept = [line for line in whole.splitlines(keepends=True) if chance.random() > 0.1]
        parsed = parse_file(path, "".join(kept))
        read += bool(parsed.docs)
        for passage in parsed.docs:
            assert parsed.text[passage.start :].startswith(passage.text)
            assert parsed.text.count("\n", 0, passage.start) + 1 == passage.first_line
    assert read > 20

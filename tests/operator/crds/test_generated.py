"""The generated files match the models."""

from pathlib import Path

import pytest

from gitmcp import errors
from gitmcp_operator.crds.definitions import definitions
from gitmcp_operator.crds.generate import generated

ROOT = Path(__file__).resolve().parents[3]


@pytest.mark.parametrize("path", generated())
def test_a_generated_file_has_not_drifted(path):
    assert (ROOT / path).read_text("utf-8") == generated()[path], "run `make generate`"


def test_every_field_is_described():
    def undescribed(path, schema):
        for name, field in schema.get("items", schema).get("properties", {}).items():
            if "description" not in field and name != "metadata":
                yield f"{path}.{name}"
            yield from undescribed(f"{path}.{name}", field)

    for crd in definitions():
        assert list(undescribed("", crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"])) == []


def test_every_reason_that_a_condition_can_carry_has_a_remedy_in_the_docs():
    only_for_callers = {"FileNotFound", "StillIndexing", "SnapshotMissing", "Unavailable"}
    ours = {
        name
        for name, kind in vars(errors).items()
        if isinstance(kind, type) and errors.GitMcpError in kind.__bases__
    }
    progress = {"Succeeded", "Suspended", "Indexing", "Embedding", "Queued", "ProgressingWithRetry"}
    page = (ROOT / "docs/conditions.md").read_text("utf-8")
    assert {
        reason for reason in (ours | progress) - only_for_callers if f"`{reason}`" not in page
    } == set()

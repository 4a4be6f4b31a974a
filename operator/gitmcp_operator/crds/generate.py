"""`make generate`: the CRD files and the field reference, from the resource models."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import yaml

from gitmcp_operator.crds.definitions import Schema, definitions

_NOTICE = "Generated from the resource models by `make generate`; change those."


def generated() -> dict[str, str]:
    """Each file's content, by its path in the project."""
    files = {"docs/resources.md": _reference()}
    for crd in definitions():
        text = yaml.safe_dump(json.loads(json.dumps(crd)), sort_keys=False, width=100)
        for folder in ("crds", "charts/gitmcp/crds"):
            files[f"{folder}/{crd['spec']['names']['plural']}.yaml"] = f"# {_NOTICE}\n{text}"
    return files


def _reference() -> str:
    lines = [
        f"<!-- {_NOTICE} -->",
        "# Resource fields",
        "",
        "`kubectl explain` shows the same text. [Conditions](conditions.md) explains the status,",
        "and [`examples/`](../examples) has manifests to start from.",
    ]
    for crd in definitions():
        spec = crd["spec"]
        schema = spec["versions"][0]["schema"]["openAPIV3Schema"]
        about = f"{spec['scope']}; short name `{spec['names']['shortNames'][0]}`."
        lines += ["", f"## {spec['names']['kind']}", "", f"{schema['description']} {about}"]
        for part in ("spec", "status"):
            lines += ["", "| Field | Type | Default | Meaning |", "|---|---|---|---|"]
            lines += _rows(part, schema["properties"][part])
    return "\n".join(lines) + "\n"


def _rows(path: str, schema: Schema) -> Iterator[str]:
    for name, field in schema.get("properties", {}).items():
        inner = field.get("items", field)
        kind = " or ".join(f"`{value}`" for value in field.get("enum", [])) or inner["type"]
        kind = f"list of {kind}s" if "items" in field else kind
        default = "" if field.get("default", {}) == {} else f"`{json.dumps(field['default'])}`"
        default = "required" if name in schema.get("required", []) else default
        yield f"| `{path}.{name}` | {kind} | {default} | {field['description']} |"
        yield from _rows(f"{path}.{name}{'[]' if 'items' in field else ''}", inner)


if __name__ == "__main__":
    for relative, content in generated().items():
        file = Path(sys.argv[1], relative)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content, "utf-8")

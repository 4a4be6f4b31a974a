"""Everything that a user's program can depend on, a line each. Run it to print what is new."""

import re
import sys
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import click
import yaml

from gitmcp.errors import GitMcpError
from gitmcp.settings import Settings
from gitmcp_gateway.access.hosts import HostRules
from gitmcp_gateway.cli import gitmcp
from gitmcp_gateway.endpoints import parse_endpoint
from gitmcp_gateway.http.app import create_app
from gitmcp_gateway.tools.dispatch import describe_tools
from gitmcp_operator.cli import operator
from gitmcp_operator.crds.definitions import definitions
from gitmcp_operator.settings import OperatorSettings

ROOT = Path(__file__).resolve().parents[2]
RECORDED = Path(__file__).with_name("surface.txt")


def commands(path, command):
    yield f"command {path}"
    for parameter in command.params:
        yield from (f"command {path} {name}" for name in parameter.opts)
    for name, child in command.commands.items() if isinstance(command, click.Group) else ():
        yield from commands(f"{path} {name}", child)


def routes():
    settings = Settings()
    app = create_app(Mock(settings=settings), Mock(), Mock(), HostRules(settings), Mock())
    for route in app.routes:
        yield from (f"route {method} {route.path}" for method in route.methods - {"OPTIONS"})


def tools():
    paths = "acme/widget", "docs", "mrdoob/three.js"
    endpoints = {path: parse_endpoint(path, None, None, Settings()) for path in paths}
    endpoints["(stdio)"] = replace(endpoints["docs"], has_dependencies=True)
    endpoints["(project)"] = replace(endpoints["acme/widget"], has_dependencies=True)
    for path, endpoint in endpoints.items():
        for tool in describe_tools(endpoint):
            yield from fields(f"tool /{path} {tool['name']}", tool["input_schema"])


def fields(path, schema):
    """What is required stands on its parent's line, so that requiring more counts as a break."""
    required = f" requires {','.join(schema['required'])}" if "required" in schema else ""
    yield f"{path} {schema['type']}{required}"
    for name, child in schema.get("items", schema).get("properties", {}).items():
        yield from fields(f"{path}.{name}", child)


def values(path, given):
    yield f"value {path}"
    for name, child in given.items() if isinstance(given, dict) else ():
        yield from values(f"{path}.{name}", child)


def documented_metrics() -> dict[str, list[str]]:
    """Each one's labels. The cluster's tests hold this page to what is really exposed."""
    page = (ROOT / "docs/monitoring.md").read_text("utf-8")
    section = page.partition("Each name begins with")[2].partition("\n## ")[0]
    return {
        f"gitmcp_{name}": re.findall(r"`(\w+)`", labels)
        for names, labels in re.findall(r"^\| (`[^|]+)\|([^|]*)\|", section, re.MULTILINE)
        for name in re.findall(r"`(\w+)`", names)
    }


def metrics():
    for name, labels in documented_metrics().items():
        yield from (f"metric {name} {label}".rstrip() for label in ("", *labels))


def reasons():
    """Of errors, by their classes; of refusals and conditions, where the source spells them."""
    core = (kind for kind in GitMcpError.__subclasses__() if kind.__module__ == "gitmcp.errors")
    yield from (f"reason {kind.__name__}" for kind in core)
    files = *ROOT.glob("gateway/**/*.py"), *ROOT.glob("operator/**/status.py")
    source = "".join(file.read_text("utf-8") for file in files)
    spelt = {f"reason {word}" for word in re.findall(r'"([A-Z]\w+)"', source)}
    yield from spelt & recorded()
    yield from (f"reason {word}" for word in re.findall(r'\b[45]\d\d,\s+"([A-Z]\w+)"', source))


def surface() -> set[str]:
    chart = yaml.safe_load((ROOT / "charts/gitmcp/values.yaml").read_bytes())
    found = {*commands("gitmcp", gitmcp), *commands("gitmcp-operator", operator)}
    found |= {*routes(), *tools(), *metrics(), *reasons(), *values("", chart)}
    found |= {f"variable GITMCP_{name.upper()}" for name in OperatorSettings.model_fields}
    for crd in definitions():
        schema = crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
        found |= set(fields(f"field {crd['spec']['names']['kind']}", schema))
    return found


def recorded() -> set[str]:
    return set(RECORDED.read_text("utf-8").splitlines())


if __name__ == "__main__":
    sys.stdout.writelines(f"{line}\n" for line in sorted(surface() - recorded()))

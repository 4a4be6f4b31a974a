"""Writes the list of a project's tools, which `gitmcp mcp` sends without importing them."""

import json

from gitmcp_gateway.endpoints import Endpoint
from gitmcp_gateway.mcp.stdio import PROJECT_TOOLS
from gitmcp_gateway.tools.dispatch import describe_tools


def project_tools() -> str:
    rows = map(json.dumps, describe_tools(Endpoint(None, has_dependencies=True)))
    return "[\n" + ",\n".join(rows) + "\n]\n"


if __name__ == "__main__":
    PROJECT_TOOLS.write_text(project_tools(), "utf-8")

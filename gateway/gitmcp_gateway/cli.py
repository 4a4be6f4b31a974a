"""The `gitmcp` command. Each subcommand imports only what it needs."""

import gc
import sys
from pathlib import Path

import click

from gitmcp import __version__
from gitmcp.command_line import run_command
from gitmcp.settings import Settings

_data_dir = click.option(
    "--data-dir",
    type=click.Path(path_type=Path),
    help="Where snapshots are kept.  [default: ~/.local/share/gitmcp]",
)
_project = click.option(
    "--project",
    type=click.Path(path_type=Path),
    help="The project's folder.  [default: the current one]",
)


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="gitmcp")
def gitmcp() -> None:
    """Short, cited answers from a repository's docs and code, over MCP."""


@gitmcp.command()
@click.argument("sources", nargs=-1, metavar="[SOURCE]...")
@_project
@_data_dir
def mcp(sources: tuple[str, ...], project: Path | None, data_dir: Path | None) -> None:
    """Serve a project and its dependencies, at their locked versions, over standard input.

    A SOURCE adds a repository, as for serve, or a package such as pypi:httpx@0.27.2.
    """
    gc.disable()  # As for `serve`.
    from gitmcp_gateway.commands.mcp import serve_project

    serve_project(sources, project, Settings.load(data_dir=data_dir))


@gitmcp.command()
@_project
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@_data_dir
def deps(project: Path | None, as_json: bool, data_dir: Path | None) -> None:
    """Show each dependency, where its code and manual come from, and any drift."""
    from gitmcp_gateway.commands import deps

    rows, problems = deps.describe_dependencies(project or Path(), Settings.load(data_dir=data_dir))
    for problem in problems:
        click.echo(f"gitmcp: {problem}", err=True)
    click.echo((deps.as_json(rows, problems) if as_json else deps.as_text(rows)).encode())


@gitmcp.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path(path_type=Path))
@_project
@click.option(
    "--upgrade",
    "upgrades",
    multiple=True,
    metavar="NAME@VERSION",
    help="List only the lines that this upgrade breaks. May be repeated.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@_data_dir
def check(
    paths: tuple[Path, ...],
    project: Path | None,
    upgrades: tuple[str, ...],
    as_json: bool,
    data_dir: Path | None,
) -> None:
    """Check Python and TypeScript files against the locked versions of their libraries.

    It exits with 1 if a use is broken, and with 2 if it could not check.
    """
    from gitmcp_gateway.commands.check import check

    sys.exit(check(paths, project, upgrades, data_dir, as_json=as_json))


@gitmcp.command()
@click.argument("sources", nargs=-1, metavar="[SOURCE]...")
@click.option(
    "-f",
    "--file",
    "manifests",
    multiple=True,
    type=click.Path(path_type=Path),
    help="A manifest, or a folder of them. May be repeated.",
)
@click.option("--host", help="The address to listen on.  [default: 127.0.0.1]")
@click.option("--port", type=click.IntRange(0, 65535), help="0 takes a free one.  [default: 8080]")
@click.option("--interval", help="How often each SOURCE is checked.  [default: 10m; local: 10s]")
@click.option("--audit-log", type=click.Path(path_type=Path), help="[default: standard output]")
@_data_dir
def serve(sources: tuple[str, ...], manifests: tuple[Path, ...], **flags: object) -> None:
    """Serve repositories to coding assistants.

    A SOURCE is owner/repo[@ref], a git or GitHub URL, a local path, owner/repo=URL_OR_PATH, or a
    package such as pypi:httpx@0.27.2.
    """
    gc.disable()  # Until `serve_http`: imports leave no garbage, and searching them takes long.
    from gitmcp_gateway.commands.serve import serve

    serve(sources, manifests, Settings.load(**flags))


@gitmcp.command()
@click.argument("source")
@click.argument("query")
@click.option("--code", is_flag=True, help="Search the code, not the documentation.")
@click.option("--path", help="Search only this folder or file.")
@click.option("--max-tokens", type=int, help="The reply's budget.  [default: 2000]")
@click.option("--ref", help="A version, tag, branch or commit.")
@_data_dir
def search(source: str, code: bool, data_dir: Path | None, **arguments: object) -> None:
    """Print the reply that an assistant would get."""
    from gitmcp_gateway.commands.search import search

    reply = search(source, arguments, Settings.load(data_dir=data_dir), code=code)
    if sys.stdout.isatty():  # A repository's text must not drive the terminal.
        reply = "".join(
            c if (c >= " " and not "\x7f" <= c <= "\x9f") or c in "\n\t" else "�" for c in reply
        )
    click.echo(reply.encode())


@gitmcp.group()
def key() -> None:
    """Manage API keys."""


@key.command()
@click.argument("name")
@click.option("--repository", "repositories", multiple=True, help="Limit it to these, as acme/*.")
@click.option("--expires", help="A date, as 2030-01-01, or a duration, as 90d.")
def create(name: str, repositories: tuple[str, ...], expires: str | None) -> None:
    """Print a new key once, and its entry for a tenant."""
    from gitmcp_gateway.commands.key import create_key

    click.echo(create_key(name, repositories, expires), nl=False)


@gitmcp.command()
def gateway() -> None:
    """Run a cluster's gateway, which serves what the operator publishes in Redis."""
    from gitmcp_gateway.commands.gateway import gateway

    gateway(Settings.load())


def main() -> None:
    run_command(gitmcp, "gitmcp")

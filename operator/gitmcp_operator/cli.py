"""The `gitmcp-operator` command. Each subcommand imports only what it needs."""

import asyncio

import click

from gitmcp import __version__
from gitmcp.command_line import run_command
from gitmcp.telemetry.logs import log_to_stderr
from gitmcp.telemetry.tracing import tracing
from gitmcp_operator.settings import OperatorSettings


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="gitmcp-operator")
def operator() -> None:
    """The cluster's side of GitMCP Platform. The Helm chart runs each of these."""
    log_to_stderr()


@operator.command()
def run() -> None:
    """Reconcile GitMcpRepos and GitMcpTenants."""
    from gitmcp_operator.main import run_operator

    with tracing("gitmcp-operator"):
        asyncio.run(run_operator(OperatorSettings.load()))


@operator.command()
def index() -> None:
    """Make one snapshot, as an index Job."""
    from gitmcp_operator.jobs.entrypoint import index

    with tracing("gitmcp-index"):
        index(OperatorSettings.load())


@operator.command()
def apply_crds() -> None:
    """Create or update the CRDs."""
    from gitmcp_operator.helm_hooks import apply_crds

    asyncio.run(apply_crds())


@operator.command()
def release() -> None:
    """Remove finalizers, Jobs and the Lease after an uninstall."""
    from gitmcp_operator.helm_hooks import release

    asyncio.run(release(OperatorSettings.load()))


def main() -> None:
    run_command(operator, "gitmcp-operator")

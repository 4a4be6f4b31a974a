"""The settings that only the operator's commands have."""

from pathlib import Path

from pydantic import Field

from gitmcp.settings import Duration, Settings


class OperatorSettings(Settings):
    """The shared settings, and the operator's own."""

    namespace: str = "gitmcp"
    """Where Jobs, the Lease and on-demand resources live."""
    release: str = "gitmcp"
    deployment: str = ""
    """The operator's own Deployment, which owns its Jobs."""
    pod_name: str = ""
    max_jobs: int = Field(default=4, ge=1)
    job_template: Path = Path("/etc/gitmcp/job/job.yaml")
    lease_duration: Duration = "15s"
    idle_after: Duration = "1h"
    """A snapshot that nobody has called for this long gives up its memory in the store."""
    termination_log: Path = Path("/dev/termination-log")

"""Where a run finds other people's repositories, all outside the project."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

_IDENTITY = "-c", "user.name=Bench", "-c", "user.email=bench@example.com"


def git(folder: Path, *arguments: str | Path) -> str:
    command = ["git", "-C", folder, *_IDENTITY, "-c", "commit.gpgsign=false", *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.decode()


@dataclass(frozen=True)
class Workspace:
    clones: Path
    peer: Path
    labels: Path | None
    scratch: Path

    def clone(self, repository: str) -> Path:
        folder = self.clones / repository.partition("/")[2]
        if not folder.exists():
            self.clones.mkdir(parents=True, exist_ok=True)
            host = os.environ.get("GITMCP_GITHUB_URL", "https://github.com")
            git(self.clones, "clone", "--quiet", f"{host}/{repository}.git", folder)
        return folder

    def checkout(self, repository: str, commit: str, purpose: str = "read") -> Path:
        """A repository of the run's own, whose default branch is at the commit."""
        folder = self.scratch / purpose / commit[:12] / repository.partition("/")[2]
        if not folder.exists():
            source = self.clone(repository)
            git(self.scratch, "clone", "--quiet", "--shared", "--no-checkout", source, folder)
            git(folder, "checkout", "--quiet", "-B", "bench", commit)
        return folder

    def bare(self, repository: str, commit: str) -> Path:
        """The same without a work tree, which a clone that lacks its largest files cannot have."""
        folder = self.scratch / "bare" / commit[:12] / repository.partition("/")[2]
        if not folder.exists():
            git(
                self.scratch,
                "clone",
                "--quiet",
                "--shared",
                "--bare",
                self.clone(repository),
                folder,
            )
            git(folder, "update-ref", "HEAD", commit)
        return folder

"""How a call ends."""

from dataclasses import dataclass, field
from typing import Any

from gitmcp.errors import GitMcpError
from gitmcp.replies.reply import Citation


@dataclass(frozen=True)
class ToolResult:
    """A reply or an error, as the client gets it."""

    text: str
    failed: bool = False
    paths: tuple[str, ...] = ()
    extra: dict[str, Any] = field(default_factory=dict)
    citations: tuple[Citation, ...] = ()


class UnknownTool(GitMcpError):
    """The endpoint has no tool of that name."""

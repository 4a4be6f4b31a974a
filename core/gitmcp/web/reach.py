"""The first release's path of a name that tools copied from its example import."""

from gitmcp.web.url_policy import authority_of

__all__ = ["authority_of"]

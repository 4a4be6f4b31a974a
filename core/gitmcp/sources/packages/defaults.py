"""Each ecosystem's public registry, as the package URL library knows it."""

from functools import cache
from urllib.parse import urlsplit

from gitmcp.projects.dependency import Ecosystem


@cache
def default_registry(ecosystem: Ecosystem) -> str:
    from packageurl.contrib import purl2url

    if ecosystem == "pypi":
        return f"https://{urlsplit(purl2url.get_repo_url('pkg:pypi/a')).netloc}/simple"
    purl = f"pkg:{'golang/a.b' if ecosystem == 'go' else ecosystem}/a@1"
    host = urlsplit(purl2url.get_download_url(purl)).netloc
    return f"https://index.{host}" if ecosystem == "cargo" else f"https://{host}"


def is_default(ecosystem: Ecosystem, registry: str) -> bool:
    """A lock file that names the public registry means whichever mirror of it the user has."""
    place = registry.partition("://")[2].rstrip("/")
    if not place:
        return not registry
    public = default_registry(ecosystem).partition("://")[2]
    if ecosystem == "cargo":
        return place in (public, f"github.com/rust-lang/{public.removeprefix('index.')}-index")
    # Yarn and old Pipfiles reach it under their own names.
    labels = place.partition("/")[0].split(".")
    return place == public or labels[-2:-1] == ["yarnpkg"] or labels[:2] == ["pypi", "python"]


def is_default_file(url: str) -> bool:
    """A `pylock.toml` may name no index, and only the public one's file host."""
    return url.partition("://")[2].partition("/")[0].split(".")[-2:-1] == ["pythonhosted"]

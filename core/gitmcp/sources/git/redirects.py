"""Following a git server's redirect, which git itself could not keep to one host.

Git does the asking, so that its credential helpers, proxies and certificates apply.
"""

import re
from urllib.parse import urljoin, urlsplit

from gitmcp.errors import AuthenticationFailed, SourceUnreachable
from gitmcp.sources.credentials import GitCredential
from gitmcp.sources.git.git_process import LONGEST_LISTING, Git, GitFailed, git_for
from gitmcp.text.git_urls import host_of, without_credentials

_DISCOVERY = "/info/refs"
_LOCATION = re.compile(r"<= Recv header: location: *(\S+)", re.IGNORECASE)
_MAX_REDIRECTS = 5


def is_redirect(printed: str) -> bool:
    return re.search(r"returned error: 30[12378]", printed) is not None


def moved_within_host(url: str, credential: GitCredential, pinned: str = "") -> str:
    """Where a repository that was renamed, or named without `.git`, really is."""
    current = url
    with git_for(url, credential, pinned) as git:
        for _ in range(_MAX_REDIRECTS):
            location = _redirect_from(current, git)
            if location is None:
                return current
            current = _followed(current, location, url)
    raise SourceUnreachable(f"Source unreachable: {url} redirects in a loop. Check the URL.")


def _redirect_from(url: str, git: Git) -> str | None:
    try:
        git.showing_headers().run("ls-remote", "--", url, "HEAD", timeout=LONGEST_LISTING)
    except GitFailed as failure:
        if is_redirect(str(failure)) and (locations := _LOCATION.findall(str(failure))):
            return str(locations[-1])
    return None


def _followed(current: str, location: str, origin: str) -> str:
    try:
        target = urlsplit(without_credentials(urljoin(current.rstrip("/") + _DISCOVERY, location)))
        same_host = host_of(target.geturl()) == host_of(origin)
    except ValueError:
        raise SourceUnreachable(
            f"Source unreachable: {origin} redirects to no valid URL. Check the URL."
        ) from None
    if not same_host or target.scheme not in (urlsplit(current).scheme, "https"):
        place = re.sub(r"[^\w.:/-]", "", f"{target.scheme}://{target.netloc}")[:100]
        raise SourceUnreachable(
            f"Source unreachable: {origin} redirects to another host, {place}. "
            "If you trust it, use its URL."
        )
    if not target.path.endswith(_DISCOVERY):
        raise AuthenticationFailed(
            f"No access to {origin}: it redirects to a web page, such as a login. "
            "Check the URL and the credential."
        )
    return f"{target.scheme}://{target.netloc}{target.path.removesuffix(_DISCOVERY)}"

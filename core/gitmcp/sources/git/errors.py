"""From what git printed to an error that says what to do."""

import re

from gitmcp.errors import (
    AuthenticationFailed,
    GitMcpError,
    RefNotFound,
    RepositoryNotFound,
    SourceUnreachable,
    StoreUnavailable,
)
from gitmcp.sources.credentials import AmbientCredential, Anonymous, GitCredential
from gitmcp.text.git_urls import without_credentials

# An error reaches a controller as text, by which it tells these causes.
THROTTLED = "its host is limiting downloads without a login"
ASKS_FOR_LOGIN = "it asks for a login"


def explain(printed: str, url: str, credential: GitCredential) -> GitMcpError:
    def says(pattern: str) -> bool:
        return re.search(pattern, printed, re.IGNORECASE) is not None

    if isinstance(credential, AmbientCredential):
        remedy = "check that `git ls-remote` opens it without a prompt"
    elif isinstance(credential, Anonymous):
        remedy = "declare it with a secretRef"
    else:
        remedy = "check that the credential is current and may read it"

    if says("No space left on device"):
        return StoreUnavailable(f"The disk filled up while fetching {url}. Free space in TMPDIR.")
    if says(r"cannot run ssh|ssh: (command )?not found"):
        return SourceUnreachable(
            f"Source unreachable: {url} needs the ssh program. Install it, or use an https URL."
        )
    if says("Host key verification failed"):
        return AuthenticationFailed(
            f"No access to {url}: its SSH host key is unknown or has changed. "
            "Put the right key in known_hosts."
        )
    if says("limiting some unauthenticated downloads"):
        return SourceUnreachable(f"Source unreachable: {url} ({THROTTLED}). Try again soon.")
    if says("IP allow list"):
        return AuthenticationFailed(
            f"No access to {url}: its organisation's IP allow list refuses this server. "
            "Have its address added or, for a public repository, use no credential."
        )
    # GitHub asks for a login whether a repository is private or absent.
    asked_for_login = says("could not read (Username|Password)|terminal prompts disabled")
    if says(
        r"not found|does not appear to be a git|not exported|is this a git repo|error: 404"
    ) or (asked_for_login and isinstance(credential, Anonymous | AmbientCredential)):
        cause = f" ({ASKS_FOR_LOGIN})" if asked_for_login else ""
        return RepositoryNotFound(
            f"No such repository, or no access to it: {url}{cause}. Check the name; "
            f"if it is private, {remedy}."
        )
    if asked_for_login or says("Authentication failed|Permission denied|error: 40[13]"):
        return AuthenticationFailed(
            f"No access to {url}: the login was refused. To fix this, {remedy}."
        )
    if says("not our ref|couldn't find remote ref|unadvertised object"):
        return RefNotFound(f"No such commit in {url}. It may have been force-pushed away.")
    return SourceUnreachable(
        f"Source unreachable: {url} ({cause_in(printed)}). Check the URL and the network."
    )


def cause_in(printed: str) -> str:
    # Lines from the remote are a stranger's words, and are left out.
    asides = ("remote:", "warning:", "hint:")
    lines = [line for line in printed.splitlines() if line and not line.lower().startswith(asides)]
    cause = re.sub(
        r"^(fatal|error|ssh): (unable to access '.*?': )?", "", lines[0] if lines else ""
    )
    return without_credentials(cause)[:200].strip(". ") or "git gave no cause"

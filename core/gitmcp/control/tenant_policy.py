"""What a tenant's rules let it have. Whoever runs `serve` is trusted; a tenant is not."""

from gitmcp.errors import GitMcpError, HostNotAllowed, PrivateInAnonymousTenant
from gitmcp.resources.repo import RepoSpec
from gitmcp.resources.tenant import TenantSpec
from gitmcp.settings import Settings
from gitmcp.text.git_urls import PLAIN_GIT_URL, host_of
from gitmcp.text.wildcards import host_matches


def policy_violation(spec: RepoSpec, tenant: TenantSpec, settings: Settings) -> GitMcpError | None:
    """Why a cluster will not serve this repository for this tenant."""
    if spec.secret_ref and tenant.auth.anonymous and not tenant.auth.allow_private:
        return PrivateInAnonymousTenant(
            "The tenant is anonymous, so anyone could read what this secretRef opens. "
            "Move the repository to a tenant with keys, or set the tenant's auth.allowPrivate."
        )
    if spec.package:
        return None  # Each host is checked as it is reached.
    if spec.url and not PLAIN_GIT_URL.fullmatch(spec.url):
        return HostNotAllowed("spec.url must be a plain https or ssh URL of a git repository.")
    if spec.site:
        field, allowed = "urlFetch.allow", tenant.url_fetch.allow
    else:
        field, allowed = "gitHosts", tenant.git_hosts or [host_of(settings.github_url)]
    try:
        host = host_of(spec.site or spec.url or settings.github_url)
    except ValueError:
        return HostNotAllowed("The URL's host or port is not valid. Correct it.")
    if not host_matches(host, allowed):
        return HostNotAllowed(
            f"The tenant may not read from {host}. Ask for it to be added to its spec.{field}."
        )
    return None

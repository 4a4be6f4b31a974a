"""The rules for packages, the same in `serve`, in `mcp` and in the operator.

Each is served as a repository that was added on demand, so it shares their lifecycle.
"""

from collections.abc import Iterable

from gitmcp.catalog.memory import Catalog
from gitmcp.catalog.records import RepoRecord
from gitmcp.errors import (
    GitMcpError,
    PackageNotAllowed,
    PrivateInAnonymousTenant,
    RepositoryLimitReached,
)
from gitmcp.resources.package import Package
from gitmcp.resources.repo import RepoSpec
from gitmcp.resources.tenant import TenantSpec
from gitmcp.settings import Settings
from gitmcp.text.git_urls import host_of
from gitmcp.text.wildcards import matches

_INTERVAL = "6h"
"""Only a manual that was out of reach is ever looked for again."""


def spec_for(package: Package, tenant: TenantSpec) -> RepoSpec:
    return RepoSpec(
        repository=package.repository,
        package=package,
        secret_ref=tenant.packages.secret_ref,
        interval=_INTERVAL,
    )


def hosts_for(tenant: TenantSpec, settings: Settings) -> list[str]:
    return tenant.git_hosts or [host_of(settings.github_url)]


def refusal(package: Package, tenant: TenantSpec) -> GitMcpError | None:
    rules = tenant.packages
    if not rules.enabled:
        return PackageNotAllowed(
            "This tenant serves no packages. Ask for its spec.packages.enabled to be set."
        )
    if not any(
        matches(n, rules.allow) for n in (package.name, f"{package.ecosystem}:{package.name}")
    ):
        return PackageNotAllowed(
            f"This tenant does not serve {package.label}. "
            "Ask for it to be added to its spec.packages.allow."
        )
    if rules.secret_ref and tenant.auth.anonymous and not tenant.auth.allow_private:
        return PrivateInAnonymousTenant(
            "The tenant is anonymous, so anyone could read what its packages.secretRef opens. "
            "Give the tenant keys, or set its auth.allowPrivate."
        )
    return None


def limit_error(tenant: TenantSpec, records: Iterable[RepoRecord]) -> GitMcpError | None:
    """Failed ones keep no place, but are bounded too."""
    states = [record.state for record in records if record.is_dependency]
    limit = tenant.packages.max
    if len(states) - states.count("failed") < limit and len(states) < 2 * limit + 10:
        return None
    return RepositoryLimitReached(
        f"This tenant already keeps its limit of {limit} packages. "
        "Ask for its spec.packages.max to be raised."
    )


def spec_to_add(package: Package, tenant: str, catalog: Catalog) -> RepoSpec | None:
    """None if it is there already, or the tenant's rules do not grant it."""
    rules = catalog.tenants[tenant].spec
    if catalog.repo(tenant, package.repository) or refusal(package, rules):
        return None
    return None if limit_error(rules, catalog.repos(tenant)) else spec_for(package, rules)


def is_outdated(spec: RepoSpec, tenant: TenantSpec) -> GitMcpError | None:
    """Why a package that was added is served no longer."""
    assert spec.package is not None
    if spec.secret_ref != tenant.packages.secret_ref:
        return PackageNotAllowed("The tenant's packages.secretRef has changed since it was read.")
    return refusal(spec.package, tenant)

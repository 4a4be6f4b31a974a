"""The URLs that we hand out."""

from gitmcp.resources.common import DEFAULT_TENANT


def tenant_url(base: str, tenant: str) -> str:
    return base if tenant == DEFAULT_TENANT else f"{base}/t/{tenant}"


def endpoint_url(base: str, tenant: str, repository: str) -> str:
    return f"{tenant_url(base, tenant)}/{repository}"

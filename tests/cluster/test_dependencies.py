"""`spec.dependencies` in a cluster: Jobs index each package once, within the tenant's rules."""

import pytest

from cluster.platform import (
    API,
    NAMESPACE,
    installed,
    repo_manifest,
    secret_manifest,
    tenant_manifest,
)
from standins.registry import Registry
from support.projects import npm_lock, pinned
from support.tenancy import key_entry

KEY = "the-key"


def declare_tenant(platform, **packages):
    spec = {"auth": {"apiKeys": [key_entry("ci", KEY)]}, "limits": {"requestsPerMinute": 100_000}}
    rules = {"enabled": True, "allow": ["kit", "npm:@acme/*"], "secretRef": {"name": "login"}}
    platform.cluster.apply(tenant_manifest("team", packages=rules | packages, **spec))


def package_resources(platform):
    listed = platform.kubelet.api.get(f"{API}/namespaces/{NAMESPACE}/gitmcprepos").json()["items"]
    return sorted(each["spec"]["package"]["name"] for each in listed)


def answer(platform, repository, **arguments):
    def settled():
        result = platform.client(f"t/team/acme/{repository}", KEY).search("retries", **arguments)
        return "Still indexing" not in result.text and result.text

    return platform.wait(settled, f"an answer to {arguments}")


@pytest.mark.timeout(900)
def test_a_repository_answers_for_its_locked_packages(tmp_path):
    with Registry() as public, Registry("Bearer word") as private:
        registries = {"pypi": f"{public.url}/simple", "npm": f"{private.url}/npm"}
        with installed(tmp_path, registries=registries) as platform:
            declare(platform, public, private)
            platform.wait(lambda: package_resources(platform) == ["kit"], "the direct dependency")

            for repository in "shop", "till":
                assert "`docs/a.md:1-3` @1.0" in answer(platform, repository, package="kit")
            assert "Retries in private" in answer(platform, "shop", package="@acme/deep")
            assert "spec.packages.allow" in answer(platform, "shop", package="banned")
            assert package_resources(platform) == ["@acme/deep", "kit"]
            assert len(platform.index_runs("on-demand")) == 2
            assert public.paths == ["/simple/kit/", "/files/kit-1.0-py3-none-any.whl"]
            assert not any("Authorization" in request.headers for request in public.requests)

            package = {"ecosystem": "pypi", "name": "banned", "version": "1.0"}
            platform.cluster.apply(repo_manifest("own", "team", package=package))
            platform.wait_for_reason("own", "InvalidInput", "team")

            declare_tenant(platform, allow=["kit"])
            platform.wait(lambda: package_resources(platform) == ["kit"], "the rule to apply")
            assert "spec.packages.allow" in answer(platform, "shop", package="@acme/deep")
            platform.wait(lambda: len(platform.snapshots()) == 3, "its snapshot to go")


def declare(platform, public, private):
    github = platform.github
    files = {"pyproject.toml": '[project]\nname = "kit"\n', "docs/a.md": "# Retries\n\nThree.\n"}
    github.create("acme/kit").commit(files, "v1.0")
    digest = public.wheel("kit", "1.0", {"kit.py": ""}, f"{github.url}/acme/kit")
    integrity = private.npm("@acme/deep", "1.0.0", {"README.md": "# Retries in private\n"})
    locks = {
        "requirements.txt": pinned("kit", "1.0", digest) + pinned("banned", "1.0"),
        "package-lock.json": npm_lock(
            {"@acme/deep": {"version": "1.0.0", "integrity": integrity}}, ["none"]
        ),
    }
    platform.cluster.create_namespace("team")
    platform.cluster.apply(secret_manifest("login", NAMESPACE, hosts=private.host, token="word"))
    declare_tenant(platform)
    for name in "shop", "till":
        source = github.create(f"acme/{name}", locks)
        platform.cluster.apply(repo_manifest(name, "team", dependencies=True))
        platform.wait_until_served(f"acme/{name}", source.head, "team", KEY)

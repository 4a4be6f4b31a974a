"""What a cluster lets a tenant name."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmcp.control.tenant_policy import policy_violation
from gitmcp.resources.repo import RepoSpec
from gitmcp.resources.tenant import TenantSpec
from gitmcp.settings import Settings
from gitmcp.text.wildcards import matches

TENANT = TenantSpec(git_hosts=["git.example.com", "*.corp.example:2222"])


def refusal(url, tenant=TENANT):
    problem = policy_violation(RepoSpec(repository="a/b", url=url), tenant, Settings())
    return problem and problem.reason


@pytest.mark.parametrize(
    "url",
    [
        "https://git.example.com/a/b.git",
        "https://GIT.example.com:8443/group/sub/b",
        "git@git.example.com:a/b.git",
        "ssh://git@scm.corp.example:2222/~me/b.git",
    ],
)
def test_an_allowed_host_is_read(url):
    assert refusal(url) is None


@pytest.mark.parametrize(
    "url",
    [
        "http://git.example.com/a/b.git",
        "git://git.example.com/a/b.git",
        "/srv/git/b",
        "file:///srv/git/b",
        "https://git.example.com.other.example/a/b",
        "https://git.example.com@other.example/a/b",
        "https://other.example\\@git.example.com/a/b",
        "https://other.example#@git.example.com/a/b",
        "ssh://-oProxyCommand=x@git.example.com/a/b",
        "git@git.example.com:-a/b",
        "ssh://git@scm.corp.example/a/b",
        "https://git.example.com:99999/a/b",
        "https://git.example.com/a/b\n",
        None,
    ],
)
def test_anything_else_is_refused(url):
    assert refusal(url) == "HostNotAllowed"


def test_with_no_hosts_listed_only_the_platforms_github_is_read():
    assert refusal(None, TenantSpec()) is None
    assert refusal("https://git.example.com/a/b", TenantSpec()) == "HostNotAllowed"


@given(st.text("ab/", max_size=8), st.text("aB/*", max_size=6))
def test_a_pattern_means_what_the_regular_expression_does(name, pattern):
    expected = re.fullmatch(pattern.replace("*", ".*"), name, re.IGNORECASE) is not None
    assert matches(name, [pattern]) == expected

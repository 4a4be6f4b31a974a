"""What fetching one package may reach, and which credential goes where."""

import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase

import httpx

from gitmcp import durations
from gitmcp.errors import (
    AuthenticationFailed,
    PackageNotFound,
    PageTooLarge,
    RepositoryTooLarge,
    SourceUnreachable,
    UrlBlocked,
)
from gitmcp.resources.package import Release
from gitmcp.settings import Settings
from gitmcp.sources.credentials import (
    TOKEN_USER,
    AmbientCredential,
    Anonymous,
    GitCredential,
    Password,
    RegistryLogin,
)
from gitmcp.sources.git.git_process import GitFailed, git_for
from gitmcp.sources.git.repository import RemoteRepository
from gitmcp.sources.packages.defaults import default_registry, is_default
from gitmcp.sources.packages.user_settings import basic, place_of, read_user_settings
from gitmcp.text.fencing import inline
from gitmcp.text.git_urls import PLAIN_GIT_URL, host_of
from gitmcp.text.wildcards import host_matches
from gitmcp.web.fetcher import Download, Fetched, Fetcher
from gitmcp.web.private_addresses import is_loopback
from gitmcp.web.url_policy import UrlPolicy, resolve

DIRECT = "direct"
"""In place of a registry, for a Go module that is read from its repository."""


class Access:
    """`hosts` are those that a lock file or metadata may name."""

    def __init__(
        self,
        release: Release,
        credential: GitCredential,
        settings: Settings,
        hosts: Sequence[str],
        resolver: Callable[[str], list[str]] = resolve,
    ) -> None:
        self._release, self._credential, self._settings = release, credential, settings
        self._hosts = hosts
        self._user = user = read_user_settings(
            release.ecosystem, getattr(settings, f"{release.ecosystem}_registry")
        )
        if not isinstance(credential, AmbientCredential):
            user.logins, user.machines = {}, {}
        self.registry = self._one_registry()
        own = *user.registries, default_registry(release.ecosystem) if not user.default else ""
        self._own = {*map(host_of, filter(None, own)), *(p.partition("/")[0] for p in user.logins)}
        trusted = *self._own, *user.machines, host_of(settings.github_url)
        self._policy = UrlPolicy(["*"], settings.private_ranges, trusted, resolver=resolver)

    def _one_registry(self) -> str:
        """A miss there is never tried elsewhere, since the name may be private."""
        release, user = self._release, self._user
        depth = release.name.split("/")
        if any(fnmatchcase("/".join(depth[: p.count("/") + 1]), p) for p in user.private):
            return DIRECT
        locked = "" if is_default(release.ecosystem, release.registry) else release.registry
        chosen = user.scopes.get(depth[0]) or locked or user.default
        return (chosen or default_registry(release.ecosystem)).removeprefix("sparse+").rstrip("/")

    def from_registry(self, path: str, accept: str = "*/*") -> Fetched:
        if not re.match("https?://", self.registry):
            raise SourceUnreachable(
                f"{self._release.label} is from {inline(self.registry, 100)}, which is not a "
                "registry that can be read over HTTP. Install the package, and it is read there."
            )
        return self.named_by_stranger(f"{self.registry}/{path}", accept)

    def named_by_stranger(self, url: str, accept: str = "*/*") -> Fetched:
        if (host := _host(url)) not in self._own:
            self._check_host(host)
        return self._get(url, accept, is_vouched_for=False)

    def named_by_registry(self, url: str) -> Fetched:
        """A registry may keep its files on any public host."""
        return self._get(url, "*/*", is_vouched_for=True)

    def _get(self, url: str, accept: str, *, is_vouched_for: bool) -> Fetched:
        settings, host, label = self._settings, inline(_host(url), 80), self._release.label
        limit = settings.max_package_mb
        download = Download(limit * 1_000_000, self.authorization, tuple(self._user.ca_files))
        deadline = time.monotonic() + durations.seconds(settings.git_timeout)
        policy = self._policy
        # The public registries write their own links, and a company's cache may stand in for both.
        if is_vouched_for and self.registry == default_registry(self._release.ecosystem):
            policy = replace(policy, trusted=(*policy.trusted, _host(url)))
        try:
            with Fetcher(policy, download) as fetcher:
                address = httpx.URL(url).copy_with(fragment=None, userinfo=b"")
                fetched = fetcher.get(address, {"Accept": accept}, deadline)
        except httpx.InvalidURL:
            raise UrlBlocked(f"The address of {label} is not a valid URL.") from None
        except PageTooLarge:
            raise RepositoryTooLarge(
                f"{label} is larger than {limit} MB. Install it, or raise GITMCP_MAX_PACKAGE_MB."
            ) from None
        if fetched.status in (404, 410):
            raise PackageNotFound(
                f"{host} does not have {label}, and no other registry is asked. "
                "Check the name, the version and your registry settings."
            )
        if fetched.status in (401, 403):
            is_users = isinstance(self._credential, AmbientCredential)
            where = "your own registry settings" if is_users else "the tenant's packages.secretRef"
            raise AuthenticationFailed(
                f"{host} refused to give {label} (HTTP {fetched.status}). "
                f"Check the login for that host in {where}."
            )
        if fetched.status != 200:
            raise SourceUnreachable(
                f"Source unreachable: {host} answered HTTP {fetched.status}. Try again later."
            )
        return fetched

    def authorization(self, url: httpx.URL) -> str:
        """A registry's login also opens its files, which may lie at other paths of its host."""
        user, host = self._user, host_of(str(url))
        is_chosen_plain = any(r.startswith("http:") and host_of(r) == host for r in user.registries)
        if url.scheme != "https" and not (is_chosen_plain or is_loopback(url.host)):
            return ""
        if login := self._tenants_login(host):
            if login.username:
                return basic(login.username, login.password)
            ecosystem = self._release.ecosystem
            forms = {"npm": f"Bearer {login.password}", "cargo": login.password}
            return forms.get(ecosystem) or basic("__token__", login.password)
        is_registrys = "://" in self.registry and host_of(self.registry) == host
        for place in map(place_of, (str(url), *[self.registry] * is_registrys)):
            if fitting := [prefix for prefix in user.logins if place.startswith(prefix)]:
                return user.logins[max(fitting, key=len)]
        return user.machines.get(url.host, "")

    def repository(self, url: str, timeout: float) -> RemoteRepository:
        """Git itself sends the user's credentials only to the hosts that they are for."""
        credential, pinned = self._credential, ""
        if not PLAIN_GIT_URL.fullmatch(re.sub("^http:", "https:", url)):
            raise UrlBlocked(f"{inline(url, 100)} is not a plain https or ssh URL of a repository.")
        self._check_host(host := _host(url))
        web = httpx.URL(url if url.startswith("http") else f"https://{host}")
        if host not in self._policy.trusted and not self._is_rewritten(url):
            addresses = ",".join(f"[{a}]" if ":" in a else a for a in self._policy.addresses(web))
            pinned = f"{web.host}:{web.port or (80 if web.scheme == 'http' else 443)}:{addresses}"
        login = self._tenants_login(host)
        if login and (web.scheme == "https" or is_loopback(web.host)):
            credential = Password(login.username or TOKEN_USER, login.password)
        elif not isinstance(credential, AmbientCredential):
            credential = Anonymous()
        return RemoteRepository(
            url, credential, timeout, self._settings.max_fetch_mb * 1_000_000, pinned
        )

    @property
    def has_ssh(self) -> bool:
        return isinstance(self._credential, AmbientCredential)

    def _is_rewritten(self, url: str) -> bool:
        """By the user's own `insteadOf`, which then chooses the host."""
        if isinstance(self._credential, AmbientCredential):
            with suppress(GitFailed), git_for(url, self._credential) as git:
                real = git.run("ls-remote", "--get-url", "--", url, timeout=10).decode().strip()
                return real.startswith(("/", "file:")) or _host(real) != _host(url)
        return False

    def _tenants_login(self, host: str) -> RegistryLogin | None:
        login = self._credential
        is_for_host = isinstance(login, RegistryLogin) and host in re.split(
            r"[\s,]+", login.hosts.lower()
        )
        return login if is_for_host and isinstance(login, RegistryLogin) else None

    def _check_host(self, host: str) -> None:
        if not host_matches(host, self._hosts):
            raise UrlBlocked(
                f"The tenant may not read from {inline(host, 80)}. "
                "Ask for it to be added to its spec.gitHosts."
            )


def _host(url: str) -> str:
    try:
        return host_of(url)
    except ValueError:
        raise UrlBlocked(f"{inline(url, 100)} is not a valid URL.") from None

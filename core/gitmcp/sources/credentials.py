"""The ways to prove who we are to a git host."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Self

from gitmcp.errors import InvalidSecret


@dataclass(frozen=True)
class Anonymous:
    """No credential at all."""


@dataclass(frozen=True)
class AmbientCredential:
    """The git configuration, credential helpers and SSH agent of whoever runs the server."""

    ambient: bool = True


@dataclass(frozen=True)
class Password:
    """A user name with a password or token, for HTTP."""

    username: str
    password: str = field(repr=False)


@dataclass(frozen=True)
class PlatformToken(Password):
    """Borrowed for a public repository, while GitHub throttles anonymous git."""


@dataclass(frozen=True)
class SshKey:
    """A private key, and the host keys to trust."""

    identity: str = field(repr=False)
    known_hosts: str


@dataclass(frozen=True)
class GitHubApp:
    """An App's key, from which tokens are minted."""

    app_id: str
    private_key: str = field(repr=False)
    installation_id: str = ""


@dataclass(frozen=True)
class RegistryLogin:
    """A tenant's credential for packages, and the only hosts that may be sent it."""

    hosts: str
    username: str
    password: str = field(repr=False)

    @classmethod
    def from_secret(cls, name: str, secret: Mapping[str, str]) -> Self:
        hosts, username, token, password = (
            secret.get(key, "").strip() for key in ("hosts", "username", "token", "password")
        )
        if not hosts or not (token or password):
            raise InvalidSecret(
                f"The Secret {name} needs hosts, which lists the registries that it is for, and "
                "token, or username and password."
            )
        return cls(hosts, username, token or password)


GitCredential = Anonymous | AmbientCredential | Password | SshKey | RegistryLogin
Credential = GitCredential | GitHubApp

TOKEN_USER = "x-access-token"


def from_secret(name: str, secret: Mapping[str, str]) -> Credential:
    """Reads the keys that Flux uses, so that one Secret can serve both."""
    # `echo` and editors leave line ends that are no part of a credential.
    values = {key: value.replace("\r\n", "\n").strip() for key, value in secret.items()}

    def needed(key: str, beside: str) -> str:
        if not values.get(key):
            raise InvalidSecret(f"The Secret {name} has {beside} but no {key}. Add it.")
        return values[key]

    if values.get("githubAppID"):
        key = needed("githubAppPrivateKey", "githubAppID")
        return GitHubApp(values["githubAppID"], key, values.get("githubAppInstallationID", ""))
    if identity := values.get("identity") or values.get("ssh-privatekey"):
        return SshKey(identity + "\n", needed("known_hosts", "an SSH key") + "\n")
    if token := values.get("token") or values.get("password"):
        return Password(values.get("username") or TOKEN_USER, token)
    raise InvalidSecret(
        f"The Secret {name} holds no credential. Give it token; username and password; "
        "identity and known_hosts; or githubAppID and githubAppPrivateKey."
    )


def encode_credential(credential: GitCredential) -> str:
    return json.dumps(asdict(credential))


def decode_credential(stored: str) -> GitCredential:
    fields = json.loads(stored or "{}")
    if not fields or "ambient" in fields:
        return AmbientCredential() if fields else Anonymous()
    if "hosts" in fields:
        return RegistryLogin(**fields)
    return SshKey(**fields) if "identity" in fields else Password(**fields)

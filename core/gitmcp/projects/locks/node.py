"""What the lock files of npm, pnpm, Yarn and Bun have in common."""

import base64
import binascii
import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote

from gitmcp.projects.dependency import Dependency
from gitmcp.projects.files import File, Unreadable
from gitmcp.projects.manifests import EXACT_SEMVER, node_requirements, only_peers

_SHORTHANDS = {"github": "github.com", "gitlab": "gitlab.com", "bitbucket": "bitbucket.org"}
_GITHUB_ARCHIVE = re.compile(r"https://codeload\.github\.com/([^/]+/[^/]+)/tar\.gz/(\w+)")
_LOCAL = re.compile(r"(?:file|link|portal|workspace):(?://)?([^#]*?)(?:(?:#|::).*)?")


def split_name(written: str) -> tuple[str, str]:
    """`@scope/name@rest`, at the `@` that follows the name."""
    name, _, rest = written[1:].partition("@")
    return written[:1] + name, rest


def located(found: Dependency, place: str, lock: File) -> Dependency:
    """Takes in where a lock says that the package is from."""
    if archive := _GITHUB_ARCHIVE.fullmatch(place):
        place = f"github:{archive[1]}#{archive[2]}"
    address, _, fragment = place.partition("#")
    kind, _, rest = address.partition(":")
    if local := _LOCAL.fullmatch(place):
        found.path = lock.from_root(unquote(local[1]))
    elif kind in _SHORTHANDS or kind.startswith(("git", "ssh")) or address.endswith(".git"):
        hosted = f"https://{_SHORTHANDS[kind]}/{rest}" if kind in _SHORTHANDS else ""
        found.git, found.hashes = hosted or address.removeprefix("git+"), []
        for part in re.split("&|::", fragment):
            if part.startswith(("path:", "workspace=")):
                found.folder = part[5:].strip("/") if part[0] == "p" else found.folder
            elif part:
                found.ref = part.removeprefix("commit=")
    elif place:
        registry, is_usual, _ = unquote(address).partition(f"/{found.name}/-/")
        found.registry, found.url = (registry, "") if is_usual else ("", address)
        if not found.hashes and re.fullmatch("[0-9a-f]{40}", fragment):
            found.hashes = [f"sha1:{fragment}"]
    return found


def hashes_in(integrity: str) -> list[str]:
    """The strongest of a Subresource Integrity value."""
    found = []
    for kind, digest in re.findall(r"(sha\d+)-([\w+/=]+)", integrity):
        with suppress(binascii.Error):
            found.append(f"{kind}:{base64.b64decode(digest).hex()}")
    return sorted(found, key=len)[-1:]


def declared(manifest: File) -> Iterator[Dependency]:
    peers = only_peers(manifest)
    for alias, wanted in node_requirements(manifest).items():
        name = alias
        if wanted.startswith("npm:"):
            name, wanted = split_name(wanted[4:])
        found = Dependency("npm", name).used([(manifest.folder, alias)])
        if re.fullmatch(r"\w[\w.-]*/[\w.-]+(#.*)?", wanted):
            wanted = f"github:{wanted}"
        found.wanted = "" if alias in peers or ":" in wanted else wanted
        if EXACT_SEMVER.fullmatch(wanted.lstrip("=v")):
            found.version = wanted.lstrip("=v")
        elif ":" in wanted and not wanted.startswith(("workspace:", "catalog:")):
            located(found, wanted, manifest)
        else:
            found.locked = False
        yield found


def registries_beside(lock: File) -> dict[str, str]:
    """By scope, and under `npm` for the rest. Only addresses are taken from a project's files."""
    found: dict[str, str] = {}
    if npmrc := lock.beside(".npmrc"):
        found |= re.findall(r"(?m)^\s*(?:(@[\w.-]+):)?registry\s*=\s*[\"']?([^\s\"']+)", npmrc.text)
    if yarnrc := lock.beside(".yarnrc"):
        found |= re.findall(r'(?m)^"?(?:(@[\w.-]+):)?registry"?\s+"?([^\s"]+)', yarnrc.text)
    if berry := lock.beside(".yarnrc.yml"):
        with berry.reading():
            data = berry.yaml()
            scopes = {f"@{scope}": each for scope, each in (data.get("npmScopes") or {}).items()}
            found |= {s: each.get("npmRegistryServer") for s, each in ({"": data} | scopes).items()}
    if bunfig := lock.beside("bunfig.toml"):
        with bunfig.reading():
            data = bunfig.toml().get("install", {})
            scopes = {
                f"@{scope.lstrip('@')}": each for scope, each in data.get("scopes", {}).items()
            }
            for scope, each in ({"": data.get("registry")} | scopes).items():
                found[scope] = each.get("url", "") if isinstance(each, dict) else each
    if not all(isinstance(url or "", str) for url in found.values()):
        raise Unreadable(lock.path, "a registry in the settings beside it is not a URL")
    return {f"npm:{scope}".rstrip(":"): url for scope, url in found.items() if url}

"""The registries and logins that the user has given pip, uv, npm, Go and Cargo.

Only the home folder, the system's files and the environment are read, and never a project's.
"""

import base64
import configparser
import netrc
import os
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from gitmcp.errors import InvalidInput
from gitmcp.projects.dependency import Ecosystem
from gitmcp.text.decoding import decode
from gitmcp.text.git_urls import host_of, without_credentials


def basic(username: str, password: str) -> str:
    return f"Basic {base64.b64encode(f'{username}:{password}'.encode()).decode()}"


def place_of(url: str) -> str:
    """The host and path by which registries and logins are matched."""
    url = url if "://" in url else f"https:{url}"
    return f"{host_of(url)}{urlsplit(url).path.rstrip('/')}/"


@dataclass
class UserSettings:
    """Those of one ecosystem."""

    default: str = ""
    scopes: dict[str, str] = field(default_factory=dict)
    registries: list[str] = field(default_factory=list)
    """All that the user names, whether or not one is the default."""
    logins: dict[str, str] = field(default_factory=dict, repr=False)
    """From a place to the value of its `Authorization` header."""
    machines: dict[str, str] = field(default_factory=dict, repr=False)
    """The same from `.netrc`, by host name."""
    private: list[str] = field(default_factory=list)
    """Patterns for the Go modules that no proxy may hear of."""
    ca_files: list[str] = field(default_factory=list)

    def add(self, url: str | None, *, is_default: bool = False, login: str = "") -> str:
        """The first default stands."""
        if not url:
            return ""
        url = url.strip().removeprefix("sparse+")
        parts, plain = urlsplit(url), without_credentials(url).rstrip("/")
        if parts.username:
            login = basic(unquote(parts.username), unquote(parts.password or ""))
        if parts.scheme in ("http", "https"):
            self.registries.append(plain)
            if login:
                self.logins.setdefault(place_of(plain), login)
        self.default = self.default or (plain if is_default else "")
        return plain


def read_user_settings(
    ecosystem: Ecosystem, chosen: str | None, variables: Mapping[str, str] = os.environ
) -> UserSettings:
    """`chosen` is our own setting, which goes before theirs."""
    found, home = UserSettings(), Path(variables.get("HOME") or Path.home())
    config = Path(variables.get("XDG_CONFIG_HOME") or home / ".config")
    read = {"pypi": _python, "npm": _npm, "go": _go, "cargo": _cargo}[ecosystem]
    try:
        found.add(chosen, is_default=True)
        read(found, variables, home, config)
    except (ValueError, TypeError, AttributeError, configparser.Error) as error:
        # Going on without them could send a private name to the public registry.
        raise InvalidInput(
            f"Your {ecosystem} settings cannot be read ({type(error).__name__}). Correct them."
        ) from None
    with suppress(OSError, ValueError, netrc.NetrcParseError):
        machines = netrc.netrc(variables.get("NETRC") or home / ".netrc").hosts
        found.machines = {host: basic(user, word) for host, (user, _, word) in machines.items()}
    return found


def _python(found: UserSettings, variables: Mapping[str, str], home: Path, config: Path) -> None:
    for name in "PIP_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL":
        _add_index(found, variables.get(name, ""), variables, is_default=True)
    for name in "PIP_EXTRA_INDEX_URL", "UV_INDEX", "UV_EXTRA_INDEX_URL":
        for written in variables.get(name, "").split():
            _add_index(found, written, variables)
    pip, named = configparser.RawConfigParser(strict=False), variables.get("PIP_CONFIG_FILE", "")
    folders = [Path("/etc"), Path("/etc/xdg/pip"), home / ".pip", config / "pip"]
    files = [folder / "pip.conf" for folder in [*folders, home / "Library/Application Support/pip"]]
    for file in [] if named == os.devnull else [*files, Path(named)]:
        pip.read_string(_text(file))
    for section in filter(pip.has_section, ("install", "download", "global")):
        options = {key.replace("_", "-"): value for key, value in pip[section].items()}
        found.add(options.get("index-url"), is_default=True)
        for url in options.get("extra-index-url", "").split():
            found.add(url)
        found.ca_files += filter(None, [options.get("cert")])
    found.ca_files += filter(None, map(variables.get, ("PIP_CERT", "REQUESTS_CA_BUNDLE")))
    for file in (
        Path(variables.get("UV_CONFIG_FILE", "")),
        config / "uv/uv.toml",
        Path("/etc/uv/uv.toml"),
    ):
        uv = tomllib.loads(_text(file))
        for index in uv.get("index", ()):
            written = f"{index.get('name', '')}={index.get('url', '')}"
            _add_index(found, written, variables, is_default=bool(index.get("default")))
        found.add(uv.get("index-url") or uv.get("pip", {}).get("index-url"), is_default=True)


def _add_index(
    found: UserSettings, written: str, variables: Mapping[str, str], *, is_default: bool = False
) -> None:
    """uv may give an index a name, and its login in variables of that name."""
    name, url = (
        named.groups() if (named := re.fullmatch(r"([\w.-]*)=(.*)", written)) else ("", written)
    )
    prefix = f"UV_INDEX_{_as_variable(name)}"
    password = variables.get(f"{prefix}_PASSWORD")
    login = basic(variables.get(f"{prefix}_USERNAME", ""), password) if password else ""
    found.add(url, is_default=is_default, login=login)


def _npm(found: UserSettings, variables: Mapping[str, str], home: Path, config: Path) -> None:
    given = {k[11:]: v for k, v in variables.items() if k.lower().startswith("npm_config_")}
    given = {key if key[:1] == "/" else key.lower(): value for key, value in given.items()}
    text = _text(Path(given.get("userconfig") or home / ".npmrc"))
    text = re.sub(r"\$\{(\w+)\??\}", lambda name: variables.get(name[1], ""), text)
    rows = (line.partition("=") for line in text.split("\n") if line.strip()[:1] not in "#;")
    options = {key.strip(): value.strip().strip("\"'") for key, _, value in rows} | given
    found.add(options.get("registry"), is_default=True)
    found.ca_files += filter(None, (options.get("cafile"), variables.get("NODE_EXTRA_CA_CERTS")))
    for key, value in options.items():
        place, _, option = key.rpartition(":")
        if option == "registry" and place.startswith("@"):
            found.scopes[place] = found.add(value)
        elif not place.startswith("//") or not value:
            continue
        elif option in ("_authToken", "_auth"):
            found.logins[place_of(place)] = f"{'Basic' if option == '_auth' else 'Bearer'} {value}"
        elif option == "_password":
            password = base64.b64decode(value).decode()
            found.logins[place_of(place)] = basic(options.get(f"{place}:username", ""), password)


def _go(found: UserSettings, variables: Mapping[str, str], home: Path, config: Path) -> None:
    files = home / "Library/Application Support/go/env", variables.get("GOENV") or config / "go/env"
    lines = (line for file in files for line in _text(Path(file)).split("\n"))
    options = dict(line.partition("=")[::2] for line in lines)
    options |= {name: value for name, value in variables.items() if value}
    found.add(re.split("[,|]", options.get("GOPROXY", ""))[0], is_default=True)
    patterns = options.get("GONOPROXY") or options.get("GOPRIVATE", "")
    found.private = [each.strip().rstrip("/") for each in patterns.split(",") if each.strip()]


def _cargo(found: UserSettings, variables: Mapping[str, str], home: Path, _: Path) -> None:
    folder = Path(variables.get("CARGO_HOME") or home / ".cargo")

    def table(name: str) -> dict[str, Any]:
        return tomllib.loads(_text(folder / f"{name}.toml") or _text(folder / name))

    config, registries = table("config"), dict[str, dict[str, str]]()
    for each in config, table("credentials"):
        for name, fields in each.get("registries", {}).items():
            registries.setdefault(_as_variable(name), {}).update(fields)
    for variable, value in variables.items():
        if named := re.fullmatch(r"CARGO_REGISTRIES_(\w+)_(INDEX|TOKEN)", variable):
            registries.setdefault(named[1], {})[named[2].lower()] = value
    for fields in registries.values():
        found.add(fields.get("index"), login=fields.get("token", ""))
    sources, name = config.get("source", {}), "crates-io"
    for _source in sources:
        name = sources.get(name, {}).get("replace-with", name)
    own = sources.get(name, {}).get("registry") or registries.get(_as_variable(name), {}).get(
        "index"
    )
    found.add(own, is_default=True)
    found.ca_files += filter(None, [config.get("http", {}).get("cainfo")])


def _as_variable(name: str) -> str:
    return re.sub(r"\W", "_", name).upper()


def _text(file: Path) -> str:
    return (decode(file.read_bytes()) or "") if os.access(file, os.R_OK) and file.is_file() else ""

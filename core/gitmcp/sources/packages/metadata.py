"""What a package says of itself: its name, version, README and repositories."""

import json
import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from email.parser import HeaderParser
from typing import Any

from packaging.version import Version

from gitmcp.projects.dependency import Ecosystem
from gitmcp.sources.packages.contents import Contents
from gitmcp.text.decoding import decode
from gitmcp.text.git_urls import without_credentials

MANIFESTS = {
    "pypi": ("pyproject.toml", "setup.cfg", "setup.py"),
    "npm": ("package.json",),
    "go": ("go.mod",),
    "cargo": ("Cargo.toml",),
}
_FAULTS = ValueError, LookupError, TypeError, AttributeError, RecursionError
_SOURCE_LABEL = re.compile(r"source|repo|code|git", re.IGNORECASE)
_FORGE = re.compile(r"(github\.com|gitlab\.[\w.]+|codeberg\.org|bitbucket\.org|git\.sr\.ht)/")
_SHORTHANDS = {"github": "github.com", "gitlab": "gitlab.com", "bitbucket": "bitbucket.org"}
_PAGE = re.compile(
    r"/(-|tree|blob|issues|pulls|wiki|releases|tags|archive|tarball|actions|discussions|src)(/.*)?$"
)
_MOST_REPOSITORIES = 3


@dataclass
class Metadata:
    """Each field is empty if the package does not say."""

    name: str = ""
    version: str = ""
    repositories: list[str] = field(default_factory=list)
    """As web addresses, the likeliest first."""
    folder: str = ""
    readme: tuple[str, str] = ("", "")
    """A name for it, and its text."""


def metadata_of(contents: Contents, ecosystem: Ecosystem) -> Metadata:
    with suppress(*_FAULTS):
        if ecosystem == "pypi":
            return _python(contents)
        if ecosystem == "npm":
            data = json.loads(_text(contents, "package.json"))
            given = data.get("repository") or ""
            source = given if isinstance(given, dict) else {"url": str(given)}
            urls = _repositories([str(source.get("url", ""))], [str(data.get("homepage", ""))])
            folder = str(source.get("directory", ""))
            return Metadata(str(data["name"]), str(data["version"]), urls, folder)
        if ecosystem == "cargo":
            data = tomllib.loads(_text(contents, "Cargo.toml"))["package"]
            urls = _repositories([str(data.get("repository", ""))], [str(data.get("homepage", ""))])
            folder = json.loads(_text(contents, ".cargo_vcs_info.json") or "{}").get(
                "path_in_vcs", ""
            )
            return Metadata(str(data["name"]), str(data["version"]), urls, str(folder))
    return Metadata()


def _python(contents: Contents) -> Metadata:
    found = (p for p in contents.by_path if re.fullmatch(r"[^/]+\.dist-info/METADATA|PKG-INFO", p))
    headers = HeaderParser().parsestr(_text(contents, next(found, "")))
    labelled = [str(each).partition(",")[::2] for each in headers.get_all("Project-URL", ())]
    sources = [url for label, url in labelled if _SOURCE_LABEL.search(label)]
    others = [headers.get(name, "") for name in ("Home-page", "Download-URL")]
    others += [url for _, url in labelled]
    is_markdown = "markdown" in headers.get("Description-Content-Type", "")
    text = str(headers.get_payload()) or headers.get("Description", "").replace("\n        ", "\n")
    # A badge or a link in the README is often the only mention.
    linked = re.findall(r"https://github\.com/[\w.-]+/[\w.-]*\w", text)[:1]
    urls = _repositories(sources, others) or _repositories([], linked)
    readme = "README.md" if is_markdown else "README.rst", text
    name, version = headers.get("Name", ""), headers.get("Version", "")
    return Metadata(name.strip(), version.strip(), urls, readme=readme)


def _repositories(stated: Iterable[str], others: Iterable[str]) -> list[str]:
    """Any host counts where a field is meant for the repository, and elsewhere only a forge."""
    pages = (url for url in others if _FORGE.search(url) or url.strip().endswith(".git"))
    urls = filter(None, map(web_address, (*stated, *pages)))
    return list({url.lower(): url for url in urls}.values())[:_MOST_REPOSITORIES]


def web_address(written: str) -> str:
    """The http or https URL of the repository that a page, an ssh URL or a shorthand names."""
    url = re.split("[#?]", written.strip()[:500].removeprefix("git+"))[0]
    kind, _, rest = url.rpartition(":")
    if re.fullmatch(r"[\w.-]+/[\w.-]+", rest) and (kind or "github") in _SHORTHANDS:
        return f"https://{_SHORTHANDS[kind or 'github']}/{rest.removesuffix('.git')}"
    url = re.sub(
        r"^(?:git|ssh)://(?:[^/@]+@)?([\w.-]+)(?::\d+)?[:/]|^[\w.-]+@([\w.-]+):",
        r"https://\1\2/",
        url,
    )
    url = re.sub(r"^https?://(www\.)?(?=github\.com/)", "https://", without_credentials(url))
    if not (parts := re.fullmatch(r"(https?://[^/]+/[^/]+(?:/[^/]+)?)(.*)", url.rstrip("/"))):
        return ""
    if parts[1].startswith("https://github.com/"):
        is_repository = parts[1].count("/") == 4 and not re.search("/(sponsors|orgs)/", parts[1])
        return parts[1].removesuffix(".git") if is_repository else ""
    return parts[1] + _PAGE.sub("", parts[2])


def declared_in(path: str, text: str) -> Iterator[tuple[str, str]]:
    """The name and version in a repository's manifest. A computed version is empty."""
    with suppress(*_FAULTS):
        if path.endswith((".toml", ".json")):
            data: Any = tomllib.loads(text) if path.endswith(".toml") else json.loads(text)
            table = data.get("project") or data.get("tool", {}).get("poetry") or data.get("package")
            table = table if path.endswith(".toml") else data
            version = table.get("version")
            yield str(table["name"]), version if isinstance(version, str) else ""
            return
        quote = "[\"']" if path.endswith(".py") else ""
        name = re.search(rf"(?m)(?:^\s*|[(,]\s*)name\s*=\s*{quote}([\w.-]+){quote}", text)
        given = re.search(
            rf"(?m)(?:^\s*|[(,]\s*)version\s*=\s*{quote}(\d[\w.+-]*){quote}\s*(,|$)", text
        )
        if name:
            yield name[1], given[1] if given else ""


def same_version(one: str, other: str) -> bool:
    with suppress(ValueError):
        return Version(one.partition("+")[0]) == Version(other.partition("+")[0])
    return one.removeprefix("v") == other.removeprefix("v")


def _text(contents: Contents, path: str) -> str:
    return decode(contents.get(path)) or ""

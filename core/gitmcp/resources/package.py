"""A package as a source: one version, and where a lock file says that it is from."""

import hashlib
import re
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from gitmcp.resources.common import ResourceModel

OWNER_SUFFIX = ".pkg"
"""No GitHub owner has a dot, so the names of packages are no repository's."""
_PART = r"[A-Za-z0-9_~-][\w.~+-]*"
_NAMES = {
    "pypi": r"[A-Za-z0-9][\w.-]*",
    "npm": rf"(@{_PART}/)?{_PART}",
    "go": rf"{_PART}(/{_PART})*",
    "cargo": r"[A-Za-z0-9_][\w-]*",
}
Address = Annotated[str, Field(max_length=2048, pattern=r"^[^\s]*$")]


class Release(ResourceModel):
    """One version of a package."""

    ecosystem: Literal["pypi", "npm", "go", "cargo"]
    """The kind of registry that has it."""
    name: str = Field(max_length=214)
    """Its name there."""
    version: str = Field(default="", max_length=100, pattern=r"^([A-Za-z0-9][A-Za-z0-9_.+!-]*)?$")
    """Its exact version."""
    hashes: list[Annotated[str, Field(max_length=140)]] = Field(default=[], max_length=500)
    """Its archive must match one of these, each written as `algorithm:digest`."""
    registry: Address = ""
    """The registry that the lock file names. Default: the platform's."""
    url: Address = ""
    """In place of a registry: the URL of its archive."""
    git: Address = ""
    """In place of a registry: the URL of its git repository."""
    ref: str = Field(default="", max_length=255, pattern=r"^([^-\s][^\s]*)?$")
    """The commit in that repository."""
    folder: str = Field(default="", max_length=1000)
    """Its folder in that repository or archive."""
    installed: SkipJsonSchema[str] = ""
    """A copy on this machine, which no cluster has."""
    stamp: SkipJsonSchema[str] = ""
    """Changes when that copy is edited, so that it gets a new snapshot."""

    @model_validator(mode="after")
    def _is_named_and_placed(self) -> Self:
        if not re.fullmatch(_NAMES[self.ecosystem], self.name, re.ASCII):
            raise ValueError(f"that is not the name of a {self.ecosystem} package")
        if not (self.version or self.url or self.git):
            raise ValueError("a version is required")
        return self

    @property
    def edition(self) -> str:
        """The version, or what stands for it."""
        return self.version or re.sub(r"^([0-9a-f]{7})[0-9a-f]+$", r"\1", self.ref) or "unversioned"

    @property
    def label(self) -> str:
        return f"{self.ecosystem}:{self.name}@{self.edition}"


class Package(Release):
    """A release, with the packages that declare its types."""

    stubs: list[Release] = Field(default=[], max_length=4)
    """Packages such as `@types/*`, which are indexed with it."""
    find_stubs: bool = False
    """If it declares no types, take the `@types` package of the same minor or major version."""

    @property
    def location(self) -> str:
        """Its label, with any place that a lock file chose in place of the usual registry."""
        places = (each.git or each.url or each.registry for each in (self, *self.stubs))
        return " from ".join((self.label, *filter(None, places)))[:500]

    @property
    def digest(self) -> str:
        """Of all that decides its content, wherever it is installed."""
        left_out = {"installed": True, "stubs": {"__all__": {"installed"}}}
        facts = self.model_dump_json(exclude=left_out, exclude_defaults=True)  # type: ignore[arg-type]
        return hashlib.sha256(facts.encode()).hexdigest()[:40]

    @property
    def repository(self) -> str:
        """Its place among a tenant's repositories."""
        readable = re.sub(r"[^\w.]+", "-", f"{self.name}-{self.edition}")[-80:].strip("-.")
        return f"{self.ecosystem}{OWNER_SUFFIX}/{readable}-{self.digest[:10]}"

"""Matching the packages of two versions, and choosing those that a question is about."""

import re
from collections.abc import Callable, Hashable

from gitmcp.api.model import ApiModel
from gitmcp.api.stored import ApiPackage
from gitmcp.versions import parse_tag

Paired = tuple[ApiPackage | None, ApiPackage | None]

SPECIFICATIONS = "openapi", "protobuf", "helm"
_MATCHES: tuple[Callable[[ApiPackage], Hashable], ...] = (
    lambda package: (package.language, package.name, package.folder),
    lambda package: (package.language, _plain(package.name)),
    lambda package: (package.language, package.folder),
)


def paired(old: ApiModel, new: ApiModel) -> list[Paired]:
    before, after = _offered(old), _offered(new)
    pairs: list[Paired] = []
    for key in _MATCHES:
        for package in list(before):
            if same := next((each for each in after if key(each) == key(package)), None):
                before.remove(package)
                after.remove(same)
                pairs.append((package, same))
    return [*pairs, *((each, None) for each in before), *((None, each) for each in after)]


def either(pair: Paired) -> ApiPackage:
    found = pair[1] or pair[0]
    assert found is not None
    return found


def named_by(words: list[str], pairs: list[Paired]) -> list[Paired]:
    wanted = set(map(_plain, words)) - {""}
    return [pair for pair in pairs if wanted & _names(either(pair))]


def released_as(tags: tuple[str, str], repository: str, pairs: list[Paired]) -> list[Paired]:
    """Those of a monorepo that its tags are about: by their prefix, their version or its name."""
    parsed = [tag for tag in map(parse_tag, tags) if tag]
    if found := named_by([tag.package for tag in parsed], pairs):
        return found

    def is_at(package: ApiPackage | None, written: str) -> bool:
        tag, own = parse_tag(written), package and parse_tag(package.version)
        return bool(tag and own and tag.version == own.version)

    found = [pair for pair in pairs if is_at(pair[0], tags[0]) and is_at(pair[1], tags[1])]
    found = found or named_by([repository.rpartition("/")[2]], pairs) * bool(parsed)
    # A service's description and chart are released with it.
    rest = [p for p in pairs if either(p).language in SPECIFICATIONS and p not in found]
    return found + rest if found else pairs


def _offered(model: ApiModel) -> list[ApiPackage]:
    return [p for p in model.index.packages if any(e.is_public for e in p.entries.values())]


def _names(package: ApiPackage) -> set[str]:
    name = _plain(package.name)
    return {name, name.rpartition("/")[2], _plain(package.folder)}


def _plain(name: str) -> str:
    return re.sub(r"/v\d+$", "", name.lower()).replace("_", "-")

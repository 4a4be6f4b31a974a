"""Resolving symbolic links by their names alone, so that none can lead out of the tree."""

from collections.abc import Mapping

_MAX_HOPS = 40


def resolve_links(path: str, links: Mapping[str, str]) -> str | None:
    """The path with each link on its way followed; None if it leaves the tree or loops.

    `links` maps a link's path to its target as written.
    """
    resolved: list[str] = []
    remaining = path.split("/")[::-1]
    hops = 0
    while remaining:
        segment = remaining.pop()
        if segment == "..":
            if not resolved:
                return None
            resolved.pop()
        elif segment not in ("", "."):
            target = links.get("/".join([*resolved, segment]))
            if target is None:
                resolved.append(segment)
                continue
            hops += 1
            if target.startswith("/") or hops > _MAX_HOPS:
                return None
            remaining += target.split("/")[::-1]
    return "/".join(resolved)

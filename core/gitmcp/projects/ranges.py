"""Whether a locked version can be the one that a manifest's range asks for."""

import re
from contextlib import suppress

from gitmcp.projects.dependency import Ecosystem

_SIMPLE = re.compile(r"(\^|~|>=|=|)\s*v?(\d{1,20}(?:\.\d{1,20}){0,2})(\.[x*])*([-+][\w.+-]+)?")


def admits(ecosystem: Ecosystem, wanted: str, version: str) -> bool:
    """True also where it cannot tell, as for a union of ranges."""
    if ecosystem == "pypi":
        from packaging.specifiers import SpecifierSet
        from packaging.version import Version

        with suppress(ValueError):
            return SpecifierSet(wanted).contains(Version(version), prereleases=True)
    asked, given = _SIMPLE.fullmatch(wanted.strip()), _SIMPLE.fullmatch(version)
    if not (asked and given):
        return True
    least, found = ([int(part) for part in each[2].split(".")] for each in (asked, given))
    found += [0, 0]
    operator = asked[1] or ("^" if ecosystem == "cargo" else "=")
    leading = next((n for n, part in enumerate(least, 1) if part), len(least))
    fixed = min({"^": leading, "~": 2, ">=": 0, "=": 3}[operator], len(least))
    return found >= least and found[:fixed] == least[:fixed]

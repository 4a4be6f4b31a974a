"""The languages that have an API model, and which of their files may be part of a library."""

import re

from gitmcp.parsing.formats import suffix_of

_SUFFIXES = {
    "python": "py pyi",
    "typescript": "ts mts cts tsx js mjs cjs jsx",
    "go": "go",
    "rust": "rs",
}
_BY_SUFFIX = {suffix: name for name, all_ in _SUFFIXES.items() for suffix in all_.split()}
# Narrower than a file's role, since `django.test` and `actix_web::test` are public.
_NOT_LIBRARY = re.compile(
    r"(^|/)(tests|__\w+__|test[-_]?data|_?examples|docs_src|benches|playground|e2e|\.[^/]+)/"
    r"|^(test|docs?|benchmarks?|scripts|samples|fixtures)/"
    r"|(^|/)(conftest|noxfile)\.py$|_test\.go$|\.(test|spec|test-d|stories)\.[cm]?[jt]sx?$"
)
_PROGRAMS_ONLY = re.compile(r"^(test|docs?)/.*\.go$")


def language_of(path: str) -> str:
    return _BY_SUFFIX.get(suffix_of(path), "")


def is_library_code(path: str) -> bool:
    if path.startswith(("doc/", "docs/")) and not language_of(path) and "package.json" not in path:
        return True  # Where many keep their OpenAPI description.
    return not _NOT_LIBRARY.search(path) or bool(_PROGRAMS_ONLY.search(path))

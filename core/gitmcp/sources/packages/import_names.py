"""Which dependencies a name can mean, by each language's rules for imports."""

import re
import sys
from collections.abc import Iterator

from gitmcp.projects.dependency import Dependency, Ecosystem, normalised

_SEPARATORS = {"pypi": r"\.", "npm": "/", "go": "[/.]", "cargo": "::"}
_MOST_PARTS = 10
_AFFIX = re.compile(r"^(python3?-|py-?)|-(python|py|binary|headless)$")
_PYTHON_MODULES = {
    "attrs": "attr",
    "beautifulsoup4": "bs4",
    "biopython": "Bio",
    "django-cors-headers": "corsheaders",
    "django-filter": "django_filters",
    "djangorestframework": "rest_framework",
    "dnspython": "dns",
    "faiss-cpu": "faiss",
    "gitpython": "git",
    "google-api-python-client": "googleapiclient",
    "google-auth": "google.oauth2",
    "grpcio": "grpc",
    "markdown-it-py": "markdown_it",
    "matplotlib": "mpl_toolkits",
    "mysqlclient": "MySQLdb",
    "opencv-contrib-python": "cv2",
    "opencv-contrib-python-headless": "cv2",
    "opencv-python": "cv2",
    "opencv-python-headless": "cv2",
    "opentelemetry-api": "opentelemetry.trace opentelemetry.metrics opentelemetry.context",
    "pillow": "PIL",
    "protobuf": "google.protobuf",
    "pycryptodome": "Crypto",
    "pycryptodomex": "Cryptodome",
    "pygobject": "gi",
    "pymongo": "bson gridfs",
    "pymupdf": "fitz",
    "scikit-image": "skimage",
    "scikit-learn": "sklearn",
    "setuptools": "pkg_resources",
    "websocket-client": "websocket",
}
_GO_STANDARD = re.compile(
    r"(archive|bufio|bytes|cmp|compress|container|context|crypto|database|debug|embed|encoding"
    r"|errors|expvar|flag|fmt|go|hash|html|image|index|io|iter|log|maps|math|mime|net|os|path"
    r"|plugin|reflect|regexp|runtime|slices|sort|strconv|strings|structs|sync|syscall|testing"
    r"|time|unicode|unique|unsafe|weak)($|/|\.[A-Z])|text/(scanner|tabwriter|template)"
)


def meant_by(
    name: str, ecosystem: Ecosystem, items: list[Dependency], *, whole: bool
) -> list[Dependency]:
    """The longest start of the name decides, since `zod/v4` and `httpx.Client` are within their
    packages. A package's own name goes before an alias, and that before a customary one.
    """
    ends = [at.start() for at in re.finditer(_SEPARATORS[ecosystem], name)][
        : 0 if whole else _MOST_PARTS
    ]
    # A package's name can be that of a standard module, but no alias may be.
    kinds = (_own_names, _aliases, _customary_names)[: 1 if is_standard(name, ecosystem) else 3]
    for end in len(name), *reversed(ends):
        start, rest = normalised(ecosystem, name[:end]), name[end:]
        for names_of in kinds:
            found = [d for d in items if start in (normalised(ecosystem, n) for n in names_of(d))]
            if found and ecosystem == "go" and _is_another_module(rest, names_of is _own_names):
                return []
            if found:
                return found
    return []


def is_standard(name: str, ecosystem: Ecosystem) -> bool:
    if ecosystem == "pypi":
        return name.partition(".")[0] in sys.stdlib_module_names
    return ecosystem == "go" and _GO_STANDARD.match(name) is not None


def _is_another_module(rest: str, is_whole_path: bool) -> bool:
    """A major version is part of a module's path, but `/v1` can only be a folder within one."""
    if major := re.match(r"([/.]v\d+)($|[/.])", rest):
        return not (is_whole_path and major[1] == "/v1")
    return rest[:1] == "." and not rest[1:2].isupper()


def _own_names(dependency: Dependency) -> list[str]:
    """A name that a manifest gives to a package hides any other package of that name."""
    return [dependency.name, *(dependency.aliases if dependency.ecosystem != "pypi" else ())]


def _aliases(dependency: Dependency) -> list[str]:
    return dependency.aliases


def _customary_names(dependency: Dependency) -> Iterator[str]:
    if dependency.ecosystem == "go":
        for whole in dependency.name, *dependency.aliases:
            path = re.sub(r"[/.]v\d+$", "", whole)
            for short in path.partition("/")[2], path.rpartition("/")[2]:
                yield from (short, short + whole.removeprefix(path))
    elif dependency.ecosystem == "pypi" and not dependency.installed:
        name = dependency.key[1]
        yield from _PYTHON_MODULES.get(name, "").split()
        yield _AFFIX.sub("", name)

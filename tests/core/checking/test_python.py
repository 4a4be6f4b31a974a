"""Each line ends with what a check must say of it. A line without a mark must be fine."""

import re

import pytest

from gitmcp.checking.suggestions import nearest
from support.api_models import checked
from support.snapshots import index_files

LIBRARY = {
    "kit/__init__.py": "from ._client import *\nfrom . import models\n"
    "from ._later import *\nfast = None\ndel fast\n__version__ = '1'\n",
    "kit/_client.py": """
import functools, warnings
from contextlib import contextmanager
from typing import Iterator, Optional, Self, TypedDict, Unpack
from other import Foreign, wrap
__all__ = ["Client", "get", "stream", "mark", "Odd", "Failure"]
__all__ += ["wrapped", "plain", "loose", "make", "tuned"]

def keeps(function):
    @functools.wraps(function)
    def inner(*args, **kwargs):
        print(len(kwargs))
        return function(*args, **kwargs)
    return inner
class Note:
    def __init__(self, text): ...
    def __call__(self, function):
        function.__doc__ = ""
        return function

class Response:
    def __init__(self):
        self.status, self.text = 1, ""
    @property
    def request(self) -> "Optional[Client]": ...
    def json(self): ...
class Cached(Response):
    age = 0
class _Base:
    def __init__(self, *, timeout=5): ...
    def close(self): ...
class Client(_Base):
    def __init__(self, *, proxy=None, proxies=None, **kwargs):
        if proxies is not None:
            warnings.warn("Use proxy instead.", DeprecationWarning)
        super().__init__(**kwargs)
    def __enter__(self) -> Self: ...
    def get(self, url, *, params=None) -> Response: ...
    async def send(self) -> Response: ...
    def old(self):
        warnings.warn("Use get instead.", DeprecationWarning)
def get(url, /, params=None) -> Response: ...
@contextmanager
def stream(url) -> Iterator[Response]: ...
class _Marks:
    def __getattr__(self, name): ...
    def skip(self, reason): ...
mark = _Marks()
class Odd(Foreign): ...
class Failure(ValueError): ...
@wrap
def wrapped(a): ...
@keeps  # A comment.
@Note("a")
def plain(a): ...
def loose(**options): ...
def make():
    return Client()
class _Options(TypedDict):
    size: int
def tuned(**options: Unpack[_Options]): ...
""",
    "kit/_later.py": "def plain(a, later=1): ...\n",
    "kit/models.py": """
from dataclasses import dataclass, field
@dataclass
class Point:
    x: int
    cache: int = field(init=False)
@dataclass
class Point3(Point):
    z: int = 0
class _Meta(type):
    def __new__(cls, *a): ...
class Model(metaclass=_Meta):
    name: str
def escape(): ...
type Alias[T] = list[T]
""",
    "kit/fast.cpython-311-x86_64-linux-gnu.so": b"\0",
}
SNIPPETS = {
    "imports": """
import kit, kit.models as m, os
import kit.gone  # broken
from kit import Client as C, Clint  # broken Client
from kit import escape  # broken kit.models.escape
from kit.fast import anything  # unknown
from . import local
kit.fast.anything  # unknown
kit.__version__, kit.__file__, m.Point, m.Alias, os.nothing, local.nothing
kit.Response  # broken
kit._client.Response
""",
    "keywords": """
import kit
from kit.models import Point3, Model
kit.get("u", params=1), kit.Client(proxy=1, timeout=2), kit.tuned(size=1)
kit.get(
    "u",
    param=1,  # broken params
)
kit.get(url="u")  # broken
kit.Client(proxies=1)  # deprecated
kit.Client(other=1)  # unknown
kit.loose(a=1)  # unknown
kit.wrapped(b=1)  # unknown
kit.plain(later=1), kit._client.plain(a=1)
kit._client.plain(b=1)  # broken
Point3(x=1, z=2), Model(name="a")
Point3(cache=1)  # broken
Model(other=1)  # unknown
""",
    "chains": """
import kit
client = kit.Client()
client.close(), client.get("u").status, client.get("u").request.close
client.get("u").request.shut  # broken
client.old()  # deprecated
client.get("u").json().anything  # unknown
client.get("u").age  # unknown
kit.make().gett  # broken get
kit.mark.slow  # unknown
kit.mark.skip(reasons=1)  # broken reason
kit.Odd().anything  # unknown
kit.Failure().args, kit.Failure().with_traceback
kit.Failure().code  # broken
with kit.Client() as c, kit.stream("u") as r:
    c.nothing  # broken
    r.nothing  # broken
async def f(a: kit.Client | None, *rest: kit.Client):
    (await a.send()).nothing  # broken
    a.send().cancel(), rest.count
class Api(kit.Client):
    def use(self):
        self.inner.nothing  # broken
        super().get(1, nothing=1)  # broken
    def __init__(self):
        self.inner = kit.Client()
kit.get("u").request.inner  # unknown
class Mine(kit.Client):
    def close(self):
        self.old()  # deprecated
        self.from_a_mixin, self.get("u").status
Mine(anything=1).close(anything=1)
Mine().get("u", nothing=1)  # broken
""",
    "variables that change": """
import kit
a = kit.Client()
a = a.get("u")
a.status
b = kit.Client()
if a:
    b = object()
b.anything
for kit2 in (): pass
c = kit.Client()
[c.anything for c in ()]
def f(kit): kit.anything
def g(x: kit.Client):
    if isinstance(x, Mine):
        x.anything
d = kit.Client()
d.extra = 1
d.extra  # unknown
shared = kit.Client()
def h():
    global shared
    shared = object()
def i(): shared.anything
""",
    "guards": """
import kit
try:
    from kit import Newer  # unknown
except ImportError:
    Newer = None
if kit.__version__ > "2":
    kit.get("u", newer=1)  # unknown
kit.on_purpose  # unknown gitmcp: ignore
try:
    kit.nothing()  # broken
except ValueError:
    pass
""",
    "a syntax error": """
import kit
kit.nothing  # broken
def f(:
    pass
kit.get("u", wrong=1)  # broken
""",
}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return index_files(LIBRARY, tmp_path_factory.mktemp("library"))


@pytest.mark.parametrize("name", SNIPPETS)
def test_each_line_gets_its_verdict(library, name):
    lines = enumerate(SNIPPETS[name].split("\n"), 1)
    marks = ((n, re.search(r"# (broken|deprecated|unknown)( [\w.]+$)?", text)) for n, text in lines)
    expected = {n: (mark[1], (mark[2] or "").strip()) for n, mark in marks if mark}

    found = checked(SNIPPETS[name], library).findings

    assert [(f.line, f.verdict) for f in found] == [(n, v) for n, (v, _) in expected.items()]
    assert all(f.suggestion == expected[f.line][1] for f in found if expected[f.line][1])


def test_a_finding_cites_the_line_that_bears_it_out(library):
    [finding] = checked("import kit\nkit.Client().gett", library).findings

    path, line = re.fullmatch(r"(.*):(\d+) @\w+", finding.citation).groups()
    assert "def get(self" in LIBRARY[path].split("\n")[int(line) - 1]


@pytest.mark.parametrize(
    "code",
    [
        "kit.nothing",
        "    import kit\r\n    kit.nothing\r\n",
        "\ufeffimport kit; 'é' and kit.nothing",
        "```python\nimport kit\nkit.nothing\n```\n",
    ],
)
def test_a_snippet_is_read_however_it_was_pasted(library, code):
    outcome = checked(code, library, path="")

    assert [each.name for each in outcome.findings] == ["kit.nothing"]
    assert not outcome.unparsed


def test_an_upgrade_names_only_lines_that_worked_before(tmp_path):
    def version(text):
        return index_files({"kit/__init__.py": text}, tmp_path)

    old = version("def get(url, timeout=5, cert=None): ...\ndef put(a): ...\ndef post(a): ...\n")
    new = version(
        "def get(url, params=None, timeout=5): ...\ndef put(a, b): ...\ndef post(b): ...\n"
    )
    calls = (
        "get(1)",
        "get(1, 5)",
        "get(1, timeout=5)",
        "get(1, cert=1)",
        "put(1)",
        "post(1)",
        "never",
    )
    code = "import kit\n" + "".join(f"kit.{each}\n" for each in calls)

    found = checked(code, old, upgraded=[new]).findings

    assert [(calls[f.line - 2], f.verdict) for f in found] == [
        (each, "broken") for each in ("get(1, 5)", "get(1, cert=1)", "put(1)")
    ]


@pytest.mark.parametrize(
    ("written", "names", "meant"),
    [
        ("proxies", "proxy mounts", "proxy"),
        ("NaN", "nan", "nan"),
        ("allow_redirects", "follow_redirects", "follow_redirects"),
        ("relation", "Relationship relationship", "relationship"),
        ("Redirect", "redirect", ""),
        ("int", "rint", ""),
        ("Int64Index", "Int64Dtype", ""),
    ],
)
def test_only_a_likely_spelling_is_suggested(written, names, meant):
    assert nearest(written, names.split()) == meant

"""What a comparison says of each kind of change, in each language."""

import json

import pytest

from support.api_models import compared, listed_under

CRATE = {"Cargo.toml": '[package]\nname = "web"\nversion = "1.0.0"\n'}
MODULE = {"go.mod": "module example.com/cli\n"}
NODE = {"package.json": json.dumps({"name": "kit", "exports": {".": "./dist/index.js"}})}


def rust(text, /, **files):
    return CRATE | {"src/lib.rs": text} | {f"src/{name}.rs": t for name, t in files.items()}


def go(text):
    return MODULE | {"flag.go": f"package cli\n\n{text}\n"}


def script(text, /, **files):
    return NODE | {"src/index.ts": text} | {f"src/{name}.ts": t for name, t in files.items()}


def python(text, /, **files):
    return {"kit/__init__.py": text} | {f"kit/{name}.py": t for name, t in files.items()}


def openapi(paths, **schemas):
    return {
        "api.json": json.dumps(
            {"openapi": "3.0.0", "paths": paths, "components": {"schemas": schemas}}, indent=1
        )
    }


def proto(text):
    return {"shop.proto": f'syntax = "proto3";\npackage shop.v1;\n{text}\n'}


def values(text):
    return {"chart/Chart.yaml": "name: shop\n", "chart/values.yaml": text}


POSTS_A_PET = {
    "/pets": {
        "post": {
            "requestBody": {"content": {"a/json": {"schema": {"$ref": "#/components/schemas/Pet"}}}}
        }
    }
}
GETS_A_PET = {
    "/pets": {
        "get": {
            "responses": {
                "200": {"content": {"a/json": {"schema": {"$ref": "#/components/schemas/Pet"}}}}
            }
        }
    }
}
EXPORTS = {
    ".": {"import": "./dist/index.js", "require": "./index.cjs"},
    "./types/*": "./types/*.d.ts",
    "./types/own/*": None,
}
PET = {"type": "object", "properties": {"name": {}, "tag": {}}}
LAZY = (
    "_NAMES = {'Old': 'a'}\ndef __getattr__(name):\n    if name in _NAMES:\n"
    "        return 1\n    raise AttributeError\n"
)

CASES = {
    "a Rust module becomes a folder": (
        rust("pub mod serve;", serve="pub fn serve(a: u8) {}"),
        {"src/serve.rs": None, "src/serve/mod.rs": "pub fn serve(a: u16) {}"},
        {"Breaking": {"web::serve::serve"}},
    ),
    "a Rust struct moves into a macro": (
        rust("pub struct Rejection;\npub struct Gone;"),
        rust("define! { pub struct Rejection; }"),
        {"Cannot tell": {"web::Rejection"}, "Removed": {"web::Gone"}},
    ),
    "a Rust item moves behind a re-export and a feature": (
        rust("pub struct A;\nimpl A { pub fn f(&self) {} pub fn g(&self) {} }"),
        rust(
            "cfg_rt! { mod a; mod b; pub use self::a::*; }",
            a="pub struct A;",
            b="use crate::A;\nimpl A { pub fn f(&self) {} }",
        ),
        {"Removed": {"web::A::g"}},
    ),
    "a Rust module shares a function's name": (
        rust("mod run; pub use run::run;", run="pub fn run() {}\npub fn helper() {}"),
        rust("pub fn run() {}") | {"src/run.rs": None},
        {},
    ),
    "a Rust item is no longer public": (
        rust(
            "pub fn f() {}\nmod m { pub fn g() {} }\n#[macro_export]\nmacro_rules! go { () => {} }"
        ),
        rust("pub(crate) fn f() {}"),
        {"Removed": {"web::f", "web::go!"}},
    ),
    "Rust variants, fields and trait methods": (
        rust(
            "pub enum E { A, B }\npub struct S { pub a: u8, pub b: u8 }\n"
            "pub trait T {}\npub fn f() {}\n#[non_exhaustive]\npub enum N { A }"
        ),
        rust(
            "pub enum E { A }\npub struct S { pub a: u8, pub c: u8 }\n"
            "pub trait T { fn m(&self); fn n(&self) {} }\n"
            '#[deprecated(note = "no")]\npub fn f() {}\n#[non_exhaustive]\n'
            "pub enum N { A, B }"
        ),
        {
            "Removed": {"web::E::B", "web::S::b"},
            "Breaking": {"web::S::c", "web::T::m"},
            "Deprecated": {"web::f"},
            "Added": {"web::T::n", "web::N::B"},
        },
    ),
    "a Go struct becomes an alias": (
        go("type BoolFlag struct{ Name string }"),
        go("type BoolFlag = base[bool]\ntype base[T any] struct{ Name string }"),
        {},
    ),
    "a Go method moves to an embedded type in another file": (
        go("type A struct{}\nfunc (a *A) Run(x interface{}) {}\nfunc (a A) Stop() {}"),
        go("type A struct{ core }")
        | {"b.go": "package cli\ntype core struct{}\nfunc (c *core) Run(y any) {}\n"},
        {"Removed": {"cli.A.Stop"}},
    ),
    "Go interfaces, deprecations and internal packages": (
        go("type I interface{ A() }\nfunc F() {}")
        | {"internal/x/x.go": "package x\nfunc X() {}\n"},
        go("type I interface{ A(); B() }\n// Deprecated: use G.\nfunc F() {}")
        | {"internal/x/x.go": None},
        {"Breaking": {"cli.I.B"}, "Deprecated": {"cli.F"}},
    ),
    "a Go package gets a new major version": (
        go("func F() {}"),
        {"go.mod": "module example.com/cli/v2\n"},
        {},
    ),
    "a TypeScript member is added without semicolons": (
        script("export interface Config {\n  define?: string\n}"),
        script("export interface Config {\n  input?: string\n  define?: string\n}"),
        {"Added": {"kit.Config.input"}},
    ),
    "a helper that no entry point exports": (
        script(
            "export { a } from './util.js'", util="export const a = 1\nexport function helper() {}"
        ),
        {"src/util.ts": "export const a = 1"},
        {},
    ),
    "TypeScript exports, options and requirements": (
        script(
            "export * from './a'\nexport enum E { A, B }",
            a="type O = { x?: 1; y?: 1 }\nexport function f(o: O) {}\n"
            "export class C { m() {} }\nexport interface P {}\nexport const v = 1",
        ),
        script(
            "export { f, C, type P } from './a'\nexport enum E { A }",
            a="type O = { x?: 1 }\nexport function f(o: O) {}\n"
            "class B { /** @deprecated no */\n m() {} }\n"
            "export class C extends B {}\nexport interface P { id: string }\n"
            "export const v = 1",
        ),
        {
            "Removed": {"kit.v", "kit.E.B", "kit.f(o).y"},
            "Breaking": {"kit.P.id"},
            "Deprecated": {"kit.C.m"},
        },
    ),
    "a TypeScript name may come from another package": (
        script("export const a = 1"),
        script("export * from 'other'"),
        {"Cannot tell": {"kit.a"}},
    ),
    "entry points behind a CommonJS stub, and those taken back": (
        script("export const a = 1\nexport const b = 1")
        | {"package.json": json.dumps({"name": "kit", "exports": EXPORTS})}
        | {"index.d.cts": "export = 1", "types/own/x.d.ts": "export type X = 1"},
        {"src/index.ts": "export const a = 1", "types/own/x.d.ts": "export {}"},
        {"Removed": {"kit.b"}},
    ),
    "Rust methods that a macro writes, or a trait gives": (
        rust(
            "macro_rules! m { () => {\npub fn a() {}\npub fn b() {}\n} }\npub struct S;\n"
            "impl S { m!(); pub fn c() {} }"
        ),
        rust(
            "macro_rules! m { () => {\npub fn a() {}\n} }\npub struct S;\nimpl S { m!(); }\n"
            "trait T { fn c() {} }\nimpl<A> T for A {}"
        ),
        {"Removed": {"web::S::b"}, "Cannot tell": {"web::S::c"}},
    ),
    "a Python table that only explains a removal": (
        python("class Old: ..."),
        python("GONE = {'Old': 1}\ndef __getattr__(n):\n    if n in GONE:\n        raise Oops\n"),
        {"Removed": {"kit.Old"}, "Added": {"kit.GONE"}},
    ),
    "CommonJS exports": (
        {
            "package.json": '{"name": "kit"}',
            "index.js": "exports.a = 1\nexports.b = function (x) {}\n",
        },
        {"index.js": "function b(x) {}\nmodule.exports = { b }\n"},
        {"Removed": {"kit.a"}},
    ),
    "a Python method moves to a base, and a re-export goes": (
        python("from ._a import A, helper", _a="class A:\n    def m(self): ...\ndef helper(): ..."),
        python(
            "from ._a import A",
            _a="class _B:\n    def m(self): ...\nclass A(_B): ...\ndef helper(): ...",
        ),
        {"Removed": {"kit.helper"}},
    ),
    "a Python parameter comes before another": (
        python("def get(url, timeout=5): ...\ndef put(url): ..."),
        python("def get(url, params=None, timeout=5): ...\ndef put(url, *, a=1): ..."),
        {"Breaking": {"kit.get"}, "Other changed": {"kit.put"}},
    ),
    "Python dataclasses, enums and deprecations": (
        python(
            "import enum\nfrom dataclasses import dataclass\n@dataclass\nclass D:\n"
            "    a: int\nclass E(enum.Enum):\n    A = 1\n    B = 2\ndef f(): ..."
        ),
        python(
            "import enum\nfrom dataclasses import dataclass\n"
            "from warnings import deprecated\n@dataclass\nclass D:\n    a: int\n"
            "    b: int\nclass E(enum.Enum):\n    A = 1\n@deprecated('Use g.')\n"
            "def f(): ..."
        ),
        {
            "Removed": {"kit.E.B"},
            "Breaking": {"kit.D"},
            "Deprecated": {"kit.f"},
            "Added": {"kit.D.b"},
        },
    ),
    "what is open in Python": (
        python(
            "class Old: ...\nclass Gone: ...\nclass C:\n    def m(self): ...\ndef f(a=1): ...",
            fast="def g(): ...",
        ),
        python(f"from other import Base\n{LAZY}class C(Base): ...\ndef f(**kwargs): ...")
        | {"kit/fast.py": None, "kit/fast.cpython-311-x86_64-linux-gnu.so": b"\0"},
        {"Cannot tell": {"kit.Old", "kit.C.m", "kit.fast.g"}, "Removed": {"kit.Gone"}},
    ),
    "an OpenAPI operation": (
        openapi(
            {
                "/pets/{id}": {"get": {}, "delete": {}},
                "/toys": {"get": {"parameters": [{"name": "q", "in": "query"}]}},
            }
        ),
        openapi({"/pets/{petId}": {"get": {"deprecated": True}}, "/toys": {"get": {}}}),
        {"Removed": {"DELETE /pets/{id}", "GET /toys q"}, "Deprecated": {"GET /pets/{id}"}},
    ),
    "a request's schema": (
        openapi(POSTS_A_PET, Pet=PET),
        openapi(
            POSTS_A_PET, Pet={"type": "object", "required": ["name"], "properties": {"name": {}}}
        ),
        {"Removed": {"POST /pets body.tag"}, "Breaking": {"POST /pets body.name"}},
    ),
    "a response's schema promises more": (
        openapi(GETS_A_PET, Pet=PET),
        openapi(GETS_A_PET, Pet=PET | {"required": ["name"]}),
        {},
    ),
    "an RPC and a message": (
        proto(
            "service S {\n rpc A(M) returns (M);\n rpc B(M) returns (M) {}\n}\n"
            "message M {\n string a = 1;\n oneof o { int32 b = 2; }\n"
            " map<string, M> c = 3;\n}"
        ),
        proto(
            "service S {\n rpc A(M) returns (M);\n}\nmessage M {\n"
            " string a = 1 [deprecated = true];\n int32 b = 4;\n}"
        ),
        {
            "Removed": {"shop.v1.S.B", "shop.v1.M.c"},
            "Breaking": {"shop.v1.M.b"},
            "Deprecated": {"shop.v1.M.a"},
        },
    ),
    "a chart's keys": (
        values("image:\n  tag: a\n  pull: b\nlabels:\n  x: y\nport: 1\n"),
        values("image:\n  tag: b\nlabels: {}\n# port: 1\n"),
        {"Removed": {"image.pull"}, "Cannot tell": {"labels.x", "port"}},
    ),
}
HEADINGS = "Removed", "Breaking", "Deprecated", "Cannot tell", "Added", "Other changed"


@pytest.mark.parametrize("case", CASES)
def test_each_change_is_named_for_what_it_is_and_nothing_else_is(case, tmp_path):
    old, new, expected = CASES[case]

    reply = compared(old, new, tmp_path)

    assert {h: set(found) for h in HEADINGS if (found := listed_under(reply, h))} == expected


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (python("def f(): ...\nclass A: ..."), python("class A: ...\ndef f(:\n) ] x y")),
        (openapi({"/a": {"get": {}}}), {"api.json": '{"openapi": "3.0.0", "paths": {'}),
        (
            go("func F() {}"),
            {
                "flag.go": "// Code generated by x. DO NOT EDIT.\npackage cli\nfunc F() {}\n",
                "b.go": "package cli\n",
            },
        ),
        (
            script("export const a = 1"),
            {"src/index.ts": None, "source/elsewhere.ts": "export const a = 1"},
        ),
    ],
)
def test_what_could_not_be_read_is_not_called_removed(old, new, tmp_path):
    assert not listed_under(compared(old, new, tmp_path), "Removed")


def test_a_removal_names_its_likely_replacement(tmp_path):
    warned = "def old():\n    warn('Use new() instead.', DeprecationWarning)\n"
    before = python(f"{warned}def escape(): ...\ndef parse_text(): ...", text="")
    after = python("def parse_texts(): ...", text="def escape(): ...")

    removed = listed_under(compared(before, after, tmp_path), "Removed")

    assert "Use new() instead." in removed["kit.old"]
    assert "now at `kit.text.escape`" in removed["kit.escape"]
    assert "`kit.parse_texts`" in removed["kit.parse_text"]


def test_other_languages_are_compared_by_text_and_the_reply_says_so(tmp_path):
    old = python("def f(): ...") | {"A.java": "public class A { public void m() {} }"}

    reply = compared(old, {"A.java": "public class A { }"}, tmp_path)

    assert set(listed_under(reply, "Removed")) == {"A.m"}
    assert "Definitions in `.java` files were compared by text." in reply
    assert "by text" not in compared(old, python(""), tmp_path)

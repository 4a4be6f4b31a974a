"""Whatever a file holds, reading it ends, and so does following its names."""

import json

import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st

from gitmcp.api.changes import Comparison
from gitmcp.api.linking.builder import ApiBuilder
from gitmcp.api.model import ApiModel
from gitmcp.api.pairing import paired
from gitmcp.api.readers.files import file_api
from gitmcp.checking.check import Check
from gitmcp.checking.libraries import Loaded
from gitmcp.checking.uses import Uses
from gitmcp.checking.worker import uses_in
from gitmcp.parsing.files import parse_file

LINES = {
    "py": "from .a import *;from kit import A as B;import kit.a as a;class A(B): x = A;"
    "class B(A, a.A): ...;A = B;B = A();@A\ndef f(a, **k) -> B: return f(**k);__all__ = ['A'];"
    "def __getattr__(n): ...;if A:;    B = f;with A() as c: c.x.y;f(a=B().x).x;del A",
    "ts": "export * from './a';import { A as B } from 'kit';export class A extends B {x: A};"
    "export interface B extends A { (): B };export type A = B | Omit<A, 'x'>;export = A;"
    "export const B = A();export default B;declare module 'kit' {;export { B as A };"
    "export function f(a: B): this;new B({ x: { x: 1 } }).x;export namespace A {;}",
    "go": "type A B;type B struct{ A };type A = B;func (a A) F(b B) A;var A B;"
    'type B interface{ A };import "kit";const (;)',
    "rs": "pub mod a;;pub use a::*;;pub use crate::*;;pub use self::A as B;;pub type A = B;;"
    "impl A { pub fn f() {} };pub struct B(pub A);;cfg_x! {;};pub use super::{self, B};",
}
FILES = {
    "py": ("kit/__init__.py", "kit/a.py"),
    "ts": ("index.ts", "a.ts"),
    "go": ("a.go", "b.go"),
    "rs": ("src/lib.rs", "src/a.rs"),
}
MANIFESTS = {"package.json": json.dumps({"name": "kit"}), "Cargo.toml": '[package]\nname = "kit"'}


def source(suffix):
    lines = [each + ";" * (suffix == "rs") for each in LINES[suffix].split(";") if each]
    whole = st.sampled_from(lines)
    cut = st.tuples(whole, st.integers(0, 30)).map(lambda pair: pair[0][: pair[1]])
    start = "package kit\n" * (suffix == "go")
    return st.lists(whole | whole | cut, max_size=9).map(lambda some: start + "\n".join(some))


def model_of(suffix, texts):
    records = {}
    builder = ApiBuilder(records.__setitem__, "kit", is_package=False)
    for path, text in (MANIFESTS | dict(zip(FILES[suffix], texts, strict=True))).items():
        builder.add(path, file_api(path, parse_file(path, text)))
    builder.finish()
    return ApiModel(records.get, "kit", "1")


def changes(old, new):
    return Comparison(old, new).changes(paired(old, new))


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.sampled_from(list(LINES)).flatmap(lambda s: st.tuples(st.just(s), *[source(s)] * 4)))
def test_a_version_never_breaks_itself_and_any_two_compare(drawn):
    suffix, *texts = drawn
    one, same, other = (model_of(suffix, pair) for pair in (texts[:2], texts[:2], texts[2:]))

    assert [each.path for each in changes(one, same) if each.verdict != "unknown"] == []
    assert all(each.path for each in changes(one, other))
    if suffix in ("py", "ts"):
        files = {"": msgspec.json.decode(uses_in(f"a.{suffix}", texts[3]), type=Uses)}
        outcome = Check(files, [one], [same]).run(lambda _: lambda *_: [], Loaded())
        assert not outcome.having("broken")


def test_very_deep_and_very_long_code_is_followed_only_so_far():
    aliases = "".join(f"class C{n}(C{n + 1}): ...\nA{n} = A{n + 1}\n" for n in range(3000))
    model = model_of("py", [aliases, "x = " + "[" * 5000 + "]" * 5000])
    code = "import kit\nkit.A0.x, kit.C0().x\nkit.C0" + ".x" * 5000

    files = {"": msgspec.json.decode(uses_in("a.py", code), type=Uses)}
    outcome = Check(files, [model]).run(lambda _: lambda *_: [], Loaded())

    assert [each.verdict for each in outcome.findings if each.line == 2] == ["unknown"] * 2

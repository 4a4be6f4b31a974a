"""Each line ends with what a check must say of it. A line without a mark must be fine."""

import json
import re

import pytest

from support.api_models import checked
from support.snapshots import index_files

EXPORTS = {".": {"types": "./index.d.ts"}, "./node": "./node.d.ts", "./old": "./old.d.ts"}
LIBRARY = {
    "package.json": json.dumps({"name": "kit", "exports": EXPORTS}),
    "index.d.ts": """
import * as k from "./schemas.js";
import type { Foreign } from "other";
export { k };
export * from "./schemas.js";
interface Retry { limit?: number }
export interface Options {
  timeout?: number
  retry?: Retry | number
  headers?: Record<string, string>
  /** @deprecated Use timeout. */
  wait?: number
}
export interface Reply<out T = unknown> { data: T; status: number }
export interface Instance {
  (url: string, options?: Options): Promise<Reply>
  get<T>(url: string, options?: Omit<Options, "retry">): Promise<Reply<T>>
}
export declare class Client {
  constructor(options?: Partial<Options> & { name?: string });
  static create(): Client;
  use(): this;
}
export declare function plug(options: Options & Foreign): void;
declare const instance: Instance;
export default instance;
""",
    "schemas.d.ts": """
export interface Text { min(n: number): this }
export declare const Text: { new (): Text; pattern: string };
export declare function text(): Text;
export type Infer<T> = T;
""",
    "node.d.ts": "export declare function listen(): void;\n",
    "old.d.ts": """
declare function make(): make.App;
declare namespace make { interface App { listen(): void } function json(o: { limit?: 1 }): void }
export = make;
""",
}
SNIPPETS = {
    "imports": """
import kit, { Client, type Options, Clint } from "kit"; // broken Client
import { listen } from "kit"; // broken kit/node.listen
import "kit/nod"; // broken kit/node
import * as all from "kit";
import fs from "node:fs";
import { mine } from "./mine";
const { k, gone } = require("kit"); // broken
export { lost } from "kit"; // broken
all.k.text, fs.nothing, mine.nothing;
type A = all.k.Infer<string>;
type B = all.k.Inferred<string>; // broken Infer
""",
    "options": """
import kit, { Client, plug, type Options } from "kit";
new Client({ name: "a", timeout: 1, retry: { limit: 1 } });
new Client({
  timeOut: 1, // broken timeout
  retry: { limits: 1 }, // broken limit
  wait: 1, // deprecated
  headers: { anything: "a" }, // unknown
});
kit.get("u", { retry: 1 }); // broken
kit("u", { retry: 1 });
plug({ other: 1 }); // unknown
const options: Options = { other: 1 }; // broken
""",
    "chains": """
import kit, { Client, k, Text } from "kit";
k.text().min(1).max(2); // broken
Text.pattern, new Text().min(1), Client.create().use().use().toString(), kit.call;
async function f(client: Client) {
  const { data, code } = await kit.get("u"); // broken
  data.anything; // unknown
  kit.get("u").then((r) => r.anything);
  client.nothing; // broken
  (client as any).anything;
}
class Api {
  constructor(private client: Client) {}
  go() { this.client.nothing(); } // broken
}
function g(kit: string) { kit.length; }
""",
    "CommonJS": """
import make from "kit/old";
const again = require("kit/old");
make().listen(), again.json({ limit: 1 });
make().nothing(); // broken
again.json({ other: 1 }); // broken
const app: make.App = make();
app.lisen(); // broken listen
""",
    "additions": """
import { Client } from "kit";
declare module "kit" { interface Client { extra(): void } }
new Client().extra(); // unknown
""",
}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return index_files(LIBRARY, tmp_path_factory.mktemp("library"))


@pytest.mark.parametrize("path", ["code.ts", ""])
@pytest.mark.parametrize("name", SNIPPETS)
def test_each_line_gets_its_verdict(library, name, path):
    lines = enumerate(SNIPPETS[name].split("\n"), 1)
    marks = ((n, re.search(r"// (broken|deprecated|unknown) ?(.*)", text)) for n, text in lines)
    expected = {n: mark.groups() for n, mark in marks if mark}

    found = checked(SNIPPETS[name], library, path=path).findings

    assert [(f.line, f.verdict) for f in found] == [(n, v) for n, (v, _) in expected.items()]
    assert all(f.suggestion == expected[f.line][1] for f in found if expected[f.line][1])


def test_a_snippet_without_imports_is_read_by_the_packages_exports(library):
    [finding] = checked("const a = k.txt(); console.nothing", library, path="").findings

    assert (finding.name, finding.suggestion) == ("k.txt", "text")

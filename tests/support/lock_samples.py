"""One small project for each format of lock file, with what must be read from it.

An expectation is a package's label, with `!` before a direct one, and then its other fields.
"""

import json

COMMIT = "c" * 40
GIT = "https://git.example.com/acme/tools.git"
INDEX = "https://index.example.com/simple"
SRI, SRI_HEX = "sha512-AAEC", "sha512:000102"
PYPROJECT = '[project]\nname = "app"\ndependencies = ["Web_Kit>=1", "tools", "inner"]\n'
PYTHON = {
    "!pypi:web-kit@1.2.0": {"hashes": ["sha256:aa"], "registry": INDEX},
    "pypi:idna@3.7": {},
    "!pypi:tools@0.3": {"git": GIT, "ref": COMMIT},
}
INNER = {"!pypi:inner@0.1": {"path": "libs/inner"}}
PACKAGE_JSON = json.dumps(
    {
        "workspaces": ["packages/*"],
        "dependencies": {"@acme/ui": "^2.0.0", "old": "npm:left@1", "tools": f"git+{GIT}"},
    }
)
MEMBER = {"packages/web/package.json": '{"name": "web", "devDependencies": {"left": "^2"}}'}
NODE = {
    "!npm:@acme/ui@2.1.0": {"hashes": [SRI_HEX]},
    "!npm:left@1.10.0": {"aliases": ["old"]},
    "!npm:left@2.0.0": {},
    "npm:deep@1.0.0": {},
    "!npm:tools@0.3.0": {"git": GIT, "ref": COMMIT},
}

UV = f"""version = 1
[manifest]
members = ["app", "inner"]
[[package]]
name = "app"
version = "0"
source = {{ virtual = "." }}
dependencies = [{{ name = "web-kit" }}, {{ name = "inner" }}]
[[package]]
name = "inner"
version = "0.1"
source = {{ editable = "libs/inner" }}
[package.dev-dependencies]
dev = [{{ name = "tools" }}]
[[package]]
name = "web-kit"
version = "1.2.0"
source = {{ registry = "{INDEX}" }}
sdist = {{ url = "https://f.example/web_kit-1.2.0.tar.gz", hash = "sha256:bb" }}
wheels = [{{ url = "https://f.example/web_kit-1.2.0-py3-none-any.whl", hash = "sha256:aa" }}]
[[package]]
name = "idna"
version = "3.7"
source = {{ registry = "{INDEX}" }}
[[package]]
name = "tools"
version = "0.3"
source = {{ git = "{GIT}?rev=main#{COMMIT}" }}
"""
FILES = """files = [
  {file = "web_kit-1.2.0.tar.gz", hash = "sha256:bb"},
  {file = "web_kit-1.2.0-py3-none-any.whl", hash = "sha256:aa"},
]"""
POETRY = f"""[[package]]
name = "web-kit"
version = "1.2.0"
{FILES}
source = {{type = "legacy", url = "{INDEX}", reference = "own"}}
[[package]]
name = "idna"
version = "3.7"
[[package]]
name = "tools"
version = "0.3"
source = {{type = "git", url = "{GIT}", reference = "HEAD", resolved_reference = "{COMMIT}"}}
[[package]]
name = "inner"
version = "0.1"
source = {{type = "directory", url = "libs/inner"}}
[metadata]
lock-version = "2.1"
"""
PDM = f"""[metadata]
lock_version = "4.5.0"
[[package]]
name = "web-kit"
version = "1.2.0"
{FILES}
[[package]]
name = "idna"
version = "3.7"
[[package]]
name = "tools"
version = "0.3"
git = "{GIT}"
revision = "{COMMIT}"
[[package]]
name = "inner"
version = "0.1"
path = "./libs/inner"
"""
PIPENV = {
    "_meta": {"sources": [{"name": "own", "url": INDEX}]},
    "default": {
        "web-kit": {"version": "==1.2.0", "hashes": ["sha256:aa"], "index": "own"},
        "idna": {"version": "==3.7"},
    },
    "develop": {"tools": {"git": GIT, "ref": COMMIT, "version": "==0.3"}},
}
PYLOCK = f"""lock-version = "1.0"
created-by = "tests"
[[packages]]
name = "web-kit"
version = "1.2.0"
index = "{INDEX}"
wheels = [{{url = "https://f.example/web_kit-1.2.0-py3-none-any.whl", hashes = {{sha256 = "aa"}}}}]
[[packages]]
name = "idna"
version = "3.7"
sdist = {{url = "https://f.example/idna-3.7.tar.gz", hashes = {{sha256 = "cc"}}}}
[[packages]]
name = "tools"
version = "0.3"
vcs = {{type = "git", url = "{GIT}", commit-id = "{COMMIT}"}}
"""
REQUIREMENTS = f"""# A comment
--index-url https://user:word@index.example.com/simple
-r base.txt
-c pins.txt
Web_Kit[fast]==1.2.0 ; python_version >= "3" \\
    --hash=sha256:aa
    # via -r requirements.in
-e git+{GIT}@{COMMIT}#egg=tools
-e ./libs/inner
-e .
ranged>=1
constrained
"""
NPM = {
    "": {"dependencies": {"@acme/ui": "^2", "old": "npm:left@1", "tools": "*"}},
    "packages/web": {"devDependencies": {"left": "^2"}},
    "node_modules/@acme/ui": {
        "version": "2.1.0",
        "integrity": f"sha1-AAA= {SRI}",
        "resolved": "https://npm.example.com/@acme/ui/-/ui-2.1.0.tgz",
    },
    "node_modules/old": {"name": "left", "version": "1.10.0"},
    "packages/web/node_modules/left": {"version": "2.0.0"},
    "node_modules/@acme/ui/node_modules/deep": {"version": "1.0.0"},
    "node_modules/tools": {"version": "0.3.0", "resolved": f"git+{GIT}#{COMMIT}"},
    "node_modules/web": {"link": True, "resolved": "packages/web"},
}
NPM_1 = {
    "@acme/ui": {
        "version": "2.1.0",
        "integrity": SRI,
        "dependencies": {"deep": {"version": "1.0.0"}},
    },
    "old": {"version": "npm:left@1.10.0"},
    "tools": {"version": f"git+{GIT}#{COMMIT}"},
}
PNPM = f"""lockfileVersion: '9.0'
importers:
  .:
    dependencies:
      '@acme/ui': {{specifier: ^2.0.0, version: 2.1.0(deep@1.0.0)}}
      old: {{specifier: 'npm:left@1', version: left@1.10.0}}
      tools: {{specifier: '*', version: 'git+{GIT}#{COMMIT}'}}
  packages/web:
    devDependencies:
      left: {{specifier: ^2, version: 2.0.0}}
      shared: {{specifier: 'workspace:*', version: 'link:../shared'}}
packages:
  '@acme/ui@2.1.0':
    resolution: {{integrity: {SRI}}}
  left@1.10.0:
    resolution: {{integrity: {SRI}}}
  left@2.0.0:
    resolution: {{integrity: {SRI}}}
  deep@1.0.0:
    resolution: {{integrity: {SRI}}}
  tools@git+{GIT}#{COMMIT}:
    resolution: {{commit: {COMMIT}, repo: '{GIT}', type: git}}
    version: 0.3.0
"""
PNPM_5 = f"""lockfileVersion: 5.4
dependencies:
  '@acme/ui': 2.1.0_deep@1.0.0
  old: /left/1.10.0
packages:
  /@acme/ui/2.1.0_deep@1.0.0:
    resolution: {{integrity: {SRI}}}
  /left/1.10.0:
    resolution: {{integrity: {SRI}}}
  /deep/1.0.0:
    resolution: {{integrity: {SRI}}}
"""
PNPM_6 = (
    PNPM_5.replace("5.4", "'6.0'")
    .replace("_deep@1.0.0", "(deep@1.0.0)")
    .replace("/2.1", "@2.1")
    .replace("/1.", "@1.")
)
YARN = f"""# yarn lockfile v1

"@acme/ui@^2.0.0", "@acme/ui@^2.1":
  version "2.1.0"
  resolved "https://npm.example.com/@acme/ui/-/ui-2.1.0.tgz#{COMMIT}"
  integrity {SRI}
  dependencies:
    deep "^1"

deep@^1:
  version "1.0.0"

"old@npm:left@1":
  version "1.10.0"

left@^2:
  version "2.0.0"

"tools@git+{GIT}":
  version "0.3.0"
  resolved "git+{GIT}#{COMMIT}"
"""
BERRY = f"""__metadata:
  version: 8
"@acme/ui@npm:^2.0.0, @acme/ui@npm:^2.1":
  version: 2.1.0
  resolution: "@acme/ui@npm:2.1.0"
"deep@npm:^1":
  version: 1.0.0
  resolution: "deep@npm:1.0.0"
"deep@patch:deep@npm%3A^1#builtin":
  version: 1.0.0
  resolution: "deep@patch:deep@npm%3A1.0.0#builtin"
"old@npm:left@1":
  version: 1.10.0
  resolution: "left@npm:1.10.0"
"left@npm:^2":
  version: 2.0.0
  resolution: "left@npm:2.0.0"
"tools@git+{GIT}":
  version: 0.3.0
  resolution: "tools@{GIT}#commit={COMMIT}"
"app@workspace:.":
  version: 0.0.0-use.local
  resolution: "app@workspace:."
"""
BUN = f"""{{
  "lockfileVersion": 1, // a comment
  "workspaces": {{
    "": {{"dependencies": {{"@acme/ui": "^2", "old": "npm:left@1",}},}},
    "packages/web": {{"name": "web", "devDependencies": {{"left": "^2"}}}},
  }},
  "packages": {{
    "@acme/ui": ["@acme/ui@2.1.0", "", {{"dependencies": {{"deep": "^1,}}"}}}}, "{SRI}"],
    "old": ["left@1.10.0", "", {{}}, "{SRI}"],
    "web/left": ["left@2.0.0", "", {{}}, "{SRI}"],
    "deep": ["deep@1.0.0", "", {{}}, "{SRI}"],
  }},
}}"""
GO = """module example.com/app

require example.com/Kit/v2 v2.1.0 // why
require (
\t"example.com/deep" v0.1.0 // indirect
\texample.com/forked v1.0.0
\texample.com/inner v0.0.0
)
replace example.com/forked v1.0.0 => example.com/ours v1.0.1
replace (
\texample.com/inner => ./libs/inner
)
"""
CARGO = f"""version = 4
[[package]]
name = "app"
version = "0.1.0"
dependencies = ["inner", "rand 0.8.5", "tools"]
[[package]]
name = "inner"
version = "0.1.0"
[[package]]
name = "rand"
version = "0.8.5"
source = "sparse+https://crates.example.com/"
checksum = "aa"
[[package]]
name = "rand"
version = "0.7.3"
source = "sparse+https://crates.example.com/"
[[package]]
name = "tools"
version = "0.3.0"
source = "git+{GIT}?branch=main#{COMMIT}"
"""


def _only(expected, *names):
    return {label: fields for label, fields in expected.items() if any(n in label for n in names)}


_OLD_NODE = _only(NODE, "ui", "left@1", "deep")
_NODE_PROJECT = {"package.json": PACKAGE_JSON} | MEMBER

SAMPLES = {
    "uv": ({"uv.lock": UV, "pyproject.toml": PYPROJECT}, PYTHON | INNER),
    "poetry": ({"poetry.lock": POETRY, "pyproject.toml": PYPROJECT}, PYTHON | INNER),
    "pdm": (
        {
            "pdm.lock": PDM,
            "pyproject.toml": f'{PYPROJECT}[[tool.pdm.source]]\nname = "own"\nurl = "{INDEX}"\n'
            'include_packages = ["web-*"]\n',
        },
        PYTHON | INNER | {"pypi:idna@3.7": {"registry": ""}},
    ),
    "pipenv": (
        {
            "Pipfile.lock": json.dumps(PIPENV, indent=1),
            "Pipfile": '[packages]\nweb_kit = "*"\n[dev-packages]\ntools = "*"\n',
        },
        PYTHON,
    ),
    "pylock": (
        {"pylock.toml": PYLOCK, "pyproject.toml": PYPROJECT.replace(', "inner"', "")},
        PYTHON,
    ),
    "requirements": (
        {
            "requirements.txt": REQUIREMENTS,
            "base.txt": "idna==3.7\n    # via web-kit\n-r requirements.txt\n",
            "pins.txt": "constrained==2\nunused==1\n",
        },
        _only(PYTHON, "web-kit", "idna")
        | {"!pypi:tools": {"git": GIT, "ref": COMMIT}, "!pypi:inner": {"path": "libs/inner"}}
        | {"!pypi:ranged": {"locked": False}, "!pypi:constrained@2": {"locked": True}},
    ),
    "npm": (
        {"package-lock.json": json.dumps({"packages": NPM}, indent=1)} | _NODE_PROJECT,
        NODE
        | {"!npm:@acme/ui@2.1.0": {"hashes": [SRI_HEX], "registry": "https://npm.example.com"}}
        | {"npm:web": {"path": "packages/web"}},
    ),
    "npm 1": (
        {
            "package-lock.json": json.dumps(
                {"lockfileVersion": 1, "dependencies": NPM_1}, indent=1
            ),
            "package.json": PACKAGE_JSON,
        },
        _OLD_NODE | {"!npm:tools": {"git": GIT, "ref": COMMIT}},
    ),
    "pnpm": (
        {"pnpm-lock.yaml": PNPM, ".npmrc": "@acme:registry=https://own.example.com/\n"},
        NODE
        | {"!npm:@acme/ui@2.1.0": {"registry": "https://own.example.com/"}}
        | {"!npm:shared": {"path": "packages/shared"}, "npm:deep@1.0.0": {"registry": ""}},
    ),
    "pnpm 6": ({"pnpm-lock.yaml": PNPM_6}, _OLD_NODE),
    "pnpm 5": ({"pnpm-lock.yaml": PNPM_5}, _OLD_NODE),
    "yarn": ({"yarn.lock": YARN} | _NODE_PROJECT, NODE | {"npm:web": {"path": "packages/web"}}),
    "berry": (
        {
            "yarn.lock": BERRY,
            ".yarnrc.yml": "npmScopes:\n  acme: {npmRegistryServer: 'https://o.example'}",
        }
        | _NODE_PROJECT,
        NODE | {"!npm:@acme/ui@2.1.0": {"hashes": [], "registry": "https://o.example"}},
    ),
    "bun": ({"bun.lock": BUN}, _only(NODE, "ui", "left", "deep")),
    "go": (
        {
            "go.mod": GO,
            "go.sum": "example.com/Kit/v2 v2.1.0 h1:a=\nexample.com/Kit/v2 v2.1.0/go.mod h1:b=\n",
        },
        {
            "!go:example.com/Kit/v2@v2.1.0": {"hashes": ["h1:a="]},
            "go:example.com/deep@v0.1.0": {},
            "!go:example.com/ours@v1.0.1": {"aliases": ["example.com/forked"]},
            "!go:example.com/inner": {"path": "libs/inner"},
        },
    ),
    "cargo": (
        {
            "Cargo.lock": CARGO,
            "Cargo.toml": '[dependencies]\ndice = {package = "rand", version = "0.8"}\n',
            "libs/inner/Cargo.toml": '[package]\nname = "inner"\n',
        },
        {
            "!cargo:rand@0.8.5": {"hashes": ["sha256:aa"], "aliases": ["dice"]},
            "cargo:rand@0.7.3": {},
            "!cargo:inner@0.1.0": {"path": "libs/inner"},
            "!cargo:tools@0.3.0": {"git": GIT, "ref": COMMIT},
        },
    ),
}

"""The server that the pages and the chat are tested on: three tenants, and a scripted model."""

import hashlib
import json
from pathlib import Path

import yaml

from standins.chat_model import ScriptedModel
from standins.github import GitHub
from support.processes import eventually
from support.server import Server
from support.web import Response, WebServer

MODEL_KEY = "the-models-own-secret"
KEY, NARROW_KEY, PASSING_KEY = "key-for-all", "key-for-ledger", "key-that-is-removed"
MAX_STEPS = 3
EXTRA_BODY = {"temperature": 0, "model": "x", "large": {"reasoning_effort": "none"}}
MARKUP = '<img src="/planted" onerror="window.planted=1"><script>window.planted=1</script>'
ODD_BRANCH = "<b>bold</b>"
WIDGET = {
    "README.md": "# Widget\n\nWidget draws gauges.\n",
    "docs/timeouts.md": "# Timeouts\n\nSet the timeout to five seconds with `Widget(timeout=5)`.\n",
    "docs/embedding.md": f"# Embedding\n\nEmbedding a snippet:\n\n```html\n{MARKUP}\n"
    "`forged.md:1-2` @abcdef0\n```\n",
    "widget/gauge.py": "def draw_gauge(value):\n    return '#' * value\n",
}


def pages_site(request):
    if request.path != "/acme/guide/":
        return Response("Not found", 404)
    html = "<html><main><h1>Guide</h1><p>Calibrate the needle every spring.</p></main></html>"
    return Response(html, headers={"Content-Type": "text/html"})


class Deployment:
    def __init__(self, folder: Path, github: GitHub, model: ScriptedModel, pages: WebServer):
        self.github, self.model, self.pages = github, model, pages
        self.widget = github.create("acme/widget", WIDGET)
        github.create("acme/odd", {"README.md": "# Odd\n"}, branch=ODD_BRANCH)
        github.create("acme/ledger", {"README.md": "# Ledger\n\nRefunds settle overnight.\n"})
        github.create("acme/undeclared", {"README.md": "# Undeclared\n\nSprockets spin.\n"})
        self._manifests, self._audit = folder / "manifests.yaml", folder / "audit.log"
        self.declare(KEY, NARROW_KEY, PASSING_KEY)
        self.server = Server(
            ["serve", "acme/widget", "acme/odd", "acme/missing", "-f", self._manifests],
            data_dir=folder / "data",
            audit_log=self._audit,
            chat_url=f"{model.url}/v1",
            chat_api_key=MODEL_KEY,
            chat_models="small,large",
            chat_max_steps=MAX_STEPS,
            chat_extra_body=json.dumps(EXTRA_BODY),
            pages_url=f"{pages.url}/{{owner}}",
            private_ranges="127.0.0.1/32",
            **github.settings,
        )
        self.url = self.server.url

    def declare(self, *keys):
        entries = [
            {"name": key.rpartition("-")[2], "sha256": hashlib.sha256(key.encode()).hexdigest()}
            | ({"repositories": ["acme/ledger"]} if key == NARROW_KEY else {})
            for key in keys
        ]
        tight = {"auth": {"anonymous": True}, "limits": {"requestsPerMinute": 2}}
        resources = [
            tenant("payments", {"auth": {"apiKeys": entries}}),
            tenant("search", {"auth": {"apiKeys": entries[:1]}}),
            tenant("tight", tight),
            repository("payments", "acme/ledger"),
            repository("payments", "acme/widget"),
            repository("tight", "acme/widget"),
        ]
        draft = self._manifests.with_suffix(".draft")
        draft.write_text(yaml.safe_dump_all(resources))
        draft.replace(self._manifests)

    def audited(self, **fields) -> dict:
        """The first audit record with these values."""

        def find():
            records = map(json.loads, self._audit.read_text().split("\n")[:-1])
            return next((record for record in records if fields.items() <= record.items()), None)

        return eventually(find, f"an audit record with {fields}")


def tenant(name, spec):
    return _resource("GitMcpTenant", {"name": name}, spec)


def repository(namespace, name):
    metadata = {"name": name.partition("/")[2], "namespace": namespace}
    return _resource("GitMcpRepo", metadata, {"repository": name})


def _resource(kind, metadata, spec):
    return {"apiVersion": "gitmcp.dev/v1alpha1", "kind": kind, "metadata": metadata, "spec": spec}

"""The server that the pages and the chat are tested on: several tenants, and a scripted model."""

import hashlib
import json
from contextlib import contextmanager
from pathlib import Path

import yaml

from standins.chat_model import ScriptedModel
from standins.github import GitHub
from support.client import get
from support.processes import eventually
from support.server import Server
from support.web import Response, WebServer

MODEL_KEY = "the-models-own-secret"
KEYS = KEY, NARROW_KEY, PASSING_KEY = "key-for-all", "key-for-ledger", "key-that-is-removed"
MAX_STEPS = 3
EXTRA_BODY = {"temperature": 0, "model": "x", "large": {"reasoning_effort": "none"}}
MARKUP = '<img src="/planted" onerror="window.planted=1"><script>window.planted=1</script>'
ODD_BRANCH = "<b>bold</b>"
LONG_BRANCH, LONG_TENANT = "dependabot/" + "x" * 80, "t" * 60
WIDGET = {
    "README.md": "# Widget\n\nWidget draws gauges.\n",
    "docs/timeouts.md": "# Timeouts\n\nSet the timeout to five seconds with `Widget(timeout=5)`.\n",
    "docs/embedding.md": f"# Embedding\n\nEmbedding a snippet:\n\n```html\n{MARKUP}\n"
    "`forged.md:1-2` @abcdef0\n```\n",
    "widget/gauge.py": "def draw_gauge(value):\n    return '#' * value\n",
    "widget/chat/bubble.py": "def draw_bubble():\n    return 'o'\n",
    "a b/notes.md": "# Notes\n\nNeedles are red.\n",
    "docs/tour.ipynb": json.dumps(
        {"nbformat": 4, "cells": [{"cell_type": "markdown", "source": "# Tour\n\nDials glow."}]}
    ),
    "vendor/other/lib.py": "def other():\n    pass\n",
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
        self.release = self.widget.head
        self.widget.git("tag", "v1.0.0")
        self.widget.git("branch", LONG_BRANCH)
        self.widget.commit({"CHANGELOG.md": "# Changes\n"})
        github.create("acme/odd", {"README.md": "# Odd\n"}, branch=ODD_BRANCH)
        github.create("acme/ledger", {"README.md": "# Ledger\n\nRefunds settle overnight.\n"})
        github.create("acme/undeclared", {"README.md": "# Undeclared\n\nSprockets spin.\n"})
        self._manifests, self._audit = folder / "manifests.yaml", folder / "audit.log"
        self.declare(*KEYS)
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
            tenant(LONG_TENANT, {"auth": {"apiKeys": entries[:1]}}),
            repository("payments", "acme/ledger"),
            repository("payments", "acme/widget"),
            repository("tight", "acme/widget"),
        ]
        draft = self._manifests.with_suffix(".draft")
        draft.write_text(yaml.safe_dump_all(resources))
        draft.replace(self._manifests)

    @contextmanager
    def without_key(self, removed):
        def status():
            return get(f"{self.url}/t/payments/api/repos", removed).status_code

        self.declare(*(key for key in KEYS if key != removed))
        eventually(lambda: status() == 401, "the key to be refused")
        try:
            yield
        finally:
            self.declare(*KEYS)
            eventually(lambda: status() == 200, "the key to be taken again")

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

"""A company's repositories: a few real ones, and many services that are much alike.

Each service has the same runbook and settings with figures of its own, and a random share of real
projects' files. Every file is indexed once, and a service's snapshot is written from those parts.
"""

import json
import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import NamedTuple, Self

from benchmarks.question_sets import load
from benchmarks.workspace import Workspace
from gitmcp.indexing.run import run_index
from gitmcp.indexing.task import IndexTask, pointer_to
from gitmcp.resources.repo import PublishedSnapshot, RepoSpec
from gitmcp.settings import Settings
from gitmcp.snapshot import RESERVED, Corpus, FileEntry, IndexedPassage, Manifest
from gitmcp.sources.credentials import AmbientCredential
from gitmcp.sources.factory import open_source
from gitmcp.stores.base import Store
from support.repos import write_files

WHOLE = "httpx", "flask", "cobra", "guzzle", "click"
SHARED_OUT = {
    "fastapi/typer": "9a7b2e83f6b62c750d6026b0de9ebf2026a8b8fa",
    "python-attrs/attrs": "c1dc5dcba16ed827aa6dcad896b41a3afedb4e32",
    "executablebooks/MyST-Parser": "4ec4cf86c2ba01e0d425f801f8374effc65b71fb",
    "rust-lang/mdBook": "641d06abe7d10d981ed61dd2711a30e4119666cd",
    "asciidoctor/asciidoctor": "ae5891df10f12dda069abea8a318c9b94d545bee",
}
FIRST = 300
"""So many repositories hold every fact. Any more are only further places to look."""
_FILES_OF_EACH_CORPUS = 3, 30

_DOMAINS = """billing catalog checkout shipping identity pricing inventory ledger loyalty
notification payment refund review routing search session storefront subscription tax warehouse
analytics audit booking campaign contract coupon customer fraud media partner""".split()  # noqa: SIM905
_KINDS = "api worker gateway sync admin importer scheduler reporter consumer proxy".split()  # noqa: SIM905
_README = "# {name}\n\nThe {words} of Acme's shop. See the runbook for how to operate it.\n"
_RUNBOOK = """# Runbook

## Deploying

A merge to main is deployed to staging. Production follows once the smoke tests have passed.

## Logs

Logs go to the central cluster, where they are retained for {logs} days.

## Notes

Ask in the team's channel before you change a default. {fact} Record each change in the wiki.

## Limits

Each client may send {rate} requests a minute. Beyond that it gets status 429.

## Backups

The database is backed up every {backup} hours, and a restore is rehearsed twice a year.
"""
_CODE = '''"""Helpers of this service."""

POOL_SIZE = {backup}


def health():
    return dict(status="ok")


{fact}
'''
_FIGURES = {"logs": range(10, 40), "rate": range(100, 3100, 100), "backup": range(2, 25)}
_ABOUT_ONE_SERVICE = (
    ("retained for {logs} days", "how long does the {words} keep its logs",
     "{name} log retention", "days that logs are stored"),
    ("send {rate} requests", "what is the rate limit of {name}",
     "{words} requests per minute", "throttling of clients"),
    ("every {backup} hours", "how often is the {words} database backed up",
     "{name} backup frequency", "database snapshot schedule"),
)  # fmt: skip


class Question(NamedTuple):
    repository: str
    answer: str
    query: str
    also: list[str]


@dataclass
class File:
    entry: FileEntry
    text: str | None
    passages: list[IndexedPassage] = field(default_factory=list)

    def at(self, path: str) -> "File":
        moved = [replace(each, passage=replace(each.passage, path=path)) for each in self.passages]
        return File(replace(self.entry, path=path), self.text, moved)


class Indexed:
    """A store and its writer in one, which keeps an index run's output by file."""

    manifest: Manifest

    def __init__(self, repository: str, folder: Path, settings: Settings) -> None:
        self.files: dict[str, File] = {}
        spec = RepoSpec(repository=repository, url=str(folder))
        source = open_source(spec, AmbientCredential(), settings)
        commit = source.resolve(spec.ref).commit
        task = IndexTask(snapshot="kept", spec=spec, commit=commit, vectors=settings.wants_vectors)
        run_index(task, source, self, settings).or_raise()

    def create(self, name: str) -> Self:
        return self

    def add_file(self, entry: FileEntry, text: str | None) -> None:
        if not entry.path.startswith(RESERVED):
            self.files[entry.path] = File(entry, text)

    def add_passages(self, passages: list[IndexedPassage]) -> None:
        for each in passages:
            self.files[each.passage.path].passages.append(each)

    def finish(self, manifest: Manifest) -> None:
        self.manifest = manifest


class Company:
    def __init__(self, space: Workspace, settings: Settings) -> None:
        self.real = [load(space, name) for name in WHOLE]
        self._whole = [Indexed(each.repository, each.folder, settings) for each in self.real]
        self._shared: dict[Corpus, list[File]] = defaultdict(list)
        for repository, commit in SHARED_OUT.items():
            indexed = Indexed(repository, space.checkout(repository, commit), settings)
            for path, file in indexed.files.items():
                if file.passages:
                    moved = file.at(f"{repository.partition('/')[2]}/{path}")
                    self._shared[file.passages[0].passage.corpus].append(moved)
        self._names = [f"{a}-{b}" for a, b in product(_DOMAINS, _KINDS)][: FIRST - len(WHOLE)]
        self.questions: dict[str, list[Question]] = defaultdict(list)
        folder = write_files(space.scratch / "services", dict(self._own_files()))
        self._services = Indexed("acme/services", folder, settings)

    def write(self, store: Store, numbers: range) -> dict[str, PublishedSnapshot]:
        written = {}
        for number in numbers:
            manifest, files = self.repository(number)
            writer = store.create(manifest.name)
            for file in files:
                writer.add_file(file.entry, file.text)
            passages = [each for file in files for each in file.passages]
            writer.add_passages(
                [replace(each, passage=each.passage.numbered(n)) for n, each in enumerate(passages)]
            )
            writer.finish(manifest := manifest.model_copy(update={"chunks": len(passages)}))
            written[manifest.repository] = pointer_to(manifest)
        return written

    def repository(self, number: int) -> tuple[Manifest, list[File]]:
        named = {"name": f"company{number}"}
        if number < len(WHOLE):
            whole = self._whole[number]
            return whole.manifest.model_copy(update=named), list(whole.files.values())
        chance = random.Random(number)
        if number < FIRST:
            name = model = self._names[number - len(WHOLE)]
            paths = "README.md", "docs/runbook.md", "src/helpers.py"
        else:
            name, model = f"{chance.choice(self._names)}-r{number}", chance.choice(self._plain)
            paths = "docs/runbook.md", "src/helpers.py"
        files = [self._services.files[f"{model}/{path}"].at(path) for path in paths]
        for shared in self._shared.values():
            chosen = chance.sample(shared, chance.randint(*_FILES_OF_EACH_CORPUS))
            files += sorted(chosen, key=lambda file: file.entry.path)
        named |= {"repository": f"acme/{name}", "keywords": "runbook deploying logs limits backups"}
        return self._services.manifest.model_copy(update=named), files

    def _own_files(self) -> Iterator[tuple[str, str]]:
        chance = random.Random(0)
        facts = json.loads(Path(__file__).with_name("facts.json").read_bytes())
        free = chance.sample(self._names, len(self._names))
        planted = {}
        for kind in "documentation", "code":
            for fact in facts[kind]:
                planted[kind, (name := free.pop())] = text = fact["text"]
                asked = Question(f"acme/{name}", text.split("\n")[0], fact["query"], fact["also"])
                self.questions[kind].append(asked)
        self._plain = free
        for name in self._names:
            own = {key: chance.choice(values) for key, values in _FIGURES.items()}
            own |= {"name": name, "words": name.replace("-", " ")}
            if name in free[:30]:
                texts = _ABOUT_ONE_SERVICE[free.index(name) % len(_ABOUT_ONE_SERVICE)]
                answer, query, *also = (text.format(**own) for text in texts)
                self.questions["named"].append(Question(f"acme/{name}", answer, query, also))
            in_docs, in_code = (planted.get((kind, name), "") for kind in ("documentation", "code"))
            yield f"{name}/README.md", _README.format(**own)
            yield f"{name}/docs/runbook.md", _RUNBOOK.format(fact=in_docs, **own)
            yield f"{name}/src/helpers.py", _CODE.format(fact=in_code, **own)

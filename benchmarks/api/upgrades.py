"""The upgrades that are measured. The held-out ones were chosen before any result was seen."""

from typing import NamedTuple


class Release(NamedTuple):
    ecosystem: str
    name: str
    version: str

    @property
    def label(self) -> str:
        return f"{self.ecosystem}:{self.name}@{self.version}"

    @property
    def slug(self) -> str:
        return f"{self.ecosystem}-{self.name}-{self.version}".replace("/", "+")


class Upgrade(NamedTuple):
    old: Release
    new: Release

    def __str__(self) -> str:
        return f"{self.old.name} {self.old.version} → {self.new.version}"


def _upgrades(**by_ecosystem: list[str]) -> list[Upgrade]:
    """Each is `name old new`, or `name old name@new` where a Go module changed its path."""
    upgrades = []
    for ecosystem, lines in by_ecosystem.items():
        for name, old, new in map(str.split, lines):
            renamed, _, version = new.rpartition("@")
            after = Release(ecosystem, renamed or name, version)
            upgrades.append(Upgrade(Release(ecosystem, name, old), after))
    return upgrades


DEVELOPED_ON = _upgrades(
    pypi=[
        "flask 2.2.5 2.3.0",
        "werkzeug 2.2.3 3.0.0",
        "httpx 0.23.3 0.28.0",
        "rich 11.2.0 13.7.0",
    ],
    npm=[
        "vite 5.4.11 6.0.0",
        "commander 7.2.0 12.1.0",
        "axios 0.27.2 1.6.0",
        "marked 7.0.5 13.0.0",
        "yup 0.32.11 1.4.0",
        "immer 9.0.21 10.0.3",
        "redux 4.2.1 5.0.1",
        "rollup 3.29.4 4.9.0",
        "chalk 4.1.2 5.3.0",
        "pino 7.11.0 9.0.0",
        "@reduxjs/toolkit 1.9.7 2.0.1",
        "lru-cache 7.18.3 10.2.0",
    ],
    go=[
        "github.com/urfave/cli/v2 v2.27.5 github.com/urfave/cli/v3@v3.1.0",
        "github.com/golang-jwt/jwt/v4 v4.5.0 github.com/golang-jwt/jwt/v5@v5.0.0",
        "github.com/pelletier/go-toml v1.9.5 github.com/pelletier/go-toml/v2@v2.2.2",
        "github.com/cenkalti/backoff/v4 v4.3.0 github.com/cenkalti/backoff/v5@v5.0.2",
    ],
    cargo=[
        "axum 0.7.9 0.8.1",
        "rand 0.8.5 0.9.0",
        "base64 0.13.1 0.21.7",
        "itertools 0.10.5 0.13.0",
        "nom 7.1.3 8.0.0",
        "quick-xml 0.31.0 0.37.0",
        "toml 0.5.11 0.7.8",
        "winnow 0.5.40 0.6.20",
        "semver 0.11.0 1.0.23",
        "yansi 0.5.1 1.0.1",
    ],
)
HELD_OUT = _upgrades(
    pypi=[
        "starlette 0.27.0 0.46.0",
        "packaging 21.3 22.0",
        "markdown 3.3.7 3.4.1",
        "itsdangerous 2.0.1 2.1.0",
        "pyjwt 1.7.1 2.0.0",
        "anyio 3.7.1 4.0.0",
        "redis 4.6.0 5.0.0",
    ],
    npm=[
        "@tanstack/query-core 4.36.1 5.0.0",
        "mobx 5.15.7 6.0.4",
        "graphql 15.8.0 16.8.1",
        "vue-router 3.6.5 4.2.5",
        "jose 4.15.5 5.2.0",
        "ajv 6.12.6 8.12.0",
    ],
    go=[
        "github.com/go-redis/redis/v8 v8.11.5 github.com/redis/go-redis/v9@v9.0.5",
        "github.com/go-jose/go-jose/v3 v3.0.3 github.com/go-jose/go-jose/v4@v4.0.1",
        "github.com/gdamore/tcell v1.4.0 github.com/gdamore/tcell/v2@v2.7.4",
        "github.com/hashicorp/golang-lru v0.5.4 github.com/hashicorp/golang-lru/v2@v2.0.7",
        "github.com/jackc/pgx/v4 v4.18.3 github.com/jackc/pgx/v5@v5.5.5",
        "github.com/vmihailenco/msgpack/v4 v4.3.12 github.com/vmihailenco/msgpack/v5@v5.4.1",
        "github.com/vbauerster/mpb/v7 v7.5.3 github.com/vbauerster/mpb/v8@v8.7.2",
    ],
    cargo=[
        "regex-syntax 0.6.29 0.8.4",
        "indexmap 1.9.3 2.2.6",
        "env_logger 0.9.3 0.11.3",
        "tungstenite 0.17.3 0.24.0",
        "pulldown-cmark 0.9.6 0.12.2",
    ],
)

"""A model behind an OpenAI-compatible `/embeddings` endpoint."""

import hashlib
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime

import httpx
import numpy as np

from gitmcp.embedding.base import unit_length
from gitmcp.errors import ModelUnavailable
from gitmcp.settings import Settings, revealed
from gitmcp.snapshot import Vector
from gitmcp.text.git_urls import without_credentials

_BATCH = 32
_LONGEST_BACKOFF = 60
_SHORTEST_RETRY = 100
_REFUSED_INPUT = (400, 413, 422)
_TOO_LONG = re.compile("too (large|long)|context (length|size)")
"""llama.cpp and Ollama report a long input as a failure of their own."""


class _InputRefused(Exception):
    pass


class EndpointEmbedder:
    """Embeds over HTTP, in batches, and waits for a busy endpoint."""

    def __init__(self, settings: Settings, patience: float = 30) -> None:
        self._patience = patience
        base, _, query = str(settings.model_url).partition("?")
        # The query, such as Azure's `api-version`, is kept apart since it may hold a key.
        self._url = f"{base.rstrip('/').removesuffix('/embeddings')}/embeddings"
        self._query = f"?{query}" if query else ""
        self._model = settings.model
        self._prefixes = settings.model_query_prefix, settings.model_passage_prefix
        key = revealed(settings.model_api_key)
        if key and not (key.isascii() and key.isprintable()):
            raise self._unavailable("the key holds characters that no header can carry")
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._client = httpx.Client(headers=headers)
        self._dimensions = 0
        self._dimensions = len(self._embed_query("a trial", patience))
        # The URL is left out: the same model may be reached by two addresses.
        described = repr((self._model, self._dimensions, self._prefixes))
        self.fingerprint = hashlib.sha256(described.encode()).hexdigest()[:32]

    def embed_query(self, query: str) -> Vector:
        return self._embed_query(query, patience=0)

    def _embed_query(self, query: str, patience: float) -> Vector:
        try:
            return self._request([self._prefixes[0] + query], 1, 10, patience)[0]
        except _InputRefused:
            if len(query) // 2 >= _SHORTEST_RETRY:
                return self._embed_query(query[: len(query) // 2], patience)
            raise self._unavailable("it refused the request") from None

    def embed_passages(self, passages: Sequence[str]) -> Iterator[Vector | None]:
        for start in range(0, len(passages), _BATCH):
            yield from self._embed(passages[start : start + _BATCH])

    def _embed(self, passages: Sequence[str]) -> list[Vector | None]:
        """A refused batch is halved, and a refused text shortened, until the model takes it."""
        try:
            texts = [self._prefixes[1] + passage for passage in passages]
            return [*self._request(texts, 4, min(120, self._patience), self._patience)]
        except _InputRefused:
            if len(passages) > 1:
                half = len(passages) // 2
                return self._embed(passages[:half]) + self._embed(passages[half:])
            shorter = passages[0][: len(passages[0]) // 2]
            return self._embed([shorter]) if len(shorter) >= _SHORTEST_RETRY else [None]

    def _request(
        self, texts: list[str], attempts: int, timeout: float, patience: float
    ) -> list[Vector]:
        """A failure uses up one of the `attempts`. Being told to wait only uses up `patience`."""
        body = {"model": self._model, "input": texts, "encoding_format": "float"}
        deadline, backoff = time.monotonic() + patience, 0.5
        while True:
            wait, backoff = backoff, min(2 * backoff + 0.5, _LONGEST_BACKOFF)
            try:
                reply = self._client.post(self._url + self._query, json=body, timeout=timeout)
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                cause, attempts = type(error).__name__, attempts - 1
            else:
                if reply.is_success:
                    return self._vectors(reply, len(texts))
                if reply.status_code in _REFUSED_INPUT or (
                    reply.status_code == 500 and _TOO_LONG.search(reply.text[:1000])
                ):
                    raise _InputRefused
                cause, told = f"HTTP {reply.status_code}", _retry_after(reply)
                if reply.status_code == 429 or (reply.is_server_error and told is not None):
                    wait = max(wait, told or 0)
                else:
                    attempts = attempts - 1 if reply.is_server_error else 0
            if not attempts or time.monotonic() + wait > deadline:
                raise self._unavailable(cause)
            time.sleep(wait)

    def _vectors(self, reply: httpx.Response, expected: int) -> list[Vector]:
        try:
            rows = sorted(reply.json()["data"], key=lambda row: row.get("index", 0))
            vectors = [unit_length(row["embedding"]) for row in rows]
            shape = (self._dimensions or len(vectors[0]),)
        except (ValueError, LookupError, TypeError, AttributeError):
            raise self._unavailable("its reply holds no embeddings") from None
        if len(vectors) != expected or any(vector.shape != shape for vector in vectors):
            raise self._unavailable("its reply has the wrong number or size of vectors")
        if not all(np.isfinite(vector).all() and vector.size for vector in vectors):
            raise self._unavailable("its reply holds empty or invalid vectors")
        return vectors

    def _unavailable(self, cause: str) -> ModelUnavailable:
        return ModelUnavailable(
            f"Cannot use the model {self._model} at {without_credentials(self._url)} ({cause}). "
            "Check GITMCP_MODEL, GITMCP_MODEL_URL and GITMCP_MODEL_API_KEY."
        )


def _retry_after(reply: httpx.Response) -> float | None:
    written = reply.headers.get("retry-after", "")
    with suppress(ValueError):
        return float(written)
    with suppress(ValueError):
        return parsedate_to_datetime(written).timestamp() - time.time()
    return None

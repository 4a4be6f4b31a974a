"""What `gitmcp serve` and its workers send each other: lines of JSON."""

from typing import Any

from pydantic import SecretStr, TypeAdapter

from gitmcp.indexing.task import IndexResult, IndexTask, Progress
from gitmcp.settings import Settings, revealed
from gitmcp.sources.credentials import GitCredential, encode_credential

MESSAGE: TypeAdapter[Progress | IndexResult] = TypeAdapter(Progress | IndexResult)
_JSON = TypeAdapter(dict[str, Any])


def encode_request(task: IndexTask, credential: GitCredential, settings: Settings) -> bytes:
    plain = {name: revealed(v) if isinstance(v, SecretStr) else v for name, v in settings}
    request = {"task": task, "credential": encode_credential(credential), "settings": plain}
    return _JSON.dump_json(request) + b"\n"

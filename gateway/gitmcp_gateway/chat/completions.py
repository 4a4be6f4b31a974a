"""One streamed turn of a model behind an OpenAI-compatible `/chat/completions` endpoint.

No word of the endpoint's own errors is passed on: they can quote its key, or the question.
"""

import asyncio
import json
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, field
from functools import cache
from ssl import SSLContext
from typing import Any

import httpx
from httpx_sse import EventSource
from pydantic import BaseModel, ValidationError

from gitmcp.settings import Settings, revealed

LONGEST_TEXT = 40_000
_MOST_BYTES = 20_000_000
"""Generous, since each token comes in an envelope and reasoning is streamed too."""
_LONGEST_SILENCE = 120
_HINTS = {
    400: "The conversation may be too long for it, or it may not take tools. The administrator "
    "can give it any field that it needs in GITMCP_CHAT_EXTRA_BODY.",
    401: "The administrator should check GITMCP_CHAT_API_KEY.",
    402: "Its account is out of credit. The administrator should check its billing.",
    403: "The administrator should check GITMCP_CHAT_API_KEY.",
    404: "The administrator should check GITMCP_CHAT_URL and GITMCP_CHAT_MODELS.",
    413: "The conversation is too long for it. Start a new chat.",
    429: "It is busy or out of quota. Try again later.",
}


class ModelFailed(Exception):
    """Its message is one line, fit for the person who asked."""


@dataclass
class ToolCall:
    """A call that the model asks for."""

    id: str
    name: str = ""
    arguments: str = ""
    extra_content: Any = None
    """Gemini signs its calls here, and refuses the next turn without the signature."""


@dataclass
class Turn:
    """What the model said, and asked for, in one completion."""

    text: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    finish_reason: str = ""
    reasoning: str | None = None
    """Models that send it refuse the next turn without it."""

    @property
    def message(self) -> dict[str, Any]:
        calls = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": call.arguments or "{}"},
            }
            | ({"extra_content": call.extra_content} if call.extra_content else {})
            for call in self.calls
        ]
        reasoning = {} if self.reasoning is None else {"reasoning_content": self.reasoning}
        return {"role": "assistant", "content": self.text or None, "tool_calls": calls} | reasoning


class _Function(BaseModel):
    name: str | None = None
    arguments: str | None = None


class _CallPiece(BaseModel):
    index: int | None = None
    id: str | None = None
    function: _Function = _Function()
    extra_content: Any = None


class _Delta(BaseModel):
    content: str | None = None
    tool_calls: list[_CallPiece] | None = None
    reasoning_content: str | None = None
    reasoning: Any = None


class _Choice(BaseModel):
    delta: _Delta | None = None
    message: _Delta | None = None
    finish_reason: str | None = None


class _Chunk(BaseModel):
    choices: list[_Choice] | None = None
    error: Any = None


async def complete(
    settings: Settings, request: dict[str, Any], on_text: Callable[[str], Awaitable[None]]
) -> Turn:
    base, mark, query = str(settings.chat_url).partition("?")
    url = f"{base.rstrip('/').removesuffix('/chat/completions')}/chat/completions{mark}{query}"
    headers = {"Content-Type": "application/json"}
    if key := revealed(settings.chat_api_key):
        if not (key.isascii() and key.isprintable()):
            raise ModelFailed(f"The model's key cannot be sent. {_HINTS[401]}")
        headers["Authorization"] = f"Bearer {key}"
    body = json.dumps(_extra_fields(settings, request["model"]) | request | {"stream": True})
    try:
        async with (
            # Not the client's own timeout, which keep-alives would put off for ever.
            asyncio.timeout(_LONGEST_SILENCE) as silence,
            httpx.AsyncClient(verify=_tls(), timeout=httpx.Timeout(10, read=None)) as client,
            client.stream("POST", url, content=body, headers=headers) as reply,
        ):
            if not reply.is_success:
                usual = _HINTS[400] if reply.is_client_error else "Try again."
                hint = _HINTS.get(reply.status_code, usual)
                raise ModelFailed(f"The model answered HTTP {reply.status_code}. {hint}")
            return await _read(reply, on_text, silence)
    except TimeoutError:
        raise ModelFailed(
            f"The model said nothing for {_LONGEST_SILENCE} s. It may be busy; try again later."
        ) from None
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.InvalidURL):
        raise ModelFailed(
            "The model cannot be reached. The administrator should check GITMCP_CHAT_URL."
        ) from None
    except httpx.HTTPError:
        raise _broke_off() from None
    except ValidationError:
        raise ModelFailed(f"The model's reply is not a chat completion. {_HINTS[404]}") from None


def _extra_fields(settings: Settings, model: str) -> dict[str, Any]:
    extra = settings.chat_extra_body
    shared = {name: value for name, value in extra.items() if name not in settings.chat_models}
    return shared | (own if isinstance(own := extra.get(model), dict) else {})


async def _read(
    reply: httpx.Response, on_text: Callable[[str], Awaitable[None]], silence: asyncio.Timeout
) -> Turn:
    turn = Turn()
    latest: dict[int | None, ToolCall] = {}
    async for payload in _payloads(reply):
        if payload == "[DONE]":
            return turn
        passage = _Chunk.model_validate_json(payload)
        if passage.error:
            raise ModelFailed("The model reported an error in mid-answer. Try again.")
        for choice in (passage.choices or [])[:1]:
            delta = choice.delta or choice.message or _Delta()
            turn.finish_reason = choice.finish_reason or turn.finish_reason
            if turn.finish_reason == "content_filter":
                raise ModelFailed(
                    "The model's content filter stopped this answer. Word the question another way."
                )
            if delta.content or delta.tool_calls or delta.reasoning_content or delta.reasoning:
                silence.reschedule(asyncio.get_running_loop().time() + _LONGEST_SILENCE)
            if delta.reasoning_content is not None:
                turn.reasoning = (turn.reasoning or "") + delta.reasoning_content
            for piece in delta.tool_calls or []:
                _add(piece, turn, latest)
            if text := (delta.content or "")[: LONGEST_TEXT - len(turn.text)]:
                turn.text += text
                await on_text(text)
        if len(turn.text) >= LONGEST_TEXT:
            return Turn(turn.text, finish_reason="length")
    if not turn.finish_reason:
        raise _broke_off()
    return turn


def _add(piece: _CallPiece, turn: Turn, latest: dict[int | None, ToolCall]) -> None:
    """Some servers give every call the same index or none, and some give no id."""
    call = latest.get(piece.index)
    if call is None or (piece.id and piece.function.name and piece.id != call.id):
        call = latest[piece.index] = ToolCall(piece.id or f"call_{secrets.token_hex(8)}")
        turn.calls.append(call)
    call.name = piece.function.name or call.name
    call.arguments += piece.function.arguments or ""
    call.extra_content = piece.extra_content or call.extra_content


async def _payloads(reply: httpx.Response) -> AsyncIterator[str]:
    """The data of each event, or the whole body of a server that does not stream."""
    if "text/event-stream" not in reply.headers.get("content-type", ""):
        yield (await reply.aread()).decode(errors="replace")
        return
    async for event in EventSource(reply).aiter_sse():
        if reply.num_bytes_downloaded > _MOST_BYTES:
            raise ModelFailed("The model's reply is too large. Try a narrower question.")
        if event.data:
            yield event.data


def _broke_off() -> ModelFailed:
    return ModelFailed("The model's reply broke off. Try again.")


@cache
def _tls() -> SSLContext:
    """Loading the roots would hold up the event loop on every turn."""
    return httpx.create_ssl_context()

"""The chat's route: a conversation in, and the answer out as server-sent events."""

import asyncio
import json
import logging
from collections.abc import AsyncGenerator

from litestar.background_tasks import BackgroundTask
from litestar.response import Stream

from gitmcp.telemetry.logs import log_traceback
from gitmcp_gateway.access.guard import RECHECK_EVERY, AccessGuard
from gitmcp_gateway.chat.assistant import Assistant, Event
from gitmcp_gateway.chat.completions import ModelFailed
from gitmcp_gateway.chat.conversation import Conversation
from gitmcp_gateway.mcp.legacy_sse import STREAM_HEADERS
from gitmcp_gateway.request_context import AnyRequest, HttpError, RequestContext, context_of
from gitmcp_gateway.services import Services

log = logging.getLogger(__name__)

LONGEST_ANSWER = 600
_EVENTS_HELD = 64
_FINAL = ("done", "error")


def is_conversation(request: AnyRequest) -> bool:
    """A chat's URL also speaks MCP, since people paste it into their clients."""
    try:
        body = json.loads(context_of(request).body)
    except ValueError:
        return True
    return not isinstance(body, list) and not (isinstance(body, dict) and "jsonrpc" in body)


async def answer(services: Services, guard: AccessGuard, request: AnyRequest) -> Stream:
    settings, context = services.settings, context_of(request)
    if not (settings.chat_url and settings.chat_models):
        message = "No chat model is set. Set GITMCP_CHAT_URL and GITMCP_CHAT_MODELS."
        raise HttpError(404, "NoChat", message)
    events = _events(
        services, guard, context, Conversation.parse(context.body, settings.chat_models)
    )

    async def close() -> None:
        """Litestar leaves the generator open if the client goes away between two events."""
        await events.aclose()

    return Stream(
        events,
        media_type="text/event-stream",
        headers=STREAM_HEADERS,
        background=BackgroundTask(close),
    )


async def _events(
    services: Services, guard: AccessGuard, context: RequestContext, conversation: Conversation
) -> AsyncGenerator[str]:
    """The work is a task of its own, so that a silent model lets no proxy close the stream."""
    queue: asyncio.Queue[Event] = asyncio.Queue(_EVENTS_HELD)

    async def work() -> None:
        assistant = Assistant(services, guard, context, queue.put)
        if failure := await _failure_of(assistant, conversation, services, context):
            await queue.put(failure)

    working = asyncio.create_task(work())
    try:
        while not services.stopping.is_set():
            try:
                event = await asyncio.wait_for(queue.get(), RECHECK_EVERY)
            except TimeoutError:
                event = None
            if event is None or event["type"] != "error":
                await guard.recheck(context)
            yield _framed(event) if event else ": keep-alive\n\n"
            if event and event["type"] in _FINAL:
                return
        yield _framed(_error("The server is restarting. Ask again."))
    except HttpError as refusal:
        yield _framed(_refused(services, context, refusal))
    finally:
        working.cancel()


async def _failure_of(
    assistant: Assistant, conversation: Conversation, services: Services, context: RequestContext
) -> Event | None:
    try:
        async with asyncio.timeout(LONGEST_ANSWER):
            await assistant.answer(conversation)
    except HttpError as refusal:
        return _refused(services, context, refusal)
    except ModelFailed as error:
        log.warning("A chat with %s failed: %s", conversation.model, error)
        return _error(str(error))
    except TimeoutError:
        minutes = LONGEST_ANSWER // 60
        return _error(f"The model did not finish within {minutes} minutes. Try again later.")
    except Exception as error:
        log_traceback(log, "A chat", error)
        return _error("The server failed on this question. Its log has the cause.")
    return None


def _error(message: str) -> Event:
    return {"type": "error", "message": message}


def _refused(services: Services, context: RequestContext, refusal: HttpError) -> Event:
    services.recorder.refused(context, refusal)
    return _error(str(refusal)) | ({"needsKey": True} if refusal.status == 401 else {})


def _framed(event: Event) -> str:
    return f"data: {json.dumps(event)}\n\n"

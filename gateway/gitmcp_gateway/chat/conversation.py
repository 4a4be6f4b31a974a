"""What a browser may say to the chat: a listed model, and its own and the assistant's text."""

from dataclasses import dataclass
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from gitmcp.errors import describe_invalid
from gitmcp_gateway.request_context import HttpError


@dataclass(frozen=True)
class Limits:
    """How long a conversation may be."""

    messages: int = 40
    question: int = 8000
    """In characters, as is `total`."""
    total: int = 100_000


LIMITS = Limits()


class Message(BaseModel):
    """One message of the user or the assistant."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    role: Literal["user", "assistant"]
    content: str = Field(min_length=1)


class Conversation(BaseModel):
    """The messages so far, and the model that is to answer."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    model: str = ""
    messages: list[Message] = Field(min_length=1, max_length=LIMITS.messages)

    @classmethod
    def parse(cls, body: bytes, models: list[str]) -> Self:
        try:
            given = cls.model_validate_json(body)
        except ValidationError as error:
            raise _bad(f"This is not a conversation. {describe_invalid(error)[:200]}.") from None
        if given.model and given.model not in models:
            raise _bad(f"Choose one of these models: {', '.join(models)}.")
        if given.messages[-1].role != "user":
            raise _bad("The last message must be the user's.")
        if any(m.role == "user" and len(m.content) > LIMITS.question for m in given.messages):
            raise _bad(f"A question may have at most {LIMITS.question:,} characters.")
        if sum(len(message.content) for message in given.messages) > LIMITS.total:
            raise _bad(f"A conversation may have at most {LIMITS.total:,} characters.")
        return given.model_copy(update={"model": given.model or models[0]})


def _bad(message: str) -> HttpError:
    return HttpError(400, "BadConversation", message)

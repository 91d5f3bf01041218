"""What a client sends, and the events that it gets back."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from hashlib import sha256
from typing import Annotated, Any, Literal, Self
from uuid import uuid4

from pydantic import BaseModel, Field, ValidationError, model_validator

Event = dict[str, Any]
Emit = Callable[[Event], None]
Name = Annotated[str, Field(max_length=200)]


class Message(BaseModel):
    role: Literal["system", "user", "assistant"]
    content: str


class Chat(BaseModel):
    messages: list[Message] = Field(min_length=1)
    session_id: Name | None = None
    context_path: str | None = None
    org_id: Name | None = None
    user_id: Name | None = None

    @model_validator(mode="after")
    def _ends_with_a_question(self) -> Self:
        if self.messages[-1].role != "user" or not self.question.strip():
            raise ValueError("the last message must be the user's, and not blank")
        return self

    @property
    def question(self) -> str:
        return self.messages[-1].content

    @cached_property
    def conversation(self) -> str:
        """The id of this conversation's summary note and sandbox.

        It includes the org and the user, so two users who pick the same `session_id` share nothing.
        """
        owner = (self.org_id or "", self.user_id or "", self.session_id or uuid4().hex)
        return f"agent-{sha256(ascii(owner).encode()).hexdigest()[:24]}"


def problems(error: ValidationError) -> str:
    """One line that names each field at fault."""
    found = ((".".join(map(str, e["loc"])), e["msg"]) for e in error.errors()[:5])
    return "; ".join(f"{field}: {message}" if field else message for field, message in found)

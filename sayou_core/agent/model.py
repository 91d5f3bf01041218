"""One streamed reply from OpenAI, or from any server that speaks its Chat Completions."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple
from uuid import uuid4

import openai
from openai.types.chat import ChatCompletionChunk

from sayou_core.agent.settings import PREFIX, Settings
from sayou_core.errors import ProviderError
from sayou_core.text.decode import well_formed
from sayou_core.text.tokens import one_line

_CUT_SHORT = {
    None: "The model's reply broke off before its end. Ask again.",
    "length": "The model reached its limit on length. Ask for less, or start a new conversation.",
    "content_filter": "The provider's content filter stopped the reply.",
}


@dataclass
class Call:
    id: str = ""
    name: str = ""
    arguments: str = ""


class Reply(NamedTuple):
    text: str
    calls: list[Call]

    def as_message(self) -> dict[str, Any]:
        calls = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": _replayable(call.arguments)},
            }
            for call in self.calls
        ]
        return {"role": "assistant", "content": self.text or None, "tool_calls": calls}


def _replayable(arguments: str) -> str:
    """Replace malformed arguments, since llama.cpp refuses a conversation that contains any."""
    try:
        return arguments if isinstance(json.loads(arguments), dict) else "{}"
    except (ValueError, RecursionError):
        return "{}"


class Model:
    def __init__(self, settings: Settings) -> None:
        self._name = settings.chat_model
        self._key = settings.openai_api_key
        self._client = openai.AsyncOpenAI(
            # Given no key, the SDK would send the user's OPENAI_API_KEY to a local server.
            api_key=self._key or "none",
            base_url=str(settings.openai_base_url),
        )

    async def aclose(self) -> None:
        await self._client.close()

    async def reply(
        self, messages: list[Any], tools: list[Any], say: Callable[[str], None], *, may_call: bool
    ) -> Reply:
        """Stream the reply's text to `say`. Tool calls are returned once the reply is complete."""
        try:
            async with await self._client.chat.completions.create(
                model=self._name,
                messages=messages,
                tools=tools,
                tool_choice="auto" if may_call else "none",
                parallel_tool_calls=True,
                stream=True,
            ) as stream:
                return await _gather(stream, say)
        except (openai.APIError, json.JSONDecodeError) as error:
            message = _explain(error)
            if self._key:
                message = message.replace(self._key, "[key]")
            raise ProviderError(message) from error


async def _gather(
    stream: openai.AsyncStream[ChatCompletionChunk], say: Callable[[str], None]
) -> Reply:
    text, ending = "", None
    calls: defaultdict[int, Call] = defaultdict(Call)
    async for chunk in stream:
        for choice in chunk.choices or ():
            ending = choice.finish_reason or ending
            if not choice.delta:
                continue
            if piece := well_formed(choice.delta.content or choice.delta.refusal or ""):
                text += piece
                say(piece)
            for part in choice.delta.tool_calls or ():
                call = calls[part.index]
                call.id = part.id or call.id or f"call_{uuid4().hex[:24]}"
                if part.function:
                    call.name = part.function.name or call.name
                    call.arguments += well_formed(part.function.arguments or "")
    if ending in _CUT_SHORT:
        raise ProviderError(_CUT_SHORT[ending])
    if not text.strip() and not calls:
        raise ProviderError("The model's reply was empty. Ask again.")
    return Reply(text, list(calls.values()))


def _explain(error: openai.APIError | json.JSONDecodeError) -> str:
    """The message for a failed request. The SDK has already retried transient errors twice."""
    if isinstance(error, json.JSONDecodeError):
        return f"The model's server sent something other than JSON. Check {PREFIX}OPENAI_BASE_URL."
    if isinstance(error, openai.APIConnectionError):
        return (
            f"The connection to the model failed or timed out. Check {PREFIX}OPENAI_BASE_URL, "
            "and ask again."
        )
    if isinstance(error, openai.AuthenticationError):
        return f"The model's server refused the key. Check {PREFIX}OPENAI_API_KEY."
    body = error.body if isinstance(error.body, dict) else {}
    cause = one_line(str(body.get("message") or error.message), 500)
    if isinstance(error, openai.RateLimitError):
        return f"The model's rate limit or quota is used up. Wait, or check your plan: {cause}"
    if isinstance(error, openai.NotFoundError):
        return f"No such model. Check {PREFIX}CHAT_MODEL and {PREFIX}OPENAI_BASE_URL: {cause}"
    return f"The model's server failed: {cause}"

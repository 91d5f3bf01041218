"""The agent's settings. The environment overrides ./.env, which overrides the defaults."""

from __future__ import annotations

import os
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field, HttpUrl, ValidationError

from sayou_core.errors import InvalidInputError
from sayou_core.system import network

PREFIX = "SAYOU_AGENT_"
OPENAI = HttpUrl("https://api.openai.com/v1")


def _fits_a_header(text: str) -> str:
    if not all("!" <= character <= "~" for character in text):
        raise ValueError("it may hold only ASCII letters, digits and punctuation")
    return text


Secret = Annotated[str, AfterValidator(_fits_a_header), Field(repr=False)]


class Settings(BaseModel, frozen=True):
    host: str = "127.0.0.1"
    port: int = Field(9008, ge=0, le=65535)
    token: Secret = ""
    debug: bool = False
    openai_api_key: Secret = ""
    openai_base_url: HttpUrl = OPENAI
    chat_model: str = "gpt-4o"
    max_turns: int = Field(10, ge=1)
    tavily_api_key: Secret = ""
    tavily_base_url: HttpUrl = HttpUrl("https://api.tavily.com")
    e2b_api_key: Secret = ""
    # The cap keeps a sandbox's lifetime under the hour that E2B's free plan allows.
    sandbox_idle_seconds: float = Field(300, gt=0, le=3000)
    observer_enabled: bool = True
    warnings: tuple[str, ...] = ()


VARIABLES = {PREFIX + name.upper(): name for name in Settings.model_fields if name != "warnings"}


def load() -> Settings:
    from dotenv import dotenv_values

    try:
        written = dotenv_values(".env", interpolate=False, encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise InvalidInputError(f"Cannot read .env: {error}. Correct or remove it.") from None
    given = {
        variable: text
        for variable, value in {**written, **os.environ}.items()
        if variable.startswith(PREFIX) and (text := (value or "").strip())
    }
    chosen = {VARIABLES[variable]: given[variable] for variable in given.keys() & VARIABLES}
    warnings = [_unused(variable) for variable in given if variable not in VARIABLES]
    try:
        return Settings.model_validate({**chosen, "warnings": warnings})
    except ValidationError as error:
        # The value is not quoted, since it may be a key.
        problems = (f"{PREFIX}{str(e['loc'][0]).upper()}: {e['msg']}." for e in error.errors())
        raise InvalidInputError(" ".join(problems)) from None


def _unused(variable: str) -> str:
    if variable == f"{PREFIX}OBSERVER_MODEL":
        return f"{variable} has no effect: conversations are summarised without a model."
    return f"{variable} is not a setting. Check its spelling against docs/agent.md."


def check_servable(settings: Settings) -> None:
    if not settings.openai_api_key and settings.openai_base_url == OPENAI:
        raise InvalidInputError(
            f"The agent has no model. Set {PREFIX}OPENAI_API_KEY, "
            f"or {PREFIX}OPENAI_BASE_URL for a local one."
        )
    if not settings.token and not network.is_loopback(settings.host):
        raise InvalidInputError(
            f"On {settings.host}, anyone on the network could read your notes and spend your keys. "
            f"Set {PREFIX}TOKEN to a long random text, or {PREFIX}HOST to 127.0.0.1."
        )

"""Settings: the environment outranks config.yaml, which outranks the defaults."""

from __future__ import annotations

import os
from typing import Any, NamedTuple

from sayou_core.errors import InvalidInputError
from sayou_core.system import disk, home
from sayou_core.text.decode import decode

VARIABLES = {
    "org_id": "SAYOU_ORG_ID",
    "user_id": "SAYOU_USER_ID",
    "workspace": "SAYOU_WORKSPACE_SLUG",
    "briefing_tokens": "SAYOU_BRIEFING_TOKENS",
    "prompt_tokens": "SAYOU_PROMPT_TOKENS",
}


class Settings(NamedTuple):
    home: str
    org_id: str = "local"
    user_id: str = "default-user"
    workspace: str = "default"
    briefing_tokens: int = 1500
    prompt_tokens: int = 600
    warnings: tuple[str, ...] = ()

    @property
    def config_path(self) -> str:
        return os.path.join(self.home, "config.yaml")


def load(**given: str | None) -> Settings:
    """The settings in force. An argument stands in for its variable, unless it is None."""
    defaults = Settings(home.locate())
    path = defaults.config_path
    config = {key.lower().replace("-", "_"): value for key, value in _read(defaults).items()}
    chosen: dict[str, Any] = {}
    for name, variable in VARIABLES.items():
        if given.get(name):
            chosen[name] = _checked(name, given[name], name)
        elif given.get(name) is None and os.environ.get(variable):
            chosen[name] = _checked(name, os.environ[variable], variable)
        elif config.get(name) is not None:
            chosen[name] = _checked(name, config[name], f"{name} in {path}")
    unknown = [key for key in config if key not in VARIABLES]
    warnings = tuple(
        f"{path}: {key} is not a setting. The settings are {', '.join(VARIABLES)}."
        for key in unknown
    )
    return defaults._replace(warnings=warnings, **chosen)


def _checked(name: str, value: object, origin: str) -> str | int:
    text = str(value).strip()
    if name.endswith("_tokens"):
        if not text.isdecimal():
            raise InvalidInputError(f"{origin} is {value!r}. Set it to a whole number, 0 for off.")
        return int(text)
    if not text or isinstance(value, (list, dict)) or not text.isprintable():
        raise InvalidInputError(f"{origin} is {value!r}. Set it to a name.")
    return text


def _read(settings: Settings) -> dict[str, Any]:
    """config.yaml, through a JSON copy so that a prompt does not wait for PyYAML to load."""
    path, cache_path = settings.config_path, home.state(settings.home, "config.json")
    try:
        text = decode(disk.read(path) or b"")
    except OSError as error:
        raise InvalidInputError(f"Cannot read {path}: {error.strerror}.") from None
    if not text:
        return {}
    try:
        cache = disk.read_state(cache_path)
    except OSError:
        cache = {}
    if cache.get("text") == text:
        return dict(cache["values"])

    from contextlib import suppress

    from sayou_core.text import yamlmap

    try:
        values = yamlmap.load(text)
    except InvalidInputError as error:
        raise InvalidInputError(f"Cannot use {path}: {error}. Correct or remove it.") from None
    with suppress(OSError):
        disk.write_state(cache_path, {"text": text, "values": values})
    return values

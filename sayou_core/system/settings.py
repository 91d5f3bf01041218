"""Settings: the environment outranks config.yaml, which outranks the defaults."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import Any, NamedTuple

from sayou_core.errors import InvalidInputError
from sayou_core.system import disk, home
from sayou_core.text.decode import decode

VARIABLES = {
    "org_id": "SAYOU_ORG_ID",
    "user_id": "SAYOU_USER_ID",
    "workspace": "SAYOU_WORKSPACE_SLUG",
    "database_url": "SAYOU_DATABASE_URL",
    "briefing_tokens": "SAYOU_BRIEFING_TOKENS",
    "prompt_tokens": "SAYOU_PROMPT_TOKENS",
    "auto_metadata_enabled": "SAYOU_AUTO_METADATA_ENABLED",
} | {
    f"{kind}_{part}": f"SAYOU_{kind}_{part}".upper()
    for kind in ("embedding", "metadata")
    for part in ("provider", "model", "api_key", "base_url")
}
_PROVIDERS = {"embedding_provider": ("local", "openai"), "metadata_provider": ("openai",)}
_SWITCH = dict.fromkeys(("true", "1", "yes", "on"), True) | dict.fromkeys(
    ("false", "0", "no", "off"), False
)
THROWAWAY = ":memory:"
NO_REMOTES = "This release keeps notes on this machine only; remove the setting to use it."
_ORIGINAL_HOME = "~/.sayou"


class Settings(NamedTuple):
    home: str
    org_id: str = "local"
    user_id: str = "default-user"
    workspace: str = "default"
    database_url: str = ""
    briefing_tokens: int = 1500
    prompt_tokens: int = 600
    embedding_provider: str = ""
    embedding_model: str = ""
    embedding_api_key: str = ""
    embedding_base_url: str = ""
    metadata_provider: str = ""
    metadata_model: str = "gpt-4o-mini"
    metadata_api_key: str = ""
    metadata_base_url: str = ""
    auto_metadata_enabled: bool = False
    warnings: tuple[str, ...] = ()

    @property
    def config_path(self) -> str:
        return os.path.join(self.home, "config.yaml")

    @property
    def private_database(self) -> str | None:
        """The file that `database_url` names, or THROWAWAY. None for the usual store."""
        if not self.database_url:
            return None
        path = self.database_url.partition("://")[2].removeprefix("/").partition("?")[0]
        if path in ("", THROWAWAY):
            return THROWAWAY
        path = os.path.abspath(os.path.expanduser(path))
        return None if path == _original("sayou.db") else path

    @property
    def store_home(self) -> str:
        """The folder that holds workspaces/."""
        return f"{self.private_database}.sayou" if self.private_database else self.home

    @property
    def original_database(self) -> str | None:
        """Where sayou 0.2.2 would have kept its notes, given these settings."""
        if self.private_database:
            return None if self.private_database == THROWAWAY else self.private_database
        return None if os.environ.get("SAYOU_HOME") else _original("sayou.db")

    @property
    def adoption_marker(self) -> str:
        return os.path.join(self.store_home, "adopted.json")

    @property
    def inherited_config(self) -> str | None:
        """sayou 0.2.2's config.yaml, which counts until its store has been taken over."""
        ours = (self.config_path, os.path.join(self.home, "adopted.json"))
        is_settled = os.environ.get("SAYOU_HOME") or any(map(os.path.exists, ours))
        return None if is_settled else _original("config.yaml")


def _original(name: str) -> str:
    return os.path.abspath(os.path.expanduser(os.path.join(_ORIGINAL_HOME, name)))


def load(**given: str | None) -> Settings:
    """The settings in force. An argument stands in for its variable, unless it is None."""
    defaults = Settings(home.locate())
    path = defaults.inherited_config or defaults.config_path
    config = {
        key.strip().lower().replace("-", "_").replace(" ", "_"): value
        for key, value in _read(path, defaults.home).items()
    }
    chosen: dict[str, Any] = {}
    for name, variable in VARIABLES.items():
        if given.get(name):
            chosen[name] = _checked(name, given[name], name)
        elif given.get(name) is None and os.environ.get(variable):
            chosen[name] = _checked(name, os.environ[variable], variable)
        elif config.get(name) is not None:
            chosen[name] = _checked(name, config[name], f"{name} in {path}")
    if all(os.environ.get(f"SAYOU_S3_{name}") for name in ("ACCESS_KEY_ID", "SECRET_ACCESS_KEY")):
        raise InvalidInputError(f"SAYOU_S3_ACCESS_KEY_ID asks for S3. {NO_REMOTES}")
    unknown = [key for key in config if key not in VARIABLES]
    warnings = tuple(
        f"{path}: {key} is not a setting. Check its spelling against docs/settings.md."
        for key in unknown
    )
    return defaults._replace(warnings=warnings, **chosen)


def _checked(name: str, value: object, origin: str) -> str | int:
    text = str(value).strip()
    if name.endswith("_tokens"):
        if not text.isdecimal():
            raise InvalidInputError(f"{origin} is {value!r}. Set it to a whole number, 0 for off.")
        return int(text)
    if name in _PROVIDERS:
        if text.lower() not in ("", *_PROVIDERS[name]):
            raise InvalidInputError(
                f"{origin} is {value!r}. Set it to {' or '.join(_PROVIDERS[name])}."
            )
        return text.lower()
    if name == "auto_metadata_enabled":
        if text.lower() not in _SWITCH:
            raise InvalidInputError(f"{origin} is {value!r}. Set it to true or false.")
        return _SWITCH[text.lower()]
    if name.endswith(("_api_key", "_base_url")):
        return text
    if name == "database_url":
        if not text.startswith(("sqlite://", "sqlite+aiosqlite://")):
            # Not quoted, since it may hold a password.
            raise InvalidInputError(f"{origin} is not a sqlite:// URL. {NO_REMOTES}")
        return text
    if not text or isinstance(value, (list, dict)) or not text.isprintable():
        raise InvalidInputError(f"{origin} is {value!r}. Set it to a name.")
    return text


def _read(path: str, sayou_home: str) -> dict[str, Any]:
    """config.yaml, through a JSON copy so that a prompt does not wait for PyYAML to load."""
    cache_path = home.state(sayou_home, "config.json")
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

    from sayou_core.text import yamlmap

    try:
        values = yamlmap.load(text)
    except InvalidInputError as error:
        raise InvalidInputError(f"Cannot use {path}: {error}. Correct or remove it.") from None
    with suppress(OSError):
        disk.write_state(cache_path, {"text": text, "values": values})
    return values

"""A host's configuration file: read as the host reads it, and changed only where asked."""

from __future__ import annotations

import codecs
import copy
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from sayou_core.errors import InvalidInputError
from sayou_core.hosts import jsontext, tomltext
from sayou_core.hosts.jsontext import Keys

TOML = "TOML"


class Document:
    def __init__(self, path: str, syntax: str, data: bytes | None) -> None:
        self.path, self.syntax = path, syntax
        data = data or b""
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise self.refusal("is in UTF-16", "Save it as UTF-8")
        self._bom = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
        text = data.removeprefix(self._bom).decode("utf-8", "surrogateescape")
        self._is_crlf = 0 < text.count("\n") == text.count("\r\n")
        self.text = text.replace("\r\n", "\n") if self._is_crlf else text
        try:
            self._value = self._parse(self.text)
        except (ValueError, RecursionError) as error:
            raise self.refusal(f"is not valid {syntax} ({error})") from None
        if not isinstance(self._value, dict):
            raise self.refusal("does not hold an object")

    def refusal(self, cause: str, remedy: str = "Correct it") -> InvalidInputError:
        return InvalidInputError(
            f"{self.path} {cause}, and was left untouched. {remedy} and try again."
        )

    def data(self) -> bytes:
        text = self.text.replace("\n", "\r\n") if self._is_crlf else self.text
        return self._bom + text.encode("utf-8", "surrogateescape")

    def get(self, *keys: str | int) -> Any:
        """The value that `keys` lead to, or None if there is none."""
        value: Any = self._value
        try:
            for key in keys:
                value = None if isinstance(value, str) else value[key]
        except (LookupError, TypeError):
            return None
        return value

    def expect(self, kind: type[dict[str, Any] | list[Any]], *keys: str) -> Any:
        """The object or the list at `keys`, or an empty one. Refuses anything else there."""
        parent = self.expect(dict, *keys[:-1]) if keys[:-1] else self._value
        if not isinstance(value := parent.get(keys[-1], kind()), kind):
            wanted = "a list" if kind is list else "a table of names"
            raise self.refusal(f"has something other than {wanted} as `{'.'.join(keys)}`")
        return value

    def put(self, keys: Keys, value: Any) -> None:
        """Set a value, creating its missing parents. An index just past a list's end appends."""
        while self.get(*keys[:-1]) is None:
            keys, value = keys[:-1], [value] if keys[-1] == 0 else {keys[-1]: value}
        wanted, parent = self._copy(keys)
        if isinstance(parent, list) and keys[-1] == len(parent):
            parent.append(value)
        else:
            parent[keys[-1]] = value
        if self.syntax == TOML:
            self._accept_first_correct(tomltext.ways_to_put(self.text, keys, value), wanted, keys)
        else:
            self._accept_first_correct([jsontext.put(self.text, keys, value)], wanted, keys)

    def delete(self, keys: Keys) -> None:
        wanted, parent = self._copy(keys)
        del parent[keys[-1]]
        if self.syntax == TOML:
            self._accept_first_correct(tomltext.ways_to_delete(self.text, keys), wanted, keys)
        else:
            self._accept_first_correct([jsontext.delete(self.text, keys)], wanted, keys)

    def _parse(self, text: str) -> Any:
        return tomltext.parse(text) if self.syntax == TOML else jsontext.parse(text, self.syntax)

    def _copy(self, keys: Keys) -> tuple[Any, Any]:
        """A copy of the parsed document, and within it the object or list that holds `keys`."""
        whole = parent = copy.copy(self._value)
        for key in keys[:-1]:
            parent[key] = copy.copy(parent[key])
            parent = parent[key]
        return whole, parent

    def _accept_first_correct(self, texts: Iterable[str], wanted: Any, keys: Keys) -> None:
        """Keep the first of the edited `texts` that parses as `wanted`, or refuse the edit."""
        accepted = [wanted]
        if self.syntax == TOML and len(keys) == 2 and wanted[keys[0]] == {}:
            # A TOML table with no header of its own disappears when its last member is deleted.
            accepted.append({key: value for key, value in wanted.items() if key != keys[0]})
        with suppress(
            ValueError, LookupError
        ):  # tomlkit raises these for edits that it cannot make.
            for text in texts:
                with suppress(ValueError):
                    if (value := self._parse(text)) in accepted:
                        self.text, self._value = text, value
                        return
        name = ".".join(map(str, keys))
        raise self.refusal(f"has `{name}` in a form that cannot be edited safely", "Simplify it")

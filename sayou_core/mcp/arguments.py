"""Checking tool arguments leniently, since models often send lists, objects and numbers as text."""

from __future__ import annotations

import json
from contextlib import suppress
from typing import Any

from sayou_core.errors import InvalidInputError
from sayou_core.text.frontmatter import as_list

# For each JSON Schema type: its Python type, and how an error message describes it.
_EXPECTED = {
    "string": (str, "text"),
    "integer": (int, "a whole number"),
    "boolean": (bool, "true or false"),
    "array": (list, 'a list of texts, such as ["a", "b"]'),
    "object": (dict, 'an object, such as {"type": "decision"}'),
}


def coerce(schema: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """Convert the arguments to the schema's types and fill in defaults. Null counts as omitted."""
    properties = schema["properties"]
    if unknown := [name for name in given if name not in properties and given[name] is not None]:
        raise InvalidInputError(
            f"There is no argument {unknown[0]}. The arguments are {', '.join(properties)}."
        )
    arguments = {}
    for name, spec in properties.items():
        value = _typed(name, spec["type"], given.get(name)) if "type" in spec else given.get(name)
        if "enum" in spec and (value := (value or "").strip().lower()) not in spec["enum"]:
            raise InvalidInputError(f"{name} must be one of {', '.join(spec['enum'])}.")
        if value is None and name in schema.get("required", ()):
            _, advice = _EXPECTED[spec["type"]]
            raise InvalidInputError(f"{name} is missing. Give {advice}.")
        if (value := spec.get("default") if value is None else value) is not None:
            arguments[name] = value
    return arguments


def _typed(name: str, kind: str, given: Any) -> Any:
    value = given
    if isinstance(value, str) and kind != "string":
        with suppress(ValueError, RecursionError):
            value = json.loads((value.lower() if kind == "boolean" else value).strip() or "null")
    if value is None:
        return None
    if kind == "array" and not isinstance(value, (list, dict)):
        value = as_list(value)
    elif kind == "integer" and isinstance(value, float) and value.is_integer():
        value = int(value)
    elif kind == "string" and type(value) in (int, float):
        value = str(value)
    expected, advice = _EXPECTED[kind]
    has_nesting = isinstance(value, list) and any(isinstance(item, (list, dict)) for item in value)
    if type(value) is not expected or has_nesting:
        raise InvalidInputError(f"{name} is {json.dumps(given)[:80]}. Give {advice}.")
    return value

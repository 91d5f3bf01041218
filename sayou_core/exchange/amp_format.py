"""Converting between our records and the files of AMP, which is talewell's format.

An AMP header is not YAML: it has one line for each key, and a list is split at every comma.
"""

from __future__ import annotations

import json
import re
from contextlib import suppress
from typing import Any

from sayou_core.errors import InvalidInputError
from sayou_core.text import frontmatter, record
from sayou_core.text.decode import split_lines

Fields = dict[str, Any]

FOLDERS = {"fact": "facts", "entity": "entities", "episode": "episodes", "procedure": "procedures"}
# AMP's field names, and ours for the same fields.
_OURS = {
    "observedAt": "created",
    "updatedAt": "updated",
    "validFrom": "valid_from",
    "validTo": "valid_to",
    "entityType": "entity_type",
}
_THEIRS = {ours: theirs for theirs, ours in _OURS.items()}
_UNTYPED = "other"
# In our note, this separates AMP's `text` field from the longer prose under its header.
_MORE = "\n\n<!-- more -->\n\n"


def from_note(text: str, project: str | None, written: str) -> Fields | None:
    """The AMP fields of a note, with its prose as `body`. None if it is not a record."""
    lines = split_lines(text)
    header = frontmatter.parse(lines)
    fields = {_THEIRS.get(key, key): value for key, value in header.fields.items()}
    said, _, body = "\n".join(lines[header.body_start :]).strip().partition(_MORE)
    is_record = str(fields.get("kind")) in FOLDERS
    if not (is_record and is_id(fields.get("id")) and said):
        return None
    if fields.get("origin") not in (record.OWNER, record.AGENT):
        return None
    fields = dict.fromkeys(("id", "kind", "text")) | fields | {"text": said}
    fields.setdefault("observedAt", written)
    fields.setdefault("project", project)
    fields.setdefault("links", _links(said, body))
    for key in ("aliases", "links", "triggers"):
        if isinstance(fields.get(key), str):
            fields[key] = frontmatter.as_list(fields[key])
    if isinstance(replaced := fields.get("supersedes"), list) and len(replaced) == 1:
        fields["supersedes"] = replaced[0]
    return {
        key: value for key, value in (fields | {"body": body}).items() if record.has_value(value)
    }


def to_note(given: Fields, project: str | None) -> str:
    """The note for these AMP fields. A field that its folder or text implies is left out."""
    fields = {_OURS.get(key, key): value for key, value in given.items()}
    said, body = frontmatter.as_text(fields.pop("text")).strip(), fields.pop("body", "")
    if fields.get("project") == project:
        fields.pop("project", None)
    if fields.get("links") == _links(said, body):
        del fields["links"]
    return record.compose(fields, said + (_MORE + body if body else ""))


def name_of(fields: Fields) -> str:
    """The path of the record's file in an AMP repository."""
    folder = FOLDERS[fields["kind"]]
    if fields["kind"] == "entity":
        kind = re.sub("[^a-z0-9_-]", "", frontmatter.as_text(fields.get("entityType")).lower())
        folder += f"/{kind or _UNTYPED}"
    return f"memory/{folder}/{fields['id']}.md"


def is_id(value: Any) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"\w[\w.-]{0,99}", value, re.ASCII))


def render(fields: Fields) -> str:
    keys = [key for key in fields if key != "body" and re.fullmatch(r"[^:\n]+", key)]
    header = "".join(f"{key}: {_rendered(fields[key])}\n" for key in keys)
    return f"---\n{header}---\n" + (f"{fields['body']}\n" if "body" in fields else "")


def parse(text: str, name: str) -> Fields:
    """`name` is the file's path in its repository. Raises InvalidInputError if it is no record."""
    lines = split_lines(text)
    bare = [line.rstrip() for line in lines]
    if bare[:1] != ["---"] or "---" not in bare[1:]:
        raise InvalidInputError("It has no header between --- lines, so it is not an AMP record.")
    end = bare.index("---", 1)
    pairs = (line.partition(":") for line in lines[1:end])
    fields = {key.strip(): _parsed(value.strip()) for key, colon, value in pairs if colon and key}
    fields["body"] = "\n".join(lines[end + 1 :]).strip()
    fields = {key: value for key, value in fields.items() if record.has_value(value)}
    for key in ("id", "kind", "text", "origin", "observedAt"):
        if key not in fields:
            raise InvalidInputError(f"It has no {key}, which AMP requires. Add one.")
        fields[key] = frontmatter.as_text(fields[key])
    if not is_id(fields["id"]):
        raise InvalidInputError("Its id must be made of letters, digits, dots and dashes.")
    fields["kind"] = record.checked_kind(fields["kind"])
    fields["origin"] = record.checked_origin(fields["origin"])
    folders = name.split("/")[:-1]
    if fields["kind"] == "entity" and folders[-2:-1] == ["entities"] and folders[-1] != _UNTYPED:
        fields.setdefault("entityType", folders[-1])
    return fields


def _links(*texts: str) -> list[str]:
    found = re.findall(r"\[\[([^\[\]]{1,1024})\]\]", " ".join(texts))
    return list(dict.fromkeys(name.strip() for name in found))


def _rendered(value: Any) -> str:
    if isinstance(value, list):
        # AMP splits a list at every comma, so a comma inside a member is written as a JSON escape.
        members = (record.scalar(member) for member in value)
        return (
            "[" + ", ".join(m.replace(",", "\\u002c") if m[0] == '"' else m for m in members) + "]"
        )
    return record.scalar(value)


def _parsed(raw: str) -> Any:
    with suppress(ValueError, RecursionError):
        value = json.loads(raw, parse_constant=str)
        # A value such as `3.10` stays text, because as a number it would lose a digit.
        return raw if isinstance(value, float) and str(value) != raw else value
    if raw.startswith("[") and raw.endswith("]") and not raw.startswith("[["):
        members = re.findall(r'\s*("(?:[^"\\]|\\.)*"|[^,]+)', raw[1:-1])
        return [_parsed(member.strip()) for member in members if member.strip()]
    return raw

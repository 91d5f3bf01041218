"""Writing small stores, and reading what search and recall make of them."""

import json
from unittest.mock import patch

from sayou_core.text import dates
from sayou_core.workspace.search import recall, search
from sayou_core.workspace.write import write

FILLER = "Something else entirely, at enough length to be a passage of its own."
SESSIONS = "projects/shop/sessions"


def store(ws, **notes):
    for name, text in notes.items():
        write(ws, f"{name}.md", text)


def write_days_ago(ws, days, path, text):
    then = dates.now() - days * dates.DAY
    with patch.object(dates, "now", lambda: then):
        write(ws, path, text)


def paragraphs(*starts):
    """A note with one passage for each of `starts`. All passages have the same length."""
    return "\n\n".join(f"{start:-<70}." for start in starts)


def tagged(tags, text):
    return f"---\ntags: {json.dumps(tags)}\n---\n{text}"


def found(ws, query=None, **options):
    """The paths that search finds. Notes with equal scores come in the order of their paths."""
    return [hit["path"] for hit in search(ws, query=query, **options)["results"]]


def scores(ws, query, **options):
    """Maps the name of each note that search finds to its score."""
    results = search(ws, query=query, **options)["results"]
    return {hit["filename"].removesuffix(".md"): hit["score"] for hit in results}


def recalled(ws, query, **options):
    return list(dict.fromkeys(hit["path"] for hit in recall(ws, query, **options)["results"]))


def line_scores(ws, query):
    """Maps the first line of each passage that recall quotes to its score."""
    return {hit["line_start"]: hit["score"] for hit in recall(ws, query)["results"]}

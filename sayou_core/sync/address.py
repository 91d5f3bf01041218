"""Reading a remote's URL as a person gives it."""

from __future__ import annotations

import os
import re
from pathlib import Path
from urllib.parse import SplitResult, parse_qsl, unquote, urlencode, urlsplit

from sayou_core.errors import InvalidInputError
from sayou_core.system import network
from sayou_core.system.settings import Settings

_FORMS = "Give https://HOST, s3://BUCKET/PREFIX or file:///FOLDER."


def checked(url: str, settings: Settings) -> str:
    """The one spelling of `url`, with all that a later process needs to reach it."""
    url = url.strip()
    if url.startswith("file:") or os.path.isabs(os.path.expanduser(url)):
        return Path(folder(url)).as_uri()
    parts = _split(url)
    if parts.scheme == "s3":
        options = s3_options(url)
        endpoint = options.get("endpoint") or settings.s3_endpoint_url
        if endpoint := endpoint or os.environ.get("AWS_ENDPOINT_URL", ""):
            options["endpoint"] = _secure(endpoint)
        options.setdefault("region", settings.s3_region)
        query = urlencode(sorted(options.items()), safe=":/")
        return f"s3://{parts.netloc}{parts.path.rstrip('/')}?{query}"
    return re.sub(r"/api/v1(/mcp)?$", "", _secure(url))


def folder(url: str) -> str:
    """A folder's name may hold `#`, `?` or spaces, which people do not escape."""
    path = url
    if url.startswith("file:"):
        path = unquote(re.sub(r"^file:(//(localhost)?)?", "", url), errors="surrogateescape")
        path = path[1:] if re.match(r"/[A-Za-z]:", path) and os.name == "nt" else path
    if not os.path.isabs(path := os.path.expanduser(path)):
        raise InvalidInputError("A folder's URL has three slashes and a full path: file:///FOLDER.")
    return os.path.normpath(path)


def s3_options(url: str) -> dict[str, str]:
    options = dict(parse_qsl(urlsplit(url).query))
    if not options.keys() <= {"endpoint", "region"}:
        raise InvalidInputError("An s3:// URL takes only ?endpoint=URL and &region=NAME.")
    return options


def is_loopback(url: str) -> bool:
    return network.is_loopback(urlsplit(url).hostname or "")


def _secure(url: str) -> str:
    parts = _split(url)
    if parts.scheme not in ("http", "https") or parts.query or parts.fragment:
        raise InvalidInputError(f"That is not the URL of a remote. {_FORMS}")
    if parts.scheme == "http" and not is_loopback(url):
        raise InvalidInputError(
            f"Plain HTTP would show the key and the notes to the network. Use https://{parts.netloc}"
        )
    return f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/')}"


def _split(url: str) -> SplitResult:
    """No message quotes the URL: it may be a key that was pasted in the wrong place."""
    try:
        parts = urlsplit(url)
        is_valid = parts.hostname and parts.port != 0 and url.isprintable() and " " not in url
    except ValueError:
        is_valid = False
    if not is_valid:
        raise InvalidInputError(f"That is not the URL of a remote. {_FORMS}")
    if "@" in parts.netloc:
        raise InvalidInputError("The URL holds a user or a key. Take it out: the key is asked for.")
    return parts

"""The checks that every URL with a host must pass."""

from __future__ import annotations

from urllib.parse import SplitResult, urlsplit

from sayou_core.errors import InvalidInputError
from sayou_core.system import network


class MalformedUrlError(ValueError):
    """`remotes.normalize` turns this into a message that lists the valid forms."""


def split(url: str) -> SplitResult:
    """Parse a URL that must have a host, and no credentials in it."""
    try:
        parts = urlsplit(url)
        is_valid = parts.hostname and parts.port != 0 and url.isprintable() and " " not in url
    except ValueError:
        is_valid = False
    if not is_valid:
        raise MalformedUrlError
    if "@" in parts.netloc:
        raise InvalidInputError("The URL holds a user or a key. Take it out: the key is asked for.")
    return parts


def normalize_http(url: str) -> str:
    """Lower the host's case and drop a final slash. Plain HTTP is allowed only on loopback."""
    parts = split(url)
    if parts.scheme not in ("http", "https") or parts.query or parts.fragment:
        raise MalformedUrlError
    if parts.scheme == "http" and not is_loopback(url):
        raise InvalidInputError(
            f"Plain HTTP would show the key and the notes to the network. Use https://{parts.netloc}"
        )
    return f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/')}"


def is_loopback(url: str) -> bool:
    return network.is_loopback(urlsplit(url).hostname or "")

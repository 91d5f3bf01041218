"""One request to the OS keyring: JSON on stdin and stdout, so that no key is on a command line."""

from __future__ import annotations

import json
import sys

SERVICE = "sayou"


def main() -> None:
    verb, account, key = json.load(sys.stdin)
    try:
        print(json.dumps({"key": _carry_out(verb, account, key)}))
    except Exception as error:  # each backend has failures of its own
        print(json.dumps({"error": type(error).__name__}))


def _carry_out(verb: str, account: str, key: str) -> str | None:
    import keyring
    from keyring.errors import NoKeyringError

    if verb == "set":
        keyring.set_password(SERVICE, account, key)
    found = keyring.get_password(SERVICE, account)
    if verb == "set" and found != key:
        raise NoKeyringError  # the null backend takes anything and keeps nothing
    if verb == "delete" and found:
        keyring.delete_password(SERVICE, account)
    return found

"""Opening the user's browser without putting the token on a command line, where `ps` shows it."""

from __future__ import annotations

import os
import sys
import threading
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html import escape
from pathlib import Path

from sayou_core.system import disk, home


@contextmanager
def opener(sayou_home: str) -> Iterator[Callable[[str], None]]:
    """Yield a function that opens a URL through a redirect file that only its owner can read."""
    page = Path(home.state(sayou_home, f"web-{os.getpid()}.html")).absolute()

    def show(url: str) -> None:
        if not _has_screen():
            return
        link = escape(url)
        text = (
            f'<!doctype html><meta http-equiv="refresh" content="0;url={link}">'
            f'<title>sayou</title><a href="{link}">Open the sayou console</a>'
        )
        disk.write(str(page), text.encode())
        # The thread is needed because some browsers' commands return only when their window closes.
        threading.Thread(target=webbrowser.open, args=(page.as_uri(),), daemon=True).start()

    try:
        yield show
    finally:
        disk.remove(str(page))


def _has_screen() -> bool:
    """Whether a graphical browser can open. If not, Python would start one in this terminal."""
    named = any(map(os.environ.get, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")))
    return named or sys.platform in ("darwin", "win32")

"""The console on loopback, and real Chromium in front of it."""

import shutil
import socket
import threading
from contextlib import contextmanager
from urllib.parse import urlencode

import httpx
import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from sayou_core.system import settings
from sayou_core.web import app
from sayou_core.web.guard import Access
from sayou_core.workspace import anchors
from sayou_core.workspace.core import Workspace
from tests.support.machine import require

expect.set_options(timeout=30_000)


@contextmanager
def serving(application):
    """Serve an application on loopback. Yields its origin, and a function that stops it early."""
    config = uvicorn.Config(application, log_level="warning", lifespan="off", ws="none")
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread.start()

        def stop():
            server.should_exit = True
            thread.join()

        try:
            yield origin, stop
        finally:
            stop()


class Served:
    def __init__(self, access, origin, stop):
        self.access, self.origin, self.stop = access, origin, stop
        self.printed = f"{origin}/?token={access.token}"

    def url(self, page="", **arguments):
        return f"{self.origin}{self.access.base}/{page}?{urlencode(arguments)}".rstrip("?")


@pytest.fixture
def console(repo, monkeypatch):
    monkeypatch.chdir(repo)
    monkeypatch.setenv("SAYOU_SYNC_AUTO", "false")
    access = Access("127.0.0.1")
    with (
        Workspace(settings.load()) as own,
        app.create(own, access) as application,
        serving(application) as server,
    ):
        yield Served(access, *server)


@pytest.fixture
def write(ws, repo, monkeypatch):
    monkeypatch.chdir(repo)
    return lambda path, content, **options: anchors.write(ws, path, content, **options)


@pytest.fixture
def client(console):
    """An HTTP client that has the cookie, and sends the Origin that the console's pages would."""
    options = {"base_url": console.url(), "headers": {"origin": console.origin}, "timeout": 60}
    with httpx.Client(**options, trust_env=False, follow_redirects=True) as made:
        made.get(console.printed).raise_for_status()
        yield made


# Module scope, not session: while Playwright runs, no other event loop can start in its thread.
@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    program = require(shutil.which("chromium"), "Chromium is not installed")
    env = {"HOME": str(tmp_path_factory.mktemp("browser")), "PATH": "/usr/bin:/bin"}
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=program, env=env)
        yield launched
        launched.close()


@pytest.fixture
def tab(browser):
    """Fails a test in which a script fails, or the CSP has to stop something."""
    context = browser.new_context()
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda m: "Content Security Policy" in m.text and faults.append(m.text))
    yield page
    context.close()
    assert faults == []


@pytest.fixture
def open_page(tab, console):
    def go(page="", **arguments):
        query = urlencode({**arguments, "token": console.access.token})
        tab.goto(f"{console.origin}/{page}?{query}")
        return tab

    return go

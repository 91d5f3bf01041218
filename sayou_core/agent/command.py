"""`python -m sayou.agent`."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import click

from sayou_core.agent import settings as agent_settings
from sayou_core.agent.settings import PREFIX
from sayou_core.errors import SayouError
from sayou_core.system import network
from sayou_core.system import settings as store_settings


@contextmanager
def errors_as_messages() -> Iterator[None]:
    """Turn an expected error into a message and exit code 1, instead of a traceback."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise click.ClickException(
            f"The agent needs its extra ({error.name} is missing). "
            "In a clone of sayou, run: pip install '.[agent]'"
        ) from None
    except SayouError as error:
        raise click.ClickException(str(error)) from None


@click.command()
def serve() -> None:
    """Serve the reference agent. It is set up by SAYOU_AGENT_* variables, or by ./.env."""
    with errors_as_messages():
        from sayou_core.agent.server import Server

        settings = agent_settings.load()
        for warning in settings.warnings + store_settings.load().warnings:
            click.echo(f"Warning: {warning}", err=True)
        agent_settings.check_servable(settings)
        listener = network.listen(
            settings.host, settings.port, f"Change {PREFIX}HOST or {PREFIX}PORT."
        )
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("uvicorn").setLevel(logging.INFO if settings.debug else logging.WARNING)
    address = network.url(settings.host, listener.getsockname()[1])
    click.echo(f"The agent is at {address}, with the model {settings.chat_model}.")
    with listener, suppress(KeyboardInterrupt):
        Server(settings).run([listener])

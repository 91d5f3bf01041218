"""Everything that a user's program can depend on, a line each. Run it to rewrite surface.txt."""

import inspect
import json
import tempfile
from pathlib import Path

import click

import sayou
import sayou.api
import sayou.core.workspace
import sayou.types
from sayou_core.api import app
from sayou_core.cli.app import sayou as command_line
from sayou_core.mcp import manifest
from sayou_core.system import settings

PINNED = Path(__file__).with_name("surface.txt")


def lines():
    return sorted({*_library(), *_commands(), *_tools(), *_routes(), *_settings()})


def commands(command=command_line, name="sayou"):
    yield name, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for child in command.list_commands(context):
            yield from commands(command.get_command(context, child), f"{name} {child}")


def _signature(name, function):
    """A required argument is listed with its function, so that a new one changes that line."""
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    required = [p.name for p in parameters if p.default is p.empty and p.kind != p.VAR_KEYWORD]
    yield f"python {'async ' * inspect.iscoroutinefunction(function)}{name}({', '.join(required)})"
    for position, p in enumerate(parameters):
        place = f"#{position}" if p.kind == p.POSITIONAL_OR_KEYWORD else "*"
        if p.default is not p.empty:
            yield f"python {name} {place} {p.name}={p.default!r}"


def _library():
    for module in (sayou, sayou.api, sayou.core.workspace):
        yield from (f"python {module.__name__}.{name}" for name in module.__all__)
    yield from _signature("create_http_app", sayou.api.create_http_app)
    yield from _signature("Workspace", sayou.Workspace)
    for name, method in inspect.getmembers(sayou.Workspace, inspect.isfunction):
        if not name.startswith("_"):
            yield from _signature(f"Workspace.{name}", method)
    for name in sayou.types.__all__:
        keys = getattr(sayou.types, name).__annotations__
        yield from (f"python sayou.types.{name} {key}" for key in keys)


def _commands():
    for name, command in commands():
        yield f"command {name} {' '.join(p.name for p in command.params if p.required)}".strip()
        for p in command.params:
            is_option = isinstance(p, click.Option)
            for word in (*p.opts, *p.secondary_opts) if is_option else [p.name.upper()]:
                choices = getattr(p.type, "choices", [""])
                yield from (f"command {name} {word} {choice}".strip() for choice in choices)


def _tools():
    for kind, tools in (("tool", manifest.ALL_TOOLS), ("amp", manifest.AMP_TOOLS)):
        for tool in tools:
            schema = tool["inputSchema"]
            yield f"{kind} {tool['name']}({', '.join(schema.get('required', ()))})"
            for name, about in schema["properties"].items():
                yield f"{kind} {tool['name']} {name}: {json.dumps(about.get('type'))}"


def _routes():
    with tempfile.TemporaryDirectory() as home:
        application = app.create(settings.Settings(home), 0, 1)
        document = application.openapi()
        application.state.drive.close()
    yield from (
        f"route POST {r.path}" for r in application.routes if "mcp" in getattr(r, "path", "")
    )
    for path, methods in document["paths"].items():
        for method, about in methods.items():
            route, parameters = f"route {method.upper()} {path}", about.get("parameters", ())
            body = about.get("requestBody", {}).get("content", {}).get("application/json", {})
            model = body.get("schema", {}).get("$ref", "").rpartition("/")[2]
            schema = document["components"]["schemas"].get(model, {})
            required = [p["name"] for p in parameters if p["required"] and p["in"] == "query"]
            yield f"{route} {' '.join(required + schema.get('required', []))}".strip()
            yield from (f"{route} ?{p['name']}" for p in parameters if p["in"] == "query")
            yield from (f"{route} .{name}" for name in schema.get("properties", ()))


def _settings():
    return [f"setting {variable} {name}" for name, variable in settings.VARIABLES.items()]


if __name__ == "__main__":
    PINNED.write_text("".join(f"{line}\n" for line in lines()), encoding="utf-8")

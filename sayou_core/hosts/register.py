"""Adding the MCP server to a host's JSON configuration."""

from __future__ import annotations

import json
import os
import stat
from typing import Any

from sayou_core.errors import InvalidInputError
from sayou_core.system import disk
from sayou_core.text.decode import decode

SERVER = "sayou"


def config_path(host: str) -> str:
    return os.path.abspath(
        os.path.expanduser(
            {
                # Claude Code ignores ~/.claude/mcp.json.
                "claude": os.path.join(os.environ.get("CLAUDE_CONFIG_DIR") or "~", ".claude.json"),
                "cursor": ".cursor/mcp.json",
                "windsurf": "~/.codeium/windsurf/mcp_config.json",
            }[host]
        )
    )


def snippet(command: str) -> dict[str, Any]:
    return {"mcpServers": {SERVER: {"command": command}}}


def register(path: str, command: str) -> bool:
    """Keeps everything else in the file, and a backup of it. False if it was there already."""
    path = os.path.realpath(path)
    before = disk.read(path)
    try:
        config = json.loads(decode(before or b"").strip() or "{}")
        entry = config.setdefault("mcpServers", {}).setdefault(SERVER, {})
        if entry.get("command") == command:
            return False
    except (ValueError, AttributeError) as error:
        raise InvalidInputError(
            f"{path} is not the JSON that was expected ({error}), and was left untouched. "
            "Correct it, or add what `sayou init` prints by hand."
        ) from None
    entry.pop("args", None)  # they were for the command that this replaces
    entry["command"] = command
    text = json.dumps(config, indent=2, ensure_ascii=False) + "\n"
    with disk.staged(path, text.encode("utf-8", "backslashreplace"), durable=True) as temporary:
        if before is not None:
            disk.write(f"{path}.before-sayou", before, durable=True)
            os.chmod(temporary, stat.S_IMODE(os.stat(path).st_mode))
        disk.replace(temporary, path)
    return True

"""The hosts, and where each keeps its servers, hooks and skills."""

from __future__ import annotations

import os
import shutil
import sys
from dataclasses import dataclass

from sayou_core.hosts.documents import TOML
from sayou_core.system import claude


@dataclass(frozen=True)
class Host:
    name: str
    title: str
    program: str
    folder: str
    syntax: str
    configs: tuple[str, ...]  # the user's files that may name servers, the usual one first
    servers: tuple[str, ...] = ("mcpServers",)
    project_config: str | None = None
    hooks: str | None = None
    hooks_syntax: str = "JSON"
    skills: str = "~/.agents/skills"

    def is_installed(self) -> bool:
        return bool(shutil.which(self.program)) or os.path.isdir(self.folder)


def hosts() -> dict[str, Host]:
    """As the environment places them now."""
    codex = _place("CODEX_HOME", "~/.codex")
    gemini = os.path.join(_place("GEMINI_CLI_HOME", "~"), ".gemini")
    grok = _place("GROK_HOME", "~/.grok")
    cursor, windsurf = _absolute("~/.cursor"), _absolute("~/.codeium/windsurf")
    config = _place("XDG_CONFIG_HOME", "~/.config")
    opencode = os.path.join(config, "opencode")
    openclaw = _place("OPENCLAW_STATE_DIR", os.path.join(_place("OPENCLAW_HOME", "~"), ".openclaw"))
    applications = {
        "darwin": _absolute("~/Library/Application Support"),
        "win32": _place("APPDATA", "~/AppData/Roaming"),
    }
    vscode = os.path.join(applications.get(sys.platform, config), "Code", "User")
    inside = os.path.join
    every = (
        Host(
            "claude", "Claude Code", "claude", claude.folder(), "JSON",
            (inside(_place("CLAUDE_CONFIG_DIR", "~"), ".claude.json"),),
            hooks=claude.user_settings_path(), skills=inside(claude.folder(), "skills"),
        ),
        Host(
            "codex", "Codex", "codex", codex, TOML, (inside(codex, "config.toml"),),
            ("mcp_servers",), hooks=inside(codex, "hooks.json"),
        ),
        Host(
            "gemini", "Gemini CLI", "gemini", gemini, "JSON with comments",
            (inside(gemini, "settings.json"),),
            hooks=inside(gemini, "settings.json"), hooks_syntax="JSON with comments",
            skills=inside(os.path.dirname(gemini), ".agents", "skills"),
        ),
        Host(
            "opencode", "OpenCode", "opencode", opencode, "JSONC",
            (inside(opencode, "opencode.json"), inside(opencode, "opencode.jsonc")), ("mcp",),
        ),
        Host("grok", "Grok", "grok", grok, TOML, (inside(grok, "config.toml"),), ("mcp_servers",)),
        Host(
            "openclaw", "OpenClaw", "openclaw", openclaw, "JSON5",
            (_place("OPENCLAW_CONFIG_PATH", inside(openclaw, "openclaw.json")),),
            ("mcp", "servers"),
        ),
        Host(
            "cursor", "Cursor", "cursor", cursor, "JSONC", (inside(cursor, "mcp.json"),),
            project_config=".cursor/mcp.json",
        ),
        Host(
            "windsurf", "Windsurf", "windsurf", windsurf, "JSONC",
            (inside(windsurf, "mcp_config.json"),),
        ),
        Host(
            "vscode", "VS Code", "code", vscode, "JSONC", (inside(vscode, "mcp.json"),),
            ("servers",), project_config=".vscode/mcp.json",
        ),
    )  # fmt: skip
    return {host.name: host for host in every}


def _place(variable: str, default: str) -> str:
    return _absolute(os.environ.get(variable) or default)


def _absolute(path: str) -> str:
    return os.path.abspath(os.path.expanduser(path))

"""The plugin's entry point.

launch.py                  The MCP server, as Claude Code starts it.
launch.py install DATA     The background job that builds the venv in the data folder DATA.
launch.py run DATA ARGS    The `sayou` command.
"""

import os
import sys

sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.abspath(__file__))))


def main() -> None:
    from server.layout import Layout

    mode, data, *arguments = sys.argv[1:] or ["serve", os.environ.get("CLAUDE_PLUGIN_DATA", "")]
    layout = Layout(data)
    if mode == "install":
        from server import install

        install.main(layout)
    elif mode == "run":
        from server import command

        command.main(layout, arguments)
    else:
        from server import relay

        relay.main(layout)


if __name__ == "__main__":
    main()

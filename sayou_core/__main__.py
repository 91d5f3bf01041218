"""The `sayou` command."""

import sys


def main() -> None:
    # Hooks bypass click, which is slow to import and exits 2 on an unknown flag. The host would
    # take that exit code as an order to block the user's action.
    if sys.argv[1:2] == ["hook"] and "--help" not in sys.argv:
        from sayou_core import hook

        hook.main()
    else:
        from sayou_core.cli import app

        app.main()


if __name__ == "__main__":
    main()

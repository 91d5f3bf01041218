"""The `sayou` command."""

import gc
import sys


def main() -> None:
    # A hook must not wait for click to load, nor exit 2 over a flag that it does not know.
    if sys.argv[1:2] == ["hook"] and "--help" not in sys.argv:
        from sayou_core import hook

        hook.main()
    else:
        # Importing alone would set off dozens of collections, which find nothing.
        gc.set_threshold(50_000)
        from sayou_core.cli import app

        app.main()


if __name__ == "__main__":
    main()

"""`sayou hook`, from the copy of the core that came with this plugin."""

import gc
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec


class _LateSite:
    """The shim starts Python with -S, as most hooks need no library. This finds one that does."""

    def find_spec(self, name: str, path: object, target: object = None) -> "ModuleSpec | None":
        if path is not None:
            return None

        import site
        from importlib.util import find_spec

        sys.meta_path.remove(self)
        site.main()
        return find_spec(name)


gc.disable()  # before the imports, which would set off collections that find nothing
if sys.flags.no_site:
    sys.meta_path.append(_LateSite())
sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.abspath(__file__))))

from sayou_core.hook import main  # noqa: E402

main()

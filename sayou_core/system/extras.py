"""Whether a model provider is set, for the plugin's launcher, which has no YAML parser."""

from __future__ import annotations

import os
import re

from sayou_core.system import disk, home
from sayou_core.text.decode import decode


def has_provider(kind: str) -> bool:
    """`kind` is `embedding` or `metadata`."""
    if os.environ.get(f"SAYOU_{kind.upper()}_PROVIDER", "").strip():
        return True
    try:
        config = decode(disk.read(os.path.join(home.locate(), "config.yaml")) or b"")
    except OSError:
        return False
    return bool(
        re.search(rf"""(?im)^[^#\n]*\b{kind}.provider["']? *: *["']?(local|openai)""", config)
    )

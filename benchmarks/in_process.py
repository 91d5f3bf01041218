"""Running a hook without starting Python, which is most of its time, for the long benchmarks."""

from __future__ import annotations

import io
import os
import sys
import tempfile
from unittest import mock

from sayou_core import hook


def call_hook(stdin: bytes, env: dict[str, str]) -> bytes:
    """What the hook prints, given this input and no other environment than `env`."""
    with (
        tempfile.TemporaryFile() as output,
        mock.patch.dict(os.environ, env, clear=True),
        mock.patch.multiple(sys, argv=["hook"], stdin=io.TextIOWrapper(io.BytesIO(stdin))),
    ):
        stdout = os.dup(1)
        os.dup2(output.fileno(), 1)
        try:
            hook.run()
        finally:
            os.dup2(stdout, 1)
            os.close(stdout)
        output.seek(0)
        return output.read()

"""The benchmarks' two errors."""

from sayou_core.text.redact import scrub
from sayou_core.text.tokens import one_line


class SetupError(Exception):
    """Nothing can be measured until the user has changed something."""


class CallError(Exception):
    """One call gave no usable answer. It is counted, and never scored."""


def describe(error: BaseException) -> str:
    """One line that is safe to print and to save."""
    text = one_line(scrub(str(error)), 300)
    return text if isinstance(error, CallError | SetupError) else f"{type(error).__name__}: {text}"

"""Strategies that the fuzz tests share. `make stress` runs them with far more examples."""

import os

from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st

_AWKWARD = ["\0", "\ud83d", "\u2028", "\ufeff", "\r", "\n", " ", "\t", "\\", "/", "..", "²", "İ"]
_AWKWARD += ["缓存", "é", "\x1b", "'", '"', "`", "*", "%", "<private>", "9" * 30, "-"]


def fuzzed(test):
    """In CI the examples are few and always the same, so that no change fails by chance."""
    chosen = settings(
        max_examples=int(os.environ.get("FUZZ_EXAMPLES", "25")),
        deadline=None,
        database=None,
        phases=[Phase.generate],  # shrinking would take minutes
        suppress_health_check=list(HealthCheck),
    )
    return seed(int(os.environ.get("FUZZ_SEED", "0")))(chosen(test))


def spliced(*pieces, max_size=12):
    """Text made of a grammar's own pieces, which random characters would hardly ever form."""
    known = st.sampled_from(pieces)
    piece = st.one_of(known, known, st.sampled_from(_AWKWARD), st.text(max_size=4))
    return st.lists(piece, max_size=max_size).map("".join)


def json_values(text):
    numbers = st.integers() | st.floats() | st.sampled_from([2**63, -(2**63) - 1, 10**400])
    return st.recursive(
        st.one_of(text, st.none(), st.booleans(), numbers),
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(text, inner, max_size=3),
        max_leaves=4,
    )


@st.composite
def mutated(draw, value, text):
    """`value` with up to three of its parts, at any depth, dropped or replaced."""

    def mutate(part):
        if isinstance(part, (dict, list)) and part and draw(st.integers(0, 7)):
            copy = part.copy()
            key = draw(st.sampled_from(list(part) if isinstance(part, dict) else range(len(part))))
            if draw(st.integers(0, 7)):
                copy[key] = mutate(part[key])
            else:
                del copy[key]
            return copy
        return draw(text | json_values(text))

    for _ in range(draw(st.integers(1, 3))):
        value = mutate(value)
    return value


@st.composite
def garbled(draw, data):
    start = draw(st.integers(0, len(data)))
    end = draw(st.integers(start, min(start + 4, len(data))) | st.just(len(data)))
    return data[:start] + draw(st.binary(max_size=4)) + data[end:]

import copy
import typing

import pytest

from sayou_core import tuples


@pytest.mark.parametrize("base", [typing.NamedTuple, tuples.NamedTuple])
def test_our_named_tuple_does_what_we_use_of_the_real_one(base):
    class Span(base):
        start: int
        end: int = 9
        label: str = ""

        @property
        def length(self):
            return self.end - self.start

    span = Span(1, label="a")
    assert span == (1, 9, "a") == Span(label="a", end=9, start=1) == Span._make([1, 9, "a"])
    assert (span.start, span.label, span.length) == (1, "a", 8)
    assert span._replace(end=3).length == 2
    assert span._asdict() == {"start": 1, "end": 9, "label": "a"}
    assert (Span._fields, Span._field_defaults) == (tuple(span._asdict()), {"end": 9, "label": ""})
    assert copy.deepcopy(span).length == 8
    with pytest.raises(AttributeError):
        span.start = 2

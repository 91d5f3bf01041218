"""`typing.NamedTuple`, for the modules that the prompt hook imports.

The real one loads `typing` and compiles code for each class and field: a fifth of that hook's time.
"""

from __future__ import annotations

from operator import itemgetter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NamedTuple as NamedTuple
else:

    class NamedTuple(tuple):
        def __init_subclass__(cls) -> None:
            cls._fields = tuple(cls.__annotations__)
            cls._field_defaults = {k: v for k, v in vars(cls).items() if k in cls._fields}
            for position, name in enumerate(cls._fields):
                setattr(cls, name, property(itemgetter(position)))

        def __new__(cls, *values: object, **named: object) -> NamedTuple:
            if rest := cls._fields[len(values) :]:
                values += tuple(map((cls._field_defaults | named).__getitem__, rest))
            return tuple.__new__(cls, values)

        def __getnewargs__(self) -> tuple[object, ...]:
            return tuple(self)

        _make = classmethod(tuple.__new__)

        def _replace(self, **changes: object) -> NamedTuple:
            return self._make(map(changes.get, self._fields, self))

        def _asdict(self) -> dict[str, object]:
            return dict(zip(self._fields, self, strict=True))

"""`@read_only`, a dataclass whose fields mypy lets nobody assign.

A frozen dataclass compiles six methods as it is defined, and a command defines a hundred records. This compiles
one, and its instances are made three times as fast. The records of the public API are frozen dataclasses instead,
since no type checker watches over their users.
"""

from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from typing_extensions import dataclass_transform
else:  # `typing` has it from Python 3.11 on, and only type checkers read it.

    def dataclass_transform(**_):
        return lambda function: function


_T = TypeVar("_T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def read_only(plain: type[_T]) -> type[_T]:
    """Returns a dataclass with slots that is compared, hashed and shown by its fields."""
    record: Any = dataclass(slots=True, eq=False, repr=False)(plain)
    values = attrgetter("__class__", *(each.name for each in fields(record) if each.compare))
    record.__eq__ = lambda self, other: values(self) == values(other) if type(other) is record else NotImplemented
    record.__hash__ = lambda self: hash(values(self))
    record.__repr__ = _show
    made: type[_T] = record
    return made


def _show(record: Any) -> str:
    shown = (f"{each.name}={getattr(record, each.name)!r}" for each in fields(record) if each.repr)
    return f"{type(record).__qualname__}({', '.join(shown)})"

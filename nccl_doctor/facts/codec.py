"""Records to JSON data and back, guided by their annotations."""

import dataclasses
import importlib
import math
import sys
import types
import typing
from collections.abc import Mapping
from functools import cache
from typing import Any, Literal, TypeVar

Record = TypeVar("Record")
_SCALARS = frozenset({str, int, bool, type(None)})
_KIND_NAMES = {str: "text", int: "a whole number", float: "a number", bool: "true or false"}
_LARGEST = 2**64


class ShapeError(ValueError):
    """Data does not have the shape of the record. The message names the place."""


@cache
def _all_records() -> dict[str, Any]:
    import pkgutil

    package = sys.modules[__package__]
    modules = [importlib.import_module(info.name) for info in pkgutil.iter_modules(package.__path__, f"{__package__}.")]
    return {name: value for module in modules for name, value in vars(module).items() if isinstance(value, type)}


@cache
def hints(owner: Any) -> dict[str, Any]:
    """The annotations of a record or a function, with names that were imported only for type checking resolved."""
    try:
        return typing.get_type_hints(owner)
    except NameError:
        return typing.get_type_hints(owner, localns={**_all_records(), **vars(sys.modules[owner.__module__])})


@cache
def saved_fields(record: Any) -> tuple[str, ...]:
    return tuple(field.name for field in dataclasses.fields(record) if field.metadata.get("saved", True))


def to_data(value: Any) -> Any:
    if type(value) in _SCALARS:
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, tuple | list):
        return [to_data(item) for item in value]
    if isinstance(value, Mapping):
        return {str(key): to_data(item) for key, item in value.items()}
    return {name: to_data(getattr(value, name)) for name in saved_fields(value.__class__)}


def from_data(record: type[Record], data: Any, *, strict: bool = False, where: str = "") -> Record:
    """Missing fields take their defaults. Unknown ones, as a later release may write, are refused only if `strict`."""
    return typing.cast(Record, _decode(record, data, strict, where or record.__name__.lower()))


@cache
def _parts(kind: Any) -> tuple[Any, tuple[Any, ...]]:
    return typing.get_origin(kind), typing.get_args(kind)


def _decode(kind: Any, data: Any, strict: bool, where: str) -> Any:
    if kind in _KIND_NAMES:
        if type(data) in (int, float) and not abs(data) <= _LARGEST:  # NaN too.
            raise ShapeError(f"{where} is out of range")
        if type(data) is kind or (kind is float and type(data) is int):
            return data
        raise ShapeError(f"{where} should be {_KIND_NAMES[kind]}")
    origin, arguments = _parts(kind)
    if origin is None:
        return _decode_record(kind, data, strict, where)
    if origin is Literal:
        if data in arguments:
            return data
        raise ShapeError(f"{where} should be one of {', '.join(map(str, arguments))}")
    if origin in (types.UnionType, typing.Union):
        return None if data is None else _decode(arguments[0], data, strict, where)  # `X | None`
    if origin is tuple:
        if not isinstance(data, list | tuple):
            raise ShapeError(f"{where} should be a list")
        kinds = [arguments[0]] * len(data) if arguments[-1] is ... else arguments
        if len(kinds) != len(data):
            raise ShapeError(f"{where} should have {len(kinds)} items")
        return tuple(_decode(kinds[index], item, strict, f"{where}[{index}]") for index, item in enumerate(data))
    if not isinstance(data, dict):
        raise ShapeError(f"{where} should be a mapping")
    return {str(key): _decode(arguments[1], item, strict, f"{where}.{key}") for key, item in data.items()}


def _decode_record(kind: Any, data: Any, strict: bool, where: str) -> Any:
    if not isinstance(data, dict):
        raise ShapeError(f"{where} should be a mapping")
    names, kinds = saved_fields(kind), hints(kind)
    if strict and (unknown := [key for key in data if key not in names]):
        raise ShapeError(f"{where} has no field {unknown[0]!r}")
    values = {name: _decode(kinds[name], data[name], strict, f"{where}.{name}") for name in names if name in data}
    try:
        return kind(**values)
    except TypeError:
        required = (f for f in dataclasses.fields(kind) if f.default is f.default_factory is dataclasses.MISSING)
        raise ShapeError(f"{where} lacks {', '.join(f.name for f in required if f.name not in data)}") from None

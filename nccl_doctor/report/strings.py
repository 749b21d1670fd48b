"""Rewrites every string of a tree of records."""

import dataclasses
from collections.abc import Callable
from functools import cache
from operator import is_
from typing import Any, Literal, TypeVar, cast, get_args, get_origin

from nccl_doctor.facts.codec import hints, saved_fields
from nccl_doctor.facts.diagnosis import Finding, JobVerdict
from nccl_doctor.facts.evidence import Evidence
from nccl_doctor.facts.job import Host

Record = TypeVar("Record")
NOT_TEXT = frozenset({int, float, bool, type(None)})
# Names that the rules give. Programs match on them, and they hold nothing from the input.
PUBLIC_NAMES = {(Finding, "id"), (Finding, "part"), (Finding, "explained_by"), (Finding, "refs"), (JobVerdict, "id")}

Rewrite = Callable[[str, str], str]
"""Takes the text and its label: the name of the field, key or variable that holds it."""


def map_strings(record: Record, rewrite: Rewrite) -> Record:
    """Returns a copy that shares all that did not change. Fields that are not saved are left alone."""
    return cast(Record, _map(record, "", cache(rewrite)))


def _map(value: Any, label: str, rewrite: Rewrite) -> Any:
    if isinstance(value, str):
        return value if (text := rewrite(value, label)) == value else text
    if isinstance(value, (tuple, list)):
        items = [item if type(item) in NOT_TEXT else _map(item, label, rewrite) for item in value]
        return value if all(map(is_, items, value)) else tuple(items)
    if isinstance(value, dict):
        return {_map(key, "", rewrite): _map(item, str(key), rewrite) for key, item in value.items()}
    kind, changes = value.__class__, {}
    for name in saved_fields(kind):
        old = getattr(value, name)
        if type(old) not in NOT_TEXT:
            new = _map(old, _label(value, name), rewrite)
            if new is not old and not (_is_text(old) and _is_fixed_word(kind, name)):
                changes[name] = new
    if kind is Evidence and not changes.get("text", value.text).startswith(value.text[: value.end_column]):
        changes["end_column"] = None  # The marks would stand under other characters.
    return dataclasses.replace(value, **changes) if changes else value


def _label(record: Any, field: str) -> str:
    """Says what a field holds: a host's `name` is a host, and a variable's `value` goes by the variable's name."""
    if field == "name" and isinstance(record, Host):
        return "host"
    return str(getattr(record, "name", field)) if field == "value" else field


def _is_text(value: Any) -> bool:
    return isinstance(value[0] if isinstance(value, tuple) else value, str)


@cache
def _is_fixed_word(kind: Any, field: str) -> bool:
    """Whether the field holds one of our own words, such as a rule's id or a verdict."""
    return (kind, field) in PUBLIC_NAMES or _is_literal(_hint(kind, field))


def _hint(kind: Any, field: str) -> Any:
    """Resolves the annotations only if this one needs it, since that may import every record."""
    hint = next(each.type for each in dataclasses.fields(kind) if each.name == field)
    return hints(kind)[field] if isinstance(hint, str) else hint


def _is_literal(hint: Any) -> bool:
    parts = [part for part in get_args(hint) if part not in (type(None), ...)]
    return get_origin(hint) is Literal or (bool(parts) and all(map(_is_literal, parts)))

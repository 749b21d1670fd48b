"""The methods of strings, lists and dicts."""

import re
import string

from nccl_doctor.domain.idioms import PURE_METHODS
from nccl_doctor.sources.scripts.python.libraries import environment
from nccl_doctor.sources.scripts.python.objects import MAX_ITEMS, Call, Items, Table, elements, forget, frozen
from nccl_doctor.sources.scripts.python.state import State
from nccl_doctor.sources.scripts.terms import Term, Unknown, Value, apply, concat, evaluate, is_constant, option


def percent(template: str, values: Value) -> Value:
    given = elements(values) if isinstance(values, Items) and not values.is_list else [values]
    pieces = re.split(r"%[dsi]", template)
    if given is None or len(pieces) != len(given) + 1 or any("%" in piece for piece in pieces):
        return Unknown()
    return concat(*(part for pair in zip(pieces, [*map(frozen, given), ""], strict=True) for part in pair))


def _format(template: str, call: Call) -> Value:
    pieces: list[Value] = []
    following = iter(call.args)
    try:
        for literal, name, spec, conversion in string.Formatter().parse(template):
            pieces.append(literal)
            if name is not None:
                value = call.args[int(name)] if name.isdecimal() else call.kwargs[name] if name else next(following)
                pieces.append(frozen(value) if spec in ("", "d") and not conversion else Unknown())
    except (ValueError, LookupError, StopIteration):
        return Unknown()
    return concat(*pieces)


def text_method(text: Value, name: str, call: Call) -> Value:
    if name == "format" and isinstance(text, str):
        return _format(text, call)
    if name in PURE_METHODS and not call.kwargs:
        return apply("method", name, text, *map(frozen, call.args))
    return Unknown()


def list_method(state: State, owner: Items, name: str, call: Call) -> Value:
    added = [call.get(0)] if name == "append" else elements(call.get(0)) if name == "extend" else None
    if added is not None and len(owner.items) < MAX_ITEMS:
        owner.items += added
        owner.exact = owner.exact and not state.vague_loops and not state.path
        owner.counts, owner.length = False, None
    elif name == "copy":
        return Items(list(owner.items), owner.exact)
    elif name in ("index", "count"):
        return apply("method", name, frozen(owner), *map(frozen, call.args))
    else:
        owner.counts = False
        forget(owner)
    return Unknown()


def table_method(state: State, table: Table, name: str, call: Call) -> Value:
    key = call.get(0)
    if name == "get" and is_constant(key):
        if key in table.entries:
            return table.entries[key]
        return call.get(1) if table.exact and not table.is_environment else Unknown()
    if name in ("items", "keys", "values") and elements(table) is not None:
        pairs = table.entries.items()
        return Items(
            [Items([k, v], is_list=False) if name == "items" else k if name == "keys" else v for k, v in pairs]
        )
    if name == "copy":
        return environment.merge(Table({}, born=state.path), table)
    if name == "update":
        changes = environment.table_of(call)
        for changed, value in changes.entries.items():
            environment.store(state, table, changed, value, *changes.sites.get(changed, (call.site, None)))
        table.exact = table.exact and changes.exact
    elif name == "setdefault" and is_constant(key):
        if key not in table.entries:
            value = option(str(key), call.get(1)) if table.is_environment or not table.exact else call.get(1)
            environment.store(state, table, key, value, call.site_of(0) or call.site, call.site_of(1))
        return table.entries[key]
    elif name not in ("get", "items", "keys", "values"):
        table.exact = False
        table.entries.pop(key, None) if is_constant(key) else table.entries.clear()
    return Unknown()


def as_by_default(value: Value) -> Value:
    """A list that an option gives, such as `args.gpus.split(",")`, with as many items as its default has."""
    default = evaluate(value, {}) if type(value) is Term and elements(value) is None else None
    # A default of one item stands for a small trial, and says nothing about a real job.
    if isinstance(default, tuple) and 1 < len(default) <= MAX_ITEMS:
        return Items([apply("item", value, index) for index in range(len(default))])
    return value

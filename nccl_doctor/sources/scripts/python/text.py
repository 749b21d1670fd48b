"""Strings, containers and the built-in functions."""

from __future__ import annotations

import ast
import re
import string

from nccl_doctor.sources.scripts.conditions import guarded
from nccl_doctor.sources.scripts.python import environment
from nccl_doctor.sources.scripts.python.objects import (
    MAX_ITEMS,
    Call,
    Class,
    Function,
    Instance,
    Items,
    Model,
    Partial,
    Super,
    Table,
    elements,
    forget,
    frozen,
    length_of,
)
from nccl_doctor.sources.scripts.python.state import State, models
from nccl_doctor.sources.scripts.terms import Term, Unknown, Value, apply, concat, evaluate, is_constant, option, varies

_PURE = frozenset({"split", "strip", "lstrip", "rstrip", "lower", "upper", "replace", "startswith", "endswith"})
_PURE |= {"count", "isdigit", "index", "rsplit", "partition", "removeprefix"}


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
    if (name in _PURE or name == "join") and not call.kwargs:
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


@models(*(f"builtins.{name}" for name in ("int", "str", "bool", "float", "abs", "repr", "min", "max")))
def _convert(state: State, call: Call) -> Value:
    name = call.name.removeprefix("builtins.")
    if not call.args or call.kwargs or (len(call.args) > 1 and name not in ("min", "max")):
        return Unknown()
    arguments = [shown(state, call.args[0], call.node)] if name == "str" else call.args
    return apply(name, *map(frozen, arguments))


@models("builtins.divmod")
def _divmod(state: State, call: Call) -> Value:
    operands = frozen(call.get(0)), frozen(call.get(1))
    return Items([apply("floordiv", *operands), apply("mod", *operands)], is_list=False)


@models("builtins.sorted")
def _sorted(state: State, call: Call) -> Value:
    items = elements(call.get(0))
    is_known = items is not None and not call.kwargs and {type(item) for item in items} in ({int}, {str})
    return Items(sorted(items or ())) if is_known else Unknown()


def as_by_default(value: Value) -> Value:
    """A list that an option gives, such as `args.gpus.split(",")`, with as many items as its default has."""
    default = evaluate(value, {}) if type(value) is Term and elements(value) is None else None
    # A default of one item stands for a small trial, and says nothing about a real job.
    if isinstance(default, tuple) and 1 < len(default) <= MAX_ITEMS:
        return Items([apply("item", value, index) for index in range(len(default))])
    return value


@models("builtins.len")
def _len(state: State, call: Call) -> Value:
    return length_of(call.get(0))


@models("builtins.range")
def _range(state: State, call: Call) -> Value:
    from_zero = len(call.args) == 1 or (len(call.args) == 2 and call.args[0] == 0)
    length = call.args[-1] if from_zero else None
    if 0 < len(call.args) <= 3 and all(type(bound) is int for bound in call.args) and call.get(2) != 0:
        numbers = range(*call.args)
        if not numbers[MAX_ITEMS:]:
            return Items(list(numbers), True, True, length, from_zero)
    if length is None and any(map(varies, call.args)):
        length = apply("rounds", *map(frozen, call.args))
    return Items([], False, True, length, from_zero)


@models("builtins.list", "builtins.tuple", "builtins.iter", "tqdm.tqdm", "tqdm.auto.tqdm", "itertools.cycle")
def _sequence(state: State, call: Call) -> Value:
    source = call.get(0, default=())
    if isinstance(source, Model):
        source.iterate()
    if (items := elements(source)) is not None:
        counts = isinstance(source, Items) and source.counts
        return Items(items, True, call.name != "builtins.tuple", len(items), counts)
    if isinstance(source, Items):
        return Items(list(source.items), False, True, source.length, source.counts)
    return source if type(source) is Term and source.op in ("method", "option") else Unknown()


@models("builtins.enumerate", "builtins.zip")
def _pairs(state: State, call: Call) -> Value:
    for source in call.args:
        if isinstance(source, Model):
            source.iterate()
    columns = [elements(source) for source in call.args]
    if call.name == "builtins.enumerate":
        start = call.get(1, "start", default=0)
        columns = [list(range(start, start + MAX_ITEMS)) if type(start) is int else None, elements(call.get(0))]
    known = [column for column in columns if column is not None]
    if len(known) < len(columns):
        return Unknown()
    return Items([Items(list(row), is_list=False) for row in zip(*known, strict=False)])


@models("builtins.next")
def _next(state: State, call: Call) -> Value:
    if isinstance(source := call.get(0), Model):
        source.iterate()
    items = elements(source)
    return items[0] if items and len(items) == 1 else Unknown()


@models("collections.namedtuple")
def _named_tuple(state: State, call: Call) -> Value:
    given = call.get(1)
    fields = given.replace(",", " ").split() if isinstance(given, str) else elements(given)
    return Unknown() if fields is None else Class(str(call.get(0)), [], {}, [str(name) for name in fields])


@models("builtins.map")
def _map(state: State, call: Call) -> Value:
    items = elements(as_by_default(call.get(1))) if len(call.args) == 2 else None
    return Unknown() if items is None else Items([state.invoke(call.args[0], [item], {}, call) for item in items])


@models("builtins.dict")
def _dict(state: State, call: Call) -> Value:
    table = environment.table_of(call)
    table.born = state.path
    return environment.adopt(state, table)


@models("json.dumps")
def _dumps(state: State, call: Call) -> Value:
    value = frozen(call.get(0))
    is_numbers = isinstance(value, tuple) and all(type(item) is int for item in value)
    return str(list(value)) if is_numbers and not call.kwargs else Unknown()


@models("builtins.getattr")
def _getattr(state: State, call: Call) -> Value:
    name = call.get(1)
    return state.attribute(call.get(0), name) if isinstance(name, str) else Unknown()


@models("builtins.setattr", "builtins.vars")
def _setattr(state: State, call: Call) -> Value:
    owner, name = call.get(0), call.get(1)
    if isinstance(owner, Instance) and isinstance(name, str):
        value = call.get(2)
        owner.attributes[name] = guarded(value, owner.attributes.get(name, value), state.path, owner.born)
    elif isinstance(owner, Instance) and call.name == "builtins.setattr":
        owner.attributes.clear()
    return Unknown()


@models("builtins.super")
def _super(state: State, call: Call) -> Value:
    function, instance = state.frame.function, state.frame.first_argument
    return (
        Super(instance, function.owner) if function and function.owner and isinstance(instance, Instance) else Unknown()
    )


@models("functools.partial")
def _partial(state: State, call: Call) -> Value:
    return Partial(call.get(0), tuple(call.args[1:]), call.kwargs)


@models("types.SimpleNamespace", "argparse.Namespace")
def _namespace(state: State, call: Call) -> Value:
    namespace = Instance(None, state.path)
    namespace.attributes.update(call.kwargs)
    return namespace


@models("dataclasses.field")
def _field(state: State, call: Call) -> Value:
    return call.kwargs["default"] if "default" in call.kwargs else Unknown()


@models("typing.cast")
def _cast(state: State, call: Call) -> Value:
    return call.get(1)


@models("torch.compile", "copy.deepcopy", "copy.copy", "torch.nn.SyncBatchNorm.convert_sync_batchnorm")
def _same(state: State, call: Call) -> Value:
    value = call.get(0)
    if call.name.startswith("copy.") and isinstance(value, Instance):
        twin = Instance(value.of, state.path)
        twin.attributes.update(value.attributes)
        return twin
    if isinstance(value, Table):
        return environment.merge(Table({}, born=state.path), value)
    return value if isinstance(value, Unknown | Function) else Unknown()


@models("sys.exit", "builtins.exit", "builtins.quit", "os._exit")
def _exit(state: State, call: Call) -> Value:
    state.exited = True
    return Unknown()


def shown(state: State, value: Value, node: ast.AST) -> Value:
    """An object of the script's is turned into text by its own method, which may do anything."""
    if isinstance(value, Instance) and value.of and isinstance(value.of.find("__str__"), Function):
        return state.invoke(state.attribute(value, "__str__"), [], {}, state.pretend_call(node))
    return value


@models("builtins.print")
def _print(state: State, call: Call) -> Value:
    for value in call.args:
        shown(state, value, call.node)
    return None


@models("builtins.isinstance", "builtins.hasattr", "builtins.sum", "builtins.any", "builtins.all")
def _harmless(state: State, call: Call) -> Value:
    return Unknown()

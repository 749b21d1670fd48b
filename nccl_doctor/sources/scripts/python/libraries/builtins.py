"""Python's built-in functions, and the small helpers of its standard library."""

from nccl_doctor.domain.keywords import names_rank
from nccl_doctor.sources.scripts.conditions import guarded
from nccl_doctor.sources.scripts.python import calls, containers, objects, taints
from nccl_doctor.sources.scripts.python.libraries import environment
from nccl_doctor.sources.scripts.python.objects import Call, Function, Instance, Items, Model, Partial, Super, Table
from nccl_doctor.sources.scripts.python.state import State, models
from nccl_doctor.sources.scripts.terms import Term, Unknown, Value, apply, taint_of, varies


@models(*(f"builtins.{name}" for name in ("int", "str", "bool", "float", "abs", "repr", "min", "max")))
def _convert(state: State, call: Call) -> Value:
    name = call.name.removeprefix("builtins.")
    if not call.args or call.kwargs or (len(call.args) > 1 and name not in ("min", "max")):
        return Unknown()
    arguments = [calls.shown(state, call.args[0], call.node)] if name == "str" else call.args
    return apply(name, *map(objects.frozen, arguments))


@models("builtins.divmod")
def _divmod(state: State, call: Call) -> Value:
    operands = objects.frozen(call.get(0)), objects.frozen(call.get(1))
    return Items([apply("floordiv", *operands), apply("mod", *operands)], is_list=False)


@models("builtins.sorted")
def _sorted(state: State, call: Call) -> Value:
    items = objects.elements(call.get(0))
    is_known = items is not None and not call.kwargs and {type(item) for item in items} in ({int}, {str})
    return Items(sorted(items or ())) if is_known else Unknown()


@models("builtins.len")
def _len(state: State, call: Call) -> Value:
    return objects.length_of(call.get(0))


@models("builtins.range")
def _range(state: State, call: Call) -> Value:
    from_zero = len(call.args) == 1 or (len(call.args) == 2 and call.args[0] == 0)
    length = call.args[-1] if from_zero else None
    if 0 < len(call.args) <= 3 and all(type(bound) is int for bound in call.args) and call.get(2) != 0:
        numbers = range(*call.args)
        if not numbers[objects.MAX_ITEMS :]:
            return Items(list(numbers), True, True, length, from_zero)
    if length is None and any(map(varies, call.args)):
        length = apply("rounds", *map(objects.frozen, call.args))
    return Items([], False, True, length, from_zero)


@models("builtins.list", "builtins.tuple", "builtins.iter", "tqdm.tqdm", "tqdm.auto.tqdm", "itertools.cycle")
def _sequence(state: State, call: Call) -> Value:
    source = call.get(0, default=())
    if isinstance(source, Model):
        source.iterate()
    if (items := objects.elements(source)) is not None:
        counts = isinstance(source, Items) and source.counts
        return Items(items, True, call.name != "builtins.tuple", len(items), counts)
    if isinstance(source, Items):
        return Items(list(source.items), False, True, source.length, source.counts)
    if type(source) is Term and source.op in ("method", "option"):
        return source
    return Unknown(getattr(source, "name", ""))


@models("builtins.enumerate", "builtins.zip")
def _pairs(state: State, call: Call) -> Value:
    for source in call.args:
        if isinstance(source, Model):
            source.iterate()
    columns = [objects.elements(source) for source in call.args]
    if call.name == "builtins.enumerate":
        start = call.get(1, "start", default=0)
        columns = [
            list(range(start, start + objects.MAX_ITEMS)) if type(start) is int else None,
            objects.elements(call.get(0)),
        ]
    known = [column for column in columns if column is not None]
    if len(known) < len(columns):
        items = [taints.item_of(source) for source in call.args]
        row = [Unknown(), *items[:1]] if call.name == "builtins.enumerate" else items
        rows = Unknown(taint=taint_of(*call.args))
        rows.attributes["[item]"] = Items(row, is_list=False)
        return rows
    return Items([Items(list(row), is_list=False) for row in zip(*known, strict=False)])


@models("builtins.next")
def _next(state: State, call: Call) -> Value:
    if isinstance(source := call.get(0), Model):
        source.iterate()
    items = objects.elements(source)
    return items[0] if items and len(items) == 1 else Unknown()


@models("collections.namedtuple")
def _named_tuple(state: State, call: Call) -> Value:
    given = call.get(1)
    fields = given.replace(",", " ").split() if isinstance(given, str) else objects.elements(given)
    return Unknown() if fields is None else objects.Class(str(call.get(0)), [], {}, [str(name) for name in fields])


@models("builtins.map")
def _map(state: State, call: Call) -> Value:
    items = objects.elements(containers.as_by_default(call.get(1))) if len(call.args) == 2 else None
    return (
        Unknown() if items is None else Items([calls.invoke(state, call.args[0], [item], {}, call) for item in items])
    )


@models("builtins.dict")
def _dict(state: State, call: Call) -> Value:
    table = environment.table_of(call)
    table.born = state.path
    return environment.adopt(state, table)


@models("json.dumps")
def _dumps(state: State, call: Call) -> Value:
    value = objects.frozen(call.get(0))
    is_numbers = isinstance(value, tuple) and all(type(item) is int for item in value)
    return str(list(value)) if is_numbers and not call.kwargs else Unknown()


@models("builtins.getattr")
def _getattr(state: State, call: Call) -> Value:
    name = call.get(1)
    return calls.attribute(state, call.get(0), name) if isinstance(name, str) else Unknown()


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


@models("dataclasses.field", "pydantic.Field", "attrs.field")
def _field(state: State, call: Call) -> Value:
    if isinstance(factory := call.kwargs.get("default_factory"), Function) and names_rank(factory.code):
        return calls.invoke(state, factory, [], {}, call)
    return call.kwargs["default"] if "default" in call.kwargs and call.name == "dataclasses.field" else Unknown()


@models("typing.cast")
def _cast(state: State, call: Call) -> Value:
    return call.get(1)


@models("torch.compile", "copy.deepcopy", "copy.copy", "torch.nn.SyncBatchNorm.convert_sync_batchnorm")
def _same(state: State, call: Call) -> Value:
    value = call.get(0)
    state.has_batch_norm |= "BatchNorm" in call.name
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


@models("builtins.print")
def _print(state: State, call: Call) -> Value:
    for value in call.args:
        calls.shown(state, value, call.node)
    return None


@models("builtins.isinstance", "builtins.hasattr", "builtins.sum", "builtins.any", "builtins.all")
def _harmless(state: State, call: Call) -> Value:
    return Unknown()

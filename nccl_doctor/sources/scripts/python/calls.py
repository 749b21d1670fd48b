"""Follows calls and attributes: into the script's own code, or to a model of a library."""

import ast
from collections.abc import Callable, Sequence
from dataclasses import replace

from nccl_doctor.domain import customs
from nccl_doctor.domain.idioms import RESPELLINGS, SHAPE
from nccl_doctor.domain.keywords import has_collective
from nccl_doctor.sources.scripts import terms
from nccl_doctor.sources.scripts.conditions import extend, narrow
from nccl_doctor.sources.scripts.python import containers, imports, objects
from nccl_doctor.sources.scripts.python.libraries import collectives, devices, frameworks, groups
from nccl_doctor.sources.scripts.python.objects import Call, Class, External, Function, Instance, Items, Partial, Scope
from nccl_doctor.sources.scripts.python.state import HANDLERS, METHODS, Frame, State
from nccl_doctor.sources.scripts.terms import UNDECIDED, Taint, Term, Unknown, Value
from nccl_doctor.sources.scripts.trace import Collective

MAX_CALL_DEPTH = 12
MAX_CALLS_OF_ONE_FUNCTION = 40


def attribute(state: State, owner: Value, name: str) -> Value:
    if type(owner) is Term:
        if name == "index" and owner.op == "device":
            return devices.index_of(state, owner)
        owner = state.pick(owner)
    if name.endswith("RANK") and (isinstance(owner, External) or (type(owner) is Scope and name not in owner.names)):
        return frameworks.guessed(state, name) or Unknown(name)
    if isinstance(owner, External):
        return groups.CONSTANTS.get((member := owner.member(name)).name, member)
    if isinstance(owner, Unknown):
        if name in owner.attributes:
            return narrow(owner.attributes[name], state.path)
        if isinstance(owner, Instance) and owner.of and (found := owner.of.find(name)) is not None:
            return _bound(state, found, owner, owner.of)
        if (known := frameworks.attribute(state, owner, name)) is not None:
            return known
        placement, taint = owner.placement if name == "module" else None, Taint.NONE if name in SHAPE else owner.taint
        return owner.attributes.setdefault(name, Unknown(name, None, placement, taint))
    if isinstance(owner, Scope):
        return narrow(owner.names[name], state.path) if name in owner.names else imports.submodule(state, owner, name)
    if isinstance(owner, Class) and (found := owner.find(name)) is not None:
        return _bound(state, found, None, owner)
    if isinstance(owner, objects.Super) and owner.instance.of:
        found = owner.instance.of.find(name, owner.after)
        return Unknown(name) if found is None else _bound(state, found, owner.instance, owner.instance.of)
    return Unknown(name)


def _bound(state: State, found: Value, instance: Instance | None, of: Class) -> Value:
    if not isinstance(found, Function) or found.binding == "staticmethod":
        return narrow(found, state.path)
    if found.binding == "classmethod":
        return Partial(found, (of,))
    if instance is None:
        return found
    return follow(state, found, [instance], {}, None) if found.binding == "property" else Partial(found, (instance,))


def invoke(state: State, target: Value, args: Sequence[Value], kwargs: dict[str, Value], at: Call) -> Value:
    return call_value(state, target, replace(at, args=list(args), kwargs=kwargs))


def call_method(state: State, receiver: Value, name: str, call: Call) -> Value:
    owner = state.pick(receiver) if type(receiver) is Term else receiver
    if isinstance(owner, objects.Model):
        return owner.method(name, call)
    if isinstance(owner, Items):
        return containers.list_method(state, owner, name, call)
    if isinstance(owner, objects.Table):
        return containers.table_method(state, owner, name, call)
    if terms.is_constant(owner) or (type(owner) is Term and name not in ("to", "cuda", "backward")):
        return containers.text_method(receiver, name, call)
    if isinstance(owner, External) and name in ("to", "cuda") and not owner.name.startswith("torch"):
        owner = Unknown()
    if not isinstance(owner, Unknown | Term) or _defines(owner, name):
        return call_value(state, attribute(state, owner, name), call)
    thing = owner if isinstance(owner, Unknown) else Unknown()
    for hook in thing.attributes.get(f"before {name}", ()):
        call_value(state, hook, replace(call, args=[], kwargs={}, has_more=True))
    if (result := frameworks.method(state, thing, name, call)) is not UNDECIDED:
        return result
    if (result := devices.method(state, thing, name, call)) is not UNDECIDED:
        return result
    if name in METHODS and (result := METHODS[name](state, thing, call)) is not UNDECIDED:
        return result
    if isinstance(thing, Instance) or customs.MAY_SET_UP.search(name):
        return _unfollowed(state, name, call)
    if not customs.A_GROUP.search(thing.name) and (result := frameworks.by_custom(state, name, call)) is not UNDECIDED:
        return result
    devices.hand_over(state, call, mentions_only=True)
    for argument in call.arguments:
        objects.forget(argument)
    return Unknown(name, placement=thing.placement)


def call_value(state: State, target: Value, call: Call) -> Value:
    target = state.pick(target) if type(target) is Term else target
    if isinstance(target, External):
        return _library(state, target, call)
    if isinstance(target, Partial):
        merged = replace(call, args=[*target.args, *call.args], kwargs={**target.kwargs, **call.kwargs})
        return call_value(state, target.target, merged)
    if isinstance(target, Function):
        if target.is_context:
            return objects.Pending(lambda on_yield: follow(state, target, call.args, call.kwargs, call, on_yield))
        if target.is_generator:
            state.followed[target.node] += 1
            return objects.Generator(lambda: follow(state, target, call.args, call.kwargs, call))
        return follow(state, target, call.args, call.kwargs, call)
    if isinstance(target, Class):
        return instantiate(state, target, call)
    if not isinstance(target, Unknown):
        return _unfollowed(state, "", call) if terms.is_op(target, "if") else Unknown()
    collectives.forward(state, target, call)
    if isinstance(target, Instance) and target.of:
        for name in ("__call__", "forward"):
            if isinstance(method := target.of.find(name), Function):
                follow(state, method, [target, *call.args], call.kwargs, call)
                break
    elif target.placement is None and target.kind is None:
        _unfollowed(state, target.name, call)
    return devices.run(state, target, call)


def _library(state: State, target: External, call: Call) -> Value:
    name = target.name
    for written, meant in RESPELLINGS:
        if name.startswith(written):
            name = meant + name.removeprefix(written)
    call.name = name
    if handler := HANDLERS.get(name):
        return handler(state, call)
    if (result := frameworks.function(state, call)) is not UNDECIDED:
        return result
    root, last = name.partition(".")[0], name.rpartition(".")[2]
    if root not in customs.BYSTANDERS:
        is_wanted = customs.WORTH_RESOLVING.search(last) or (
            state.path_varies() and not customs.ONLY_PRINTS.search(last)
        )
        if is_wanted and (found := imports.resolve(state, target)) is not target:
            return call_value(state, found, call)
        return devices.third_party(state, call) or _unfollowed(state, name, call)
    for argument in call.arguments:
        objects.forget(argument)
    return devices.torch_call(state, call) if root == "torch" else Unknown(name.rpartition(".")[2])


def _unfollowed(state: State, name: str, call: Call) -> Value:
    """The callee could do anything: assume the least that keeps the verdicts safe."""
    process, last = state.process, name.rpartition(".")[2]
    if (result := frameworks.by_custom(state, name, call)) is not UNDECIDED:
        return result
    devices.hand_over(state, call)
    process.calls_unseen |= any(getattr(argument, "placement", None) for argument in call.arguments)
    gets_rank = any(terms.mentions(argument, "local", "worker") for argument in call.arguments)
    process.hidden_setup |= gets_rank or bool(customs.MAY_SET_UP.search(name))
    process.surely_set_up |= bool(customs.SETS_UP.search(last) or (gets_rank and customs.MAY_SET_UP.search(last)))
    for argument in call.arguments:
        objects.forget(argument)
        if isinstance(argument, objects.Model) and customs.MAY_SHARD.search(last):
            argument.shard()
        if isinstance(argument, Instance) and argument.of is None and customs.MAY_SET_UP.search(name):
            argument.attributes = {key: value for key, value in argument.attributes.items() if terms.varies(value)}
    if state.path_varies() and not customs.ONLY_PRINTS.search(name):
        state.note_collective(Collective(call.site, connects=False))
    return Unknown(last)


def instantiate(state: State, of: Class, call: Call) -> Instance:
    instance = Instance(of, state.path)
    if isinstance(initialiser := of.find("__init__"), Function):
        follow(state, initialiser, [instance, *call.args], call.kwargs, call)
    elif of.fields is not None:
        names = [name for older in reversed(of.lineage) for name in older.fields or ()]
        if call.has_more:
            instance.attributes.update((name, Unknown(name)) for name in names)
        instance.attributes.update({**dict(zip(names, call.args, strict=False)), **call.kwargs})
        if isinstance(finish := of.find("__post_init__"), Function):
            follow(state, finish, [instance], {}, call)
    return instance


def follow(
    state: State,
    function: Function,
    args: Sequence[Value],
    kwargs: dict[str, Value],
    call: Call | None,
    on_yield: Callable[[Value], None] | None = None,
) -> Value:
    """Runs a function of the script. Without a `call`, the parameters that are not given are unknown."""
    node = function.node
    if call and on_yield is None and state.is_beside_the_point(function):
        return _unfollowed(state, function.name, call)
    state.followed[node] += 1
    too_often = state.followed[node] > MAX_CALLS_OF_ONE_FUNCTION and function.length > 8
    if node in state.active or len(state.active) >= MAX_CALL_DEPTH or too_often:
        if node not in state.active and has_collective(function.code):
            state.process.cut_short = True
        return _unfollowed(state, function.name, call) if call else Unknown()
    outer, before = state.frame, state.path
    state.path = extend(before, function.only_on)
    if function.only_on is not True:
        state.branches[function.only_on] = (objects.site_of(function.scope.source, node.decorator_list[0]), False)  # type: ignore[union-attr]
    names = _parameters(state, function, args, kwargs, vague=call is None or call.has_more)
    scope = Scope(function.scope.source, names, function.scope, state.path)
    frame = state.frame = Frame(scope, function, args[0] if args else None, on_yield=on_yield)
    state.active.append(node)
    if call:
        state.callers.append((call.site, before))
    if isinstance(node, ast.Lambda):
        frame.returns.append((state.path, state.value(node.body)))
    elif (ending := state.block(node.body)) is None:
        frame.returns.append((state.path, None))
    elif ending == "exit" and not frame.returns:
        state.exited = True
    if call:
        state.callers.pop()
    state.active.pop()
    state.frame, state.path = outer, before
    result = frame.returns[-1][1] if frame.returns else Unknown()
    for path, value in reversed(frame.returns[:-1]):
        result = _either(terms.all_of(*path[len(scope.born) :]), value, result)
    return result


def shown(state: State, value: Value, node: ast.AST) -> Value:
    """An object of the script's is turned into text by its own method, which may do anything."""
    if isinstance(value, Instance) and value.of and isinstance(value.of.find("__str__"), Function):
        return invoke(state, attribute(state, value, "__str__"), [], {}, state.pretend_call(node))
    return value


def _either(condition: Value, then: Value, otherwise: Value) -> Value:
    """Tuples of one length are chosen between item by item, so that they can still be unpacked."""
    pair = (then, otherwise)
    if all(isinstance(side, Items) and side.exact for side in pair) and len(then.items) == len(otherwise.items):
        items = [terms.choose(condition, *both) for both in zip(then.items, otherwise.items, strict=True)]
        return Items(items, True, then.is_list)
    return terms.choose(condition, then, otherwise)


def _defines(owner: Value, name: str) -> bool:
    if isinstance(owner, Instance):
        return name in owner.attributes or (owner.of is not None and owner.of.find(name) is not None)
    return isinstance(owner, Unknown) and type(owner.attributes.get(name, owner)) is not type(owner)


def _parameters(
    state: State, function: Function, args: Sequence[Value], kwargs: dict[str, Value], vague: bool
) -> dict[str, Value]:
    spec = function.node.args
    positional = [parameter.arg for parameter in (*spec.posonlyargs, *spec.args)]
    names, rest = dict(zip(positional, args, strict=False)), dict(kwargs)
    for name in (*positional[len(args) :], *(parameter.arg for parameter in spec.kwonlyargs)):
        if name in rest:
            names[name] = rest.pop(name)
        elif name not in function.defaults or (vague and name not in customs.GROUP_PARAMETERS):
            meant = "global_rank" if name == "rank" and "local_rank" in positional else name
            taint = Taint.DATA if name in customs.OWN_DATA else Taint.NONE
            names[name] = frameworks.guessed(state, meant) or Unknown(name, taint=taint)
        else:
            names[name] = function.defaults[name]
    if spec.vararg:
        names[spec.vararg.arg] = Items(list(args[len(positional) :]), not vague, is_list=False)
    if spec.kwarg:
        names[spec.kwarg.arg] = objects.Table(dict(rest), not vague)
    return names

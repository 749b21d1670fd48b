"""Applies the table of frameworks to the calls and attributes of a script."""

import ast
import re
from collections.abc import Callable, Iterator

from nccl_doctor.domain import customs
from nccl_doctor.domain import frameworks as table
from nccl_doctor.domain.customs import CUSTOM, strategies_in
from nccl_doctor.domain.framework_rows import Collective, Framework, Meaning
from nccl_doctor.domain.frameworks import FRAMEWORKS, framework_of
from nccl_doctor.domain.idioms import saves_shards
from nccl_doctor.sources.scripts import terms
from nccl_doctor.sources.scripts.conditions import narrow
from nccl_doctor.sources.scripts.python.libraries import collectives, devices
from nccl_doctor.sources.scripts.python.objects import Call, Instance, Items, Model, Pending, elements
from nccl_doctor.sources.scripts.python.state import State
from nccl_doctor.sources.scripts.terms import PER_NODE, RANK, UNDECIDED, WORKER, WORLD, Taint, Term, Unknown, Value
from nccl_doctor.sources.scripts.trace import Milestone

_BY_OWN_NAME = {name: framework for framework in FRAMEWORKS.values() for name in framework.own_names}
_VARIABLES = {name for framework in FRAMEWORKS.values() for name in framework.variables}
_PROPERTIES = {name for framework in FRAMEWORKS.values() for name in framework.properties}
GROUP_RANK = "rank in a group"
_MEMBERS = {name for framework in FRAMEWORKS.values() for name in framework.members}


def meant(state: State, meaning: Meaning, is_guess: bool = False) -> Value:
    """The formula for a rank, or for a test of it, in the process that is being followed."""
    process = state.process
    rank, local = narrow(process.rank, state.path), WORKER if process.parent else terms.LOCAL
    if rank is None:
        rank = RANK if not process.parent else WORKER if process.how == "notebook_launcher" else Unknown("some rank")
    if is_guess:
        rank, local = Term("guess", (rank,)), Term("guess", (local,))
    if meaning.startswith("is_"):
        wanted = terms.apply("sub", WORLD, 1) if meaning == "is_last" else 0
        return terms.apply("eq", local if meaning == "is_local_first" else rank, wanted)
    return {"rank": rank, "local_rank": local, "node_rank": terms.NODE, "nproc": PER_NODE, "world_size": WORLD}[meaning]


def guessed(state: State, name: str) -> Value:
    """What a name such as `global_rank` holds by custom; None for other names."""
    meaning = CUSTOM.values.get(name.lstrip("_"))
    return meant(state, meaning, is_guess=True) if meaning and not name.startswith("get_") else None


def named(state: State, value: Unknown, name: str) -> Value:
    """Of a value that nothing else is known about, the variable that it is stored in may tell something."""
    if name in customs.OWN_DATA and not value.taint:
        value.taint = Taint.DATA
    if value.name == GROUP_RANK or value.kind or value.placement:
        return value
    if name in _VARIABLES or name == "rank" or name.endswith("loader") or not value.name:
        value.name = name
    return guessed(state, name) or value


def compared_rank(state: State, value: Value) -> Value:
    """Something that is called `rank` and is compared with a number is one rank or the other."""
    if terms.is_op(value, "if") and terms.evaluate(value.args[0], {WORLD: 2}, defaults=False) is UNDECIDED:
        # As in `rank if launched else 0`: the constant is for a run alone, which is of no interest.
        arms = [arm for arm in value.args[1:] if arm not in (0, -1)]
        if len(arms) == 1 and terms.varies(arms[0]) and not terms.varies(value.args[0]):
            return Term("guess", (compared_rank(state, arms[0]),))
        return terms.choose(value.args[0], *(compared_rank(state, arm) for arm in value.args[1:]))
    name = terms.name_of(terms.bare(value)).rpartition(".")[2].lower()
    if name.lstrip("_") == "rank" and not state.process.parent:
        return Term("guess", (RANK,))
    return guessed(state, name) or value


def _owners(state: State, owner: Unknown, name: str) -> Iterator[tuple[Framework, bool]]:
    """The frameworks whose member this may be, and whether that is only a guess."""
    if owner.framework:
        yield owner.framework, False
    for base in owner.of.library_bases if isinstance(owner, Instance) and owner.of else ():
        if (framework := framework_of(base)) and base.rpartition(".")[2] in framework.objects:
            yield framework, False
    if name in _BY_OWN_NAME:
        yield _BY_OWN_NAME[name], False
    for framework in FRAMEWORKS.values() if not owner.framework else ():
        row = framework.collectives.get(name)
        if row and row.needs:  # Its keyword gives it away.
            yield framework, False
        elif owner.name in framework.variables and owner.kind is None:
            script = state.frame.scope.source.text
            is_imported = re.search(rf"(?:import|from) [\w, ]*\b(?:{'|'.join(framework.packages)})\b", script)
            is_telling = row and (row.op == name or (row.under and not strategies_in(script).isdisjoint(row.under)))
            if is_imported or is_telling or owner.name not in customs.VAGUE_VARIABLES:
                yield framework, not is_imported or owner.name in customs.ANY_OBJECT


def attribute(state: State, owner: Unknown, name: str) -> Value:
    """None for an attribute that says nothing about the rank."""
    for framework, is_guess in _owners(state, owner, name) if name in _MEMBERS else ():
        if name in framework.values:
            _adopt(state, framework)
            return meant(state, framework.values[name], is_guess)
    if name == "rank":
        holder = "self" if isinstance(owner, Instance) and owner.of else owner.name
        name = "global_rank" if customs.holds_global_rank(holder, state.frame.scope.source.text) else name
    return guessed(state, name)


def read_property(state: State, owner: Value, node: ast.Attribute) -> None:
    """Some attributes communicate when they are read."""
    if node.attr in _PROPERTIES and isinstance(owner, Unknown):
        for framework, is_guess in _owners(state, owner, node.attr):
            if row := framework.properties.get(node.attr):
                _adopt(state, framework)
                _issue(state, row, node.attr, state.pretend_call(node), is_guess, owner)


def method(state: State, owner: Unknown, name: str, call: Call) -> Value:
    for framework, is_guess in _owners(state, owner, name) if name in _MEMBERS else ():
        if name in framework.hooks:
            key = f"before {framework.hooks[name]}"
            owner.attributes[key] = (*owner.attributes.get(key, ()), call.get(0))
        if (result := _call(state, framework, name, call, is_guess, owner)) is not UNDECIDED:
            return result
    return UNDECIDED


def function(state: State, call: Call) -> Value:
    framework, name = framework_of(call.name), call.name.rpartition(".")[2]
    if framework is None or (framework is table.TORCH and name in framework.collectives):
        return UNDECIDED
    if name in framework.sets_up or name.endswith(("Plugin", "Strategy")):
        _note_strategy(state, call)
    if name in framework.sets_up:
        _set_up(state, framework, name, call)
    is_metric = framework is table.TORCHMETRICS and name[0].isupper() and "sync_on_compute" not in call.source.text
    if name in framework.objects or is_metric:
        made = Unknown(name, kind="framework")
        stays_alone = call.get(None, "process_group") is not None or call.kwargs.get("devices") == 1
        made.framework = None if stays_alone else framework
        return Items([made, Unknown(), Unknown(), Unknown()], is_list=False) if name == "initialize" else made
    result = _call(state, framework, name, call, False, Unknown())
    return Unknown(name) if result is UNDECIDED and name in framework.sets_up else result


def by_custom(state: State, dotted: str, call: Call) -> Value:
    """A helper that cannot be followed, whose name nearly every project uses alike."""
    name = dotted.rpartition(".")[2]
    if name != dotted and name not in CUSTOM.members and (row := customs.collective_named(dotted)):
        return _issue(state, row, name, call, True, Unknown())
    return _call(state, CUSTOM, name, call, True, Unknown())


def _call(state: State, framework: Framework, name: str, call: Call, is_guess: bool, owner: Unknown) -> Value:
    if name not in framework.members:
        return UNDECIDED
    row = framework.collectives.get(name)
    if not (row and row.is_everyday):
        _adopt(state, framework)
    if name in framework.shards_data:
        if name == "prepare":  # It divides only the loaders that it is given.
            state.note(Milestone(call.site, kind="prepared"))
        for argument in call.arguments:
            if isinstance(argument, Model):
                argument.shard()
    if meaning := framework.values.get(name):
        is_of_group = call.arguments and not meaning.startswith("is_")
        return Unknown(GROUP_RANK) if is_of_group else meant(state, meaning, is_guess)
    if meaning := framework.goes_first.get(name):
        return Pending(lambda body: _go_first(state, meant(state, meaning, is_guess), name, call, body))
    if name in framework.selects_device:
        devices.use(state, call.get(0, default=Unknown()), call, call.site_of(0), selects=True)
        return None
    if name in framework.names_device and call.args:
        device = Term("device", (terms.concat("cuda:", call.args[0]),), (call.site_of(0), "index"))
        devices.mention(state, device, call.site)
        return device
    if row and _communicates(state, framework, row, call):
        return _issue(state, row, name, call, is_guess, owner)
    return UNDECIDED


def _issue(state: State, row: Collective, name: str, call: Call, is_guess: bool, owner: Unknown) -> Value:
    group = call.get(row.group_at, "group", "process_group", "sync_dist_group")
    event = collectives.issue(state, call, name, row.op, owner.attributes.get("process_group", group))
    event.advice, event.is_guess = row.advice, is_guess
    if row.under and state.process.strategies.isdisjoint(row.under):
        event.strategies, event.connects = row.under, False
    return UNDECIDED if row.is_everyday else Unknown(name, taint=Taint.AGREED)


def _communicates(state: State, framework: Framework, row: Collective, call: Call) -> bool:
    process = state.process
    if row.needs and call.kwargs.get(row.needs, False) in (False, None):
        return False
    if any(call.get(None, keyword) not in (None, False) for keyword in row.unless):
        return False
    if row.is_everyday:
        return "Model" in call.name and not process.strategies.isdisjoint(row.under)
    if framework is table.CHECKPOINT and process.whole and process.rank is None:  # It also works without a group.
        return False
    return framework is not table.FSDP or not saves_shards(call.source.text)


def _go_first(state: State, is_first: Value, name: str, call: Call, body: Callable[[Value], None]) -> None:
    before = state.path
    state.under(terms.negate(is_first), lambda: collectives.issue(state, call, name, "barrier"), call.node)
    body(None)
    after, state.path = state.path, before
    state.under(is_first, lambda: collectives.issue(state, call, name, "barrier"), call.node)
    state.path = after


def _adopt(state: State, framework: Framework) -> None:
    """Fixes are worded for the framework that the script last used."""
    if framework.has_own_terms:
        state.process.framework = framework


def _note_strategy(state: State, call: Call) -> None:
    settings = " ".join(f"{key}={value}" for key, value in call.kwargs.items() if terms.is_constant(value) and value)
    if not state.path:
        state.process.strategies |= strategies_in(f"{call.name} {settings}")


def _set_up(state: State, framework: Framework, name: str, call: Call) -> None:
    process = state.process
    _adopt(state, framework)
    process.hidden_setup = process.surely_set_up = True
    if process.rank is None and not process.parent:
        process.rank = RANK
    if not framework.counts:  # The others start CUDA only when they start their ranks.
        if call.get(0) != "cpu" and call.kwargs.get("cpu") in (None, False):
            devices.touch(state, call.site, needs_context=process.parent is not None)
        return
    for keyword, quantity in framework.counts.items():
        given, site = call.kwargs.get(keyword), call.site_of(None, keyword)
        if isinstance(given, Items):
            for device in elements(given) or ():
                devices.use(state, device, call, site, surely=False)
        elif site and not state.path and "plugins" not in call.kwargs:
            process.expected[quantity] = (given, site)

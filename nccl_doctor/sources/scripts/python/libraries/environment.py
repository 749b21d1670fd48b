"""os.environ, and dicts that are copies of it."""

from typing import Literal

from nccl_doctor.sources.scripts import terms
from nccl_doctor.sources.scripts.conditions import guarded, narrow
from nccl_doctor.sources.scripts.python.objects import Call, External, Table, elements, frozen, site_of
from nccl_doctor.sources.scripts.python.state import State, models
from nccl_doctor.sources.scripts.ranks import RANK_VARIABLES, TORCHRUN_VARIABLES
from nccl_doctor.sources.scripts.source import Site
from nccl_doctor.sources.scripts.terms import GPUS, LOCAL, UNDECIDED, UNSET, Taint, Term, Unknown, Value
from nccl_doctor.sources.scripts.trace import MASK, DeviceUse, Write

ENVIRON = External("os.environ")
_INHERITED = UNDECIDED


def _current(state: State, name: str) -> Value:
    """A value, UNSET, or _INHERITED for whatever the user's shell holds."""
    process = state.process
    if name in process.env:
        return narrow(process.env[name], state.path)
    if name not in RANK_VARIABLES:
        return _INHERITED
    if process.start.launcher:
        return UNSET
    if process.parent and name in TORCHRUN_VARIABLES:  # A program that starts its own ranks needs no torchrun.
        return _INHERITED
    process.scheduler_ranks = process.scheduler_ranks or name not in TORCHRUN_VARIABLES
    return terms.apply("str", RANK_VARIABLES[name])


def _is_set(value: Value) -> Value:
    return (
        terms.choose(value.args[0], *map(_is_set, value.args[1:])) if terms.is_op(value, "if") else value is not UNSET
    )


def get(state: State, name: Value, site: Site | None, default: Value = UNDECIDED) -> Value:
    if not isinstance(name, str):
        return Unknown()
    state.trace.names_read.add(name)
    state.process.reads_local_rank |= RANK_VARIABLES.get(name) == LOCAL
    value = _current(state, name)
    if value is _INHERITED and name == "SLURM_GPUS_ON_NODE":
        return terms.apply("str", GPUS)
    if value is _INHERITED:
        inherited = state.unknown(name) if default is UNDECIDED else terms.option(name, default)
        inherited.taint = Taint.MASK if name == MASK else Taint.NONE
        return inherited
    if terms.is_op(value, "str") and type(atom := terms.bare(value)) is Term and not atom.args and not atom.origin:
        return terms.apply("str", Term(atom.op, (), site))
    return terms.choose(_is_set(value), value, state.unknown(name) if default is UNDECIDED else default)


def is_set(state: State, name: Value) -> Value:
    if not isinstance(name, str):
        return Unknown()
    value = _current(state, name)
    return terms.option(f"{name} is set", False) if value is _INHERITED else _is_set(value)


def put(
    state: State,
    name: Value,
    value: Value,
    site: Site,
    value_site: Site | None,
    only_if_unset: bool = False,
    syntax: Literal["python", "magic"] = "python",
) -> None:
    if not isinstance(name, str):
        state.process.hidden_setup = True
        return
    process, old, value = state.process, _current(state, name), frozen(value)
    inherited = old is _INHERITED
    if only_if_unset and not inherited and old is not UNSET:
        return
    old = UNSET if inherited else old
    if value is not UNSET:
        site, value_site = (site, value_site) if name in site.text else state.spelt.get(name, (site, value_site))
        state.note(Write(site, name=name, value=value, value_site=value_site, syntax=syntax, old=old))
    if name == MASK and terms.varies(value):
        state.note(DeviceUse(value_site or site, index=terms.apply("int", value), syntax="mask", call_site=site))
    elif name == "LOCAL_RANK" and terms.mentions(value, "rank"):
        state.note(DeviceUse(value_site or site, index=terms.apply("int", value), is_mention=True, call_site=site))
    if only_if_unset and inherited:
        value = terms.option(name, value)
    process.env[name] = guarded(value, old, state.path, process.born)
    process.env_sites[name] = value_site or site


def table_of(call: Call) -> Table:
    """The arguments of `dict(...)` or `update(...)`."""
    table = Table({}, exact=not call.has_more)
    for source in call.args:
        merge(table, source)
    table.entries.update(call.kwargs)
    for word in call.node.keywords:
        if word.arg:
            site = site_of(call.source, word)
            table.sites[word.arg] = (site.narrowed(word.arg) or site, site_of(call.source, word.value))
    return table


def merge(table: Table, source: Value) -> Table:
    if isinstance(source, Table):
        table.entries.update(source.entries)
        table.sites.update(source.sites)
        table.writes += source.writes
        table.exact = table.exact and source.exact
        table.is_environment = table.is_environment or source.is_environment
    elif source == ENVIRON:
        table.is_environment = True
    else:
        pairs = [elements(pair) or [] for pair in elements(source) or [None]]
        table.entries.update({pair[0]: pair[1] for pair in pairs if len(pair) == 2 and terms.is_constant(pair[0])})
        table.exact = table.exact and all(len(pair) == 2 and terms.is_constant(pair[0]) for pair in pairs)
    return table


def adopt(state: State, table: Table) -> Table:
    """Notes the entries of a dict that turns out to be an environment."""
    if table.is_environment:
        noted = {write.name for write in table.writes}
        for name, value in table.entries.items():
            if name in table.sites and name not in noted:
                _note_in_copy(state, table, name, value, *table.sites[name])
    return table


def store(state: State, table: Table, key: Value, value: Value, site: Site, value_site: Site | None) -> None:
    if not terms.is_constant(key):
        table.exact = False
        table.entries = table.entries if table.is_environment else {}
        return
    old = table.entries.get(key, value if not table.is_environment else Unknown())
    table.entries[key] = guarded(value, old, state.path, table.born)
    table.sites[key] = (site, value_site)
    if table.is_environment and isinstance(key, str):
        _note_in_copy(state, table, key, value, site, value_site)


def _note_in_copy(state: State, table: Table, name: str, value: Value, site: Site, value_site: Site | None) -> None:
    write = Write(site, name=name, value=frozen(value), value_site=value_site, syntax="python", in_force=False)
    table.writes.append(state.note(write))
    state.copies.append(table)


@models("os.environ.get", "os.getenv")
def _get(state: State, call: Call) -> Value:
    return get(state, call.get(0, "key"), call.site, call.get(1, "default"))


@models("os.putenv", "os.environ.setdefault", "os.environ.__setitem__")
def _put(state: State, call: Call) -> Value:
    name, soft = call.get(0), call.name.endswith("setdefault")
    put(state, name, call.get(1), call.site_of(0) or call.site, call.site_of(1), soft)
    return state.process.env.get(name, Unknown()) if soft and isinstance(name, str) else Unknown()


@models("os.environ.update")
def _update(state: State, call: Call) -> Value:
    changes = table_of(call)
    state.process.hidden_setup = state.process.hidden_setup or not changes.exact
    for write in changes.writes:
        write.lost = None
    for name, value in changes.entries.items():
        put(state, name, value, *changes.sites.get(name, (call.site, None)))
    return None


@models("os.environ.pop", "os.unsetenv")
def _pop(state: State, call: Call) -> Value:
    old = get(state, call.get(0), call.site, call.get(1))
    put(state, call.get(0), UNSET, call.site, None)
    return old


@models("os.environ.copy")
def _copy(state: State, call: Call) -> Value:
    return Table({}, is_environment=True, born=state.path)


@models("os.environ.keys")
def _keys(state: State, call: Call) -> Value:
    return ENVIRON

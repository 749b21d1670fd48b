"""Process groups, and the ranks that they give."""

import re

from nccl_doctor.sources.scripts import terms
from nccl_doctor.sources.scripts.conditions import guarded, narrow
from nccl_doctor.sources.scripts.python.libraries import devices, environment
from nccl_doctor.sources.scripts.python.libraries.collectives import WHOLE_WORLD
from nccl_doctor.sources.scripts.python.libraries.frameworks import GROUP_RANK
from nccl_doctor.sources.scripts.python.objects import Call, frozen
from nccl_doctor.sources.scripts.python.state import State, models
from nccl_doctor.sources.scripts.terms import RANK, UNSET, WORLD, Term, Unknown, Value
from nccl_doctor.sources.scripts.trace import Collective, GroupInit, Milestone

CONSTANTS = {"torch.distributed.Backend.NCCL": "nccl", "torch.distributed.Backend.GLOO": "gloo"}
_ADDRESS = re.compile(r"tcp://(\[[^\]]*\]|[^:/]+)(?::|$)")


def _from_environment(state: State, name: str, atom: Term) -> Value:
    process = state.process
    if name in process.env and narrow(process.env[name], state.path) is not UNSET:
        return terms.apply("int", environment.get(state, name, None))
    return Unknown("rank") if process.parent or process.start.launcher else atom


def _address(state: State, call: Call) -> tuple[Value, Value]:
    """The store's host, and whatever else tells one store from another."""
    method = call.get(1, "init_method")
    if call.get(5, "store") is not None:
        return Unknown(), Unknown()
    if method is None or method == "env://":
        env = state.process.env
        return narrow(env.get("MASTER_ADDR", Unknown()), state.path), narrow(env.get("MASTER_PORT"), state.path)
    start = method.args[0] if terms.is_op(method, "concat") else terms.evaluate(method, {})
    if start == "tcp://" and terms.is_op(method, "concat"):
        return method.args[1], method
    if isinstance(start, str) and (match := _ADDRESS.match(start)):
        return (terms.option("address", match[1]) if terms.is_op(method, "option", "if") else match[1]), method
    return "file" if isinstance(start, str) and start.startswith("file://") else Unknown(), method


@models("torch.distributed.init_process_group")
def _init(state: State, call: Call) -> Value:
    process, device = state.process, call.get(None, "device_id")
    rank, world = call.get(4, "rank", default=-1), call.get(3, "world_size", default=-1)
    group = GroupInit(
        call.site,
        backend=call.get(0, "backend"),
        rank=_from_environment(state, "RANK", RANK) if rank in (-1, None) else rank,
        world=_from_environment(state, "WORLD_SIZE", WORLD) if world in (-1, None) else world,
        rank_site=call.site_of(4, "rank") or process.env_sites.get("RANK"),
        world_site=call.site_of(3, "world_size") or process.env_sites.get("WORLD_SIZE"),
        eager=terms.is_op(device, "device") or type(device) is int or terms.varies(device),
    )
    group.address, group.port = _address(state, call)
    by_url = call.get(1, "init_method") not in (None, "env://")
    group.address_site = call.site_of(1, "init_method") if by_url else process.env_sites.get("MASTER_ADDR")
    devices.touch(
        state, call.site, False, when=terms.apply("in", "nccl", terms.apply("method", "lower", group.backend))
    )
    process.group = state.note(group)
    if device is not None:
        process.surely_set_up = True
        placement = devices.use(state, device, call, call.site_of(None, "device_id"))
        if placement:
            placement.communicates_at = call.site
    # Ranks that are started by hand, each with its own --rank, differ all the same.
    own_rank = group.rank if terms.varies(group.rank) or process.parent or terms.is_constant(group.rank) else RANK
    own_world = group.world if process.parent or terms.is_constant(group.world) else WORLD
    for name, value in (("rank", own_rank), ("world", own_world)):
        old = getattr(process, name)
        setattr(process, name, value if old is None else guarded(value, old, state.path, process.born))
    return None


@models("torch.distributed.is_initialized")
def _is_initialized(state: State, call: Call) -> Value:
    process = state.process
    makes_it = "init_process_group" in (state.frame.function.code if state.frame.function else call.source.text)
    is_made_elsewhere = not makes_it and (process.surely_set_up or not process.whole)
    return process.rank is not None or is_made_elsewhere or terms.option("a group exists", False)


@models("torch.distributed.is_available", "torch.distributed.is_nccl_available")
def _is_available(state: State, call: Call) -> Value:
    return True


@models("torch.distributed.get_rank", "torch.distributed.get_world_size")
def _get_rank(state: State, call: Call) -> Value:
    process, is_rank = state.process, call.name.endswith("rank")
    if call.get(0, "group") not in WHOLE_WORLD:
        return Unknown(GROUP_RANK if is_rank else "")
    value = narrow(process.rank if is_rank else process.world, state.path)
    if value is None:
        value = Unknown("rank") if process.parent else RANK if is_rank else WORLD
    return Term("rank", (), call.site) if terms.bare(value) == RANK else value


@models("mpi4py.MPI.COMM_WORLD.Get_rank", "mpi4py.MPI.COMM_WORLD.Get_size")
def _mpi_rank(state: State, call: Call) -> Value:
    state.process.scheduler_ranks = True
    return Term("rank", (), call.site) if call.name.endswith("rank") else WORLD


@models("torch.distributed.destroy_process_group")
def _destroy(state: State, call: Call) -> Value:
    state.note(Milestone(call.site, kind="destroy"))
    return None


@models("torch.distributed.new_group")
def _new_group(state: State, call: Call) -> Value:
    ranks, group = call.get(0, "ranks"), Unknown(kind="group")
    group.attributes["members"] = None if ranks is None else frozen(ranks)
    state.note(Milestone(call.site, kind="new-group"))
    if call.kwargs.get("use_local_synchronization") in (None, False) and not call.has_more:
        state.note_collective(Collective(call.site, name="new_group", op="new_group", hidden=True, connects=False))
    return group

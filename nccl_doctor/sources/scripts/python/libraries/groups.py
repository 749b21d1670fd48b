"""Process groups, ranks and collectives, in torch and in the frameworks on top of it."""

from __future__ import annotations

import re

from nccl_doctor.sources.scripts.conditions import guarded, narrow
from nccl_doctor.sources.scripts.python.libraries import devices, environment
from nccl_doctor.sources.scripts.python.objects import Call, External, Instance, Items, elements, forget, frozen
from nccl_doctor.sources.scripts.python.state import State, models
from nccl_doctor.sources.scripts.terms import (
    LOCAL,
    PER_NODE,
    RANK,
    UNDECIDED,
    UNSET,
    WORLD,
    Term,
    Unknown,
    Value,
    apply,
    bare,
    evaluate,
    is_constant,
    is_op,
    option,
    varies,
)
from nccl_doctor.sources.scripts.trace import Collective, GroupInit, Milestone

CONSTANTS = {"torch.distributed.Backend.NCCL": "nccl", "torch.distributed.Backend.GLOO": "gloo"}
_GROUP_POSITIONS = {
    **dict.fromkeys(("barrier", "monitored_barrier"), 0),
    **dict.fromkeys(("all_reduce", "broadcast", "all_gather", "all_gather_into_tensor", "all_to_all"), 2),
    **dict.fromkeys(("all_gather_object", "broadcast_object_list", "all_reduce_coalesced", "_all_gather_base"), 2),
    **dict.fromkeys(("reduce", "gather", "scatter", "gather_object", "scatter_object_list"), 3),
    **dict.fromkeys(("reduce_scatter", "reduce_scatter_tensor"), 3),
    "all_to_all_single": 4,
}
_WHOLE_WORLD = (None, External("torch.distributed.group.WORLD"), External("torch.distributed.GroupMember.WORLD"))
_RANK_ATTRIBUTES = {
    **dict.fromkeys(("is_main_process", "is_global_zero"), apply("eq", RANK, 0)),
    "is_local_main_process": apply("eq", LOCAL, 0),
    "process_index": RANK,
    "local_process_index": LOCAL,
}
_FRAMEWORK_OWNERS = ("trainer", "fabric", "strategy", "accelerator")
_FRAMEWORK_METHODS = {
    "wait_for_everyone": "barrier",
    "barrier": "barrier",
    **dict.fromkeys(("gather", "gather_for_metrics", "all_gather", "pad_across_processes"), "all_gather"),
    **dict.fromkeys(("reduce", "all_reduce"), "all_reduce"),
    "broadcast": "broadcast",
}
_FSDP = ("torch.distributed.fsdp.", "torch.distributed.fsdp.fully_sharded_data_parallel.")
_CHECKPOINT = "torch.distributed.checkpoint."
_ADDRESS = re.compile(r"tcp://(\[[^\]]*\]|[^:/]+)(?::|$)")


def _from_environment(state: State, name: str, atom: Term) -> Value:
    process = state.process
    if name in process.env and narrow(process.env[name], state.path) is not UNSET:
        return apply("int", environment.get(state, name, None))
    return Unknown("rank") if process.parent or process.start.launcher else atom


def _address(state: State, call: Call) -> tuple[Value, Value]:
    """The store's host, and whatever else tells one store from another."""
    method = call.get(1, "init_method")
    if call.get(5, "store") is not None:
        return Unknown(), Unknown()
    if method is None or method == "env://":
        env = state.process.env
        return narrow(env.get("MASTER_ADDR", Unknown()), state.path), narrow(env.get("MASTER_PORT"), state.path)
    start = method.args[0] if is_op(method, "concat") else evaluate(method, {})
    if start == "tcp://" and is_op(method, "concat"):
        return method.args[1], method
    if isinstance(start, str) and (match := _ADDRESS.match(start)):
        return (option("address", match[1]) if is_op(method, "option", "if") else match[1]), method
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
        eager=is_op(device, "device") or type(device) is int or varies(device),
    )
    group.address, group.port = _address(state, call)
    by_url = call.get(1, "init_method") not in (None, "env://")
    group.address_site = call.site_of(1, "init_method") if by_url else process.env_sites.get("MASTER_ADDR")
    devices.touch(state, call.site, False, when=apply("in", "nccl", apply("method", "lower", group.backend)))
    process.group = state.note(group)
    if device is not None:
        placement = devices.use(state, device, call, call.site_of(None, "device_id"))
        if placement:
            placement.communicates_at = call.site
    # Ranks that are started by hand, each with its own --rank, differ all the same.
    own_rank = group.rank if varies(group.rank) or process.parent or is_constant(group.rank) else RANK
    own_world = group.world if process.parent or is_constant(group.world) else WORLD
    for name, value in (("rank", own_rank), ("world", own_world)):
        old = getattr(process, name)
        setattr(process, name, value if old is None else guarded(value, old, state.path, process.born))
    return None


@models("torch.distributed.device_mesh.init_device_mesh", "torch.distributed.init_device_mesh")
@models("deepspeed.init_distributed", "deepspeed.initialize", "accelerate.Accelerator", "accelerate.PartialState")
def _framework(state: State, call: Call) -> Value:
    """Each of these makes the group and picks the device itself."""
    process = state.process
    if call.get(0) != "cpu" and call.kwargs.get("cpu") in (None, False):
        devices.touch(state, call.site, needs_context=process.parent is not None)
    process.hidden_setup = True
    process.rank = RANK if process.rank is None and not process.parent else process.rank
    if call.name == "deepspeed.initialize":
        return Items([Unknown(kind="engine"), Unknown(), Unknown(), Unknown()], is_list=False)
    return Unknown(kind="accelerator" if call.name.startswith("accelerate.") else None)


@models("torch.distributed.is_initialized")
def _is_initialized(state: State, call: Call) -> Value:
    process = state.process
    return process.rank is not None or not process.whole or option("a group exists", False)


@models("torch.distributed.is_available", "torch.distributed.is_nccl_available")
def _is_available(state: State, call: Call) -> Value:
    return True


@models("torch.distributed.get_rank", "torch.distributed.get_world_size", "horovod.torch.rank")
def _get_rank(state: State, call: Call) -> Value:
    process, is_rank = state.process, call.name.endswith("rank")
    if call.get(0, "group") not in _WHOLE_WORLD:
        return Unknown("rank" if is_rank else "")
    value = narrow(process.rank if is_rank else process.world, state.path)
    if value is None:
        value = Unknown("rank") if process.parent else RANK if is_rank else WORLD
    return Term("rank", (), call.site) if bare(value) == RANK else value


@models("torch.distributed.get_node_local_rank", "horovod.torch.local_rank", "horovod.torch.local_size")
def _local_rank(state: State, call: Call) -> Value:
    return PER_NODE if call.name.endswith("size") else LOCAL


@models("mpi4py.MPI.COMM_WORLD.Get_rank", "mpi4py.MPI.COMM_WORLD.Get_size")
def _mpi_rank(state: State, call: Call) -> Value:
    state.process.scheduler_ranks = True
    return Term("rank", (), call.site) if call.name.endswith("rank") else WORLD


@models("torch.distributed.destroy_process_group")
def _destroy(state: State, call: Call) -> Value:
    state.note(Milestone(call.site, kind="destroy"))
    return None


def _members(group: Value) -> Value:
    if group in _WHOLE_WORLD:
        return None
    return group.attributes["members"] if isinstance(group, Unknown) and group.kind == "group" else Unknown()


def _issue(state: State, call: Call, name: str, group: Value = None, hidden: bool = False) -> None:
    state.note_collective(Collective(call.site, name=name, members=_members(group), hidden=hidden))


def _communicates(call: Call, value: Value) -> None:
    for part in value.items if isinstance(value, Items) else [value]:
        if (placement := getattr(part, "placement", None)) and placement.communicates_at is None:
            placement.communicates_at = call.site


@models(*(f"torch.distributed.{name}" for name in _GROUP_POSITIONS))
def _collective(state: State, call: Call) -> Value:
    name = call.name.rpartition(".")[2]
    group = call.get(_GROUP_POSITIONS[name], "group")
    _issue(state, call, name, group)
    if group in _WHOLE_WORLD:
        if "object" in name and "device" not in call.kwargs and state.process.group:
            backend = state.process.group.backend  # Only a group with no CPU side sends objects through the GPU.
            if backend == "nccl" and (placement := devices.use(state, "cuda", call, None)):
                placement.communicates_at = call.site
        for argument in (*call.args, *call.kwargs.values()):
            _communicates(call, argument)
    for argument in (*call.args, *call.kwargs.values()):
        forget(argument)
    return Unknown()


@models("torch.distributed.new_group")
def _new_group(state: State, call: Call) -> Value:
    ranks, group = call.get(0, "ranks"), Unknown(kind="group")
    group.attributes["members"] = None if ranks is None else frozen(ranks)
    state.note(Milestone(call.site, kind="new-group"))
    if call.kwargs.get("use_local_synchronization") in (None, False) and not call.has_more:
        state.note_collective(Collective(call.site, name="new_group", hidden=True, connects=False))
    return group


@models(*(f"torch.nn.parallel.{module}DistributedDataParallel" for module in ("", "distributed.")))
@models(*(f"{module}FullyShardedDataParallel" for module in _FSDP))
def _wrap(state: State, call: Call) -> Value:
    module, is_ddp = call.get(0, "module"), call.name.endswith("DistributedDataParallel")
    group = call.get(None if is_ddp else 1, "process_group", "device_mesh")
    wrapper = Unknown(kind="ddp" if is_ddp else "fsdp", placement=getattr(module, "placement", None))
    wrapper.attributes.update({"module": module, "process_group": group})
    wrapper.attributes["broadcast_buffers"] = call.kwargs.get("broadcast_buffers", True)
    position, name = (1, "device_ids") if is_ddp else (None, "device_id")
    given = call.get(position, name)
    chosen = [] if given is None else (elements(given) or [Unknown()]) if is_ddp else [given]
    for device in chosen:
        placement = devices.use(state, device, call, call.site_of(position, name))
        if placement and group in _WHOLE_WORLD:
            placement.communicates_at = call.site
        wrapper.placement = wrapper.placement or placement
    if group in _WHOLE_WORLD and (is_ddp or given is None):
        _communicates(call, module)
    if is_ddp:
        _issue(state, call, "DistributedDataParallel", group, hidden=True)
    return wrapper


@models("torch.distributed.fsdp.fully_shard", "torch.distributed._composable.fsdp.fully_shard")
def _fully_shard(state: State, call: Call) -> Value:
    module = call.get(0)
    state.process.hidden_setup = True
    if isinstance(module, Unknown):
        module.kind = "sharded"
        module.attributes["process_group"] = call.get(None, "mesh")
    return module


@models(*(f"{_CHECKPOINT}{name}" for name in ("save", "load", "async_save", "save_state_dict", "load_state_dict")))
def _checkpoint(state: State, call: Call) -> Value:
    if call.get(None, "no_dist") in (None, False) and state.process.rank is not None:
        _issue(state, call, call.name.removeprefix("torch."), call.get(None, "process_group"), hidden=True)
    return Unknown()


@models(*(f"{_CHECKPOINT}state_dict.get_{kind}state_dict" for kind in ("", "model_", "optimizer_")))
@models(*(f"{m}FullyShardedDataParallel.{n}" for m in _FSDP for n in ("summon_full_params", "optim_state_dict")))
@models(*(f"{module}FullyShardedDataParallel.full_optim_state_dict" for module in _FSDP))
def _gather_shards(state: State, call: Call) -> Value:
    module = state.pick(call.get(0, "model", "module"))
    gathers = ("fsdp", "sharded") if "full_state_dict=True" in call.source.text else ("fsdp",)
    if getattr(module, "kind", None) in gathers and not _saves_shards(call):
        _issue(state, call, call.name.rpartition(".")[2], module.attributes["process_group"], hidden=True)
    return Unknown()


@models("torch.distributed.optim.ZeroRedundancyOptimizer")
def _zero_optimizer(state: State, call: Call) -> Value:
    return Unknown(kind="zero" if call.get(None, "process_group") is None else None)


@models("torch.distributed.send", "torch.distributed.recv", "torch.distributed.isend", "torch.distributed.irecv")
def _point_to_point(state: State, call: Call) -> Value:
    _communicates(call, call.get(0, "tensor"))
    return Unknown()


def _saves_shards(call: Call) -> bool:
    return any(word in call.source.text for word in ("LOCAL_STATE_DICT", "SHARDED_STATE_DICT", "NO_SHARD"))


def forward(state: State, module: Unknown, call: Call) -> None:
    if module.kind not in ("ddp", "fsdp", "sharded"):
        return
    state.wrapper_was_called = True
    sends_buffers = state.has_batch_norm and module.attributes.get("broadcast_buffers") is True
    if (module.kind == "ddp" and sends_buffers) or (module.kind != "ddp" and not _saves_shards(call)):
        _issue(state, call, "forward", module.attributes["process_group"], hidden=True)


def _gathers_state(kind: str | None, name: str, script: str) -> bool:
    return (
        (kind, name) in (("engine", "save_checkpoint"), ("zero", "consolidate_state_dict"))
        or ((kind, name) == ("metric", "compute") and "sync" not in script)
        or (name == "full_tensor" and "fully_shard(" in script)
    )


def method(state: State, owner: Unknown, name: str, call: Call) -> Value:
    """UNDECIDED for a method that is no collective."""
    kind = owner.kind
    is_framework = kind == "accelerator" or owner.name in _FRAMEWORK_OWNERS
    if name in _FRAMEWORK_METHODS and (is_framework or name in ("wait_for_everyone", "gather_for_metrics")):
        _issue(state, call, _FRAMEWORK_METHODS[name], call.get(None, "group"))
    elif kind == "fsdp" and name in ("state_dict", "clip_grad_norm_") and not _saves_shards(call):
        _issue(state, call, name, owner.attributes["process_group"], hidden=True)
    elif _gathers_state(kind, name, call.source.text):
        _issue(state, call, name, hidden=True)
    elif name == "backward" and state.wrapper_was_called:
        state.note_collective(Collective(call.site, name=name, hidden=True, connects=False))
    elif name in ("log", "log_dict") and call.kwargs.get("sync_dist") is True and "rank_zero_only" not in call.kwargs:
        _issue(state, call, name, call.get(None, "sync_dist_group"), hidden=True)
    elif name in ("is_main_process", "is_world_process_zero") and not call.args:
        return _RANK_ATTRIBUTES["is_main_process"]
    else:
        return UNDECIDED
    return Unknown()


def attribute(owner: Unknown, name: str) -> Value:
    if name == "global_rank" and (owner.name in _FRAMEWORK_OWNERS or _is_lightning_module(owner)):
        return RANK
    if name == "num_processes" and owner.kind == "accelerator":
        return WORLD
    return _RANK_ATTRIBUTES.get(name)


def _is_lightning_module(owner: Unknown) -> bool:
    return isinstance(owner, Instance) and owner.of is not None and owner.of.derives_from(".LightningModule")


def third_party(call: Call) -> Value:
    """None unless it is a metric that gathers its state, or a helper whose name nearly every project uses alike."""
    is_metric = re.fullmatch(r"torchmetrics\.(?:\w+\.)?[A-Z]\w+", call.name) and "Collection" not in call.name
    if is_metric and not call.has_more and not {"sync_on_compute", "process_group"} & set(call.kwargs):
        return Unknown(kind="metric")
    return _RANK_ATTRIBUTES["is_main_process"] if call.name.endswith(".is_main_process") and not call.args else None

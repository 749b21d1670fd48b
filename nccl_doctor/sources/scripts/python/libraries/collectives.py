"""Notes collectives, and models torch's own: those of torch.distributed, DDP and FSDP."""

from nccl_doctor.domain import frameworks as table
from nccl_doctor.domain import idioms
from nccl_doctor.sources.scripts.python.libraries import devices
from nccl_doctor.sources.scripts.python.objects import Call, External, Items, elements, forget
from nccl_doctor.sources.scripts.python.state import State, models, models_method
from nccl_doctor.sources.scripts.terms import Taint, Unknown, Value
from nccl_doctor.sources.scripts.trace import Collective, Milestone

WHOLE_WORLD = (None, External("torch.distributed.group.WORLD"), External("torch.distributed.GroupMember.WORLD"))
_FSDP = [f"torch.distributed.fsdp.{module}FullyShardedDataParallel" for module in ("", "fully_sharded_data_parallel.")]


def issue(state: State, call: Call, name: str, op: str, group: Value = None) -> Collective:
    is_listed = isinstance(group, Unknown) and group.kind == "group"
    members = None if group in WHOLE_WORLD else group.attributes["members"] if is_listed else Unknown()
    event = Collective(call.site, name=name, op=op, members=members, hidden=not idioms.LOOKS_COLLECTIVE.search(name))
    event.connects, event.framework = name != "backward", state.process.framework
    event.gathered = tuple(call.args[:2]) if "gather" in name else ()
    state.note_collective(event)
    return event


def _communicates(call: Call, value: Value) -> None:
    for part in value.items if isinstance(value, Items) else [value]:
        if (placement := getattr(part, "placement", None)) and placement.communicates_at is None:
            placement.communicates_at = call.site


@models(*(f"torch.distributed.{name}" for name in table.TORCH.collectives))
def _collective(state: State, call: Call) -> Value:
    name = call.name.rpartition(".")[2]
    row = table.TORCH.collectives[name]
    group = call.get(row.group_at, "group")
    event = issue(state, call, name, row.op, group)
    for device in elements(call.get(None, "device_ids")) or ():
        devices.mention(state, device, call.site_of(None, "device_ids"))
    if group in WHOLE_WORLD:
        backend = state.process.group.backend if state.process.group else None
        if "object" in name:  # Only a group with no CPU side sends objects through the GPU.
            if "device" not in call.kwargs and backend == "nccl" and (used := devices.use(state, "cuda", call, None)):
                used.communicates_at = call.site
        else:
            tensors = (tensor for argument in call.arguments for tensor in getattr(argument, "items", [argument]))
            sites = (tensor.attributes.get("made on the CPU") for tensor in tensors if isinstance(tensor, Unknown))
            event.cpu_tensor = next(filter(None, sites), None)
        for argument in call.arguments:
            _communicates(call, argument)
    for argument in call.arguments:
        forget(argument)
    return Unknown(taint=Taint.AGREED)


@models("torch.distributed.send", "torch.distributed.recv", "torch.distributed.isend", "torch.distributed.irecv")
def _point_to_point(state: State, call: Call) -> Value:
    _communicates(call, call.get(0, "tensor"))
    return Unknown()


@models(*(f"torch.nn.parallel.{module}DistributedDataParallel" for module in ("", "distributed.")), *_FSDP)
def _wrap(state: State, call: Call) -> Value:
    module, is_ddp = call.get(0, "module"), call.name.endswith("DistributedDataParallel")
    group = call.get(None if is_ddp else 1, "process_group", "device_mesh")
    wrapper = Unknown(kind="ddp" if is_ddp else "fsdp", placement=getattr(module, "placement", None))
    wrapper.attributes.update({"module": module, "process_group": group})
    wrapper.attributes["broadcast_buffers"] = call.kwargs.get("broadcast_buffers", True)
    position, name = (1, "device_ids") if is_ddp else (None, "device_id")
    given = call.get(position, name)
    chosen = [] if given is None else (elements(state.pick(given)) or [Unknown()]) if is_ddp else [given]
    for device in chosen:
        placement = devices.use(state, device, call, call.site_of(position, name))
        if placement and group in WHOLE_WORLD:
            placement.communicates_at = call.site
        wrapper.placement = wrapper.placement or placement
    if group in WHOLE_WORLD:
        state.note(Milestone(call.site, kind="data-parallel"))
        if is_ddp or given is None:
            _communicates(call, module)
    if is_ddp:
        issue(state, call, "DistributedDataParallel", "broadcast", group)
    else:
        wrapper.framework = table.FSDP
        state.process.strategies.add("FSDP")
    return wrapper


@models(*(f"{wrapper}.state_dict_type" for wrapper in _FSDP))
def _state_dict_type(state: State, call: Call) -> Value:
    """This shows that a model of unknown type is wrapped in FSDP."""
    if isinstance(module := state.pick(call.get(0, "module")), Unknown):
        module.framework = table.FSDP
    return Unknown()


@models("torch.distributed.fsdp.fully_shard", "torch.distributed._composable.fsdp.fully_shard")
def _fully_shard(state: State, call: Call) -> Value:
    module = call.get(0)
    state.process.hidden_setup = True
    if isinstance(module, Unknown):
        module.kind = "sharded"
        module.attributes["process_group"] = call.get(None, "mesh")
    if "full_state_dict=True" in call.source.text:
        state.process.strategies.add("FSDP")
    return module


def forward(state: State, module: Unknown, call: Call) -> None:
    if module.kind not in ("ddp", "fsdp", "sharded"):
        return
    state.wrapper_was_called = True
    sends_buffers = state.has_batch_norm and module.attributes.get("broadcast_buffers") is True
    if (module.kind == "ddp" and sends_buffers) or (module.kind != "ddp" and not idioms.saves_shards(call.source.text)):
        issue(state, call, "forward", "broadcast", module.attributes["process_group"])


@models_method("backward")
def _backward(state: State, owner: Unknown, call: Call) -> Value:
    is_wrapped = any(isinstance(event, Milestone) and event.kind == "data-parallel" for event in state.process.events)
    if state.wrapper_was_called or (is_wrapped and owner.taint is Taint.DATA):
        issue(state, call, "backward", "all_reduce")
    return Unknown()

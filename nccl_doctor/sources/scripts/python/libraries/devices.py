"""What touches CUDA, and which GPU it picks."""

import ast
from typing import Literal

from nccl_doctor.domain import cuda_calls
from nccl_doctor.domain.customs import DEVICE_KEYWORDS
from nccl_doctor.domain.idioms import moves_defaults
from nccl_doctor.sources.scripts import terms
from nccl_doctor.sources.scripts.conditions import guarded, narrow
from nccl_doctor.sources.scripts.python.objects import Call, External, Items, Table, elements, forget
from nccl_doctor.sources.scripts.python.state import State, models
from nccl_doctor.sources.scripts.source import Site
from nccl_doctor.sources.scripts.terms import DEFAULT_DEVICE, NOT_CUDA, UNDECIDED, UNSET, Taint, Term, Unknown, Value
from nccl_doctor.sources.scripts.trace import MASK, CudaCall, DeviceUse, Milestone


def mask_of(state: State) -> Value:
    return narrow(state.process.env.get(MASK, UNSET), state.path)


def touch(state: State, site: Site, needs_context: bool = True, when: Value = True) -> None:
    """The driver starts, if it has not yet, and reads the mask for good."""
    event = CudaCall(
        site, needs_context=needs_context, mask=mask_of(state), mask_site=state.process.env_sites.get(MASK)
    )
    state.under(when, lambda: state.note(event))


def index_of(state: State, device: Value) -> Value:
    index = terms.device_index(device)
    if type(index) is int or index == NOT_CUDA or (type(index) is Term and index.op != "index"):
        return index
    current = narrow(state.process.current_device, state.path)
    return current if index == DEFAULT_DEVICE else terms.apply("or_current", index, current)


def use(
    state: State, device: Value, call: Call, site: Site | None, selects: bool = False, surely: bool = True
) -> DeviceUse | None:
    """Notes that something goes to a device; None if that is surely no GPU."""
    if isinstance(device, External) and device.name.startswith("torch."):  # A dtype.
        return None
    if not terms.is_constant(device) and type(device) is not Term:
        device = Term("some", (device if isinstance(device, Unknown) else Unknown(),))
    index = index_of(state, device)
    if index == NOT_CUDA:
        return None
    site, syntax = _spelling(state, device, site)
    named = terms.device_index(device)
    is_cuda = not terms.is_op(named, "index") or terms.negate(terms.apply("eq", named, NOT_CUDA))
    touch(state, call.site, when=(selects or is_cuda) if surely else Unknown())
    event = state.note(DeviceUse(site or call.site, index=index, syntax=syntax, selects=selects, call_site=call.site))
    event.is_named = terms.evaluate(named, {}) != DEFAULT_DEVICE
    if selects:
        process = state.process
        process.current_device = guarded(index, process.current_device, state.path, process.born)
    return event


def _spelling(state: State, device: Value, site: Site | None) -> tuple[Site | None, Literal["index", "text", "call"]]:
    """Where the device is written, and how."""
    if terms.is_op(device, "device") and device.origin:
        return device.origin  # type: ignore[no-any-return]
    if site is None:
        return None, "call"
    if not (isinstance(device, str) or terms.is_op(device, "concat")):
        return site, "index"
    return (site if "cuda" in site.text[site.start : site.end] else state.device_names.get(device, site)), "text"


def mention(state: State, device: Value, site: Site | None) -> None:
    """Notes a device that is made from a rank or from the mask, though no use of it is seen."""
    if site and (terms.varies(device) or terms.taint_of(device) is Taint.MASK) and not isinstance(device, Items):
        written, syntax = _spelling(state, device, site)
        index = index_of(state, device if type(device) is Term else Term("some", (device,)))
        state.note(DeviceUse(written or site, index=index, syntax=syntax, is_mention=True, call_site=site))


def use_current(state: State, call: Call) -> None:
    """The call works on the current GPU without saying so."""
    if narrow(state.process.current_device, state.path) == DEFAULT_DEVICE:
        state.note(Milestone(call.site, kind="current-device"))


def remember_name(state: State, value: Value, node: ast.expr) -> None:
    """The line to correct is the one that spells a device's name, not those that use the variable."""
    start = value.args[0] if terms.is_op(value, "concat") else value
    if isinstance(start, str) and start.startswith("cuda:"):
        site = state.site(node)
        if "cuda:" in site.text[site.start : site.end] and not isinstance(node, ast.IfExp):
            state.device_names[value] = site
            mention(state, value, site)


def _place(state: State, call: Call, position: int | None, *names: str) -> DeviceUse | None:
    device = call.get(position, *names)
    return None if device is None else use(state, device, call, call.site_of(position, *names))


@models("torch.device")
def _device(state: State, call: Call) -> Value:
    kind, index = call.get(0, "type", "device"), call.get(1, "index")
    if terms.is_op(kind, "device"):
        return kind
    if index is not None:
        device = Term("device", (terms.concat(kind, ":", index),), (call.site_of(1, "index") or call.site, "index"))
    else:
        is_text = isinstance(kind, str) or terms.is_op(kind, "concat", "if")
        device = Term("device", (kind,), (call.site_of(0, "type") or call.site, "text" if is_text else "index"))
    mention(state, device, call.site)
    return device


@models("torch.cuda.is_available", "torch.cuda.amp.GradScaler", "torch.backends.cudnn.version")
def _is_available(state: State, call: Call) -> Value:
    asks_nvml = terms.evaluate(state.process.env.get("PYTORCH_NVML_BASED_CUDA_CHECK", ""), {}) in ("1", UNDECIDED)
    if not asks_nvml or call.name.endswith("version"):
        touch(state, call.site, needs_context=False)
    return True if call.name.endswith("is_available") else Unknown()


@models("torch.backends.mps.is_available", "torch.xpu.is_available", "torch.mps.is_available")
def _other_accelerator(state: State, call: Call) -> Value:
    return False


@models("torch.cuda.device_count")
def _device_count(state: State, call: Call) -> Value:
    return _count(mask_of(state))


def _count(mask: Value) -> Value:
    if terms.is_op(mask, "if"):
        return terms.choose(mask.args[0], *map(_count, mask.args[1:]))
    return terms.GPUS if isinstance(mask, Unknown) else terms.apply("count", mask)


@models(*(f"torch.cuda.{name}" for name in cuda_calls.NEED_CONTEXT))
def _query(state: State, call: Call) -> Value:
    if call.name.endswith("Tensor"):
        return Unknown(placement=use(state, "cuda", call, None))
    touch(state, call.site)
    if call.name.endswith(("synchronize", "mem_get_info", "Stream", "stream")) and not call.arguments:
        use_current(state, call)
    elif call.args:
        mention(state, call.args[0], call.site_of(0))
    if "current_device" not in call.name:
        return Unknown()
    current = narrow(state.process.current_device, state.path)
    return "cuda" if current == DEFAULT_DEVICE else Unknown() if terms.is_op(current, "if") else current


@models(*(f"torch.{kind}.set_device" for kind in ("npu", "xpu", "mlu", "musa")))
def _set_other_device(state: State, call: Call) -> Value:
    mention(state, call.get(0), call.site_of(0))
    return None


@models("torch.cuda.set_device", "torch.cuda.set_device_index", "torch.cuda.set_device_idx", "torch.cuda.device")
def _set_device(state: State, call: Call) -> Value:
    guard = Unknown(kind="device-guard")
    guard.attributes["before"] = state.process.current_device
    if not (call.name.endswith(".device") and _is_statement(call)):  # Without `with`, that one does nothing.
        use(state, call.get(0, "device", default=Unknown()), call, call.site_of(0, "device"), selects=True)
    return guard


def leave(state: State, manager: Value) -> None:
    """The end of a `with` block."""
    if getattr(manager, "kind", None) == "device-guard":
        state.process.current_device = manager.attributes["before"]


@models("torch.set_default_device")
def _set_default_device(state: State, call: Call) -> Value:
    process, device = state.process, call.get(0, "device")
    process.hidden_setup = process.hidden_setup or terms.device_index(device) != DEFAULT_DEVICE
    process.default_device = guarded(device, process.default_device, state.path, process.born)
    use(state, device, call, call.site_of(0, "device"), surely=False)
    return None


@models("torch.load", "torch.jit.load", "safetensors.torch.load_file")
def _load(state: State, call: Call) -> Value:
    where = call.get(1, "map_location", "device")
    if isinstance(where, Table):
        for device in where.entries.values():
            use(state, device, call, call.site_of(1, "map_location"), surely=False)
    is_device = isinstance(where, str) or type(where) is Term
    return Unknown(placement=_place(state, call, 1, "map_location", "device") if is_device else None)


@models("torch.nn.DataParallel", "torch.nn.parallel.DataParallel")
def _data_parallel(state: State, call: Call) -> Value:
    touch(state, call.site)
    listed = elements(call.get(1, "device_ids")) or []
    for device in listed:
        event = use(state, device, call, call.site_of(1, "device_ids"))
        if event and len(listed) > 1 and event.site == call.site_of(1, "device_ids"):
            event.syntax = "list"
    return Unknown(placement=getattr(call.get(0), "placement", None))


def torch_call(state: State, call: Call) -> Value:
    """Any other function of torch's."""
    state.has_batch_norm = state.has_batch_norm or "BatchNorm" in call.name
    if call.name.startswith("torch.cuda.") or call.name == "torch.Generator":
        takes_index = cuda_calls.TAKES_INDEX.search(call.name)
        mention(state, call.get(0 if takes_index else None, "device"), call.site_of(0, "device"))
    if call.name.startswith(("torch.distributed.", "torch.cuda.", "torch.Generator")):
        return Unknown(call.name.rpartition(".")[2])
    if call.kwargs.get("pin_memory") is True and call.name.count(".") == 1:
        touch(state, call.site, needs_context=False)
    if "device" in call.kwargs:
        return Unknown(placement=_place(state, call, None, "device"))
    default = narrow(state.process.default_device, state.path)
    if cuda_calls.CPU_TENSORS.fullmatch(call.name) and not (
        call.has_more or default or moves_defaults(call.source.text)
    ):
        is_copy = call.name == "torch.tensor" and isinstance(call.get(0), Unknown)  # A tensor's copy stays on its GPU.
        if not is_copy or call.args[0].name in ("item", "len", "time"):
            return on_cpu(call)
    if default is not None and cuda_calls.FACTORIES.fullmatch(call.name) and not call.has_more:
        touch(state, call.site, when=terms.negate(terms.apply("eq", terms.device_index(default), NOT_CUDA)))
    placement = next(filter(None, (getattr(value, "placement", None) for value in call.args)), None)
    return Unknown(call.name.rpartition(".")[2], placement=placement)


def on_cpu(call: Call) -> Unknown:
    tensor = Unknown()
    tensor.attributes["made on the CPU"] = call.site
    return tensor


def third_party(state: State, call: Call) -> Value:
    """None unless it is a well-known loader that is told where to put its model."""
    if not call.name.startswith(cuda_calls.TAKE_DEVICE):
        return None
    if call.kwargs.get("device_map") in ("auto", "balanced", "sequential"):
        touch(state, call.site)
    elif isinstance(table := call.kwargs.get("device_map"), Table) and "" in table.entries:
        site = table.sites.get("", (None, None))[1] or call.site_of(None, "device_map")
        return Unknown(placement=use(state, table.entries[""], call, site))
    elif call.name.endswith("from_pretrained") and not {"device", "device_map"} & set(call.kwargs):
        return Unknown()
    elif isinstance(call.get(None, "device", "device_map"), str | int | Term):
        return Unknown(placement=_place(state, call, None, "device", "device_map"))
    else:
        return None
    return Unknown()


def method(state: State, owner: Unknown, name: str, call: Call) -> Value:
    """UNDECIDED for a method that has nothing to do with devices."""
    if name in cuda_calls.KEEP_MODULE and not call.kwargs:
        return owner
    if name in cuda_calls.LEAVE_GPU:
        return on_cpu(call) if name == "cpu" else Unknown(name)
    if name == "pin_memory":
        touch(state, call.site, needs_context=False)
        return Unknown()
    if name in cuda_calls.TENSOR_MAKERS and "device" in call.kwargs:
        return Unknown(placement=_place(state, call, None, "device"))
    if name == "type" and isinstance(kind := call.get(0), External) and kind.name.startswith("torch.cuda."):
        return Unknown(placement=use(state, "cuda", call, None))
    if name not in ("to", "cuda"):
        return UNDECIDED
    device = call.get(0, "device")
    if device is None and name == "cuda":
        placement = use(state, "cuda", call, None)
        if placement and isinstance(call.node.func, ast.Attribute):
            line = call.node.func.end_lineno or call.node.func.lineno
            placement.site = Site(call.source, line).narrowed(".cuda()") or placement.site
    elif device is None or (isinstance(device, External) and device.name.startswith("torch.")):
        return owner
    else:
        placement = _place(state, call, 0, "device")
        if name == "cuda":
            touch(state, call.site)
    is_module = type(owner) is not Unknown or owner.kind or _is_statement(call)
    if is_module and "made on the CPU" not in owner.attributes:  # A module moves in place, and a tensor does not.
        owner.placement = placement
        return owner
    return Unknown(placement=placement)


def _is_statement(call: Call) -> bool:
    return call.node is call.statement


def work_on(state: State, thing: Unknown, site: Site) -> None:
    """Using a module or a tensor that lives on a GPU is work for that GPU."""
    if thing.placement and not any(isinstance(part, Unknown) for part in terms.parts(thing.placement.index)):
        touch(state, site, when=terms.negate(terms.apply("eq", thing.placement.index, NOT_CUDA)))


def hand_over(state: State, call: Call, mentions_only: bool = False) -> None:
    """Code that is not followed is given a device, and presumably uses it."""
    for name, given in call.kwargs.items():
        if name in DEVICE_KEYWORDS:
            for device in given.entries.values() if isinstance(given, Table) else getattr(given, "items", [given]):
                mention(state, device, call.site_of(None, name) or call.site)
    for key, device in () if mentions_only else (*enumerate(call.args), *call.kwargs.items()):
        if (
            terms.is_op(device, "device")
            and device.origin
            and type(terms.evaluate(terms.device_index(device), {})) is int
        ):
            use(state, device, call, None, surely=False)
        elif key == "device" and isinstance(device, str) and device.startswith("cuda:"):
            use(state, device, call, call.site_of(None, "device"), surely=False)


def run(state: State, module: Unknown, call: Call) -> Value:
    placement = module.placement
    work_on(state, module, call.site)
    for argument in call.args:
        if isinstance(argument, Items):
            forget(argument)
    is_replica = module.kind in ("ddp", "fsdp", "sharded")
    return Unknown(placement=placement, taint=Taint.DATA if is_replica else Taint.NONE)

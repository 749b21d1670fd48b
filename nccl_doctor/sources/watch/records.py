"""Turns what an agent wrote into facts."""

import math
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from signal import Signals
from typing import Any

from nccl_doctor.domain.log_lines import names_peers
from nccl_doctor.domain.mask import Mask, read_mask
from nccl_doctor.domain.operations import SAME_SIZE_EVERYWHERE, op_name
from nccl_doctor.domain.variables.values import ENVIRONMENT, Setting
from nccl_doctor.facts.evidence import RaisedError, SourceLine
from nccl_doctor.facts.hang import Activity
from nccl_doctor.facts.machine import Stack
from nccl_doctor.facts.watch import (
    MASK,
    DeferredCall,
    DeviceSelection,
    GroupCount,
    IssuedCall,
    Loader,
    MadeGroup,
    Position,
    SettingChange,
    WatchedProcess,
)
from nccl_doctor.sources.machine.settings import collect_settings
from nccl_doctor.sources.machine.system import System
from nccl_doctor.sources.watch import stacks
from nccl_doctor.sources.watch.stacks import RawStack
from nccl_doctor.words import encodable

State = dict[str, Any]

_LOCAL_RANK = ("LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "SLURM_LOCALID")
_LAUNCHER_PREFIXES = ("MASTER_", "LOCAL_", "WORLD_", "TORCHELASTIC_", "OMPI_", "SLURM_")
_PEER_ERROR_TYPES = ("RuntimeError", "BackendError", "NetworkError", "StoreError")
_ATTEMPT = ("MASTER_PORT", "TORCHELASTIC_RESTART_COUNT")


def whole_number(text: str | None) -> int | None:
    return int(text) if text and text.isascii() and text.isdecimal() and len(text) < 10 else None


@lru_cache(maxsize=1024)
def _setting(name: str, value: str | None) -> Setting:
    """Describes a variable as a scan would, which leaves out values that may be secrets."""
    found = (s for s in collect_settings(System(), {name: value or ""}, Stack()) if s.origin == ENVIRONMENT)
    setting = next(found, Setting(encodable(name), status="unknown"))
    return Setting(setting.name, status=setting.status, suggestion=setting.suggestion) if value is None else setting


def _mask(value: str | None) -> Mask | None:
    return None if value is None else read_mask(encodable(value))


def _line(state: State, stack: RawStack | None, exact: bool = True) -> SourceLine | None:
    return stacks.source_line(stack, state.get("cwd"), exact)


def stated_rank(state: State) -> int | None:
    """Returns the rank given to `init_process_group`, or before that call the launcher's."""
    return state.get("rank", whole_number(_environment(state).get("RANK")))


def starts_other_ranks(state: State | None) -> bool:
    return bool(state and "rank" in state and _environment(state).get("LOCAL_RANK") == "0")


def _environment(state: State) -> dict[str, str]:
    return dict(state.get("environment_at_join") or state["environment"])


def _world_size(state: State) -> int | None:
    return state.get("world_size", whole_number(_environment(state).get("WORLD_SIZE")))


def process(state: State, rank: int | None, inherited: Mapping[str, str]) -> WatchedProcess:
    """Describes a process. `inherited` is the environment that the doctor gave to the job."""
    environment, driver, devices = _environment(state), state.get("driver", {}), state.get("devices", ())
    at_start = {} if "forked_at" in state else state["environment"]  # A fork has only what its parent had.
    own = [n for n in at_start if at_start[n] != inherited.get(n) and "_" in n and not n.startswith(_LAUNCHER_PREFIXES)]
    start_mask = _mask(at_start.get(MASK))
    local_rank = next(filter(None, map(environment.get, _LOCAL_RANK)), None)
    last_activity, last_op = _last_activity(state)
    return WatchedProcess(
        pid=state["pid"],
        parent=state["parent"],
        rank=rank,
        local_rank=None if rank is None else state.get("spawn_index", whole_number(local_rank)),
        world_size=None if rank is None else _world_size(state),
        meeting=encodable(" ".join(state["environment"].get(name, "") for name in _ATTEMPT)),
        attempt=whole_number(state["environment"].get("TORCHELASTIC_RESTART_COUNT")) or 0,
        joined="joined" in state,
        backends=tuple(state.get("backends", ())),
        recorders=tuple(state.get("recorders", ())),
        blind=tuple(state.get("blind", {}).values()),
        joined_at=_line(state, state.get("joining")),
        nccl_host_id=_host_id(state),
        started=state["started"],
        settings=tuple(_setting(name, at_start[name]) for name in own),
        changes=tuple(_change(state, change) for change in state.get("changes", ())),
        start_mask=start_mask.value if start_mask else None,
        driver_started=bool(driver),
        driver_at=_line(state, driver.get("stack"), driver.get("exact", True)),
        mask=_mask(driver.get("mask")),
        visible_gpus=driver.get("visible"),
        first_use=_line(state, state.get("first_use")),
        selections=tuple(
            DeviceSelection(
                chosen["index"],
                chosen["error"] and encodable(chosen["error"]),
                _line(state, chosen["stack"]),
                _mask(driver.get("mask", chosen["mask"])),
            )
            for chosen in state.get("selections", ())
        ),
        current_device=state.get("current"),
        bound_device=state.get("bound_device"),
        uuids=tuple(uuid for uuid, _ in devices),
        contexts=tuple(index for index, (_, active) in enumerate(devices) if active),
        forks_after_driver=state.get("forks", 0),
        forked_at=_line(state, state.get("forked_at")),
        driver_inherited=driver.get("inherited", False),
        used_after_fork=_line(state, state.get("used_after_fork")),
        groups=_groups(state),
        calls=_calls(state, state.get("final_calls") or ()),
        left=state.get("left", state.get("ended")),
        exit_code=state.get("exit_code") if "ended" in state else None,
        exit_at=_line(state, exit_stack(state)),
        exit_op=last_op,
        ended_in_collective=last_activity in ("collective", "rendezvous"),
        exit_called=state.get("exit_time") if "ended" in state else None,
        signal=_signal(state),
        loaders=tuple(_loader(state, loader) for loader in state.get("loaders", ())),
        deferred=tuple(DeferredCall(encodable(c["name"]), _line(state, c["stack"])) for c in state.get("deferred", ())),
        made_groups=tuple(
            MadeGroup(made["number"], tuple(made["members"]), _line(state, made["stack"]))
            for made in state.get("made_groups", ())
        ),
        error=_error(state),
    )


def exit_stack(state: State) -> RawStack | None:
    """Where a process called `exit`, closed its group, or was when a signal ended it; whichever came first."""
    _, at_signal = state.get("fatal_signal") or (None, None)
    return state.get("exit_at") or state.get("left_at") or (None if "error" in state else at_signal)


def _last_activity(state: State) -> tuple[Activity, str | None]:
    """An exception of the rank's own that comes out of `backward`, such as a lack of memory, shows no wait."""
    if error := _error(state):
        return (stacks.blocked_activity if error.from_peers else stacks.activity)(state["error"]["stack"])
    activity, op = stacks.blocked_activity(exit_stack(state))
    # gloo aborts in a thread of its own, while the rank may be anywhere in the framework's call.
    line = _line(state, exit_stack(state)) if _signal(state) == "SIGABRT" else None
    return ("collective", None) if activity == "busy" and line and line.callee else (activity, op)


def _loader(state: State, loader: State) -> Loader:
    site = zlib.crc32(ascii([(line, function) for _, line, function, _ in loader["stack"]]).encode())
    in_use = loader["number"] == state.get("loader_in_use")
    return Loader(_line(state, loader["stack"]), site, loader["batches"], loader["complete"], in_use, loader["asked"])


def _signal(state: State) -> str | None:
    handled = state.get("exit_signal")
    return Signals(handled).name if handled else (state.get("fatal_signal") or (None,))[0]


def wants_gpu(state: State) -> bool:
    """Whether a process used CUDA, or asked for NCCL. With no backend named, torch takes NCCL if it can."""
    asked = state.get("asked_backend")
    used = state.get("first_use") or state.get("selections") or any(active for _, active in state.get("devices", ()))
    return bool(used or asked == "" or "nccl" in (asked or "").lower())


def _host_id(state: State) -> str | None:
    changed = [change["value"] for change in state.get("changes", ()) if change["name"] == "NCCL_HOSTID"]
    value = changed[-1] if changed else state["environment"].get("NCCL_HOSTID")
    return value and encodable(value)


def _change(state: State, change: State) -> SettingChange:
    callers = [frame for frame in stacks.frames(change["stack"]) if not frame.file.startswith("<frozen")]
    caller = next((f for f in reversed(callers) if not f.file.endswith(("/os.py", "/_collections_abc.py"))), None)
    return SettingChange(
        _setting(change["name"], change["value"]),
        removed=change["value"] is None,
        at=_line(state, change["stack"]),
        by_library=bool(caller and "-packages/" in caller.file),
        after_driver=change["after_driver"],
        after_group=change["after_group"],
        after_communicator=change["after_communicator"],
    )


def _error(state: State) -> RaisedError | None:
    error = state.get("error")
    if error is None:
        return None
    # DDP's collectives fail inside `backward`, where only the text shows what failed.
    named = error["type"].startswith("Dist") or names_peers(error["text"])
    inside = stacks.activity(error["stack"])[0] != "busy"
    from_peers = error["type"].endswith(_PEER_ERROR_TYPES) and (named or inside)
    return RaisedError(error["type"], encodable(error["text"]), _line(state, error["stack"]), error["time"], from_peers)


def _groups(state: State) -> tuple[GroupCount, ...]:
    groups = state.get("groups", {})
    return tuple(GroupCount(name, tuple(group["members"]), group["count"]) for name, group in groups.items())


def _calls(state: State, calls: Sequence[State]) -> tuple[IssuedCall, ...]:
    # Coalesced work shares one number, and a group that was made again repeats its numbers.
    uses = Counter((call["group"], call["seq"]) for call in calls)
    unnumbered = {call["group"] for call in calls if call["mixed"] or uses[call["group"], call["seq"]] > 1}
    found = []
    for call in calls:
        op = op_name(call["name"])
        comparable = op in SAME_SIZE_EVERYWHERE and call["types"]
        data = f"{sum(map(math.prod, call['sizes'])):,} x {call['types'][0]}" if comparable else None
        seq = None if call["group"] in unnumbered else call["seq"]
        found.append(IssuedCall(call["group"], op, seq, data, call["pending"], _line(state, call["stack"])))
    return tuple(found)


def position(state: State, rank: int | None, stack: RawStack | None, fresh: bool) -> Position:
    activity, op = stacks.activity(stack)
    calls = _calls(state, state.get("calls") or state.get("final_calls") or ())
    at = _line(state, state.get("left_at") if activity == "leaving" else stack)
    group = seq = None
    # NCCL's calls return at once, and the rank blocks later, on some innocent line. The recorder knows why.
    if pending := next((call for call in calls if call.pending), None):
        if activity != "collective" or pending.at != at:
            activity, op, at = "collective", pending.op, pending.at or at
        group, seq = pending.group, pending.seq
    kept, size = stacks.frames(stack)[-stacks.KEPT_FRAMES :], _world_size(state)
    return Position(rank, state["pid"], activity, op, group, seq, at, kept, fresh, size, _groups(state), calls)

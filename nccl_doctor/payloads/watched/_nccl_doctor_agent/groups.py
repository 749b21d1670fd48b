"""Process groups and their counts of collectives.

No collective is wrapped. torch counts them itself, those from C++ too, so watching costs a training step nothing.
"""

from __future__ import annotations

import sys

from . import record, recorder
from .record import state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

C10D = "torch.distributed.distributed_c10d"
RECENT_CALLS, FEW_CALLS = 32, 300


def backends() -> Iterator[tuple[Any, str, Any]]:
    """Yields each group with each of its backends, by name."""
    world = getattr(sys.modules.get(C10D), "_world", None)
    if world is None or "joined" not in state:  # A forked child must not touch its parent's groups.
        return
    for group, (label, *_) in list(world.pg_map.items()):
        found = {}
        for device in getattr(group, "_device_types", ()):
            backend = group._get_backend(device)
            backend = getattr(backend, "wrapped_pg", backend)
            found[type(backend).__name__.replace("ProcessGroup", "").lower()] = backend
        for kind, backend in (found or {str(label): group}).items():
            yield group, "nccl" if "nccl" in kind else kind, backend


def count_of(backend: Any) -> int:
    return int(record.quietly(getattr(backend, "_get_sequence_number_for_group", int)) or 0)


def _note_backend(world: Any, group: Any, kind: str, backend: Any) -> None:
    """Notes a backend when it is first seen: as a recorder to read, or with the reason why there is none."""
    if kind not in state.get("backends", ()):
        record.note(backends=[*state.get("backends", ()), kind])
    name, recorders, unrecorded = recorder.name_of(backend, kind), state.get("recorders", ()), state.get("blind", {})
    if name in recorders or name in unrecorded:
        return
    if why := recorder.why_unreadable(name, world, group):
        record.note(blind={**unrecorded, name: why})
    else:
        record.note(recorders=[*recorders, name])


def refresh() -> None:
    """Reads each group's count. Those of groups that are gone are kept, so that the total never falls."""
    known = state.setdefault("groups", {})
    counts: dict[str, int] = {}
    for group, kind, backend in backends():
        world = sys.modules[C10D]._world
        name = str(world.pg_names[group])
        if name not in known:
            members = sorted(int(rank) for rank in world.pg_group_ranks[group])
            known[name] = {"members": [] if len(members) == state["world_size"] else members, "count": 0}
        _note_backend(world, group, kind, backend)
        counts[name] = counts.get(name, 0) + count_of(backend)
    for name, count in counts.items():
        known[name]["count"] = count


def nccl_stage() -> dict[str, bool]:
    """Says whether an NCCL group and a communicator exist. The first collective makes one, as does a `device_id`."""
    found = [(group, backend) for group, kind, backend in record.quietly(list, backends()) or () if kind == "nccl"]
    connected = any(
        count_of(backend) or getattr(group, "bound_device_id", None) is not None for group, backend in found
    )
    return {"after_group": bool(found), "after_communicator": connected}


def nccl_dump() -> bytes | None:
    """Returns the Flight Recorder dump of NCCL's collectives, as torch would write it."""
    name = next((name for name in state.get("recorders", ()) if "nccl" in name), None)
    return recorder.dump(name, entries=True, stacks=True) if name else None


def queues() -> dict[str, tuple[int, int]]:
    """Returns each group's last work that was queued and the last that ended. This asks nothing of CUDA."""
    return {
        f"{name} {group}": (int(status["last_enqueued_collective"]), int(status["last_completed_collective"]))
        for name in state.get("recorders", ())
        for group, status in recorder.read(name, entries=False).get("pg_status", {}).items()
    }


def calls(stacks: bool) -> list[dict[str, Any]]:
    """Reads from the Flight Recorder the latest collectives, and those around the oldest that has not ended."""
    found = []
    for name in state.get("recorders", ()):
        entries = recorder.read(name, True, stacks).get("entries", [])
        with_p2p = {entry["process_group"][0] for entry in entries if entry.get("is_p2p")}
        entries = _without_batch_members(entries)
        oldest = next((index for index, entry in enumerate(entries) if _is_pending(entry)), len(entries))
        for entry in entries[max(0, oldest - RECENT_CALLS) : oldest + RECENT_CALLS]:
            if "process_group" in entry:
                found.append(_call(entry, entry["process_group"][0] in with_p2p))
    return found


def _without_batch_members(entries: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Lets a batch's last entry stand for it. torch marks only that one as completed, and the others never."""
    kept: list[dict[str, Any]] = []
    for entry in entries:
        if entry["profiling_name"].endswith(":coalesced"):
            while kept and not kept[-1].get("retired") and _numbers(kept[-1]) == _numbers(entry):
                if kept.pop().get("is_p2p"):
                    entry["profiling_name"] = "batch_isend_irecv"
        kept.append(entry)
    return kept


def _numbers(entry: dict[str, Any]) -> list[Any]:
    return [entry.get(key) for key in ("pg_id", "seq_id", "collective_seq_id", "p2p_seq_id")]


def _is_pending(entry: dict[str, Any]) -> bool:
    return not entry.get("retired") and entry.get("state") != "completed"


def _call(entry: dict[str, Any], mixed: bool) -> dict[str, Any]:
    frames = entry.get("frames", ())[: record.MAX_FRAMES]
    # The list form of all_gather allows each rank a size of its own. The ranks must then agree on the outputs.
    outputs = entry.get("output_sizes", ())
    is_uneven = entry["profiling_name"].endswith(":all_gather") and any(size != outputs[0] for size in outputs)
    return {
        "group": str(entry["process_group"][0]),
        "name": entry["profiling_name"],
        "seq": entry.get("collective_seq_id", entry.get("seq_id")),
        "mixed": mixed,
        "sizes": [list(size) for size in (outputs if is_uneven else entry.get("input_sizes", ()))[:8]],
        "types": list(entry.get("input_dtypes", ())[:1]),
        "pending": _is_pending(entry),
        "stack": [(frame["filename"], frame["line"], frame["name"], None) for frame in reversed(frames)],
    }


def final_calls() -> list[dict[str, Any]]:
    """Returns the last collectives. Stacks are slow to format, so those of a long job come without."""
    return calls(stacks=sum(group["count"] for group in state["groups"].values()) <= FEW_CALLS)

"""torch's Flight Recorders. Each backend writes to its own, and only private functions read them."""

from __future__ import annotations

import os
import sys

from .record import quietly

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_OWN_FUNCTION = {"nccl": "_dump_nccl_trace", "xccl": "_dump_xccl_trace", "gloo": "_dump_fr_trace"}
"""Any other backend, such as nccl2, is read with `_dump_fr_trace(backend=...)`, which torch has from 2.14."""
_BUFFER_SIZE = ("TORCH_FR_BUFFER_SIZE", "TORCH_NCCL_TRACE_BUFFER_SIZE")


def name_of(backend: Any, kind: str) -> str:
    """Names a backend's recorder. `backend="nccl"` makes an nccl2 from torch 2.15 on, and only the object tells."""
    return str(quietly(lambda: backend.name()) or kind).replace(":", "_")


def dump(name: str, entries: bool, stacks: bool = False) -> bytes | None:
    """Returns a recorder's contents as a pickle, or None if this torch has no function that reads it."""
    function = getattr(sys.modules.get("torch._C._distributed_c10d"), _OWN_FUNCTION.get(name, "_dump_fr_trace"), None)
    if function is None:
        return None
    options = {} if name in _OWN_FUNCTION else {"backend": name}
    try:
        return bytes(function(entries, stacks, False, **options))  # Not just the active entries.
    except TypeError:  # Before torch 2.4 it takes no arguments.
        return None if options else bytes(function()) if entries else b""


def read(name: str, entries: bool, stacks: bool = False) -> dict[str, Any]:
    data = dump(name, entries, stacks)
    trace = sys.modules["pickle"].loads(data) if data else {}  # Made by this very process.
    return {"entries": trace} if isinstance(trace, list) else trace


def why_unreadable(name: str, world: Any, group: Any) -> str | None:
    """Says why the collectives of `group` cannot be seen, or None if they can."""
    if next(filter(None, map(os.environ.get, _BUFFER_SIZE)), None) == "0":
        return "the job has turned the Flight Recorder off"
    is_attached = name in _OWN_FUNCTION or group in getattr(world, "pg_flight_recorder_hooks", ())
    if not is_attached or quietly(dump, name, False) is None:
        return f"this torch keeps no record of {name} that the doctor can read"
    return None

"""The names of collectives, and what the ranks must agree on in each."""

import re
from functools import cache

WORLD = "0"
"""torch's name for the default group."""
POINT_TO_POINT = ("send", "recv", "isend", "irecv", "recvanysource", "batch_isend_irecv", "coalesced")
SAME_SIZE_EVERYWHERE = ("all_reduce", "all_gather", "reduce_scatter", "broadcast", "reduce")
NEEDS_EVERY_RANK = ("all_reduce", "all_gather", "reduce_scatter", "barrier")
"""No rank can finish these before all have begun. The root of a broadcast can."""
DDP_SYNC = "DistributedDataParallel"
"""What a stack shows of the collectives with which DDP starts, and with which its forward pass shares buffers."""
DDP_SYNC_CALLS = (
    "_verify_param_shape_across_processes",
    "_sync_params_and_buffers",
    "_distributed_broadcast_coalesced",
)

_NAMES = {
    "allreduce": "all_reduce",
    "allgather": "all_gather",
    "reducescatter": "reduce_scatter",
    "alltoall": "all_to_all",
    "batchisendirecv": "batch_isend_irecv",
}


@cache
def op_name(text: str) -> str:
    """Our name for an operation: `_ALLGATHER_BASE`, `AllGather` and `nccl:all_gather` are all `all_gather`."""
    bare = re.sub(r"[^a-z]", "", text.rpartition(":")[2].partition(" ")[0].lower())
    if "barrier" in bare:
        return "barrier"
    return next((name for start, name in _NAMES.items() if bare.startswith(start)), bare.removesuffix("oop"))

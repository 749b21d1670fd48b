"""Which collectives each rank issued, as one kind of evidence numbers them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cache

from nccl_doctor.facts.evidence import Evidence, Frame

WORLD = "0"
"""torch's name for the default group."""
UNNAMED = "?"
"""Starts the name of a group that the input does not identify: its calls may belong to several."""

_OPS = {
    "allreduce": "all_reduce",
    "allgather": "all_gather",
    "reducescatter": "reduce_scatter",
    "alltoall": "all_to_all",
}


@cache
def op_name(text: str) -> str:
    """`_ALLGATHER_BASE`, `AllGather` and `nccl:all_gather_into_tensor` are all `all_gather`."""
    bare = re.sub(r"[^a-z]", "", text.rpartition(":")[2].partition(" ")[0].lower())
    if "barrier" in bare or "coalesced" in bare:
        return "barrier" if "barrier" in bare else "coalesced"
    return next((name for start, name in _OPS.items() if bare.startswith(start)), bare.removesuffix("oop"))


@dataclass(slots=True)
class Op:
    seq: int
    name: str | None = None
    elements: int | None = None
    dtype: str | None = None
    place: Frame | None = None
    evidence: Evidence | None = None
    timeout_ms: int | None = None
    broke: bool = False
    """It ended in an error, not in a timeout."""


@dataclass
class Ledger:
    """A process whose rank is not known has a negative number."""

    snapshot: bool = False
    sees_all_groups: bool = True
    ops: dict[str, dict[int, dict[int, Op]]] = field(default_factory=lambda: defaultdict(lambda: defaultdict(dict)))
    """By group, then position, then rank."""
    pending: dict[str, dict[int, Op]] = field(default_factory=lambda: defaultdict(dict))
    """By group, each rank's earliest unfinished call."""
    issued: dict[str, dict[int, int]] = field(default_factory=lambda: defaultdict(dict))
    """By group, the position that each rank had reached by its own report."""
    members: dict[str, Collection[int]] = field(default_factory=dict)
    alive: dict[int, Evidence] = field(default_factory=dict)
    """Ranks that reported their state during the wait."""
    last_ops: dict[int, Op] = field(default_factory=dict)
    fully_recorded: set[int] = field(default_factory=set)
    """Ranks for which every group is on record."""

    def record(self, group: str, rank: int, op: Op, pending: bool) -> None:
        if op.name:
            op = self.ops[group][op.seq].setdefault(rank, op)
        self.reached(group, rank, op.seq)
        earlier = self.pending[group].get(rank) if pending else None
        if pending and (earlier is None or (op.seq, not op.name) < (earlier.seq, not earlier.name)):
            self.pending[group][rank] = op

    def reached(self, group: str, rank: int, seq: int) -> None:
        self.issued[group][rank] = max(seq, self.issued[group].get(rank, seq))

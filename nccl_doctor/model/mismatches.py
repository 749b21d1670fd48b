"""Finds where the ranks of a group issued different collectives."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Literal

from nccl_doctor.facts.job import Call, Mismatch
from nccl_doctor.model.ledger import UNNAMED, WORLD, Ledger, Op

Aspect = Literal["operation", "size", "type", "count"]
_POINT_TO_POINT = ("send", "recv", "coalesced", "recvanysource")
_SAME_SIZE_EVERYWHERE = ("all_reduce", "all_gather", "reduce_scatter", "broadcast", "reduce")
_NEEDS_EVERY_RANK = ("all_reduce", "all_gather", "reduce_scatter", "barrier")
MAX_DRIFT = 16
"""Positions further apart, in a group without a name, are taken for two groups."""


def group_label(group: str) -> str | None:
    return None if group == WORLD or group.startswith(UNNAMED) else group


def find_mismatches(ledger: Ledger) -> Iterator[Mismatch]:
    """The first difference in each group; what follows it is out of step anyway."""
    for group, positions in ledger.ops.items():
        differences = (_compare(group, seq, positions[seq]) for seq in sorted(positions) if len(positions[seq]) > 1)
        if mismatch := next(filter(None, differences), None):
            yield mismatch


def _compare(group: str, seq: int, ops: Mapping[int, Op]) -> Mismatch | None:
    names = {op.name for op in ops.values()}
    if names.intersection(_POINT_TO_POINT):
        return None
    # The watchdog calls a barrier an all_reduce of one element.
    aspects: dict[Aspect, Callable[[Op], Hashable]] = {
        "operation": lambda op: "all_reduce" if op.name == "barrier" else op.name
    }
    if names.issubset((*_SAME_SIZE_EVERYWHERE, "barrier")):
        aspects.update({"size": lambda op: op.elements, "type": lambda op: op.dtype})
    for aspect, value_of in aspects.items():
        known = {rank: op for rank, op in ops.items() if value_of(op) is not None}
        if len(set(map(value_of, known.values()))) > 1:
            return _describe(aspect, group, known, value_of)
    return None


def find_drift(ledger: Ledger) -> Iterator[Mismatch]:
    """Ranks that time out at different positions, where one could not have got ahead in a shared sequence."""
    for group, pending in ledger.pending.items():
        ops = {rank: op for rank, op in pending.items() if op.name}
        if len({op.seq for op in ops.values()}) < 2 or any(op.broke for op in ops.values()):
            continue
        first, last = min(ops.values(), key=lambda op: op.seq), max(ops.values(), key=lambda op: op.seq)
        gap, same_call = last.seq - first.seq, (first.name, first.elements) == (last.name, last.elements)
        if first.name not in _NEEDS_EVERY_RANK or (group.startswith(UNNAMED) and (gap > MAX_DRIFT or not same_call)):
            continue
        # A broken link can let most ranks finish one collective that a few are still stuck in.
        few_ahead = 2 * sum(op.seq > first.seq for op in ops.values()) < len(ops)
        if gap > 1 or (same_call and few_ahead):
            yield _describe("count", group, ops, lambda op: op.seq)


def _describe(aspect: Aspect, group: str, ops: Mapping[int, Op], value_of: Callable[[Op], Hashable]) -> Mismatch:
    camps: dict[Hashable, list[int]] = defaultdict(list)
    for rank in sorted(ops):
        camps[value_of(ops[rank])].append(rank)
    largest, *others = ordered = sorted(camps.values(), key=len, reverse=True)
    has_majority = len(largest) >= 2 and 2 * len(largest) > len(ops)
    calls = (
        Call(
            tuple(rank for rank in camp if rank >= 0),
            _summary(ops[camp[0]], aspect),
            next((ops[rank].place for rank in camp if ops[rank].place), None),
        )
        for camp in ordered[:4]
    )
    return Mismatch(
        differs_in=aspect,
        proven=not group.startswith(UNNAMED) and aspect != "count",
        seq=ops[largest[0]].seq if ops[largest[0]].seq or group == WORLD else None,  # torch 1.9 prints no number.
        group=group_label(group),
        calls=tuple(calls),
        odd=tuple(sorted(rank for camp in others for rank in camp if rank >= 0)) if has_majority else (),
        evidence=tuple(filter(None, (ops[camp[0]].evidence for camp in (*others[:3], largest)))),
    )


def _summary(op: Op, aspect: Aspect) -> str:
    if aspect == "count":
        return f"{op.name} #{op.seq}"
    if op.elements is None or op.name == "barrier":
        return str(op.name)
    dtype = f" {op.dtype}" if aspect == "type" else ""
    return f"{op.name} of {op.elements:,}{dtype} element{'s' * (op.elements != 1)}"

"""Finds the first call in which the ranks of a group differ."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import replace
from typing import Literal

from nccl_doctor.domain.operations import NEEDS_EVERY_RANK, POINT_TO_POINT, SAME_SIZE_EVERYWHERE, WORLD
from nccl_doctor.facts.dumps import UNNAMED, Entry
from nccl_doctor.facts.hang import Call, Mismatch
from nccl_doctor.model.history import History, as_frame, group_label
from nccl_doctor.words import counted

Aspect = Literal["operation", "size", "type", "count", "group"]
MAX_DRIFT = 16
"""Positions further apart, in a group without a name, are taken for two groups."""


def find_mismatches(history: History) -> Iterator[Mismatch]:
    """The first difference in each group; what follows it is out of step anyway."""
    for group, positions in history.entries.items():
        differences = (_compare(group, positions[seq]) for seq in sorted(positions) if len(positions[seq]) > 1)
        if mismatch := next(filter(None, differences), None):
            yield mismatch


def _compare(group: str, entries: Mapping[int, Entry]) -> Mismatch | None:
    ops = {entry.op for entry in entries.values()}
    if ops.intersection(POINT_TO_POINT):
        return None
    aspects: dict[Aspect, Callable[[Entry], Hashable]] = {}
    # The watchdog, which prints no type, calls a barrier an all_reduce of one element.
    if ops != {"barrier", "all_reduce"} or all(e.dtype for e in entries.values() if e.op == "all_reduce"):
        aspects["operation"] = lambda entry: entry.op
    if ops.issubset((*SAME_SIZE_EVERYWHERE, "barrier")):
        aspects.update({"size": lambda entry: entry.elements, "type": lambda entry: entry.dtype})
    for aspect, value_of in aspects.items():
        known = {rank: entry for rank, entry in entries.items() if value_of(entry) is not None}
        if len(set(map(value_of, known.values()))) > 1:
            return _describe(aspect, group, known, {rank: value_of(entry) for rank, entry in known.items()})
    return None


def find_drift(history: History) -> Iterator[Mismatch]:
    """Ranks that time out at different positions, where one could not have got ahead in a shared sequence."""
    for group, pending in history.pending.items():
        entries = {rank: entry for rank, entry in pending.items() if entry.op}
        if len({entry.seq for entry in entries.values()}) < 2 or any(entry.broke for entry in entries.values()):
            continue
        first, *_, last = sorted(entries.values(), key=lambda entry: entry.seq)
        gap, same_call = last.seq - first.seq, (first.op, first.elements) == (last.op, last.elements)
        if first.op not in NEEDS_EVERY_RANK or (group.startswith(UNNAMED) and (gap > MAX_DRIFT or not same_call)):
            continue
        # A broken link can let most ranks finish one collective that a few are still stuck in.
        few_ahead = 2 * sum(entry.seq > first.seq for entry in entries.values()) < len(entries)
        if gap > 1 or (same_call and few_ahead):
            yield _describe("count", group, entries, {rank: entry.seq for rank, entry in entries.items()})


def describe_crossing(history: History) -> Mismatch | None:
    """Sorts the ranks of a deadlock by the group that each is blocked in."""
    groups = history.blocked_in
    if len(set(groups.values())) < 2:
        return None
    entries = {rank: history.pending[group][rank] for rank, group in groups.items()}
    crossing = _describe("group", UNNAMED, entries, groups)
    calls = []
    for call in filter(lambda call: call.ranks, crossing.calls):
        label = group_label(groups[call.ranks[0]])
        calls.append(replace(call, summary=f"{call.op} of {f'group {label}' if label else 'the default group'}"))
    return replace(crossing, calls=tuple(calls), seq=None)


def _describe(aspect: Aspect, group: str, entries: Mapping[int, Entry], values: Mapping[int, Hashable]) -> Mismatch:
    alike: dict[Hashable, list[int]] = defaultdict(list)
    for rank in sorted(entries):
        alike[values[rank]].append(rank)
    largest, *others = ordered = sorted(alike.values(), key=len, reverse=True)
    has_majority = len(largest) >= 2 and 2 * len(largest) > len(entries)
    seq = entries[largest[0]].seq
    return Mismatch(
        differs_in=aspect,
        proven=not group.startswith(UNNAMED) and aspect != "count",
        seq=seq if seq or group == WORLD else None,  # torch 1.9 prints no number.
        group=group_label(group),
        calls=tuple(_call(ranks, entries, aspect) for ranks in ordered[:4]),
        odd=tuple(sorted(rank for ranks in others for rank in ranks if rank >= 0)) if has_majority else (),
        evidence=tuple(filter(None, (entries[ranks[0]].evidence for ranks in (*others[:3], largest)))),
    )


def _call(ranks: list[int], entries: Mapping[int, Entry], aspect: Aspect) -> Call:
    entry = entries[ranks[0]]
    at = next((entries[rank].at for rank in ranks if entries[rank].at), None)
    summary = str(entry.op)
    if aspect == "count":
        summary += f" #{entry.seq}"
    elif entry.elements is not None and entry.op != "barrier":
        summary += " of " + counted(entry.elements, f"{entry.dtype} element" if aspect == "type" else "element")
    known = tuple(rank for rank in ranks if rank >= 0)
    return Call(known, summary, as_frame(at), entry.op, entry.elements, entry.dtype, at)

"""Mismatches that no Flight Recorder shows: in `new_group`, at a crash of gloo, and in stacks read from outside."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping
from dataclasses import replace

from nccl_doctor.domain.operations import POINT_TO_POINT
from nccl_doctor.facts.evidence import SourceLine
from nccl_doctor.facts.hang import Call, Mismatch
from nccl_doctor.facts.watch import MadeGroup, Position
from nccl_doctor.model.history import as_frame
from nccl_doctor.model.watch_endings import Processes
from nccl_doctor.model.watch_silence import is_silent_waiter

Positions = Mapping[int, Position]
MAX_MEMBERS = 8


def in_new_group(positions: Positions, processes: Processes) -> Mismatch | None:
    """The first `new_group` on which the ranks disagree, if one of them is stuck in that call or in such a group."""
    waiters = [position for position in positions.values() if position.waits]
    if not (any(w.op == "new_group" for w in waiters) or _wait_in_unlike_groups(waiters, positions)):
        return None
    by_number: dict[int, dict[int, MadeGroup]] = defaultdict(dict)
    for rank in positions.keys() & processes.keys():
        for made in processes[rank].made_groups:
            by_number[made.number][rank] = made
    for _, made_by in sorted(by_number.items()):
        if len({made.members for made in made_by.values()}) > 1:
            calls = {rank: _call("new_group", made.at, f"new_group({_listed(made)})") for rank, made in made_by.items()}
            return replace(_split(calls, {rank: made.members for rank, made in made_by.items()}), differs_in="members")
    skipped = all(position.waits for position in positions.values()) and any(w.op != "new_group" for w in waiters)
    found = by_place(positions) if skipped else None
    return found and replace(found, differs_in="members")


def _wait_in_unlike_groups(waiters: Collection[Position], positions: Positions) -> bool:
    """Whether a rank waits in a group that one of its members does not know with those members."""
    known = {(rank, g.name, g.members) for rank, position in positions.items() for g in position.groups}
    awaited = (group for waiter in waiters for group in waiter.groups if group.name == waiter.group)
    return any((rank, g.name, g.members) not in known for g in awaited for rank in positions.keys() & set(g.members))


def _listed(made: MadeGroup) -> str:
    more = ", ..." if len(made.members) > MAX_MEMBERS else ""
    return f"[{', '.join(map(str, made.members[:MAX_MEMBERS]))}{more}]" if made.members else ""


def by_place(positions: Positions) -> Mismatch | None:
    """Sorts the ranks that wait by their lines, if those differ."""
    waiters = {rank: position for rank, position in positions.items() if position.waits and position.at}
    places = {rank: position.at and position.at.place for rank, position in waiters.items()}
    ops = {position.op for position in waiters.values()}
    if ops.intersection(POINT_TO_POINT):
        return None
    # Inside a framework all ranks may be on one line of the user's, such as `trainer.fit`.
    values = places if len(set(places.values())) > 1 else {rank: waiters[rank].op for rank in waiters}
    if len(set(values.values()) - {None}) < 2:
        return None
    return _split({rank: _call(p.op, p.at, _summary(p)) for rank, p in waiters.items()}, values)


def _summary(waiter: Position) -> str:
    return waiter.op or ("a collective shortly before it blocked" if is_silent_waiter(waiter) else "a collective")


def at_abort(positions: Positions, aborted: Collection[int]) -> Mismatch | None:
    """An aborted rank leaves no record of its call, but it was sent more than it expected: its own was smaller."""
    if differing := by_place(positions):
        return differing
    waiters = {rank: position for rank, position in positions.items() if position.waits}
    last = {rank: p.calls[-1] for rank, p in waiters.items() if p.calls and p.calls[-1].data and rank not in aborted}
    data = {rank: str(call.data) for rank, call in last.items()}
    sizes = sorted(set(data.values()), key=lambda text: int(text.partition(" ")[0].replace(",", "")))
    data |= dict.fromkeys(aborted, sizes[0] if len(sizes) > 1 else "less data than it was sent")
    op = next((call.op for call in last.values()), None) or waiters[min(aborted)].op
    mismatch = _split({rank: _call(op, waiters[rank].at, f"{op} with {text}") for rank, text in data.items()}, data)
    size = max(position.world_size or 0 for position in waiters.values())
    return replace(mismatch, differs_in="size", odd=mismatch.odd if len(data) == size else ())


def _call(op: str | None, at: SourceLine | None, summary: str) -> Call:
    return Call((), summary, as_frame(at), op, at=at)


def _split(calls: Mapping[int, Call], values: Mapping[int, Hashable]) -> Mismatch:
    alike: dict[Hashable, list[int]] = defaultdict(list)
    for rank in sorted(calls):
        alike[values[rank]].append(rank)
    largest, *others = ordered = sorted(alike.values(), key=len, reverse=True)
    has_majority = len(largest) >= 2 and 2 * len(largest) > len(calls)
    lines = (calls[ranks[0]].at for ranks in (*others[:3], largest))
    return Mismatch(
        calls=tuple(replace(calls[ranks[0]], ranks=tuple(r for r in ranks if r >= 0)) for ranks in ordered[:4]),
        odd=tuple(sorted(rank for ranks in others for rank in ranks if rank >= 0)) if has_majority else (),
        evidence=tuple(line.evidence for line in lines if line),
    )

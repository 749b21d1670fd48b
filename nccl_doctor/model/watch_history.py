"""The history of collectives that the positions of a watched job's ranks amount to."""

import re
from collections import defaultdict
from collections.abc import Mapping

from nccl_doctor.domain.operations import POINT_TO_POINT, WORLD
from nccl_doctor.facts.dumps import UNNAMED, Entry
from nccl_doctor.facts.job import MAX_RANK
from nccl_doctor.facts.watch import IssuedCall, Position
from nccl_doctor.model.history import History

_RENDEZVOUS = UNNAMED + "rendezvous"


def watched_history(positions: Mapping[int, Position]) -> History:
    history = History(located=set(positions))
    size = min(max((position.world_size or 0 for position in positions.values()), default=0), MAX_RANK)
    everyone = {*range(size), *(rank for rank in positions if rank >= 0)}
    history.members[UNNAMED] = history.members[_RENDEZVOUS] = everyone
    for position in positions.values():
        history.members.update((_name(group.name), group.members or everyone) for group in position.groups)
    unnumbered = {call.group for position in positions.values() for call in position.calls if call.seq is None}
    for rank, position in positions.items():
        if position.fresh and position.activity not in ("leaving", "exited", "gone"):
            history.alive[rank] = None
        for group in position.groups:
            history.reached(_name(group.name), rank, group.count)
        for call in position.calls:
            history.last_entries[rank] = entry = _entry(call)
            if call.group not in unnumbered:
                history.entries[_name(call.group)][entry.seq][rank] = entry
    # A rank that has not made a group has issued nothing in it.
    for name, members in history.members.items():
        if not name.startswith(UNNAMED):
            for rank in positions.keys() & members:
                history.reached(name, rank, 0)
    lowest = _lowest_idle_counts(history, positions)
    for rank, position in positions.items():
        if position.waits:
            _add_wait(history, rank, position, lowest)
        elif position.fresh:  # Without a group, it has not come to `init_process_group`.
            history.reached(_RENDEZVOUS, rank, 1 if position.groups else 0)
    return history


def _lowest_idle_counts(history: History, positions: Mapping[int, Position]) -> dict[str, int]:
    """If every rank waits, the lowest of all: those that are ahead in different groups wait in different groups."""
    idle: dict[str, list[int]] = defaultdict(list)
    all_wait = all(p.activity == "collective" and p.op not in POINT_TO_POINT for p in positions.values())
    for name, counts in history.issued.items():
        idle[name] += [count for rank, count in counts.items() if all_wait or not positions[rank].waits]
    return {name: min(counts) for name, counts in idle.items() if counts}


def _add_wait(history: History, rank: int, position: Position, lowest: Mapping[str, int]) -> None:
    counts = {_name(group.name): group.count for group in position.groups}
    if position.activity == "rendezvous":
        name, awaited = _RENDEZVOUS, int(position.op == "init_process_group")
    else:
        # A stack does not name the group. It is one in which this rank is ahead of a rank that does not wait.
        ahead = [name for name, count in counts.items() if count > lowest.get(name, count)]
        guess = next(iter(ahead or (counts if len(counts) == 1 else ())), UNNAMED)
        name = guess if position.group is None else _name(position.group)
        awaited = 0 if position.op in POINT_TO_POINT else counts.get(name, 0)
    history.members.setdefault(name, history.members[UNNAMED])
    history.pending[name][rank] = Entry(position.seq or 0, position.op, at=position.at)
    history.awaited[name] = max(awaited, history.awaited.get(name, 0))
    history.blocked_in[rank] = name
    for call in position.calls:
        queued = _name(call.group)
        if call.pending and call.seq is not None and queued != name:
            history.pending[queued].setdefault(rank, _entry(call))
            history.awaited[queued] = max(counts.get(queued, 0), history.awaited.get(queued, 0))


def _name(group: str) -> str:
    return group or WORLD


def _entry(call: IssuedCall) -> Entry:
    data = re.fullmatch(r"([0-9,]{1,30}) x (.+)", call.data or "")
    elements, dtype = (int(data[1].replace(",", "") or 0), data[2]) if data else (None, None)
    return Entry(call.seq or 0, call.op, elements, dtype, call.at, call.at.evidence if call.at else None)

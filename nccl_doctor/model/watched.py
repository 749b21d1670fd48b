"""The hangs of a job that `run` or `scan --pid` watched, from the watches of all its hosts together."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from nccl_doctor.domain.log_lines import is_timeout
from nccl_doctor.domain.operations import POINT_TO_POINT, WORLD
from nccl_doctor.facts.dumps import MAX_RANK, UNNAMED, Entry
from nccl_doctor.facts.hang import Hang, Location
from nccl_doctor.facts.job import Ending, Process
from nccl_doctor.facts.watch import IssuedCall, Position, Standstill, Watch, WatchedProcess
from nccl_doctor.model.hang_words import group_locations
from nccl_doctor.model.history import History
from nccl_doctor.model.mismatches import find_mismatches
from nccl_doctor.model.wait_graph import World, find_hang

Processes = Mapping[int | None, WatchedProcess]
_RENDEZVOUS = UNNAMED + "rendezvous"


def watched_processes(watches: Sequence[Watch]) -> list[Process]:
    return [
        Process(p.rank, p.local_rank, watch.host or None, p.pid, p.device, ending=_ending(p))
        for watch in watches
        for p in watch.ranks
    ]


def _ending(process: WatchedProcess) -> Ending:
    if process.error:
        return "exception" if process.error.is_own else "aborted"
    return "finished" if process.finished else "unknown"


def watched_hangs(watches: Sequence[Watch]) -> list[Hang]:
    """Those that the job got past, and then the one that it is in or ended in."""
    processes = {process.rank: process for watch in watches for process in watch.ranks}
    hosts = {process.rank: watch.host for watch in watches for process in watch.ranks}
    hosts |= {p.rank: watch.host for watch in watches if watch.standstill for p in watch.standstill.positions}
    exits = [_position_at_exit(p) for p in processes.values() if p.left is not None and p.joined]
    hangs = [_hang(parts, [], {}, hosts) for parts in _overlapping([s for w in watches for s in w.overcome])]
    current = [watch.standstill for watch in watches if watch.standstill]
    if any(position.waits for standstill in current for position in standstill.positions):
        hangs.append(_hang(current, [position for position in exits if not position.waits], processes, hosts))
        if hangs[-1].kind != "pause":
            return hangs
    at_exit = replace(_hang([], exits, processes, hosts), kind="ending")
    if at_exit.mismatch or _left_first(at_exit, processes):
        hangs.append(at_exit)
    return hangs


def _overlapping(standstills: list[Standstill]) -> list[list[Standstill]]:
    """Joins what several hosts saw of one pause."""
    clusters: list[list[Standstill]] = []
    for standstill in sorted(standstills, key=lambda s: s.started):
        if not clusters or standstill.started >= clusters[-1][0].started + clusters[-1][0].seconds:
            clusters.append([])
        clusters[-1].append(standstill)
    return [parts for parts in clusters if any(position.waits for part in parts for position in part.positions)]


def _position_at_exit(process: WatchedProcess) -> Position:
    end = Position(process.rank, process.pid, world_size=process.world_size, groups=process.groups, calls=process.calls)
    if process.error and process.error.from_peers:
        return replace(end, activity="collective", at=process.error.at)
    return replace(end, activity="exited", at=process.exit_at)


def _left_first(hang: Hang, processes: Processes) -> bool:
    """Whether ranks finished with fewer collectives than the others, and before those failed."""
    if not hang.absent_finished:
        return False
    failed = [processes[rank] for rank in (*hang.waiting, *hang.indirect)]
    first_failure = min((process.error.time for process in failed if process.error), default=0)
    most = max((sum(group.count for group in process.groups) for process in failed), default=0)
    absent = [processes[rank] for rank in hang.absent]
    return all((p.left or 0) <= first_failure + 1 and sum(g.count for g in p.groups) < most for p in absent)


def _hang(
    parts: Sequence[Standstill], exits: Sequence[Position], processes: Processes, hosts: Mapping[int | None, str]
) -> Hang:
    seen = [position for part in parts for position in part.positions]
    placed = {position.rank for position in seen}
    seen += [position for position in exits if position.rank not in placed]
    positions = {-1 - n if p.rank is None else p.rank: p for n, p in enumerate(seen) if p.waits or p.rank is not None}
    history = _history(positions)
    endings = {rank: _ending_at(position, processes.get(rank)) for rank, position in positions.items()}
    hang = find_hang(history, World((), endings)) or Hang()
    mismatch = next(find_mismatches(history), None)
    waiters = [position for position in seen if position.waits]
    errors = {rank: process.error for rank, process in processes.items() if process.error}
    outcomes = {part.outcome for part in parts}
    return replace(
        hang,
        source="watch",
        kind="hang" if any(part.is_hang or part.snapshot for part in parts) else "pause",
        outcome=next((outcome for outcome in ("killed", "restarted", "recovered") if outcome in outcomes), "open"),
        snapshot=any(part.snapshot for part in parts),
        seconds=round(max((part.seconds for part in parts), default=0)),
        timed_out=any(is_timeout(errors[waiter.rank].text) for waiter in waiters if waiter.rank in errors),
        in_rendezvous=bool(waiters) and all(waiter.activity == "rendezvous" for waiter in waiters),
        circular=hang.circular or (not hang.absent and _differ_in_one_group(waiters)),
        mismatch=mismatch,
        absent_error=next((errors[rank] for rank in hang.absent if rank in errors and errors[rank].is_own), None),
        absent_hosts=tuple(sorted({hosts[rank] for rank in hang.absent if hosts.get(rank)})),
        absent_pid=next((positions[rank].pid for rank in hang.absent if positions[rank].pid > 0), None),
        locations=group_locations(Location(() if p.rank is None else (p.rank,), p.activity, p.op, p.at) for p in seen),
    )


def _ending_at(position: Position, process: WatchedProcess | None) -> Ending:
    if position.activity == "gone":
        return "signal"
    if position.activity not in ("leaving", "exited"):
        return "unknown"
    return _ending(process) if process else "finished"


def _differ_in_one_group(waiters: Sequence[Position]) -> bool:
    """Without a recorder only the stacks name the calls. In a job with one group, they must all be the same."""
    ops = {waiter.op for waiter in waiters}
    in_one_group = all(w.activity == "collective" and w.group is None and len(w.groups) == 1 for w in waiters)
    return in_one_group and len(ops) > 1 and not ops.intersection(POINT_TO_POINT)


def _history(positions: Mapping[int, Position]) -> History:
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
    idle: dict[str, list[int]] = defaultdict(list)
    for name, counts in history.issued.items():
        idle[name] += [count for rank, count in counts.items() if not positions[rank].waits]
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

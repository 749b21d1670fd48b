"""The hangs of a job that `run` or `scan --pid` watched, from the watches of all its hosts together."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from nccl_doctor.domain.frameworks import RAY_BARRIER
from nccl_doctor.domain.log_lines import is_timeout
from nccl_doctor.domain.operations import POINT_TO_POINT
from nccl_doctor.facts.dumps import UNNAMED
from nccl_doctor.facts.hang import Call, Hang, Location, Mismatch
from nccl_doctor.facts.job import Ending, Process
from nccl_doctor.facts.script import Script
from nccl_doctor.facts.watch import Position, Standstill, Watch, WatchedProcess
from nccl_doctor.model.hang_words import group_locations, victims
from nccl_doctor.model.history import History, as_frame
from nccl_doctor.model.mismatches import find_mismatches
from nccl_doctor.model.wait_graph import find_hang
from nccl_doctor.model.watch_endings import Processes, aborted_by_gloo, ending, left_behind, positions_at_exit, quitters
from nccl_doctor.model.watch_history import watched_history
from nccl_doctor.model.watch_mismatches import at_abort, by_place, in_new_group
from nccl_doctor.model.watch_reasons import (
    Branches,
    at_deferred_line,
    branches_in,
    lone_call,
    skipping_ranks,
    uneven_loaders,
)
from nccl_doctor.model.watch_silence import is_silent_waiter, with_silent_waiters
from nccl_doctor.model.world import World


def watched_processes(watches: Sequence[Watch]) -> list[Process]:
    return [
        Process(p.rank, p.local_rank, watch.host or None, p.pid, p.device, ending=ending(p))
        for watch in watches
        for p in watch.ranks
    ]


def watched_hangs(watches: Sequence[Watch], scripts: Sequence[Script], launched: Sequence[int]) -> list[Hang]:
    """Those that the job got past, and then the one that it is in or ended in."""
    processes = {process.rank: process for watch in watches for process in watch.ranks}
    hosts = {process.rank: watch.host for watch in watches for process in watch.ranks}
    hosts |= {p.rank: watch.host for watch in watches if watch.standstill for p in watch.standstill.positions}
    exits, branches = positions_at_exit(processes), branches_in(scripts)
    overcome = _overlapping([standstill for watch in watches for standstill in watch.overcome])
    hangs = [_hang(parts, [], {}, hosts, branches) for parts in overcome]
    current = with_silent_waiters([watch.standstill for watch in watches if watch.standstill], launched, scripts)
    if _is_stuck(current):
        hangs.append(_hang(current, [position for position in exits if not position.waits], processes, hosts, branches))
        if hangs[-1].kind != "pause":
            return hangs
    at_exit = _hang([], exits, processes, hosts, branches)
    if quit := () if any(watch.signal for watch in watches) else quitters(processes):
        at_exit = replace(at_exit, absent=quit, absent_finished=True, mismatch=None, lone_call=None, uneven=None)
    left_first = at_exit.absent_finished and left_behind(at_exit.absent, victims(at_exit), processes)
    # What ranks issue while one of them unwinds from an exception is no mismatch.
    raised = any(p.error and p.error.is_own and not p.ended_in_collective for p in processes.values())
    if quit or left_first or (at_exit.mismatch and not raised):
        hangs.append(replace(at_exit, kind="ending"))
    return hangs


def _is_stuck(parts: Sequence[Standstill]) -> bool:
    return any(part.is_stall or any(position.waits for position in part.positions) for part in parts)


def _overlapping(standstills: list[Standstill]) -> list[list[Standstill]]:
    """Joins what several hosts saw of one pause."""
    clusters: list[list[Standstill]] = []
    for standstill in sorted(standstills, key=lambda s: s.started):
        if not clusters or standstill.started >= clusters[-1][0].started + clusters[-1][0].seconds:
            clusters.append([])
        clusters[-1].append(standstill)
    return list(filter(_is_stuck, clusters))


def _hang(
    parts: Sequence[Standstill],
    exits: Sequence[Position],
    processes: Processes,
    hosts: Mapping[int | None, str],
    branches: Branches,
) -> Hang:
    seen = [position for part in parts for position in part.positions]
    placed = {position.rank for position in seen}
    seen += [position for position in exits if position.rank not in placed]
    seen = [at_deferred_line(position, processes) for position in seen]
    positions = {-1 - n if p.rank is None else p.rank: p for n, p in enumerate(seen) if p.waits or p.rank is not None}
    history = watched_history(positions)
    endings = {rank: _ending_at(position, processes.get(rank)) for rank, position in positions.items()}
    waiters = [position for position in seen if position.waits]
    size = len(history.members[UNNAMED])
    hang = find_hang(history, World((), endings)) or Hang(unseen=tuple(sorted(set(range(size)) - positions.keys())))
    errors = {rank: process.error for rank, process in processes.items() if process.error}
    outcomes = {part.outcome for part in parts}
    is_long = any(part.is_hang or part.snapshot for part in parts)
    hang = replace(
        hang,
        source="watch",
        kind="pause" if not is_long else "hang" if waiters else "stall",
        outcome=next((outcome for outcome in ("killed", "restarted", "recovered") if outcome in outcomes), "open"),
        snapshot=any(part.snapshot for part in parts),
        seconds=round(max((part.seconds for part in parts), default=0)),
        timed_out=any(is_timeout(errors[waiter.rank].text) for waiter in waiters if waiter.rank in errors),
        in_rendezvous=bool(waiters) and all(waiter.activity == "rendezvous" for waiter in waiters),
        circular=hang.circular or (not hang.absent and _differ_in_one_group(waiters)),
        mismatch=_mismatch(hang, history, positions, processes),
        absent_error=next((errors[rank] for rank in hang.absent if rank in errors and errors[rank].is_own), None),
        absent_hosts=tuple(sorted({hosts[rank] for rank in hang.absent if hosts.get(rank)})),
        absent_pid=next((positions[rank].pid for rank in hang.absent if positions[rank].pid > 0), None),
        absent_work=bool(hang.absent) and all(positions[rank].working for rank in hang.absent),
        locations=group_locations(_location(position, processes.get(position.rank)) for position in seen),
    )
    called_exit = any(location.exit_code is not None for location in hang.locations)
    if called_exit or not (hang.mismatch or hang.circular or hang.absent_finished):
        return hang
    if uneven := uneven_loaders(processes):
        return replace(hang, uneven=uneven)
    hang = replace(hang, skipped=skipping_ranks(positions, processes, branches))
    return replace(hang, lone_call=lone_call(hang, positions, branches))


def _location(position: Position, process: WatchedProcess | None) -> Location:
    ranks = () if position.rank is None else (position.rank,)
    called_exit = position.activity == "exited" and process and process.exit_called and not process.error
    exit_code = process.exit_code if process and called_exit else None
    here = Location(ranks, position.activity, position.op, position.at)
    return replace(here, helper=position.helper, working=position.working, exit_code=exit_code)


def _mismatch(hang: Hang, history: History, positions: Mapping[int, Position], processes: Processes) -> Mismatch | None:
    if found := in_new_group(positions, processes):
        return found
    if aborted := {rank for rank in aborted_by_gloo(processes) if rank in positions and positions[rank].waits}:
        return at_abort(positions, aborted)
    if found := next(find_mismatches(history), None):
        return replace(found, calls=tuple(_with_line(call, positions) for call in found.calls))
    have_ended = any(process.left or process.signal for process in processes.values())
    return by_place(positions) if hang.everyone_waits and not have_ended and _only_stacks_tell(positions) else None


def _only_stacks_tell(positions: Mapping[int, Position]) -> bool:
    """Whether no recorder has the calls that the ranks wait in, and nothing shows those to be in several groups."""
    in_ray = any(position.op == RAY_BARRIER for position in positions.values())
    has_no_record = any(map(is_silent_waiter, positions.values()))
    return (
        in_ray
        or has_no_record
        or all(p.group is None and len(p.groups) < 2 and not p.calls for p in positions.values())
    )


def _with_line(call: Call, positions: Mapping[int, Position]) -> Call:
    """A call from C++, or one that was recorded without its stack, is on the line at which its rank waits."""
    waiting = (positions[rank] for rank in call.ranks if positions[rank].waits)
    at = call.at or next((p.at for p in waiting if p.calls and p.calls[-1].op == call.op), None)
    return replace(call, at=at, place=as_frame(at))


def _ending_at(position: Position, process: WatchedProcess | None) -> Ending:
    if position.activity == "gone":
        return "signal"
    if position.activity not in ("leaving", "exited"):
        return "unknown"
    return ending(process) if process else "finished"


def _differ_in_one_group(waiters: Sequence[Position]) -> bool:
    """Without a recorder only the stacks name the calls. In a job with one group, they must all be the same."""
    ops = {waiter.op for waiter in waiters}
    in_one_group = all(w.activity == "collective" and w.group is None and len(w.groups) == 1 for w in waiters)
    return in_one_group and len(ops) > 1 and not ops.intersection(POINT_TO_POINT)

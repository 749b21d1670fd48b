"""How the ranks of a watched job ended, and which of them left while the others still needed it."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from nccl_doctor.facts.job import Ending
from nccl_doctor.facts.watch import Position, WatchedProcess

Processes = Mapping[int | None, WatchedProcess]
_CLOCK_SLACK = 1.0


def ending(process: WatchedProcess) -> Ending:
    """A rank that calls `exit` has finished, whatever its status: nothing befell it."""
    if process.error:
        return "exception" if process.error.is_own else "aborted"
    return "finished" if not process.signal and (process.finished or process.exit_called) else "unknown"


def positions_at_exit(processes: Processes) -> list[Position]:
    """Where the ranks were when they ended. One that a signal took in the midst of its work says nothing of a hang."""
    positions = []
    for p in (p for p in processes.values() if p.joined):
        end = Position(p.rank, p.pid, fresh=not p.signal, world_size=p.world_size, groups=p.groups, calls=p.calls)
        if p.error and p.error.from_peers:
            positions.append(replace(end, activity="collective", op=p.exit_op, at=p.error.at))
        elif p.signal and p.ended_in_collective and not p.error:
            positions.append(replace(end, activity="collective", op=p.exit_op, at=p.exit_at))
        elif p.error or (p.left is not None and not p.signal):
            positions.append(replace(end, activity="exited", at=p.exit_at))
    return positions


def left_behind(absent: Collection[int], victims: Collection[int], processes: Processes) -> bool:
    """Whether the ranks `absent` finished with fewer collectives than their victims, and before those failed."""
    failed = [processes[rank] for rank in victims]
    first_failure = min((process.error.time for process in failed if process.error), default=0)
    most = max(map(_issued, failed), default=0)
    leavers = (processes[rank] for rank in absent)
    return all((p.left or 0) <= first_failure + _CLOCK_SLACK and _issued(p) < most for p in leavers)


def _issued(process: WatchedProcess) -> int:
    return sum(group.count for group in process.groups)


def quitters(processes: Processes) -> tuple[int, ...]:
    """The ranks that ended the job by calling `exit` with an error status. The launcher kills the rest at once."""
    ranks = [process for process in processes.values() if process.joined]
    quit = [p for p in ranks if p.exit_called and p.exit_code and not (p.error or p.signal)]
    others = [process for process in ranks if process not in quit]
    first = min((process.exit_called or 0 for process in quit), default=0)
    failed_before = any(p.error and (p.error.is_own or p.error.time < first - _CLOCK_SLACK) for p in others)
    crashed = any(process.signal not in (None, "SIGTERM") for process in others)
    if failed_before or crashed or all(process.finished for process in others):
        return ()
    return tuple(sorted(process.rank or 0 for process in quit))


def aborted_by_gloo(processes: Processes) -> set[int]:
    """gloo aborts a rank that receives more data than its own call has room for."""
    crashed = (p for p in processes.values() if p.signal == "SIGABRT" and p.ended_in_collective)
    return {process.rank or 0 for process in crashed if process.backends == ("gloo",)}

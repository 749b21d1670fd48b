"""Who waits for whom: one graph over all groups. Its roots are to blame, and a cycle is a deadlock."""

import graphlib
import math
from collections.abc import Collection, Iterable, Mapping

from nccl_doctor.domain.operations import POINT_TO_POINT, WORLD
from nccl_doctor.facts.dumps import UNNAMED, Entry
from nccl_doctor.facts.evidence import Evidence
from nccl_doctor.facts.hang import Hang
from nccl_doctor.facts.job import Ending
from nccl_doctor.model.history import History, as_frame, group_label
from nccl_doctor.model.mismatches import describe_crossing
from nccl_doctor.model.world import World


class WaitGraph:
    """A group waits for the members that have not reached its call, and those may wait in other groups."""

    def __init__(self, history: History, world: World) -> None:
        self.history, self.world = history, world
        self.pending = {group: entries for group, entries in history.pending.items() if entries}
        self.waiting = {rank for entries in self.pending.values() for rank in entries}
        self.everyone = {*world.ranks, *(rank for members in history.members.values() for rank in members)}
        self.fronts = {
            group: history.awaited.get(group, min(entry.seq for entry in entries.values()))
            for group, entries in self.pending.items()
        }
        self.behind = {group: self._behind(group) for group in self.pending}
        ended = self.ended("finished", "exception", "signal")
        self.idle = (self.everyone | ended | history.alive.keys() | history.located) - self.waiting
        """The ranks that are not seen waiting."""
        self.stragglers = set[int]().union(*self.behind.values()) & self.idle
        self.finished = self.ended("finished") - self.waiting - history.alive.keys()
        self.dead = self.ended("exception", "signal") - self.waiting

    def ended(self, *endings: Ending) -> set[int]:
        return {rank for rank, ending in self.world.endings.items() if ending in endings}

    def members(self, group: str) -> Collection[int]:
        return self.history.members.get(group, self.everyone if group == WORLD else ())

    def _behind(self, group: str) -> set[int]:
        """The members that, by their own report, have not issued what the group waits in."""
        history = self.history
        recorded = history.fully_recorded.intersection(self.members(group))
        if "<->" in group:  # Sends are numbered for each rank, so any peer that is not in one is behind.
            return recorded - self.pending[group].keys()
        if self.fronts[group] == 0 and group in history.awaited:
            return set()
        late = {rank for rank, seq in history.issued[group].items() if seq < self.fronts[group]}
        reported = {rank for rank in late if rank in history.alive or rank in history.located}
        return reported | (recorded - history.issued[group].keys())

    def _has_issued(self, group: str, rank: int) -> bool:
        if group in self.history.awaited:  # NCCL counts a call that makes a communicator only after it has made it.
            return rank in self.history.entries[group].get(_foremost(self.pending[group]).seq, ())
        return not group.startswith(UNNAMED) and self.history.issued[group].get(rank, -1) >= self.fronts[group]

    def roots(self) -> set[int]:
        """The ranks that hold up the job, by the strongest evidence that there is."""
        if self.dead:
            return self.dead
        if self.stragglers:
            return self.stragglers
        if self.finished and not self.history.snapshot:
            return self.finished
        # A rank that completed the collective is not what the others wait for.
        suspects = {rank for rank in self.idle if not any(self._has_issued(group, rank) for group in self.pending)}
        if self.history.located:
            return suspects & self.history.located & set[int]().union(*map(self.members, self.pending))
        return suspects if self.everyone and len(self.idle) == 1 else set()

    def in_kernel(self) -> set[int]:
        """The ranks whose GPU has not reached their earliest unfinished call, while others' GPUs wait in theirs."""
        started = {rank: self.pending[group][rank].started for rank, group in self.history.blocked_in.items()}
        return {rank for rank in started if started[rank] is False} if any(started.values()) else set()

    def has_cycle(self) -> bool:
        """Whether ranks wait for each other in a circle, so that none can ever go on."""
        waits_for: dict[str, set[str]] = {}
        for group, entries in self.pending.items():
            ops = {entry.op for entry in entries.values()}
            is_complete = len(entries) > 1 and entries.keys() >= set(self.members(group) or self.everyone or [-1])
            if is_complete and ops in ({"recv"}, {"send"}):
                return True
            # A collective that a rank has queued behind another group's cannot start either.
            late = self.behind[group] | (set() if ops.intersection(POINT_TO_POINT) else entries.keys())
            waits_for[group] = {self.history.blocked_in.get(rank, group) for rank in late} - {group}
        try:
            graphlib.TopologicalSorter(waits_for).prepare()
        except graphlib.CycleError:
            return True
        return False

    def nearest_group(self, absent: set[int]) -> str:
        """The group whose wait is nearest to the ranks that hold up the job."""

        def nearness(group: str) -> tuple[bool, bool, int]:
            concerned = absent.intersection(self.history.members.get(group, absent))
            return bool(self.behind[group] & self.idle), bool(concerned), len(self.pending[group])

        return max(self.pending, key=nearness)


def find_hang(history: History, world: World) -> Hang | None:
    """One hang stands for the whole job."""
    graph = WaitGraph(history, world)
    if not graph.pending:
        return None
    absent = graph.roots()
    is_guess = not (graph.dead or graph.stragglers or graph.finished or history.located)
    circular = (not absent or is_guess) and graph.has_cycle()
    if circular:
        absent = set()
    in_kernel = set() if absent or circular else graph.in_kernel()
    absent |= in_kernel
    group = graph.nearest_group(absent)
    entries = {rank: entry for rank, entry in graph.pending[group].items() if rank not in in_kernel} or graph.pending[
        group
    ]
    entry = _foremost(entries)
    in_step = {other.seq for other in entries.values() if other.op} <= {entry.seq}
    last = next((history.last_entries[rank] for rank in sorted(absent) if rank in history.last_entries), None)
    has_other_groups = not history.sees_all_groups and len(graph.pending.keys() | history.issued.keys()) > 1
    failures = [e for es in graph.pending.values() for e in es.values() if e.op or e.timeout_ms or e.broke]
    unseen = graph.idle if graph.everyone else set(range(max(graph.waiting))) - graph.waiting
    lines = [history.alive.get(rank) or world.last_lines.get(rank) for rank in sorted(absent)[:3]]
    lines += _blocking_lines(history) if circular else [entry.evidence]
    return Hang(
        waiting=_known(entries),
        op=entry.op if in_step else None,
        seq=entry.seq if in_step and (entry.seq or (group == WORLD and entry.op and not history.located)) else None,
        group=group_label(group),
        place=as_frame(next((other.at for other in entries.values() if other.at), None)),
        indirect=_known(graph.waiting - entries.keys() - in_kernel),
        unseen=_known(unseen - history.alive.keys() - history.located - graph.finished),
        absent=_known(absent),
        absent_are_alive=bool(absent) and absent == graph.stragglers - graph.dead and absent <= history.alive.keys(),
        absent_finished=bool(absent) and absent <= graph.finished,
        absent_died=bool(graph.dead),
        absent_in_kernel=bool(in_kernel),
        absent_last_op=last.op if last else None,
        absent_place=as_frame(last.at) if last else None,
        all_others_wait=bool(graph.everyone and absent) and graph.idle == absent,
        everyone_waits=bool(graph.everyone) and not (graph.idle or in_kernel),
        circular=circular,
        crossed_groups=describe_crossing(history) if circular else None,
        may_wait_elsewhere=has_other_groups and not absent <= history.fully_recorded,
        snapshot=history.snapshot,
        peer_lost=min(failures, key=_time, default=entry).broke,
        timeout_seconds=entry.timeout_ms // 1000 if entry.timeout_ms else None,
        evidence=tuple(filter(None, lines)),
    )


def _blocking_lines(history: History) -> list[Evidence | None]:
    """One line for each group of a deadlock."""
    ranks = {group: rank for rank, group in sorted(history.blocked_in.items(), reverse=True)}
    if len(ranks) > 1:
        return [history.pending[group][rank].evidence for group, rank in ranks.items()][:4]
    return [entry.evidence for entries in history.pending.values() for entry in entries.values()][:2]


def _known(ranks: Iterable[int]) -> tuple[int, ...]:
    return tuple(sorted(rank for rank in ranks if rank >= 0))


def _time(entry: Entry) -> tuple[float, bool]:
    """Without times a timeout came first: the rank that gives up closes the others' connections."""
    time = entry.evidence.time if entry.evidence else None
    return (math.inf, entry.broke) if time is None else (time, not entry.broke)


def _foremost(entries: Mapping[int, Entry]) -> Entry:
    """The earliest call that is waited in, as told by a line that names it."""
    return min(entries.values(), key=lambda entry: (entry.seq, entry.op is None))

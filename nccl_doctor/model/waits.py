"""Who waits for whom: follows each wait, across groups, to the ranks that wait for nobody."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from nccl_doctor.facts.evidence import Evidence
from nccl_doctor.facts.job import Ending, Wait
from nccl_doctor.model.ledger import UNNAMED, WORLD, Ledger, Op
from nccl_doctor.model.mismatches import group_label


@dataclass(frozen=True)
class Crew:
    everyone: Collection[int]
    """Empty when the input does not show how many ranks there are."""
    endings: Mapping[int, Ending]
    last_lines: Mapping[int, Evidence]


def _known(ranks: Iterable[int]) -> tuple[int, ...]:
    return tuple(sorted(rank for rank in ranks if rank >= 0))


def find_wait(ledger: Ledger, crew: Crew) -> Wait | None:
    """One wait stands for the whole job: the one nearest to the ranks that hold it up."""
    pending = {group: ops for group, ops in ledger.pending.items() if ops}
    if not pending:
        return None
    waiting = {rank for ops in pending.values() for rank in ops}
    everyone = {*crew.everyone, *(rank for members in ledger.members.values() for rank in members)}
    ended = {rank for rank, ending in crew.endings.items() if ending in ("finished", "exception", "signal")}
    idle = (everyone | ended | ledger.alive.keys()) - waiting
    behind = {group: _behind(ledger, group, everyone) & idle for group in pending}
    proven = set[int]().union(*behind.values())
    finished = {rank for rank in idle if crew.endings.get(rank) == "finished" and rank not in ledger.alive}
    dead = {rank for rank in idle if crew.endings.get(rank) in ("exception", "signal")}
    # A rank that completed the collective is not what the others wait for.
    ahead = {rank for rank in idle - proven for group in pending if _has_issued(ledger, group, rank)}
    all_others_wait = bool(everyone) and len(idle) == 1 and not ahead
    absent = dead or proven or (finished if finished and not ledger.snapshot else idle if all_others_wait else set())

    def nearness(group: str) -> tuple[bool, bool, int]:
        concerned = absent.intersection(ledger.members.get(group, absent))
        return bool(behind[group]), bool(concerned), len(pending[group])

    group = max(pending, key=nearness)
    ops = pending[group]
    op = _foremost(ops.values())
    in_step = {other.seq for other in ops.values() if other.name} <= {op.seq}
    last = next((ledger.last_ops[rank] for rank in sorted(absent) if rank in ledger.last_ops), None)
    other_groups = not ledger.sees_all_groups and (len(pending.keys() | ledger.issued.keys()) > 1)
    ended_ops = (op for ops in pending.values() for op in ops.values() if op.name or op.timeout_ms or op.broke)
    earliest = min(ended_ops, key=_time, default=op)
    absent_lines = [ledger.alive.get(rank) or crew.last_lines.get(rank) for rank in sorted(absent)[:3]]
    return Wait(
        waiting=_known(ops),
        op=op.name if in_step else None,
        seq=op.seq if in_step and (op.seq or not group.startswith(UNNAMED)) else None,
        group=group_label(group),
        absent=_known(absent),
        absent_are_alive=bool(proven) and not dead,
        absent_finished=bool(absent) and absent == finished,
        absent_died=bool(dead),
        all_others_wait=bool(everyone) and bool(absent) and idle == absent,
        everyone_waits=bool(everyone) and not idle,
        snapshot=ledger.snapshot,
        peer_lost=earliest.broke,
        may_wait_elsewhere=other_groups and not absent <= ledger.fully_recorded,
        indirect=_known(waiting - ops.keys()),
        unseen=_known((idle if everyone else set(range(max(waiting))) - waiting) - ledger.alive.keys() - finished),
        place=next((op.place for op in ops.values() if op.place), None),
        absent_last_op=last.name if last else None,
        absent_place=last.place if last else None,
        timeout_seconds=op.timeout_ms // 1000 if op.timeout_ms else None,
        evidence=tuple(filter(None, (*absent_lines, op.evidence))),
    )


def _time(op: Op) -> tuple[float, bool]:
    """Without times a timeout came first: the rank that gives up closes the others' connections."""
    time = op.evidence.time if op.evidence else None
    return (float("inf"), op.broke) if time is None else (time, not op.broke)


def _foremost(ops: Collection[Op]) -> Op:
    """The earliest call that is waited in, as told by a line that names it."""
    return min(ops, key=lambda op: (op.seq, op.name is None))


def _front(ledger: Ledger, group: str) -> int:
    return min(op.seq for op in ledger.pending[group].values())


def _has_issued(ledger: Ledger, group: str, rank: int) -> bool:
    reached = ledger.issued[group].get(rank)
    return reached is not None and not group.startswith(UNNAMED) and reached >= _front(ledger, group)


def _behind(ledger: Ledger, group: str, everyone: Collection[int]) -> set[int]:
    """The members that, by their own report, have not issued what the group waits in."""
    front = _front(ledger, group)
    members = ledger.members.get(group, everyone if group == WORLD else ())
    if "<->" in group:  # Sends are numbered for each rank, so any peer that is not in one is behind.
        return ledger.fully_recorded.intersection(members)
    reported = {rank for rank, seq in ledger.issued[group].items() if seq < front and rank in ledger.alive}
    never_joined = ledger.fully_recorded.intersection(members) - ledger.issued[group].keys()
    return reported | never_joined

"""`hangs`, as rule packs of format 1 know it: the hangs of a watched job. Today's name is `job.hang`."""

from dataclasses import replace
from typing import Literal

from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.evidence import Evidence, RaisedError, SourceLine
from nccl_doctor.facts.hang import Activity, Call, Hang, Location, Outcome
from nccl_doctor.model.hang_words import doing, main_locations, victims
from nccl_doctor.records import read_only
from nccl_doctor.words import rank_names


@read_only
class Crowd:
    ranks: tuple[int, ...]
    activity: Activity
    op: str | None
    data: str | None
    at: SourceLine | None
    waits: bool
    who: str
    doing: str
    evidence: Evidence | None


@read_only
class WatchedHang:
    kind: Literal["hang", "pause", "snapshot", "ending"]
    outcome: Outcome
    seconds: int
    crowds: tuple[Crowd, ...]
    telling_crowds: tuple[Crowd, ...]
    whereabouts: str
    waiting: tuple[int, ...]
    op: str | None
    in_rendezvous: bool
    timed_out: bool
    fatal: bool
    absent: tuple[int, ...]
    absent_hosts: tuple[str, ...]
    absent_pid: int | None
    absent_are_behind: bool
    absent_finished: bool
    absent_gone: bool
    absent_error: RaisedError | None
    unseen: tuple[int, ...]
    circular: bool
    variants: tuple[Crowd, ...]
    seq: int | None
    odd: tuple[int, ...]


def hangs(facts: Facts) -> tuple[WatchedHang, ...]:
    return tuple(_watched_hang(hang) for job in facts.jobs for hang in job.watched if hang.kind != "stall")


def _watched_hang(hang: Hang) -> WatchedHang:
    crowds = {location: _crowd(location) for location in hang.locations}
    shown = [crowds[location] for location in main_locations(hang)]
    clauses = [f"{crowd.who} {crowd.doing}" for crowd in crowds.values() if crowd in shown]
    mismatch = hang.mismatch
    return WatchedHang(
        kind="snapshot" if hang.snapshot else "hang" if hang.kind == "stall" else hang.kind,
        outcome=hang.outcome,
        seconds=hang.seconds or 0,
        crowds=tuple(crowds.values()),
        telling_crowds=tuple(shown),
        whereabouts="; ".join(clauses if len(shown) == len(crowds) else [*clauses, "others are elsewhere"]),
        waiting=victims(hang),
        op=hang.op,
        in_rendezvous=hang.in_rendezvous,
        timed_out=hang.timed_out,
        fatal=hang.fatal,
        absent=hang.absent,
        absent_hosts=hang.absent_hosts,
        absent_pid=hang.absent_pid,
        absent_are_behind=hang.absent_are_alive or hang.absent_finished,
        absent_finished=hang.absent_finished,
        absent_gone=hang.absent_died and not hang.absent_error,
        absent_error=hang.absent_error,
        unseen=hang.unseen,
        circular=hang.circular,
        variants=tuple(map(_variant, mismatch.calls)) if mismatch else (),
        seq=mismatch.seq if mismatch else None,
        odd=mismatch.odd if mismatch else (),
    )


def _crowd(place: Location, data: str | None = None) -> Crowd:
    who = rank_names(place.ranks).replace(" and ", ", ") if place.ranks else "a process without a rank"
    evidence = replace(place.at.evidence, note=who) if place.at else None
    return Crowd(place.ranks, place.activity, place.op, data, place.at, place.waits, who, doing(place), evidence)


def _variant(call: Call) -> Crowd:
    data = f"{call.elements:,} x {call.dtype}" if call.dtype else None
    return _crowd(Location(call.ranks, "collective", call.op, call.at), data)


FIELDS = {Facts: (hangs,)}

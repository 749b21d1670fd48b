"""Weighs the kinds of evidence on a job's collectives against each other."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from nccl_doctor.facts.job import Ending, Job, Process, Wait
from nccl_doctor.model import lines, ras
from nccl_doctor.model.attempts import Part
from nccl_doctor.model.identity import Roster
from nccl_doctor.model.ledger import WORLD, Ledger
from nccl_doctor.model.mismatches import find_drift, find_mismatches
from nccl_doctor.model.traces import read_traces
from nccl_doctor.model.transcript import Transcript
from nccl_doctor.model.waits import Crew, find_wait
from nccl_doctor.model.watchdog import read_desync_report, read_fingerprints, read_watchdog
from nccl_doctor.sources.dumps.recorder import Dump, enter_dump


@dataclass
class Captures:
    dumps: list[Dump] = field(default_factory=list)
    snapshots: list[ras.Snapshot] = field(default_factory=list)

    @property
    def files(self) -> list[str]:
        return [dump.file for dump in self.dumps] + [snapshot.file for snapshot in self.snapshots]

    @property
    def repeats_a_rank(self) -> bool:
        """Dumps of one rank in two folders come from two jobs."""
        folders: dict[int, str] = {}
        return any(folders.setdefault(d.rank, os.path.dirname(d.file)) != os.path.dirname(d.file) for d in self.dumps)

    def by_folder(self) -> dict[str, Captures]:
        folders: dict[str, Captures] = defaultdict(Captures)
        for dump in self.dumps:
            folders[os.path.dirname(dump.file)].dumps.append(dump)
        for snapshot in self.snapshots:
            folders[os.path.dirname(snapshot.file)].snapshots.append(snapshot)
        return folders


def examine(job: Job, said: Transcript, parts: Sequence[Part], roster: Roster, captures: Captures) -> Job:
    """Adds the waits and the mismatches."""
    torch = Ledger(sees_all_groups=False)
    for dump in captures.dumps:
        enter_dump(dump, torch)
    read_watchdog(said, torch)
    status = ras.enter_snapshots([*captures.snapshots, *(s for part in parts for s in ras.read_text(part.said))])
    ledgers = [read_fingerprints(said), torch, read_desync_report(said)]
    if not job.finished:
        ledgers += [status, read_traces([trace for part in parts for trace in part.traces], roster)]
    recorded = torch.members.get(WORLD) or status.members.get(WORLD) or ()
    job = replace(job, world_size=job.world_size or len(recorded) or None)
    crew = _crew(job, said, parts)
    wait = _best([wait for ledger in ledgers if (wait := find_wait(ledger, crew))])
    mismatches = next(filter(None, (tuple(find_mismatches(ledger)) for ledger in ledgers)), ())
    if wait and not (mismatches or wait.absent or wait.peer_lost):
        mismatches = tuple(find_drift(torch))
    return replace(
        job,
        waits=(wait,) if wait else (),
        mismatches=mismatches,
        connected=job.connected or any(seq > 1 for reached in torch.issued.values() for seq in reached.values()),
        finished=job.finished and wait is None,
        processes=_with_waits(job.processes, wait, {rank for ledger in ledgers for rank in ledger.alive}, crew),
    )


def _best(waits: Sequence[Wait]) -> Wait | None:
    """The wait that settles most, with what the others add if they agree."""
    if not waits:
        return None
    timed_out = [wait for wait in waits if not wait.snapshot]
    # A moment's counts cannot overrule a timeout in which every rank had issued the collective.
    candidates = timed_out if any(wait.everyone_waits for wait in timed_out) else waits
    best = max(candidates, key=lambda w: (bool(w.absent), w.absent_are_alive and not w.snapshot, not w.snapshot))
    for other in waits:
        if other is not best and (other.absent == best.absent or not other.absent):
            best = replace(
                best,
                waiting=best.waiting or other.waiting,
                op=best.op or other.op,
                snapshot=best.snapshot and (other.snapshot or not other.absent),
                peer_lost=best.peer_lost or other.peer_lost,
                place=best.place or other.place,
                timeout_seconds=best.timeout_seconds or other.timeout_seconds,
                absent_last_op=best.absent_last_op or other.absent_last_op,
                evidence=tuple(dict.fromkeys((*best.evidence, *other.evidence[:1]))),
            )
    return best


def _crew(job: Job, said: Transcript, parts: Sequence[Part]) -> Crew:
    endings: dict[int, Ending] = {p.rank: p.ending for p in job.processes if p.rank is not None}
    size = job.world_size or 0
    launched = [part for part in parts if part.said.has(lines.FAILED)]
    if len(launched) == 1 and all(end.rank in (None, end.local_rank) for end in job.exits):
        # One torchrun, on the first host. It accounts for each worker that had not already exited with status 0.
        launcher = launched[0].said
        stopped = {int(found["pid"]) for found in launcher.matches(lines.STOPPING)}
        running = len(stopped | {end.pid for end in job.exits if end.pid})
        highest = max(endings, default=0)
        # With no notice of a stop, the notices may have been cut, unless the ranks failed at once on a lost peer.
        lost_at_once = running > 1 and launcher.has(lines.PEER_LOST) and not launcher.has(lines.WORK, lines.GLOO_WAIT)
        if (stopped or lost_at_once) and launcher.has(lines.ROOT_CAUSE) and len(endings) <= running:
            size = size or max(running, highest + 1)
            gone = [rank for rank in range(min(size, highest + 1)) if rank not in endings]
            if len(endings) == running and len(gone) == 1 and sum(e.blamed_by_launcher for e in job.exits) == 1:
                endings[gone[0]] = "finished"
    closing = (lines.CLOSED, lines.PYTHON_ENDED)
    last_lines = {m.rank: m.evidence for line in closing for m, _ in said.find(line) if m.rank is not None}
    return Crew(range(size), endings, last_lines)


def _with_waits(processes: Sequence[Process], wait: Wait | None, alive: set[int], crew: Crew) -> tuple[Process, ...]:
    waiting = {*wait.waiting, *wait.indirect} if wait else set()
    seen = {process.rank for process in processes}
    unlisted = sorted(rank for rank in (waiting | alive | crew.endings.keys()) - seen if rank is not None and rank >= 0)
    everyone = [*processes, *(Process(rank, ending=crew.endings.get(rank, "unknown")) for rank in unlisted)]
    marked = [replace(process, waiting=True) if process.rank in waiting else process for process in everyone]
    return tuple(sorted(marked, key=lambda process: (process.rank is None, process.rank or 0)))

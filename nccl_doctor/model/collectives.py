"""Finds the hang and the mismatches that a job's logs, dumps and RAS statuses show together."""

import os
from collections.abc import Sequence
from dataclasses import replace

from nccl_doctor.domain import log_lines as lines
from nccl_doctor.domain.operations import WORLD
from nccl_doctor.facts.dumps import Dump
from nccl_doctor.facts.hang import UnreadDumps
from nccl_doctor.facts.job import Job
from nccl_doctor.model import ras
from nccl_doctor.model.attempts import Segment
from nccl_doctor.model.captures import Captures
from nccl_doctor.model.fold import best_hang, with_waiting
from nccl_doctor.model.history import History
from nccl_doctor.model.identity import RankTable
from nccl_doctor.model.mismatches import find_drift, find_mismatches
from nccl_doctor.model.traces import read_traces
from nccl_doctor.model.transcript import Transcript
from nccl_doctor.model.wait_graph import find_hang
from nccl_doctor.model.watchdog import read_desync_report, read_fingerprints, read_watchdog
from nccl_doctor.model.world import all_processes, read_world


def with_hang(
    job: Job, transcript: Transcript, segments: Sequence[Segment], table: RankTable, captures: Captures
) -> Job:
    """Adds who waits for whom. Each source numbers collectives in its own way, and so has its own history."""
    torch = History(sees_all_groups=False, snapshot=bool(captures.dumps) and all(map(_may_lag, captures.dumps)))
    for dump in captures.dumps:
        torch.add_dump(dump)
    read_watchdog(transcript, torch)
    printed = [status for segment in segments for status in ras.read_text(segment.transcript)]
    statuses = ras.ras_history([*captures.statuses, *printed])
    histories = [read_fingerprints(transcript), torch, read_desync_report(transcript)]
    if not job.finished:
        histories += [statuses, read_traces([trace for segment in segments for trace in segment.traces], table)]
    recorded = torch.members.get(WORLD) or statuses.members.get(WORLD) or ()
    job = replace(job, world_size=job.world_size or len(recorded) or None)
    world = read_world(job, transcript, segments)
    hang = best_hang([hang for history in histories if (hang := find_hang(history, world))])
    if hang and hang.snapshot and torch.snapshot and not (hang.absent or hang.circular):
        hang = None
    mismatches = next(filter(None, (tuple(find_mismatches(history)) for history in histories)), ())
    if hang and not (mismatches or hang.absent or hang.peer_lost or hang.circular):
        mismatches = tuple(find_drift(torch))
    processes = all_processes(job, world, (rank for history in histories for rank in history.alive if rank >= 0))
    return replace(
        job,
        waits=(hang,) if hang else (),
        mismatches=mismatches,
        ras_errors=ras.read_errors(transcript, captures.statuses),
        launched=ras.launched(statuses),
        unread_dumps=_unread_dumps(transcript, captures),
        connected=job.connected or any(seq > 1 for reached in torch.issued.values() for seq in reached.values()),
        finished=job.finished and hang is None,
        processes=with_waiting(processes, hang),
    )


def _may_lag(dump: Dump) -> bool:
    """nccl2 notices late that a call has ended. A dump under torch's own default name was written at a failure."""
    return dump.lags and "comm_lib_trace_rank_" not in dump.file


def _unread_dumps(transcript: Transcript, captures: Captures) -> UnreadDumps | None:
    written = transcript.matches(lines.DUMPED)
    if captures.dumps or not written:
        return None
    return UnreadDumps(next((os.path.dirname(line["path"]) for line in written if line["path"]), None))

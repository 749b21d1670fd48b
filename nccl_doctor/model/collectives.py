"""Finds the hang and the mismatches that a job's logs, dumps and RAS statuses show together."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from nccl_doctor.domain import log_lines as lines
from nccl_doctor.domain.operations import WORLD
from nccl_doctor.facts.dumps import Dump, RasStatus
from nccl_doctor.facts.hang import UnreadDumps
from nccl_doctor.facts.job import Ending, Job, Process
from nccl_doctor.model import ras
from nccl_doctor.model.attempts import Segment
from nccl_doctor.model.fold import best_hang, with_waiting
from nccl_doctor.model.history import History
from nccl_doctor.model.identity import RankTable
from nccl_doctor.model.mismatches import find_drift, find_mismatches
from nccl_doctor.model.traces import read_traces
from nccl_doctor.model.transcript import Transcript
from nccl_doctor.model.wait_graph import World, find_hang
from nccl_doctor.model.watchdog import read_desync_report, read_fingerprints, read_watchdog


@dataclass
class Captures:
    """The dumps and RAS statuses among the inputs."""

    dumps: list[Dump] = field(default_factory=list)
    statuses: list[RasStatus] = field(default_factory=list)

    @property
    def files(self) -> list[str]:
        return [dump.file for dump in self.dumps] + [status.file for status in self.statuses]

    @property
    def repeats_a_rank(self) -> bool:
        """Dumps of one rank in two folders come from two jobs."""
        folders: dict[int, str] = {}
        return any(folders.setdefault(d.rank, os.path.dirname(d.file)) != os.path.dirname(d.file) for d in self.dumps)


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
    world = _world(job, transcript, segments)
    hang = best_hang([hang for history in histories if (hang := find_hang(history, world))])
    if hang and hang.snapshot and torch.snapshot and not (hang.absent or hang.circular):
        hang = None
    mismatches = next(filter(None, (tuple(find_mismatches(history)) for history in histories)), ())
    if hang and not (mismatches or hang.absent or hang.peer_lost or hang.circular):
        mismatches = tuple(find_drift(torch))
    known = {rank for history in histories for rank in history.alive if rank >= 0} | world.endings.keys()
    unlisted = known.difference(process.rank for process in job.processes)
    processes = [*job.processes, *(Process(rank, ending=world.endings.get(rank, "unknown")) for rank in unlisted)]
    return replace(
        job,
        waits=(hang,) if hang else (),
        mismatches=mismatches,
        ras_errors=ras.read_errors(transcript, captures.statuses),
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


def _world(job: Job, transcript: Transcript, segments: Sequence[Segment]) -> World:
    """How many ranks there are and how they ended, with what torchrun's account of its workers adds."""
    endings: dict[int, Ending] = {p.rank: p.ending for p in job.processes if p.rank is not None}
    size = job.world_size or 0
    launched = [segment for segment in segments if segment.transcript.has(lines.FAILED)]
    if len(launched) == 1 and all(end.rank in (None, end.local_rank) for end in job.exits):
        # One torchrun, on the first host. It accounts for each worker that had not already exited with status 0.
        launcher = launched[0].transcript
        stopped = {int(found["pid"]) for found in launcher.matches(lines.STOPPING)}
        running = len(stopped | {end.pid for end in job.exits if end.pid})
        highest = max(endings, default=0)
        # A rank on the launcher's own host that only printed its start-up is not accounted for by that.
        here = {process.host for process in job.processes if process.ending != "unknown"}
        quiet = {p.rank for p in job.processes if p.ending == "unknown" and p.host and {p.host} == here}
        listed = endings.keys() - quiet
        # With no notice of a stop, the notices may have been cut, unless the ranks failed at once on a lost peer.
        lost_at_once = running > 1 and launcher.has(lines.PEER_LOST) and not launcher.has(lines.WORK, lines.GLOO_WAIT)
        if (stopped or lost_at_once) and launcher.has(lines.ROOT_CAUSE) and len(listed) <= running:
            size = size or max(running, highest + 1)
            gone = [rank for rank in range(min(size, highest + 1)) if rank not in listed]
            if len(listed) == running and len(gone) == 1 and sum(e.blamed_by_launcher for e in job.exits) == 1:
                endings[gone[0]] = "finished"
    closing = (lines.CLOSED, lines.PYTHON_ENDED)
    last_lines = {m.rank: m.evidence for line in closing for m, _ in transcript.find(line) if m.rank is not None}
    return World(range(size), endings, last_lines)

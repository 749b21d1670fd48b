"""Which ranks a job has, and how they ended."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import field

from nccl_doctor.domain import log_lines as lines
from nccl_doctor.facts.evidence import Evidence
from nccl_doctor.facts.job import Ending, Job, Process
from nccl_doctor.model.attempts import Segment
from nccl_doctor.model.transcript import Transcript
from nccl_doctor.records import read_only


@read_only
class World:
    """What is known of the job's ranks apart from their collectives."""

    ranks: Collection[int]
    """Empty when the input does not show how many there are."""
    endings: Mapping[int, Ending]
    last_lines: Mapping[int, Evidence] = field(default_factory=dict)


def read_world(job: Job, transcript: Transcript, segments: Sequence[Segment]) -> World:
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


def all_processes(job: Job, world: World, alive: Iterable[int] = ()) -> list[Process]:
    """The job's processes, and one for each further rank that is known to have ended or to be alive."""
    unlisted = {*alive, *world.endings}.difference(process.rank for process in job.processes)
    return [*job.processes, *(Process(rank, ending=world.endings.get(rank, "unknown")) for rank in unlisted)]

"""Puts the model of each job together."""

import os
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from nccl_doctor.domain import log_lines as lines
from nccl_doctor.domain.stock_advice import without_advice
from nccl_doctor.facts.job import Job
from nccl_doctor.facts.log import LogFile, Message
from nccl_doctor.model import hardware
from nccl_doctor.model.attempts import Segment, split_attempts
from nccl_doctor.model.captures import Captures
from nccl_doctor.model.ending import is_finished, last_chore, stopped_in_start_up
from nccl_doctor.model.exits import failed_host
from nccl_doctor.model.fold import with_waiting
from nccl_doctor.model.grouping import JobFiles, group_jobs, nearest_folder
from nccl_doctor.model.identity import identify
from nccl_doctor.model.stack import read_stack
from nccl_doctor.model.timeline import trace_processes
from nccl_doctor.model.transcript import Transcript
from nccl_doctor.model.world import all_processes, read_world


def build_jobs(logs: Sequence[LogFile], captures: Captures, one_job: bool = False) -> tuple[Job, ...]:
    """Returns each attempt of each job. What is learned about a message, such as its rank, is written into it."""
    groups = group_jobs([split_attempts(_cleaned(log)) for log in logs], one_job)
    return tuple(job for inputs in _assign_captures(groups, captures) for job in _build_attempts(*inputs))


def _cleaned(log: LogFile) -> LogFile:
    """Takes the stock advice out of the messages, and drops those that hold nothing else."""
    for message in log.messages:
        if "NCCL INFO" not in message.text:
            message.text = without_advice(message.text)
    return replace(log, messages=tuple(message for message in log.messages if message.text))


def _assign_captures(groups: Sequence[JobFiles], captures: Captures) -> Iterator[tuple[str | None, JobFiles, Captures]]:
    """Gives each job its name and its dumps. A dump belongs to the job in its folder, or the nearest above."""
    if len(groups) <= 1 and not captures.repeats_a_rank:
        if groups or captures.files:
            yield None, groups[0] if groups else JobFiles(), captures
        return
    by_folder: dict[str, Captures] = defaultdict(Captures)
    for dump in captures.dumps:
        by_folder[os.path.dirname(dump.file)].dumps.append(dump)
    for status in captures.statuses:
        by_folder[os.path.dirname(status.file)].statuses.append(status)
    owners: dict[str, list[JobFiles]] = defaultdict(list)
    for group in groups:
        owners[group.folder].append(group)
    shares: dict[JobFiles, Captures] = defaultdict(Captures)
    for folder, found in by_folder.items():
        nearest = owners.get(nearest_folder(folder, owners), [])
        if len(nearest) == 1 and nearest[0] not in shares:
            shares[nearest[0]] = found
        else:
            yield folder or ".", JobFiles(), found
    for group in groups:
        has_own_folder = len(owners) > 1 and len(owners[group.folder]) == 1 and group.folder
        yield group.folder if has_own_folder else group.name, group, shares[group]


def _build_attempts(name: str | None, group: JobFiles, captures: Captures) -> Iterator[Job]:
    attempts: dict[int, list[Segment]] = defaultdict(list)
    _align_runs(group.segments)
    for segment in group.segments:
        attempts[segment.attempt].append(segment)
    # Dumps are written when a job times out, and a later timeout overwrites them.
    timed_out = [segment.attempt for segment in group.segments if segment.transcript.has(lines.WORK)]
    dumped = max(timed_out or attempts, default=0)
    for number in sorted({*attempts, dumped}):
        job = _build(attempts[number], captures if number == dumped else Captures())
        restarted = number < max(attempts)
        given_up = any(segment.ends_run for segment in attempts[number])
        yield replace(job, name=name, attempt=number, restarted=restarted, earlier_run=restarted and given_up)


def _align_runs(segments: Sequence[Segment]) -> None:
    """A job's files may show different numbers of runs, but they all end with its last."""
    if not any(segment.is_replaced for segment in segments):
        return
    lasts = {segment.file: segment.attempt for segment in segments}
    for segment in segments:
        segment.attempt += max(lasts.values()) - lasts[segment.file]


def _build(segments: Sequence[Segment], captures: Captures) -> Job:
    table = identify(segments)
    _drop_copies(segments)
    processes = trace_processes(segments, table)
    transcript = segments[0].transcript if len(segments) == 1 else Transcript(r for s in segments for r in s.transcript)
    hosts = hardware.read_hosts(transcript)
    nodes, machines, multi_node = hardware.count_machines(transcript, hosts, table)
    versions = transcript.matches(lines.VERSION)
    banner = next((line for line in versions if line["cuda"]), None)
    named_versions = [line["nccl"] for line in versions] + [dump.nccl_version for dump in captures.dumps]
    job = Job(
        files=(*(segment.file for segment in segments), *captures.files),
        world_size=table.world_size,
        machines=machines,
        multi_node=multi_node,
        nodes=nodes,
        hosts=hosts,
        processes=processes,
        gpus=hardware.read_gpus(transcript, table),
        transports=hardware.read_transports(transcript),
        settings=hardware.read_settings(transcript),
        nccl_version=banner["nccl"] if banner else next(filter(None, named_versions), None),
        cuda_version=banner["cuda"] if banner else None,
        torch_version=next((line["version"] for line in transcript.matches(lines.TORCH_VERSION)), None),
        stack=read_stack(transcript.messages),
        exits=tuple(table.exits),
        task_hosts=tuple(dict.fromkeys(end["host"] for end in transcript.matches(lines.TASK_EXIT))),
        failed_host=failed_host(transcript),
        connected=any(init["step"] == "COMPLETE" for _, init in table.inits),
        messages=tuple(transcript.messages),
    )
    job = replace(job, finished=is_finished(job, segments))
    job = replace(job, stops_in=stopped_in_start_up(job, segments), chore=last_chore(segments))
    if any(message.count > 1 and message.is_relayed for message, _ in transcript.find(lines.WORK)):
        # Ray prints one worker's line for several, so the ranks that show no timeout cannot be counted off.
        job = replace(job, world_size=None)
    if captures.files or transcript.has(*lines.OF_COLLECTIVES) or any(segment.traces for segment in segments):
        from nccl_doctor.model.collectives import with_hang  # Most failures are no hangs, and this is much to import.

        return with_hang(job, transcript, segments, table, captures)
    processes = with_waiting(all_processes(job, read_world(job, transcript, segments)), None)
    return replace(job, world_size=job.world_size or None, processes=processes)


def _drop_copies(segments: Sequence[Segment]) -> None:
    """Keeps one of each line that two files hold, as with `--tee` and `--log-dir`."""
    if len(segments) < 2:
        return
    homes: dict[Hashable, tuple[str, int | None]] = {}

    def is_original(message: Message) -> bool:
        who = message.rank if message.pid is None else (message.host, message.pid)
        if message.rank is None and message.pid is None:
            return True
        # Two machines with one name and one pid say the same things, but as different ranks.
        file, rank = homes.setdefault((who, message.time, message.text), (message.file, message.rank))
        return file == message.file or (None not in (rank, message.rank) and rank != message.rank)

    for segment in sorted(segments, key=lambda segment: len(segment.file)):
        segment.transcript = Transcript(row for row in segment.transcript if is_original(row[0]))

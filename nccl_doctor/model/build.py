"""Puts the model of each job together."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from nccl_doctor.facts.job import Job
from nccl_doctor.facts.log import LogFile, Message
from nccl_doctor.model import hardware, lines
from nccl_doctor.model.advice import without_advice
from nccl_doctor.model.attempts import Part, split_attempts
from nccl_doctor.model.collectives import Captures, examine
from nccl_doctor.model.course import follow
from nccl_doctor.model.grouping import Group, group_jobs, nearest_folder
from nccl_doctor.model.identity import identify, is_fatal
from nccl_doctor.model.transcript import Transcript


@dataclass
class _Attempt:
    parts: list[Part] = field(default_factory=list)
    captures: Captures = field(default_factory=Captures)


def build_jobs(logs: Sequence[LogFile], captures: Captures, one_job: bool = False) -> tuple[Job, ...]:
    groups = group_jobs([split_attempts(_cleaned(log)) for log in logs], one_job)
    return tuple(job for name, group, own in _share_out(groups, captures) for job in _build_attempts(name, group, own))


def _cleaned(log: LogFile) -> LogFile:
    messages = []
    for message in log.messages:
        text = message.text if "NCCL INFO" in message.text else without_advice(message.text)
        if text:
            messages.append(message if text is message.text else replace(message, text=text))
    return replace(log, messages=tuple(messages))


def _share_out(groups: Sequence[Group], captures: Captures) -> Iterator[tuple[str | None, Group, Captures]]:
    """Among several jobs, a dump belongs to the one in its folder or the nearest above."""
    by_folder = captures.by_folder()
    if len(groups) <= 1 and not captures.repeats_a_rank:
        if groups or by_folder:
            yield None, groups[0] if groups else Group(), captures
        return
    owners: dict[str, list[Group]] = defaultdict(list)
    for group in groups:
        owners[group.folder].append(group)
    shares: dict[int, Captures] = defaultdict(Captures)
    for folder, found in by_folder.items():
        nearest = owners.get(nearest_folder(folder, owners), [])
        if len(nearest) == 1 and id(nearest[0]) not in shares:
            shares[id(nearest[0])] = found
        else:
            yield folder or ".", Group(), found
    for group in groups:
        has_own_folder = len(owners) > 1 and len(owners[group.folder]) == 1 and group.folder
        yield group.folder if has_own_folder else group.name, group, shares[id(group)]


def _build_attempts(name: str | None, group: Group, captures: Captures) -> Iterator[Job]:
    attempts: dict[int, _Attempt] = defaultdict(_Attempt)
    for part in group.parts:
        attempts[part.attempt].parts.append(part)
    # Dumps are written when a job times out, and a later timeout overwrites them.
    timed_out = [n for n, attempt in attempts.items() if any(p.said.has(lines.WORK) for p in attempt.parts)]
    attempts[max(timed_out or attempts, default=0)].captures = captures
    for number in sorted(attempts):
        yield replace(_build(attempts[number]), name=name, attempt=number, restarted=number < max(attempts))


def _build(attempt: _Attempt) -> Job:
    parts, captures = attempt.parts, attempt.captures
    roster = identify(parts)
    _drop_copies(parts)
    processes = follow(parts, roster)
    said = Transcript.joined([part.said for part in parts])
    hosts = hardware.read_hosts(said)
    nodes, machines, multi_node = hardware.count_machines(said, hosts, roster)
    versions = said.matches(lines.VERSION)
    banner = next((line for line in versions if line["cuda"]), None)
    named_versions = [line["nccl"] for line in versions] + [dump.nccl_version for dump in captures.dumps]
    job = Job(
        files=(*(part.file for part in parts), *captures.files),
        world_size=roster.world_size,
        machines=machines,
        multi_node=multi_node,
        nodes=nodes,
        hosts=hosts,
        processes=processes,
        gpus=hardware.read_gpus(said, roster),
        transports=hardware.read_transports(said),
        settings=hardware.read_settings(said),
        nccl_version=banner["nccl"] if banner else next(filter(None, named_versions), None),
        cuda_version=banner["cuda"] if banner else None,
        torch_version=next((line["version"] for line in said.matches(lines.TORCH_VERSION)), None),
        exits=tuple(roster.exits),
        connected=any(init["step"] == "COMPLETE" for _, init in roster.inits),
        messages=tuple(said.messages),
    )
    job = replace(job, finished=_is_finished(job, said))
    return examine(job, said, parts, roster, captures)


def _drop_copies(parts: Sequence[Part]) -> None:
    """`--tee` and `--log-dir` write each line twice."""
    if len(parts) < 2:
        return
    homes: dict[Hashable, tuple[str, int | None]] = {}

    def is_original(message: Message) -> bool:
        who = message.rank if message.pid is None else (message.host, message.pid)
        anonymous = message.rank is None and message.pid is None
        if anonymous:
            return True
        # Two machines with one name and one pid say the same things, but as different ranks.
        file, rank = homes.setdefault((who, message.time, message.text), (message.file, message.rank))
        return file == message.file or (None not in (rank, message.rank) and rank != message.rank)

    for part in sorted(parts, key=lambda part: len(part.file)):
        part.said = part.said.only(is_original)


def _is_finished(job: Job, said: Transcript) -> bool:
    if job.exits or any(process.ending in ("exception", "aborted") for process in job.processes):
        return False
    if said.has(lines.SUCCESS):
        return True
    # A traceback without a rank also runs the handlers that close communicators.
    raised = any(map(is_fatal, job.messages))
    return bool(job.processes) and not raised and all(process.ending == "finished" for process in job.processes)

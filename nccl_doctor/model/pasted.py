"""Folds pasted outputs into the jobs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.job import Job
from nccl_doctor.model.fold import best_hang, with_waiting

if TYPE_CHECKING:
    from nccl_doctor.facts.outputs import Benchmark, StackDump


def with_outputs(jobs: Sequence[Job], benchmarks: Sequence[Benchmark], stacks: Sequence[StackDump]) -> tuple[Job, ...]:
    """Gives each output to the last attempt in its file. One in a file of its own goes to the last job."""
    jobs = list(jobs) or ([Job()] if benchmarks or stacks else [])
    owners = {file: index for index, job in enumerate(jobs) for file in job.files}
    for index, job in enumerate(jobs):
        runs = tuple(run for run in benchmarks if owners.get(run.evidence[0].file, len(jobs) - 1) == index)
        dumps = [dump for dump in stacks if owners.get(dump.lines[0].file, len(jobs) - 1) == index]
        files = tuple(dict.fromkeys([*job.files, *(run.evidence[0].file for run in runs)]))
        job = replace(job, benchmarks=runs, files=files)
        jobs[index] = _with_stacks(job, dumps) if dumps and not job.finished else job
    return tuple(jobs)


def _with_stacks(job: Job, dumps: Sequence[StackDump]) -> Job:
    """Stacks add the places to a hang that the log shows, unless the log blames other ranks."""
    from nccl_doctor.model.stack_dumps import dumped_hang

    dumped = dumped_hang(dumps)
    if dumped is None:
        return job
    hang = best_hang([*job.waits, dumped]) or dumped
    has_odd_one = len({location.waits for location in dumped.locations}) > 1
    if has_odd_one and not hang.locations and hang.absent in ((), dumped.absent) and not hang.peer_lost:
        hang = replace(hang, from_stacks=True, locations=dumped.locations, absent_pid=dumped.absent_pid)
    return replace(job, waits=(hang,), processes=with_waiting(job.processes, hang))


def has_doubtful_benchmark(facts: Facts) -> bool:
    """Whether a run of nccl-tests falls short of showing that the links are right and fast."""
    runs = [run for job in facts.jobs for run in job.benchmarks]
    if not runs:
        return False
    from nccl_doctor.model.benchmarks import is_healthy

    return not all(map(is_healthy, runs))


def shows_a_run(facts: Facts) -> bool:
    """Whether the text around the pasted outputs is the log of a job, and not just a command or a question."""
    return any(machine.pasted_in_log for machine in facts.machines) or any(map(_has_run, facts.jobs))


def _has_run(job: Job) -> bool:
    has_errors = any(message.exception or message.level == "error" for message in job.messages)
    return bool(job.processes or job.exits or job.hang or job.finished or has_errors)

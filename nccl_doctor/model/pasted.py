"""Folds pasted outputs into the jobs, and says what follows from a machine that is known only from a paste."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from nccl_doctor.domain import gpus as models
from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.evidence import Evidence
from nccl_doctor.facts.hang import Hang
from nccl_doctor.facts.job import Job
from nccl_doctor.facts.machine import Gpu, Machine, RdmaPort
from nccl_doctor.facts.outputs import Benchmark, StackDump
from nccl_doctor.model.fold import best_hang, with_waiting
from nccl_doctor.model.stack_dumps import dumped_hang


def with_outputs(jobs: Sequence[Job], benchmarks: Sequence[Benchmark], stacks: Sequence[StackDump]) -> tuple[Job, ...]:
    """Gives each output to the last attempt in its file. One in a file of its own goes to the last job."""
    jobs = list(jobs) or ([Job()] if benchmarks or stacks else [])
    owners = {file: index for index, job in enumerate(jobs) for file in job.files}
    for index, job in enumerate(jobs):
        runs = tuple(run for run in benchmarks if owners.get(run.evidence[0].file, len(jobs) - 1) == index)
        dumps = [dump for dump in stacks if owners.get(dump.lines[0].file, len(jobs) - 1) == index]
        files = tuple(dict.fromkeys([*job.files, *(run.evidence[0].file for run in runs)]))
        job = replace(job, benchmarks=runs, files=files)
        hang = None if job.finished else dumped_hang(dumps)
        jobs[index] = _with_hang(job, hang) if hang else job
    return tuple(jobs)


def _with_hang(job: Job, dumped: Hang) -> Job:
    """Stacks add the places to a hang that the log shows, unless the log blames other ranks."""
    hang = best_hang([*job.waits, dumped]) or dumped
    has_odd_one = len({location.waits for location in dumped.locations}) > 1
    if has_odd_one and not hang.locations and hang.absent in ((), dumped.absent) and not hang.peer_lost:
        hang = replace(hang, from_stacks=True, locations=dumped.locations, absent_pid=dumped.absent_pid)
    return replace(job, waits=(hang,), processes=with_waiting(job.processes, hang))


def shows_a_run(facts: Facts) -> bool:
    """Whether the text around the pasted outputs is the log of a job, and not just a command or a question."""
    return any(machine.pasted_in_log for machine in facts.machines) or any(map(_has_run, facts.jobs))


def _has_run(job: Job) -> bool:
    has_errors = any(message.exception or message.level == "error" for message in job.messages)
    return bool(job.processes or job.exits or job.hang or job.finished or has_errors)


def cited_lines(subjects: Iterable[object]) -> tuple[Evidence, ...]:
    """The pasted lines that a finding about these subjects rests on: a GPU's or a port's, or else the machine's."""
    records = [subject for subject in subjects if isinstance(subject, Gpu | RdmaPort | Machine)]
    parts = tuple(record.pasted for record in records if not isinstance(record, Machine) and record.pasted)
    machines = (record for record in records if isinstance(record, Machine))
    return parts or tuple(replace(line, note=None) for machine in machines for line in machine.pasted)


def on_nvlink_board(gpu: Gpu) -> bool:
    """The model always has NVLink."""
    return models.is_on_nvlink_board(gpu.name)


def first_cuda(gpu: Gpu) -> str | None:
    """The first CUDA release that can compile for it; None for generations before Ampere."""
    return models.first_cuda(gpu.capability or "")


def odd_ports(machine: Machine) -> tuple[RdmaPort, ...]:
    """The ports that are down, or alone in being slower, while most adapters of their model and link layer are well.

    The spare port of a card whose other port works is not one of them.
    """
    active = [port for port in machine.rdma if port.state == "ACTIVE"]
    odd = []
    for port in machine.rdma:
        like = [other for other in machine.rdma if (other.model, other.link_layer) == (port.model, port.link_layer)]
        working = [other for other in like if other in active and other is not port]
        if any(
            other is not port and (other.device == port.device or other.card == (port.card or "")) for other in active
        ):
            continue
        is_down = port.state == "DOWN" and len(working) > max(len(like) / 2, 1)
        is_slow = port in active and len(working) >= 3 and all(0 < (port.rate or 0) < (o.rate or 0) for o in working)
        if is_down or is_slow:
            odd.append(port)
    return tuple(odd)


FIELDS = {Gpu: (on_nvlink_board, first_cuda), Machine: (odd_ports,)}

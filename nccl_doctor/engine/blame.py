"""Decides whom a finding blames: one rank, one host, or nobody because it struck them all."""

from collections.abc import Sequence

from nccl_doctor.engine.functions import rank_numbers
from nccl_doctor.engine.match import Match, values
from nccl_doctor.facts.job import Job
from nccl_doctor.model.errors import ranks_that_raised


def blame(matches: Sequence[Match], host_fault: bool) -> tuple[tuple[int, ...], tuple[str, ...]]:
    """Returns the ranks and the hosts to blame."""
    job = matches[0].job
    ranks = rank_numbers(values(matches, "blame"))
    hosts = {host for host in values(matches, "hosts") if host and isinstance(host, str)}
    if job is None:
        return ranks, tuple(sorted(hosts))
    messages = [match.hit.message for match in matches if match.hit]
    printed = not {message.rank for message in messages}.isdisjoint(ranks)
    if not ranks and matches[0].case.blame == "log.rank":
        ranks, printed = ranks_that_raised(job, messages), True
    printers = {message.host for message in messages}
    if _is_everyone(ranks, job, printed):
        ranks = ()
    if not any(match.case.hosts for match in matches):
        blamed = set(ranks)
        hosts = {process.host for process in job.processes if process.rank in blamed and process.host}
        if not hosts and host_fault and printers and matches[0].case.role == "cause":
            hosts = _lone_host(printers, job)
    if printers and len(hosts) > 1 and len(hosts) >= max(len(job.hosts), len(job.task_hosts), job.machines or 0):
        hosts = set()
    return ranks, tuple(sorted(hosts))


def _is_everyone(ranks: Sequence[int], job: Job, printed: bool) -> bool:
    """A launcher stops the slower ranks before they get to print the same error, so there most of them are enough."""
    if job.world_size and len(ranks) >= job.world_size:
        return True
    size = job.world_size or max([*ranks, *(process.rank or 0 for process in job.processes)], default=0) + 1
    return printed and len(ranks) > 1 and 2 * len(ranks) > size


def _lone_host(printers: set[str | None], job: Job) -> set[str]:
    """The host on which an error was printed, if it is only one of the job's."""
    if printers == {None}:
        return {job.failed_host} if job.failed_host else set()
    named = {host for host in printers if host}
    return named if len(printers) == 1 and max(len(job.hosts), len(job.task_hosts)) > 1 else set()

"""Folds what the watches and the probe saw into the jobs that the logs show, so that rules see one picture."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.job import Job, Process

if TYPE_CHECKING:
    from nccl_doctor.facts.hang import Hang


def fold(facts: Facts) -> Facts:
    """Gives each job its one hang and its pace. Folding again changes nothing, so a saved report can be folded."""
    facts = _with_hangs(facts)
    if facts.timings:
        from nccl_doctor.model.pace import with_paces

        facts = replace(facts, jobs=with_paces(facts.jobs, facts.timings), timings=())
    return facts


def _with_hangs(facts: Facts) -> Facts:
    jobs = [replace(job, hang=_logged_hang(job) or job.hang) for job in facts.jobs]
    if len(facts.machines) == 1 and any(job.benchmarks for job in jobs):
        from nccl_doctor.model.benchmarks import on_machine

        jobs = [replace(j, benchmarks=tuple(on_machine(run, facts.machines[0]) for run in j.benchmarks)) for j in jobs]
    if not (facts.watches or facts.probe):
        return replace(facts, jobs=tuple(jobs))
    # Watches and the probe concern the last attempt, if the logs are of one job.
    logged = jobs.pop() if len({job.name for job in jobs}) == 1 else Job()
    attempt = max((process.attempt for watch in facts.watches for process in watch.ranks), default=0)
    if logged.exits and logged.attempt < attempt:  # torchrun restarts quietly, and the new attempt may be quiet too.
        jobs.append(replace(logged, restarted=True))
        logged = Job(logged.name, attempt, stack=logged.stack)
    job = _with_live_sources(logged, facts)
    if job != Job() or len(jobs) < len(facts.jobs):
        jobs.append(job)
    if facts.scripts and any(watch.checked_script for watch in facts.watches):
        from nccl_doctor.model.watch_reasons import agreeing

        facts = replace(facts, scripts=tuple(agreeing(script, job.hang) for script in facts.scripts))
    return replace(facts, jobs=tuple(jobs))


def _logged_hang(job: Job) -> Hang | None:
    if not (job.waits or job.mismatches):
        return None
    from nccl_doctor.facts.hang import Hang

    mismatch = max(job.mismatches, key=lambda mismatch: mismatch.proven, default=None)
    return replace(next(iter(job.waits), Hang()), mismatch=mismatch)


def _with_live_sources(job: Job, facts: Facts) -> Job:
    saved_processes = job.processes if job.from_report else ()
    views = [job.hang] if job.hang and job.hang.source == "log" else []
    if facts.probe and facts.probe.baseline:
        from nccl_doctor.model.benchmarks import probed_benchmark
        from nccl_doctor.model.probed import probed_hang

        views += filter(None, [probed_hang(facts.probe.baseline)])
        if measured := probed_benchmark(facts.probe, facts.machines):
            job = replace(job, benchmarks=(*(run for run in job.benchmarks if run.tool != "probe"), measured))
    if facts.watches:
        from nccl_doctor.model.watched import watched_hangs, watched_processes

        watched = watched_hangs(facts.watches, facts.scripts, job.launched)
        pauses = tuple(hang for hang in watched if hang.outcome in ("recovered", "restarted"))
        timed_out = any(view.timeout_seconds for view in views)
        # Ranks that other sources show waiting, as on a host that nobody watches, make a hang of a stall.
        current = (hang for hang in watched if hang not in pauses and not (views and hang.kind == "stall"))
        views += [replace(hang, timed_out=hang.timed_out or timed_out) for hang in current]
        sizes = (process.world_size for watch in facts.watches for process in watch.ranks)
        job = replace(
            job,
            watched=tuple(watched),
            pauses=pauses,
            world_size=job.world_size or next(filter(None, sizes), None),
            processes=_joined(job.processes, watched_processes(facts.watches)),
        )
    hang = best_hang(views)
    if saved_processes:
        return replace(job, hang=hang, processes=saved_processes)
    return replace(job, hang=hang, processes=with_waiting(job.processes, hang if hang and hang.fatal else None))


def _joined(logged: Sequence[Process], watched: Sequence[Process]) -> tuple[Process, ...]:
    """The log knows what the launcher did to a process. The watch knows best whether it finished."""
    by_rank = {process.rank: process for process in watched}
    for process in logged:
        if seen := by_rank.get(process.rank):
            ending = seen.ending if process.ending == "unknown" or seen.ending == "finished" else process.ending
            by_rank[process.rank] = replace(process, host=process.host or seen.host, ending=ending)
    return (*by_rank.values(), *(process for process in logged if process.rank not in by_rank))


def with_waiting(processes: Sequence[Process], hang: Hang | None) -> tuple[Process, ...]:
    """The processes in the order of their ranks, with those that wait marked, and added if they were not listed."""
    waiting = {*hang.waiting, *hang.indirect} if hang else set()
    everyone = [*processes, *map(Process, waiting.difference(process.rank for process in processes))]
    marked = [replace(process, waiting=True) if process.rank in waiting else process for process in everyone]
    return tuple(sorted(marked, key=lambda process: (process.rank is None, process.rank or 0)))


def best_hang(views: Sequence[Hang]) -> Hang | None:
    """Of several views of one hang, the one that decides most, with what the others add if they agree."""
    if not views:
        return None
    views = [view for view in views if not any(_sees_further(other, view) for other in views)]
    # A moment's counts cannot overrule a timeout in which every rank had issued the collective.
    lasting = [view for view in views if not view.snapshot]
    best = max(lasting if any(view.everyone_waits and view.fatal for view in lasting) else views, key=_strength)
    for other in views:
        if other.mismatch and not best.mismatch and (other.mismatch.proven or not best.absent):
            best = replace(best, mismatch=other.mismatch)
        if other is not best and other.absent in (best.absent, ()):
            best = _completed(best, other)
    return best


def _sees_further(hang: Hang, other: Hang) -> bool:
    """Whether `hang` shows that some of the ranks which `other` blames wait themselves. RAS counts no receives."""
    cleared = set(other.absent) - set(hang.absent)
    return hang.fatal and set() < set(hang.absent) < set(other.absent) and cleared <= {*hang.waiting, *hang.indirect}


def _strength(hang: Hang) -> tuple[bool, ...]:
    names_a_cause = bool(hang.absent or hang.circular or (hang.mismatch and hang.source != "log"))
    is_proven = hang.absent_are_alive and not hang.snapshot
    return hang.fatal, names_a_cause, hang.source != "log", is_proven, not hang.snapshot


def _completed(hang: Hang, other: Hang) -> Hang:
    agrees = bool(hang.absent) and other.absent == hang.absent
    proves_it = agrees and other.absent_are_alive and not other.snapshot and not hang.absent_finished
    return replace(
        hang,
        waiting=hang.waiting or other.waiting,
        op=hang.op or other.op,
        place=hang.place or other.place,
        absent_are_alive=hang.absent_are_alive or (proves_it and not hang.absent_died),
        absent_last_op=hang.absent_last_op or other.absent_last_op,
        snapshot=hang.snapshot and (other.snapshot or not other.absent),
        peer_lost=hang.peer_lost or (other.peer_lost and other.source == hang.source),
        timeout_seconds=hang.timeout_seconds or other.timeout_seconds,
        evidence=tuple(dict.fromkeys((*hang.evidence, *other.evidence[:1]))),
    )

"""Runs this doctor's share of a trial, until it passes, fails or reaches its deadline."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from nccl_doctor.facts.machine import Machine
from nccl_doctor.facts.probe import STAGES, Experiment
from nccl_doctor.sources.probe.progress import ProgressPrinter
from nccl_doctor.sources.probe.ranks import DYING_SECONDS, Guard, RankProcess
from nccl_doctor.sources.probe.settings import diagnostics, rank_environment, standing_changes
from nccl_doctor.sources.probe.trial import Engine, RankReport, Trial, summarise

_POLL_SECONDS = 0.005
_GRACE_SECONDS = 1.0

Exchange = Callable[[Path, bool], bool]
"""Carries the ticket, a file that tells how to reach rank 0, between hosts, and shares whether any rank has failed."""


class TrialRunner:
    """A context manager. A trial's ranks live until the next trial: a peer elsewhere may still be reading its log."""

    def __init__(self, python: str, progress: ProgressPrinter, member: int = 0, machine: Machine | None = None) -> None:
        self._python, self.progress, self._member, self.machine = python, progress, member, machine or Machine()
        self._processes: list[RankProcess] = []
        self._trials = 0
        self.survivors: list[int] = []  # The pids that would not die.
        self.log = ""  # The baseline's output, with each line labelled as torch labels it.

    def __enter__(self) -> "TrialRunner":
        self._guard = Guard()
        return self

    def __exit__(self, *exception: object) -> None:
        try:
            self.end_ranks()
        finally:
            self._guard.close()

    def warm_up(self, engine: Engine, count: int) -> None:
        """Start the first trial's first ranks ahead of it."""
        for number in range(count):
            self._spawn(engine, number, os.environ)

    def _spawn(self, engine: Engine, number: int, environ: Mapping[str, str]) -> RankProcess:
        self._processes.append(RankProcess(self._python, engine, number, environ))
        self._guard.watch([process.group for process in self._processes])
        return self._processes[-1]

    def end_ranks(self) -> None:
        for process in self._processes:
            process.kill()
        deadline = time.monotonic() + DYING_SECONDS
        self.survivors += [process.group for process in self._processes if not process.reap(deadline)]
        self._processes = []
        self._guard.watch([])

    def run(self, trials: Sequence[Trial]) -> list[Experiment]:
        """Run trials whose ranks are all this doctor's."""
        return [self.conclude(trial, time.monotonic(), self.perform(trial)) for trial in trials]

    def conclude(self, trial: Trial, started: float, reports: Sequence[RankReport]) -> Experiment:
        if trial.purpose == "baseline":
            lines = ((rank, line) for rank, report in enumerate(reports) for line in report.log.split("\n"))
            self.log = "".join(f"[rank{rank}]: {line}\n" for rank, line in lines if line.strip())
        experiment = summarise(trial, reports, time.monotonic() - started)
        self.progress.result(trial, experiment)
        return experiment

    def perform(self, trial: Trial, master: str | None = None, exchange: Exchange | None = None) -> list[RankReport]:
        """Run this doctor's ranks. If others run the rest, `master` is the address of rank 0."""
        if self._trials or any(p.engine != trial.engine or p.rank >= len(trial.ranks) for p in self._processes):
            self.end_ranks()
        self._trials += 1
        ticket, started = self._guard.folder / f"ticket-{self._trials}", time.monotonic()
        deadline, failed = started + trial.timeout, False
        self._start(trial, ticket, master)
        while time.monotonic() < deadline:
            outcomes = [process.poll() for process in self._processes]
            stage = min((process.stage for process in self._processes), key=STAGES.index)
            self.progress.stage(trial, stage, time.monotonic() - started)
            failure = any(outcome not in (None, "ok") for outcome in outcomes)
            if (exchange(ticket, failure) if exchange else failure) and not failed:
                # The others often run into the same fault a moment later, and say so.
                deadline, failed = min(deadline, time.monotonic() + _GRACE_SECONDS), True
            if None not in outcomes:
                break
            time.sleep(_POLL_SECONDS)
        return [p.report(trial.ranks[p.rank], "waiting" if failed else "hung") for p in self._processes]

    def _start(self, trial: Trial, ticket: Path, master: str | None) -> None:
        checks = diagnostics(self.machine, trial.ranks) if trial.purpose == "baseline" else ()
        changes = (*standing_changes(self.machine, trial.ranks), *checks, *trial.changes)
        warm = {process.rank: process for process in self._processes}
        request = {
            "size": len(trial.ranks),
            "bytes": trial.message_bytes,
            "measure": trial.purpose not in ("repeat", "search"),
            "library": self.machine.stack.nccl_path,
            "ticket": str(ticket),
            "master": master,
        }
        for number, placement in enumerate(trial.ranks):
            if placement.member == self._member:
                environ = rank_environment(os.environ, self.machine, changes, placement.interface, number)
                process = warm.get(number) or self._spawn(trial.engine, number, environ)
                process.begin({**request, "rank": number, "device": placement.gpu}, environ)

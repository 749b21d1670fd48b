"""Runs this doctor's share of a trial, until it passes, fails or reaches its deadline."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from nccl_doctor.facts.machine import Machine
from nccl_doctor.facts.probe import STAGES, Experiment
from nccl_doctor.sources.probe.progress import Narrator
from nccl_doctor.sources.probe.ranks import Guard, Rank, end_all
from nccl_doctor.sources.probe.settings import rank_environment, standing_changes
from nccl_doctor.sources.probe.trial import Engine, RankReport, Trial, summarise

_POLL_SECONDS = 0.005
_GRACE_SECONDS = 1.0


class Relay(Protocol):
    """The tie to the doctors that run the other ranks."""

    master: str | None
    """The address of rank 0."""

    def exchange(self, ticket: Path, failed: bool) -> bool:
        """Carry rank 0's ticket to or from this file, and tell of a failure. Returns whether any rank failed."""


class Bench:
    """A context manager. A trial's ranks live until the next trial: a peer elsewhere may still be reading its log."""

    def __init__(self, python: str, narrator: Narrator, member: int = 0) -> None:
        self._python, self._narrator, self._member = python, narrator, member
        self.machine = Machine()
        self._ranks: list[Rank] = []
        self._trials = 0
        self.survivors: list[int] = []
        self.baseline_logs: list[str] = []

    def __enter__(self) -> Bench:
        self._guard = Guard()
        return self

    def __exit__(self, *exception: object) -> None:
        try:
            self.clear()
        finally:
            self._guard.close()

    def warm_up(self, engine: Engine, count: int) -> None:
        """Start the first trial's first ranks ahead of it."""
        for number in range(count):
            self._spawn(engine, number, os.environ)

    def _spawn(self, engine: Engine, number: int, environ: Mapping[str, str]) -> Rank:
        self._ranks.append(Rank(self._python, engine, number, environ))
        self._guard.watch([rank.group for rank in self._ranks])
        return self._ranks[-1]

    def clear(self) -> None:
        self.survivors += end_all(self._ranks)
        self._ranks = []
        self._guard.watch([])

    def run(self, trials: Sequence[Trial]) -> list[Experiment]:
        """The runner for trials whose ranks are all this doctor's."""
        experiments = []
        for trial in trials:
            started = time.monotonic()
            experiments.append(self.conclude(trial, self.perform(trial), started))
        return experiments

    def conclude(self, trial: Trial, reports: Sequence[RankReport], started: float) -> Experiment:
        if trial.purpose == "baseline":
            self.baseline_logs = [report.log for report in reports]
        experiment = summarise(trial, reports, time.monotonic() - started)
        self._narrator.result(trial, experiment)
        return experiment

    def perform(self, trial: Trial, relay: Relay | None = None) -> list[RankReport]:
        if self._trials or any(rank.engine != trial.engine or rank.rank >= len(trial.seats) for rank in self._ranks):
            self.clear()
        self._trials += 1
        ticket = self._guard.folder / f"ticket-{self._trials}"
        deadline, failed = time.monotonic() + trial.timeout, False
        self._start(trial, ticket, relay)
        while time.monotonic() < deadline:
            outcomes = [rank.poll() for rank in self._ranks]
            self._narrator.stage(trial, min((rank.stage for rank in self._ranks), key=STAGES.index))
            failure = any(outcome not in (None, "ok") for outcome in outcomes)
            if (relay.exchange(ticket, failure) if relay else failure) and not failed:
                # The others often run into the same fault a moment later, and say so.
                deadline, failed = min(deadline, time.monotonic() + _GRACE_SECONDS), True
            if None not in outcomes:
                break
            time.sleep(_POLL_SECONDS)
        return [rank.report(trial.seats[rank.rank], "waiting" if failed else "hung") for rank in self._ranks]

    def _start(self, trial: Trial, ticket: Path, relay: Relay | None) -> None:
        changes = (*standing_changes(self.machine, trial.seats), *trial.changes)
        warm = {rank.rank: rank for rank in self._ranks}
        for number, seat in enumerate(trial.seats):
            if seat.member != self._member:
                continue
            request = {
                "rank": number,
                "size": len(trial.seats),
                "device": seat.gpu,
                "bytes": trial.message_bytes,
                "measure": trial.purpose not in ("repeat", "search"),
                "library": self.machine.stack.nccl_path,
                "ticket": str(ticket),
                "master": relay.master if relay else None,
            }
            environ = rank_environment(os.environ, self.machine, changes, seat, number)
            (warm.get(number) or self._spawn(trial.engine, number, environ)).begin(request, environ)

"""Finds the smallest change that makes a failed all_reduce pass. No I/O: a runner does the experiments."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from nccl_doctor.facts.probe import STAGES, Change, Experiment, Purpose
from nccl_doctor.sources.probe.trial import Engine, Runner, Trial

_SHORTEST_DEADLINE = 15.0
_MOST_HANGS = 10


@dataclass(frozen=True)
class Candidates:
    changes: tuple[Change, ...] = ()
    """The mildest first. They can all be made together; of two for one variable, the first then counts."""
    alternatives: tuple[Change, ...] = ()
    """Further values for a variable of `changes`; only tried alone."""


@dataclass
class Findings:
    experiments: list[Experiment] = field(default_factory=list)
    remedy: tuple[Change, ...] = ()
    intermittent: bool = False


def deadline_after(baseline: Experiment) -> float:
    """The baseline shows how long this machine needs, so a later hang need not cost the whole timeout."""
    progress = max(rank.seconds for rank in baseline.ranks)
    needed = 3 * (progress if baseline.outcome == "hung" else max(progress, baseline.seconds)) + 5
    return round(min(baseline.timeout, max(_SHORTEST_DEADLINE, needed)), 1)


def is_worth_searching(baseline: Experiment) -> bool:
    """No setting of NCCL helps a rank that failed before it reached NCCL, or that something else stopped or killed."""
    killed = any(rank.signal in ("SIGKILL", "SIGTERM") for rank in baseline.ranks)
    crowded = any("out of memory" in (rank.error or "") for rank in baseline.ranks)  # Others may be training there.
    if baseline.ok or baseline.stopped or baseline.silent or killed or crowded:
        return False
    return baseline.stage in STAGES[STAGES.index("rendezvous") :]


class Search:
    def __init__(self, run: Runner, trial: Trial, baseline: Experiment, quick_engine: Engine) -> None:
        self._run, self._baseline, self._engine = run, baseline, quick_engine
        self._trial = replace(trial, timeout=deadline_after(baseline))
        self._quick_timeout = self._trial.timeout
        self._known: dict[tuple[Engine, frozenset[Change]], bool] = {}
        self._found = Findings()

    def find(self, candidates: Candidates) -> Findings:
        own = self._trial.engine
        # A failure that comes and goes would make any change look like a cure; and so would a quick engine
        # that does not have the fault.
        for self._engine in dict.fromkeys((self._engine, own)):  # noqa: B020
            if not self._try((), "repeat") and self._reached_nccl():
                break
        else:
            self._found.intermittent = self._found.experiments[-1].ok
            return self._found
        self._quick_timeout = deadline_after(self._found.experiments[-1])
        for changes in self._cures(candidates):
            if self._try(changes, "confirm", own):
                self._found.remedy = changes
                break
        return self._found

    def _reached_nccl(self) -> bool:
        return is_worth_searching(self._found.experiments[-1])

    def _cures(self, candidates: Candidates) -> Iterator[tuple[Change, ...]]:
        """A hang costs a whole deadline and a pass does not, so after a hang start from the passing side."""
        singles = ((change,) for change in (*candidates.changes, *candidates.alternatives))
        alone = (changes for changes in singles if self._passes(changes))
        together = self._narrowed(candidates.changes)
        for strategy in (together, alone) if self._baseline.outcome == "hung" else (alone, together):
            yield from strategy

    def _narrowed(self, changes: tuple[Change, ...]) -> Iterator[tuple[Change, ...]]:
        """Make every change, then take back each one that is not needed, the most drastic first."""
        kept = tuple(c for index, c in enumerate(changes) if all(c.name != other.name for other in changes[:index]))
        if not self._passes(kept):
            return
        for change in reversed(kept):
            fewer = tuple(other for other in kept if other != change)
            if self._passes(fewer):
                kept = fewer
        yield kept

    def _passes(self, changes: tuple[Change, ...]) -> bool:
        key = (self._engine, frozenset(changes))
        if key not in self._known:
            hangs = sum(experiment.outcome == "hung" for experiment in self._found.experiments)
            lost_a_host = any(experiment.silent for experiment in self._found.experiments)
            return hangs < _MOST_HANGS and not lost_a_host and self._try(changes, "search")
        return self._known[key]

    def _try(self, changes: Sequence[Change], purpose: Purpose, engine: Engine | None = None) -> bool:
        trial = replace(self._trial, changes=tuple(changes), purpose=purpose, engine=engine or self._engine)
        (experiment,) = self._run([replace(trial, timeout=self._quick_timeout) if purpose == "search" else trial])
        self._found.experiments.append(experiment)
        self._known[trial.engine, frozenset(changes)] = experiment.ok
        return experiment.ok

"""The course of a probe, on one host or many: the baseline, the pairs, and the search for a remedy. No I/O."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from nccl_doctor.errors import DoctorError
from nccl_doctor.facts.machine import Machine
from nccl_doctor.facts.probe import Experiment, PairResult, Probe
from nccl_doctor.sources.machine.scan import DEFAULT_TIMEOUT as SCAN_TIMEOUT
from nccl_doctor.sources.probe import pairs
from nccl_doctor.sources.probe.search import Findings, Search, deadline_after, is_worth_searching
from nccl_doctor.sources.probe.settings import candidates, standing_changes
from nccl_doctor.sources.probe.trial import Engine, Runner, Seat, Trial

DEFAULT_TIMEOUT = 60.0
_SHORTEST_SCAN = 10.0
_FEWEST_TO_COMPARE = 3


@dataclass(frozen=True)
class Options:
    gpus: tuple[int, ...] | Literal["all"] | None = None
    engine: Engine | None = None
    timeout: float = DEFAULT_TIMEOUT
    pairs: bool = False
    experiments: bool = True

    @property
    def scan_timeout(self) -> float:
        return min(SCAN_TIMEOUT, max(self.timeout, _SHORTEST_SCAN))


def has_torch(machine: Machine) -> bool:
    return bool(machine.stack.torch_version or machine.stack.torch_path)


def choose_gpus(machine: Machine, options: Options, default: Sequence[int]) -> list[int]:
    """CUDA's indices; none if it shows no GPU."""
    count = machine.visible_gpus or 0
    if isinstance(options.gpus, tuple):
        for index in options.gpus:
            if index >= count:
                seen = {0: "no GPU", 1: "only GPU 0"}.get(count, f"only GPUs 0 to {count - 1}")
                mask = f" under CUDA_VISIBLE_DEVICES={machine.mask.value}" if machine.mask else ""
                raise DoctorError(f"--gpus names GPU {index}, but CUDA sees {seen} on {machine.host}{mask}.")
        return list(options.gpus)
    return list(range(count)) if options.gpus == "all" else [index for index in default if index < count]


def investigate(
    run: Runner, seats: Sequence[Seat], machines: Sequence[Machine], options: Options, say: Callable[[str], None]
) -> Probe:
    """`machines` has one entry for each host, in the order of the seats."""
    on_gpu = seats[0].gpu is not None
    engine: Engine = "torch" if all(map(has_torch, machines)) else "nccl"
    engine = (options.engine or engine) if on_gpu else "torch"
    quick: Engine = "nccl" if on_gpu and all(machine.stack.nccl_path for machine in machines) else engine
    trial = Trial(tuple(seats), engine, options.timeout)
    say(f"Running an all_reduce between {_describe(seats)}")
    (baseline,) = run([trial])

    results: list[PairResult] = []
    if baseline.ok or is_worth_searching(baseline):
        pair_trial = replace(trial, engine=quick, timeout=deadline_after(baseline))
        results = _pairs(run, pair_trial, machines, options, baseline, say)
    found = Findings()
    if options.experiments and is_worth_searching(baseline):
        say("Looking for the smallest change that makes it pass")
        found = Search(run, trial, baseline, quick).find(candidates(machines, seats))
    return Probe(
        backend="nccl" if on_gpu else "gloo",
        ranks=len(seats),
        ok=baseline.ok and all(pair.outcome == "ok" for pair in results),
        engine=engine,
        shared_gpu=any(seat.shared for seat in seats),
        changed=standing_changes(machines[0], seats),
        experiments=(baseline, *found.experiments),
        remedy=found.remedy,
        intermittent=found.intermittent,
        pairs=tuple(results),
        odd_ones=pairs.odd_ones(results),
    )


def _pairs(
    run: Runner,
    trial: Trial,
    machines: Sequence[Machine],
    options: Options,
    baseline: Experiment,
    say: Callable[[str], None],
) -> list[PairResult]:
    firsts: dict[str, Seat] = {}
    for seat in trial.seats:
        firsts.setdefault(seat.host, seat)
    rounds: pairs.Rounds = []
    if len(firsts) >= _FEWEST_TO_COMPARE and (options.pairs or options.experiments or baseline.ok):
        # All hosts wait for the slowest, so only pairs can show which one that is.
        rounds = pairs.host_rounds(list(firsts.values()), every_pair=options.pairs)
    elif options.pairs and len(firsts) == 1 and len({seat.gpu for seat in trial.seats}) == len(trial.seats):
        rounds = pairs.gpu_rounds(trial.seats)
    if rounds:
        say(f"Testing pairs of {'GPUs' if len(firsts) == 1 else 'hosts'}: {sum(map(len, rounds))}")
    return pairs.try_pairs(run, trial, rounds, lambda couple: _link(machines[0], couple))


def _link(machine: Machine, couple: pairs.Couple) -> str | None:
    positions = {gpu.cuda_index: position for position, gpu in enumerate(machine.gpus)}
    if couple[0].host != couple[1].host or any(seat.gpu not in positions for seat in couple):
        return None
    row, column = machine.gpus[positions[couple[0].gpu]].links, positions[couple[1].gpu]
    return row[column] if column < len(row) else None


def _describe(seats: Sequence[Seat]) -> str:
    hosts = len({seat.host for seat in seats})
    ranks = f"{len(seats)} rank{'s' * (len(seats) > 1)}"
    backend = " with gloo (no GPU)" if seats[0].gpu is None else ""
    if hosts > 1:
        return f"{ranks} on {hosts} hosts{backend}"
    gpus = dict.fromkeys(str(seat.gpu) for seat in seats)
    return ranks + (backend or f" on GPU{'s' * (len(gpus) > 1)} {', '.join(gpus)}")

"""Tests GPUs or hosts two at a time, and finds what the bad pairs have in common. No I/O."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Literal

from nccl_doctor.facts.probe import Experiment, OddOne, PairResult
from nccl_doctor.sources.probe.trial import Runner, Seat, Trial

SLOW_FRACTION = 1 / 3
_FEWEST_ALIKE = 3

Couple = tuple[Seat, Seat]
Rounds = list[list[Couple]]
"""The couples of one round run side by side."""


def gpu_rounds(seats: Sequence[Seat]) -> Rounds:
    """One at a time, because pairs of one machine share PCIe links and would slow each other."""
    return [[couple] for couple in combinations(seats, 2)]


def host_rounds(seats: Sequence[Seat], every_pair: bool) -> Rounds:
    """One seat a host. A ring gives each host two partners in at most three rounds, whatever their number."""
    ring = [(seats[index], seats[index + 1]) for index in range(len(seats) - 1)] + [(seats[0], seats[-1])]
    return _side_by_side(list(combinations(seats, 2)) if every_pair else list(dict.fromkeys(ring)))


def _side_by_side(couples: Sequence[Couple]) -> Rounds:
    rounds: list[tuple[list[Couple], set[int]]] = []
    for couple in couples:
        members = {seat.member for seat in couple}
        free = next((entry for entry in rounds if not entry[1] & members), None)
        if free is None:
            rounds.append(free := ([], set()))
        free[0].append(couple)
        free[1].update(members)
    return [together for together, _ in rounds]


def try_pairs(run: Runner, trial: Trial, rounds: Rounds, link: Callable[[Couple], str | None]) -> list[PairResult]:
    def measure(couples: Sequence[Couple]) -> Iterator[tuple[Couple, PairResult]]:
        experiments = run([replace(trial, seats=couple, purpose="pair") for couple in couples])
        for couple, experiment in zip(couples, experiments, strict=True):
            yield couple, _result(couple, experiment, link(couple))

    results = {couple: result for couples in rounds for couple, result in measure(couples)}
    judged = _compared(list(results.values()))
    if any(pair.outcome == "ok" for pair in judged):
        # Someone else's job can slow one measurement down, so a bad pair gets a second chance.
        doubtful = [couple for couple, pair in zip(results, judged, strict=True) if pair.slow or pair.outcome != "ok"]
        for couples in _side_by_side(doubtful) if any(len(r) > 1 for r in rounds) else [[c] for c in doubtful]:
            for couple, again in measure(couples):
                first = results[couple]
                if first.outcome != "wrong" and (again.bus_bandwidth_gb_s or 0) > (first.bus_bandwidth_gb_s or 0):
                    results[couple] = again
    return _compared(list(results.values()))


def _result(couple: Couple, experiment: Experiment, link: str | None) -> PairResult:
    hosts = tuple(dict.fromkeys(seat.host for seat in couple))
    gpus = tuple(seat.gpu for seat in couple if seat.gpu is not None) if len(hosts) == 1 else ()
    return PairResult(gpus, hosts, link, experiment.outcome, experiment.transports, experiment.bus_bandwidth_gb_s)


def _compared(pairs: Sequence[PairResult]) -> list[PairResult]:
    """Like with like: NVLink is meant to be faster than PCIe. The upper quartile holds even if most pairs are bad."""
    speeds: dict[tuple[bool, str | None], list[float]] = {}
    for pair in pairs:
        if pair.bus_bandwidth_gb_s:
            speeds.setdefault(_kind(pair), []).append(pair.bus_bandwidth_gb_s)
    usual = {kind: sorted(found)[len(found) * 3 // 4] for kind, found in speeds.items() if len(found) >= _FEWEST_ALIKE}
    return [
        replace(pair, usual_gb_s=like, slow=pair.bus_bandwidth_gb_s < like * SLOW_FRACTION)
        if pair.bus_bandwidth_gb_s and (like := usual.get(_kind(pair)))
        else pair
        for pair in pairs
    ]


def _kind(pair: PairResult) -> tuple[bool, str | None]:
    # A card that lost most of its NVLinks shows fewer, and is just what must be compared with the others.
    return bool(pair.gpus), "NV" if (pair.link or "").startswith("NV") else pair.link


def odd_ones(pairs: Sequence[PairResult]) -> tuple[OddOne, ...]:
    """A GPU or host is odd if it is bad with each of at least two partners; any other bad pair is a bad link."""
    good = [pair for pair in pairs if pair.outcome == "ok" and not pair.slow]
    cleared = {end for pair in good for end in _ends(pair)}
    found: list[OddOne] = []
    problem: Literal["fails", "wrong", "slow"]
    for problem in ("wrong", "fails", "slow") if good else ():
        bad = [pair for pair in pairs if _problem(pair) == problem]
        explained: set[PairResult] = set()
        for end in dict.fromkeys(end for pair in bad for end in _ends(pair)):
            own = tuple(pair for pair in bad if end in _ends(pair))
            if len(own) > 1 and end not in cleared:
                host, gpu = end
                label = host if gpu is None else f"GPU {gpu}"
                found.append(OddOne("host" if gpu is None else "gpu", problem, label, (host,), own))
                explained.update(own)
        found += [OddOne("link", problem, pair.label, pair.hosts, (pair,)) for pair in bad if pair not in explained]
    return tuple(found)


def _ends(pair: PairResult) -> list[tuple[str, int | None]]:
    return [(pair.hosts[0], gpu) for gpu in pair.gpus] or [(host, None) for host in pair.hosts]


def _problem(pair: PairResult) -> str | None:
    return {"wrong": "wrong", "ok": "slow" if pair.slow else None}.get(pair.outcome, "fails")

"""Compares the results of pairs of GPUs or hosts, and finds what the bad ones have in common."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product
from typing import get_args

from nccl_doctor.facts.probe import Outlier, PairProblem, PairResult
from nccl_doctor.model.probe import label

SLOW_FRACTION = 1 / 3
MIN_TO_COMPARE = 3


def mark_slow(pairs: Sequence[PairResult]) -> list[PairResult]:
    """Compare each pair with the upper quartile of its kind, which holds even if most pairs are bad."""
    speeds = defaultdict(list)
    for pair in pairs:
        if pair.bus_bandwidth_gb_s:
            speeds[_kind(pair)].append(pair.bus_bandwidth_gb_s)
    usual = {kind: sorted(found)[len(found) * 3 // 4] for kind, found in speeds.items() if len(found) >= MIN_TO_COMPARE}
    return [
        replace(pair, usual_gb_s=like, slow=pair.bus_bandwidth_gb_s < like * SLOW_FRACTION)
        if pair.bus_bandwidth_gb_s and (like := usual.get(_kind(pair)))
        else pair
        for pair in pairs
    ]


def _kind(pair: PairResult) -> tuple[bool, str | None]:
    # A card that lost most of its NVLinks shows fewer, and is just what must be compared with the others.
    return bool(pair.gpus), "NV" if (pair.link or "").startswith("NV") else pair.link


def problem_of(pair: PairResult) -> str | None:
    return {"wrong": "wrong", "ok": "slow" if pair.slow else None}.get(pair.outcome, "fails")


def find_outliers(pairs: Sequence[PairResult]) -> tuple[Outlier, ...]:
    """Blame a GPU or host that is bad with each of at least two partners, and for any other bad pair, its link."""
    cleared = _ends(pair for pair in pairs if not problem_of(pair))
    found: list[Outlier] = []
    for problem in get_args(PairProblem) if cleared else ():
        bad = [pair for pair in pairs if problem_of(pair) == problem]
        explained: set[PairResult] = set()
        for (host, gpu), own in _ends(bad).items():
            if len(own) > 1 and (host, gpu) not in cleared:
                name = host if gpu is None else f"GPU {gpu}"
                found.append(Outlier("host" if gpu is None else "gpu", problem, name, (host,), tuple(own)))
                explained.update(own)
        found += [Outlier("link", problem, label(pair), pair.hosts, (pair,)) for pair in bad if pair not in explained]
    return tuple(found)


def _ends(pairs: Iterable[PairResult]) -> dict[tuple[str, int | None], list[PairResult]]:
    """Group pairs by each of their two ends: a host and a GPU, or a host and None."""
    ends: dict[tuple[str, int | None], list[PairResult]] = defaultdict(list)
    for pair in pairs:
        for end in product(pair.hosts, pair.gpus or [None]):
            ends[end].append(pair)
    return ends

"""Compares the results of pairs of GPUs or hosts, and finds what the bad ones have in common."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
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
    """Blame a GPU, host or adapter that is bad with each of at least two partners; for any other bad pair, its link."""
    cleared = _by_suspect(pair for pair in pairs if not problem_of(pair))
    found: list[Outlier] = []
    for problem in get_args(PairProblem) if cleared else ():
        bad = [pair for pair in pairs if problem_of(pair) == problem]
        explained: set[PairResult] = set()
        for suspect, own in sorted(_by_suspect(bad).items(), key=lambda item: -len(item[1])):
            partners = {(pair.hosts, pair.gpus) for pair in own}
            if len(partners) > 1 and suspect not in cleared and not explained.issuperset(own):
                found.append(replace(suspect, problem=problem, pairs=tuple(own)))
                explained.update(own)
        found += [Outlier("link", problem, label(pair), pair.hosts, (pair,)) for pair in bad if pair not in explained]
    return tuple(found)


def _by_suspect(pairs: Iterable[PairResult]) -> dict[Outlier, list[PairResult]]:
    """Group pairs by each part that they depend on."""
    groups: dict[Outlier, list[PairResult]] = defaultdict(list)
    for pair in pairs:
        for suspect in _suspects(pair):
            groups[suspect].append(pair)
    return groups


def _suspects(pair: PairResult) -> Iterator[Outlier]:
    if pair.gpus:
        yield from (Outlier("gpu", label=f"GPU {gpu}", hosts=pair.hosts) for gpu in pair.gpus)
        return
    yield from (Outlier("host", label=host, hosts=(host,)) for host in pair.hosts)
    if pair.rail is not None:
        yield Outlier("adapter", label=f"GPU {pair.rail} of any host")  # They share a switch, or a setting.
        yield from (Outlier("adapter", label=f"GPU {pair.rail} of {host}", hosts=(host,)) for host in pair.hosts)

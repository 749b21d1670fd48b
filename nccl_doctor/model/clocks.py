"""How far the ranks' clocks are apart. To the time stamps alone, a clock that runs ahead looks like a late rank."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from statistics import median

from nccl_doctor.domain.operations import NEEDS_EVERY_RANK
from nccl_doctor.facts.timings import CallKind
from nccl_doctor.model.profiles import samples_in
from nccl_doctor.model.rhythm import Steps
from nccl_doctor.records import read_only

_WATCHDOG_SECONDS = 0.1
"""How often torch looks whether a collective has ended."""
_JITTER = 0.002
_START_UP_CALLS = 8


@read_only
class Offset:
    seconds: float = 0.0
    """By which the clock is ahead of the first rank's."""
    error: float = math.inf
    ignored: float = 0.0
    """An estimate that is within its error of 0, and is not applied."""


def find_offsets(ranks: Sequence[Steps], hosts: Mapping[int, str], step: float) -> dict[int, Offset]:
    """Ranks of one host share a clock. Each other clock is set by the best of what its ranks' records allow."""
    first = ranks[0]
    clock_of = {steps.timings.rank: hosts.get(steps.timings.rank, steps.timings.rank) for steps in ranks}
    best = {clock_of[first.timings.rank]: Offset(0.0, 0.0)}
    if len(set(clock_of.values())) > 1:
        first_end = _end_of_wait(first, None)
        for steps in ranks[1:]:
            clock, apparent = clock_of[steps.timings.rank], _apparent(steps, first)
            # Ranks that wait for each other in every step cannot be more than a step apart.
            guess = Offset(apparent if abs(apparent) > step else 0.0)
            estimates = [e for e in _estimates(steps, first, first_end) if abs(apparent - e.seconds) <= step + e.error]
            best[clock] = min([best.get(clock, guess), *estimates], key=lambda offset: offset.error)
    for clock, offset in best.items():
        if abs(offset.seconds) <= offset.error < step:  # Most clocks agree, and the estimate would only add its error.
            best[clock] = Offset(0.0, offset.error, ignored=offset.seconds)
    return {rank: best[clock] for rank, clock in clock_of.items()}


def _apparent(steps: Steps, first: Steps) -> float:
    return median(steps.span(step)[0] - first.span(step)[0] for step in first.calls)


def _estimates(steps: Steps, first: Steps, first_end: "_End | None") -> Iterator[Offset]:
    ours, theirs = _start_up(steps), _start_up(first)
    apart = sorted(ours[call] - theirs[call] for call in ours.keys() & theirs.keys())
    if len(apart) >= 2:
        middle = median(apart)
        yield Offset(middle, _JITTER + sorted(abs(value - middle) for value in apart)[len(apart) // 2])
    if first_end and (end := _end_of_wait(steps, first_end.kind)):
        apart = [end.issued[step] - first_end.issued[step] for step in end.issued.keys() & first_end.issued.keys()]
        if apart:
            yield Offset(median(apart) + end.wait - first_end.wait, _JITTER + max(end.error, first_end.error))


def _start_up(steps: Steps) -> dict[tuple[str, int], float]:
    """When a rank issued the calls with which DDP and its kin set up. They follow at once on one that blocks."""
    calls = steps.timings.calls
    recurring = {calls.kinds[index] for index in next(iter(steps.calls.values()))}
    found = {}
    for index, kind in enumerate(calls.kinds[:_START_UP_CALLS] if calls.seq[0] <= 1 else ()):
        if kind in recurring:
            break
        if index and kind.op == "broadcast":
            found[kind.group, calls.seq[index]] = calls.issued[index]
    return found


@read_only
class _End:
    """A collective ends on all ranks at once, and each knows by its own clock how long after its call that was."""

    kind: CallKind
    issued: dict[int, float]
    wait: float
    error: float


def _end_of_wait(steps: Steps, like: CallKind | None) -> _End | None:
    calls = steps.timings.calls
    sampled = _sampled_waits(steps) if steps.timings.backend == "gloo" else Counter()
    usual = [calls.kinds[index] for index in next(iter(steps.calls.values()))]
    fitting = [kind for kind in usual if like is None or (kind.op, kind.size) == (like.op, like.size)]
    kind = max(fitting, key=lambda k: (sampled[k], k.op in NEEDS_EVERY_RANK, k.size), default=None)
    chosen = {step: index for step, indices in steps.calls.items() for index in indices if calls.kinds[index] == kind}
    if kind is None or (kind.op not in NEEDS_EVERY_RANK and not sampled):
        return None
    issued = {step: calls.issued[index] for step, index in chosen.items()}
    if steps.timings.backend == "gloo":
        count, step = len(samples_in(steps)), median(map(steps.length, steps.calls))
        share = min(sampled[kind] / max(count, 1), 1)
        error = 2.5 * math.sqrt(max(share * (1 - share), 0.05) / count) if count else math.inf
        return _End(kind, issued, share * step, error * step)
    # The watchdog notices an end up to one of its rounds late, so the shortest of many waits is the true one.
    noticed = [i for i in chosen.values() if calls.noticed[i] > 0 and not _is_at_a_call(calls.noticed[i], calls.issued)]
    waits = sorted(calls.noticed[index] - calls.issued[index] for index in noticed)
    if not waits:
        return None
    shortest = waits[len(waits) // 30]
    in_one_round = [wait for wait in waits if shortest <= wait < shortest + _WATCHDOG_SECONDS]
    widest_gap = max(later - earlier for earlier, later in pairwise([*in_one_round, shortest + _WATCHDOG_SECONDS]))
    return _End(kind, issued, shortest, max(widest_gap, shortest - waits[0]) if len(waits) >= 10 else math.inf)


def _is_at_a_call(time: float, issued: Sequence[float]) -> bool:
    """From torch 2.15 on, most ends are noticed only when the next collective is issued."""
    return bisect_left(issued, time - 0.0005) != bisect_right(issued, time + 0.0005)


def _sampled_waits(steps: Steps) -> Counter[CallKind]:
    """Counts the samples that found the rank in a collective, by the call that it had issued last."""
    calls = steps.timings.calls
    waiting = (time for time, _, place in samples_in(steps) if place.doing == "collective")
    return Counter(calls.kinds[bisect_right(calls.issued, time) - 1] for time in waiting)

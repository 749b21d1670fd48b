"""Finds a job's steps in the rhythm of its collectives."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import pairwise
from statistics import median

from nccl_doctor.facts.timings import UNKNOWN, CallKind, Calls, Timings
from nccl_doctor.records import read_only

MIN_STEPS = 8
SCALAR_BYTES = 16
"""A collective of up to this size carries a loss or a flag, perhaps only in every tenth step."""
_METRICS_BYTES, _CALLS_OF_A_LAYER = 1024, 4
_REDUCTIONS = ("all_reduce", "reduce_scatter", "coalesced")
_WARM_UP_STEPS = (3, 10)
_LONG_STEP, _RECURRING = 4, 3
_MARKS: tuple[Callable[[CallKind], Hashable], ...] = (
    lambda kind: (kind.group, kind.op, kind.size) if kind.op in _REDUCTIONS and kind.size > SCALAR_BYTES else None,
    lambda kind: (kind.group, kind.op, kind.size) if kind.op != "send" else None,
    lambda kind: (kind.group, kind.op) if kind.op != "send" else None,
)
"""What may mark a step, best first: a reduction of gradients, any one collective, or one whose size varies."""


@read_only
class Steps:
    """One rank's steps. Ranks that run the same program number theirs alike."""

    timings: Timings
    calls: dict[int, range]
    """The indices of each step's calls. The call at `stop` begins the next step."""

    def span(self, step: int) -> tuple[float, float]:
        issued = self.timings.calls.issued
        return issued[self.calls[step].start], issued[self.calls[step].stop]

    def length(self, step: int) -> float:
        start, end = self.span(step)
        return end - start


def find_steps(ranks: Sequence[Timings]) -> Iterator[list[Steps]]:
    """Yields each set of ranks that share a rhythm, such as a stage of a pipeline, with the steps that all have."""
    alike: dict[Hashable, list[tuple[Timings, list[int]]]] = defaultdict(list)
    for timings in ranks:
        if marks := _marks(timings.calls):
            kind = timings.calls.kinds[marks[0]]
            is_fixed = all(timings.calls.kinds[mark] == kind for mark in marks)
            alike[kind.op, kind.size if is_fixed else None].append((timings, marks))
    for members in alike.values():
        shift = _shift(members[0][0].calls, members[0][1])
        found = [Steps(timings, _steps(timings.calls, marks, shift)) for timings, marks in members]
        shared = sorted(set.intersection(*(set(steps.calls) for steps in found)))
        kept = _without_one_offs(found, shared) if len(shared) >= MIN_STEPS else []
        if len(kept) >= MIN_STEPS:
            yield [Steps(steps.timings, {step: steps.calls[step] for step in kept}) for steps in found]


def _marks(calls: Calls) -> list[int]:
    """Returns the indices of a call that comes once in each step: the rarest of those that keep recurring."""
    for name_of in _MARKS:
        places = defaultdict(list)
        for index, name in enumerate(map(name_of, calls.kinds)):
            places[name].append(index)
        places.pop(None, None)
        if recurring := [found for found in places.values() if len(found) > MIN_STEPS]:
            marks = _best_mark(recurring, calls)
            return marks if calls.kinds[marks[0]].op == "all_reduce" else _once_a_step(marks)
    return []


def _best_mark(candidates: Sequence[list[int]], calls: Calls) -> list[int]:
    def size(indices: Sequence[int]) -> int:
        return calls.kinds[indices[0]].size

    largest = max(map(size, candidates))
    large = [found for found in candidates if size(found) >= min(largest, _METRICS_BYTES)]
    covered = [_time_in_rhythm(found, calls) for found in large]
    steady = [found for found, seconds in zip(large, covered, strict=True) if seconds >= 0.5 * max(covered)]
    # Ranks see slightly different stretches, so their counts may not break a tie.
    fewest = min(map(len, steady))
    rare = [found for found in steady if len(found) <= 1.25 * fewest]
    return max(rare, key=lambda found: (size(found), calls.kinds[found[0]].op))


def _time_in_rhythm(indices: Sequence[int], calls: Calls) -> float:
    """For how long a call keeps its usual distance. That of an evaluation does so only now and then."""
    usual = median(later - earlier for earlier, later in pairwise(indices))
    pairs = ((earlier, later) for earlier, later in pairwise(indices) if later - earlier <= 2 * usual)
    return sum(abs(calls.issued[later] - calls.issued[earlier]) for earlier, later in pairs)


def _once_a_step(indices: list[int]) -> list[int]:
    """Where equal layers each make the call, as in FSDP, keeps the one before the long way to the next step's."""
    distances = [later - earlier for earlier, later in pairwise(indices)]
    usual = median(distances)
    ends = {index: far for index, far in zip(indices, distances, strict=False) if far > 2 * usual}
    is_of_layers = usual <= _CALLS_OF_A_LAYER and sum(ends.values()) >= 0.25 * sum(distances)
    return list(ends) if is_of_layers and len(ends) > MIN_STEPS else indices


def _shift(calls: Calls, marks: Sequence[int]) -> int:
    """How many calls after its mark the next step begins: after the longest silence, so that no burst is cut in two."""
    period = int(median(later - earlier for earlier, later in pairwise(marks)))
    inner, issued = [mark for mark in marks[:50] if mark + period < len(calls.issued)], calls.issued
    return max(range(1, period + 1), key=lambda n: median(issued[mark + n] - issued[mark + n - 1] for mark in inner))


def _steps(calls: Calls, marks: Sequence[int], shift: int) -> dict[int, range]:
    if calls.seq[0] <= 1:  # The record reaches back to the job's start.
        fewest, most = _WARM_UP_STEPS
        marks = marks[min(max(len(marks) // 10, fewest), most) - 1 :]
    return {
        calls.seq[mark]: range(before + shift, mark + shift)
        for before, mark in pairwise(marks)
        # Calls are missing where the recorder's ring was overwritten between two readings.
        if mark + shift < len(calls.seq) and _is_whole(calls, before, mark + shift)
    }


def _is_whole(calls: Calls, mark: int, last: int) -> bool:
    group = calls.kinds[mark].group
    numbers = [calls.seq[index] for index in range(mark, last + 1) if calls.kinds[index].group == group]
    return 0 <= numbers[-1] - numbers[0] < len(numbers)


def _without_one_offs(ranks: Sequence[Steps], shared: Sequence[int]) -> list[int]:
    """Leaves out a long step that does not recur, such as one with a checkpoint."""
    dropped: set[int] = set()
    for steps in ranks:
        lengths = sorted(map(steps.length, shared))
        longest = max(_LONG_STEP * median(lengths), 2 * lengths[-_RECURRING])
        dropped.update(step for step in shared if steps.length(step) > longest)
    return [step for step in shared if step not in dropped]


def runs_ahead(steps: Steps) -> bool:
    """Whether Python is more than a step ahead of the GPU, as when it never reads the loss.

    The times at which it issues its calls then say nothing of when they run.
    """
    calls = steps.timings.calls
    lags = [calls.noticed[r.start] - calls.issued[r.stop] for r in steps.calls.values() if calls.noticed[r.start] > 0]
    return len(lags) >= MIN_STEPS and sorted(lags)[len(lags) // 10] > 0.5 * median(map(steps.length, steps.calls))


def mean_step(steps: Steps) -> float:
    if not runs_ahead(steps):
        return sum(map(steps.length, steps.calls)) / len(steps.calls)
    noticed = steps.timings.calls.noticed
    ends = [(noticed[r.start], noticed[r.stop]) for r in steps.calls.values()]
    lengths = [end - start for start, end in ends if UNKNOWN not in (start, end)]
    return sum(lengths) / max(len(lengths), 1)

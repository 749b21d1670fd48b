"""Who is last to arrive in each step, and whether some rank is last too often for chance."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean, median, median_low

from nccl_doctor.facts.timings import UNKNOWN, CallKind
from nccl_doctor.model.clocks import Offset
from nccl_doctor.model.rhythm import MIN_STEPS, Steps
from nccl_doctor.records import read_only

STEADY_SHARE, STEADY_SECONDS = 0.06, 0.002
"""The least delay, in a typical step, that makes a slow rank: of the step, and outright."""
_PAUSE_SHARE, _PAUSES_COST, _LONG_PAUSE = 0.25, 0.08, 0.1
_FEWEST_PAUSES = 3
Arrivals = dict[int, float]
"""When each rank came to one collective."""


@dataclass
class Lateness:
    """Seconds for each rank, in each step."""

    late: dict[int, list[float]] = field(default_factory=lambda: defaultdict(list))
    """Behind the median rank, less what it waited itself: a rank that was held up elsewhere is not to blame."""
    waiting: dict[int, list[float]] = field(default_factory=lambda: defaultdict(list))
    transfer: list[float] = field(default_factory=list)
    """What the collectives took on the rank that came last. Known only from durations."""

    def add_step(self, collectives: Iterable[Arrivals], ranks: Iterable[int]) -> None:
        """A delay shows again on each later call of its burst, so the largest counts, not the sum."""
        late, waiting = dict.fromkeys(ranks, 0.0), dict.fromkeys(ranks, 0.0)
        for arrivals in collectives:
            usual, last = median_low(arrivals.values()), max(arrivals.values())
            for rank, time in arrivals.items():
                if time - usual > late[rank]:
                    late[rank] = time - usual
                if last - time > waiting[rank]:
                    waiting[rank] = last - time
        for rank in late:
            self.late[rank].append(late[rank] - waiting[rank])
            self.waiting[rank].append(waiting[rank])


@read_only
class Delay:
    rank: int
    steady: bool
    share: float
    """Of the steps."""
    typical: float
    cost: float


def measure(
    ranks: Sequence[Steps], offsets: Mapping[int, Offset], counts: Callable[[CallKind], bool]
) -> tuple[Lateness, Lateness | None]:
    """Returns the lateness by time stamps, and by durations if there are any. Those need no common clock."""
    stamped, timed = Lateness(), Lateness()
    everyone = [steps.timings.rank for steps in ranks]
    for step in ranks[0].calls:
        issued: dict[tuple[str, int], Arrivals] = defaultdict(dict)
        durations: dict[tuple[str, int], Arrivals] = defaultdict(dict)
        for steps in ranks:
            rank, calls = steps.timings.rank, steps.timings.calls
            for index in steps.calls[step]:
                if counts(kind := calls.kinds[index]):
                    issued[kind.group, calls.seq[index]][rank] = calls.issued[index] - offsets[rank].seconds
                    durations[kind.group, calls.seq[index]][rank] = calls.duration[index]
        stamped.add_step(issued.values(), everyone)
        # A group's collectives run in turn on the GPU, and the rank that comes last spends the least time in them.
        by_group: dict[str, Arrivals] = defaultdict(lambda: defaultdict(float))
        complete = {call: found for call, found in durations.items() if UNKNOWN not in found.values()}
        for (group, _), found in complete.items():
            for rank, seconds in found.items():
                by_group[group][rank] -= seconds
        if 2 * len(complete) > len(durations):
            timed.add_step(by_group.values(), everyone)
            first = [group for group in by_group.values() if everyone[0] in group]
            timed.transfer.append(sum(-max(group.values()) for group in first))
    return stamped, timed if len(timed.transfer) >= MIN_STEPS else None


def find_delays(lateness: Lateness, step: float) -> list[Delay]:
    """Returns the ranks that the others wait for, the costliest first."""
    steady = [delay for rank, late in lateness.late.items() if (delay := _steady(rank, late, step))]
    found = steady or _recurring(lateness.late, step)
    return sorted(found, key=lambda delay: -delay.cost)


def _steady(rank: int, late: Sequence[float], step: float) -> Delay | None:
    share, typical = sum(seconds > 0 for seconds in late) / len(late), median(late)
    beyond_chance = min(0.5 + 1.5 / math.sqrt(len(late)), 1)  # Three standard deviations of a fair coin.
    if typical < max(STEADY_SHARE * step, STEADY_SECONDS) or share < max(beyond_chance, 0.7):
        return None
    return Delay(rank, True, share, typical, fmean(max(seconds, 0) for seconds in late))


def _recurring(late: Mapping[int, Sequence[float]], step: float) -> list[Delay]:
    """Finds a rank that pauses again and again, and far more than the others do."""
    least = max(_PAUSE_SHARE * step, STEADY_SECONDS)
    pauses = {rank: [seconds for seconds in series if seconds >= least] for rank, series in late.items()}
    worst, *others = sorted(pauses, key=lambda rank: -sum(pauses[rank]))
    own, series = pauses[worst], late[worst]
    if not own:
        return []
    needed = _FEWEST_PAUSES * max(max(step, _LONG_PAUSE) / median(own), 1)  # Short ones happen by chance more often.
    # Neither one long pause among a few hiccups, nor a slow start that is over.
    cost = (sum(own) - max(own)) / len(series)
    goes_on = max(series[len(series) // 2 :]) >= least
    stands_out = all(sum(own) >= 4 * sum(pauses[rank]) for rank in others)
    if len(own) < needed or cost < _PAUSES_COST * step or not (goes_on and stands_out):
        return []
    return [Delay(worst, False, len(own) / len(series), median(own), sum(own) / len(series))]

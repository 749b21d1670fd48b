"""Weighs what time stamps and durations say of a late rank, and finds where that rank spends the extra time."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import median, median_low
from typing import NamedTuple

from nccl_doctor.facts.evidence import Evidence
from nccl_doctor.facts.pace import Straggler
from nccl_doctor.facts.timings import Doing, Place, Timings
from nccl_doctor.model import profiles
from nccl_doctor.model.clocks import Offset
from nccl_doctor.model.lateness import Delay, Lateness, find_delays
from nccl_doctor.model.rhythm import Steps
from nccl_doctor.records import read_only

_OF_TRANSFER = 0.75
"""Ranks leave a collective in turn, so durations that differ by less than this part of one prove nothing."""
_EXPLAINS = 0.4
"""A second view must show this part of a delay to account for it."""


@read_only
class Measured:
    ranks: Sequence[Steps]
    step: float
    offsets: Mapping[int, Offset]
    stamped: Lateness | None
    """None if Python runs ahead of the GPU."""
    timed: Lateness | None
    shares: Mapping[int, profiles.Shares]
    hosts_known: bool


class Verdict(NamedTuple):
    found: Straggler
    by_stamps: bool


def find_straggler(measured: Measured) -> Verdict | None:
    by_durations = _by_durations(measured)
    delays = by_durations or _by_stamps(measured)
    if not delays:
        return None
    worst, count = delays[0], len(measured.ranks[0].calls)
    timings = next(steps.timings for steps in measured.ranks if steps.timings.rank == worst.rank)
    how = "spends less time in its collectives" if by_durations else "issues its collectives later"
    found = Straggler(
        ranks=tuple(delay.rank for delay in delays),
        steady=worst.steady,
        late_steps=round(worst.share * count),
        delay=round(worst.typical * 1e3, 2),
        cost=round(min(worst.cost, measured.step) * 1e3, 2),
        proven=bool(by_durations) or _is_proven(worst, measured),
        evidence=(Evidence(timings.file, None, f"rank {worst.rank} {how} than the median rank"),),
    )
    if profile := timings.profile:
        loads = (steps.timings.profile.gpu for steps in measured.ranks if steps.timings.profile)
        clocks = [load.clock_mhz for load in loads if load and load.clock_mhz and load is not profile.gpu]
        usual = median_low(clocks) if clocks else None
        found = replace(found, gpu=profile.gpu, usual_clock_mhz=usual, workers=profiles.workers(profile))
    return Verdict(_with_place(found, worst, timings, measured, bool(by_durations)), by_stamps=not by_durations)


def _by_durations(measured: Measured) -> list[Delay]:
    if measured.timed is None:
        return []
    least = _OF_TRANSFER * median(measured.timed.transfer)
    return [delay for delay in find_delays(measured.timed, measured.step) if delay.typical >= least]


def _by_stamps(measured: Measured) -> list[Delay]:
    delays = find_delays(measured.stamped, measured.step) if measured.stamped else []
    proven = [delay for delay in delays if _is_proven(delay, measured)]
    if measured.timed:  # Python can be late without the GPU running dry.
        return [delay for delay in proven if _shows(measured.timed, delay)]
    # Where nothing says that there are several hosts, one late rank is more often slow than on a wrong clock.
    clocks_are_unknown = max(offset.error for offset in measured.offsets.values()) > measured.step / 2
    return proven or (delays if len(delays) == 1 and clocks_are_unknown and not measured.hosts_known else [])


def _is_proven(delay: Delay, measured: Measured) -> bool:
    """A clock can feign a steady delay, but no pause."""
    own, others = measured.offsets[delay.rank], [o for rank, o in measured.offsets.items() if rank != delay.rank]
    shares_the_clock = 2 * sum(offset is own for offset in others) >= len(others)
    least = delay.typical - max(own.ignored - median(offset.ignored for offset in others), 0)
    return not delay.steady or shares_the_clock or least > max(own.error, median(offset.error for offset in others))


def _shows(lateness: Lateness, delay: Delay) -> bool:
    late = lateness.late[delay.rank]
    seen = median(late) if delay.steady else sum(max(seconds, 0) for seconds in late) / len(late)
    return seen >= _EXPLAINS * min(delay.typical, delay.cost)


def _with_place(found: Straggler, delay: Delay, timings: Timings, measured: Measured, timed: bool) -> Straggler:
    """Compares the rank's samples with those of the ranks that wait for it."""
    own = measured.shares.get(delay.rank, {})
    others = [shares for rank, shares in measured.shares.items() if rank not in found.ranks] or [{}]
    enough = _EXPLAINS * delay.cost / measured.step

    def more_of(doing: Doing) -> float:
        return profiles.share_of(doing, own) - median(profiles.share_of(doing, shares) for shares in others)

    def more_at(place: Place) -> float:
        return own[place] - median(shares.get(place, 0.0) for shares in others)

    if timings.profile and more_of("data") >= enough:
        return replace(found, spent_on="data", at=profiles.loading_line(timings.profile, own))
    if more_of("garbage") >= enough:
        return replace(found, spent_on="garbage")
    if timed and not (measured.stamped and _shows(measured.stamped, delay)):
        return replace(found, spent_on="gpu")
    place = max((place for place in own if place.doing == "other"), key=more_at, default=None)
    return replace(found, spent_on="python", at=place.at) if place and more_at(place) >= enough else found

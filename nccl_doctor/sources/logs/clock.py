"""Turns time stamps, many of which have no year, into seconds that can be compared."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

from nccl_doctor.facts.log import LogFile

_DAY = 24 * 60 * 60
_YEAR = 366 * _DAY
_DAYS_BEFORE_MONTH = (0, 31, 60, 91, 121, 152, 182, 213, 244, 274, 305, 335)  # As in a leap year.


@lru_cache(maxsize=4096)
def parse_time(stamp: str) -> float | None:
    """Returns the seconds since 1 January, or None if the stamp names no valid month."""
    found = re.search(r"(\d\d?)[-/]?(\d\d)(?:/\d{4})?[T _](\d\d):(\d\d):(\d\d)", stamp)
    if not found or not 1 <= int(found[1]) <= 12:
        return None
    month, day, hours, minutes, seconds = map(int, found.groups())
    return float((_DAYS_BEFORE_MONTH[month - 1] + day - 1) * _DAY + hours * 3600 + minutes * 60 + seconds)


def carry_over_new_year(logs: Iterable[LogFile]) -> None:
    """Adds a year to the times after New Year, if the logs hold both December and January."""
    messages = [message for log in logs for message in (*log.messages, *log.traces, *log.progress)]
    times = sorted({message.time for message in messages if message.time is not None})
    if not times or times[0] >= 31 * _DAY or times[-1] < _YEAR - 31 * _DAY:
        return
    _, start = max(pairwise(times), key=lambda pair: pair[1] - pair[0])  # The logs start after the longest gap.
    for message in messages:
        if message.time is not None and message.time < start:
            message.time += _YEAR

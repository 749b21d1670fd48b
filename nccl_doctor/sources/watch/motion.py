"""Tells a rank that is at work from one that is stuck, while neither issues a collective."""

import os
import time
from collections.abc import Collection
from typing import NamedTuple

from nccl_doctor.sources.machine import procfs
from nccl_doctor.sources.watch.stacks import RawStack

BUSY_SHARE = 0.1
"""Of one core. A loop that polls for a file or a lock takes far less."""
_MEASURE_SECONDS, _LEAST_OFFERED = 1.0, 0.25
_OWN_TIME, _CHILDRENS_TIME = slice(11, 13), slice(13, 15)
"""Fields of /proc/PID/stat, counted from the one after the name."""


class Usage(NamedTuple):
    """Seconds on a core, and seconds of waiting for one."""

    cpu: float
    queued: float


class Motion:
    """Starts when the rank last made progress."""

    def __init__(self) -> None:
        self._began = self._active = time.monotonic()
        self._stack: RawStack = ()
        self._strayed = False
        self._measured: tuple[float, Usage] | None = None

    @property
    def still_seconds(self) -> float:
        return time.monotonic() - self._active

    def is_working(self, horizon: float) -> bool:
        """Whether it has moved in the later half of its time without progress, or of the last `horizon` seconds."""
        return self._active > self._began and self.still_seconds < min(time.monotonic() - self._began, horizon) / 2

    def sample(self, stack: RawStack) -> None:
        """Takes a stack. One stray sample outside torch is no move, since a loop that polls has those too."""
        if not self._stack or stack == self._stack:
            self._stack, self._strayed = stack, False
        elif self._strayed or "/torch/" in stack[-1][0]:
            self._stack, self._strayed, self._active = stack, False, time.monotonic()
        else:
            self._strayed = True

    @property
    def wants_measuring(self) -> bool:
        return self._measured is None or time.monotonic() - self._measured[0] >= _MEASURE_SECONDS

    def measure(self, usage: Usage) -> None:
        now = time.monotonic()
        if self._measured:
            then, before = self._measured
            # On a crowded machine, the time in which it stood in line for a core does not count against it.
            offered = max(now - then - (usage.queued - before.queued), (now - then) * _LEAST_OFFERED)
            if usage.cpu - before.cpu >= BUSY_SHARE * offered:
                self._active = now
        self._measured = now, usage


def usage_of(pid: int, thread: int | None, helpers: Collection[int]) -> Usage:
    """Of one thread, and of the processes that work for it, such as loaders and compilers."""
    threads = [*([(pid, thread)] if thread else []), *((helper, helper) for helper in helpers)]
    ticks = sum(_ticks(process, "stat", _CHILDRENS_TIME) for process in (pid, *helpers))
    ticks += sum(_ticks(process, f"task/{task}/stat", _OWN_TIME) for process, task in threads)
    queued = (procfs.read(process, f"task/{task}/schedstat").split()[1:2] for process, task in threads)
    return Usage(ticks / os.sysconf("SC_CLK_TCK"), sum(int(word) for words in queued for word in words) / 1e9)


def _ticks(pid: int, name: str, fields: slice) -> int:
    return sum(map(int, procfs.read(pid, name).rpartition(b")")[2].split()[fields]))


def helpers_of(pid: int, ranks: Collection[int], everyone: Collection[procfs.Task]) -> list[int]:
    """A rank's descendants, but for the other ranks: Lightning's rank 0 starts those itself."""
    return [task.pid for task in procfs.family([pid], (t for t in everyone if t.pid == pid or t.pid not in ranks))][1:]

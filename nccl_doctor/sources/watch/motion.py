"""Tells a rank that is at work from one that is stuck, while neither issues a collective."""

import os
import time
from collections.abc import Collection

from nccl_doctor.sources.machine import procfs
from nccl_doctor.sources.watch.stacks import RawStack

BUSY_SHARE = 0.1
"""Of one core. A loop that polls for a file or a lock takes far less."""
_MEASURE_SECONDS = 1.0
_OWN_TIME, _CHILDRENS_TIME = slice(11, 13), slice(13, 15)
"""Fields of /proc/PID/stat, counted from the one after the name."""


class Motion:
    """Starts when the rank last made progress."""

    def __init__(self) -> None:
        self._began = self._active = time.monotonic()
        self._stack: RawStack = ()
        self._strayed = False
        self._measured: tuple[float, float] | None = None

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

    def measure(self, cpu_seconds: float) -> None:
        now = time.monotonic()
        if self._measured and cpu_seconds - self._measured[1] >= BUSY_SHARE * (now - self._measured[0]):
            self._active = now
        self._measured = now, cpu_seconds


def cpu_seconds(pid: int, thread: int | None, helpers: Collection[int]) -> float:
    """The CPU time of one thread, and of the processes that work for it, such as loaders and compilers."""
    ticks = _ticks(pid, "stat", _CHILDRENS_TIME) + (_ticks(pid, f"task/{thread}/stat", _OWN_TIME) if thread else 0)
    ticks += sum(_ticks(helper, f"task/{helper}/stat", _OWN_TIME) for helper in helpers)
    ticks += sum(_ticks(helper, "stat", _CHILDRENS_TIME) for helper in helpers)
    return ticks / os.sysconf("SC_CLK_TCK")


def _ticks(pid: int, name: str, fields: slice) -> int:
    return sum(map(int, procfs.read(pid, name).rpartition(b")")[2].split()[fields]))


def helpers_of(pid: int, ranks: Collection[int], everyone: Collection[procfs.Task]) -> list[int]:
    """A rank's descendants, but for the other ranks: Lightning's rank 0 starts those itself."""
    return [task.pid for task in procfs.family([pid], (t for t in everyone if t.pid == pid or t.pid not in ranks))][1:]

"""How many cores there are to share work among."""

import os
from collections.abc import Callable
from typing import NamedTuple


class Workers(NamedTuple):
    """How many child processes may share a task. With one, this process does it."""

    most: int = 1
    meanwhile: Callable[[], object] = tuple
    """What this process can usefully do once they are at work."""

    def at_most(self, limit: int) -> "Workers":
        return Workers(min(self.most, limit), self.meanwhile)


ALONE = Workers()


def usable_cores() -> int:
    """Counts those that this process may use, which a scheduler may have narrowed."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

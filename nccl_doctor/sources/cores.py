"""How many cores there are to share work among."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from nccl_doctor.sources.logs.head_start import HeadStart


class Workers(NamedTuple):
    """How many child processes may share a task. With one, this process does it."""

    most: int = 1
    meanwhile: Callable[[], object] = tuple
    """What this process can usefully do once they are at work."""
    head_start: HeadStart | None = None

    def at_most(self, limit: int) -> Workers:
        return self._replace(most=min(self.most, limit))


ALONE = Workers()


def usable_cores() -> int:
    """Counts those that this process may use, which a scheduler may have narrowed."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

"""Follows a job that the agents did not get into, through NCCL's RAS service alone."""

import contextlib
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from nccl_doctor.errors import DoctorError
from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.watch import Position
from nccl_doctor.sources.watch import ras
from nccl_doctor.sources.watch.agents import Agents

_UNKNOWN_PID = 0


class AgentsOrRas(Agents):
    """Falls back on RAS while no agent reports. RAS tells who waits for whom, but not on which line."""

    def __init__(
        self, folder: Path, inherited: Mapping[str, str], find_ras: Callable[[], tuple[str, int] | None], seconds: float
    ) -> None:
        super().__init__(folder, inherited)
        self._find_ras, self._seconds = find_ras, seconds
        self._asked = time.monotonic()
        self._answer: str | None = None
        self._positions: tuple[Position, ...] = ()

    def poll(self) -> set[int]:
        moved = super().poll()
        if self.python() is None and time.monotonic() - self._asked >= self._seconds:
            with contextlib.suppress(DoctorError, OSError):
                if (address := self._find_ras()) and self._has_moved(ras.status(address)):
                    self.progress += 1
                    moved.add(_UNKNOWN_PID)
            self._asked = time.monotonic()
        return moved

    def _has_moved(self, answer: str) -> bool:
        earlier, self._answer = self._answer, answer
        if earlier is None or ras.counts_moved(earlier, answer):
            self._positions = ()
            return True
        self._positions = self._positions or positions_of(ras.read((earlier, answer)))
        return False

    def positions(self, patience: float) -> tuple[Position, ...]:
        return super().positions(patience) or self._positions


def positions_of(status: Facts) -> tuple[Position, ...]:
    """Turns a RAS status into positions, with negative stand-ins for the pids."""
    found = {}
    for wait in (wait for job in status.jobs for wait in job.waits):
        size = max(wait.waiting + wait.absent + wait.indirect, default=-1) + 1
        for rank in wait.absent:
            found[rank] = Position(rank, -1 - rank, fresh=False, world_size=size)
        for rank in wait.waiting + wait.indirect:
            op = wait.op if rank in wait.waiting else None
            found[rank] = Position(rank, -1 - rank, "collective", op, world_size=size)
    return tuple(found[rank] for rank in sorted(found))

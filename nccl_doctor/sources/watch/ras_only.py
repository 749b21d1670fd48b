"""Follows a job whose collectives the agents cannot see: through NCCL's RAS service, or else by counts and stacks."""

import contextlib
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from nccl_doctor.domain.operations import POINT_TO_POINT
from nccl_doctor.errors import DoctorError
from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.watch import Position
from nccl_doctor.sources.watch import ras, stacks
from nccl_doctor.sources.watch.agents import Agents

_UNKNOWN_PID = 0


class AgentsOrRas(Agents):
    """Falls back on RAS while no agent reports, or one has no recorder. RAS tells who waits, but not where."""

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
        if (self.python() is None or self._blind()) and time.monotonic() - self._asked >= self._seconds:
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

    def positions(self, hang_timeout: float) -> tuple[Position, ...]:
        seen, blind = super().positions(hang_timeout), self._blind()
        if not (seen and blind):
            return seen or self._positions
        # A rank that waits for NCCL blocks on some innocent line, so its stack alone calls it busy.
        waits = {p.rank: p.op for p in self._positions if p.waits} if self._answer else _ahead(seen, blind)
        waits = dict.fromkeys(p.rank for p in seen if stacks.waits_for_work(p.at, p.stack)) | waits
        hidden = {p.rank for p in seen if p.activity == "busy" and p.rank in waits}
        return tuple(
            replace(p, activity="collective", op=waits[p.rank], still=False) if p.rank in hidden else p for p in seen
        )

    def _blind(self) -> set[str]:
        """The backends in use of which the agents have no record."""
        return {name for agent in self._known.values() if agent.alive for name in agent.state.get("blind", ())}


def _ahead(positions: Sequence[Position], backends: set[str]) -> dict[int | None, str | None]:
    """The ranks that have issued a collective which cannot have ended, and may be waiting in it."""
    counts = [(group.name, group.count) for position in positions for group in position.groups]
    # A collective that a rank is seen waiting in has not ended either. A stack tells its group only if there is one.
    waiters = (p for p in positions if p.activity == "collective" and p.op not in POINT_TO_POINT and len(p.groups) == 1)
    counts += [(p.groups[0].name, p.groups[0].count - 1) for p in waiters]
    ended = dict(sorted(counts, reverse=True))
    # gloo's calls show in the stack, except those that DDP makes in the backward pass.
    hidden = (p for p in positions if backends != {"gloo"} or any(frame.function == "backward" for frame in p.stack))
    return {p.rank: None for p in hidden if any(group.count > ended[group.name] for group in p.groups)}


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

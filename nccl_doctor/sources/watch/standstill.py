"""Follows the job's progress: when a standstill begins, when it is a hang, and when it is over."""

from __future__ import annotations

import time
from collections.abc import Collection
from dataclasses import replace

from nccl_doctor.facts.watch import Outcome, Position, Standstill
from nccl_doctor.sources.watch.agents import Agents

KEPT_HANGS = 3
_FIRST_LOOK_SECONDS = _PROOF_SECONDS = _STOPPED_SECONDS = 5.0


def _waiters(positions: Collection[Position]) -> set[int]:
    return {position.pid for position in positions if position.waits}


class Tracker:
    def __init__(self, agents: Agents, hang_timeout: float) -> None:
        self._agents, self._timeout = agents, hang_timeout
        self.standstill: Standstill | None = None
        self.overcome: list[Standstill] = []
        self._moved = self._looked = time.monotonic()
        self._waiting_since: float | None = None
        self._draft: tuple[Position, ...] = ()
        self._hopeful_since: float | None = None

    @property
    def idle(self) -> float:
        return time.monotonic() - self._moved

    @property
    def hung(self) -> bool:
        return bool(self.standstill and self.standstill.is_hang)

    @property
    def may_recover(self) -> bool:
        return self._hopeful_since is not None

    @property
    def is_due(self) -> bool:
        """No progress for the hang timeout, and not just because a rank has only now begun to wait."""
        waited = 0 if self._waiting_since is None else time.monotonic() - self._waiting_since
        return not (self.hung or self.may_recover) and self.idle >= self._timeout and waited >= self._timeout / 2

    def skip_suspension(self) -> float:
        """After Ctrl-Z or `scontrol suspend`, the time that all stood still is no hang. Returns that time."""
        gap = time.monotonic() - self._looked
        gap = gap if gap > _STOPPED_SECONDS else 0
        self._moved = min(self._moved + gap, time.monotonic())
        self._looked = time.monotonic()
        return gap

    def was_busy(self) -> None:
        self._looked = time.monotonic()

    def progress(self, pids: Collection[int] = (), ago: float = 0) -> None:
        """Without `pids`, on another host."""
        self._moved = max(self._moved, time.monotonic() - ago)
        positions = self.standstill.positions if self.standstill else ()
        waiters = _waiters(positions)
        if self._agents.have_failed(waiters):  # What a dying job still issues is no recovery.
            if pids and {position.pid for position in positions}.isdisjoint(pids):
                self.end("restarted")
        elif self.standstill and waiters.issuperset(pids):
            # torch's watchdog frees the waiting ranks too, just before it kills them.
            self._hopeful_since = self._hopeful_since or time.monotonic()
        else:
            self.end("recovered")

    def look(self, peers_wait: bool) -> None:
        if self._hopeful_since and self.standstill:
            if self._agents.have_failed(_waiters(self.standstill.positions)):
                self._hopeful_since = None
            elif time.monotonic() - self._hopeful_since >= _PROOF_SECONDS:
                self.end("recovered")
            return
        if self.idle < min(_FIRST_LOOK_SECONDS, self._timeout / 4):
            return
        positions, earlier = self._agents.positions(self._timeout / 4), self._draft
        self._draft = positions
        old = self.standstill or Standstill(time.time() - self.idle, positions=positions)
        waiters = _waiters(old.positions)
        if self._agents.have_failed(waiters):
            return
        if waiters and all(p.activity == "busy" for p in (*earlier, *positions) if p.pid in waiters):
            self.progress()  # The call has returned, though no rank has issued another yet.
            return
        # The ranks are pictured as they were a moment ago, since a job that is being killed falls apart piece by piece.
        kept = earlier if earlier and waiters <= _waiters(positions) & _waiters(earlier) else old.positions
        self.standstill = replace(old, seconds=round(self.idle, 1), positions=kept)
        if _waiters(positions) or peers_wait:
            self._waiting_since = self._waiting_since or time.monotonic()
        else:
            self._waiting_since = None

    def declare(self) -> None:
        if self.standstill:
            positions = self._agents.positions(self._timeout / 4)
            if not _waiters(self.standstill.positions) <= _waiters(positions):
                positions = self.standstill.positions
            self._draft = positions
            self.standstill = replace(self.standstill, is_hang=True, seconds=round(self.idle, 1), positions=positions)

    def mark_killed(self) -> None:
        self.standstill = self.standstill and replace(self.standstill, outcome="killed")

    def end(self, outcome: Outcome) -> None:
        if self.standstill and self.hung:
            self.overcome = [*self.overcome, replace(self.standstill, outcome=outcome)][-KEPT_HANGS:]
        self.standstill = self._waiting_since = self._hopeful_since = None
        self._draft = ()

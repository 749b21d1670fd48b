"""Follows the job's progress: when it stops, when that is a hang, and when it goes on."""

import time
from collections.abc import Collection
from dataclasses import replace

from nccl_doctor.facts.hang import Outcome
from nccl_doctor.facts.watch import Position, Standstill
from nccl_doctor.sources.watch.agents import Agents

MAX_HANGS = 3
_FIRST_LOOK_SECONDS = _PROOF_SECONDS = _STOPPED_SECONDS = 5.0


def _waiters(positions: Collection[Position]) -> set[int]:
    return {position.pid for position in positions if position.waits}


def are_stalled(positions: Collection[Position]) -> bool:
    """Whether all the ranks that are left have been stuck outside any collective for the hang timeout."""
    living = [position for position in positions if position.activity not in ("exited", "gone")]
    return bool(living) and all(position.still for position in living)


class ProgressTracker:
    def __init__(self, agents: Agents, hang_timeout: float) -> None:
        self._agents, self._timeout = agents, hang_timeout
        self.standstill: Standstill | None = None
        self.overcome: list[Standstill] = []
        self._moved = self._looked = time.monotonic()
        self._waiting_since: float | None = None
        self._last_positions: tuple[Position, ...] = ()
        self._resumed_at: float | None = None
        self._all_still = False

    @property
    def idle(self) -> float:
        return time.monotonic() - self._moved

    @property
    def hung(self) -> bool:
        return bool(self.standstill and self.standstill.is_hang)

    @property
    def stalled(self) -> bool:
        return bool(self.standstill and self.standstill.is_stall)

    @property
    def may_recover(self) -> bool:
        return self._resumed_at is not None

    @property
    def is_due(self) -> bool:
        """Whether to check for a hang: the timeout has passed, and a rank waited for half of it or none moves."""
        waited = 0 if self._waiting_since is None else time.monotonic() - self._waiting_since
        is_stuck = waited >= self._timeout / 2 or self._all_still
        return not (self.hung or self.may_recover) and self.idle >= self._timeout and is_stuck

    def skip_suspension(self) -> float:
        """Discounts, and returns, the time for which Ctrl-Z or `scontrol suspend` stopped the doctor and the job."""
        gap = time.monotonic() - self._looked
        gap = gap if gap > _STOPPED_SECONDS else 0
        self._moved = min(self._moved + gap, time.monotonic())
        self._looked = time.monotonic()
        return gap

    def mark_awake(self) -> None:
        """Notes that the doctor itself has been running until now, however long its last step took."""
        self._looked = time.monotonic()

    def progress(self, pids: Collection[int] = (), ago: float = 0) -> None:
        """Notes that the processes `pids` made progress; with none, that another host did, `ago` seconds back."""
        self._moved = max(self._moved, time.monotonic() - ago)
        positions = self.standstill.positions if self.standstill else ()
        waiters = _waiters(positions)
        if self.stalled:
            is_new = pids and {position.pid for position in positions}.isdisjoint(pids)
            self.end("restarted" if is_new else "recovered")
        elif self._agents.have_failed(waiters):  # What a dying job still issues is no recovery.
            if pids and {position.pid for position in positions}.isdisjoint(pids):
                self.end("restarted")
        elif self.standstill and waiters.issuperset(pids):
            # torch's watchdog frees the waiting ranks too, just before it kills them.
            self._resumed_at = self._resumed_at or time.monotonic()
        else:
            self.end("recovered")

    def update(self, peers_wait: bool, peers_are_still: bool, is_stopping: bool) -> None:
        """Records where the ranks are, once the job has been idle for a while."""
        if self._resumed_at and self.standstill:
            # Other hosts read these positions, and must find the present ones when their timeout has passed.
            proof = _PROOF_SECONDS if self.hung else min(_PROOF_SECONDS, self._timeout / 4)
            if self._agents.have_failed(_waiters(self.standstill.positions)):
                self._resumed_at = None
            elif time.monotonic() - self._resumed_at >= proof:
                self.end("recovered")
            return
        stands_still = self.idle >= min(_FIRST_LOOK_SECONDS, self._timeout / 4)
        self._agents.announce_standstill(stands_still)
        if not stands_still or (is_stopping and self.hung):  # What a job does when told to stop is not where it hung.
            return
        positions, earlier = self._agents.positions(self._timeout), self._last_positions
        self._last_positions = positions
        old = self.standstill or Standstill(time.time() - self.idle, positions=positions)
        waiters = _waiters(old.positions)
        self._all_still = are_stalled(positions) and peers_are_still
        if self.stalled:
            if any(position.working or position.waits for position in positions):
                self.end("recovered")
            else:
                self.standstill = replace(old, seconds=round(self.idle, 1))
            return
        if self._agents.have_failed(waiters):
            return
        if waiters and all(p.activity == "busy" for p in (*earlier, *positions) if p.pid in waiters):
            self.progress()  # The call has returned, though no rank has issued another yet.
            return
        # The positions of a moment ago are kept, since a job that is being killed falls apart piece by piece.
        kept = earlier if earlier and waiters <= _waiters(positions) & _waiters(earlier) else old.positions
        self.standstill = replace(old, seconds=round(self.idle, 1), positions=kept)
        if _waiters(positions) or peers_wait:
            self._waiting_since = self._waiting_since or time.monotonic()
        else:
            self._waiting_since = None

    def declare_hang(self) -> bool:
        """Takes a last look. Returns False if ranks that seemed stalled have moved after all."""
        positions = self._agents.positions(self._timeout)
        if self.standstill is None or (self._all_still and not are_stalled(positions)):
            self._all_still = False
            return False
        if not _waiters(self.standstill.positions) <= _waiters(positions):
            positions = self.standstill.positions
        self._last_positions = positions
        declared = replace(self.standstill, is_hang=True, is_stall=self._all_still)
        self.standstill = replace(declared, seconds=round(self.idle, 1), positions=positions)
        return True

    def mark_killed(self) -> None:
        self.standstill = self.standstill and replace(self.standstill, outcome="killed")

    def end(self, outcome: Outcome) -> None:
        if self.standstill and self.hung:
            self.overcome = [*self.overcome, replace(self.standstill, outcome=outcome)][-MAX_HANGS:]
        self.standstill = self._waiting_since = self._resumed_at = None
        self._last_positions, self._all_still = (), False

"""What a doctor tells the other hosts of a wait that is over. The clock is the test's own."""

from unittest import mock

import pytest

from nccl_doctor.facts.watch import Position
from nccl_doctor.sources.watch import progress
from nccl_doctor.sources.watch.agents import Agents


@pytest.mark.parametrize("hang_timeout", [4, 120])
def test_an_earlier_wait_is_forgotten_well_before_the_next_timeout(hang_timeout, monkeypatch):
    clock, agents = mock.Mock(), mock.create_autospec(Agents, instance=True)
    clock.monotonic.return_value = clock.time.return_value = 1000.0
    agents.have_failed.return_value = False
    monkeypatch.setattr(progress, "time", clock)
    tracker = progress.ProgressTracker(agents, hang_timeout)

    def after_half_the_timeout(position):
        agents.positions.return_value = (position,)
        for _ in range(10):
            clock.monotonic.return_value += hang_timeout / 20
            tracker.update(peers_wait=False, peers_are_still=False, is_stopping=False)
        return tracker.standstill.positions

    waiting, loading = Position(1, 41, "collective", "broadcast"), Position(1, 41, "busy")
    assert after_half_the_timeout(waiting) == (waiting,)
    tracker.progress({41})
    assert after_half_the_timeout(loading) == (loading,)

"""What the model makes of the ways in which watched ranks end."""

import pytest

from nccl_doctor.commands.parse import read_facts
from nccl_doctor.engine.diagnose import diagnose
from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.evidence import Evidence, Frame, RaisedError, SourceLine
from nccl_doctor.facts.script import Script, UnevenCollective
from nccl_doctor.facts.snippet import Snippet
from nccl_doctor.facts.watch import GroupCount, IssuedCall, Position, Standstill, Watch, WatchedProcess

LINE = SourceLine("train.py", 51)
FIRST_ATTEMPT = """\
[rank1]: Traceback (most recent call last):
[rank1]:   File "train.py", line 9, in <module>
[rank1]: ValueError: bad sample
E0101 10:00:01.000000 5 torch/distributed/elastic/multiprocessing/api.py:826] failed (exitcode: 1) local_rank: 1 \
(pid: 11) of binary: /usr/bin/python
"""
WAITING = Position(1, activity="collective", op="barrier", groups=(GroupCount(count=8),))
HUNG = Standstill(is_hang=True, positions=(Position(0, groups=(GroupCount(count=7),)), WAITING))


def on_gloo(rank, elements):
    """A rank whose all_reduce lost its peer; with no `elements`, the one that gloo aborted."""
    common = {"world_size": 3, "joined": True, "backends": ("gloo",), "ended_in_collective": True}
    if elements is None:
        return WatchedProcess(rank=rank, signal="SIGABRT", exit_op="all_reduce", exit_at=LINE, **common)
    call = IssuedCall("0", "all_reduce", 5, f"{elements} x Float")
    error = RaisedError("RuntimeError", "Connection closed by peer", LINE, from_peers=True)
    return WatchedProcess(rank=rank, calls=(call,), error=error, exit_op="all_reduce", **common)


@pytest.mark.parametrize(("sizes", "odd"), [((80, None, 80), 1), ((None, 800, 80), 1), ((None, None, 800), 2)])
def test_the_odd_rank_at_an_abort_of_gloo(rules, sizes, odd):
    watch = Watch(exit_status=1, processes=tuple(on_gloo(rank, size) for rank, size in enumerate(sizes)))
    headline = diagnose(Facts(watches=(watch,)), rules).findings[0]
    assert (headline.id, headline.ranks) == ("collective-mismatch", (odd,))


@pytest.mark.parametrize(
    ("status", "standstill", "headline", "fate"),
    [
        (0, None, "rank-exception", "The job was restarted and got past this."),
        (None, None, "rank-exception", "The job was restarted, and is still running."),
        (124, HUNG, "rank-stalled", "The job was restarted, and attempt 2 failed too."),
    ],
)
def test_what_became_of_a_restarted_job(rules, tmp_path, status, standstill, headline, fate):
    (tmp_path / "output.log").write_text(FIRST_ATTEMPT)
    ranks = tuple(WatchedProcess(rank=rank, attempt=1, joined=True) for rank in (0, 1))
    watched = Facts(watches=(Watch(exit_status=status, processes=ranks, standstill=standstill),))
    findings = diagnose(read_facts([tmp_path], rules) + watched, rules).findings
    (first,) = [finding for finding in findings if finding.id == "rank-exception"]
    assert (findings[0].id, first.role, first.attempt) == (headline, "risk", 0)
    assert first.message.endswith(f"That ended attempt 1. {fate}")


@pytest.mark.parametrize(("signal", "blamed"), [(None, True), ("SIGTERM", False)])
def test_an_exit_in_a_signal_handler_is_not_the_ranks_own_choice(rules, signal, blamed):
    leaver = WatchedProcess(rank=1, joined=True, left=9, exit_called=9, exit_code=1, exit_at=LINE, signal=signal)
    watch = Watch(exit_status=1, processes=(WatchedProcess(rank=0, joined=True), leaver))
    assert (diagnose(Facts(watches=(watch,)), rules).findings[0].id == "rank-exited-early") == blamed


def test_a_rank_that_skipped_a_backward_pass_is_not_blamed_for_the_barrier_that_it_went_on_to(rules):
    barrier = SourceLine("train.py", 60, callee="accelerate.accelerator.wait_for_everyone")
    in_backward = {"at": LINE, "stack": (Frame("_tensor.py", 1, "backward"),)}
    positions = (
        Position(0, 1, "collective", calls=(IssuedCall("0", "all_reduce", 5, "9 x Float", at=LINE),), **in_backward),
        Position(
            1,
            2,
            "collective",
            calls=(IssuedCall("0", "all_reduce", 4, at=LINE), IssuedCall("0", "barrier", 5, at=barrier)),
        ),
    )
    skippable = UnevenCollective("backward", Snippet(Evidence("train.py", 51)), Snippet(Evidence("train.py", 49)))
    watch = Watch(standstill=Standstill(is_hang=True, positions=positions), checked_script=True)
    headline = diagnose(Facts(watches=(watch,), scripts=(Script(uneven_collectives=(skippable,)),)), rules).findings[0]
    assert (headline.id, headline.ranks) == ("collective-mismatch", (1,))
    assert "without its backward pass" in headline.message

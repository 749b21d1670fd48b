"""Finds collectives that a rank can skip because of what it alone sees: its batch, its clock, or a new file."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from nccl_doctor.domain.idioms import READS_VALUES
from nccl_doctor.facts.script import Condition, UnevenCollective
from nccl_doctor.sources.scripts.conditions import holds, may_run
from nccl_doctor.sources.scripts.source import snippet
from nccl_doctor.sources.scripts.terms import Point, Taint, Unknown, Value, is_op, parts, taint_of
from nccl_doctor.sources.scripts.trace import Collective, Milestone, Process


def describe_call(event: Collective, deciding: Value = None) -> UnevenCollective:
    """The collective, and the test that keeps some ranks from it."""
    site, early_exit = event.branches.get(deciding, (None, False))
    via = next((call for call, path in event.callers if deciding in path), None)
    return UnevenCollective(
        name=event.name,
        at=event.site.snippet(),
        branch_at=snippet(site, "the other ranks leave here" if early_exit else "the ranks part here"),
        via_at=snippet(via, "it is reached through this call"),
        break_at=snippet(event.break_at, "they break out of the loop"),
        callers="some ranks",
        hidden=event.hidden,
        early_exit=early_exit,
        strategies=event.strategies,
        advice=event.advice,
        is_first=event.framework.is_first,
        any_rank=event.framework.any_rank,
    )


def by_own_data(process: Process, points: Sequence[Point]) -> Iterator[tuple[Collective, UnevenCollective]]:
    events = [event for event in process.events if isinstance(event, Collective) and event.name]
    seen: set[Value] = set()
    for event in (event for event in events if not event.strategies and event.op != "new_group"):
        for test in (test for test in event.branches if test not in seen):
            seen.add(test)  # The first collective behind a test is where the job hangs.
            reason = "data" if not event.is_guess and _asks_if_empty(test, event.gathered) else _reason(test)
            if reason is None or not all(may_run(event.path, point) for point in points):
                continue
            if any(other.op == event.op and holds(test, other.path) is False for other in events):
                continue
            if reason != "file" or _is_written_before(process, event, test):
                yield event, replace(describe_call(event, test), condition=reason)


def _reason(test: Value, is_negated: bool = False) -> Condition | None:
    """A test of a batch's form, such as its keys or its number of dimensions, is the same on every rank."""
    if is_op(test, "not"):
        return _reason(test.args[0], not is_negated)
    if is_op(test, "and"):
        return next(filter(None, (_reason(part, is_negated) for part in test.args)), None)
    taint = taint_of(test)
    if taint is Taint.FILE:
        return "file" if is_negated and isinstance(test, Unknown) else None
    if taint is Taint.CLOCK:
        return "clock" if is_op(test, "lt", "le") and 0 not in test.args else None
    if taint is not Taint.DATA or any(is_op(part, "mod") for part in parts(test)):
        return None
    if isinstance(test, Unknown):
        return "data" if test.name in READS_VALUES else None
    if is_op(test, "eq") and test.args[1] is None:
        return "data" if getattr(test.args[0], "name", "") == "batch" else None
    return "data" if is_op(test, "lt", "le") or (is_op(test, "eq") and test.args[1] == 0) else None


def _asks_if_empty(test: Value, objects: tuple[Value, ...]) -> bool:
    if is_op(test, "not"):
        return _asks_if_empty(test.args[0], objects)
    if is_op(test, "eq", "lt") and 0 in test.args:
        return any(is_op(side, "len") and side.args[0] in objects for side in test.args)
    return isinstance(test, Unknown) and test in objects


def _is_written_before(process: Process, collective: Collective, test: Value) -> bool:
    """A late rank can then find the file that an early one has just made."""
    earlier, tested = process.events[: process.events.index(collective)], collective.branches[test][0]
    writes = (event for event in earlier if isinstance(event, Milestone) and event.kind == "file-write")
    nearby = (
        write for write in writes if write.site.source is tested.source and 0 < write.site.line - tested.line < 80
    )
    return collective.op == "barrier" and any(test in write.path for write in nearby)

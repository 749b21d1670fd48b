"""Finds collectives that the ranks do not issue alike, by listing each sample rank's."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from nccl_doctor.facts.script import UnevenCollective
from nccl_doctor.sources.scripts.conditions import may_run
from nccl_doctor.sources.scripts.source import snippet
from nccl_doctor.sources.scripts.summary.worlds import Layout, World
from nccl_doctor.sources.scripts.terms import UNDECIDED, Value, evaluate, is_op, mentions, parts, varies
from nccl_doctor.sources.scripts.trace import Collective

_MAY_TELL_RANKS_APART = re.compile(
    r"(?i)rank|main|master|zero|leader|primary|chief|root|first|last|src|coordinator|index"
)
_SAME = {"monitored_barrier": "barrier", "all_gather_into_tensor": "all_gather", "_all_gather_base": "all_gather"}
_SAME |= {"reduce_scatter_tensor": "reduce_scatter", "all_to_all_single": "all_to_all"}


@dataclass(frozen=True)
class Uneven:
    fact: UnevenCollective
    event: Collective
    callers: frozenset[int]
    others: frozenset[int]


@dataclass(frozen=True)
class _Issued:
    event: Collective
    may: frozenset[int]
    members: frozenset[int] | None
    open_conditions: frozenset[Value]
    """Those that the rank does not decide."""

    @property
    def name(self) -> str:
        return _SAME.get(self.event.name, self.event.name)

    @property
    def is_partial(self) -> bool:
        return bool(self.members and self.may & self.members and self.members - self.may)

    @property
    def is_doubtful(self) -> bool:
        """A condition that cannot be decided may tell the ranks apart."""
        unknowns = (part for condition in self.open_conditions for part in parts(condition))
        names = (part.args[0] if is_op(part, "option") else getattr(part, "name", "") for part in unknowns)
        return any(map(varies, self.open_conditions)) or any(map(_MAY_TELL_RANKS_APART.search, names))


def _issued(layout: Layout, event: Collective, world: World) -> _Issued:
    everyone = {layout.rank(point): point for point in world.points}
    listed = evaluate(event.members, world.points[0]) if not varies(event.members) else UNDECIDED
    members = frozenset(everyone) if listed is None else frozenset(listed) if isinstance(listed, tuple) else None
    may = frozenset(rank for rank, point in everyone.items() if may_run(event.path, point))
    undecided = (c for c in event.path if any(evaluate(c, everyone[rank], False) is UNDECIDED for rank in may))
    return _Issued(event, may, members and members & frozenset(everyone), frozenset(undecided))


def uneven_collectives(layout: Layout) -> list[Uneven]:
    events = [event for event in layout.process.events if isinstance(event, Collective)]
    if layout.process.cut_short or not any(event.name and (event.path or event.rounds) for event in events):
        return []
    if layout.groups and all(evaluate(group.world, {}, False) == 1 for group in layout.groups):
        return []
    if layout.is_child and (
        layout.process.count is None or not (layout.groups or layout.process.how == "notebook_launcher")
    ):
        return []
    worlds = layout.worlds()
    if not worlds or any(
        type(evaluate(g.rank, p)) is int and evaluate(g.rank, p) != layout.rank(p)
        for g in layout.groups
        for p in worlds[0].points
    ):
        return []
    looped = [event for event in events if event.name and event.rounds and event.members is None]
    if len({event.rounds for event in looped}) == 1 and all(_rounds_differ(looped[0], world) for world in worlds):
        return [_describe_loop(looped[0])]
    issued = [[_issued(layout, event, world) for event in events if event.path] for world in (worlds[0], worlds[-1])]
    # `if rank == 0 ... elif rank == 1` is right for a job of two.
    smallest = {uneven.event for uneven in _compare(issued[0], worlds[0], layout)}
    excused = {item.event for item in issued[0] if item.is_partial and item.event not in smallest}
    found = [uneven for uneven in _compare(issued[1], worlds[-1], layout) if uneven.event not in excused]
    found = [uneven for uneven in found if not _may_be_switched_off(uneven, worlds[-1], layout)]
    # One finding for each branch: its first collective is where the job hangs.
    return list({uneven.fact.branch_at: uneven for uneven in reversed(found)}.values())[::-1]


def _rounds_differ(event: Collective, world: World) -> bool:
    counts = {evaluate(event.rounds[0], point) for point in world.points} if event.rounds else set()
    return len(counts) > 1 and UNDECIDED not in counts and all(may_run(event.path, point) for point in world.points)


def _describe_loop(event: Collective) -> Uneven:
    loop = snippet(event.rounds[1] if event.rounds else None, "its length depends on the rank")
    fact = UnevenCollective(event.name, event.site.snippet(), loop, callers="some ranks", uneven_rounds=True)
    return Uneven(fact, event, frozenset(), frozenset())


def _may_be_switched_off(uneven: Uneven, world: World, layout: Layout) -> bool:
    """A helper that one rank calls often holds a collective for other callers, behind an option of its own."""
    event = uneven.event
    entered = next((path for _, path in event.callers if any(c in event.branches and varies(c) for c in path)), None)
    if entered is None:
        return False
    given = (*entered, *layout.process.born, *(part for group in layout.groups for part in group.path))
    point = next(point for point in world.points if layout.rank(point) in uneven.callers)
    results = ((condition, evaluate(condition, point)) for condition in event.path if condition not in given)
    return any(not result or (result is UNDECIDED and not is_op(condition, "not")) for condition, result in results)


def _compare(issued: list[_Issued], world: World, layout: Layout) -> Iterator[Uneven]:
    partial = [item for item in issued if item.is_partial]
    unmatched = [item for item in partial if item.name and not _is_matched(item, issued)]
    for item in unmatched:
        missing = (item.members or frozenset()) - item.may
        rival = next((other for other in unmatched if other.may & missing and _is_other_arm(item, other)), None)
        if rival is None or unmatched.index(item) < unmatched.index(rival):
            yield _describe(item, rival, world, layout)
    if unmatched or len({(item.open_conditions, item.members) for item in partial}) != 1:
        return
    if any(
        not item.name or item.event.hidden or item.is_doubtful
        for item in partial + [i for i in issued if i.is_doubtful]
    ):
        return
    # Each collective has its like on every rank. They must also come in one order, and as often.
    sequences = [[item for item in partial if rank in item.may] for rank in sorted(partial[0].members or ())]
    for sequence in sequences[1:]:
        for position in range(max(len(sequence), len(sequences[0]))):
            pair = sequences[0][position : position + 1] + sequence[position : position + 1]
            if (len(pair) == 1 and not any(item.event.in_loop for item in partial)) or pair[0].name != pair[-1].name:
                yield _describe(pair[0], pair[1] if pair[1:] else None, world, layout)
                return


def _is_other_arm(item: _Issued, other: _Issued) -> bool:
    return bool(
        {site for site, _ in item.event.branches.values()} & {site for site, _ in other.event.branches.values()}
    )


def _is_matched(item: _Issued, issued: list[_Issued]) -> bool:
    missing = set((item.members or frozenset()) - item.may)
    for other in issued:
        if other is item or not (other.is_partial or (other.is_doubtful and other.name)):
            continue
        if other.is_doubtful and not other.is_partial and other.open_conditions <= item.open_conditions:
            continue
        is_alike = other.name == item.name or (other.event.hidden and item.event.hidden)
        if is_alike or (not other.name and not other.may & item.may):
            missing -= other.may
    return not missing


def _describe(item: _Issued, rival: _Issued | None, world: World, layout: Layout) -> Uneven:
    event = item.event
    missing = (item.members or frozenset()) - item.may
    absent = [point for point in world.points if layout.rank(point) in missing]
    deciding = next((c for c in event.path if any(not evaluate(c, point, False) for point in absent)), None)
    site, early_exit = event.branches.get(deciding, (None, False))
    via = next((call for call, path in event.callers if deciding in path), None)
    fact = UnevenCollective(
        name=event.name,
        at=event.site.snippet(),
        branch_at=site.snippet("the other ranks leave here" if early_exit else "the ranks part here") if site else None,
        via_at=via.snippet("it is reached through this call") if via else None,
        callers=_callers(item.may, missing, deciding),
        hidden=event.hidden,
        early_exit=early_exit,
    )
    if rival:
        fact = replace(fact, other_name=rival.event.name, other_at=rival.event.site.snippet("what the others issue"))
    return Uneven(fact, event, item.may, missing)


def _callers(callers: frozenset[int], missing: frozenset[int], deciding: Value) -> str:
    kind = "local rank" if mentions(deciding, "local") else "rank"
    if callers == {0} or callers == {1}:
        return f"{kind} {min(callers)}"
    return f"the ranks other than {kind} 0" if missing == {0} else "some ranks"


def without_counterparts(found: list[Uneven]) -> list[UnevenCollective]:
    """Two functions that are followed apart may each hold one half of a pair, as in "rank 0 goes first"."""
    return [
        uneven.fact
        for uneven in found
        if not any(other.event.name == uneven.event.name and other.callers & uneven.others for other in found)
        or uneven.fact.other_name
    ]

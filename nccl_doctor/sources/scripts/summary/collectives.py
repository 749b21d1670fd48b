"""Finds collectives that the ranks do not issue alike, by listing each sample rank's."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, product

from nccl_doctor.domain import customs
from nccl_doctor.facts.script import Condition, UnevenCollective
from nccl_doctor.records import read_only
from nccl_doctor.sources.scripts import terms
from nccl_doctor.sources.scripts.conditions import may_run
from nccl_doctor.sources.scripts.source import snippet
from nccl_doctor.sources.scripts.summary.own_data import by_own_data, describe_call
from nccl_doctor.sources.scripts.summary.worlds import Layout, World
from nccl_doctor.sources.scripts.terms import UNDECIDED, Sample, Term, Value
from nccl_doctor.sources.scripts.trace import Collective

MAX_SWITCHES = 3
MAX_ASSUMPTIONS = 16


@read_only
class Uneven:
    fact: UnevenCollective
    event: Collective
    callers: frozenset[int]
    others: frozenset[int]
    is_nested: bool = False
    """Inside the branch, further tests stand before it."""
    is_off: bool = False
    """It is in a helper, behind an option that is off by default or that another file has for its own callers."""


@dataclass(frozen=True, eq=False)
class _Issued:
    event: Collective
    may: frozenset[int]
    members: frozenset[int] | None
    open_conditions: frozenset[Value]
    """Those that the rank does not decide."""

    @property
    def op(self) -> str:
        return self.event.op

    @property
    def missing(self) -> frozenset[int]:
        return (self.members or frozenset()) - self.may

    @property
    def is_partial(self) -> bool:
        return bool(self.members and self.may & self.members and self.members - self.may)

    @property
    def doubts(self) -> set[Value]:
        """The open conditions that may tell the ranks apart."""
        return {c for c in self.open_conditions if terms.varies(c) or _is_named(c, customs.MAY_TELL_RANKS_APART)}


def _is_named(condition: Value, pattern: re.Pattern[str]) -> bool:
    return any(pattern.search(terms.name_of(part)) for part in terms.parts(condition))


def _issued(layout: Layout, event: Collective, world: World) -> _Issued:
    everyone = {layout.rank(point): point for point in world.points}
    listed = terms.evaluate(event.members, world.points[0]) if not terms.varies(event.members) else UNDECIDED
    members = frozenset(everyone) if listed is None else frozenset(listed) if isinstance(listed, tuple) else None
    may = frozenset(rank for rank, point in everyone.items() if may_run(event.path, point))
    undecided = (c for c in event.path if any(terms.evaluate(c, everyone[rank], False) is UNDECIDED for rank in may))
    return _Issued(event, may, members and members & frozenset(everyone), frozenset(undecided))


def uneven_collectives(layout: Layout) -> list[Uneven]:
    events = [event for event in layout.process.events if isinstance(event, Collective)]
    if layout.process.cut_short or not any(event.name and (event.path or event.rounds) for event in events):
        return []
    if layout.groups and all(terms.evaluate(group.world, {}, False) == 1 for group in layout.groups):
        return []
    if layout.is_child and (
        layout.process.count is None or not (layout.groups or layout.process.how == "notebook_launcher")
    ):
        return []
    worlds = layout.worlds()
    if not worlds or any(
        type(terms.evaluate(g.rank, p)) is int and terms.evaluate(g.rank, p) != layout.rank(p)
        for g in layout.groups
        for p in worlds[0].points
        if may_run(g.path, p)
    ):
        return []
    looped = [event for event in events if event.name and event.rounds and event.members is None]
    if len({event.rounds for event in looped}) == 1 and all(_rounds_differ(looped[0], world) for world in worlds):
        return [_describe_loop(looped[0])]
    found = _by_rank(layout, events, worlds)
    for assumption in islice(_assumptions(events, worlds[-1]), MAX_ASSUMPTIONS):
        assumed = [replace(w, points=tuple(Sample({**point, **assumption}) for point in w.points)) for w in worlds]
        found += [
            replace(uneven, fact=replace(uneven.fact, condition="option"))
            for uneven in _by_rank(layout, events, assumed)
            if not (uneven.fact.condition == "option" or uneven.is_nested)
            and not (uneven.event.hidden and any(_is_named(switch, customs.ABOUT_STRATEGY) for switch in assumption))
        ]
    found += (
        Uneven(fact, event, frozenset(), frozenset()) for event, fact in by_own_data(layout.process, worlds[0].points)
    )
    # One finding for each branch: its first collective is where the job hangs.
    return list({uneven.fact.branch_at: uneven for uneven in reversed(found)}.values())[::-1]


def _by_rank(layout: Layout, events: list[Collective], worlds: list[World]) -> list[Uneven]:
    if not any(terms.varies(condition) or layout.groups for event in events for condition in event.path):
        return []
    small, large = ([_issued(layout, event, world) for event in events] for world in (worlds[0], worlds[-1]))
    # `if rank == 0 ... elif rank == 1` is right for a job of two.
    smallest = {uneven.event for uneven in _compare(small, worlds[0], layout)}
    excused = {item.event for item in small if item.is_partial and item.event not in smallest}
    return [
        uneven for uneven in _compare(large, worlds[-1], layout) if uneven.event not in excused and not uneven.is_off
    ]


def _assumptions(events: list[Collective], world: World) -> Iterator[dict[Value, bool]]:
    """The ways in which options can stand, in the tests that mix them with the rank."""
    for condition in dict.fromkeys(c for event in events if event.name for c in event.path if terms.varies(c)):
        if any(terms.evaluate(condition, point, False) is UNDECIDED for point in world.points):
            switches = [
                s for s in dict.fromkeys(_switches(condition)) if terms.evaluate(s, world.points[0], False) is UNDECIDED
            ]
            if 0 < len(switches) <= MAX_SWITCHES and not any(
                _is_named(s, customs.MAY_TELL_RANKS_APART) for s in switches
            ):
                for values in product((False, True), repeat=len(switches)):
                    yield dict(zip(switches, values, strict=True))


def _switches(formula: Term) -> Iterator[Value]:
    for position, part in enumerate(formula.args):
        if terms.varies(part):
            yield from _switches(part)
        elif formula.op == "and" or (formula.op == "if" and position == 0):
            yield part.args[0] if terms.is_op(part, "not") else part


def _rounds_differ(event: Collective, world: World) -> bool:
    length = event.rounds[0] if event.rounds else 0
    counts = {terms.evaluate(length, point) for point in world.points}
    differ = length is None or (len(counts) > 1 and UNDECIDED not in counts)
    return differ and all(may_run(event.path, point) for point in world.points)


def _describe_loop(event: Collective) -> Uneven:
    length, site = event.rounds or (None, None)
    fact = replace(describe_call(event), branch_at=snippet(site, "its length depends on the rank"), uneven_rounds=True)
    return Uneven(replace(fact, condition="share" if length is None else None), event, frozenset(), frozenset())


def _compare(issued: list[_Issued], world: World, layout: Layout) -> Iterator[Uneven]:
    partial = [item for item in issued if item.is_partial and not _minds_strategy(item)]
    pairs = _pairs(partial)
    paired = {item for pair in pairs for item in pair}
    free = [item for item in issued if item not in paired]
    unmatched = [item for item in partial if item.op and item not in paired and not _is_matched(item, free)]
    for item in unmatched:
        rival = next((other for other in unmatched if other.may & item.missing and _is_other_arm(item, other)), None)
        if rival is None or unmatched.index(item) < unmatched.index(rival):
            yield _describe(item, rival, world, layout)
    for first, second in pairs:
        for item in issued[issued.index(first) + 1 : issued.index(second)] if first.op == "barrier" else ():
            # The ranks that wait in the first barrier cannot meet the leader in this call.
            is_for_all = item.members == item.may and not item.doubts and not _minds_strategy(item)
            if is_for_all and item.op not in ("", "new_group") and (item.op != "barrier" or item.event.hidden):
                yield _describe_leader_first(item, first, layout)
    if unmatched or len({(item.open_conditions, item.members) for item in partial}) != 1:
        return
    if any(not item.op or item.event.hidden for item in partial) or any(item.doubts for item in issued):
        return
    # Each collective has its like on every rank. They must also come in one order, and as often.
    sequences = [[item for item in partial if rank in item.may] for rank in sorted(partial[0].members or ())]
    for sequence in sequences[1:]:
        for position in range(max(len(sequence), len(sequences[0]))):
            pair = sequences[0][position : position + 1] + sequence[position : position + 1]
            if (len(pair) == 1 and not any(item.event.in_loop for item in partial)) or pair[0].op != pair[-1].op:
                yield _describe(pair[0], pair[1] if pair[1:] else None, world, layout)
                return


def _minds_strategy(item: _Issued) -> bool:
    """The call communicates only under some strategies, and the script asks which one is in use."""
    return bool(item.event.strategies) and any(_is_named(c, customs.ABOUT_STRATEGY) for c in item.event.path)


def _pairs(partial: list[_Issued]) -> list[tuple[_Issued, _Issued]]:
    """Collectives that are exactly each other's other half, and so are no partner for a third."""
    pairs, waiting = [], list[_Issued]()
    for item in (item for item in partial if item.op):
        halves = (
            other
            for other in waiting
            if (other.op, other.may, other.open_conditions) == (item.op, item.missing, item.open_conditions)
            and other.event.in_loop == item.event.in_loop
            and (other.event.name == item.event.name or not item.event.name.endswith("_first"))
        )
        if half := next(halves, None):
            waiting.remove(half)
            pairs.append((half, item))
        else:
            waiting.append(item)
    # Loops on the two sides may make up for what is left over.
    return [pair for pair in pairs if not (pair[0].event.in_loop and any(item.op == pair[0].op for item in waiting))]


def _is_other_arm(item: _Issued, other: _Issued) -> bool:
    tests = {site for site, _ in item.event.branches.values()}
    return any(site in tests for site, _ in other.event.branches.values())


def _is_matched(item: _Issued, issued: list[_Issued]) -> bool:
    missing = set(item.missing)
    for other in issued:
        if other is item or not (other.is_partial or (other.op and other.doubts - item.open_conditions)):
            continue
        if other.op:
            is_partner = other.op == item.op or (other.event.hidden and item.event.hidden)
        else:  # A call that cannot be followed may be any collective.
            leaves_loop = item.event.in_loop and any(left for _, left in item.event.branches.values())
            is_near = (_is_other_arm(item, other) and not leaves_loop) or customs.MAY_WAIT.search(other.event.site.text)
            is_partner = bool(is_near) and not other.may & item.may
        if is_partner:
            missing -= other.may
    return not missing


def _describe(item: _Issued, rival: _Issued | None, world: World, layout: Layout) -> Uneven:
    event = item.event
    absent = [point for point in world.points if layout.rank(point) in item.missing]
    deciding = next((c for c in event.path if any(not terms.evaluate(c, point, False) for point in absent)), None)
    fact = describe_call(event, deciding)
    point = next(point for point in world.points if layout.rank(point) in item.may)
    given = (*layout.process.born, *(part for group in layout.groups for part in group.path))
    # A helper that one rank calls often holds a collective for other callers, behind an option of its own.
    entered = next((path for _, path in event.callers if deciding in path), event.path)
    inside = [(c, terms.evaluate(c, point)) for c in event.path if c not in (*entered, *given)]
    may_be_off = any(result is UNDECIDED and not terms.is_op(condition, "not") for condition, result in inside)
    is_far = fact.branch_at is None or fact.branch_at.evidence.file != event.site.source.path
    is_off = any(not result for _, result in inside) or (may_be_off and is_far)
    is_optional = may_be_off or any(not terms.evaluate(c, point) for c in event.path if c not in given)
    fact = replace(
        fact,
        callers=_callers(item.may, item.missing, deciding),
        condition=_condition(event, layout, deciding, is_optional),
        other_name=rival.event.name if rival else None,
        other_at=rival.event.site.snippet("what the others issue") if rival else None,
    )
    is_nested = any(c in item.open_conditions for c in event.path[event.path.index(deciding) :] if deciding)
    return Uneven(fact, event, item.may, item.missing, is_nested, is_off)


def _describe_leader_first(item: _Issued, barrier: _Issued, layout: Layout) -> Uneven:
    event, outer = item.event, len(barrier.event.callers)
    is_optional = bool(item.open_conditions - barrier.open_conditions)
    fact = replace(
        describe_call(event),
        branch_at=barrier.event.site.snippet("the other ranks wait here"),
        via_at=snippet(next((site for site, _ in event.callers[outer:]), None), "it is reached through this call"),
        callers=_callers(barrier.missing, barrier.may, None),
        leader_first=True,
        condition=_condition(event, layout, terms.all_of(*barrier.event.path), is_optional),
    )
    return Uneven(fact, event, frozenset(), frozenset())


def _condition(event: Collective, layout: Layout, deciding: Value, is_optional: bool) -> Condition | None:
    """What has to be true for the job to hang, where the script does not prove it."""
    if event.strategies:
        return "strategy"
    if is_optional:
        return "option"
    if event.is_guess or terms.mentions(deciding, "guess"):
        return "name"
    return None if layout.process.whole else "caller"


def _callers(callers: frozenset[int], missing: frozenset[int], deciding: Value) -> str:
    kind = "local rank" if terms.mentions(deciding, "local") else "rank"
    if callers == {0} or callers == {1}:
        return f"{kind} {min(callers)}"
    return f"the ranks other than {kind} 0" if missing == {0} else "some ranks"


def without_counterparts(found: list[Uneven]) -> list[UnevenCollective]:
    """Two functions that are followed apart may each hold one half of a pair, as in "rank 0 goes first"."""
    return [
        uneven.fact
        for uneven in found
        if not any(other.event.op == uneven.event.op and other.callers & uneven.others for other in found)
        or uneven.fact.other_name
    ]

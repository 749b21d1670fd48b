"""Runs branches, loops, `with` and `try`. Both arms of an open branch are run, each under its condition."""

import ast
import re
from collections.abc import Sequence
from dataclasses import replace

from nccl_doctor.domain.idioms import AS_DEVICE, EVENS_OUT, WORTH_UNROLLING
from nccl_doctor.sources.scripts import terms
from nccl_doctor.sources.scripts.conditions import Path, extend, holds
from nccl_doctor.sources.scripts.python import calls, expressions
from nccl_doctor.sources.scripts.python.libraries import devices
from nccl_doctor.sources.scripts.python.objects import Instance, Items, Model, Pending, frozen
from nccl_doctor.sources.scripts.python.state import State, runs
from nccl_doctor.sources.scripts.source import Site
from nccl_doctor.sources.scripts.terms import Taint, Unknown, Value
from nccl_doctor.sources.scripts.trace import Collective, DeviceUse

_STORED = re.compile(r"\b([A-Za-z_]\w{0,60}) ?[-+*/|]?=(?!=)")


@runs(ast.Assert)
def _assert(state: State, node: ast.Assert) -> None:
    _assume(state, expressions.condition_of(state, node.test))


def _assume(state: State, condition: Value) -> None:
    is_about_job = terms.mentions(condition, "world", "nodes", "gpus", "per_node", "rank", "local")
    if is_about_job and not state.path_varies() and terms.NOT_CUDA not in terms.parts(condition):
        state.process.assumptions.append(condition)


@runs(ast.If)
def _if(state: State, node: ast.If) -> str | None:
    if state.at_import and not state.import_depth and not state.active and "__main__" in state.text_of(node.test):
        state.at_import = False
        ending = _if(state, node)
        state.at_import = True
        return ending
    return _branch(state, expressions.condition_of(state, node.test), node.body, node.orelse, node.test)


def _branch(
    state: State, condition: Value, body: Sequence[ast.stmt], orelse: Sequence[ast.stmt], test: ast.AST
) -> str | None:
    if (decided := holds(condition, state.path)) is not None:
        return state.block(body if decided else orelse)
    if orelse and isinstance(orelse[-1], ast.Raise):
        condition, body, orelse = terms.negate(condition), orelse, body
    before, opposite = state.path, terms.negate(condition)
    ending, learnt = _arm(state, condition, body, test)
    if ending == "raise" or (ending == "exit" and not terms.varies(condition)):  # A run that gets on did not go there.
        _assume(state, opposite)
        return state.block(orelse)
    other_ending, other_learnt = _arm(state, opposite, orelse, test)
    if ending and other_ending:
        return ending if ending != "exit" else other_ending
    if ending or other_ending:
        survivor = extend(before, opposite if ending else condition)
        state.remember_branch(survivor[len(before) :], test, others_left=True)
        state.path = survivor + (other_learnt if ending else learnt)
        if "exit" in (ending, other_ending) and terms.varies(condition):
            left = terms.negate(terms.all_of(*before, condition if ending else opposite))
            state.remember_branch((left,), test, others_left=True)
            state.process.remaining = extend(state.process.remaining, left)
    elif learnt or other_learnt:
        state.path = extend(before, terms.choose(condition, terms.all_of(*learnt), terms.all_of(*other_learnt)))
        state.remember_branch(state.path[len(before) :], test, others_left=True)
    return None


def _arm(state: State, condition: Value, body: Sequence[ast.stmt], test: ast.AST) -> tuple[str | None, Path]:
    """How the arm ends, and what else holds at its end."""
    if not body:
        return None, ()
    before = state.path
    entered = state.path = extend(before, condition)
    state.remember_branch(entered[len(before) :], test)
    ending = state.block(body)
    learnt, state.path = state.path[len(entered) :], before
    return ending, learnt


@runs(ast.Match)
def _match(state: State, node: ast.Match) -> None:
    subject, unmatched = frozen(state.value(node.subject)), True
    for case in node.cases:
        pattern, fits = case.pattern, Unknown()
        if isinstance(pattern, ast.MatchValue) and not case.guard:
            fits = terms.apply("eq", subject, state.value(pattern.value))
        elif isinstance(pattern, ast.MatchAs) and not (pattern.pattern or case.guard):
            fits = True  # type: ignore[assignment]
        if holds(taken := terms.all_of(unmatched, fits), state.path) is not False:
            _arm(state, taken, case.body, pattern)
        unmatched = terms.all_of(unmatched, terms.negate(fits))


@runs(ast.Break)
def _break(state: State, node: ast.Break) -> str:
    state.frame.breaks.append((state.path, state.site(node)))
    return "jump"


@runs(ast.Continue)
def _continue(state: State, node: ast.Continue) -> str:
    return "jump"


@runs(ast.For, ast.AsyncFor)
def _for(state: State, node: ast.For | ast.AsyncFor) -> str | None:
    iterable, code, before = state.pick(state.value(node.iter)), state.text_of(node), state.fan_out
    unroll = WORTH_UNROLLING.search(code) is not None
    over_devices = getattr(node.target, "id", None) in AS_DEVICE.findall(code)
    items, exact, children = expressions.rounds(state, iterable, code, unroll or over_devices)
    if children is not None:
        state.fan_out = children
    elif unroll and not exact and type(items[0]) is Unknown and not state.vague_loops:
        items = [Unknown(), Unknown()]  # The second round shows what the first has made too late.
    known, path = len(state.process.events), state.path + state.process.remaining
    ending = _loop(state, node, items, exact, code)
    state.fan_out = before
    length = iterable.length if isinstance(iterable, Items) else None
    is_share = terms.taint_of(iterable) is Taint.STRIDE and not EVENS_OUT.search(state.frame.scope.source.text)
    if terms.varies(length) or is_share:
        for event in state.process.events[known:]:
            if isinstance(event, Collective) and event.path == path and (not event.hidden or event.name == "backward"):
                event.rounds = length, state.site(node.iter)
    return ending


@runs(ast.While)
def _while(state: State, node: ast.While) -> None:
    if expressions.condition_of(state, node.test) is not False:
        _loop(state, node, [None], False, state.text_of(node))


def _loop(
    state: State, node: ast.For | ast.AsyncFor | ast.While, items: list[Value], exact: bool, code: str
) -> str | None:
    frame, names = state.frame, state.frame.scope.names
    if not exact:
        state.vague_loops += 1
        for name in _STORED.findall(code):
            # A flag that ends the loop is still false whenever a round begins.
            ends_loop = names.get(name) is False and re.search(rf"if {name}:.*\n(?:.*\n)? *break\b", code)
            if name in names and terms.is_constant(names[name]) and not ends_loop and _is_stored(name, node):
                names[name] = Unknown(name)
    breaks, frame.breaks = frame.breaks, []
    before, events, returns = state.path, len(state.process.events), len(frame.returns)
    for item in items:
        state.path = before
        if not isinstance(node, ast.While):
            if isinstance(node.target, ast.Name):
                names[node.target.id] = item
            else:
                expressions.assign(state, node.target, item)
        ending = state.block(node.body)
        if exact and ending == "return" and state.path == before and not frame.breaks:
            frame.breaks = breaks
            return ending
        if ending and frame.breaks:
            break
    if len(frame.returns) == returns or frame.breaks:
        state.path = before
    if len(frame.breaks) == 1:
        _next_round(state, frame.breaks[0][0][len(before) :], frame.breaks[0][1], events)
    frame.breaks = breaks
    state.vague_loops -= not exact
    _arm(state, Unknown(), node.orelse, node)
    return None


def _next_round(state: State, leaves: Path, at: Site, first_event: int) -> None:
    """If only some ranks can break out, the others meet the loop's first collective without them."""
    by_rank = [condition for condition in leaves if terms.varies(condition) or terms.taint_of(condition) >= Taint.CLOCK]
    events = [event for event in state.process.events[first_event:] if isinstance(event, Collective) and event.name]
    if len(by_rank) == 1 and by_rank[0] in state.branches and events and not any(map(terms.varies, events[0].path)):
        stays = terms.negate(by_rank[0])
        branches = {stays: (state.branches[by_rank[0]][0], True)}
        state.process.events.append(replace(events[0], path=(*state.path, stays), branches=branches, break_at=at))


@runs(ast.With, ast.AsyncWith)
def _with(state: State, node: ast.With | ast.AsyncWith, position: int = 0) -> str | None:
    if position == len(node.items):
        return state.block(node.body)
    item = node.items[position]
    manager, frame = state.pick(state.value(item.context_expr)), state.frame
    endings: list[str | None] = []
    at = state.pretend_call(item.context_expr)

    def enter(value: Value) -> None:
        inner, state.frame = state.frame, frame
        path, active, callers = state.path, state.active, state.callers
        state.active, state.callers = list(outer_active), list(outer_callers)
        if item.optional_vars:
            expressions.assign(state, item.optional_vars, value)
        endings.append(_with(state, node, position + 1))
        if inner is not frame:  # The generator goes on after a `return` in the body too.
            state.path = path
        state.frame, state.active, state.callers = inner, active, callers

    outer_active, outer_callers, before = list(state.active), list(state.callers), state.path
    if isinstance(manager, Pending):
        manager.run(enter)
    elif isinstance(manager, Instance) and manager.of and manager.of.find("__enter__"):
        enter(calls.invoke(state, calls.attribute(state, manager, "__enter__"), [], {}, at))
        after, state.path = state.path, before
        calls.invoke(state, calls.attribute(state, manager, "__exit__"), [None, None, None], {}, at)
        state.path = after
    if not endings:
        enter(manager if isinstance(manager, Model) else Unknown())
    devices.leave(state, manager)
    return endings[0] if all(endings) else None


@runs(ast.Try, getattr(ast, "TryStar", ast.Try))
def _try(state: State, node: ast.Try) -> str | None:
    """Handlers are for things that go wrong, so they count only if the body surely raises."""
    before, events = state.path, state.process.events
    known = len(events)
    ending = state.block(node.body)
    if len(node.body) <= 2 and any(map(_tolerates_missing_device, node.handlers)):
        for event in events[known:]:
            if isinstance(event, DeviceUse) and node.lineno <= event.site.line < node.handlers[0].lineno:
                event.is_trial = True
    if ending == "raise" and node.handlers:
        state.path = before
        ending = state.block(node.handlers[0].body)
    elif ending is None:
        ending = state.block(node.orelse)
    for line in (line for handler in node.handlers for line in handler.body if isinstance(line, ast.Assign)):
        if type(was := state.lookup(name := getattr(line.targets[0], "id", ""))) is bool:  # As in `has_apex = False`.
            state.bind(name, terms.option(name, was))
    after, state.path = state.path, before
    ending = state.block(node.finalbody) or ending
    state.path = after
    return ending


def _tolerates_missing_device(handler: ast.ExceptHandler) -> bool:
    caught = ast.unparse(handler.type) if handler.type else "Exception"
    return bool(re.search(r"\b(?:RuntimeError|Exception)\b", caught)) and not isinstance(handler.body[-1], ast.Raise)


def _is_stored(name: str, loop: ast.AST) -> bool:
    """The quick search of the text also finds keyword arguments."""
    return any(isinstance(n, ast.Name) and n.id == name and isinstance(n.ctx, ast.Store) for n in ast.walk(loop))

"""Runs statements in the order that Python would.

A block ends normally (None), or by `return`, `raise`, `exit`, or `jump` (break and continue).
"""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence
from dataclasses import replace

from nccl_doctor.sources.scripts.conditions import Path, extend, guarded, holds
from nccl_doctor.sources.scripts.python import devices, environment
from nccl_doctor.sources.scripts.python.expressions import ENVIRON
from nccl_doctor.sources.scripts.python.imports import Imports
from nccl_doctor.sources.scripts.python.objects import (
    Class,
    External,
    Function,
    Instance,
    Items,
    Model,
    Pending,
    Scope,
    Table,
    elements,
    forget,
    frozen,
)
from nccl_doctor.sources.scripts.source import MAX_DEPTH, TOO_DEEP, Refusal
from nccl_doctor.sources.scripts.terms import (
    RANK,
    UNSET,
    Term,
    Unknown,
    Value,
    all_of,
    apply,
    choose,
    is_constant,
    mentions,
    negate,
    varies,
)
from nccl_doctor.sources.scripts.trace import Collective, DeviceUse

_WORTH_UNROLLING = re.compile(r"environ|putenv|subprocess|new_group|system\(|\.start\(|env\[")
_AS_DEVICE = re.compile(r"""(?:\.cuda\(|cuda:\{|set_device\(|\.to\(|device=|cuda["'], ?)(\w+)[)},]""")
_STORED = re.compile(r"\b([A-Za-z_]\w{0,60}) ?[-+*/|]?=(?!=)")


class Interpreter(Imports):
    def block(self, statements: Sequence[ast.stmt]) -> str | None:
        frame, ending = self.frame, None
        if frame.depth >= MAX_DEPTH:
            raise Refusal(TOO_DEEP)
        frame.depth += 1
        for statement in statements:
            if handler := getattr(self, "on_" + type(statement).__name__, None):
                self.exited = False
                if ending := handler(statement):
                    break
        frame.depth -= 1
        self.exited = False
        return ending

    def on_Expr(self, node: ast.Expr) -> str | None:
        self.statement = node.value
        self.value(node.value)
        return "exit" if self.exited and isinstance(node.value, ast.Call) else None

    def on_Assign(self, node: ast.Assign) -> None:
        # A generator that is kept in a variable runs at some later time, if at all.
        is_lazy = isinstance(node.value, ast.GeneratorExp) and isinstance(node.targets[0], ast.Name)
        value = self.under(Unknown(), lambda: self.value(node.value)) if is_lazy else self.value(node.value)
        devices.remember_name(self, value, node.value)
        for target in node.targets:
            self.assign(target, value, node.value)

    def on_AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self.assign(node.target, self.value(node.value), node.value)

    def on_AugAssign(self, node: ast.AugAssign) -> None:
        old, change = self.value(node.target), self.value(node.value)
        if old == ENVIRON:
            self.invoke(External("os.environ.update"), [change], {}, self.pretend_call(node))
        else:
            is_counter = self.vague_loops and not varies(old) and not isinstance(old, Unknown)
            self.assign(node.target, Unknown() if is_counter else self.arithmetic(node.op, old, change))

    def assign(self, target: ast.AST, value: Value, source: ast.AST | None = None) -> None:
        if isinstance(target, ast.Name):
            self.bind(target.id, value)
        elif isinstance(target, ast.Tuple | ast.List):
            items = elements(value)
            plain = not any(isinstance(part, ast.Starred) for part in target.elts)
            for index, part in enumerate(target.elts):
                if plain and items and len(items) == len(target.elts):
                    self.assign(part, items[index])
                else:
                    self.assign(part, apply("item", value, index) if plain and type(value) is Term else Unknown())
        elif isinstance(target, ast.Starred):
            self.assign(target.value, Unknown())
        elif isinstance(target, ast.Attribute):
            owner = self.pick(self.value(target.value))
            if isinstance(owner, Unknown | Scope | Class):
                names = owner.attributes if isinstance(owner, Unknown) else owner.names
                fresh = isinstance(owner, Instance) and owner.of and owner.of.find(target.attr) is None
                old = names.get(target.attr, value if fresh else Unknown(target.attr))
                names[target.attr] = guarded(value, old, self.path, getattr(owner, "born", ()))
        elif isinstance(target, ast.Subscript):
            owner, key = self.pick(self.value(target.value)), self.value(target.slice)
            if owner == ENVIRON or isinstance(owner, Table):
                sites = self.site(target.slice), self.site(source) if source else None
                if isinstance(owner, Table):
                    environment.store(self, owner, key, value, *sites)
                else:
                    environment.put(self, key, value, *sites)
            elif isinstance(owner, Unknown):
                owner.attributes.pop(f"[{key!r}]", None) if is_constant(key) else None
            else:
                forget(owner)

    def on_Delete(self, node: ast.Delete) -> None:
        for target in node.targets:
            if isinstance(target, ast.Subscript):
                self.assign(target, UNSET)

    def on_Return(self, node: ast.Return) -> str:
        value = self.value(node.value) if node.value else None
        if node.value:
            devices.remember_name(self, value, node.value)
        self.frame.returns.append((self.path, value))
        return "return"

    def on_Raise(self, node: ast.Raise) -> str:
        if node.exc is None or "SystemExit" not in self.text_of(node):
            return "raise"
        self.value(node.exc)
        return "exit"

    def on_Break(self, node: ast.Break) -> str:
        self.frame.breaks.append(self.path)
        return "jump"

    def on_Continue(self, node: ast.Continue) -> str:
        return "jump"

    def on_Assert(self, node: ast.Assert) -> None:
        self._assume(self.condition(node.test))

    def _assume(self, condition: Value) -> None:
        if mentions(condition, "world", "nodes", "gpus", "per_node", "rank", "local") and not self.path_varies():
            self.process.assumptions.append(condition)

    def on_Global(self, node: ast.Global | ast.Nonlocal) -> None:
        scope = self.frame.scope
        for name in node.names:
            owner = scope.top if isinstance(node, ast.Global) else scope.parent
            while owner and owner.parent and name not in owner.names:
                owner = owner.parent
            scope.shared = {**(scope.shared or {}), name: owner or scope}

    on_Nonlocal = on_Global

    def on_If(self, node: ast.If) -> str | None:
        if self.at_import and not self.import_depth and not self.active and "__main__" in self.text_of(node.test):
            self.at_import = False
            ending = self.on_If(node)
            self.at_import = True
            return ending
        return self._branch(self.condition(node.test), node.body, node.orelse, node.test)

    def _branch(
        self, condition: Value, body: Sequence[ast.stmt], orelse: Sequence[ast.stmt], test: ast.AST
    ) -> str | None:
        if (decided := holds(condition, self.path)) is not None:
            return self.block(body if decided else orelse)
        if orelse and isinstance(orelse[-1], ast.Raise):
            condition, body, orelse = negate(condition), orelse, body
        before, opposite = self.path, negate(condition)
        ending, learnt = self._arm(condition, body, test)
        if ending == "raise" or (ending == "exit" and not varies(condition)):  # A run that gets on did not go there.
            self._assume(opposite)
            return self.block(orelse)
        other_ending, other_learnt = self._arm(opposite, orelse, test)
        if ending and other_ending:
            return ending if ending != "exit" else other_ending
        if ending or other_ending:
            survivor = extend(before, opposite if ending else condition)
            self.remember_branch(survivor[len(before) :], test, others_left=True)
            self.path = survivor + (other_learnt if ending else learnt)
            if "exit" in (ending, other_ending) and varies(condition):
                left = negate(all_of(*before, condition if ending else opposite))
                self.remember_branch((left,), test, others_left=True)
                self.process.remaining = extend(self.process.remaining, left)
        elif learnt or other_learnt:
            self.path = extend(before, choose(condition, all_of(*learnt), all_of(*other_learnt)))
            self.remember_branch(self.path[len(before) :], test, others_left=True)
        return None

    def _arm(self, condition: Value, body: Sequence[ast.stmt], test: ast.AST) -> tuple[str | None, Path]:
        """How the arm ends, and what else holds at its end."""
        if not body:
            return None, ()
        before = self.path
        entered = self.path = extend(before, condition)
        self.remember_branch(entered[len(before) :], test)
        ending = self.block(body)
        learnt, self.path = self.path[len(entered) :], before
        return ending, learnt

    def on_Match(self, node: ast.Match) -> None:
        subject, unmatched = frozen(self.value(node.subject)), True
        for case in node.cases:
            pattern, fits = case.pattern, Unknown()
            if isinstance(pattern, ast.MatchValue) and not case.guard:
                fits = apply("eq", subject, self.value(pattern.value))
            elif isinstance(pattern, ast.MatchAs) and not (pattern.pattern or case.guard):
                fits = True  # type: ignore[assignment]
            if holds(taken := all_of(unmatched, fits), self.path) is not False:
                self._arm(taken, case.body, pattern)
            unmatched = all_of(unmatched, negate(fits))

    def on_For(self, node: ast.For | ast.AsyncFor) -> str | None:
        iterable, code, before = self.pick(self.value(node.iter)), self.text_of(node), self.fan_out
        unroll = _WORTH_UNROLLING.search(code) is not None
        over_devices = getattr(node.target, "id", None) in _AS_DEVICE.findall(code)
        items, exact, children = self.rounds(iterable, code, unroll or over_devices)
        if children is not None:
            self.fan_out = children
        elif unroll and not exact and type(items[0]) is Unknown and not self.vague_loops:
            items = [Unknown(), Unknown()]  # The second round shows what the first has made too late.
        known, path = len(self.process.events), self.path + self.process.remaining
        ending = self._loop(node, items, exact, code)
        self.fan_out = before
        if isinstance(iterable, Items) and varies(iterable.length):
            for event in self.process.events[known:]:
                if isinstance(event, Collective) and event.path == path and not event.hidden:
                    event.rounds = iterable.length, self.site(node.iter)
        return ending

    on_AsyncFor = on_For

    def on_While(self, node: ast.While) -> None:
        if self.condition(node.test) is not False:
            self._loop(node, [None], False, self.text_of(node))

    def _loop(self, node: ast.For | ast.AsyncFor | ast.While, items: list[Value], exact: bool, code: str) -> str | None:
        frame, names = self.frame, self.frame.scope.names
        if not exact:
            self.vague_loops += 1
            for name in _STORED.findall(code):
                if name in names and is_constant(names[name]) and _is_stored(name, node):
                    names[name] = Unknown(name)
        breaks, frame.breaks = frame.breaks, []
        before, events, returns = self.path, len(self.process.events), len(frame.returns)
        for item in items:
            self.path = before
            if not isinstance(node, ast.While):
                names.pop(getattr(node.target, "id", ""), None)
                self.assign(node.target, item)
            ending = self.block(node.body)
            if exact and ending == "return" and self.path == before and not frame.breaks:
                frame.breaks = breaks
                return ending
            if ending and frame.breaks:
                break
        if len(frame.returns) == returns or frame.breaks:
            self.path = before
        if len(frame.breaks) == 1:
            self._next_round(frame.breaks[0][len(before) :], events)
        frame.breaks = breaks
        self.vague_loops -= not exact
        self._arm(Unknown(), node.orelse, node)
        return None

    def _next_round(self, leaves: Path, first_event: int) -> None:
        """If only some ranks can break out, the others meet the loop's first collective without them."""
        by_rank = [condition for condition in leaves if varies(condition)]
        events = [event for event in self.process.events[first_event:] if isinstance(event, Collective) and event.name]
        if len(by_rank) == 1 and by_rank[0] in self.branches and events and not any(map(varies, events[0].path)):
            stays = negate(by_rank[0])
            branches = {stays: (self.branches[by_rank[0]][0], True)}
            self.process.events.append(replace(events[0], path=(*self.path, stays), branches=branches))

    def on_With(self, node: ast.With | ast.AsyncWith, position: int = 0) -> str | None:
        if position == len(node.items):
            return self.block(node.body)
        item = node.items[position]
        manager, frame = self.pick(self.value(item.context_expr)), self.frame
        endings: list[str | None] = []
        at = self.pretend_call(item.context_expr)

        def enter(value: Value) -> None:
            inner, self.frame = self.frame, frame
            path, active, callers = self.path, self.active, self.callers
            self.active, self.callers = list(outer_active), list(outer_callers)
            if item.optional_vars:
                self.assign(item.optional_vars, value)
            endings.append(self.on_With(node, position + 1))
            if inner is not frame:  # The generator goes on after a `return` in the body too.
                self.path = path
            self.frame, self.active, self.callers = inner, active, callers

        outer_active, outer_callers, before = list(self.active), list(self.callers), self.path
        if isinstance(manager, Pending):
            manager.run(enter)
        elif isinstance(manager, Instance) and manager.of and manager.of.find("__enter__"):
            enter(self.invoke(self.attribute(manager, "__enter__"), [], {}, at))
            after, self.path = self.path, before
            self.invoke(self.attribute(manager, "__exit__"), [None, None, None], {}, at)
            self.path = after
        if not endings:
            enter(manager if isinstance(manager, Model) else Unknown())
        devices.leave(self, manager)
        return endings[0] if all(endings) else None

    on_AsyncWith = on_With

    def on_Try(self, node: ast.Try) -> str | None:
        """Handlers are for things that go wrong, so they count only if the body surely raises."""
        before, events = self.path, self.process.events
        known = len(events)
        ending = self.block(node.body)
        if len(node.body) <= 2 and any(map(_tolerates_missing_device, node.handlers)):
            for event in events[known:]:
                if isinstance(event, DeviceUse) and node.lineno <= event.site.line < node.handlers[0].lineno:
                    event.is_trial = True
        if ending == "raise" and node.handlers:
            self.path = before
            ending = self.block(node.handlers[0].body)
        elif ending is None:
            ending = self.block(node.orelse)
        after, self.path = self.path, before
        ending = self.block(node.finalbody) or ending
        self.path = after
        return ending

    on_TryStar = on_Try

    def on_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        function = self.function(node)
        result: Value = function
        for decorator in reversed(node.decorator_list):
            value = self.value(decorator)
            last = getattr(value, "name", "").rpartition(".")[2]
            if isinstance(value, Function):
                wrapped = self.follow(value, [result], {}, self.pretend_call(decorator))
                result = wrapped if isinstance(self.pick(wrapped), Function) else result
            elif last in ("setter", "deleter", "overload"):
                return
            elif isinstance(result, Function):
                if last in ("staticmethod", "classmethod", "property", "cached_property"):
                    result.binding = last.removeprefix("cached_")
                result.is_context |= last in ("contextmanager", "asynccontextmanager")
                if last == "rank_zero_only":
                    result.only_on = apply("eq", RANK, 0)
        self.defined.append(function)
        self.bind(node.name, result)

    on_AsyncFunctionDef = on_FunctionDef

    def on_ClassDef(self, node: ast.ClassDef) -> None:
        bases, outer = [self.value(base) for base in node.bases], self.frame.scope
        scope = self.frame.scope = Scope(outer.source, {}, outer, self.path)
        first = len(self.defined)
        self.block(node.body)
        self.frame.scope = outer
        made = Class(node.name, bases, scope.names)
        for function in self.defined[first:]:
            if function.scope is scope:
                function.scope, function.owner = outer, made
        marks = [ast.dump(mark) for mark in (*node.decorator_list, *node.bases)]
        if any("dataclass" in mark or "NamedTuple" in mark for mark in marks):
            made.fields = [getattr(line.target, "id", "") for line in node.body if isinstance(line, ast.AnnAssign)]
        self.bind(node.name, made)


def _tolerates_missing_device(handler: ast.ExceptHandler) -> bool:
    caught = ast.unparse(handler.type) if handler.type else "Exception"
    return bool(re.search(r"\b(?:RuntimeError|Exception)\b", caught)) and not isinstance(handler.body[-1], ast.Raise)


def _is_stored(name: str, loop: ast.AST) -> bool:
    """The quick search of the text also finds keyword arguments."""
    return any(isinstance(n, ast.Name) and n.id == name and isinstance(n.ctx, ast.Store) for n in ast.walk(loop))

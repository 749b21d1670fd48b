"""Where the interpreter stands in a program, and the tables through which it dispatches.

The interpreter is plain functions that take this state. Each registers itself for what it handles: `@runs` for a kind
of statement, `@evaluates` for a kind of expression, `@models` for a library's function, and `@models_method` for a
method of an object whose type is not known.
"""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from nccl_doctor.sources.scripts.conditions import Path, extend, guarded, holds, narrow
from nccl_doctor.sources.scripts.python.modules import Library
from nccl_doctor.sources.scripts.python.objects import Call, Function, Instance, Scope, Table, site_of
from nccl_doctor.sources.scripts.source import MAX_DEPTH, TOO_DEEP, Refusal, Site
from nccl_doctor.sources.scripts.terms import CONSTANT_TYPES, UNDECIDED, Term, Unknown, Value, evaluate, is_op, varies
from nccl_doctor.sources.scripts.trace import Collective, DeviceUse, Event, Process, Trace

AnyEvent = TypeVar("AnyEvent", bound=Event)
Handler = TypeVar("Handler", bound=Callable[..., Any])
MAX_STEPS = 60_000

STATEMENTS: dict[type, Callable[[State, Any], str | None]] = {}
"""Each returns how it ends the block: None, `return`, `raise`, `exit`, or `jump` for break and continue."""
EXPRESSIONS: dict[type, Callable[[State, Any], Value]] = {}
HANDLERS: dict[str, Callable[[State, Call], Value]] = {}
METHODS: dict[str, Callable[[State, Unknown, Call], Value]] = {}
"""Each returns UNDECIDED if the object is not one that it knows."""


def _registrar(table: dict[Any, Any]) -> Callable[..., Callable[[Handler], Handler]]:
    def for_keys(*keys: object) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            table.update(dict.fromkeys(keys, handler))
            return handler

        return register

    return for_keys


runs, evaluates = _registrar(STATEMENTS), _registrar(EXPRESSIONS)
models, models_method = _registrar(HANDLERS), _registrar(METHODS)


class OutOfSteps(Exception):
    pass


@dataclass(slots=True)
class Frame:
    scope: Scope
    function: Function | None = None
    first_argument: Value = None
    returns: list[tuple[Path, Value]] = field(default_factory=list)
    on_yield: Callable[[Value], None] | None = None
    breaks: list[tuple[Path, Site]] = field(default_factory=list)
    depth: int = 0


class State:
    def __init__(self, trace: Trace, process: Process, library: Library) -> None:
        self.trace, self.process, self.library = trace, process, library
        self.frame = Frame(Scope(trace.source))
        self.path: Path = ()
        self.callers: list[tuple[Site, Path]] = []
        self.at_import = True
        self.steps = self.vague_loops = self.import_depth = 0
        self.statement: ast.AST | None = None
        self.spelt: dict[str, tuple[Site, Site | None]] = {}
        """Where a name in capitals was last written as the key of a dict, and its value."""
        self.device_names: dict[Value, Site] = {}
        """Where a text such as "cuda:1" was last written and kept for later."""
        self.follows_imports = True
        self.is_beside_the_point: Callable[[Function], bool] = lambda function: False
        self.fan_out: Value = None
        """Inside a loop that starts a child each time round: how many times that is."""
        self.followed: Counter[ast.AST] = Counter()
        self.defined: list[Function] = []
        self.active: list[ast.AST] = []
        self.copies: list[Table] = []
        """The copies of the environment that were changed."""
        self.forks: list[tuple[Process, Path]] = []
        """For each os.fork: the child, and the conditions that tell it from its parent."""
        self.modules: dict[Any, Scope] = {}
        self.unknowns: dict[str, Unknown] = {}
        self.branches: dict[Value, tuple[Site, bool]] = {}
        """For a condition: its test, and whether it holds because the other ranks left."""
        self.has_batch_norm = self.wrapper_was_called = self.exited = False

    def block(self, statements: Sequence[ast.stmt]) -> str | None:
        """Runs statements until one ends the block, and tells how."""
        frame, ending = self.frame, None
        if frame.depth >= MAX_DEPTH:
            raise Refusal(TOO_DEEP)
        frame.depth += 1
        for statement in statements:
            if handler := STATEMENTS.get(type(statement)):
                self.exited = False
                if ending := handler(self, statement):
                    break
        frame.depth -= 1
        self.exited = False
        return ending

    def value(self, node: ast.AST) -> Value:
        if type(node) is ast.Constant:
            return node.value if type(node.value) in CONSTANT_TYPES else Unknown()
        frame = self.frame
        self.steps += 1
        if self.steps > MAX_STEPS:
            raise OutOfSteps
        if frame.depth >= MAX_DEPTH:
            raise Refusal(TOO_DEEP)
        frame.depth += 1
        result = EXPRESSIONS.get(type(node), _operands)(self, node)
        frame.depth -= 1
        return result

    def text_of(self, node: Any) -> str:
        return "\n".join(self.frame.scope.source.lines[node.lineno - 1 : node.end_lineno])

    def site(self, node: ast.AST) -> Site:
        return site_of(self.frame.scope.source, node)

    def pretend_call(self, node: ast.AST) -> Call:
        """For a method that Python calls by itself."""
        return Call(ast.copy_location(ast.Call(ast.Name(""), [], []), node), self.frame.scope.source, [], {})

    def note(self, event: AnyEvent) -> AnyEvent:
        event.path, event.at_import = self.path + self.process.remaining, self.at_import
        if isinstance(event, DeviceUse):
            event.callers = tuple(site for site, _ in self.callers)
        self.process.events.append(event)
        return event

    def note_collective(self, event: Collective) -> None:
        event.callers, event.in_loop = tuple(self.callers), self.vague_loops > 0
        self.note(event)
        event.branches = {part: self.branches[part] for part in event.path if part in self.branches}

    def unknown(self, name: str) -> Unknown:
        """The same unknown each time, for something that does not change during a run."""
        if name not in self.unknowns:
            self.unknowns[name] = Unknown(name)
        return self.unknowns[name]

    def lookup(self, name: str) -> Value:
        """UNDECIDED if the name is not bound."""
        scope: Scope | None = self.frame.scope
        while scope:
            if name in scope.names:
                return narrow(scope.names[name], self.path)
            scope = scope.parent
        return UNDECIDED

    def bind(self, name: str, value: Value) -> None:
        scope = self.frame.scope
        if scope.shared:
            scope = scope.shared.get(name, scope)
        if name in scope.names:
            value = guarded(value, scope.names[name], self.path, scope.born)
        scope.names[name] = value

    def pick(self, value: Value) -> Value:
        """One object out of a choice, so that it can be called or asked for an attribute."""
        while is_op(value := narrow(value, self.path), "if"):
            condition, then, otherwise = value.args
            if then is None or otherwise is None:
                value = otherwise if then is None else then
            elif {type(then), type(otherwise)} == {Instance, Unknown}:  # As in a getter that makes its object once.
                value = then if type(then) is Instance else otherwise
            elif (decided := evaluate(condition, {})) is not UNDECIDED:
                value = then if decided else otherwise
            else:
                break
        return value

    def under(self, condition: Value, action: Callable[[], Value], test: ast.AST | None = None) -> Value:
        """Runs an action where the condition holds; UNDECIDED if it cannot."""
        if holds(condition, self.path) is False:
            return UNDECIDED
        before = self.path
        self.path = extend(before, condition)
        if test is not None:
            self.remember_branch(self.path[len(before) :], test)
        try:
            return action()
        finally:
            self.path = before

    def remember_branch(self, conditions: Path, test: ast.AST, others_left: bool = False) -> None:
        for condition in conditions:
            if others_left or type(condition) is Term or getattr(condition, "taint", None):
                self.branches[condition] = (self.site(test), others_left)

    def path_varies(self) -> bool:
        return any(map(varies, self.path))


def _operands(state: State, node: ast.AST) -> Value:
    """An expression without a handler is unknown, but the calls in it still happen."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.expr):
            state.value(child)
    return Unknown()

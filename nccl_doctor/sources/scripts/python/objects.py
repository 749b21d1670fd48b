"""The interpreter's picture of functions, classes, modules and containers."""

from __future__ import annotations

import ast
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from nccl_doctor.records import read_only
from nccl_doctor.sources.scripts.conditions import Path
from nccl_doctor.sources.scripts.source import Site, Source
from nccl_doctor.sources.scripts.terms import Taint, Term, Unknown, Value, apply, is_constant, taint_of

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
MAX_ITEMS = 64


def site_of(source: Source, node: Any) -> Site:
    """The first line of a node. `ast` counts columns in bytes."""
    text = source.lines[node.lineno - 1]
    start, end = node.col_offset, node.end_col_offset if node.end_lineno == node.lineno else None
    if source.shown and source.shown[node.lineno - 1] != text:
        return Site(source, node.lineno)
    if not text.isascii():
        data = text.encode(errors="replace")
        start, end = len(data[:start].decode(errors="ignore")), end and len(data[:end].decode(errors="ignore"))
    return Site(source, node.lineno, start, end or len(text.rstrip()))


@dataclass(eq=False, slots=True)
class Scope:
    source: Source
    names: dict[str, Value] = field(default_factory=dict)
    parent: Scope | None = None
    born: Path = ()
    shared: dict[str, Scope] | None = None
    """Names declared `global` or `nonlocal`."""
    stars: tuple[External, ...] = ()
    """Modules that were imported with `*`."""

    @property
    def top(self) -> Scope:
        return self.parent.top if self.parent else self


@read_only
class External:
    """Something imported whose source is not followed, by its dotted name."""

    name: str
    folder: str | None = field(default=None, compare=False)
    """Where a relative import starts."""

    def member(self, name: str) -> External:
        return External(f"{self.name}.{name}", self.folder)


@dataclass(eq=False)
class Function:
    node: FunctionNode
    scope: Scope
    defaults: dict[str, Value]
    binding: str = "method"
    """Or `staticmethod`, `classmethod`, `property`."""
    is_context: bool = False
    only_on: Value = True
    owner: Class | None = None

    @property
    def name(self) -> str:
        return getattr(self.node, "name", "")

    @property
    def call(self) -> str:
        """How a call of it begins."""
        return f"{self.name}("

    @property
    def length(self) -> int:
        return (self.node.end_lineno or 0) - self.node.lineno

    @cached_property
    def is_generator(self) -> bool:
        pending = list(ast.iter_child_nodes(self.node)) if "yield" in self.code else []
        while pending:
            node = pending.pop()
            if isinstance(node, ast.Yield | ast.YieldFrom):
                return True
            pending += [] if isinstance(node, FunctionNode) else ast.iter_child_nodes(node)
        return False

    @cached_property
    def code(self) -> str:
        return "\n".join(self.scope.source.lines[self.node.lineno - 1 : self.node.end_lineno])


@dataclass(eq=False, slots=True)
class Partial:
    """Also a bound method."""

    target: Value
    args: tuple[Value, ...]
    kwargs: dict[str, Value] = field(default_factory=dict)


@dataclass(eq=False, slots=True)
class Class:
    name: str
    bases: list[Value]
    names: dict[str, Value]
    fields: list[str] | None = None
    """Of a dataclass or named tuple."""
    lineage: list[Class] = field(default_factory=list)

    def __post_init__(self) -> None:
        inherited = [older for base in self.bases if isinstance(base, Class) for older in base.lineage]
        self.lineage = list(dict.fromkeys([self, *inherited]))

    @property
    def library_bases(self) -> list[str]:
        return [base.name for older in self.lineage for base in older.bases if isinstance(base, External)]

    def find(self, name: str, after: Class | None = None) -> Value:
        start = self.lineage.index(after) + 1 if after in self.lineage else 0
        return next((owner.names[name] for owner in self.lineage[start:] if name in owner.names), None)


class Instance(Unknown):
    """Without a class, a namespace such as argparse returns."""

    __slots__ = ("born", "of")

    def __init__(self, of: Class | None, born: Path) -> None:
        super().__init__(of.name if of else "")
        self.of, self.born = of, born


@dataclass(eq=False, slots=True)
class Super:
    instance: Instance
    after: Class


@dataclass(eq=False, slots=True)
class Items:
    """A list, tuple or set."""

    items: list[Value]
    exact: bool = True
    """Otherwise the items are only examples, and their number is `length`."""
    is_list: bool = True
    length: Value = None
    counts: bool = False
    """It is `range(length)`."""

    @property
    def taint(self) -> Taint:
        return taint_of(*(item for item in self.items if not isinstance(item, Items)))


@dataclass(eq=False, slots=True)
class Table:
    """A dict with constant keys."""

    entries: dict[Value, Value]
    exact: bool = True
    sites: dict[Value, tuple[Site, Site | None]] = field(default_factory=dict)
    is_environment: bool = False
    """A copy of os.environ; the entries are what was changed."""
    born: Path = ()
    writes: list[Any] = field(default_factory=list)


@dataclass(eq=False, slots=True)
class Call:
    node: ast.Call
    source: Source
    args: list[Value]
    kwargs: dict[str, Value]
    name: str = ""
    has_more: bool = False
    """It unpacks arguments that are not known."""
    statement: ast.AST | None = None
    """The expression whose result is being thrown away."""

    @property
    def site(self) -> Site:
        return site_of(self.source, self.node)

    @property
    def arguments(self) -> tuple[Value, ...]:
        return (*self.args, *self.kwargs.values())

    def get(self, position: int | None, *names: str, default: Value = None) -> Value:
        if position is not None and position < len(self.args):
            return self.args[position]
        return next((self.kwargs[n] for n in names if n in self.kwargs), Unknown() if self.has_more else default)

    def site_of(self, position: int | None, *names: str) -> Site | None:
        if position is not None and position < len(self.node.args):
            return site_of(self.source, self.node.args[position])
        return next((site_of(self.source, word.value) for word in self.node.keywords if word.arg in names), None)


class Model(Unknown):
    """A library object with behaviour of its own."""

    __slots__ = ()

    def method(self, name: str, call: Call) -> Value:
        return Unknown()

    def iterate(self) -> None:
        """A loop over it begins."""

    def escape(self) -> None:
        """Code that is not followed gets hold of it."""

    def shard(self) -> None:
        """Something may give each rank its own share of it."""


class Generator(Model):
    """Its function runs when something first asks for an item."""

    __slots__ = ("run",)

    def __init__(self, run: Callable[[], Value]) -> None:
        super().__init__()
        self.run: Callable[[], Value] | None = run

    def iterate(self) -> None:
        run, self.run = self.run, None
        if run:
            run()


@dataclass(eq=False, slots=True)
class Pending:
    """A call of a `contextmanager` function, which runs when `with` enters it."""

    run: Callable[[Callable[[Value], None]], Value]


def frozen(value: Value, depth: int = 0) -> Value:
    """A container as a constant or a term, so that operations can take it."""
    if not isinstance(value, Items):
        return value
    if not value.exact or depth > 3:
        return Unknown()
    return apply("list" if value.is_list else "tuple", *(frozen(item, depth + 1) for item in value.items))


def elements(value: Value) -> list[Value] | None:
    """All the items, if they are known."""
    if isinstance(value, Items):
        return list(value.items) if value.exact else None
    if isinstance(value, Table):
        return list(value.entries) if value.exact and not value.is_environment else None
    if isinstance(value, tuple | str):
        return list(value) if len(value) <= MAX_ITEMS else None
    return list(value.args) if type(value) is Term and value.op in ("list", "tuple") else None


def length_of(value: Value) -> Value:
    if (known := elements(value)) is not None:
        return len(known)
    if isinstance(value, Items):
        return Unknown() if value.length is None else value.length
    return apply("len", value) if is_constant(value) or type(value) in (Term, Unknown) else Unknown()


def forget(value: Value) -> None:
    """Code that is not followed got hold of a container, and may change it."""
    if isinstance(value, Model):
        value.escape()
    elif isinstance(value, Table):
        value.exact = False
        for write in value.writes:
            write.lost = None
    elif isinstance(value, Items) and value.is_list and not value.counts:
        value.exact, value.length = False, None
        value.items = [item for item in value.items if isinstance(item, Model)]

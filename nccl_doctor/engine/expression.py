"""Evaluates the Python subset of conditions. It is read with `ast`, never run, and None means unknown."""

import ast
import operator
import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from typing import Any

from nccl_doctor.engine.fields import derived_fields, read_field
from nccl_doctor.engine.functions import FUNCTIONS, MAX_TEXT
from nccl_doctor.engine.hits import Clues, Hit
from nccl_doctor.engine.problems import FactError, InvalidText
from nccl_doctor.facts.evidence import NotChecked

Scope = Mapping[str, Any]
"""The names that an expression sees. Those that start with `$` are the engine's own."""
MAX_LENGTH = 4000
ALIASES = {"hosts": "job.hosts", "gpus": "machines.gpus", "settings": "machines.settings", "script": "scripts"}
JOB_WIDE = frozenset({"job", "hosts", "logs", "clue"})
ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
_COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}
_LISTS, _IDENTITY, _HITS = (list, tuple), (ast.Is, ast.IsNot), (Hit, Clues)
# Facts come from damaged logs; a value that does not fit an operation is unknown.
_MISFITS = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError)


class Lazy:
    """A value in a scope that is worked out when it is first used."""

    def __init__(self, compute: Callable[[], Any]) -> None:
        self._compute = compute

    @cached_property
    def value(self) -> Any:
        return self._compute()

    @property
    def was_used(self) -> bool:
        return "value" in vars(self)


@cache
def parse(text: str) -> ast.expr:
    if len(text) > MAX_LENGTH:
        raise InvalidText(f"the expression is longer than the limit of {MAX_LENGTH} characters")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # A pattern's `\d` means what it says.
            return ast.parse(f"({text}\n)", mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise InvalidText(f"cannot read the expression {text.strip()!r}: {getattr(error, 'msg', error)}") from None


@cache
def parse_loops(text: str) -> Sequence[ast.comprehension]:
    """Parses the clauses of a `for_each`."""
    try:
        loops = parse("[0 for " + re.sub(r",\s*(?=\w+ in )", " for ", text) + "]")
    except InvalidText:
        loops = None
    if not isinstance(loops, ast.ListComp):
        raise InvalidText(f"for_each takes `item in list`, not {text!r}")
    return loops.generators


def evaluate(text: str, scope: Scope) -> Any:
    return value_of(parse(text), scope)


def each(loops: Sequence[ast.comprehension], scope: Scope) -> Iterator[Scope]:
    """Yields one scope for each round of the nested loops."""
    if not loops:
        yield scope
        return
    loop = loops[0]
    assert isinstance(loop.target, ast.Name)
    items = value_of(loop.iter, scope)
    for item in items if isinstance(items, list | tuple) else ():
        inner = {**scope, loop.target.id: item}
        if all(value_of(condition, inner) for condition in loop.ifs):
            yield from each(loops[1:], inner)


def value_of(node: ast.expr, scope: Scope) -> Any:
    try:
        return _HANDLERS[type(node)](node, scope)
    except _MISFITS:
        return None


@cache
def free_names(node: ast.AST) -> frozenset[str]:
    """The names that an expression takes from its scope."""
    if isinstance(node, ast.Name):
        return frozenset({node.id})
    if isinstance(node, ast.ListComp | ast.GeneratorExp):
        names = free_names(node.elt)
        for loop in reversed(node.generators):
            inner = names.union(*map(free_names, loop.ifs))
            names = (inner - free_names(loop.target)) | free_names(loop.iter)
        return names
    parts = node.args if isinstance(node, ast.Call) else ast.iter_child_nodes(node)
    return frozenset[str]().union(*map(free_names, parts))


def _once_a_job(handler: Callable[[Any, Scope], Any]) -> Callable[[Any, Scope], Any]:
    """Remembers values that are the same for the whole job.

    Otherwise a condition that walks all ranks, tried on the message of each rank, would take quadratic time.
    """

    def remembering(node: ast.expr, scope: Scope) -> Any:
        memory = scope.get("$memory")
        if memory is None or not free_names(node) <= JOB_WIDE:
            return handler(node, scope)
        if node not in memory:
            memory[node] = handler(node, scope)
        return memory[node]

    return remembering


@cache
def fields_read(text: str, name: str) -> frozenset[str] | None:
    """The fields of a record on which the expression's value depends; None if it passes the record itself around."""
    tree = parse(text)
    nodes = list(ast.walk(tree))
    fields = {node.value: node.attr for node in nodes if isinstance(node, ast.Attribute)}
    tested = {tree, *(tree.values if isinstance(tree, ast.BoolOp) else ())}
    uses = [node for node in nodes if isinstance(node, ast.Name) and node.id == name and node not in tested]
    return frozenset(fields[use] for use in uses) if all(use in fields for use in uses) else None


def read(owner: Any, name: str, scope: Scope) -> Any:
    """The value of a field. If the code behind it fails, that is reported, and never passes for a missing fact."""
    try:
        return owner.read(name) if isinstance(owner, _HITS) else read_field(owner, name)
    except Exception as error:
        record: type = type(owner.message if isinstance(owner, Hit) else owner)
        if not (hasattr(record, name) or name in derived_fields(record)):
            return None  # `(a or b).name`, where only `a` has the field.
        what = f"The rule {scope.get('$rule')}"
        why = f"A bug in nccl-doctor: {record.__name__}.{name} failed with {error!r:.200}. Please report it."
        if (faults := scope.get("$faults")) is None:
            raise FactError(f"{what} could not run. {why}") from error
        faults.append(NotChecked(what, why))
        return None


def _name(node: ast.Name, scope: Scope) -> Any:
    if node.id in scope:
        value = scope[node.id]
        return value.value if isinstance(value, Lazy) else value
    return evaluate(ALIASES[node.id], scope) if node.id in ALIASES else read(scope["$facts"], node.id, scope)


def _attribute(node: ast.Attribute, scope: Scope) -> Any:
    owner = value_of(node.value, scope)
    if not isinstance(owner, _LISTS):
        return read(owner, node.attr, scope)
    values = (read(item, node.attr, scope) for item in owner)
    return [part for value in values for part in (value if isinstance(value, tuple) else (value,))]


def _boolean(node: ast.BoolOp, scope: Scope) -> Any:
    deciding, unknown, value = isinstance(node.op, ast.Or), False, None
    for operand in node.values:
        value = value_of(operand, scope)
        if value is None:
            unknown = True
        elif bool(value) == deciding:
            return value
    # `x or ''` and `x or 0` supply a default; only a truth value stays unknown.
    return None if unknown and (not deciding or value is False) else value


def _unary(node: ast.UnaryOp, scope: Scope) -> Any:
    value = value_of(node.operand, scope)
    if value is None:
        return None
    return not value if isinstance(node.op, ast.Not) else -value


def _arithmetic(node: ast.BinOp, scope: Scope) -> Any:
    left, right = value_of(node.left, scope), value_of(node.right, scope)
    if isinstance(left, int | float) and isinstance(right, int | float):
        return ARITHMETIC[type(node.op)](left, right)
    if not isinstance(node.op, ast.Add):
        return None
    return (left + right)[:MAX_TEXT] if isinstance(left, str) else [*left, *right]


def _compare(node: ast.Compare, scope: Scope) -> bool | None:
    left = value_of(node.left, scope)
    for comparison, operand in zip(node.ops, node.comparators, strict=True):
        right = value_of(operand, scope)
        if isinstance(comparison, _IDENTITY):
            holds = (left is right) == isinstance(comparison, ast.Is)
        elif left is None or right is None:
            return None
        elif isinstance(left, _LISTS) and isinstance(right, _LISTS) and type(left) is not type(right):
            holds = _COMPARISONS[type(comparison)](tuple(left), tuple(right))
        else:
            holds = _COMPARISONS[type(comparison)](left, right)
        if not holds:
            return False
        left = right
    return True


def _call(node: ast.Call, scope: Scope) -> Any:
    assert isinstance(node.func, ast.Name)
    arguments = [value_of(argument, scope) for argument in node.args]
    if node.func.id != "known" and any(argument is None for argument in arguments):
        return None
    return FUNCTIONS[node.func.id](*arguments)


def _comprehension(node: ast.ListComp | ast.GeneratorExp, scope: Scope) -> list[Any] | None:
    if value_of(node.generators[0].iter, scope) is None:
        return None
    return [value_of(node.elt, inner) for inner in each(node.generators, scope)]


def _slice(node: ast.Slice, scope: Scope) -> slice:
    return slice(*(part and value_of(part, scope) for part in (node.lower, node.upper, node.step)))


def _items(node: ast.List | ast.Tuple, scope: Scope) -> list[Any]:
    return [value_of(item, scope) for item in node.elts]


_HANDLERS: dict[type, Callable[[Any, Scope], Any]] = {
    ast.Constant: lambda node, _: node.value,
    ast.Name: _name,
    ast.Attribute: _attribute,
    ast.BoolOp: _boolean,
    ast.UnaryOp: _unary,
    ast.BinOp: _arithmetic,
    ast.Compare: _compare,
    ast.Call: _once_a_job(_call),
    ast.IfExp: lambda node, scope: value_of(node.body if value_of(node.test, scope) else node.orelse, scope),
    ast.Subscript: lambda node, scope: value_of(node.value, scope)[value_of(node.slice, scope)],
    ast.Slice: _slice,
    ast.List: _items,
    ast.Tuple: _items,
    ast.ListComp: _once_a_job(_comprehension),
    ast.GeneratorExp: _once_a_job(_comprehension),
}

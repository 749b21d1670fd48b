"""Checks every name in an expression against the annotations of the facts, when a rule is loaded."""

import ast
import dataclasses
import inspect
import types
import typing
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, Literal

from nccl_doctor.engine.expression import ALIASES, ARITHMETIC, JOB_WIDE, parse
from nccl_doctor.engine.fields import derived_fields
from nccl_doctor.engine.functions import FUNCTIONS
from nccl_doctor.engine.patterns import check_pattern
from nccl_doctor.engine.problems import InvalidText, suggestion
from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.codec import hints
from nccl_doctor.facts.job import Job
from nccl_doctor.records import read_only

MAX_DEPTH = 60
MAX_LOOPS = 4
_TEXT_FUNCTIONS = frozenset({"join", "lower", "pick", "plural", "ranks", "replace", "size", "str", "upper"})
_NUMBER_FUNCTIONS = frozenset({"abs", "int", "len", "round", "sum"})


@read_only
class Shape:
    """A record whose fields depend on the rule: `log` and `clue`."""

    fields: Mapping[str, Any]


@read_only
class ListOf:
    item: Any


Names = Mapping[str, Any]


def simplify(hint: Any) -> Any:
    """Any value may be unknown, so `X | None` is X."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (types.UnionType, typing.Union):
        options = [option for option in arguments if option is not type(None)]
        return simplify(options[0]) if len(options) == 1 else Any
    if origin in (tuple, list):
        return ListOf(simplify(arguments[0]) if origin is list or arguments[-1] is ... else Any)
    return hint


@cache
def fields_of(record: Any) -> dict[str, Any]:
    fields = {field.name: hints(record)[field.name] for field in dataclasses.fields(record)}
    for name, member in inspect.getmembers(record):
        if getter := getattr(member, "fget", None) or getattr(member, "func", None):
            fields[name] = hints(getter).get("return", Any)
    fields.update({name: hints(derive)["return"] for name, derive in derived_fields(record).items()})
    return {name: simplify(hint) for name, hint in fields.items() if not name.startswith("_")}


@cache
def global_names() -> Names:
    names = {**fields_of(Facts), "job": Job}
    for alias, meaning in ALIASES.items():
        names[alias] = type_of(meaning, names)
    return names


def type_of(text: str, names: Names) -> Any:
    return _type(parse(text), names)


def check_depth(level: Sequence[ast.AST]) -> None:
    """Refuses trees that are too deep for the code that walks them by recursion."""
    for _ in range(MAX_DEPTH):
        if not (level := [child for node in level for child in ast.iter_child_nodes(node)]):
            return
    raise InvalidText(f"the expression is nested deeper than the limit of {MAX_DEPTH} levels")


def _item(kind: Any) -> Any:
    return kind.item if isinstance(kind, ListOf) else Any


def names_in_loops(loops: Sequence[ast.comprehension], names: Names) -> Names:
    for loop in loops:
        if not isinstance(loop.target, ast.Name) or loop.is_async:
            raise InvalidText("a loop takes one plain name")
        if loop.target.id in (*JOB_WIDE, "log"):
            raise InvalidText(f"a loop's item cannot be called {loop.target.id!r}")
        items = _type(loop.iter, names)
        if items is not Any and not isinstance(items, ListOf):
            raise InvalidText(f"`{ast.unparse(loop.iter)}` is not a list")
        names = {**names, loop.target.id: _item(items), "$loops": names.get("$loops", 0) + 1}
        if names["$loops"] > MAX_LOOPS:
            raise InvalidText(f"loops are nested deeper than the limit of {MAX_LOOPS}")
        for condition in loop.ifs:
            _type(condition, names)
    return names


def _type(node: ast.expr, names: Names) -> Any:
    match node:
        case ast.Constant(value=str() | int() | float() | None as value):
            return Any if value is None else type(value)
        case ast.Name(id=name):
            if name not in names:
                raise InvalidText(f"unknown name {name!r}{suggestion(name, names.keys() - {'$loops'})}")
            return names[name]
        case ast.Attribute():
            return _field(node, _type(node.value, names))
        case ast.BoolOp(values=options):
            return _common(options, names)
        case ast.IfExp():
            _type(node.test, names)
            return _common([node.body, node.orelse], names)
        case ast.UnaryOp(op=ast.Not() | ast.USub()):
            _type(node.operand, names)
            return bool if isinstance(node.op, ast.Not) else float
        case ast.BinOp() if type(node.op) in ARITHMETIC:
            return _common([node.left, node.right], names)
        case ast.Compare():
            return _comparison(node, names)
        case ast.Call(func=ast.Name(id=name), keywords=[]):
            return _call(name, node.args, names)
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return ListOf(_common(items, names))
        case ast.ListComp() | ast.GeneratorExp():
            return ListOf(_type(node.elt, names_in_loops(node.generators, names)))
        case ast.Subscript(slice=ast.Slice(lower=lower, upper=upper, step=step)):
            _common([part for part in (lower, upper, step) if part], names)
            return _type(node.value, names)
        case ast.Subscript():
            _type(node.slice, names)
            owner = _type(node.value, names)
            return simplify(typing.get_args(owner)[1]) if typing.get_origin(owner) is dict else _item(owner)
    raise InvalidText(f"`{ast.unparse(node)[:80]}` is not allowed in an expression")


def _common(nodes: Sequence[ast.expr], names: Names) -> Any:
    kinds = [_type(node, names) for node in nodes]
    records = [kind for kind in kinds if dataclasses.is_dataclass(kind) and kind != ListOf(Any)]
    return records[0] if records else kinds[0] if kinds and kinds.count(kinds[0]) == len(kinds) else Any


def _field(node: ast.Attribute, owner: Any) -> Any:
    if isinstance(owner, ListOf):
        kind = _field(node, owner.item)
        return kind if isinstance(kind, ListOf) else ListOf(kind)
    is_record = isinstance(owner, type) and dataclasses.is_dataclass(owner)
    fields = owner.fields if isinstance(owner, Shape) else fields_of(owner) if is_record else {}
    if node.attr not in fields:
        raise InvalidText(f"`{ast.unparse(node.value)}` has no field {node.attr!r}{suggestion(node.attr, fields)}")
    return fields[node.attr]


def _comparison(node: ast.Compare, names: Names) -> type:
    operands = [node.left, *node.comparators]
    kinds = [_type(operand, names) for operand in operands]
    for index, comparison in enumerate(node.ops):
        left, right, other = kinds[index], kinds[index + 1], operands[index + 1]
        if isinstance(comparison, ast.Is | ast.IsNot):
            if not (isinstance(other, ast.Constant) and isinstance(other.value, bool | None)):
                raise InvalidText("`is` takes only None, True or False")
        elif isinstance(other, ast.Constant) and other.value is None:
            raise InvalidText("a comparison with None is always unknown; write `is None` or `known(x)`")
        elif (left is str and right in (int, float)) or (left in (int, float) and right is str):
            raise InvalidText(f"`{ast.unparse(node)}` compares text with a number; use int() or str()")
        elif typing.get_origin(left) is Literal:
            choices = typing.get_args(left)
            for word in getattr(other, "elts", [other]):
                if isinstance(word, ast.Constant) and word.value not in choices:
                    hint = suggestion(str(word.value), map(str, choices))
                    raise InvalidText(f"`{ast.unparse(operands[index])}` is never {word.value!r}{hint}")
    return bool


def _call(name: str, arguments: Sequence[ast.expr], names: Names) -> Any:
    if name not in FUNCTIONS:
        raise InvalidText(f"unknown function {name!r}{suggestion(name, FUNCTIONS)}")
    try:
        inspect.signature(FUNCTIONS[name]).bind(*arguments)
    except TypeError as error:
        raise InvalidText(f"{name}(): {error}") from None
    kinds = [_type(argument, names) for argument in arguments]
    if name == "matches":
        if not (isinstance(arguments[1], ast.Constant) and isinstance(arguments[1].value, str)):
            raise InvalidText("matches() takes its pattern as text in quotes")
        check_pattern(arguments[1].value)
    if name in ("first", "last", "min", "max"):
        return _item(kinds[0])
    if name in ("sorted", "unique"):
        return kinds[0]
    return str if name in _TEXT_FUNCTIONS else float if name in _NUMBER_FUNCTIONS else Any

"""Operators, subscripts and truth, over values that may be unknown."""

import ast

from nccl_doctor.domain.customs import IS_DISTRIBUTED
from nccl_doctor.sources.scripts import terms
from nccl_doctor.sources.scripts.conditions import extend, holds, narrow
from nccl_doctor.sources.scripts.python import containers, objects
from nccl_doctor.sources.scripts.python.libraries import environment, frameworks
from nccl_doctor.sources.scripts.python.libraries.environment import ENVIRON
from nccl_doctor.sources.scripts.python.objects import Class, External, Function, Instance, Items, Scope, Table
from nccl_doctor.sources.scripts.python.state import State
from nccl_doctor.sources.scripts.terms import CONSTANT_TYPES, Taint, Term, Unknown, Value

_ARITHMETIC = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Div: "truediv",
}
_DEFINITE = (Function, Class, Instance, Items, Table, Scope)


def truth(value: Value) -> Value:
    """A value as a condition."""
    if type(value) in CONSTANT_TYPES:
        return bool(value)
    if type(value) is Term:
        if value.op == "if":
            return _either_condition(value.args[0], truth(value.args[1]), truth(value.args[2]))
        return truth(value.args[0]) if value.op == "bool" else value
    if isinstance(value, Items | Table):
        return Unknown() if (items := objects.elements(value)) is None else bool(items)
    if type(value) is Unknown and IS_DISTRIBUTED.fullmatch(value.name):  # Only such a run is of interest.
        return Term("guess", (True,))
    return True if isinstance(value, Function | Class) else value


def _either_condition(test: Value, then: Value, otherwise: Value) -> Value:
    """As `and` or `or` where that is possible, so that later branches on its parts are recognised."""
    if (decided := holds(then, extend((), test))) is not None:
        return terms.any_of(test, otherwise) if decided else terms.all_of(terms.negate(test), otherwise)
    if (decided := holds(otherwise, extend((), terms.negate(test)))) is not None:
        return terms.any_of(terms.negate(test), then) if decided else terms.all_of(test, then)
    return terms.choose(test, then, otherwise)


def _is_none(value: Value) -> Value:
    if terms.is_op(value, "if"):
        return terms.choose(value.args[0], _is_none(value.args[1]), _is_none(value.args[2]))
    if isinstance(value, _DEFINITE) or (type(value) is Term and value.op not in ("option", "item")):
        return False
    return terms.apply("eq", value, None)


def arithmetic(state: State, operator: ast.operator, left: Value, right: Value) -> Value:
    op = _ARITHMETIC.get(type(operator))
    if isinstance(operator, ast.BitOr) and (left == ENVIRON or isinstance(left, Table)):
        table = Table({}, born=state.path)
        environment.merge(table, left)
        environment.merge(table, right)
        return environment.adopt(state, table)
    if op == "mod" and isinstance(left, str):
        return containers.percent(left, right)
    if op == "add" and any(isinstance(side, str) or terms.is_op(side, "str", "concat") for side in (left, right)):
        return terms.concat(objects.frozen(left), objects.frozen(right))
    if op == "add" and isinstance(left, Items):
        more = objects.elements(right) if left.exact and len(left.items) < objects.MAX_ITEMS else None
        return Items(left.items + (more or []), more is not None, left.is_list)
    if op and (Term in (type(left), type(right)) or (terms.is_constant(left) and terms.is_constant(right))):
        return terms.apply(op, objects.frozen(left), objects.frozen(right))
    placement = getattr(left, "placement", None) or getattr(right, "placement", None)
    return Unknown(placement=placement, taint=Taint.NONE if op == "mod" else terms.taint_of(left, right))


def compare(state: State, operator: ast.cmpop, left: Value, right: Value) -> Value:
    if type(right) is int or isinstance(right, Items):
        left = frameworks.compared_rank(state, left)
    if isinstance(operator, ast.In | ast.NotIn):
        if right == ENVIRON:
            return environment.is_set(state, left)
        if isinstance(right, Table):
            right = Unknown() if (keys := objects.elements(right)) is None else tuple(keys)
        return terms.apply("in", objects.frozen(left), objects.frozen(right))
    if isinstance(operator, ast.Eq | ast.NotEq | ast.Is | ast.IsNot):
        if isinstance(left, External) and left == right:
            return True
        return _is_none(left) if right is None else terms.apply("eq", objects.frozen(left), objects.frozen(right))
    if isinstance(operator, ast.Gt | ast.GtE):
        left, right = right, left
    return terms.apply(
        "lt" if isinstance(operator, ast.Lt | ast.Gt) else "le", objects.frozen(left), objects.frozen(right)
    )


def item_of(state: State, owner: Value, key: Value) -> Value:
    if isinstance(owner, Table):
        if terms.is_constant(key) and key in owner.entries:
            return narrow(owner.entries[key], state.path)
        return environment.get(state, key, None) if owner.is_environment else Unknown()
    if isinstance(owner, Items) and type(key) is int:
        if owner.exact and -len(owner.items) <= key < len(owner.items):
            return narrow(owner.items[key], state.path)
        return owner.items[-1] if key == -1 and owner.items and state.fan_out is not None else Unknown()
    if isinstance(owner, External):
        return state.unknown(f"{owner.name}[{key}]") if terms.is_constant(key) else Unknown()
    if isinstance(owner, Unknown) and type(key) is not Term:
        if isinstance(key, str | int):
            return owner.attributes.setdefault(f"[{key!r}]", Unknown(str(key), None, owner.placement, owner.taint))
        return Unknown(placement=owner.placement, taint=terms.taint_of(owner, key))
    if isinstance(owner, Items) and not owner.exact:
        return Unknown(taint=owner.taint)
    return terms.apply("item", objects.frozen(owner), objects.frozen(key))

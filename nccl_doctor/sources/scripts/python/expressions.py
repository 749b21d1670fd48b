"""Evaluates expressions."""

from __future__ import annotations

import ast
import builtins
import re
from abc import abstractmethod
from collections.abc import Callable
from typing import Any

from nccl_doctor.sources.scripts.conditions import extend, holds, narrow
from nccl_doctor.sources.scripts.python import devices, environment, text
from nccl_doctor.sources.scripts.python.objects import (
    MAX_ITEMS,
    Class,
    External,
    Function,
    Instance,
    Items,
    Model,
    Scope,
    Table,
    elements,
    frozen,
)
from nccl_doctor.sources.scripts.python.state import HANDLERS, MAX_STEPS, OutOfSteps, State
from nccl_doctor.sources.scripts.source import MAX_DEPTH, TOO_DEEP, Refusal
from nccl_doctor.sources.scripts.terms import (
    CONSTANT_TYPES,
    UNDECIDED,
    WORKER,
    Term,
    Unknown,
    Value,
    all_of,
    any_of,
    apply,
    choose,
    concat,
    is_constant,
    is_op,
    negate,
)

ENVIRON = External("os.environ")
STARTS_CHILD = re.compile(r"\b(?:Process|Popen|fork)\(")
MAX_UNROLLED = 16
_ARITHMETIC = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Div: "truediv",
}
# A pasted fragment often lacks its imports.
_CUSTOMARY = {"os": "os", "torch": "torch", "dist": "torch.distributed", "mp": "torch.multiprocessing"}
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
        return Unknown() if (items := elements(value)) is None else bool(items)
    return True if isinstance(value, Function | Class) else value


def _either_condition(test: Value, then: Value, otherwise: Value) -> Value:
    """As `and` or `or` where that is possible, so that later branches on its parts are recognised."""
    if (decided := holds(then, extend((), test))) is not None:
        return any_of(test, otherwise) if decided else all_of(negate(test), otherwise)
    if (decided := holds(otherwise, extend((), negate(test)))) is not None:
        return any_of(negate(test), then) if decided else all_of(test, then)
    return choose(test, then, otherwise)


def _is_none(value: Value) -> Value:
    if is_op(value, "if"):
        return choose(value.args[0], _is_none(value.args[1]), _is_none(value.args[2]))
    if isinstance(value, _DEFINITE) or (type(value) is Term and value.op not in ("option", "item")):
        return False
    return apply("eq", value, None)


class Expressions(State):
    @abstractmethod
    def assign(self, target: ast.AST, value: Value, source: ast.AST | None = None) -> None: ...

    def value(self, node: ast.AST) -> Value:
        kind, frame = type(node), self.frame
        if kind is ast.Constant:
            constant = node.value  # type: ignore[attr-defined]
            return constant if type(constant) in CONSTANT_TYPES else Unknown()
        self.steps += 1
        if self.steps > MAX_STEPS:
            raise OutOfSteps
        if frame.depth >= MAX_DEPTH:
            raise Refusal(TOO_DEEP)
        frame.depth += 1
        result = getattr(self, "on_" + kind.__name__, self._operands)(node)
        frame.depth -= 1
        return result

    def condition(self, node: ast.AST) -> Value:
        if not isinstance(node, ast.BoolOp):
            return truth(self.value(node))
        flip: Callable[[Value], Value] = negate if isinstance(node.op, ast.Or) else lambda condition: condition
        before, found = self.path, []
        for operand in node.values:
            found.append(flip(self.condition(operand)))
            if holds(found[-1], self.path) is False:
                found[-1] = False
                break
            known, self.path = len(self.path), extend(self.path, found[-1])
            self.remember_branch(self.path[known:], operand)
        self.path = before
        return flip(all_of(*found))

    def text_of(self, node: Any) -> str:
        return "\n".join(self.frame.scope.source.lines[node.lineno - 1 : node.end_lineno])

    def _operands(self, node: ast.AST) -> Value:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.expr):
                self.value(child)
        return Unknown()

    def on_Name(self, node: ast.Name) -> Value:
        name = node.id
        if (found := self.lookup(name)) is not UNDECIDED:
            return found
        for module in self.frame.scope.top.stars:
            if f"{module}.{name}" in HANDLERS or (module, name) == ("os", "environ"):
                return External(f"{module}.{name}")
        return External(f"builtins.{name}" if hasattr(builtins, name) else _CUSTOMARY.get(name, f"unbound.{name}"))

    def on_Attribute(self, node: ast.Attribute) -> Value:
        return self.attribute(self.value(node.value), node.attr)

    def on_NamedExpr(self, node: ast.NamedExpr) -> Value:
        value = self.value(node.value)
        self.assign(node.target, value)
        return value

    def on_Yield(self, node: ast.Yield) -> Value:
        value = self.value(node.value) if node.value else None
        if self.frame.on_yield:
            self.frame.on_yield(value)
        return Unknown()

    def on_Await(self, node: ast.Await) -> Value:
        return self.value(node.value)

    def unpack(self, nodes: list[ast.expr]) -> tuple[list[Value], bool]:
        """The values up to the first `*items` of unknown length, and whether that is all of them."""
        values: list[Value] = []
        exact = True
        for node in nodes:
            more = elements(self.pick(self.value(node.value))) if isinstance(node, ast.Starred) else [self.value(node)]
            exact = exact and more is not None and len(values) <= MAX_ITEMS
            if exact and more:
                values += more
        return values, exact

    def on_List(self, node: ast.List | ast.Tuple | ast.Set) -> Value:
        values, exact = self.unpack(node.elts)
        return Items(values, exact, is_list=not isinstance(node, ast.Tuple))

    on_Tuple = on_Set = on_List

    def on_Dict(self, node: ast.Dict) -> Value:
        table = Table({}, born=self.path)
        for key_node, value_node in zip(node.keys, node.values, strict=True):
            key, value = self.value(key_node) if key_node else None, self.value(value_node)
            if key_node is None:
                environment.merge(table, value)
            elif is_constant(key):
                table.entries[key] = value
                if isinstance(key, str) and (key.isupper() or not key):  # "" is the whole model in a device map.
                    table.sites[key] = self.spelt[key] = (self.site(key_node), self.site(value_node))
            else:
                table.exact = False
        return environment.adopt(self, table)

    def on_JoinedStr(self, node: ast.JoinedStr) -> Value:
        return concat(*map(self.value, node.values))

    def on_FormattedValue(self, node: ast.FormattedValue) -> Value:
        value = frozen(text.shown(self, self.value(node.value), node.value))
        if node.format_spec and self.value(node.format_spec) not in ("d", "s", ""):
            return Unknown()
        return apply("repr", value) if node.conversion == ord("r") else value

    def on_BinOp(self, node: ast.BinOp) -> Value:
        return self.arithmetic(node.op, self.value(node.left), self.value(node.right))

    def arithmetic(self, operator: ast.operator, left: Value, right: Value) -> Value:
        op = _ARITHMETIC.get(type(operator))
        if isinstance(operator, ast.BitOr) and (left == ENVIRON or isinstance(left, Table)):
            table = Table({}, born=self.path)
            environment.merge(table, left)
            environment.merge(table, right)
            return environment.adopt(self, table)
        if op == "mod" and isinstance(left, str):
            return text.percent(left, right)
        if op == "add" and any(isinstance(side, str) or is_op(side, "str", "concat") for side in (left, right)):
            return concat(frozen(left), frozen(right))
        if op == "add" and isinstance(left, Items):
            more = elements(right) if left.exact and len(left.items) < MAX_ITEMS else None
            return Items(left.items + (more or []), more is not None, left.is_list)
        if op and (Term in (type(left), type(right)) or (is_constant(left) and is_constant(right))):
            return apply(op, frozen(left), frozen(right))
        return Unknown(placement=getattr(left, "placement", None) or getattr(right, "placement", None))

    def on_UnaryOp(self, node: ast.UnaryOp) -> Value:
        if isinstance(node.op, ast.Not):
            return negate(truth(self.value(node.operand)))
        value = self.value(node.operand)
        return apply("neg", value) if isinstance(node.op, ast.USub) and not isinstance(value, Unknown) else Unknown()

    def on_BoolOp(self, node: ast.BoolOp) -> Value:
        before, steps = self.path, []
        for operand in node.values:
            value = self.value(operand)
            stops = truth(value) if isinstance(node.op, ast.Or) else negate(truth(value))
            steps.append((stops, value))
            if holds(stops, self.path):
                break
            known, self.path = len(self.path), extend(self.path, negate(stops))
            self.remember_branch(self.path[known:], operand)
        self.path = before
        values = [value for _, value in steps]
        if any(is_op(value, "eq", "lt", "le", "in", "not", "and") for value in values):
            return (any_of if isinstance(node.op, ast.Or) else all_of)(*map(truth, values))
        result = values[-1]
        for stops, value in reversed(steps[:-1]):
            result = choose(stops, value, result)
        return result

    def on_IfExp(self, node: ast.IfExp) -> Value:
        condition = self.condition(node.test)
        then = self.under(condition, lambda: self.value(node.body), node.test)
        otherwise = self.under(negate(condition), lambda: self.value(node.orelse), node.test)
        return (
            otherwise if then is UNDECIDED else then if otherwise is UNDECIDED else choose(condition, then, otherwise)
        )

    def on_Compare(self, node: ast.Compare) -> Value:
        left, results = self.value(node.left), []
        for operator, operand in zip(node.ops, node.comparators, strict=True):
            right = self.value(operand)
            result = self.compare(operator, left, right)
            results.append(negate(result) if isinstance(operator, ast.NotEq | ast.IsNot | ast.NotIn) else result)
            left = right
        return all_of(*results)

    def compare(self, operator: ast.cmpop, left: Value, right: Value) -> Value:
        if isinstance(operator, ast.In | ast.NotIn):
            if right == ENVIRON:
                return environment.is_set(self, left)
            if isinstance(right, Table):
                right = Unknown() if (keys := elements(right)) is None else tuple(keys)
            return apply("in", frozen(left), frozen(right))
        if isinstance(operator, ast.Eq | ast.NotEq | ast.Is | ast.IsNot):
            if isinstance(left, External) and left == right:
                return True
            return _is_none(left) if right is None else apply("eq", frozen(left), frozen(right))
        if isinstance(operator, ast.Gt | ast.GtE):
            left, right = right, left
        return apply("lt" if isinstance(operator, ast.Lt | ast.Gt) else "le", frozen(left), frozen(right))

    def on_Subscript(self, node: ast.Subscript) -> Value:
        owner = self.value(node.value)
        if isinstance(node.slice, ast.Slice):
            bounds = [self.value(end) if end else None for end in (node.slice.lower, node.slice.upper, node.slice.step)]
            if isinstance(owner, Unknown):
                return Unknown(placement=owner.placement)
            return apply("slice", frozen(owner), *bounds)
        key = self.value(node.slice)
        if self.process.how == "DataLoader" and isinstance(owner, Unknown):
            devices.work_on(self, owner, self.site(node))
        return environment.get(self, key, self.site(node)) if owner == ENVIRON else self.item(owner, key)

    def item(self, owner: Value, key: Value) -> Value:
        if isinstance(owner, Table):
            if is_constant(key) and key in owner.entries:
                return narrow(owner.entries[key], self.path)
            return environment.get(self, key, None) if owner.is_environment else Unknown()
        if isinstance(owner, Items) and type(key) is int:
            if owner.exact and -len(owner.items) <= key < len(owner.items):
                return narrow(owner.items[key], self.path)
            return owner.items[-1] if key == -1 and owner.items and self.fan_out is not None else Unknown()
        if isinstance(owner, External):
            return self.unknown(f"{owner.name}[{key}]") if is_constant(key) else Unknown()
        if isinstance(owner, Unknown) and type(key) is not Term:
            if isinstance(key, str | int):
                return owner.attributes.setdefault(f"[{key!r}]", Unknown(str(key), placement=owner.placement))
            return Unknown(placement=owner.placement)
        return apply("item", frozen(owner), frozen(key))

    def rounds(self, iterable: Value, code: str, unroll: bool) -> tuple[list[Value], bool, Value]:
        """The items to run a loop's body with, whether they are all its items, and how many children it starts."""
        if isinstance(iterable, Model):
            iterable.iterate()
        items = elements(iterable)
        if self.fan_out is None and STARTS_CHILD.search(code):
            if isinstance(iterable, Items) and iterable.counts:
                return [WORKER], False, iterable.length
            if items and is_constant(sequence := frozen(iterable)):
                return [apply("item", sequence, WORKER)], False, len(items)
            return [Unknown()], False, Unknown()
        if items and (len(items) == 1 or (unroll and len(items) <= MAX_UNROLLED and self.steps < MAX_STEPS // 4)):
            return items, True, None
        examples = iterable.items if isinstance(iterable, Items) else []
        return [item for item in examples if getattr(item, "kind", None) == "child"] or [Unknown()], False, None

    def on_ListComp(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp) -> Value:
        frame, outer, results = self.frame, self.frame.scope, Items([])
        frame.scope = Scope(outer.source, {}, outer, self.path)
        self._comprehend(node, 0, results)
        frame.scope = outer
        if not isinstance(node, ast.DictComp):
            return results
        if not results.exact:
            return Unknown()
        table = environment.merge(Table({}, born=self.path), results)
        sites = self.site(node.key), self.site(node.value)
        table.sites = {key: self.spelt.get(key, sites) for key in table.entries if isinstance(key, str)}
        return table

    on_SetComp = on_GeneratorExp = on_DictComp = on_ListComp

    def _comprehend(self, node: Any, level: int, results: Items) -> None:
        if level == len(node.generators):
            is_pair = isinstance(node, ast.DictComp)
            results.items.append(
                Items([self.value(node.key), self.value(node.value)]) if is_pair else self.value(node.elt)
            )
            return
        clause, before = node.generators[level], self.fan_out
        iterable = text.as_by_default(self.pick(self.value(clause.iter)))
        items, exact, children = self.rounds(iterable, self.text_of(node), level == 0)
        results.exact = results.exact and exact
        self.fan_out = before if children is None else children
        for item in items:
            self.assign(clause.target, item)
            kept = all_of(*map(self.condition, clause.ifs))
            results.exact = results.exact and is_constant(kept)
            self.under(kept, lambda: self._comprehend(node, level + 1, results))
        self.fan_out = before

"""Evaluates expressions, and stores their values."""

import ast
import builtins
import re
from collections.abc import Callable
from typing import Any

from nccl_doctor.domain.idioms import CUSTOMARY_IMPORTS
from nccl_doctor.sources.scripts import terms
from nccl_doctor.sources.scripts.conditions import extend, guarded, holds
from nccl_doctor.sources.scripts.python import calls, containers, objects, operators, taints
from nccl_doctor.sources.scripts.python.libraries import devices, environment, frameworks
from nccl_doctor.sources.scripts.python.libraries.environment import ENVIRON
from nccl_doctor.sources.scripts.python.objects import Function, FunctionNode, Instance, Items, Model, Scope, Table
from nccl_doctor.sources.scripts.python.state import HANDLERS, MAX_STEPS, State, evaluates
from nccl_doctor.sources.scripts.terms import RANK, UNDECIDED, WORKER, Taint, Term, Unknown, Value

STARTS_CHILD = re.compile(r"\b(?:Process|Popen|fork)\(")
MAX_UNROLLED = 16


def condition_of(state: State, node: ast.AST) -> Value:
    if not isinstance(node, ast.BoolOp):
        return operators.truth(state.value(node))
    flip: Callable[[Value], Value] = terms.negate if isinstance(node.op, ast.Or) else lambda condition: condition
    before, found = state.path, []
    for operand in node.values:
        found.append(flip(condition_of(state, operand)))
        if holds(found[-1], state.path) is False:
            found[-1] = False
            break
        known, state.path = len(state.path), extend(state.path, found[-1])
        state.remember_branch(state.path[known:], operand)
    state.path = before
    return flip(terms.all_of(*found))


@evaluates(ast.Name)
def _name(state: State, node: ast.Name) -> Value:
    name = node.id
    if (found := state.lookup(name)) is not UNDECIDED:
        return found
    for module in state.frame.scope.top.stars:
        if (member := module.member(name)).name in HANDLERS or member == ENVIRON:
            return member
    return objects.External(
        f"builtins.{name}" if hasattr(builtins, name) else CUSTOMARY_IMPORTS.get(name, f"unbound.{name}")
    )


@evaluates(ast.Attribute)
def _attribute(state: State, node: ast.Attribute) -> Value:
    owner = state.value(node.value)
    frameworks.read_property(state, owner, node)
    value = calls.attribute(state, owner, node.attr)
    return Term("rank", (), state.site(node)) if value is RANK else value


@evaluates(ast.NamedExpr)
def _named_expr(state: State, node: ast.NamedExpr) -> Value:
    value = state.value(node.value)
    assign(state, node.target, value)
    return value


@evaluates(ast.Yield)
def _yield(state: State, node: ast.Yield) -> Value:
    value = state.value(node.value) if node.value else None
    if state.frame.on_yield:
        state.frame.on_yield(value)
    return Unknown()


@evaluates(ast.Await)
def _await(state: State, node: ast.Await) -> Value:
    return state.value(node.value)


def unpack(state: State, nodes: list[ast.expr]) -> tuple[list[Value], bool]:
    """The values up to the first `*items` of unknown length, and whether that is all of them."""
    values: list[Value] = []
    exact = True
    for node in nodes:
        value = state.value(node.value if isinstance(node, ast.Starred) else node)
        more = objects.elements(state.pick(value)) if isinstance(node, ast.Starred) else [value]
        exact = exact and more is not None and len(values) <= objects.MAX_ITEMS
        if exact and more:
            values += more
    return values, exact


@evaluates(ast.List, ast.Tuple, ast.Set)
def _list(state: State, node: ast.List | ast.Tuple | ast.Set) -> Value:
    values, exact = unpack(state, node.elts)
    return Items(values, exact, is_list=not isinstance(node, ast.Tuple))


@evaluates(ast.Dict)
def _dict(state: State, node: ast.Dict) -> Value:
    table = Table({}, born=state.path)
    for key_node, value_node in zip(node.keys, node.values, strict=True):
        key, value = state.value(key_node) if key_node else None, state.value(value_node)
        if key_node is None:
            environment.merge(table, value)
        elif terms.is_constant(key):
            table.entries[key] = value
            if isinstance(key, str) and (key.isupper() or not key):  # "" is the whole model in a device map.
                table.sites[key] = state.spelt[key] = (state.site(key_node), state.site(value_node))
            if key == "":
                devices.mention(state, value, state.site(value_node))
        else:
            table.exact = False
    return environment.adopt(state, table)


@evaluates(ast.JoinedStr)
def _joined_str(state: State, node: ast.JoinedStr) -> Value:
    return terms.concat(*map(state.value, node.values))


@evaluates(ast.FormattedValue)
def _formatted_value(state: State, node: ast.FormattedValue) -> Value:
    value = objects.frozen(calls.shown(state, state.value(node.value), node.value))
    if node.format_spec and state.value(node.format_spec) not in ("d", "s", ""):
        return Unknown()
    return terms.apply("repr", value) if node.conversion == ord("r") else value


@evaluates(ast.BinOp)
def _bin_op(state: State, node: ast.BinOp) -> Value:
    return operators.arithmetic(state, node.op, state.value(node.left), state.value(node.right))


@evaluates(ast.UnaryOp)
def _unary_op(state: State, node: ast.UnaryOp) -> Value:
    if isinstance(node.op, ast.Not):
        return terms.negate(operators.truth(state.value(node.operand)))
    value = state.value(node.operand)
    return terms.apply("neg", value) if isinstance(node.op, ast.USub) and not isinstance(value, Unknown) else Unknown()


@evaluates(ast.BoolOp)
def _bool_op(state: State, node: ast.BoolOp) -> Value:
    before, steps = state.path, []
    for operand in node.values:
        value = state.value(operand)
        stops = operators.truth(value) if isinstance(node.op, ast.Or) else terms.negate(operators.truth(value))
        steps.append((stops, value))
        if holds(stops, state.path):
            break
        known, state.path = len(state.path), extend(state.path, terms.negate(stops))
        state.remember_branch(state.path[known:], operand)
    state.path = before
    values = [value for _, value in steps]
    if any(terms.is_op(value, "eq", "lt", "le", "in", "not", "and") for value in values):
        return (terms.any_of if isinstance(node.op, ast.Or) else terms.all_of)(*map(operators.truth, values))
    result = values[-1]
    for stops, value in reversed(steps[:-1]):
        result = terms.choose(stops, value, result)
    return result


@evaluates(ast.IfExp)
def _if_exp(state: State, node: ast.IfExp) -> Value:
    condition = condition_of(state, node.test)
    then = state.under(condition, lambda: state.value(node.body), node.test)
    otherwise = state.under(terms.negate(condition), lambda: state.value(node.orelse), node.test)
    return (
        otherwise if then is UNDECIDED else then if otherwise is UNDECIDED else terms.choose(condition, then, otherwise)
    )


@evaluates(ast.Compare)
def _compare(state: State, node: ast.Compare) -> Value:
    left, results = state.value(node.left), []
    for operator, operand in zip(node.ops, node.comparators, strict=True):
        right = state.value(operand)
        result = operators.compare(state, operator, left, right)
        results.append(terms.negate(result) if isinstance(operator, ast.NotEq | ast.IsNot | ast.NotIn) else result)
        left = right
    return terms.all_of(*results)


def _root_name(node: ast.AST) -> str:
    while isinstance(node, ast.Call | ast.Attribute):
        node = node.func if isinstance(node, ast.Call) else node.value
    return getattr(node, "id", "")


@evaluates(ast.Subscript)
def _subscript(state: State, node: ast.Subscript) -> Value:
    owner = state.value(node.value)
    if isinstance(node.slice, ast.Slice):
        bounds = [state.value(end) if end else None for end in (node.slice.lower, node.slice.upper, node.slice.step)]
        if isinstance(owner, Unknown):
            share = Taint.NONE if not terms.varies(bounds[0]) else Taint.STRIDE if bounds[2] else Taint.RANK
            return Unknown(placement=owner.placement, taint=max(owner.taint, share))
        return terms.apply("slice", objects.frozen(owner), *bounds)
    key = state.value(node.slice)
    if isinstance(owner, Unknown) and (isinstance(node.slice, ast.Compare) or "mask" in _root_name(node.slice)):
        return Unknown(placement=owner.placement, taint=Taint.DATA)  # How much a mask keeps differs from rank to rank.
    if state.process.how == "DataLoader" and isinstance(owner, Unknown):
        devices.work_on(state, owner, state.site(node))
    return environment.get(state, key, state.site(node)) if owner == ENVIRON else operators.item_of(state, owner, key)


def define(state: State, node: FunctionNode) -> Function:
    spec = node.args
    positional = [*spec.posonlyargs, *spec.args]
    pairs = [*zip(positional[len(positional) - len(spec.defaults) :], spec.defaults, strict=True)]
    pairs += [(name, default) for name, default in zip(spec.kwonlyargs, spec.kw_defaults, strict=True) if default]
    return Function(node, state.frame.scope, {name.arg: state.value(default) for name, default in pairs})


@evaluates(ast.Lambda)
def _lambda(state: State, node: ast.Lambda) -> Value:
    return define(state, node)


@evaluates(ast.Call)
def _call(state: State, node: ast.Call) -> Value:
    callee, statement = node.func, state.statement
    owner = state.value(callee.value) if isinstance(callee, ast.Attribute) else state.value(callee)
    args, exact = unpack(state, node.args)
    call = objects.Call(node, state.frame.scope.source, args, {}, has_more=not exact, statement=statement)
    for word in node.keywords:
        value = state.value(word.value)
        if word.arg:
            call.kwargs[word.arg] = value
        elif isinstance(value, Table):
            call.kwargs.update((key, item) for key, item in value.entries.items() if isinstance(key, str))
            call.has_more = call.has_more or not value.exact
        else:
            call.has_more = True
    if isinstance(callee, ast.Attribute):
        return taints.after_call(state, call, callee.attr, owner, calls.call_method(state, owner, callee.attr, call))
    return taints.after_call(state, call, getattr(callee, "id", ""), owner, calls.call_value(state, owner, call))


def rounds(state: State, iterable: Value, code: str, unroll: bool) -> tuple[list[Value], bool, Value]:
    """The items to run a loop's body with, whether they are all its items, and how many children it starts."""
    if isinstance(iterable, Model):
        iterable.iterate()
    items = objects.elements(iterable)
    if state.fan_out is None and STARTS_CHILD.search(code):
        if isinstance(iterable, Items) and iterable.counts:
            return [WORKER], False, iterable.length
        if items and terms.is_constant(sequence := objects.frozen(iterable)):
            return [terms.apply("item", sequence, WORKER)], False, len(items)
        return [Unknown()], False, Unknown()
    if items and (len(items) == 1 or (unroll and len(items) <= MAX_UNROLLED and state.steps < MAX_STEPS // 4)):
        return items, True, None
    examples = iterable.items if isinstance(iterable, Items) else []
    children = [item for item in examples if getattr(item, "kind", None) == "child"]
    return children or [taints.item_of(iterable)], False, None


@evaluates(ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp)
def _list_comp(state: State, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp) -> Value:
    frame, outer, results = state.frame, state.frame.scope, Items([])
    frame.scope = Scope(outer.source, {}, outer, state.path)
    _comprehend(state, node, 0, results)
    frame.scope = outer
    if not isinstance(node, ast.DictComp):
        return results
    if not results.exact:
        return Unknown()
    table = environment.merge(Table({}, born=state.path), results)
    sites = state.site(node.key), state.site(node.value)
    table.sites = {key: state.spelt.get(key, sites) for key in table.entries if isinstance(key, str)}
    return table


def _comprehend(state: State, node: Any, level: int, results: Items) -> None:
    if level == len(node.generators):
        is_pair = isinstance(node, ast.DictComp)
        results.items.append(
            Items([state.value(node.key), state.value(node.value)]) if is_pair else state.value(node.elt)
        )
        return
    clause, before = node.generators[level], state.fan_out
    iterable = containers.as_by_default(state.pick(state.value(clause.iter)))
    items, exact, children = rounds(state, iterable, state.text_of(node), level == 0)
    results.exact = results.exact and exact
    state.fan_out = before if children is None else children
    for item in items:
        assign(state, clause.target, item)
        kept = terms.all_of(*(condition_of(state, test) for test in clause.ifs))
        results.exact = results.exact and terms.is_constant(kept)
        state.under(kept, lambda: _comprehend(state, node, level + 1, results))
    state.fan_out = before


def _last_name(target: ast.AST) -> str:
    return getattr(target, "id", "") or getattr(target, "attr", "")


def assign(state: State, target: ast.AST, value: Value, source: ast.AST | None = None) -> None:
    if type(value) is Unknown and (name := _last_name(target)):
        value = frameworks.named(state, value, name)
    if isinstance(target, ast.Name):
        state.bind(target.id, value)
    elif isinstance(target, ast.Tuple | ast.List):
        items = objects.elements(value)
        plain = not any(isinstance(part, ast.Starred) for part in target.elts)
        labels = [_last_name(part) for part in target.elts]
        for index, part in enumerate(target.elts):
            if plain and items and len(items) == len(target.elts):
                assign(state, part, items[index])
            elif plain and type(value) is Term:
                assign(state, part, terms.apply("item", value, index))
            elif labels[index] == "rank" and "world_size" in labels:
                assign(state, part, frameworks.guessed(state, "global_rank"))
            else:
                assign(state, part, Unknown(taint=terms.taint_of(value)))
    elif isinstance(target, ast.Starred):
        assign(state, target.value, Unknown())
    elif isinstance(target, ast.Attribute):
        owner = state.pick(state.value(target.value))
        if isinstance(value, Model) and not state.process.whole:  # The other methods will use it.
            value.escape()
        if isinstance(owner, Unknown | Scope | objects.Class):
            names = owner.attributes if isinstance(owner, Unknown) else owner.names
            fresh = isinstance(owner, Instance) and owner.of and owner.of.find(target.attr) is None
            old = names.get(target.attr, value if fresh else Unknown(target.attr))
            names[target.attr] = guarded(value, old, state.path, getattr(owner, "born", ()))
    elif isinstance(target, ast.Subscript):
        owner, key = state.pick(state.value(target.value)), state.value(target.slice)
        if owner == ENVIRON or isinstance(owner, Table):
            sites = state.site(target.slice), state.site(source) if source else None
            if isinstance(owner, Table):
                environment.store(state, owner, key, value, *sites)
            else:
                environment.put(state, key, value, *sites)
        elif isinstance(owner, Unknown):
            owner.attributes.pop(f"[{key!r}]", None) if terms.is_constant(key) else None
        else:
            objects.forget(owner)

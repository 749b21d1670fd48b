"""Runs the statements that bind names or end a block."""

import ast

from nccl_doctor.domain.customs import DEVICE_VARIABLES, RANK_DECORATORS
from nccl_doctor.sources.scripts.python import calls, expressions, imports, operators
from nccl_doctor.sources.scripts.python.libraries import devices, frameworks
from nccl_doctor.sources.scripts.python.libraries.environment import ENVIRON
from nccl_doctor.sources.scripts.python.objects import Class, External, Function, Scope
from nccl_doctor.sources.scripts.python.state import State, runs
from nccl_doctor.sources.scripts.terms import UNSET, Unknown, Value, option, taint_of, varies


@runs(ast.Expr)
def _expr(state: State, node: ast.Expr) -> str | None:
    state.statement = node.value
    state.value(node.value)
    return "exit" if state.exited and isinstance(node.value, ast.Call) else None


@runs(ast.Assign)
def _assign(state: State, node: ast.Assign) -> None:
    # A generator that is kept in a variable runs at some later time, if at all.
    is_lazy = isinstance(node.value, ast.GeneratorExp) and isinstance(node.targets[0], ast.Name)
    value = state.under(Unknown(), lambda: state.value(node.value)) if is_lazy else state.value(node.value)
    devices.remember_name(state, value, node.value)
    for target in node.targets:
        if getattr(target, "id", getattr(target, "attr", "")) in DEVICE_VARIABLES:
            devices.mention(state, value, state.site(node.value))
        expressions.assign(state, target, value, node.value)


@runs(ast.AnnAssign)
def _ann_assign(state: State, node: ast.AnnAssign) -> None:
    if node.value:
        expressions.assign(state, node.target, state.value(node.value), node.value)


@runs(ast.AugAssign)
def _aug_assign(state: State, node: ast.AugAssign) -> None:
    old, change = state.value(node.target), state.value(node.value)
    if old == ENVIRON:
        calls.invoke(state, External("os.environ.update"), [change], {}, state.pretend_call(node))
    else:
        is_counter = state.vague_loops and not varies(old) and not isinstance(old, Unknown)
        new = Unknown(taint=taint_of(change)) if is_counter else operators.arithmetic(state, node.op, old, change)
        expressions.assign(state, node.target, new)


@runs(ast.Delete)
def _delete(state: State, node: ast.Delete) -> None:
    for target in node.targets:
        if isinstance(target, ast.Subscript):
            expressions.assign(state, target, UNSET)


@runs(ast.Return)
def _return(state: State, node: ast.Return) -> str:
    value = state.value(node.value) if node.value else None
    if node.value:
        devices.remember_name(state, value, node.value)
        if state.frame.function and state.frame.function.name.endswith("_device"):
            devices.mention(state, value, state.site(node.value))
    state.frame.returns.append((state.path, value))
    return "return"


@runs(ast.Raise)
def _raise(state: State, node: ast.Raise) -> str:
    if node.exc is None or "SystemExit" not in state.text_of(node):
        return "raise"
    state.value(node.exc)
    return "exit"


@runs(ast.Global, ast.Nonlocal)
def _global(state: State, node: ast.Global | ast.Nonlocal) -> None:
    scope = state.frame.scope
    for name in node.names:
        owner = scope.top if isinstance(node, ast.Global) else scope.parent
        while owner and owner.parent and name not in owner.names:
            owner = owner.parent
        scope.shared = {**(scope.shared or {}), name: owner or scope}


@runs(ast.Import)
def _import(state: State, node: ast.Import) -> None:
    for alias in node.names:
        module, top = imports.module_named(state, alias.name, 0), alias.name.partition(".")[0]
        state.bind(
            alias.asname or top, module if alias.asname or top == alias.name else imports.module_named(state, top, 0)
        )


@runs(ast.ImportFrom)
def _import_from(state: State, node: ast.ImportFrom) -> None:
    module, scope = imports.module_named(state, node.module or "", node.level), state.frame.scope
    for alias in node.names:
        if alias.name != "*":
            value = calls.attribute(state, module, alias.name)
            if isinstance(value, External) and value.name.partition(".")[0] not in imports.NEVER_LOCAL:
                inner = imports.module_named(state, f"{node.module or ''}.{alias.name}".lstrip("."), node.level)
                value = inner if isinstance(inner, Scope) else value
            state.bind(alias.asname or alias.name, value)
        elif isinstance(module, Scope):
            scope.names.update((name, value) for name, value in module.names.items() if not name.startswith("_"))
        else:
            scope.stars += (module,)


@runs(ast.FunctionDef, ast.AsyncFunctionDef)
def _function_def(state: State, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
    function = expressions.define(state, node)
    result: Value = function
    for decorator in reversed(node.decorator_list):
        value = state.value(decorator)
        last = getattr(value, "name", "").rpartition(".")[2]
        if isinstance(value, Function):
            wrapped = calls.follow(state, value, [result], {}, state.pretend_call(decorator))
            result = wrapped if isinstance(state.pick(wrapped), Function) else result
        elif last in ("setter", "deleter", "overload"):
            return
        elif isinstance(result, Function):
            if last in ("staticmethod", "classmethod", "property", "cached_property"):
                result.binding = last.removeprefix("cached_")
            result.is_context |= last in ("contextmanager", "asynccontextmanager")
            if last in RANK_DECORATORS:
                result.only_on = frameworks.meant(state, RANK_DECORATORS[last])
    state.defined.append(function)
    state.bind(node.name, result)


@runs(ast.ClassDef)
def _class_def(state: State, node: ast.ClassDef) -> None:
    bases, outer = [state.value(base) for base in node.bases], state.frame.scope
    scope = state.frame.scope = Scope(outer.source, {}, outer, state.path)
    first = len(state.defined)
    state.block(node.body)
    state.frame.scope = outer
    made = Class(node.name, bases, scope.names)
    for function in state.defined[first:]:
        if function.scope is scope:
            function.scope, function.owner = outer, made
    marks = [ast.dump(mark) for mark in (*node.decorator_list, *node.bases)]
    if any("dataclass" in mark or "NamedTuple" in mark for mark in marks):
        made.fields = [getattr(line.target, "id", "") for line in node.body if isinstance(line, ast.AnnAssign)]
        for name in made.fields:
            if type(default := scope.names.get(name)) is bool:  # A switch in a configuration can be set.
                scope.names[name] = option(name, default)
    state.bind(node.name, made)

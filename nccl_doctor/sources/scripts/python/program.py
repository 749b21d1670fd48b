"""Follows a Python file: as a program, and then each function that the program did not reach."""

import ast
import os
import re
from collections import Counter
from itertools import chain

from nccl_doctor.domain import keywords
from nccl_doctor.domain.keywords import has_collective, may_part_ranks, names_rank, picks_device, tests_rank
from nccl_doctor.sources.scripts.python import calls, flow, imports, notebook, statements
from nccl_doctor.sources.scripts.python.libraries import builtins, children, frameworks, loaders, options
from nccl_doctor.sources.scripts.python.modules import Library
from nccl_doctor.sources.scripts.python.objects import Class, Function, Instance, Scope, site_of
from nccl_doctor.sources.scripts.python.state import MAX_STEPS, Frame, OutOfSteps, State
from nccl_doctor.sources.scripts.source import Source
from nccl_doctor.sources.scripts.terms import Unknown, Value, is_constant, varies
from nccl_doctor.sources.scripts.trace import MASK, Process, Start, Trace, Write

REGISTERED = (statements, flow, notebook, builtins, loaders, options)
"""Importing a module registers its handlers."""
SHORT_FUNCTION, LONG_FUNCTION = 12, 40
MAX_STEPS_IN_A_FILE = 5 * MAX_STEPS


def follow_program(trace: Trace, library: Library, start: Start, leftovers: bool = True) -> None:
    source = trace.source
    tree = library.tree(source)
    process = Process(start, dict(start.env), dict(start.env_sites), strategies=set(start.strategies))
    trace.processes.append(process)
    state = State(trace, process, library)
    top = state.frame.scope
    top.names["__name__"] = "__main__"
    in_package = os.path.isfile(os.path.join(os.path.dirname(source.path), "__init__.py"))
    state.follows_imports = bool(start.launcher) or not in_package or "__main__" in source.text
    try:
        state.block(tree.body)
    except OutOfSteps:
        for followed in trace.processes:
            followed.cut_short = True
        trace.gaps.append("Only its first part was followed: it does too much for a quick check.")
    children.split_forks(state)
    _note_plain_variables(source, tree, process)
    if leftovers:
        _follow_leftovers(state, top)


def _note_plain_variables(source: Source, tree: ast.Module, process: Process) -> None:
    """`CUDA_VISIBLE_DEVICES = "0"`, copied from a shell, makes a Python variable that nothing reads."""
    if source.text.count(MASK) != 1 or not any(word in source.text for word in ("cuda", "Trainer", "device")):
        return
    for node in tree.body:
        if isinstance(node, ast.Assign) and getattr(node.targets[0], "id", "") == MASK and process.events:
            text = ast.unparse(node.value).strip("'\"()").replace(" ", "")
            write = Write(site_of(source, node.targets[0]), name=MASK, syntax="python", in_force=False)
            write.value, write.lost = text if re.fullmatch(r"[\d,]+", text) else Unknown(), "python-variable"
            process.events.append(write)


def _follow_leftovers(state: State, top: Scope) -> None:
    source = top.source
    waiting = [function for function in state.defined if function.scope is top]
    for module in (top, *state.modules.values()):
        imports.forget_globals(module)
    state.follows_imports = False
    instances: dict[Class, dict[str, Value]] = {}
    spent, helpers = 0, _collective_helpers(waiting)
    getters = [f.call for f in waiting if f.length <= LONG_FUNCTION and "return" in f.code and names_rank(f.code)]
    state.is_beside_the_point = lambda function: _is_beside_the_point(state, function, helpers)
    # Callers first, so that a helper is seen with its arguments and together with its counterpart.
    waiting.sort(key=lambda function: source.text.count(function.call) > 1)
    # The list of definitions grows on the way, by closures that are handed on and never seen to be called.
    closures = (f for f in state.defined if f.scope is not top and f.scope.source is source and not f.owner)
    for function in chain(waiting, closures):
        if spent > MAX_STEPS_IN_A_FILE:
            break
        if function.node in state.followed or not _is_worth_following(function, helpers, getters):
            continue
        args: list[Value] = []
        if function.owner and function.binding != "staticmethod":
            if function.owner not in instances:
                instances[function.owner] = _lasting_attributes(state, top, function.owner)
            instance = Instance(function.owner, ())
            instance.attributes.update(instances[function.owner])
            args = [function.owner if function.binding == "classmethod" else instance]
        state.trace.processes.append(_follow_alone(state, top, function, args))
        spent += state.steps


def _is_beside_the_point(state: State, function: Function, helpers: list[str]) -> bool:
    """Whether a helper's own call is not worth following. A long one that matters gets its own turn."""
    if function.length <= SHORT_FUNCTION:
        return False
    if function.length > LONG_FUNCTION and len(state.active) > 1 and not state.path_varies():
        return True
    code = function.code
    if function.length <= LONG_FUNCTION and names_rank(code):
        return False
    return not (keywords.touches_job(code) or any(helper in code for helper in helpers))


def _collective_helpers(functions: list[Function]) -> list[str]:
    """How a call begins of each function that has a collective in it, or up to two calls further down."""
    helpers = [function.call for function in functions if has_collective(function.code)]
    for _ in range(2 if helpers else 0):
        helpers = [function.call for function in functions if any(call in function.code for call in helpers)]
    return [call for call in dict.fromkeys(helpers) if call != "__init__("]


def _is_worth_following(function: Function, helpers: list[str], getters: list[str]) -> bool:
    if function.name.lstrip("_").startswith("test") or (function.owner and "Test" in function.owner.name):
        return False  # Tests do wrong things on purpose.
    code = function.code
    if keywords.sets_up_job(code) or (function.name.endswith("_device") and names_rank(code)):
        return True
    if picks_device(code):  # A method may have the rank in an attribute of any name.
        around = function.scope.source.text if function.owner and "self." in code else code
        if names_rank(around) or any(getter in code for getter in getters):
            return True
    body = code.partition("\n")[2]
    communicates = has_collective(code) or any(helper in body for helper in helpers)
    if function.only_on is not True or tests_rank(code):
        return communicates or keywords.MAY_HIDE_COLLECTIVE.search(body) is not None
    return communicates and may_part_ranks(code)


def _follow_alone(state: State, top: Scope, function: Function, args: list[Value]) -> Process:
    program = state.trace.processes[0]
    process = state.process = Process(Start(), {}, {}, whole=False, framework=program.framework)
    state.frame, state.path, state.active, state.callers = Frame(top), (), [], []
    state.steps = state.vague_loops = state.import_depth = 0
    state.at_import = state.wrapper_was_called = False
    state.fan_out, state.copies = None, []
    for node in state.followed:
        state.followed[node] = 1
    try:
        calls.follow(state, function, args, {}, None)
    except OutOfSteps:
        process.cut_short = True
    return process


def _lasting_attributes(state: State, top: Scope, owner: Class) -> dict[str, Value]:
    """What the methods store about the rank. The rest may have changed by the time that a method is called."""
    instance = Instance(owner, ())
    for older in reversed(owner.lineage):
        for method in older.names.values():
            if isinstance(method, Function) and method.binding == "method" and keywords.STORES_RANK.search(method.code):
                was_followed, known = set(state.followed), len(state.trace.processes)
                _follow_alone(state, top, method, [instance])
                del state.trace.processes[known:]
                state.followed = Counter(was_followed)
    lasting = {
        name: value
        for name, value in instance.attributes.items()
        if varies(value) or getattr(value, "kind", None) or getattr(value, "framework", None)
    }
    settable = [name for older in owner.lineage for name, value in older.names.items() if is_constant(value)]
    return {**{name: frameworks.guessed(state, name) or Unknown(name) for name in settable}, **lasting}

"""Follows a Python file: as a program, and then each function that the program did not reach."""

from __future__ import annotations

import ast
import os
import re
from dataclasses import replace

from nccl_doctor.sources.scripts.python import calls, flow, notebook, statements
from nccl_doctor.sources.scripts.python.libraries import builtins, children, options
from nccl_doctor.sources.scripts.python.modules import Library, has_collective
from nccl_doctor.sources.scripts.python.objects import Class, Function, Instance, Items, Scope, Table, site_of
from nccl_doctor.sources.scripts.python.state import MAX_STEPS, Frame, OutOfSteps, State
from nccl_doctor.sources.scripts.shell import run_fragment
from nccl_doctor.sources.scripts.source import Site, Source
from nccl_doctor.sources.scripts.terms import Unknown, Value, is_constant, varies
from nccl_doctor.sources.scripts.trace import MASK, Process, Start, Trace, Write

REGISTERED = (statements, flow, notebook, builtins, options)
"""Importing a module registers its handlers."""
SHORT_FUNCTION = 12
_SETUP_WORDS = ("environ", "init_process_group", "set_device", "torch.cuda.", "get_rank(", "barrier(", "all_reduce(")
MAX_DOCUMENTED_STARTS = 3
MAX_STEPS_IN_A_FILE = 5 * MAX_STEPS
_WORTH_FOLLOWING = (
    "NCCL_",
    "CUDA_",
    "MASTER_",
    "GLOO_",
    "init_process_group",
    "spawn(",
    "Process(",
    "Pool(",
    "environ[",
)
_TELLS_RANKS_APART = re.compile(r"(?i)rank|main|master|zero|leader|primary|process_index")
_BRANCHES_ON_RANK = re.compile(r"if .{0,160}?(?:rank|RANK|main|master|_zero|leader|primary|process_index)")
_LAUNCH_WORDS = re.compile(
    r"(?:\b[A-Z_]+=\S+ +){0,8}"
    r"\b(?:torchrun|srun|mpirun|deepspeed|accelerate launch|python[\d.]* +(?:-u +)?-m +torch\.dist)"
)
_NUMBERS = {"two": 2, "three": 3, "four": 4, "six": 6, "eight": 8, "sixteen": 16}
_SEVERAL_NODES = re.compile(
    rf"(?i)\b(\d{{1,4}}|{'|'.join(_NUMBERS)})[- ](?:nodes?|machines|hosts|servers)\b"
    rf"|\bmulti-?node\b|\bnnodes[= ](\d{{1,4}})"
)
_ONE_NODE = re.compile(r"(?i)\b(?:single|one|1)[- ](?:node|machine|host|server|workstation|box)\b(?! per)")


def follow_program(trace: Trace, library: Library, start: Start, leftovers: bool = True) -> None:
    source = trace.source
    tree = library.tree(source)
    process = Process(start, dict(start.env), dict(start.env_sites))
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
    for name in re.findall(r"global +([\w, ]+)", source.text):
        top.names.update((part, Unknown(part)) for part in re.findall(r"\w+", name))
    top.names.update({name: Unknown(name) for name, value in top.names.items() if _may_be_filled(value)})
    instances: dict[Class, dict[str, Value]] = {}
    spent, helpers = 0, _collective_helpers(waiting)
    state.is_beside_the_point = lambda function: (
        function.length > SHORT_FUNCTION and not (any(word in function.code for word in (*_SETUP_WORDS, *helpers)))
    )
    # Callers first, so that a helper is seen with its arguments and together with its counterpart.
    for function in sorted(waiting, key=lambda function: source.text.count(f"{function.node.name}(") > 1):  # type: ignore[union-attr]
        if function.node in state.followed or not _is_worth_following(function, helpers) or spent > MAX_STEPS_IN_A_FILE:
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


def _may_be_filled(value: Value) -> bool:
    return (isinstance(value, Items) and not value.items) or (isinstance(value, Table) and not value.entries)


def _collective_helpers(functions: list[Function]) -> list[str]:
    """How a call begins of each function that has a collective in it."""
    return [f"{getattr(f.node, 'name', '')}(" for f in functions if has_collective(f.code)]


def _is_worth_following(function: Function, helpers: list[str]) -> bool:
    node = function.node
    if getattr(node, "name", "").lstrip("_").startswith("test"):  # Tests do wrong things on purpose.
        return False
    if function.owner and "Test" in function.owner.name:
        return False
    code = function.code
    if any(word in code for word in _WORTH_FOLLOWING):
        return True
    may_branch = function.only_on is not True or _BRANCHES_ON_RANK.search(code) is not None
    return may_branch and any(helper in code for helper in helpers)


def _follow_alone(state: State, top: Scope, function: Function, args: list[Value]) -> Process:
    process = state.process = Process(Start(), {}, {}, whole=False)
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
    """What `__init__` learns about the rank. The rest may have changed by the time that a method is called."""
    instance, initialiser = Instance(owner, ()), owner.find("__init__")
    if isinstance(initialiser, Function) and _TELLS_RANKS_APART.search(initialiser.code):
        was_followed, known = initialiser.node in state.followed, len(state.trace.processes)
        _follow_alone(state, top, initialiser, [instance])
        del state.trace.processes[known:]
        if not was_followed:
            del state.followed[initialiser.node]
    lasting = {
        name: value for name, value in instance.attributes.items() if varies(value) or getattr(value, "kind", None)
    }
    settable = [name for older in owner.lineage for name, value in older.names.items() if is_constant(value)]
    return {**{name: Unknown(name) for name in settable}, **lasting}


def documented_starts(source: Source, library: Library) -> list[Start]:
    """The launch commands in the file's docstring and comments; or else what they say about the machines."""
    body = library.tree(source).body
    is_docstring = body and isinstance(body[0], ast.Expr) and isinstance(body[0].value, ast.Constant)
    docstring_end = (body[0].end_lineno or 0) if is_docstring else 0
    header_end = docstring_end or (body[0].lineno - 1 if body else 0)
    starts: list[Start] = []
    if any(word in source.text for word in ("torchrun", "srun ", "mpirun ", "deepspeed ", " launch", "-m torch.")):
        for index, line in enumerate(source.lines):
            is_prose = index < docstring_end or line.lstrip().startswith("#")
            if is_prose and (match := _LAUNCH_WORDS.search(line)) and not source.lines[index - 1].endswith("\\"):
                starts += _read_command(source, index, match.start())
    distinct = {(start.launcher, start.nodes, start.per_node): start for start in starts}
    return list(distinct.values())[:MAX_DOCUMENTED_STARTS] or [_described_start(source, header_end)]


def _read_command(source: Source, index: int, column: int) -> list[Start]:
    lines = [source.lines[index][column:]]
    while lines[-1].rstrip().endswith("\\") and index + len(lines) < len(source.lines):
        lines.append(source.lines[index + len(lines)].lstrip("# \t"))
    command = " ".join(line.rstrip().rstrip("\\") for line in lines)
    command = re.sub(r"<[\w -]+>|\{\w+\}", "$UNKNOWN", re.split(r"`|\"\"\"|'''", command.replace("${", "$\0"))[0])
    scratch = Trace(source)
    run_fragment(scratch, command.replace("$\0", "${"), Site(source, index + 1), {}, {})
    found = [start for start in scratch.starts if start.launcher != "python" and _means(start, source, command)]
    return [replace(start, launch=None) for start in found]


def _means(start: Start, source: Source, command: str) -> bool:
    """Whether it is a command for this file. A file may have been renamed, but prose names no program."""
    name = start.program or ""
    if not name.endswith(".py"):
        return " --" in command and (start.is_module or not name.isalpha())
    sibling = os.path.join(os.path.dirname(source.path), os.path.basename(name))
    return os.path.basename(name) == os.path.basename(source.path) or not os.path.exists(sibling)


def _described_start(source: Source, header_end: int) -> Start:
    header = source.lines[:header_end]
    if any(_ONE_NODE.search(line) for line in header):
        return Start() if any(map(_SEVERAL_NODES.search, header)) else Start(nodes=1, multi_node=False)
    for number, line in enumerate(header, 1):
        if match := _SEVERAL_NODES.search(line):
            count = (match[1] or match[2] or "").lower()
            nodes = int(count) if count.isdecimal() else _NUMBERS.get(count)
            if nodes is None or nodes > 1:
                return Start(site=Site(source, number, match.start(), match.end()), nodes=nodes, multi_node=True)
    return Start()

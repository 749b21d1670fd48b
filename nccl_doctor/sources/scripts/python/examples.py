"""How a Python file is meant to be started, going by its comments and by the shell scripts beside it."""

import ast
import glob
import os
import re
from contextlib import suppress
from dataclasses import replace

from nccl_doctor.domain.frameworks import RANK_OPTIONS
from nccl_doctor.domain.idioms import LAUNCH_WORDS, NUMBER_WORDS, ONE_NODE, SEVERAL_NODES
from nccl_doctor.sources.scripts.python.modules import Library
from nccl_doctor.sources.scripts.shell import follow_script, run_fragment
from nccl_doctor.sources.scripts.source import Refusal, Site, Source, read_source
from nccl_doctor.sources.scripts.trace import Start, Trace

MAX_DOCUMENTED_STARTS = 3
MAX_NEIGHBOURS = 20


def documented_starts(source: Source, library: Library, asks_neighbours: bool) -> list[Start]:
    """The launch commands in the file's docstring and comments; or else what they say about the machines."""
    body = library.tree(source).body
    is_docstring = body and isinstance(body[0], ast.Expr) and isinstance(body[0].value, ast.Constant)
    docstring_end = (body[0].end_lineno or 0) if is_docstring else 0
    header_end = docstring_end or (body[0].lineno - 1 if body else 0)
    starts: list[Start] = []
    if any(word in source.text for word in ("torchrun", "srun ", "mpirun ", "deepspeed ", " launch", "-m torch.")):
        for index, line in enumerate(source.lines):
            is_prose = index < docstring_end or line.lstrip().startswith("#")
            if is_prose and (match := LAUNCH_WORDS.search(line)) and not source.lines[index - 1].endswith("\\"):
                starts += _read_command(source, index, match.start())
    if asks_neighbours and not starts and "parse_args" in source.text:
        starts = _neighbours_starts(source)
    distinct = {(start.launcher, start.nodes, start.per_node): start for start in starts}
    described = _described_start(source, header_end)
    examples = [replace(start, launch=None, one_node_only=described.one_node_only) for start in distinct.values()]
    return examples[:MAX_DOCUMENTED_STARTS] or [described]


def _neighbours_starts(source: Source) -> list[Start]:
    """Whether a parser is right depends on the launcher, so the shell scripts nearby are asked for it."""
    folder, name = os.path.split(source.path)
    starts: list[Start] = []
    for place in (folder, os.path.join(folder, "scripts"), os.path.join(folder, os.pardir, "scripts")):
        for path in sorted(glob.glob(os.path.join(glob.escape(place), "*.sh")))[:MAX_NEIGHBOURS]:
            with suppress(Refusal):  # It is named in its own turn, if it is among the files to check.
                if name in (script := read_source(os.path.normpath(path), "shell")).text:
                    follow_script(trace := Trace(script))
                    starts += [start for start in trace.starts if os.path.basename(start.program or "") == name]
    return [start for start in starts if start.launcher in RANK_OPTIONS or start.launcher == "torchrun"]


def _read_command(source: Source, index: int, column: int) -> list[Start]:
    lines = [source.lines[index][column:]]
    while lines[-1].rstrip().endswith("\\") and index + len(lines) < len(source.lines):
        lines.append(source.lines[index + len(lines)].lstrip("# \t"))
    command = " ".join(line.rstrip().rstrip("\\") for line in lines)
    command = re.sub(r"<[\w -]+>|\{\w+\}", "$UNKNOWN", re.split(r"`|\"\"\"|'''", command.replace("${", "$\0"))[0])
    scratch = Trace(source)
    run_fragment(scratch, command.replace("$\0", "${"), Site(source, index + 1), {}, {})
    return [start for start in scratch.starts if start.launcher != "python" and _means(start, source, command)]


def _means(start: Start, source: Source, command: str) -> bool:
    """Whether it is a command for this file. A file may have been renamed, but prose names no program."""
    name = start.program or ""
    if not name.endswith(".py"):
        return " --" in command and (start.is_module or not name.isalpha())
    sibling = os.path.join(os.path.dirname(source.path), os.path.basename(name))
    return os.path.basename(name) == os.path.basename(source.path) or not os.path.exists(sibling)


def _described_start(source: Source, header_end: int) -> Start:
    header = source.lines[:header_end]
    if any(ONE_NODE.search(line) for line in header):
        return (
            Start() if any(map(SEVERAL_NODES.search, header)) else Start(nodes=1, multi_node=False, one_node_only=True)
        )
    for number, line in enumerate(header, 1):
        if match := SEVERAL_NODES.search(line):
            count = (match[1] or match[2] or "").lower()
            nodes = int(count) if count.isdecimal() else NUMBER_WORDS.get(count)
            if nodes is None or nodes > 1:
                return Start(site=Site(source, number, match.start(), match.end()), nodes=nodes, multi_node=True)
    return Start()

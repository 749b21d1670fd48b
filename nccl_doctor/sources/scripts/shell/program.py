"""Follows a whole script, or a command that stands in Python or a notebook."""

import re

from tree_sitter import Node

from nccl_doctor.sources.scripts.python.objects import frozen
from nccl_doctor.sources.scripts.shell import slurm
from nccl_doctor.sources.scripts.shell.commands import Run, settle
from nccl_doctor.sources.scripts.shell.interpreter import MAX_COMMANDS, Shell, TooLong
from nccl_doctor.sources.scripts.shell.text import Atlas, Text, join, made
from nccl_doctor.sources.scripts.shell.words import Code, Variable
from nccl_doctor.sources.scripts.source import Refusal, Site
from nccl_doctor.sources.scripts.terms import UNSET, Term, Value, is_op
from nccl_doctor.sources.scripts.trace import MASK, Trace


def _allocate(shell: Shell, script: Text) -> None:
    """What Slurm tells a batch script."""
    run = shell.run
    run.header = slurm.read_header(script)
    if run.header:
        tasks = shell.tasks = slurm.slurm_tasks(run.atlas, run.header, None)
        counts = {
            **dict.fromkeys(("SLURM_NNODES", "SLURM_JOB_NUM_NODES"), tasks.nodes and tasks.nodes.number),
            **dict.fromkeys(("SLURM_NTASKS", "SLURM_NPROCS"), tasks.total),
            **dict.fromkeys(("SLURM_GPUS_ON_NODE",), tasks.gpus_per_node and tasks.gpus_per_node.number),
            "SLURM_NTASKS_PER_NODE": tasks.per_node and tasks.per_node.number,
        }
        shell.variables.update({name: Variable((made(str(n)),), True) for name, n in counts.items() if n})
        if "gpu" in " ".join(f"{name} {text.chars}" for name, text in run.header.values.items()):
            shell.variables[MASK] = Variable((), True)
    if re.search(r"(?m)^[^#\n]*\bsrun\b", script.chars) or run.header:
        for name in ("SLURM_PROCID", "SLURM_NODEID", "SLURM_LOCALID"):
            shell.variables[name] = Variable((run.atlas.text(Term("batch", (name, "0"))),), True)
    run.spreads_by_hand = (
        re.search(r"(?m)^[^#\n]*(?:\b(?:ssh|pdsh|clush)\b|srun\b.*(?:\$0|&$))", script.chars) is not None
    )


def _finish(shell: Shell, is_fragment: bool) -> None:
    try:
        shell.statement(shell.code.tree.root_node)
    except TooLong:
        shell.run.trace.gaps.append(f"Only its first {MAX_COMMANDS:,} commands were followed.")
        shell.run.promises.clear()
    settle(shell.run, is_fragment)


def follow_script(trace: Trace) -> None:
    atlas = Atlas(Site(trace.source, 1))
    script = atlas.file(trace.source)
    shell = Shell(atlas, Code(script), names_read=trace.names_read, run=Run(trace, atlas))
    if (line := _first_error(shell.code.tree.root_node)) is not None:
        raise Refusal(f"It does not parse as a shell script (line {line}).")
    _allocate(shell, script)
    _finish(shell, is_fragment=False)


def _first_error(node: Node) -> int | None:
    if not node.has_error:
        return None
    while node.type != "ERROR" and (inner := next((child for child in node.children if child.has_error), None)):
        node = inner
    return node.start_point[0] + 1


def run_fragment(
    trace: Trace, command: Value, site: Site, env: dict[str, Value], sites: dict[str, Site]
) -> bool | None:
    """A command from Python or a notebook. Tells whether it starts a job; None if that is unclear."""
    if not (isinstance(command, str | list) or is_op(command, "concat")):
        return None
    atlas, known = Atlas(site), len(trace.starts)
    if isinstance(command, list):
        quoted = (atlas.fragment(frozen(word), site).without("'") for word in command)
        text = join((made("'") + word + made("'") for word in quoted), " ")
    else:
        text = atlas.fragment(command, site)
    values = {name: atlas.fragment(value, sites.get(name, site)) for name, value in env.items() if value is not UNSET}
    variables = {name: Variable((value,), True) for name, value in values.items()}
    shell = Shell(atlas, Code(text), variables, [], trace.names_read, run=Run(trace, atlas))
    if shell.code.tree.root_node.has_error:
        return None
    _finish(shell, is_fragment=True)
    for write in trace.shell_writes:
        if write.lost == "subshell" and write.job_site is None and trace.starts[known:]:
            write.job_site = trace.starts[known].site
    return shell.run.started_job or (None if shell.run.ran_unknown else False)

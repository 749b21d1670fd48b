"""What `#SBATCH` lines and the options of srun and mpirun ask for."""

import re

from nccl_doctor.domain import launch_options
from nccl_doctor.records import read_only
from nccl_doctor.sources.scripts.shell.options import Options, read_options
from nccl_doctor.sources.scripts.shell.text import Atlas, Text


@read_only
class Count:
    number: int
    text: Text
    """Where it is asked for."""


@read_only
class Tasks:
    """The copies of a command that run."""

    by: str | None = None
    nodes: Count | None = None
    per_node: Count | None = None
    gpus_per_node: Count | None = None
    gpus_per_task: Count | None = None
    binds_gpus: bool = False
    whole_job: bool = True
    """False if other commands may start more of the job's processes."""

    @property
    def total(self) -> int | None:
        return self.nodes.number * self.per_node.number if self.nodes and self.per_node else None

    @property
    def gpus(self) -> Count | None:
        """What one task sees."""
        return self.gpus_per_task or self.gpus_per_node


def read_header(script: Text) -> Options | None:
    """sbatch reads directives until the first command."""
    header: Options | None = None
    for match in re.finditer(r"(?m)^(?:#SBATCH[ \t]+([^#\n]*)|[ \t]*[^#\s])", script.chars):
        if match[1] is None:
            break
        words = [word.without("[\"']") for word in script[match.start(1) : match.end(1)].split(r"\s+") if word.chars]
        header = header or Options()
        header.values.update(read_srun(words).values)
    return header


def read_srun(words: list[Text]) -> Options:
    return read_options(words, launch_options.SRUN_SWITCHES, launch_options.SRUN_LETTERS)


def _count(atlas: Atlas, text: Text | None) -> Count | None:
    number = atlas.number(text)
    return Count(number, text) if text and number else None


def _gpus(atlas: Atlas, text: Text | None, in_gres: bool = False) -> Count | None:
    """`4`, `a100:4`, or as a generic resource `gpu:a100:4`."""
    if text is None or "," in text.chars or (in_gres and not text.chars.startswith("gpu")):
        return None
    return _count(atlas, text.split(":")[-1])


def _share(total: Count | None, nodes: Count | None) -> Count | None:
    return Count(-(-total.number // nodes.number), total.text) if total and nodes else None


def slurm_tasks(atlas: Atlas, header: Options | None, step: Options | None) -> Tasks:
    """Without a `step`, the allocation."""
    given = step or Options()
    asked = Options({**(header.values if header else {}), **given.values})
    nodes, total = _count(atlas, asked.get("nodes")), _count(atlas, asked.get("ntasks"))
    if nodes and total and total.number < nodes.number:
        nodes = total
    per_node_names = ("ntasks-per-node", "tasks-per-node")
    if given.get(*per_node_names) or (asked.get(*per_node_names) and not given.get("ntasks")):
        per_node = _count(atlas, asked.get(*per_node_names))
        if per_node and (share := _share(total, nodes)) and share.number < per_node.number:
            per_node = share  # Beside --ntasks, the other is only a limit.
    elif asked.get("ntasks"):
        per_node = total if total and total.number == 1 else _share(total, nodes)
    else:
        per_node = Count(1, Text()) if header and not asked.get("ntasks-per-gpu") else None
    gpus = _gpus(atlas, asked.get("gpus-per-node")) or _gpus(atlas, asked.get("gres"), in_gres=True)
    gpus = gpus or _share(_gpus(atlas, asked.get("gpus")), nodes)
    per_task = _gpus(atlas, asked.get("gpus-per-task"))
    if per_task and per_node and not gpus:
        gpus = Count(per_task.number * per_node.number, per_task.text)
    if step is None or asked.get("gpu-bind", "gres-flags"):
        per_task = None
    if not given.complete:
        return Tasks("srun", whole_job=False)
    binds = asked.word("gpu-bind") not in ("", "none") or bool(asked.get("ntasks-per-gpu"))
    is_part = given.get("nodelist", "relative") or (given.get("nodes", "ntasks") and nodes and nodes.number == 1)
    return Tasks("srun" if step else "sbatch", nodes, per_node, gpus, per_task, binds, not is_part)


def mpi_tasks(atlas: Atlas, options: Options, allocation: Tasks) -> Tasks:
    total, hosts = _count(atlas, options.get("np", "n", "c", "num-proc")), options.get("H", "host", "hosts")
    nodes = allocation.nodes
    if hosts:
        names = {name.partition(":")[0] for name in hosts.chars.split(",")}
        nodes = Count(len(names), hosts) if hosts.is_plain else None
    elif options.get("hostfile", "machinefile", "f") or not options.complete:
        nodes = None
    elif allocation.by is None:
        nodes = Count(1, Text())
    per_node = _count(atlas, options.get("npernode", "N", "ppn")) or _share(total, nodes)
    return Tasks("mpirun", nodes, per_node, allocation.gpus_per_node)

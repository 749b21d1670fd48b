"""The variables through which launchers tell a process its place in the job, and Slurm's notations."""

import itertools
import re
from collections.abc import Iterator, Mapping
from typing import Literal

DEFAULT_PORT = 29500
MAX_HOSTS = 16384
_RESERVED_SLURM_STEPS = 0xFFFFFFF0

Quantity = Literal["rank", "world_size", "local_rank", "node_rank", "nproc", "nnodes"]

# Of two variables for one quantity, the earlier wins.
TORCHRUN: dict[str, Quantity] = {
    "RANK": "rank",
    "WORLD_SIZE": "world_size",
    "LOCAL_RANK": "local_rank",
    "GROUP_RANK": "node_rank",
    "LOCAL_WORLD_SIZE": "nproc",
    "GROUP_WORLD_SIZE": "nnodes",
}
DEEPSPEED: dict[str, Quantity] = {"CROSS_RANK": "node_rank", "LOCAL_SIZE": "nproc", "CROSS_SIZE": "nnodes"}
KUBEFLOW: dict[str, Quantity] = {
    "NODE_RANK": "node_rank",
    "PET_NODE_RANK": "node_rank",
    "PET_NPROC_PER_NODE": "nproc",
    "PET_NNODES": "nnodes",
}
MPIRUN: dict[str, Quantity] = {
    **dict.fromkeys(("OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK", "PMI_RANK"), "rank"),
    **dict.fromkeys(("OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE", "PMI_SIZE"), "world_size"),
    **dict.fromkeys(("OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID"), "local_rank"),
    **dict.fromkeys(("OMPI_COMM_WORLD_LOCAL_SIZE", "MV2_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS"), "nproc"),
}
SBATCH: dict[str, Quantity] = {"SLURM_JOB_NUM_NODES": "nnodes", "SLURM_NNODES": "nnodes"}
SRUN: dict[str, Quantity] = {
    "SLURM_PROCID": "rank",
    **dict.fromkeys(("SLURM_STEP_NUM_TASKS", "SLURM_NTASKS", "SLURM_NPROCS"), "world_size"),
    "SLURM_LOCALID": "local_rank",
    "SLURM_NODEID": "node_rank",
    "SLURM_NTASKS_PER_NODE": "nproc",
    "SLURM_STEP_NUM_NODES": "nnodes",
    **SBATCH,
}
ATTEMPT_VARIABLES = {
    "torchrun": ("TORCHELASTIC_RUN_ID", "TORCHELASTIC_RESTART_COUNT"),
    "srun": ("SLURM_JOB_ID", "SLURM_STEP_ID"),
    "mpirun": ("PMIX_NAMESPACE", "PMI_JOBID"),
}
"""By launcher, the variables that are equal in the ranks of one attempt of one job, and tell it from others."""


def find_launcher(environ: Mapping[str, str]) -> str | None:
    """Name the innermost launcher. torchrun comes first, because under srun Slurm counts torchruns and not ranks."""
    if "TORCHELASTIC_RUN_ID" in environ:
        return "torchrun"
    if "CROSS_RANK" in environ and "RANK" in environ:
        return "deepspeed"
    if any(name in environ for name in ("RANK", "LOCAL_RANK", "LOCAL_WORLD_SIZE")):
        return "manual"
    if any(name in environ for name in ("OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK", "MPI_LOCALRANKID")):
        return "mpirun"
    if "SLURM_PROCID" in environ:
        # A batch shell has SLURM_PROCID=0 without being a task; it has no step, or one with a reserved number.
        step = integer(environ.get("SLURM_STEP_ID", environ.get("SLURM_STEPID")))
        is_task = environ["SLURM_PROCID"] != "0" if step is None else 0 <= step < _RESERVED_SLURM_STEPS
        if is_task:
            return "srun"
    if any(name in environ for name in ("SLURM_JOB_ID", *SBATCH)):
        return "sbatch"
    return "manual" if "WORLD_SIZE" in environ else None


def is_manifest(text: str) -> bool:
    """Whether YAML text is a Kubernetes workload or a Compose file that has to do with GPUs."""
    is_workload = re.search(r"(?m)^(?:kind: *\W?(?:Pod|\w*Job|Deployment|StatefulSet)\b|services:)", text)
    return bool(is_workload and re.search(r"nvidia|gpu|NCCL_|CUDA_|torchrun|PyTorchJob|TrainJob", text))


def variables_of(launcher: str | None) -> dict[str, Quantity]:
    return {"mpirun": MPIRUN, "srun": SRUN, "sbatch": SBATCH}.get(launcher or "", TORCHRUN | DEEPSPEED | KUBEFLOW)


def integer(value: str | None) -> int | None:
    """Read a launcher's number as torch does."""
    return int(value) if value and re.fullmatch(r"\s*[+-]?[0-9]{1,18}\s*", value) else None


def tasks_per_node(layout: str) -> list[int]:
    """Expand Slurm's `8(x2),4` to `[8, 8, 4]`."""
    runs = re.findall(r"([0-9]{1,9})(?:\(x([0-9]{1,9})\))?", layout)
    counts = (int(tasks) for tasks, repeats in runs for _ in range(int(repeats or 1)))
    return list(itertools.islice(counts, MAX_HOSTS))


def expand_hosts(hostlist: str) -> list[str]:
    """Expand Slurm's `gpu[01-03,07],login`."""
    entries = re.findall(r"(?:[^,\[]|\[[^\]]*\])+", hostlist)
    return list(itertools.islice((name for entry in entries for name in _expand(entry)), MAX_HOSTS))


def _expand(entry: str) -> Iterator[str]:
    found = re.match(r"([^\[]*)\[([0-9,-]{1,100000})\](.*)", entry)
    if not found:
        yield entry
        return
    for first, last in re.findall(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", found[2]):
        for number in range(int(first), int(last or first) + 1):
            yield from (f"{found[1]}{number:0{len(first)}d}{rest}" for rest in _expand(found[3]))


def is_loopback(host: object) -> bool:
    """Whether the address leads every machine to itself."""
    if not isinstance(host, str):
        return False
    return host.lower() in ("localhost", "::1", "[::1]", "0.0.0.0") or host.startswith("127.")

"""The intended job: what the launcher's variables and the command line say about it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace

from nccl_doctor.facts.machine import Holder, Launch, Lookup
from nccl_doctor.sources.machine.system import System, text

DEFAULT_PORT = 29500
_LISTENING = "0A"
_NUMBERS = ("rank", "world_size", "local_rank", "node_rank", "nproc", "nnodes")
# For each number, the variables that state it. torchrun comes first: under srun, Slurm counts launchers.
_TORCH = (
    ("RANK",),
    ("WORLD_SIZE",),
    ("LOCAL_RANK",),
    ("GROUP_RANK", "CROSS_RANK", "NODE_RANK", "PET_NODE_RANK"),
    ("LOCAL_WORLD_SIZE", "LOCAL_SIZE", "PET_NPROC_PER_NODE"),
    ("GROUP_WORLD_SIZE", "CROSS_SIZE", "PET_NNODES"),
)
_MPI = (
    ("OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK", "PMI_RANK"),
    ("OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE", "PMI_SIZE"),
    ("OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID"),
    (),
    ("OMPI_COMM_WORLD_LOCAL_SIZE", "MV2_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS"),
    (),
)
_SRUN = (
    ("SLURM_PROCID",),
    ("SLURM_STEP_NUM_TASKS", "SLURM_NTASKS"),
    ("SLURM_LOCALID",),
    ("SLURM_NODEID",),
    (),
    ("SLURM_STEP_NUM_NODES", "SLURM_JOB_NUM_NODES", "SLURM_NNODES"),
)
_SBATCH = ((), (), (), (), (), ("SLURM_JOB_NUM_NODES", "SLURM_NNODES"))


def read_launch(environ: Mapping[str, str], nproc: int | None = None, nnodes: int | None = None) -> Launch:
    """Pure. `nproc` and `nnodes` come from the command line, and win over the variables."""
    launcher = _launcher(environ)
    table = {"mpirun": _MPI, "srun": _SRUN, "sbatch": _SBATCH}.get(launcher or "", _TORCH)
    numbers: dict[str, int] = {}
    sources: dict[str, str] = {}

    def state(field: str, value: int | None, source: str) -> None:
        if value is not None and field not in numbers:
            numbers[field], sources[field] = value, source

    state("nproc", nproc, f"--nproc {nproc}")
    state("nnodes", nnodes, f"--nnodes {nnodes}")
    for field, names in zip(_NUMBERS, table, strict=True):
        for name in names:
            state(field, _integer(environ.get(name)), f"{name}={environ.get(name)}")
    if launcher == "srun":
        name = "SLURM_STEP_TASKS_PER_NODE" if "SLURM_STEP_TASKS_PER_NODE" in environ else "SLURM_TASKS_PER_NODE"
        state("nproc", _tasks_on(environ.get(name, ""), numbers.get("node_rank", 0)), f"{name}={environ.get(name)}")
    world, local = numbers.get("world_size", 0), numbers.get("nproc", 0)
    if 0 < local <= world and nproc is None:
        state("nnodes", -(-world // local), f"{sources['world_size']} with {sources['nproc']}")
    if nnodes == 1 and world > 0:
        state("nproc", world, f"{sources['world_size']} with --nnodes 1")
    if launcher == "manual":
        state("nnodes", _integer(environ.get("SLURM_NNODES")), f"SLURM_NNODES={environ.get('SLURM_NNODES')}")
    host = environ.get("MASTER_ADDR")
    return Launch(
        launcher,
        numbers.get("rank"),
        numbers.get("world_size"),
        numbers.get("local_rank"),
        numbers.get("node_rank"),
        numbers.get("nproc"),
        numbers.get("nnodes"),
        sources,
        Lookup(host) if host else None,
        _integer(environ["MASTER_PORT"]) if environ.get("MASTER_PORT") else DEFAULT_PORT,
        # Inside a worker, the launcher is up and serves the port.
        job_is_running=launcher in ("torchrun", "deepspeed"),
    )


def check_port(system: System, launch: Launch) -> Launch:
    """Whether the port is taken on this machine, and by whom."""
    if launch.port is None or not 0 < launch.port < 1 << 16 or launch.job_is_running:
        return launch
    taken = system.port_taken(launch.port)
    return replace(launch, port_taken=taken, port_holder=_listener(system, launch.port) if taken else None)


def _listener(system: System, port: int) -> Holder | None:
    for table in ("/proc/net/tcp", "/proc/net/tcp6"):
        for line in (system.read(table) or "").splitlines()[1:]:
            columns = line.split()
            listens = len(columns) > 9 and columns[1].endswith(f":{port:04X}") and columns[3] == _LISTENING
            if listens and (pid := system.socket_owner(columns[9])):
                return Holder(pid, text(system, f"/proc/{pid}/comm"))
    return None


def _launcher(environ: Mapping[str, str]) -> str | None:
    if "TORCHELASTIC_RUN_ID" in environ:
        return "torchrun"
    if "CROSS_RANK" in environ and "RANK" in environ:
        return "deepspeed"
    if any(name in environ for name in ("RANK", "LOCAL_RANK", "LOCAL_WORLD_SIZE")):
        return "manual"
    if "OMPI_COMM_WORLD_RANK" in environ or "MV2_COMM_WORLD_RANK" in environ or "MPI_LOCALRANKID" in environ:
        return "mpirun"
    # A batch shell has SLURM_PROCID=0 without being a task; it has no step, or one with a reserved number.
    if "SLURM_PROCID" in environ and 0 <= _step(environ) < 0xFFFFFFF0:
        return "srun"
    if "SLURM_JOB_ID" in environ or "SLURM_NNODES" in environ or "SLURM_JOB_NUM_NODES" in environ:
        return "sbatch"
    return "manual" if "WORLD_SIZE" in environ else None


def _step(environ: Mapping[str, str]) -> int:
    step = _integer(environ.get("SLURM_STEP_ID", environ.get("SLURM_STEPID")))
    return step if step is not None else 0 if environ["SLURM_PROCID"] != "0" else -1


def _integer(value: str | None) -> int | None:
    return int(value) if value and re.fullmatch(r"\s*[+-]?[0-9]{1,18}\s*", value) else None


def _tasks_on(layout: str, node: int) -> int | None:
    """`8(x2),4` means 8 tasks on each of two nodes, and 4 on the third."""
    for tasks, repeats in re.findall(r"([0-9]{1,9})(?:\(x([0-9]{1,9})\))?", layout):
        node -= int(repeats or 1)
        if node < 0:
            return int(tasks)
    return None

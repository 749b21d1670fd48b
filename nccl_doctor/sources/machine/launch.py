"""The intended job: what the launcher's variables and the command line say about it."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from nccl_doctor.domain.launchers import DEFAULT_PORT, find_launcher, integer, tasks_per_node, variables_of
from nccl_doctor.facts.machine import Holder, Launch, Lookup
from nccl_doctor.sources.machine.system import System, listeners, text


def read_launch(environ: Mapping[str, str], nproc: int | None = None, nnodes: int | None = None) -> Launch:
    """Work out the job's shape. `nproc` and `nnodes` come from the command line, and win over the variables."""
    launcher = find_launcher(environ)
    numbers: dict[str, Any] = {}
    sources: dict[str, str] = {}

    def state(field: str, value: int | None, source: str) -> None:
        if value is not None and field not in numbers:
            numbers[field], sources[field] = value, source

    state("nproc", nproc, f"--nproc {nproc}")
    state("nnodes", nnodes, f"--nnodes {nnodes}")
    if launcher == "srun":
        name = "SLURM_STEP_TASKS_PER_NODE" if "SLURM_STEP_TASKS_PER_NODE" in environ else "SLURM_TASKS_PER_NODE"
        tasks = dict(enumerate(tasks_per_node(environ.get(name, ""))))
        state("nproc", tasks.get(integer(environ.get("SLURM_NODEID")) or 0), f"{name}={environ.get(name)}")
    for name, field in variables_of(launcher).items():
        state(field, integer(environ.get(name)), f"{name}={environ.get(name)}")
    world, local = numbers.get("world_size", 0), numbers.get("nproc", 0)
    if 0 < local <= world and nproc is None:
        state("nnodes", math.ceil(world / local), f"{sources['world_size']} with {sources['nproc']}")
    if nnodes == 1 and world > 0:
        state("nproc", world, f"{sources['world_size']} with --nnodes 1")
    if launcher == "manual":
        state("nnodes", integer(environ.get("SLURM_NNODES")), f"SLURM_NNODES={environ.get('SLURM_NNODES')}")
    return Launch(
        launcher,
        **numbers,
        sources=sources,
        master=Lookup(environ["MASTER_ADDR"]) if environ.get("MASTER_ADDR") else None,
        port=integer(environ["MASTER_PORT"]) if environ.get("MASTER_PORT") else DEFAULT_PORT,
        job_is_running=launcher in ("torchrun", "deepspeed"),  # Inside a worker, the launcher serves the port.
    )


def check_port(system: System, launch: Launch) -> Launch:
    """Add whether the port is taken on this machine, and by whom."""
    if launch.port is None or not 0 < launch.port < 1 << 16 or launch.job_is_running:
        return launch
    taken = system.port_taken(launch.port)
    pid = next(filter(None, map(system.socket_owner, listeners(system, launch.port))), None) if taken else None
    holder = Holder(pid, text(system, f"/proc/{pid}/comm")) if pid else None
    return replace(launch, port_taken=taken, port_holder=holder)

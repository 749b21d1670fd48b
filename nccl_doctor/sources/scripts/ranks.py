"""The variables through which launchers tell a process who it is."""

from __future__ import annotations

from nccl_doctor.sources.scripts.terms import LOCAL, NODE, NODES, PER_NODE, RANK, WORLD, Term

TORCHRUN_VARIABLES = {
    "RANK": RANK,
    "LOCAL_RANK": LOCAL,
    "WORLD_SIZE": WORLD,
    "LOCAL_WORLD_SIZE": PER_NODE,
    "GROUP_RANK": NODE,
}
SRUN_VARIABLES = {
    "SLURM_PROCID": RANK,
    "SLURM_LOCALID": LOCAL,
    "SLURM_NODEID": NODE,
    "SLURM_NTASKS": WORLD,
    "SLURM_NPROCS": WORLD,
    "SLURM_NTASKS_PER_NODE": PER_NODE,
    "SLURM_NNODES": NODES,
    "SLURM_JOB_NUM_NODES": NODES,
}
MPIRUN_VARIABLES = {
    **{f"{mpi}_COMM_WORLD_RANK": RANK for mpi in ("OMPI", "MV2")},
    **{f"{mpi}_COMM_WORLD_LOCAL_RANK": LOCAL for mpi in ("OMPI", "MV2")},
    **{f"{mpi}_COMM_WORLD_SIZE": WORLD for mpi in ("OMPI", "MV2")},
    **{f"{mpi}_COMM_WORLD_LOCAL_SIZE": PER_NODE for mpi in ("OMPI", "MV2")},
    "PMI_RANK": RANK,
    "PMI_SIZE": WORLD,
    "MPI_LOCALRANKID": LOCAL,
}
RANK_VARIABLES: dict[str, Term] = {**TORCHRUN_VARIABLES, **SRUN_VARIABLES, **MPIRUN_VARIABLES}


def is_loopback(host: object) -> bool:
    """Whether the address leads every machine to itself."""
    if not isinstance(host, str):
        return False
    return host.lower() in ("localhost", "::1", "[::1]", "0.0.0.0") or host.startswith("127.")

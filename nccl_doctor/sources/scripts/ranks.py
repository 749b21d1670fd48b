"""The variables through which launchers tell a process who it is."""

from nccl_doctor.domain import launchers
from nccl_doctor.sources.scripts.terms import LOCAL, NODE, NODES, PER_NODE, RANK, WORLD, Term

_TERMS = {"rank": RANK, "world_size": WORLD, "local_rank": LOCAL, "node_rank": NODE, "nproc": PER_NODE, "nnodes": NODES}
TORCHRUN_VARIABLES = {name: _TERMS[quantity] for name, quantity in launchers.TORCHRUN.items()}
SRUN_VARIABLES = {name: _TERMS[quantity] for name, quantity in launchers.SRUN.items()}
MPIRUN_VARIABLES = {name: _TERMS[quantity] for name, quantity in launchers.MPIRUN.items()}
RANK_VARIABLES: dict[str, Term] = {**TORCHRUN_VARIABLES, **SRUN_VARIABLES, **MPIRUN_VARIABLES}

"""Who this doctor is among those of a job, and where they meet. Read from the launcher's variables; no I/O."""

from __future__ import annotations

import itertools
import re
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from nccl_doctor.domain.launchers import DEFAULT_PORT
from nccl_doctor.errors import DoctorError
from nccl_doctor.sources.machine.launch import read_launch

MOST_MEMBERS = 16384
_JOB_PORTS = range(20000, 28000)  # Below the ports that Linux hands out by itself.
_JOB_VARIABLES = {
    "torchrun": ("TORCHELASTIC_RUN_ID", "TORCHELASTIC_RESTART_COUNT"),
    "srun": ("SLURM_JOB_ID", "SLURM_STEP_ID"),
    "mpirun": ("PMIX_NAMESPACE", "PMI_JOBID"),
}


@dataclass(frozen=True)
class Invitation:
    launcher: str
    member: int
    expected: int
    host: str
    port: int
    local_rank: int = 0
    job: str = ""
    """Keeps the keys of one attempt of one job apart from those of others."""
    torch_store: bool = False
    """torchrun serves the port."""
    all_local: bool = False
    addresses: tuple[str, ...] = ()
    """The master's, if the launcher gave addresses and no name."""
    planned_hosts: tuple[str, ...] = ()
    """The host of each member, where the launcher tells."""


def split_master(text: str) -> tuple[str, int]:
    found = re.fullmatch(r"(?:\[([0-9A-Fa-f:.]+)\]|([\w.-]{1,253}))(?::([0-9]{1,5}))?", text, re.ASCII)
    if not found or not 0 < int(found[3] or DEFAULT_PORT) < 1 << 16:
        raise DoctorError(f"--master {text} is not HOST:PORT, such as node0:29500 or [fd00::1]:29500.")
    return found[1] or found[2], int(found[3] or DEFAULT_PORT)


def by_hand(master: str, nnodes: int, node_rank: int) -> Invitation:
    if node_rank >= nnodes:
        raise DoctorError(f"--node-rank counts from 0, so with --nnodes {nnodes} it is {nnodes - 1} at most.")
    return Invitation("manual", node_rank, nnodes, *split_master(master))


def from_launcher(environ: Mapping[str, str], master: str | None = None) -> Invitation:
    launch = read_launch(environ)
    if launch.rank is None or launch.world_size is None:
        raise DoctorError(
            "--join needs a launcher (torchrun --no-python, srun or mpirun), or RANK and WORLD_SIZE. "
            "Without one, use --master HOST:PORT --nnodes N --node-rank R on each host."
        )
    if not 0 <= launch.rank < launch.world_size <= MOST_MEMBERS:
        raise DoctorError(f"The probe cannot join as {launch.sources['rank']} of {launch.sources['world_size']}.")
    launcher = launch.launcher if launch.launcher in _JOB_VARIABLES else "environment"
    job = "-".join(environ.get(name, "") for name in _JOB_VARIABLES.get(launcher or "", ()))
    nodes = list(expand_hosts(environ.get("SLURM_STEP_NODELIST") or environ.get("SLURM_JOB_NODELIST", "")))
    all_local = launch.nnodes == 1
    addresses: tuple[str, ...] = ()
    port = launch.port
    if launcher in ("srun", "mpirun") and not environ.get("MASTER_PORT"):
        port = _JOB_PORTS[zlib.crc32(job.encode(errors="replace")) % len(_JOB_PORTS)]
    if master:
        host, port = split_master(master)
    elif launch.master:
        host = launch.master.host
    elif all_local:
        host = "127.0.0.1"
    elif launcher == "mpirun" and (addresses := _mpirun_addresses(environ)):
        host = addresses[0]
    elif nodes:
        host = nodes[0]
    else:
        raise DoctorError("The launcher does not tell where rank 0 runs. Add --master HOST:PORT, with that host.")
    if port is None or not 0 < port < 1 << 16:
        raise DoctorError(f"MASTER_PORT={environ.get('MASTER_PORT')} is not a port number.")
    return Invitation(
        launcher or "environment",
        launch.rank,
        launch.world_size,
        host,
        port,
        launch.local_rank or 0,
        job,
        torch_store=environ.get("TORCHELASTIC_USE_AGENT_STORE") == "True" and port == launch.port,
        all_local=all_local,
        addresses=addresses,
        planned_hosts=_planned(nodes, environ, launch.world_size) if launcher == "srun" else (),
    )


def expand_hosts(hostlist: str) -> Iterator[str]:
    """Slurm's `gpu[01-03,07],login`."""
    entries = re.findall(r"(?:[^,\[]|\[[^\]]*\])+", hostlist)
    names = (name for entry in entries for name in _expand(entry))
    return itertools.islice(names, MOST_MEMBERS)


def _expand(entry: str) -> Iterator[str]:
    found = re.match(r"([^\[]*)\[([0-9,-]{1,100000})\](.*)", entry)
    if not found:
        yield entry
        return
    for first, last in re.findall(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", found[2]):
        for number in range(int(first), int(last or first) + 1):
            yield from (f"{found[1]}{number:0{len(first)}d}{rest}" for rest in _expand(found[3]))


def _planned(nodes: list[str], environ: Mapping[str, str], members: int) -> tuple[str, ...]:
    """Only for Slurm's usual layout, which fills one node after the other."""
    layout = re.findall(r"([0-9]{1,4})(?:\(x([0-9]{1,5})\))?", environ.get("SLURM_STEP_TASKS_PER_NODE", ""))
    counts = [int(tasks) for tasks, repeats in layout for _ in range(int(repeats or 1))]
    in_blocks = environ.get("SLURM_DISTRIBUTION", "block").startswith("block") or set(counts) == {1}
    if not in_blocks or sum(counts) != members or len(counts) != len(nodes):
        return ()
    return tuple(node for node, count in zip(nodes, counts, strict=True) for _ in range(count))


def _mpirun_addresses(environ: Mapping[str, str]) -> tuple[str, ...]:
    """Open MPI 4 tells the addresses of the host where mpirun runs, which is usually rank 0's."""
    found = re.search(r"tcp://([0-9.,]+):", environ.get("OMPI_MCA_orte_hnp_uri", ""))
    return tuple(found[1].split(",")) if found else ()

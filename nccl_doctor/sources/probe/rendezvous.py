"""Where the doctors of one job find each other, by the launcher's variables, and connecting to the store there."""

import contextlib
import errno
import ipaddress
import os
import re
import sys
import time
import zlib
from collections.abc import Mapping

from nccl_doctor.domain.launchers import ATTEMPT_VARIABLES, DEFAULT_PORT, expand_hosts, tasks_per_node
from nccl_doctor.errors import DoctorError
from nccl_doctor.facts.machine import Machine
from nccl_doctor.facts.probe import Rendezvous, RendezvousProblem
from nccl_doctor.records import read_only
from nccl_doctor.sources.machine.children import start_payload
from nccl_doctor.sources.machine.launch import read_launch
from nccl_doctor.sources.probe.store import Store, StoreServer, WrongServer

MAX_MEMBERS = 16384
ATTEMPT_SECONDS = 3.0
_RESOLVING_SECONDS = 10.0
_JOB_PORTS = range(20000, 28000)  # Below the ports that Linux hands out by itself.


class RendezvousError(Exception):
    def __init__(self, problem: RendezvousProblem, error: str) -> None:
        super().__init__(error)
        self.problem = problem


@read_only
class JoinPlan:
    """What a doctor knows beforehand."""

    rendezvous: Rendezvous
    """It has addresses only if the launcher gave those and no name."""
    local_rank: int = 0
    job: str = ""
    """Keeps the keys of one attempt of one job apart from those of others."""
    torch_store: bool = False
    """torchrun serves the port."""
    all_local: bool = False
    planned_hosts: tuple[str, ...] = ()
    """The host of each member, where the launcher tells."""


def split_master(text: str) -> tuple[str, int]:
    found = re.fullmatch(r"(?:\[([0-9A-Fa-f:.]+)\]|([\w.-]{1,253}))(?::([0-9]{1,5}))?", text, re.ASCII)
    if not found or not 0 < int(found[3] or DEFAULT_PORT) < 1 << 16:
        raise DoctorError(f"--master {text} is not HOST:PORT, such as node0:29500 or [fd00::1]:29500.")
    return found[1] or found[2], int(found[3] or DEFAULT_PORT)


def by_hand(master: str, nnodes: int, node_rank: int) -> JoinPlan:
    if nnodes > MAX_MEMBERS:
        raise DoctorError(f"--nnodes is {MAX_MEMBERS} at most.")
    if node_rank >= nnodes:
        raise DoctorError(f"--node-rank counts from 0, so with --nnodes {nnodes} it is {nnodes - 1} at most.")
    return JoinPlan(Rendezvous("manual", *split_master(master), member=node_rank, expected=nnodes))


def from_launcher(environ: Mapping[str, str], master: str | None = None) -> JoinPlan:
    launch = read_launch(environ)
    if launch.rank is None or launch.world_size is None:
        raise DoctorError(
            "--join needs a launcher (torchrun --no-python, srun or mpirun), or RANK and WORLD_SIZE. "
            "Without one, use --master HOST:PORT --nnodes N --node-rank R on each host."
        )
    if not 0 <= launch.rank < launch.world_size <= MAX_MEMBERS:
        raise DoctorError(f"The probe cannot join as {launch.sources['rank']} of {launch.sources['world_size']}.")
    launcher = str(launch.launcher) if launch.launcher in ATTEMPT_VARIABLES else "environment"
    job = "-".join(environ.get(name, "") for name in ATTEMPT_VARIABLES.get(launcher, ()))
    nodes = expand_hosts(environ.get("SLURM_STEP_NODELIST") or environ.get("SLURM_JOB_NODELIST", ""))
    addresses: tuple[str, ...] = ()
    port = launch.port
    if launcher in ("srun", "mpirun") and not environ.get("MASTER_PORT"):
        port = _JOB_PORTS[zlib.crc32(job.encode(errors="replace")) % len(_JOB_PORTS)]
    if master:
        host, port = split_master(master)
    elif launch.master:
        host = launch.master.host
    elif launch.nnodes == 1:
        host = "127.0.0.1"
    elif launcher == "mpirun" and (addresses := _mpirun_addresses(environ)):
        host = addresses[0]
    elif nodes:
        host = nodes[0]
    else:
        raise DoctorError("The launcher does not tell where rank 0 runs. Add --master HOST:PORT, with that host.")
    if port is None or not 0 < port < 1 << 16:
        raise DoctorError(f"MASTER_PORT={environ.get('MASTER_PORT')} is not a port number.")
    rendezvous = Rendezvous(launcher, host, port, addresses, member=launch.rank, expected=launch.world_size)
    torch_store = environ.get("TORCHELASTIC_USE_AGENT_STORE") == "True" and port == launch.port
    planned = _planned_hosts(nodes, environ, launch.world_size) if launcher == "srun" else ()
    return JoinPlan(rendezvous, launch.local_rank or 0, job, torch_store, launch.nnodes == 1, planned)


def _planned_hosts(nodes: list[str], environ: Mapping[str, str], members: int) -> tuple[str, ...]:
    """The host of each task, if Slurm uses its usual layout, which fills one node after the other."""
    counts = tasks_per_node(environ.get("SLURM_STEP_TASKS_PER_NODE", ""))
    in_blocks = environ.get("SLURM_DISTRIBUTION", "block").startswith("block") or set(counts) == {1}
    if not in_blocks or sum(counts) != members or len(counts) != len(nodes):
        return ()
    return tuple(node for node, count in zip(nodes, counts, strict=True) for _ in range(count))


def _mpirun_addresses(environ: Mapping[str, str]) -> tuple[str, ...]:
    """Open MPI 4 tells the addresses of the host where mpirun runs, which is usually rank 0's."""
    found = re.search(r"tcp://([0-9.,]+):", environ.get("OMPI_MCA_orte_hnp_uri", ""))
    return tuple(found[1].split(",")) if found else ()


def resolve(rendezvous: Rendezvous, wait: float) -> tuple[str, ...]:
    """Find the master's addresses, IPv4 first. The name of a pod may appear a moment late."""
    host, deadline = rendezvous.host, time.monotonic() + min(wait, _RESOLVING_SECONDS)
    with contextlib.suppress(ValueError):
        return rendezvous.addresses or (str(ipaddress.ip_address(host.strip("[]"))),)
    while True:
        answer = start_payload(sys.executable, "resolve", {"names": [host]}, _RESOLVING_SECONDS).answer()
        found = answer.data.get(host, {})
        if found.get("addresses"):
            return tuple(sorted(found["addresses"], key=lambda address: ":" in address))
        if time.monotonic() >= deadline:
            raise RendezvousError("unresolved", found.get("error") or "the resolver gave no answer")
        time.sleep(1)


def connect(plan: JoinPlan, addresses: tuple[str, ...], wait: float) -> Store:
    """Try the addresses in turn until a store answers, or `wait` seconds have passed."""
    deadline = time.monotonic() + wait
    while True:
        failures: list[OSError] = []
        for address in addresses:
            try:
                return Store(address, plan.rendezvous.port, plan.job, torch=plan.torch_store, timeout=ATTEMPT_SECONDS)
            except OSError as error:
                failures.append(error)
        if any(isinstance(error, WrongServer) for error in failures):
            raise RendezvousError("stranger", "what listens there is not nccl-doctor")
        if time.monotonic() >= deadline:
            raise RendezvousError("unreachable", failures[0].strerror or "no answer")
        time.sleep(0.2)


def serve(plan: JoinPlan, addresses: tuple[str, ...], machine: Machine) -> StoreServer:
    """Start the store, as member 0 does where torchrun has none."""
    import resource  # Windows lacks it.

    rendezvous = plan.rendezvous
    own = {a.partition("/")[0] for interface in machine.network.interfaces or () for a in interface.addresses}
    if rendezvous.addresses and own.isdisjoint(addresses):
        raise DoctorError(f"Rank 0 does not run where mpirun does. Add --master {machine.host}:29500.")
    # A host's own name may resolve to 127.0.1.1 here and to its real address elsewhere.
    meant_locally = plan.all_local or rendezvous.host in ("localhost", addresses[0])
    only = addresses[0] if meant_locally and ipaddress.ip_address(addresses[0]).is_loopback else None
    # The store holds a connection for each member. The ranks inherit the limit, so it is raised only if it must be.
    with contextlib.suppress(OSError, ValueError):
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 < soft < 2 * rendezvous.expected:
            resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    try:
        return StoreServer(rendezvous.port, rendezvous.expected, only)
    except OSError as error:
        problem: RendezvousProblem = "port-taken" if error.errno == errno.EADDRINUSE else "unreachable"
        raise RendezvousError(problem, os.strerror(error.errno or errno.EIO)) from None

"""What follows from the scan of one machine. Rules read each function as a field of the record that it takes."""

from nccl_doctor.domain.variables.values import Setting
from nccl_doctor.facts.evidence import Evidence
from nccl_doctor.facts.machine import Gid, Interface, Machine, Network, RdmaPort, Xid

_SLURM_BINDINGS = ("SLURM_GPUS_PER_TASK", "SLURM_GPU_BIND", "SLURM_TRES_BIND")
_DAY = 86400


def multi_node(machine: Machine) -> bool:
    """The job is known to span machines."""
    return (machine.launch.nnodes or 1) > 1


def single_node(machine: Machine) -> bool:
    """The job is known to stay on this machine."""
    return machine.launch.nnodes == 1


def local_ranks(machine: Machine) -> int | None:
    """As stated, or else one for each visible GPU. One task a machine is usually a launcher, not a rank."""
    counts_launchers = machine.launch.nproc == 1 and machine.launch.launcher in ("srun", "mpirun")
    return machine.visible_gpus if counts_launchers else machine.launch.nproc or machine.visible_gpus


def gpu_per_rank(machine: Machine) -> bool:
    """The scan ran as one rank, which was given a share of the machine's GPUs for itself."""
    launch = machine.launch
    is_rank = launch.rank is not None or launch.local_rank is not None
    masked = machine.mask is not None and machine.visible_gpus == 1 and len(machine.gpus) >= max(launch.nproc or 0, 2)
    bound = launch.launcher == "srun" and any(name in machine.env for name in _SLURM_BINDINGS)
    return is_rank and (masked or bound)


def peer_links(machine: Machine) -> tuple[str, ...]:
    """The kinds of link between visible GPUs over which the driver allows P2P."""
    rows = (zip(machine.gpus, gpu.links, gpu.p2p, strict=False) for gpu in machine.gpus if gpu.visible)
    return tuple(dict.fromkeys(link for row in rows for peer, link, allowed in row if allowed and peer.visible))


def recent_xids(machine: Machine) -> tuple[Xid, ...]:
    """The Xid errors of the last day, except those about a GPU that works and belongs to someone else."""
    ours = tuple((gpu.bus_id or "").rpartition(".")[0] for gpu in machine.gpus if gpu.visible or gpu.error)
    return tuple(xid for xid in machine.xids or () if (xid.age or 0) < _DAY and (xid.bus_id in ours or "" in ours))


def uses_rdma(machine: Machine) -> bool:
    """Nothing says that the job stays here, or that NCCL must leave the adapters alone."""
    disabled = machine.setting.get("NCCL_IB_DISABLE", Setting()).number
    return not (single_node(machine) or disabled or machine.env.get("NCCL_NET", "").lower() == "socket")


def ready_ports(machine: Machine) -> list[RdmaPort]:
    """The RDMA ports of any kind that are up, can be opened, and pass NCCL_IB_HCA."""
    return [port for port in machine.rdma if port.state == "ACTIVE" and port.access == "ok" and port.selected]


def rdma_in_use(machine: Machine) -> tuple[RdmaPort, ...]:
    """The ports that NCCL would use."""
    return tuple(filter(usable, ready_ports(machine))) if uses_rdma(machine) else ()


def usable(port: RdmaPort) -> bool:
    return port.state == "ACTIVE" and port.access == "ok" and port.link_layer in ("InfiniBand", "Ethernet")


def routable_gid(port: RdmaPort) -> Gid | None:
    """The RoCE v2 entry of an IPv4 address, which recent releases of NCCL choose by themselves."""
    return next((gid for gid in port.gids if gid.version == 2 and gid.ipv4), None)


def best(network: Network) -> Interface | None:
    """The interface that is most likely to reach other machines."""
    wired = [each for each in network.interfaces or () if each.running and each.kind in ("ethernet", "infiniband")]
    routable = [each for each in wired if not (each.address or "").startswith(("169.254.", "fe80:"))]
    return max(routable, key=lambda interface: (interface.default_route, interface.speed or 0), default=None)


def evidence(setting: Setting) -> Evidence:
    return Evidence(setting.origin, setting.line, setting.text)


FIELDS = {
    Machine: (multi_node, single_node, local_ranks, gpu_per_rank, peer_links, recent_xids, uses_rdma, rdma_in_use),
    RdmaPort: (usable, routable_gid),
    Network: (best,),
    Setting: (evidence,),
}

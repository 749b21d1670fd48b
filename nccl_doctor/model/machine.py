"""What follows from the scan of one machine. Rules read each function as a field of the record that it takes."""

import re

from nccl_doctor.domain.variables.values import Setting
from nccl_doctor.domain.versions import is_before
from nccl_doctor.facts.evidence import Evidence
from nccl_doctor.facts.machine import Interface, Machine, Network
from nccl_doctor.facts.xid import Xid

_SLURM_BINDINGS = ("SLURM_GPUS_PER_TASK", "SLURM_GPU_BIND", "SLURM_TRES_BIND")
_DAY = 86400
_DISTANCES = {"PIX": 1, "PXB": 2, "PHB": 3, "NODE": 3, "SYS": 4}
_P2P_LEVELS = {"NVL": 0, "PIX": 1, "1": 1, "PXB": 2, "2": 2, "PHB": 3, "3": 3, "SYS": 4, "4": 4, "5": 4}
_SXM_MODEL = re.compile(r"SXM|HBM3|^NVIDIA (H20|H200|H800|G?B[23]00)$")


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


def p2p_links(machine: Machine) -> tuple[str, ...]:
    """Those of `peer_links` over which NCCL would use P2P, unless that is turned off altogether."""
    reach = _P2P_LEVELS.get(machine.env.get("NCCL_P2P_LEVEL", "").upper(), _default_p2p_reach(machine))
    return tuple(link for link in peer_links(machine) if _DISTANCES.get(link, 0) <= reach)


def _default_p2p_reach(machine: Machine) -> int:
    """NCCL goes through PCIe switches, but through the CPU only on AMD: since 2.23, only for two GPUs."""
    may_be_amd = "AMD" in machine.cpu if machine.cpu else machine.architecture in (None, "x86_64")
    few = (local_ranks(machine) or 0) <= 2 or is_before(machine.stack.nccl_version, "2.23")
    return _DISTANCES["SYS" if may_be_amd and few else "PXB"]


def all_nvlinks_down(machine: Machine) -> bool:
    """The GPUs sit on a board that joins them by NVLink, and none has a link up. PCIe cards may just lack a bridge."""
    gpus = [gpu for gpu in machine.gpus if gpu.visible and not gpu.mig]
    on_board = bool(machine.driver.nvswitches) or all(_SXM_MODEL.search(gpu.name) for gpu in gpus)
    return len(gpus) > 1 and on_board and all(gpu.nvlinks_active == 0 for gpu in gpus)


def multi_node_nvlink(machine: Machine) -> bool:
    """NVLink reaches from this machine to others."""
    return any(gpu.fabric_cluster for gpu in machine.gpus if gpu.visible)


def recent_xids(machine: Machine) -> tuple[Xid, ...]:
    """The Xid errors of the last day, except those about a GPU that works and belongs to someone else."""
    ours = tuple((gpu.bus_id or "").rpartition(".")[0] for gpu in machine.gpus if gpu.visible or gpu.error)
    return tuple(xid for xid in machine.xids or () if (xid.age or 0) < _DAY and (xid.bus_id in ours or "" in ours))


def best(network: Network) -> Interface | None:
    """The interface that is most likely to reach other machines."""
    wired = [each for each in network.interfaces or () if each.running and each.kind in ("ethernet", "infiniband")]
    routable = [each for each in wired if not (each.address or "").startswith(("169.254.", "fe80:"))]
    return max(routable, key=lambda interface: (interface.default_route, interface.speed or 0), default=None)


def evidence(setting: Setting) -> Evidence:
    return Evidence(setting.origin, setting.line, setting.text)


FIELDS = {
    Machine: (
        *(multi_node, single_node, local_ranks, gpu_per_rank),
        *(peer_links, p2p_links, all_nvlinks_down, multi_node_nvlink, recent_xids),
    ),
    Network: (best,),
    Setting: (evidence,),
}

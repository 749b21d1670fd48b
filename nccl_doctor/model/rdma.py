"""Which of a machine's RDMA ports carry a job. Rules read each function as a field of the record that it takes."""

from collections import defaultdict

from nccl_doctor.domain.variables.values import Setting
from nccl_doctor.facts.machine import Gid, Machine, RdmaPort

_HPCX_PLUGIN = "nccl_rdma_sharp_plugin"


def usable(port: RdmaPort) -> bool:
    """NCCL's own code can reach other machines through it."""
    return _is_open(port) and port.link_layer in ("InfiniBand", "Ethernet")


def _is_open(port: RdmaPort) -> bool:
    return port.state == "ACTIVE" and port.access == "ok" and not port.management


def routable_gid(port: RdmaPort) -> Gid | None:
    """The RoCE v2 entry of an IPv4 address, which recent releases of NCCL choose by themselves."""
    return next((gid for gid in port.gids if gid.version == 2 and gid.ipv4), None)


def ib_disabled(machine: Machine) -> bool:
    """NCCL_IB_DISABLE is on, and counts. The HPC-X plugin ignores it, and reads a switch of its own."""
    if _HPCX_PLUGIN in (machine.net_plugin or "") and machine.env.get("NCCL_IBEXT_DISABLE", "0") == "0":
        return False
    return bool(machine.setting.get("NCCL_IB_DISABLE", Setting()).number)


def uses_rdma(machine: Machine) -> bool:
    """Nothing says that the job stays here, or that NCCL must leave the adapters alone."""
    on_sockets = ib_disabled(machine) or machine.env.get("NCCL_NET", "").lower() == "socket"
    return machine.launch.nnodes != 1 and not on_sockets


def ready_ports(machine: Machine) -> list[RdmaPort]:
    """The RDMA ports of any kind that are up, can be opened, and pass NCCL_IB_HCA."""
    return [port for port in machine.rdma if _is_open(port) and port.selected]


def rdma_in_use(machine: Machine) -> tuple[RdmaPort, ...]:
    """The ports that NCCL would use."""
    return tuple(filter(usable, ready_ports(machine))) if uses_rdma(machine) else ()


def efa_ports(machine: Machine) -> tuple[RdmaPort, ...]:
    """The working ports that only a plugin can drive."""
    return tuple(port for port in machine.rdma if _is_open(port) and port.link_layer == "Unknown")


def compute_ports(machine: Machine) -> tuple[RdmaPort, ...]:
    """Of the ports in use, the kind that carries most. The others are usually for storage or administration."""
    kinds: dict[tuple[str | None, float | None, str | None], list[RdmaPort]] = defaultdict(list)
    for port in rdma_in_use(machine):
        kinds[port.link_layer, port.rate, port.board].append(port)

    def capacity(ports: list[RdmaPort]) -> tuple[float, bool]:
        return sum(port.rate or 1 for port in ports), ports[0].link_layer == "InfiniBand"

    return tuple(max(kinds.values(), key=capacity, default=[]))


def lagging_ports(machine: Machine) -> tuple[RdmaPort, ...]:
    """The ports that are like the compute ports, but down or slower, if those do not share out evenly among the GPUs.

    Many machines have spare ports, so one that is down proves nothing by itself.
    """
    working, gpus = compute_ports(machine), len(machine.gpus)
    if not 2 < len(working) < gpus or gpus % len(working) == 0:
        return ()
    model = working[0]
    alike = [port for port in machine.rdma if (port.link_layer, port.board) == (model.link_layer, model.board)]
    behind = [port for port in alike if port.state != "ACTIVE" or (port.rate or 0) < (model.rate or 0)]
    return tuple(port for port in behind if port.selected and not port.management)


FIELDS = {
    Machine: (ib_disabled, uses_rdma, rdma_in_use, efa_ports, compute_ports, lagging_ports),
    RdmaPort: (usable, routable_gid),
}

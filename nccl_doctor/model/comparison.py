"""What differs between scanned machines."""

from collections import defaultdict
from collections.abc import Iterator

from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.machine import Machine
from nccl_doctor.model.rdma import ready_ports
from nccl_doctor.records import read_only

NOT_SET = "not set"
_SHARED_FAMILIES = ("NCCL_", "TORCH_NCCL_", "GLOO_", "FI_", "OFI_NCCL_")
_SHARED_NAMES = ("TORCH_DISTRIBUTED_DEBUG", "CUDA_DEVICE_ORDER", "CUDA_DEVICE_MAX_CONNECTIONS", "CUDA_LAUNCH_BLOCKING")
_PER_HOST_ENDINGS = ("_HOSTID", "_FILE", "_RAS_ADDR")
_RENDEZVOUS_NAMES = ("MASTER_PORT", "WORLD_SIZE")
MAX_GROUPS_SHOWN, MAX_HOSTS_SHOWN = 4, 3


@read_only
class HostGroup:
    value: str = ""
    hosts: tuple[str, ...] = ()
    """One entry for each scan."""

    @property
    def text(self) -> str:
        """Such as `2.21.5 on node7`."""
        names = list(dict.fromkeys(self.hosts))
        return f"{self.value} on {', '.join(names) if len(names) <= MAX_HOSTS_SHOWN else f'{len(names):,} hosts'}"


@read_only
class Difference:
    aspect: str = ""
    """`nccl`, `software`, `gpus`, `links`, `nvlink-domain`, `nvlink-clique`, `rdma`, `address-family`, `mtu`, `cpu`,
    `setting` or `rendezvous`."""
    subject: str = ""
    """What differs: a variable's name, or words such as `the driver version`."""
    groups: tuple[HostGroup, ...] = ()
    """The largest first."""

    @property
    def usual(self) -> str | None:
        """The value that more machines have than any other."""
        sizes = [len(group.hosts) for group in self.groups]
        return self.groups[0].value if len(sizes) > 1 and sizes[0] > sizes[1] else None

    @property
    def odd_hosts(self) -> tuple[str, ...]:
        """Empty if no value is the usual one."""
        return () if self.usual is None else tuple(host for group in self.groups[1:] for host in group.hosts)

    @property
    def text(self) -> str:
        """Such as `2.21.5 on node7; 2.28.9 on 63 hosts`, with the usual value last."""
        first, others = self.groups[:1], self.groups[1:MAX_GROUPS_SHOWN]
        more = [f"{len(self.groups) - MAX_GROUPS_SHOWN:,} more values"] if len(self.groups) > MAX_GROUPS_SHOWN else []
        ordered = (*first, *others) if self.usual is None else (*others, *first)
        return "; ".join([*(group.text for group in ordered), *more])


def differences(facts: Facts) -> tuple[Difference, ...]:
    """What the scanned machines do not have in common. An unknown value is left out of its comparison."""
    # Two pastes that name no host may show one machine before and after a change.
    machines = [machine for machine in facts.machines if machine.host or not machine.pasted]
    if len(machines) < 2:
        return ()
    environments = [_shared_settings(machine) for machine in machines]
    names = sorted({name for environment in environments for name in environment})
    seen: dict[tuple[str, str], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for machine, environment in zip(machines, environments, strict=True):
        for aspect, subject, value in _traits(machine):
            if value is not None:
                seen[aspect, subject][str(value)].append(machine.host)
        for name in () if machine.pasted else names:
            seen["setting", name][environment.get(name, NOT_SET)].append(machine.host)
    return tuple(
        Difference(aspect, subject, tuple(HostGroup(value, tuple(groups[value])) for value in _by_size(groups)))
        for (aspect, subject), groups in seen.items()
        if len(groups) > 1
    )


def _by_size(groups: dict[str, list[str]]) -> list[str]:
    return sorted(groups, key=lambda value: (-len(groups[value]), value))


def _shared_settings(machine: Machine) -> dict[str, str]:
    return {
        name: setting.value or "empty"
        for name, setting in machine.setting.items()
        if (name.startswith(_SHARED_FAMILIES) or name in _SHARED_NAMES)
        and not name.endswith(_PER_HOST_ENDINGS)
        and setting.value is not None
    }


def _traits(machine: Machine) -> Iterator[tuple[str, str, str | int | None]]:
    stack, gpus, env = machine.stack, machine.gpus, machine.env
    yield "nccl", "the NCCL version", stack.nccl_version
    yield "software", "the torch version", stack.torch_version or ("none" if stack.python_version else None)
    yield "software", "the Python version", stack.python_version and ".".join(stack.python_version.split(".")[:2])
    yield "software", "the driver version", machine.driver.version
    yield "gpus", "the number of visible GPUs", machine.visible_gpus
    yield "gpus", "the GPU model", " and ".join(sorted({gpu.name for gpu in gpus if gpu.name})) or None
    nvlinks = [gpu.nvlinks_active for gpu in gpus if gpu.nvlinks_active is not None]
    yield "links", "the least number of active NVLinks on a GPU", min(nvlinks, default=None)
    yield "links", "the narrowest PCIe link", min((gpu.pcie_width for gpu in gpus if gpu.pcie_width), default=None)
    if member := next((gpu for gpu in gpus if gpu.fabric_cluster), None):
        yield "nvlink-domain", "the NVLink domain", member.fabric_cluster
        yield "nvlink-clique", f"the clique within the NVLink domain {member.fabric_cluster}", member.fabric_clique
    ports = ready_ports(machine)
    yield "rdma", "the number of working RDMA ports", len(ports) if machine.network.interfaces or machine.rdma else None
    yield "rdma", "the RDMA link layer", " and ".join(sorted({str(port.link_layer) for port in ports})) or None
    slowest = min((port.rate for port in ports if port.rate), default=None)
    yield "rdma", "the rate of the slowest RDMA port", (slowest and f"{slowest:g} Gb/s") or None
    yield "mtu", "the MTU of the RoCE ports", max((port.mtu for port in ports if port.mtu), default=None)
    if chosen := machine.network.chosen:
        ipv6 = chosen.ipv6_only or env.get("NCCL_SOCKET_FAMILY") == "AF_INET6"
        yield "address-family", "the address family of NCCL's interface", "IPv6" if ipv6 else "IPv4"
        yield "mtu", "the MTU of NCCL's interface", chosen.mtu
    yield "cpu", "the CPU maker", machine.cpu and machine.cpu.split()[0].upper().removesuffix("(R)")
    for name in _RENDEZVOUS_NAMES:
        yield "rendezvous", name, env.get(name)


FIELDS = {Facts: (differences,)}

"""RDMA ports, from sysfs."""

import ipaddress
import re
from collections.abc import Iterator

from nccl_doctor.facts.machine import Gid, RdmaPort
from nccl_doctor.sources.machine.selection import list_selects
from nccl_doctor.sources.machine.system import System, number, text

_DEVICES, _VERBS = "/sys/class/infiniband", "/sys/class/infiniband_verbs"


def collect_rdma(system: System, hca_list: str) -> Iterator[RdmaPort]:
    """Lists the ports of all adapters. `hca_list` is the value of NCCL_IB_HCA."""
    files = {text(system, f"{_VERBS}/{name}/ibdev"): f"/dev/infiniband/{name}" for name in system.names(_VERBS)}
    for device in system.names(_DEVICES):
        device_file = files.get(device)
        access = system.access(device_file) if device_file else "missing"
        for port in map(int, filter(str.isdecimal, system.names(f"{_DEVICES}/{device}/ports"))):
            folder = f"{_DEVICES}/{device}/ports/{port}"
            link_layer = text(system, f"{folder}/link_layer")
            rate = re.match(r"[0-9]+(\.[0-9]+)?", text(system, f"{folder}/rate") or "")
            yield RdmaPort(
                device,
                port,
                link_layer,
                _state(system, f"{folder}/state"),
                _state(system, f"{folder}/phys_state"),
                float(rate[0]) if rate else None,
                text(system, f"{_DEVICES}/{device}/fw_ver"),
                device_file,
                access,
                list_selects(hca_list, device, port),
                number(system, f"{folder}/counters/link_downed"),
                tuple(_gids(system, folder)) if link_layer == "Ethernet" else (),
            )


def _state(system: System, path: str) -> str | None:
    return (text(system, path) or "").rpartition(": ")[2] or None


def _gids(system: System, port: str) -> Iterator[Gid]:
    for slot in filter(str.isdecimal, system.names(f"{port}/gids")):
        try:
            address = ipaddress.IPv6Address(text(system, f"{port}/gids/{slot}") or "::")
        except ValueError:
            continue
        if int(address) & ((1 << 64) - 1):  # An unused slot is all zero, or just the link-local prefix.
            kind = text(system, f"{port}/gid_attrs/types/{slot}")
            version = None if kind is None else 2 if kind.endswith("v2") else 1
            interface = text(system, f"{port}/gid_attrs/ndevs/{slot}")
            ipv4 = address.ipv4_mapped
            yield Gid(int(slot), version, str(ipv4 or address), interface, ipv4 is not None)

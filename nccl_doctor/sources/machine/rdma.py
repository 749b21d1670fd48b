"""RDMA ports, from sysfs."""

import ipaddress
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from nccl_doctor.domain.versions import release
from nccl_doctor.facts.machine import Gid, Gpu, RdmaPort
from nccl_doctor.sources.machine.selection import list_selects
from nccl_doctor.sources.machine.system import System, number, text

_DEVICES, _VERBS = "/sys/class/infiniband", "/sys/class/infiniband_verbs"
_BRIDGE_MARK, _BRIDGE_PORTS, _BRIDGE_RATE = "SMDL=SW_MNG", 4, 100


def collect_rdma(system: System, hca_list: str, gpus: Sequence[Gpu]) -> tuple[RdmaPort, ...]:
    """Lists the ports of all adapters. `hca_list` is the value of NCCL_IB_HCA."""
    ports = tuple(_ports(system, hca_list))
    if not any(release(gpu.capability or "") >= (10,) and gpu.nvlinks_active is not None for gpu in gpus):
        return ports
    bridge = _nvswitch_bridge(system, ports)
    return tuple(replace(port, management=port.device in bridge) for port in ports)


def _nvswitch_bridge(system: System, ports: Sequence[RdmaPort]) -> set[str]:
    """The devices through which an HGX B200 or B300 board manages its NVSwitches.

    They are the functions of one ConnectX card, some of which have a mark in their product data. Only root may read
    that, so for other users the sign is one card with four slow InfiniBand functions.
    """
    cards: dict[str, list[str]] = defaultdict(list)
    for port in ports:
        device = f"{_DEVICES}/{port.device}/device"
        is_virtual = system.resolve(f"{device}/physfn")
        if port.link_layer == "InfiniBand" and (port.rate or 0) <= _BRIDGE_RATE and not is_virtual:
            cards[(system.resolve(device) or "").rpartition(".")[0]].append(port.device)
    found = set()
    for devices in cards.values():
        data = "".join(system.read(f"{_DEVICES}/{device}/device/vpd") or "" for device in devices)
        if _BRIDGE_MARK in data or (not data and len(devices) == _BRIDGE_PORTS):
            found.update(devices)
    return found


def _ports(system: System, hca_list: str) -> Iterator[RdmaPort]:
    files = {text(system, f"{_VERBS}/{name}/ibdev"): f"/dev/infiniband/{name}" for name in system.names(_VERBS)}
    for device in system.names(_DEVICES):
        device_file = files.get(device)
        access = system.access(device_file) if device_file else "missing"
        for port in map(int, filter(str.isdecimal, system.names(f"{_DEVICES}/{device}/ports"))):
            folder = f"{_DEVICES}/{device}/ports/{port}"
            link_layer = text(system, f"{folder}/link_layer")
            rate = re.match(r"[0-9]+(\.[0-9]+)?", text(system, f"{folder}/rate") or "")
            gids = tuple(_gids(system, folder)) if link_layer == "Ethernet" else ()
            interface = next((gid.interface for gid in gids if gid.interface), None)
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
                gids,
                board=text(system, f"{_DEVICES}/{device}/board_id"),
                mtu=number(system, f"/sys/class/net/{interface}/mtu") if interface else None,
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

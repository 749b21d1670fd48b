"""The PCI bus, from sysfs: NVIDIA devices, and what may stand in the way of peer-to-peer traffic."""

import re
import struct
from functools import cache

from nccl_doctor.sources.machine.system import System, text

_DEVICES = "/sys/bus/pci/devices"
_NVIDIA = "0x10de"
_ADDRESS = re.compile(r"[0-9a-f]{4,8}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]")
_EXTENDED_START, _ACS, _REDIRECTS = 0x100, 0x000D, 0x04 | 0x08


def count_nvidia_devices(system: System) -> tuple[int | None, int | None]:
    """GPUs and NVSwitches."""
    addresses = system.names(_DEVICES)
    if not addresses:
        return None, None
    nvidia = [address for address in addresses if text(system, f"{_DEVICES}/{address}/vendor") == _NVIDIA]
    classes = [text(system, f"{_DEVICES}/{address}/class") or "" for address in nvidia]
    return sum(kind.startswith("0x03") for kind in classes), sum(kind.startswith("0x0680") for kind in classes)


def iommu_mode(system: System, bus_id: str) -> str | None:
    if not system.resolve(f"{_DEVICES}/{bus_id}"):
        return None
    if not system.resolve(f"{_DEVICES}/{bus_id}/iommu_group"):
        return "off"
    kind = text(system, f"{_DEVICES}/{bus_id}/iommu_group/type")
    if kind is None:  # Before Linux 5.11.
        return "passthrough" if "iommu=pt" in (system.read("/proc/cmdline") or "").split() else None
    return "passthrough" if kind == "identity" else "translated" if kind.startswith("DMA") else None


def acs_bridges(system: System, bus_id: str) -> tuple[str, ...] | None:
    """The switch ports above a device that redirect peer requests. The root port does not count: it is the root."""
    path = system.resolve(f"{_DEVICES}/{bus_id}")
    if path is None:
        return None
    bridges = [part for part in path.split("/") if _ADDRESS.fullmatch(part)][1:-1]
    states = [_redirects(system.read(f"{_DEVICES}/{bridge}/config") or "") for bridge in bridges]
    return None if None in states else tuple(bridge for bridge, on in zip(bridges, states, strict=True) if on)


@cache
def _redirects(config: str) -> bool | None:
    """Without privilege only the first 64 bytes can be read, which means unknown and not off."""
    data = config.encode("latin-1")
    if len(data) <= _EXTENDED_START:
        return None
    offset, seen = _EXTENDED_START, set()
    while _EXTENDED_START <= offset <= len(data) - 8 and offset not in seen:
        seen.add(offset)
        kind, following, _, control = struct.unpack_from("<HHHH", data, offset)
        if kind == _ACS:
            return bool(control & _REDIRECTS)
        offset = following >> 4
    return False

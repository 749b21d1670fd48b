"""Runs as a program in the doctor's own Python, and prints NVML's raw answers: a value, or {"error": code}.

A sick driver can block any call for good, so each GPU's answers are printed as soon as they are complete.
"""

import ctypes
import json
import os
from collections.abc import Callable
from typing import Any

import pynvml

_FUNCTION_NOT_FOUND = 13
_LINK_COUNT_FIELD, _LINK_STATE_FIELD, _RECOVERY_ACTION_FIELD = 91, 165, 230
_HOPPER = 9
MAX_LINKS = 36
_READ, _WRITE = 0, 1  # pynvml's own constant for the first is a tuple by mistake.


def ask(name: str, *arguments: Any, pick: Callable[[Any], Any] = lambda value: value) -> Any:
    try:
        value = pick(getattr(pynvml, f"nvml{name}")(*arguments))
    except pynvml.NVMLError as error:
        return {"error": error.value}
    except (AttributeError, TypeError, UnicodeError):  # The binding is older than the call, or the reverse.
        return {"error": _FUNCTION_NOT_FOUND}
    return value.decode(errors="replace") if isinstance(value, bytes) else value


class FabricInfo(ctypes.Structure):
    """nvmlGpuFabricInfo_v2_t. Some releases of the binding give the UUID a wrong size, which shifts all after it."""

    _fields_ = (
        ("version", ctypes.c_uint),
        ("cluster", ctypes.c_ubyte * 16),
        ("status", ctypes.c_uint),
        ("clique", ctypes.c_uint),
        ("state", ctypes.c_ubyte),
        ("health", ctypes.c_uint),
    )


def _fabric(handle: Any) -> Any:
    info = FabricInfo(ctypes.sizeof(FabricInfo) | 2 << 24)

    def fields(_: Any) -> list[Any]:
        return [info.state, info.status, bytes(info.cluster).hex(), info.clique, info.health]

    answer = ask("DeviceGetGpuFabricInfoV", handle, ctypes.byref(info), pick=fields)
    if answer == {"error": _FUNCTION_NOT_FOUND}:  # An older driver, whose record lacks the version and the health.
        return ask("DeviceGetGpuFabricInfo", handle, ctypes.byref(info, FabricInfo.cluster.offset), pick=fields)
    return answer


def _field(handle: Any, field: int, scope: int = 0) -> Any:
    def value(fields: Any) -> Any:
        return {"error": fields[0].nvmlReturn} if fields[0].nvmlReturn else fields[0].value.uiVal

    return ask("DeviceGetFieldValues", handle, [(field, scope)], pick=value)


def _nvlinks(handle: Any, by_field: bool) -> list[list[Any]]:
    """For each link that exists: whether it is up, the kind of its other end, and that end's address.

    From Hopper on, NCCL reads the state from a field, and so does this. A link that sleeps to save power is up.
    """
    count = _field(handle, _LINK_COUNT_FIELD) if by_field else None
    if not isinstance(count, int):
        count, by_field = MAX_LINKS, False
    links = []
    for link in range(count):
        active = _field(handle, _LINK_STATE_FIELD, link) if by_field else ask("DeviceGetNvLinkState", handle, link)
        if isinstance(active, dict):
            break
        kind = ask("DeviceGetNvLinkRemoteDeviceType", handle, link) if active else None
        peer = ask("DeviceGetNvLinkRemotePciInfo", handle, link, pick=lambda pci: pci.busId) if active else None
        links.append([active, kind, peer])
    return links


def _gpu(handle: Any) -> dict[str, Any]:
    capability = ask("DeviceGetCudaComputeCapability", handle)
    return {
        "name": ask("DeviceGetName", handle),
        "uuid": ask("DeviceGetUUID", handle),
        "bus_id": ask("DeviceGetPciInfo", handle, pick=lambda pci: pci.busId),
        "capability": capability,
        "memory": ask("DeviceGetMemoryInfo", handle, pick=lambda memory: [memory.total, memory.used]),
        "processes": ask(
            "DeviceGetComputeRunningProcesses", handle, pick=lambda found: [[p.pid, p.usedGpuMemory] for p in found]
        ),
        "compute_mode": ask("DeviceGetComputeMode", handle),
        "mig": ask("DeviceGetMigMode", handle, pick=lambda modes: modes[0]),
        "ecc_uncorrected": ask("DeviceGetTotalEccErrors", handle, 1, 0),
        "remapped_rows": ask("DeviceGetRemappedRows", handle),
        "recovery_action": _field(handle, _RECOVERY_ACTION_FIELD),
        "pcie_width": ask("DeviceGetCurrPcieLinkWidth", handle),
        "pcie_max_width": ask("DeviceGetMaxPcieLinkWidth", handle),
        "virtualization": ask("DeviceGetVirtualizationMode", handle),
        "fabric": _fabric(handle),
        "nvlinks": _nvlinks(handle, by_field=not isinstance(capability, dict) and capability[0] >= _HOPPER),
    }


def _pair(one: Any, other: Any) -> list[Any]:
    p2p = [ask("DeviceGetP2PStatus", one, other, kind) for kind in (_READ, _WRITE)]
    return [ask("DeviceGetTopologyCommonAncestor", one, other), *p2p]


def _say(key: str, value: Any) -> None:
    print(json.dumps({key: value}), flush=True)


def main() -> None:
    failure = ask("Init")
    _say("init", failure or 0)
    if failure:
        return
    _say("driver", ask("SystemGetDriverVersion"))
    _say("count", count := ask("DeviceGetCount"))
    handles = {}
    for index in range(count if isinstance(count, int) else 0):
        handle = ask("DeviceGetHandleByIndex", index)
        if isinstance(handle, dict):
            _say(f"gpu {index}", {"handle": handle})
        else:
            handles[index] = handle
            _say(f"gpu {index}", _gpu(handle))
    _say("pairs", {f"{a} {b}": _pair(handles[a], handles[b]) for a in handles for b in handles if a < b})


if __name__ == "__main__":
    main()
    os._exit(0)

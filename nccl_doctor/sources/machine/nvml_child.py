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
_RECOVERY_ACTION_FIELD = 230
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


def _fabric(handle: Any) -> Any:
    if not hasattr(pynvml, "c_nvmlGpuFabricInfo_t"):
        return {"error": _FUNCTION_NOT_FOUND}
    info = pynvml.c_nvmlGpuFabricInfo_t()
    return ask("DeviceGetGpuFabricInfo", handle, ctypes.byref(info), pick=lambda _: [info.state, info.status])


def _recovery_action(fields: Any) -> Any:
    return {"error": fields[0].nvmlReturn} if fields[0].nvmlReturn else fields[0].value.uiVal


def _nvlinks(handle: Any) -> list[list[Any]]:
    """For each link that exists: whether it is active, the kind of its other end, and that end's address."""
    links = []
    for link in range(MAX_LINKS):
        active = ask("DeviceGetNvLinkState", handle, link)
        if isinstance(active, dict):
            break
        kind = ask("DeviceGetNvLinkRemoteDeviceType", handle, link) if active else None
        peer = ask("DeviceGetNvLinkRemotePciInfo", handle, link, pick=lambda pci: pci.busId) if active else None
        links.append([active, kind, peer])
    return links


def _gpu(handle: Any) -> dict[str, Any]:
    return {
        "name": ask("DeviceGetName", handle),
        "uuid": ask("DeviceGetUUID", handle),
        "bus_id": ask("DeviceGetPciInfo", handle, pick=lambda pci: pci.busId),
        "capability": ask("DeviceGetCudaComputeCapability", handle),
        "memory": ask("DeviceGetMemoryInfo", handle, pick=lambda memory: [memory.total, memory.used]),
        "processes": ask(
            "DeviceGetComputeRunningProcesses", handle, pick=lambda found: [[p.pid, p.usedGpuMemory] for p in found]
        ),
        "compute_mode": ask("DeviceGetComputeMode", handle),
        "mig": ask("DeviceGetMigMode", handle, pick=lambda modes: modes[0]),
        "ecc_uncorrected": ask("DeviceGetTotalEccErrors", handle, 1, 0),
        "remapped_rows": ask("DeviceGetRemappedRows", handle),
        "recovery_action": ask("DeviceGetFieldValues", handle, [_RECOVERY_ACTION_FIELD], pick=_recovery_action),
        "pcie_width": ask("DeviceGetCurrPcieLinkWidth", handle),
        "pcie_max_width": ask("DeviceGetMaxPcieLinkWidth", handle),
        "virtualization": ask("DeviceGetVirtualizationMode", handle),
        "fabric": _fabric(handle),
        "nvlinks": _nvlinks(handle),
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

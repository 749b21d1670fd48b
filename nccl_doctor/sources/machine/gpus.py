"""GPUs and their driver, from the raw answers of NVML and of CUDA."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from nccl_doctor.domain.mask import Mask, physical_indices
from nccl_doctor.facts.machine import Driver, Gpu, Holder
from nccl_doctor.sources.machine import pci
from nccl_doctor.sources.machine.children import Answer
from nccl_doctor.sources.machine.system import System, text

_NVML_STATES = {0: "ok", 4: "no-permission", 9: "not-loaded", 12: "no-library", 18: "mismatch"}
_NO_PERMISSION = 4
_GPU_ERRORS = {15: "lost", 16: "reset-required"}
_COMPUTE_MODES = {0: "default", 1: "exclusive", 2: "prohibited", 3: "exclusive"}
_RECOVERY_ACTIONS = {1: "reset", 2: "reboot", 3: "drain", 4: "reset", 5: "recover-imex", 6: "reset", 7: "reboot"}
_FABRIC_STATES = {1: "not-started", 2: "in-progress", 3: "completed"}
# Two bits each of the health mask, by their place; 1 means yes. The four bits after them name a wrong configuration.
_FABRIC_FAULTS = {0: "degraded bandwidth", 2: "a route in recovery", 4: "an unhealthy route", 6: "an access timeout"}
_IMEX_CHANNELS = "/dev/nvidia-caps-imex-channels"
_PCI_PATHS = {0: "PIX", 10: "PIX", 20: "PXB", 30: "PHB", 40: "NODE", 50: "SYS"}
_SWITCH, _P2P_UNKNOWN = 2, 6
MAX_HOLDERS = 16


def read_driver(system: System, nvml: Answer, cuda: Answer) -> Driver:
    module = re.search(r"\s([0-9]+\.[0-9]+(\.[0-9]+)?)\s", system.read("/proc/driver/nvidia/version") or "")
    init = nvml.data.get("init", {})
    library, code, status = cuda.data.get("library"), cuda.data.get("version"), cuda.data.get("init")
    library_version = re.search(r"\.so\.([0-9]+\.[0-9.]+)$", library or "")
    return Driver(
        module[1] if module else _value(nvml.data.get("driver")),
        _ending(nvml) or _NVML_STATES.get(init and init["error"], "error"),
        library,
        library_version[1] if library_version else None,
        f"{code // 1000}.{code % 1000 // 10}" if code else None,
        _ending(cuda) or ("no-library" if status is None else "error" if status else "ok"),
        status or None,
        cuda.data.get("init_text") if status else None,
        *pci.count_nvidia_devices(system),
        imex_channels=sum(system.access(f"{_IMEX_CHANNELS}/{name}") == "ok" for name in system.names(_IMEX_CHANNELS)),
    )


def read_gpus(system: System, nvml: Answer, cuda: Answer, architectures: Sequence[str]) -> tuple[Gpu, ...]:
    """The GPUs that this process may use, whatever its mask. Without NVML, those that CUDA shows."""
    answers = {
        index: raw
        for index in range(_value(nvml.data.get("count")) or 0)
        if (raw := nvml.data.get(f"gpu {index}")) and raw.get("handle") != {"error": _NO_PERMISSION}
    }
    if not answers:
        devices = enumerate(cuda.data.get("devices", ()))
        return tuple(Gpu(i, name=raw["name"], uuid=raw["uuid"], bus_id=_bus_id(raw["bus_id"])) for i, raw in devices)
    pairs = nvml.data.get("pairs", {})
    gpus = []
    for index, raw in answers.items():
        row = [_link(index, other, answers, pairs) for other in answers]
        links, p2p = tuple(link for link, _ in row), tuple(works for _, works in row)
        gpus.append(replace(_gpu(system, index, raw, architectures), links=links, p2p=p2p))
    return tuple(gpus)


def number_for_cuda(gpus: Sequence[Gpu], mask: Mask | None, cuda: Answer) -> tuple[Gpu, ...]:
    """Give each GPU its CUDA index: the driver's own answer, or else what the mask implies."""
    if "devices" in cuda.data:
        shown = [(device["uuid"], _bus_id(device["bus_id"])) for device in cuda.data["devices"]]
        ordinals = [
            next((i for i, (uuid, bus_id) in enumerate(shown) if gpu.uuid == uuid or gpu.bus_id == bus_id), None)
            for gpu in gpus
        ]
    else:
        order = physical_indices(mask, [gpu.uuid for gpu in gpus])
        ordinals = [order.index(position) if position in order else None for position in range(len(gpus))]
    return tuple(replace(gpu, cuda_index=ordinal) for gpu, ordinal in zip(gpus, ordinals, strict=True))


def has_kernels(capability: tuple[int, int], architectures: Sequence[str]) -> bool | None:
    """Machine code runs on later minors of its major, PTX on anything later, and `sm_90a` only on its own."""
    built = [re.fullmatch(r"(sm|compute)_([0-9]+)([0-9])([a-z]?)", name) for name in architectures]
    for kind, major, minor, variant in (match.groups() for match in built if match):
        target = (int(major), int(minor))
        portable = kind == "compute" and not variant
        runs_on_later = variant != "a" and (portable or capability[0] == target[0])
        if capability == target or (capability > target and runs_on_later):
            return True
    return False if any(built) else None


def _gpu(system: System, index: int, raw: dict[str, Any], architectures: Sequence[str]) -> Gpu:
    errors = [_GPU_ERRORS.get(answer["error"]) for answer in raw.values() if isinstance(answer, dict)]
    known: dict[str, Any] = {name: _value(answer) for name, answer in raw.items()}
    bus_id, capability = _bus_id(known.get("bus_id")), known.get("capability")
    total, used = known.get("memory") or (None, None)
    _, _, pending, failed = known.get("remapped_rows") or (None,) * 4
    state, status, *domain = known.get("fabric") or (0, 0)
    cluster, clique, health = domain or ("", 0, 0)
    cluster = cluster if cluster.strip("0") else None
    links = known.get("nvlinks") or ()
    active = [link for link in links if link[0]]
    processes = sorted(known.get("processes") or (), key=lambda process: -(process[1] or 0))[:MAX_HOLDERS]
    return Gpu(
        index,
        name=known.get("name") or "",
        uuid=known.get("uuid"),
        bus_id=bus_id,
        capability=f"{capability[0]}.{capability[1]}" if capability else None,
        has_kernels=has_kernels((capability[0], capability[1]), architectures) if capability else None,
        memory_total=total,
        memory_used=used,
        holders=tuple(Holder(pid, text(system, f"/proc/{pid}/comm"), memory) for pid, memory in processes),
        compute_mode=_COMPUTE_MODES.get(known.get("compute_mode", -1)),
        mig=_flag(known.get("mig")),
        error="lost" if "handle" in raw else next(filter(None, errors), None),
        recovery_action=_RECOVERY_ACTIONS.get(known.get("recovery_action", 0)),
        ecc_uncorrected=known.get("ecc_uncorrected"),
        remap_pending=_flag(pending),
        remap_failed=_flag(failed),
        pcie_width=known.get("pcie_width") or None,
        pcie_max_width=known.get("pcie_max_width") or None,
        nvlinks_active=len(active) if links else None,
        nvlinks_inactive=len(links) - len(active) if links else None,
        nvswitch=any(map(_ends_in_switch, active)) if active else None,
        fabric_state="failed" if _FABRIC_STATES.get(state) == "completed" and status else _FABRIC_STATES.get(state),
        fabric_cluster=cluster,
        fabric_clique=clique if cluster else None,
        fabric_faults=_fabric_faults(health),
        iommu=pci.iommu_mode(system, bus_id) if bus_id else None,
        acs_bridges=pci.acs_bridges(system, bus_id) if bus_id else None,
    )


def _fabric_faults(health: int) -> tuple[str, ...]:
    faults = [name for place, name in _FABRIC_FAULTS.items() if health >> place & 0b11 == 1]
    if health >> 8 & 0b1111 > 1:
        faults.append("a wrong configuration")
    return tuple(faults)


def _ends_in_switch(link: Sequence[Any]) -> bool:
    """A switch that this machine cannot see on its PCI bus has an address of all ones."""
    _, kind, peer = link
    return bool(kind == _SWITCH) or (isinstance(peer, str) and peer.lower().startswith("fffffff"))


def _link(one: int, other: int, answers: dict[int, Any], pairs: dict[str, Any]) -> tuple[str, bool | None]:
    """How two GPUs are connected, and whether the driver allows P2P. NCCL needs both reads and writes."""
    if one == other:
        return "X", None
    ancestor, *statuses = map(_value, pairs.get(f"{min(one, other)} {max(one, other)}", (None,) * 3))
    p2p = None if None in statuses or _P2P_UNKNOWN in statuses else not any(statuses)
    ours, theirs = ([link for link in answers[index].get("nvlinks", ()) if link[0]] for index in (one, other))
    direct = sum(isinstance(peer, str) and peer == answers[other].get("bus_id") for _, _, peer in ours)
    switched = min(sum(map(_ends_in_switch, links)) for links in (ours, theirs))
    return (f"NV{direct or switched}" if direct or switched else _PCI_PATHS.get(ancestor, "?")), p2p


def _value(answer: Any) -> Any:
    return None if isinstance(answer, dict) else answer


def _flag(value: int | None) -> bool | None:
    return None if value is None else bool(value)


def _ending(answer: Answer) -> str | None:
    return {"hung": "hung", "crashed": "crashed", "not-started": "crashed"}.get(answer.outcome)


def _bus_id(address: str | None) -> str | None:
    """NVML writes `00000000:3B:00.0`, and sysfs `0000:3b:00.0`."""
    domain, _, rest = (address or "").lower().partition(":")
    return f"{domain.lstrip('0').zfill(4)}:{rest}" if rest else None

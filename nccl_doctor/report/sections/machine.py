"""A scanned machine, one line an area, with its GPUs and their topology; or how several machines differ."""

from collections import Counter

from nccl_doctor.domain.variables.values import Setting
from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.machine import Gpu, Machine
from nccl_doctor.model.comparison import differences
from nccl_doctor.model.rdma import ready_ports, routable_gid
from nccl_doctor.report.blocks import PICTURE_WIDTH, Block, Cell, Pairs, Picture, Section, Table, known_pairs
from nccl_doctor.words import byte_size, counted, listed, spans

_LINK_MEANINGS = {
    "NV": "NV# that many NVLinks",
    "PIX": "PIX one PCIe switch",
    "PXB": "PXB several PCIe switches",
    "PHB": "PHB through the CPU",
    "NODE": "NODE between PCIe roots of one CPU",
    "SYS": "SYS between CPUs",
    "?": "? unknown",
}
_CUDA_STATES = {
    "ok": "CUDA starts",
    "no-library": "no libcuda",
    "hung": "starting CUDA hangs",
    "crashed": "starting CUDA crashes",
}
_VALUE_NOTES = {"line-syntax": "line skipped", "unread-file": "file not read"}
_NAME_NOTES = {
    "unknown": "not a name that the doctor knows",
    "misspelled": "misspelt",
    "unread": "nothing reads it",
    "renamed": "old name",
    "removed": "no longer read",
    "too-new": "not read by this release",
}


def sections(facts: Facts) -> list[Section]:
    first, is_run = facts.machines[0], any(watch.kind != "self" for watch in facts.watches)
    if len(facts.machines) == 1 or any(machine.pasted and not machine.host for machine in facts.machines):
        return _machine(first, "Machine", detail=False, is_subject=not is_run)
    return [_comparison(facts), *_machine(first, "The first machine", detail=True)]


def _machine(machine: Machine, title: str, detail: bool, is_subject: bool = False) -> list[Section]:
    tuning = tuple(s for s in machine.settings if s.owner not in ("launcher", "other"))
    others = tuple(s for s in machine.settings if s.owner in ("launcher", "other"))
    xids = Table(("Message",), [(xid.text,) for xid in machine.xids or ()])
    return [
        Section(title, (_summary(machine),), detail, glance=(_summary(machine),) if is_subject else ()),
        Section("GPUs", (_gpus(machine),), detail),
        Section("Links between GPUs", _topology(machine.gpus), detail),
        Section("Settings", (_settings(tuning),), detail),
        Section("Launcher, plugin and library variables", (_settings(others),), detail=True),
        Section("Network interfaces", (_interfaces(machine),), detail=True),
        Section("RDMA ports", (_rdma(machine),), detail=True),
        Section("Software and system", (_paths(machine),), detail=True),
        Section("Xid errors", (xids,), detail=True),
    ]


def _comparison(facts: Facts) -> Section:
    rows = [(difference.subject, difference.text) for difference in differences(facts)]
    body = Table(("What", "Values"), rows) if rows else "They agree in their software, GPUs, adapters and settings."
    title = f"{counted(len(facts.machines), 'machine')} compared"
    return Section(title, (body,), glance=(Cell(title, "strong"), body))


def _phrases(*parts: object) -> str:
    """Joins the parts that are text. Callers write `fact and "text"`, so a part may be a false or unknown fact."""
    return ", ".join(part for part in parts if part and isinstance(part, str))


def _summary(machine: Machine) -> Pairs:
    stack, driver, limits = machine.stack, machine.driver, machine.limits
    place = (machine.container and f"in {machine.container}", machine.virtual and "virtual machine")
    torch = f"torch {stack.torch_version}" if stack.torch_version else stack.python_version and "no torch"
    rows = {
        "Host": _phrases(machine.host, machine.os, machine.architecture, *place),
        "Job": "" if machine.pasted else _job(machine),
        "Software": _phrases(
            stack.python_version and f"Python {stack.python_version}",
            torch,
            stack.torch_cuda and f"CUDA {stack.torch_cuda}",
            stack.nccl_version and f"NCCL {stack.nccl_version}",
        ),
        "Driver": _phrases(
            driver.version or ("none" if driver.nvml in ("no-library", "not-loaded") else None),
            driver.cuda_version and f"runs up to CUDA {driver.cuda_version}",
            driver.cuda_error and f"CUDA fails with error {driver.cuda_error}",
            driver.version and _CUDA_STATES.get(driver.cuda or ""),
        ),
        "GPUs": _gpu_count(machine),
        "Network": _network(machine),
        "RDMA": _rdma_count(machine),
        "Limits": _phrases(
            limits.shm_free is not None and f"/dev/shm {byte_size(limits.shm_free)} free",
            limits.memlock is not None
            and f"locked memory {'unlimited' if limits.memlock < 0 else byte_size(limits.memlock)}",
            limits.open_files is not None and f"{limits.open_files:,} files",
        ),
    }
    return known_pairs(rows)


def _job(machine: Machine) -> str:
    launch = machine.launch
    shape = _phrases(
        launch.launcher != "manual" and launch.launcher,
        launch.rank is not None and f"rank {launch.rank}" + (f" of {launch.world_size}" if launch.world_size else ""),
        launch.nproc is not None and f"{counted(launch.nproc, 'process', 'processes')} here",
        launch.nnodes is not None and counted(launch.nnodes, "machine"),
        launch.master and f"master {launch.master.host}:{launch.port}",
    )
    return shape or "not stated; --nproc and --nnodes allow more checks"


def _gpu_count(machine: Machine) -> str:
    models = Counter(gpu.name or "unknown" for gpu in machine.gpus)
    if not models:
        return "none" if machine.visible_gpus == 0 else ""
    hidden = machine.visible_gpus is not None and machine.visible_gpus != len(machine.gpus)
    return _phrases(*(f"{n} x {name}" for name, n in models.items()), hidden and f"{machine.visible_gpus} visible")


def _network(machine: Machine) -> str:
    chosen, selected = machine.network.chosen, machine.network.selected
    if chosen is None or not selected:
        return "" if selected is None else "NCCL would find no interface"
    also = f", and may use {listed(selected[1:], 5)}" if selected[1:] else ""
    return f"NCCL would choose {chosen.name} ({chosen.address}){also}"


def _rdma_count(machine: Machine) -> str:
    if not machine.rdma:
        return "" if machine.network.interfaces is None else "no adapter"
    ready = ready_ports(machine)
    names = {"Ethernet": "RoCE", "InfiniBand": "InfiniBand"}
    kinds = Counter(names.get(port.link_layer or "", "other") + f" at {port.rate or 0:g} Gb/s" for port in ready)
    detail = ": " + ", ".join(f"{count} {kind}" for kind, count in kinds.items()) if kinds else ""
    total = sum(not port.management for port in machine.rdma)
    return f"{len(ready)} of {counted(total, 'port')} ready{detail}"


def _gpus(machine: Machine) -> Table:
    rows = [
        (
            str(gpu.index),
            f"cuda:{gpu.cuda_index}" if gpu.visible else Cell("hidden", "dim"),
            gpu.name.removeprefix("NVIDIA "),
            (gpu.bus_id or "").removeprefix("0000:"),
            f"{(gpu.memory_used or 0) / 2**30:.0f}/{gpu.memory_total / 2**30:.0f} GiB" if gpu.memory_total else "",
            f"x{gpu.pcie_width}" if gpu.pcie_width else "",
            Cell(_gpu_notes(gpu), "warn"),
        )
        for gpu in machine.gpus
    ]
    return Table(("GPU", "Job's", "Model", "Bus", "Used", "PCIe", "Notes"), rows)


def _gpu_notes(gpu: Gpu) -> str:
    return _phrases(
        gpu.error,
        gpu.holders and f"pid {spans((holder.pid for holder in gpu.holders if holder.pid is not None), 3)}",
        gpu.compute_mode != "default" and gpu.compute_mode,
        gpu.mig and "MIG",
        (gpu.ecc_uncorrected or gpu.remap_pending or gpu.remap_failed) and "ECC errors",
        gpu.fabric_state not in (None, "completed") and f"fabric {gpu.fabric_state}",
    )


def _topology(gpus: tuple[Gpu, ...]) -> tuple[Block, ...]:
    if len(gpus) < 2 or not all(len(gpu.links) == len(gpu.p2p) == len(gpus) for gpu in gpus):
        return ()
    rows = [[_link(link, allowed) for link, allowed in zip(gpu.links, gpu.p2p, strict=True)] for gpu in gpus]
    width = max(len(cell.text) for row in rows for cell in row) + 2
    per_picture = max((PICTURE_WIDTH - 6) // width, 1)
    pictures = []
    for start in range(0, len(gpus), per_picture):
        columns = slice(start, start + per_picture)
        header = (Cell("GPU".rjust(6) + "".join(str(gpu.index).rjust(width) for gpu in gpus[columns]), "dim"),)
        lines = [
            (Cell(str(gpu.index).rjust(6), "dim"), *(Cell(cell.text.rjust(width), cell.tone) for cell in row[columns]))
            for gpu, row in zip(gpus, rows, strict=True)
        ]
        pictures.append(Picture((header, *lines)))
    shown = {cell.text for row in rows for cell in row}
    legend = [meaning for kind, meaning in _LINK_MEANINGS.items() if any(text.startswith(kind) for text in shown)]
    if any(text.endswith("*") for text in shown):
        legend.append("* no P2P, so traffic goes through host memory")
    return (*pictures, Cell("; ".join(legend), "dim"))


def _link(link: str, p2p: bool | None) -> Cell:
    if p2p is False:
        return Cell(f"{link[:6]}*", "warn")
    if link.startswith("NV"):
        return Cell(link[:6], "good")
    return Cell(link[:6], "dim" if link == "X" else "plain")


def _settings(settings: tuple[Setting, ...]) -> Table:
    rows = [(setting.text, Cell(_setting_notes(setting), "dim")) for setting in settings]
    return Table(("Variable", "Notes"), rows, bare=True)


def _setting_notes(setting: Setting) -> str:
    return _phrases(
        setting.line and f"{setting.origin}:{setting.line}",
        setting.overridden and "overridden",
        _NAME_NOTES.get(setting.status),
        setting.problem and ("refused" if setting.rejected else _VALUE_NOTES.get(setting.problem, "misread")),
    )


def _interfaces(machine: Machine) -> Table:
    rows = [
        (
            interface.name,
            ", ".join(interface.addresses[:2]),
            _phrases(
                interface.kind,
                not interface.running and "down",
                interface.speed and f"{interface.speed / 1000:g} Gb/s",
                interface.mtu and f"MTU {interface.mtu}",
                interface.default_route and "default route",
            ),
        )
        for interface in machine.network.interfaces or ()
    ]
    return Table(("Name", "Addresses", "Notes"), rows)


def _rdma(machine: Machine) -> Table:
    rows = [
        (
            port.label,
            port.link_layer or "",
            port.state or "",
            f"{port.rate:g} Gb/s" if port.rate else "",
            _phrases(
                port.access not in (None, "ok") and f"device file {port.access}",
                port.management and "manages the NVSwitches",
                not port.selected and "not in NCCL_IB_HCA",
                (gid := routable_gid(port)) and f"GID {gid.index} is {gid.address}",
            ),
        )
        for port in machine.rdma
    ]
    return Table(("Port", "Link", "State", "Rate", "Notes"), rows)


def _paths(machine: Machine) -> Pairs:
    rows = {
        "Python": machine.stack.python,
        "torch": machine.stack.torch_path,
        "Built for": " ".join(machine.stack.architectures),
        "libnccl": machine.stack.nccl_path,
        "libcuda": machine.driver.library,
        "Kernel": machine.kernel,
        "CPU": machine.cpu,
    }
    return known_pairs(rows)

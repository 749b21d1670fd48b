"""What the logs show of one job: its GPUs, hosts, versions and settings."""

from collections import defaultdict
from itertools import chain

from nccl_doctor.facts.job import GpuUse, Host, Job
from nccl_doctor.report.blocks import PICTURE_WIDTH, Block, Cell, Picture, Section, Table, known_pairs
from nccl_doctor.words import clip, counted, listed, rank_names, spans

BOX, BOXES_IN_A_ROW, MAX_BOXES, MAX_HOSTS = 21, 3, 9, 2


def shared_gpus(job: Job) -> list[Section]:
    hosts = list(dict.fromkeys(gpu.host for gpu in job.shared_gpus))
    blocks: list[Block] = []
    for host in hosts[:MAX_HOSTS]:
        gpus = [gpu for gpu in job.gpus if gpu.host == host]
        shown = sorted(gpus, key=lambda gpu: (len(gpu.ranks) < 2, gpu.bus_id))[:MAX_BOXES]
        lines: list[tuple[str | Cell, ...]] = [(Cell(clip(f"on {host}", PICTURE_WIDTH), "dim"),)] if host else []
        for start in range(0, len(shown), BOXES_IN_A_ROW):
            boxes = [_box(gpu) for gpu in shown[start : start + BOXES_IN_A_ROW]]
            lines += [tuple(chain(*((part, " ") for part in parts)))[:-1] for parts in zip(*boxes, strict=True)]
        if len(gpus) > len(shown):
            lines.append((Cell(f"and {counted(len(gpus) - len(shown), 'more GPU')}", "dim"),))
        blocks.append(Picture(tuple(lines)))
    if len(hosts) > MAX_HOSTS:
        blocks.append(Cell(f"GPUs are shared on {counted(len(hosts) - MAX_HOSTS, 'more host')} too.", "dim"))
    return [Section("Ranks on GPUs", tuple(blocks))]


def _box(gpu: GpuUse) -> list[Cell]:
    names = rank_names(gpu.ranks) if gpu.ranks else "no rank known"
    inside = names if len(names) <= BOX - 2 else counted(len(gpu.ranks), "rank")
    top = f" GPU {clip(gpu.bus_id, BOX - 6)} ".center(BOX, "-")
    lines = [f"+{top}+", f"|{inside.center(BOX)}|", f"+{'-' * BOX}+"]
    return [Cell(line, "bad" if len(gpu.ranks) > 1 else "plain") for line in lines]


def job_summary(job: Job) -> list[Section]:
    nets = _distinct(*(host.net for host in job.hosts))
    interfaces = _distinct(*(host.interface for host in job.hosts))
    network = [listed(nets), f"bootstrap on {listed(interfaces)}" if interfaces else ""]
    rows = {
        "Size": _size(job),
        "Versions": _versions(job),
        "Network": "; ".join(filter(None, network)),
        "Transports": ", ".join(job.transports),
        "Attempt": _attempt(job),
    }
    has_details = any(host.net or host.interface or host.nccl_version for host in job.hosts)
    return [
        Section("The job", (known_pairs(rows),)),
        Section("Hosts", (_hosts(job.hosts if has_details else ()),), detail=True),
        Section("Settings that NCCL read", (_settings(job),), detail=True),
        Section("How the processes ended", (_exits(job),), detail=True),
    ]


def _distinct(*values: str | None) -> list[str]:
    return [value for value in dict.fromkeys(values) if value]


def _attempt(job: Job) -> str:
    which = f"restart {job.attempt}" if job.attempt else "the first"
    if job.restarted:
        return f"{which}; a restart followed"
    return which if job.attempt else ""


def _size(job: Job) -> str:
    if job.world_size is None:
        return ""
    where = f" on {counted(job.machines, 'machine')}" if job.machines else ""
    if not where and job.multi_node:
        where = " on several machines"
    nodes = f" (NCCL counts {counted(job.nodes, 'node')})" if job.nodes and job.nodes != job.machines else ""
    return counted(job.world_size, "rank") + where + nodes


def _driver(host: Host) -> str | None:
    return None if host.cuda_driver is None else f"{host.cuda_driver // 1000}.{host.cuda_driver % 1000 // 10}"


def _versions(job: Job) -> str:
    versions = {
        "torch": _distinct(job.torch_version),
        "NCCL": _distinct(*(host.nccl_version for host in job.hosts)) or _distinct(job.nccl_version),
        "built for CUDA": _distinct(job.cuda_version),
        "driver for CUDA": _distinct(*map(_driver, job.hosts)),
    }
    return ", ".join(f"{name} {listed(found)}" for name, found in versions.items() if found)


def _hosts(hosts: tuple[Host, ...]) -> Table:
    """Lists the hosts, the odd ones first. Once there are many, those that are set up alike share a row."""
    alike: dict[tuple[str | None, ...], list[Host]] = defaultdict(list)
    for host in hosts:
        devices = " ".join(host.ib_devices + host.link_layers if host.ib_devices else host.socket_interfaces)
        own = host.name if len(hosts) <= 8 else None
        alike[own, host.interface, f"{host.net or ''} {devices}".strip(), host.nccl_version].append(host)
    rows = []
    for (_, interface, net, version), group in sorted(alike.items(), key=lambda item: len(item[1])):
        bootstrap = " ".join(_distinct(interface, group[0].address if len(group) == 1 else None))
        ranks = spans((rank for host in group for rank in host.ranks), 3)
        rows.append((listed([host.name for host in group], 2), ranks, bootstrap, net or "", version or ""))
    return Table(("Host", "Ranks", "Bootstrap", "Network", "NCCL"), rows)


def _settings(job: Job) -> Table:
    rows = []
    for setting in sorted(job.settings, key=lambda setting: setting.name):
        everywhere = len(setting.hosts) == len(job.hosts) > 1
        rows.append((setting.name, setting.value, "all" if everywhere else listed(setting.hosts, 2)))
    return Table(("Variable", "Value", "Hosts"), rows)


def _exits(job: Job) -> Table:
    alike: dict[str, list[int | None]] = defaultdict(list)
    for end in job.exits:
        how = end.signal or ("ended" if end.code is None else f"exit status {end.code}")
        if end.by_launcher:
            how += " from the launcher"
        if end.blamed_by_launcher:
            how += ", which the launcher names first"
        alike[how].append(end.rank)
    rows = [(spans(rank for rank in ranks if rank is not None) or "unknown", how) for how, ranks in alike.items()]
    return Table(("Ranks", "Ending"), rows)

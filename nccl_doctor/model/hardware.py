"""The hosts, GPUs, networks and settings that a job's logs show."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from nccl_doctor.domain import log_lines as lines
from nccl_doctor.facts.job import GpuUse, Host, LoggedSetting
from nccl_doctor.facts.log import Message
from nccl_doctor.model.identity import RankTable
from nccl_doctor.model.transcript import Transcript


def bus_address(bus_id: str) -> str:
    """NCCL's `b1000` is b1:00.0."""
    number = int(bus_id, 16)
    domain = f"{number >> 20:04x}:" if number >> 20 else ""
    return f"{domain}{number >> 12 & 0xFF:02x}:{number >> 4 & 0xFF:02x}.{number & 0xF:x}"


def read_hosts(transcript: Transcript) -> tuple[Host, ...]:
    """Collects each host's facts. Lines without a header belong to the host of their file, named or not."""
    names: dict[str, set[str]] = defaultdict(set)
    ranks: dict[str, set[int]] = defaultdict(set)
    for message in transcript.messages:
        if message.host and (message.pid is not None or message.rank is not None):
            names[message.file].add(message.host)
            ranks[message.host].update(() if message.rank is None else (message.rank,))
    found: dict[str, dict[str, Any]] = {name: {} for name in ranks}

    def note(message: Message, **values: Any) -> None:
        in_file = names[message.file]
        if message.host or len(in_file) <= 1:
            host = found.setdefault(message.host or next(iter(in_file), message.file), {})
            if not values.keys() <= host.keys():
                host.update({**values, **host})

    def firsts(line: lines.LineKind) -> list[tuple[Message, re.Match[str]]]:
        """One line of each host is enough."""
        return list({row[0].host or row[0].file: row for row in reversed(transcript.find(line))}.values())

    for message, line in firsts(lines.BOOTSTRAP):
        note(message, interface=line["name"], address=line["address"], bootstrap_line=message.evidence)
    for message, line in firsts(lines.NETWORK):
        note(message, net=line["name"].strip(), net_line=message.evidence)
    for message, line in firsts(lines.SOCKETS):
        note(message, socket_interfaces=tuple(re.findall(r"\[\d+\]([\w.@-]+):", line["list"])))
        note(message, net="Socket", net_line=message.evidence)  # Before 2.6 no line gives the verdict.
    for message, line in firsts(lines.ADAPTERS):
        if ports := re.findall(r"\[\d+\]=?\{?([\w.-]+):\d+/(\w+)", line["list"]):
            devices, layers = (tuple(dict.fromkeys(column)) for column in zip(*ports, strict=True))
            note(message, ib_devices=devices, link_layers=layers, net="IB", net_line=message.evidence)
    for message, line in firsts(lines.DRIVER):
        note(message, cuda_driver=int(line["version"]))
    for message, line in transcript.find(lines.VERSION):
        if line["cuda"] and found.get(message.host or "", {}).get("nccl_version") is None:
            note(message, nccl_version=line["nccl"], version_line=message.evidence)
    return tuple(Host(name, tuple(sorted(ranks.get(name, ()))), **values) for name, values in found.items())


def read_settings(transcript: Transcript) -> tuple[LoggedSetting, ...]:
    seen: dict[tuple[str, str], list[Message]] = defaultdict(list)
    for message, line in transcript.find(lines.SETTING):
        seen[line["name"], line["value"].removesuffix(".")].append(message)
    return tuple(
        LoggedSetting(name, value, tuple(sorted({m.host for m in messages if m.host})), messages[0].evidence)
        for (name, value), messages in seen.items()
    )


def read_transports(transcript: Transcript) -> tuple[str, ...]:
    names = (line["name"].replace("direct shared memory", "SHM") for line in transcript.matches(lines.TRANSPORT))
    return tuple(dict.fromkeys(names))


def read_gpus(transcript: Transcript, table: RankTable) -> tuple[GpuUse, ...]:
    pairs: dict[tuple[str | None, str], set[int]] = defaultdict(set)
    for message, line in transcript.find(lines.SAME_GPU):
        ranks = {int(line["one"]), int(line["other"])}
        bus = bus_address(line["bus"])
        # A `Last error:` has no header, so it joins the GPU that one of its ranks is already known to use.
        known = (key for key, users in pairs.items() if key[1] == bus and users & ranks)
        pairs[next(known, (message.host or f"\0{min(ranks)}", bus))] |= ranks
    shared = {rank for users in pairs.values() for rank in users}
    uses = [
        GpuUse(bus, None if not host or host[0] == "\0" else host, tuple(sorted(users)))
        for (host, bus), users in pairs.items()
    ]
    # Only NCCL's own complaint proves sharing: machines can share a name, and with it every bus id.
    for rank, (message, init) in sorted(table.world_inits.items()):
        if init["bus"] and rank not in shared:
            uses.append(GpuUse(bus_address(init["bus"]), message.host, (rank,)))
    return tuple(sorted(uses, key=lambda use: use.ranks))


def count_machines(
    transcript: Transcript, hosts: Sequence[Host], table: RankTable
) -> tuple[int | None, int | None, bool | None]:
    """NCCL's nodes, the machines, and whether there are several."""
    shapes = (line for line in transcript.matches(lines.SHAPE) if int(line["size"]) == table.world_size)
    nodes = next((int(line["nodes"]) for line in shapes), None)
    named = {message.host for message in transcript.messages if message.pid is not None} - {None}
    named |= {end.host.partition(".")[0] for end in table.exits if end.host} if not named else set()
    addresses = {line["address"] for line in transcript.matches(lines.BOOTSTRAP)}
    seen = max(len(named), len(addresses))
    placed = {rank for host in hosts for rank in host.ranks}
    multiplied = any(line["name"] == "NCCL_HOSTID" for line in transcript.matches(lines.SETTING))
    machines = None
    if nodes and not multiplied:
        machines = nodes
    elif table.world_size and len(placed) >= table.world_size:
        machines = max(seen, 1)
    if machines:
        return nodes, machines, machines > 1
    other_hosts = any(end.rank is not None and end.local_rank not in (None, end.rank) for end in table.exits)
    return nodes, None, True if seen > 1 or other_hosts else None

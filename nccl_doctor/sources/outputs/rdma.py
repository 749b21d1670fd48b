"""Reads the lists of RDMA ports that ibstat, ibstatus, ibv_devinfo and ibdev2netdev print."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from nccl_doctor.facts.evidence import Evidence
from nccl_doctor.facts.log import Message
from nccl_doctor.facts.machine import Machine, RdmaPort

_ADAPTERS = {
    "ibstat": re.compile(r"CA '([\w.-]+)'"),
    "ibv_devinfo": re.compile(r"hca_id:\s+([\w.-]+)"),
    "ibstatus": re.compile(r"Infiniband device '([\w.-]+)' port (\d{1,3})"),
}
_PORT = re.compile(r"Port (\d{1,3}):$|port:\s+(\d{1,3})$")
_FIELDS = {
    "model": re.compile(r"(?:CA type|vendor_part_id):\s+(?:MT)?(\w+)"),
    "card": re.compile(r"(?:System image GUID|sys_image_guid):\s+(\S+)"),
    "firmware": re.compile(r"(?:Firmware version|fw_ver):\s+(\S+)"),
    "state": re.compile(r"[Ss]tate:\s+(?:PORT_|\d: )?([A-Za-z]+)"),
    "physical_state": re.compile(r"(?:Physical state|phys[ _]state):\s+(?:\d: )?(\w+)"),
    "rate": re.compile(r"[Rr]ate:\s+(\d{1,4}(?:\.\d)?)"),
    "link_layer": re.compile(r"[Ll]ink[ _]layer:\s+(\w+)"),
}
_OF_ADAPTER = ("device", "model", "card", "firmware")
_NETDEV = re.compile(
    r"(?:\S+ )?(?P<device>[a-z][\w.-]+) (?:\(MT(?P<model>\d+).*)?port (?P<port>\d{1,3}) (?:\((?P<state>[A-Z]+) *\) )?"
    r"==> (?P<interface>\S+) \((?P<up>Up|Down)\)"
)
_SPELLINGS = {"INITIALIZING": "INIT", "IB": "InfiniBand", "Unspecified": "Unknown"}


def read(lines: Sequence[Message]) -> Iterator[Machine]:
    for tool, ports in (*_listed_ports(lines).items(), ("ibdev2netdev", _netdev_ports(lines))):
        machines: list[dict[str, RdmaPort]] = []
        for port in ports:
            if not machines or port.label in machines[-1]:
                machines.append({})
            # A paste cannot show who may open the device, and the rules count only ports that can be opened.
            machines[-1][port.label] = replace(port, access="ok")
        for found in machines:
            first = next(iter(found.values())).pasted or Evidence()
            yield Machine(rdma=tuple(found.values()), pasted=(replace(first, note=tool),))


def _listed_ports(lines: Sequence[Message]) -> dict[str, list[RdmaPort]]:
    """A port has the fields of its adapter, which stand above it, and then its own."""
    found: list[tuple[str, dict[str, Any]]] = []
    for line in lines:
        adapters = ((tool, pattern.match(line.text)) for tool, pattern in _ADAPTERS.items())
        if opened := next(((tool, adapter) for tool, adapter in adapters if adapter), None):
            tool, adapter = opened
            found.append((tool, {"device": adapter[1], "port": int(adapter[2]) if tool == "ibstatus" else 1}))
        elif found and (port := _PORT.match(line.text)):
            tool, above = found[-1]
            shared: dict[str, Any] = {name: above[name] for name in _OF_ADAPTER if name in above}
            found.append((tool, {**shared, "port": int(port[1] or port[2])}))
        elif found:
            _add_field(found[-1][1], line)
    ports: dict[str, list[RdmaPort]] = {}
    for tool, fields in found:
        if "state" in fields:
            ports.setdefault(tool, []).append(RdmaPort(**fields))
    return ports


def _add_field(fields: dict[str, Any], line: Message) -> None:
    for name, pattern in _FIELDS.items():
        if name not in fields and (found := pattern.match(line.text)):
            value = found[1].upper() if name == "state" else found[1]
            fields[name] = float(value) if name == "rate" else _SPELLINGS.get(value, value)
            if name == "state":
                fields["pasted"] = replace(line.evidence, text=" ".join(line.text.split()), note=fields["device"])


def _netdev_ports(lines: Sequence[Message]) -> list[RdmaPort]:
    rows = [(line, found) for line in lines if (found := _NETDEV.match(" ".join(line.text.split())))]
    over_infiniband = [row["up"] for _, row in rows if row["interface"].startswith("ib")]
    # Up and Down are about the IP interface, which InfiniBand does not need. Down tells only where most are up.
    uses_ipoib = over_infiniband.count("Up") > len(over_infiniband) / 2
    ports = []
    for line, row in rows:
        is_infiniband = row["interface"].startswith("ib")
        state = "ACTIVE" if row["up"] == "Up" else "DOWN" if uses_ipoib or not is_infiniband else None
        port = RdmaPort(row["device"], int(row["port"]), "InfiniBand" if is_infiniband else "Ethernet")
        ports.append(replace(port, state=row["state"] or state, model=row["model"], pasted=line.evidence))
    return ports

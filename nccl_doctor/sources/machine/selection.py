"""Which interfaces and adapters NCCL would choose. These follow NCCL's own socket and verbs code."""

import ipaddress
from collections.abc import Mapping, Sequence

from nccl_doctor.domain.versions import is_before
from nccl_doctor.facts.machine import Interface

MAX_INTERFACES = 16


def list_selects(selector: str, name: str, port: int | None = None) -> bool:
    """The grammar of NCCL_SOCKET_IFNAME and NCCL_IB_HCA: `^`, then `=`, then prefixes. Nothing is trimmed."""
    excluding = selector.startswith("^")
    selector = selector.removeprefix("^")
    exact = selector.startswith("=")
    entries = [entry.split(":") for entry in selector.removeprefix("=").split(",") if entry.partition(":")[0]]

    def fits(prefix: str, wanted_port: str = "", *_: str) -> bool:
        same_port = port is None or not wanted_port.isdecimal() or wanted_port.lstrip("0") == str(port)
        return same_port and (name == prefix if exact else name.startswith(prefix))

    return (not entries or any(fits(*entry) for entry in entries)) != excluding


def select_interfaces(
    interfaces: Sequence[Interface], env: Mapping[str, str], nccl_version: str | None = None
) -> tuple[Interface, ...]:
    """The interfaces that NCCL would use under these settings; the first carries its bootstrap."""
    older = is_before(nccl_version, "2.28.3")
    family = {"AF_INET": 4, "AF_INET6": 6}.get(env.get("NCCL_SOCKET_FAMILY", ""))
    usable = [
        (address, interface)
        for interface in interfaces
        for address in map(ipaddress.ip_interface, interface.addresses)
        if (older or interface.running) and str(address.ip) != "::1" and family in (None, address.version)
    ]
    usable.sort(key=lambda pair: pair[0].version)  # getifaddrs lists all IPv4 addresses first.
    candidates = list(dict.fromkeys(interface for _, interface in usable))

    def named(selector: str) -> list[Interface]:
        return [interface for interface in candidates if list_selects(selector, interface.name)]

    root = _address_of(env.get("NCCL_COMM_ID", ""))
    on_root_subnet = [interface for address, interface in usable if root is not None and root in address.network]
    if len(selector := env.get("NCCL_SOCKET_IFNAME", "")) > 1:
        chosen = named(selector)
    else:
        ordinary = named("^docker,lo" if older else "^docker,lo,virbr")
        chosen = named("ib") or on_root_subnet or ordinary or named("docker") or named("lo") or named("virbr")
    return tuple(dict.fromkeys(on_root_subnet[:1] + chosen))[:MAX_INTERFACES]


def _address_of(endpoint: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(endpoint.rpartition(":")[0].strip("[]"))
    except ValueError:
        return None

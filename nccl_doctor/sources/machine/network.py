"""Network interfaces, and what host names resolve to."""

import ipaddress
from collections.abc import Sequence

from nccl_doctor.facts.machine import Interface, Lookup
from nccl_doctor.sources.machine.children import Answer
from nccl_doctor.sources.machine.system import System, number, text

_NET = "/sys/class/net"
_KINDS = {772: "loopback", 32: "infiniband", 65534: "tunnel", 512: "tunnel", 768: "tunnel", 776: "tunnel"}
# Known by name, because sysfs may be absent, or may show another network namespace.
_BRIDGES = ("docker", "virbr", "br-", "cni", "podman", "lxcbr", "lxdbr", "vmnet", "vboxnet", "veth", "cali", "lxc")
_TUNNELS = ("tailscale", "wg", "zt", "tun", "tap", "flannel", "vxlan", "cilium_", "kube-ipvs", "nodelocaldns", "dummy")


def collect_interfaces(system: System) -> tuple[Interface, ...] | None:
    entries = system.addresses()
    if entries is None:
        return None
    routes = [line.split() for line in (system.read("/proc/net/route") or "").splitlines()]
    default = {route[0] for route in routes if len(route) > 7 and route[1] == route[7] == "00000000"}
    addresses: dict[str, list[str]] = {}
    for entry in entries:
        addresses.setdefault(entry["name"], []).append(entry["address"])
    running = {entry["name"] for entry in entries if entry["running"]}
    return tuple(
        Interface(
            name,
            tuple(found),
            name in running,
            _kind(system, name, name in default),
            number(system, f"{_NET}/{name}/speed"),
            number(system, f"{_NET}/{name}/mtu"),
            name in default,
            all(":" in address for address in found),
        )
        for name, found in addresses.items()
    )


def _kind(system: System, name: str, default_route: bool) -> str:
    if name.partition(":")[0] == "lo":
        return "loopback"
    if kind := _KINDS.get(number(system, f"{_NET}/{name}/type") or 0):
        return kind
    if default_route:
        return "ethernet"
    if "DEVTYPE=bridge" in (text(system, f"{_NET}/{name}/uevent") or ""):
        ports = system.names(f"{_NET}/{name}/brif")
        wired = any(system.resolve(f"{_NET}/{port}/device") or port.startswith("bond") for port in ports)
        return "ethernet" if wired else "bridge"
    if name.startswith(_BRIDGES):
        return "bridge"
    return "tunnel" if name.startswith(_TUNNELS) else "ethernet"


def read_lookup(host: str, answer: Answer, interfaces: Sequence[Interface] | None, own_name: str) -> Lookup:
    found = answer.data.get(host, {})
    if not (addresses := tuple(found.get("addresses", ()))):
        return Lookup(host, error=found.get("error"), timed_out=not found and answer.outcome == "hung")
    parsed = [ipaddress.ip_address(address.partition("%")[0]) for address in addresses]
    loopback = all(address.is_loopback or address.is_unspecified for address in parsed)
    own = {ipaddress.ip_interface(address).ip for interface in interfaces or () for address in interface.addresses}
    local = loopback or host == own_name or not own.isdisjoint(parsed)
    return Lookup(host, addresses, is_loopback=loopback, is_local=local if local or interfaces else None)

"""Whether the hosts can open TCP connections to each other, on the interface that the backend would choose."""

import ipaddress
import os
import socket
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from nccl_doctor.facts.machine import Interface, Machine
from nccl_doctor.model.machine import best
from nccl_doctor.records import read_only
from nccl_doctor.sources.probe.store import Listener, receive

CONNECT_SECONDS = 4.0
MAX_PARTNERS = 4
MAX_INTERFACES = 8
MAX_TARGETS = MAX_PARTNERS * MAX_INTERFACES


@read_only
class Target:
    member: int = 0
    interface: str = ""
    address: str = ""
    port: int = 0
    token: str = ""
    testers: tuple[int, ...] = ()
    """The members that are to try it."""


class Beacon(Listener):
    """Listens on a port that the kernel picks, as NCCL does. Its token shows that the right host answered."""

    def __init__(self) -> None:
        self.token = os.urandom(8).hex()
        super().__init__(lambda connection: connection.sendall(self.token.encode()), MAX_TARGETS)


def try_targets(targets: Sequence[Target]) -> tuple[str, ...]:
    """Connect to each, and return its error or an empty text."""
    with ThreadPoolExecutor(MAX_TARGETS) as pool:
        return tuple(pool.map(_try, targets[:MAX_TARGETS]))


def _try(target: Target) -> str:
    try:
        address = str(ipaddress.ip_address(target.address))  # Never a name: another host chose it.
        with socket.create_connection((address, target.port), CONNECT_SECONDS) as peer:
            return "" if receive(peer, 16) == target.token.encode() else "another program answered"
    except TimeoutError:
        return f"no answer in {CONNECT_SECONDS:g} s"
    except (OSError, ValueError, OverflowError) as error:
        return getattr(error, "strerror", None) or str(error)


def chosen_interface(machine: Machine, on_gpu: bool) -> Interface | None:
    """The backend's choice. gloo takes GLOO_SOCKET_IFNAME, else the address of the host's name, else the loopback."""
    network = machine.network
    interfaces = {interface.name: interface for interface in network.interfaces or ()}
    if on_gpu:
        return network.chosen
    if name := machine.env.get("GLOO_SOCKET_IFNAME"):
        return interfaces.get(name.partition(",")[0])
    for address in network.own_name.addresses if network.own_name else ():
        for interface in interfaces.values():
            if any(own.partition("/")[0] == address for own in interface.addresses):
                return Interface(interface.name, (address,))
    return interfaces.get("lo")


def other_interfaces(machine: Machine, chosen: Interface | None) -> list[Interface]:
    """The interfaces to try if the chosen one fails, the likeliest first."""
    others = [
        interface
        for interface in machine.network.interfaces or ()
        if interface.running and interface.kind != "loopback" and not (interface.address or "").startswith("fe80:")
        if chosen is None or interface.name != chosen.name
    ]
    return sorted(others, key=lambda interface: interface != best(machine.network))[:MAX_INTERFACES]

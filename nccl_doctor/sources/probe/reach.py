"""Whether the hosts can open TCP connections to each other, on the interface that the backend would choose."""

from __future__ import annotations

import contextlib
import ipaddress
import os
import socket
import threading
from collections.abc import Sequence
from dataclasses import dataclass

from nccl_doctor.facts.machine import Interface, Machine
from nccl_doctor.model.machine import best
from nccl_doctor.sources.probe.store import listen, receive, stop_listening

CONNECT_SECONDS = 4.0
MOST_PARTNERS = 4
MOST_INTERFACES = 8


@dataclass(frozen=True)
class Target:
    member: int = 0
    interface: str = ""
    address: str = ""
    port: int = 0
    token: str = ""
    testers: tuple[int, ...] = ()
    """The members that shall try it."""


class Beacon:
    """Listens on a port that the kernel picks, as NCCL does. Its token shows that the right host answered."""

    def __init__(self) -> None:
        self._listener = listen(0)
        self.port: int = self._listener.getsockname()[1]
        self.token = os.urandom(8).hex()
        threading.Thread(target=self._answer, daemon=True).start()

    def _answer(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                with self._listener.accept()[0] as connection, contextlib.suppress(OSError):
                    connection.sendall(self.token.encode())

    def close(self) -> None:
        stop_listening(self._listener)


def try_targets(targets: Sequence[Target]) -> tuple[str, ...]:
    """The error for each, or an empty text."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(MOST_PARTNERS * MOST_INTERFACES) as pool:
        return tuple(pool.map(_try, targets[: MOST_PARTNERS * MOST_INTERFACES]))


def _try(target: Target) -> str:
    try:
        with socket.create_connection(
            (str(ipaddress.ip_address(target.address)), target.port), CONNECT_SECONDS
        ) as peer:
            return "" if receive(peer, 16) == target.token.encode() else "another program answered"
    except TimeoutError:
        return f"no answer in {CONNECT_SECONDS:g} s"
    except (OSError, ValueError, OverflowError) as error:
        return getattr(error, "strerror", None) or str(error)


def chosen_interface(machine: Machine, on_gpu: bool) -> Interface | None:
    """gloo takes GLOO_SOCKET_IFNAME, or else the address of the host's own name, or else the loopback."""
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
    """The likeliest first."""
    others = [
        interface
        for interface in machine.network.interfaces or ()
        if interface.running and interface.kind != "loopback" and not (interface.address or "").startswith("fe80:")
        if chosen is None or interface.name != chosen.name
    ]
    return sorted(others, key=lambda interface: interface != best(machine.network))[:MOST_INTERFACES]

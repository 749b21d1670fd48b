"""The variables of a rank: what the doctor always changes, and what its experiments may change."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from nccl_doctor.domain.variables.values import ENVIRONMENT
from nccl_doctor.facts.machine import Machine
from nccl_doctor.facts.probe import Change
from nccl_doctor.sources.probe.search import Candidates
from nccl_doctor.sources.probe.trial import Seat

NVLS = Change("NCCL_NVLS_ENABLE", "0")
CUMEM_HOST = Change("NCCL_CUMEM_HOST_ENABLE", "0")
CUMEM = Change("NCCL_CUMEM_ENABLE", "0")
PCIE_P2P = Change("NCCL_P2P_LEVEL", "NVL")
P2P = Change("NCCL_P2P_DISABLE", "1")
SHM = Change("NCCL_SHM_DISABLE", "1")
GPUDIRECT = Change("NCCL_NET_GDR_LEVEL", "LOC")
PLUGIN = Change("NCCL_NET_PLUGIN", "none")
IB = Change("NCCL_IB_DISABLE", "1")
SWITCHES = (NVLS, CUMEM_HOST, CUMEM, GPUDIRECT, PCIE_P2P, P2P, SHM, PLUGIN, IB)
"""The mildest first."""

HOST_ID = "NCCL_HOSTID"
_PREFIXES = ("NCCL_", "GLOO_", "TORCH_NCCL_")
_STATUSES_READ = ("known", "renamed", "unknown")
_INTERFACES = re.compile(r"[\w.@:+-]{1,15}(,[\w.@:+-]{1,15}){0,15}", re.ASCII)
_MOST_ALTERNATIVES = 3


def interface_variable(seats: Sequence[Seat]) -> str:
    return "GLOO_SOCKET_IFNAME" if seats[0].gpu is None else "NCCL_SOCKET_IFNAME"


def standing_changes(machine: Machine, seats: Sequence[Seat]) -> tuple[Change, ...]:
    if seats[0].gpu is None:
        return ()
    env, changes = machine.env, []
    if env.get("NCCL_DEBUG", "").upper() != "INFO":
        changes.append(Change("NCCL_DEBUG", "INFO", "to read NCCL's log"))
    if "NCCL_DEBUG_SUBSYS" in env:
        changes.append(Change("NCCL_DEBUG_SUBSYS", "INIT,ENV,BOOTSTRAP,NET", "to read NCCL's log"))
    if "NCCL_DEBUG_FILE" in env:
        changes.append(Change("NCCL_DEBUG_FILE", None, "to leave your log files alone"))
    if any(seat.shared for seat in seats):
        changes.append(Change(HOST_ID, "probe-<rank>", "so that ranks can share a GPU"))
        if len({seat.host for seat in seats}) == 1 and not env.get("NCCL_SOCKET_IFNAME"):
            changes.append(Change("NCCL_SOCKET_IFNAME", "lo", "to keep their traffic on this machine"))
    return tuple(changes)


def rank_environment(
    environ: Mapping[str, str], machine: Machine, changes: Sequence[Change], seat: Seat, rank: int
) -> dict[str, str]:
    result = dict(environ)
    in_files = {setting.name for setting in machine.settings if setting.origin != ENVIRONMENT}
    for change in changes:
        if change.value is None:
            result.pop(change.name, None)
            if change.name in in_files:
                result[change.name] = ""  # The environment wins over nccl.conf, and empty means the default.
        elif change.name.endswith("_SOCKET_IFNAME") and seat.interface in change.value.split(","):
            result[change.name] = str(seat.interface)
        else:
            result[change.name] = change.value.replace("<rank>", str(rank))
    return result


def is_permitted(change: Change) -> bool:
    """What another host may ask of this one. Some of NCCL's variables name a library to load or a file to write."""
    if change.value is None:
        return change.name.startswith(_PREFIXES) and not change.name.startswith("NCCL_DEBUG")
    if change.name in ("NCCL_SOCKET_IFNAME", "GLOO_SOCKET_IFNAME"):
        return bool(_INTERFACES.fullmatch(change.value))
    return Change(change.name, change.value) in SWITCHES


def candidates(machines: Sequence[Machine], seats: Sequence[Seat]) -> Candidates:
    """Only what can matter to these ranks: taking back the user's own settings, the interface, then the switches."""
    on_gpu, variable = seats[0].gpu is not None, interface_variable(seats)
    prefixes = ("NCCL_", "TORCH_NCCL_") if on_gpu else ("GLOO_",)
    read = (s for m in machines for s in m.setting.values() if s.owner != "other" and s.status in _STATUSES_READ)
    own = dict.fromkeys(setting.name for setting in read if setting.name.startswith(prefixes))
    undone = [change for name in own if is_permitted(change := Change(name)) and name != HOST_ID]
    if HOST_ID in own and not any(seat.shared for seat in seats):
        undone.append(Change(HOST_ID))
    interfaces = [Change(variable, name) for name in _interfaces(machines, seats)]
    interfaces = [c for c in interfaces if is_permitted(c) and any(m.env.get(variable) != c.value for m in machines)]
    switches = [
        switch
        for switch in SWITCHES
        if on_gpu
        and _can_matter(switch, machines, seats)
        and any(m.env.get(switch.name) != switch.value for m in machines)
    ]
    return Candidates((*undone, *interfaces[:1], *switches), tuple(interfaces[1 : 1 + _MOST_ALTERNATIVES]))


def _interfaces(machines: Sequence[Machine], seats: Sequence[Seat]) -> list[str]:
    names = [[i.name for i in machine.network.interfaces or () if i.running] for machine in machines]
    common = [name for name in names[0] if name != "lo" and all(name in others for others in names)]
    if len({seat.host for seat in seats}) == 1:
        already_on_loopback = any(seat.shared for seat in seats) and not machines[0].env.get("NCCL_SOCKET_IFNAME")
        return [] if already_on_loopback else ["lo"]
    reachable = ",".join(dict.fromkeys(seat.interface for seat in seats if seat.interface))
    return list(dict.fromkeys(filter(None, [reachable, *common])))


def _can_matter(switch: Change, machines: Sequence[Machine], seats: Sequence[Seat]) -> bool:
    own_gpus = [seat.host for seat in seats if not seat.shared]
    neighbours = len(own_gpus) > len(set(own_gpus))
    if switch in (NVLS, P2P, SHM):
        return neighbours
    if switch == PCIE_P2P:  # Without NVLink it is the same as no P2P at all.
        return neighbours and any(gpu.nvlinks_active for machine in machines for gpu in machine.gpus)
    return switch not in (GPUDIRECT, IB) or any(machine.rdma for machine in machines)

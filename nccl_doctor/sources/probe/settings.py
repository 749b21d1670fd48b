"""The variables of a rank: what the doctor always changes, and what its experiments may change."""

import re
from collections.abc import Mapping, Sequence

from nccl_doctor.domain.variables.values import ENVIRONMENT
from nccl_doctor.domain.versions import is_before
from nccl_doctor.facts.machine import Machine
from nccl_doctor.facts.probe import Change
from nccl_doctor.sources.probe.trial import Placement

SWITCHES = {
    Change("NCCL_MNNVL_ENABLE", "0"): "multi-node nvlink",
    Change("NCCL_NVLS_ENABLE", "0"): "peers",
    Change("NCCL_CUMEM_HOST_ENABLE", "0"): "nothing",
    Change("NCCL_CUMEM_ENABLE", "0"): "nothing",
    Change("NCCL_NET_GDR_LEVEL", "LOC"): "rdma",
    Change("NCCL_P2P_LEVEL", "NVL"): "nvlink",  # Without NVLink it is the same as no P2P at all.
    Change("NCCL_P2P_DISABLE", "1"): "peers",
    Change("NCCL_SHM_DISABLE", "1"): "peers",
    Change("NCCL_NET_PLUGIN", "none"): "nothing",
    Change("NCCL_NET", "Socket"): "rdma",  # Plugins ignore NCCL_IB_DISABLE.
}
"""The mildest first, with what each needs in order to matter. Peers are two GPUs of one host."""

HOST_ID, MULTI_RANK = "NCCL_HOSTID", "NCCL_MULTI_RANK_GPU_ENABLE"
_DIAGNOSTICS = ("NCCL_RUN_DIAGNOSTICS", "NCCL_RUN_RAS_DIAGNOSTICS")
_PREFIXES = ("NCCL_", "GLOO_", "TORCH_NCCL_")
_INTERFACES = re.compile(r"[\w.@:+-]{1,15}(,[\w.@:+-]{1,15}){0,15}", re.ASCII)


def standing_changes(machine: Machine, ranks: Sequence[Placement]) -> tuple[Change, ...]:
    """What the doctor changes in every experiment."""
    if ranks[0].gpu is None:
        return ()
    env, changes = machine.env, []
    if env.get("NCCL_DEBUG", "").upper() != "INFO":
        changes.append(Change("NCCL_DEBUG", "INFO", "to read NCCL's log"))
    if "NCCL_DEBUG_SUBSYS" in env:
        changes.append(Change("NCCL_DEBUG_SUBSYS", "INIT,ENV,BOOTSTRAP,NET", "to read NCCL's log"))
    if "NCCL_DEBUG_FILE" in env:
        changes.append(Change("NCCL_DEBUG_FILE", None, "to leave your log files alone"))
    if any(rank.shared for rank in ranks):
        if not shares_as_one_node(machine):
            changes.append(Change(HOST_ID, "probe-<rank>", "so that ranks can share a GPU"))
        if len({rank.host for rank in ranks}) == 1 and not env.get("NCCL_SOCKET_IFNAME"):
            changes.append(Change("NCCL_SOCKET_IFNAME", "lo", "to keep their traffic on this machine"))
    return tuple(changes)


def shares_as_one_node(machine: Machine) -> bool:
    """The user lets NCCL put several ranks on a GPU. They then talk over P2P, and need not pose as separate hosts."""
    return machine.env.get(MULTI_RANK) == "1" and not is_before(machine.stack.nccl_version, "2.30.3")


def diagnostics(machine: Machine, ranks: Sequence[Placement]) -> tuple[Change, ...]:
    """What turns on NCCL's own checks. They measure each adapter, which takes time, so only the baseline has them."""
    version = machine.stack.nccl_version
    if ranks[0].gpu is None or version is None or is_before(version, "2.31"):
        return ()
    return tuple(Change(name, "1", "for NCCL's own checks") for name in _DIAGNOSTICS if name not in machine.env)


def rank_environment(
    environ: Mapping[str, str], machine: Machine, changes: Sequence[Change], interface: str | None, rank: int
) -> dict[str, str]:
    """Apply the changes. Of a list of interfaces, the rank gets the one by which its own host was reached."""
    result = dict(environ)
    in_files = {setting.name for setting in machine.settings if setting.origin != ENVIRONMENT}
    for change in changes:
        if change.value is None:
            result.pop(change.name, None)
            if change.name in in_files:
                result[change.name] = ""  # The environment wins over nccl.conf, and empty means the default.
        elif change.name.endswith("_SOCKET_IFNAME") and interface in change.value.split(","):
            result[change.name] = str(interface)
        else:
            result[change.name] = change.value.replace("<rank>", str(rank))
    return result


def is_permitted(change: Change) -> bool:
    """Whether another host may ask for this. Some of NCCL's variables name a library to load or a file to write."""
    if change.value is None:
        return change.name.startswith(_PREFIXES) and not change.name.startswith("NCCL_DEBUG")
    if change.name in ("NCCL_SOCKET_IFNAME", "GLOO_SOCKET_IFNAME"):
        return bool(_INTERFACES.fullmatch(change.value))
    return Change(change.name, change.value) in SWITCHES

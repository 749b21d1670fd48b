"""The operating system: what it is, its limits, and what its log says about the GPUs."""

import re
from collections.abc import Mapping

from nccl_doctor.domain.xids import KERNEL_LINE
from nccl_doctor.facts.machine import ResourceLimits
from nccl_doctor.facts.xid import Xid
from nccl_doctor.sources.machine.system import System, text

_CAP_IPC_LOCK = 14
_ALL_USERS = "4294967295"
_STAMP = re.compile(r"(?:<[0-9]+>)?(?:\[ *([0-9]+\.[0-9]+)\] ?)?")


def describe_os(system: System) -> str:
    return _field(system.read("/etc/os-release"), r'PRETTY_NAME="?([^"\n]+)') or "Linux"


def describe_cpu(system: System) -> tuple[str | None, bool | None]:
    """Its model, and whether it runs under a hypervisor. Only x86 says the latter."""
    info = system.read("/proc/cpuinfo")
    flags = _field(info, r"flags\s*: (.*)")
    return _field(info, r"model name\s*: (.*)"), None if flags is None else "hypervisor" in flags.split()


def find_container(system: System, environ: Mapping[str, str]) -> str | None:
    signs = {
        "kubernetes": "KUBERNETES_SERVICE_HOST" in environ,
        "apptainer": "APPTAINER_CONTAINER" in environ or "SINGULARITY_CONTAINER" in environ,
        "enroot": "ENROOT_PID" in environ,
        "podman": system.resolve("/run/.containerenv"),
        "docker": system.resolve("/.dockerenv"),
    }
    return next((name for name, seen in signs.items() if seen), None)


def collect_limits(system: System, pid: int | None, user: str | None) -> ResourceLimits:
    process = f"/proc/{pid or 'self'}"
    shm = f"{process}/root/dev/shm" if pid and system.names(f"{process}/root") else "/dev/shm"
    access = system.access(shm)
    space = system.space(shm)
    total, free = space if space and space[0] else (None, None)  # A tmpfs without a limit has the size 0.
    limits = system.limits(pid)
    memlock, files, stack = (limits.get(name, (None, None)) for name in ("memlock", "files", "stack"))
    return ResourceLimits(
        shm_exists=access != "missing",
        shm_writable=access == "ok",
        shm_total=total,
        shm_free=free,
        removes_ipc=_removes_ipc(system, user),
        memlock=memlock[0],
        memlock_hard=memlock[1],
        may_lock_memory=_may_lock_memory(system, process),
        open_files=files[0],
        open_files_hard=files[1],
        stack=stack[0],
    )


def _may_lock_memory(system: System, process: str) -> bool | None:
    capabilities = _field(system.read(f"{process}/status"), r"CapEff:\s*([0-9a-f]+)")
    if capabilities is None:
        return None
    # The root of a user namespace has the capability too, but the kernel does not honour it.
    real = _ALL_USERS in (system.read(f"{process}/uid_map") or _ALL_USERS)
    return real and bool(int(capabilities, 16) >> _CAP_IPC_LOCK & 1)


def _removes_ipc(system: System, user: str | None) -> bool | None:
    """The default differs between distributions, so it is known only where it is written down."""
    folder = "/etc/systemd/logind.conf.d"
    paths = ["/etc/systemd/logind.conf", *(f"{folder}/{name}" for name in sorted(system.names(folder)))]
    values = re.findall(r"(?m)^RemoveIPC\s*=\s*(\w+)", "\n".join(system.read(path) or "" for path in paths))
    if not values:
        return None
    exempt = user == "root" or system.resolve(f"/var/lib/systemd/linger/{user}")
    return values[-1].lower() in ("yes", "true", "on", "1") and not exempt


def collect_xids(system: System) -> tuple[Xid, ...] | None:
    lines = system.kernel_log()
    if lines is None:
        return None
    uptime = _field(text(system, "/proc/uptime"), r"([0-9]+\.[0-9]+)")
    latest: dict[tuple[str, int], Xid] = {}
    for line in lines:
        if (match := KERNEL_LINE.search(line)) and (stamp := _STAMP.match(line)):
            key = (match["bus"].lower(), int(match["code"]))
            age = round(float(uptime) - float(stamp[1])) if uptime and stamp[1] else None
            count = latest[key].count + 1 if key in latest else 1
            latest[key] = Xid(key[1], key[0], count, age, line[stamp.end() :][:300])
    return tuple(latest.values())


def _field(content: str | None, pattern: str) -> str | None:
    match = re.search(f"(?m)^{pattern}", content or "")
    return match[1].strip() if match else None

"""The files that NCCL would open as it starts: its network plugin, and those that variables name."""

from collections.abc import Mapping

from nccl_doctor.sources.machine.system import System

_LOADER_CONF = "/etc/ld.so.conf.d"
_INPUT_FILES = ("NCCL_TOPO_FILE", "NCCL_GRAPH_FILE")


def find_net_plugin(system: System, env: Mapping[str, str]) -> str | None:
    """The first plugin on the loader's path. NCCL_NET_PLUGIN lists paths, file names or the endings of names."""
    wanted = env.get("NCCL_NET_PLUGIN", "")
    if wanted.lower() == "none":
        return None
    names = [name for each in wanted.split(",") for name in (each, f"libnccl-net-{each}.so") if each]
    configured = "\n".join(system.read(f"{_LOADER_CONF}/{name}") or "" for name in sorted(system.names(_LOADER_CONF)))
    folders = [each for each in (*env.get("LD_LIBRARY_PATH", "").split(":"), *configured.split()) if each[:1] == "/"]
    paths = (
        name if "/" in name else f"{folder}/{name}"
        for name in names or ["libnccl-net.so"]
        for folder in folders or [""]
    )
    return next(filter(None, map(system.resolve, paths)), None)


def find_missing_files(system: System, env: Mapping[str, str]) -> tuple[str, ...]:
    """A relative path depends on where the job starts, so it is not judged."""
    return tuple(name for name in _INPUT_FILES if env.get(name, "").startswith("/") and not system.resolve(env[name]))

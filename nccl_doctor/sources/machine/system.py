"""The one door to the system. Every answer is plain data, so a machine can be recorded, and replayed in tests."""

import errno
import ipaddress
import os
import platform
import re
import shutil
import socket
import struct
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nccl_doctor.sources.machine import libc, procfs
from nccl_doctor.sources.machine.children import Child, start_payload

MAX_FILE_BYTES = 1 << 20
_LISTENING = "0A"


class System:
    """No method raises: what cannot be had is None, or empty."""

    def identity(self) -> dict[str, Any]:
        user = os.environ.get("USER") or os.environ.get("LOGNAME") or os.environ.get("USERNAME")
        return {
            "host": socket.gethostname(),
            "user": user,
            "platform": sys.platform,
            "kernel": platform.release(),
            "architecture": platform.machine(),
            "time": round(time.time()),
        }

    def home(self) -> str | None:
        """The home folder of the account."""
        try:
            import pwd

            return pwd.getpwuid(os.getuid()).pw_dir
        except (ImportError, KeyError):
            return None

    def read(self, path: str) -> str | None:
        """One character a byte for PCI configuration space; UTF-8 for all else."""
        try:
            descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_NONBLOCK", 0))  # A named pipe must not block.
            with open(descriptor, "rb") as file:
                data = file.read(MAX_FILE_BYTES) or b""
        except (OSError, ValueError):
            return None
        return data.decode("latin-1" if path.endswith("/config") else "utf-8", errors="replace")

    def names(self, folder: str) -> list[str]:
        try:
            return sorted(os.listdir(folder), key=lambda name: (len(name), name))
        except OSError:
            return []

    def resolve(self, path: str) -> str | None:
        """The path without links, if it exists."""
        return os.path.realpath(path) if os.path.exists(path) else None

    def access(self, path: str) -> str:
        """`ok`, `missing` or `denied`, for reading and writing. A device is opened, since only that asks its cgroup."""
        if not os.path.exists(path):
            return "missing"
        if os.path.isdir(path):
            return "ok" if os.access(path, os.W_OK) else "denied"
        try:
            os.close(os.open(path, os.O_RDWR | os.O_NONBLOCK))
        except OSError:
            return "denied"
        return "ok"

    def space(self, path: str) -> list[int] | None:
        """Total and free bytes."""
        try:
            usage = shutil.disk_usage(path)
        except OSError:
            return None
        return [usage.total, usage.free]

    def limits(self, pid: int | None) -> dict[str, list[int]]:
        """Soft and hard limits of a process, or of this one; -1 is unlimited."""
        import resource

        kinds = {"memlock": resource.RLIMIT_MEMLOCK, "files": resource.RLIMIT_NOFILE, "stack": resource.RLIMIT_STACK}
        try:
            return {
                name: list(resource.prlimit(pid, kind) if pid else resource.getrlimit(kind))
                for name, kind in kinds.items()
            }
        except OSError:
            return {}

    def addresses(self) -> list[dict[str, Any]] | None:
        return libc.interface_addresses()

    def kernel_log(self) -> list[str] | None:
        """The NVIDIA driver's lines."""
        text = libc.kernel_log()
        return None if text is None else [line for line in text.splitlines() if "NVRM: " in line]

    def port_taken(self, port: int) -> bool | None:
        """Binds as torch's store would, and lets go. It neither listens nor connects."""
        taken = None
        for family in (socket.AF_INET, socket.AF_INET6):
            try:
                with socket.socket(family) as trial:
                    if sys.platform != "win32":  # There, this option would let the bind succeed on a taken port.
                        trial.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                    trial.bind(("", port))
                taken = False
            except OSError as error:
                if error.errno == errno.EADDRINUSE:
                    return True
        return taken

    def socket_owner(self, inode: str) -> int | None:
        return next((task.pid for task in procfs.tasks() if inode in procfs.sockets(task.pid)), None)

    def start(
        self, question: str, python: str, request: Mapping[str, Any], timeout: float, environ: Mapping[str, str]
    ) -> Child:
        """Ask `stack`, `resolve`, `nvml` or `cuda_driver` in a child. Only the first depends on the job's Python."""
        if question == "stack":
            return start_payload(python, question, request, timeout, environ)
        if question == "resolve":
            return start_payload(sys.executable, question, request, timeout)
        # The driver is found and masked as for the job, while the doctor's Python keeps what it needs to start.
        paths = dict.fromkeys(filter(None, (source.get("LD_LIBRARY_PATH") for source in (environ, os.environ))))
        mixed = {name: value for name, value in os.environ.items() if not name.startswith("CUDA_")}
        mixed |= {name: value for name, value in environ.items() if name.startswith(("CUDA_", "LD_PRELOAD"))}
        mixed["LD_LIBRARY_PATH"] = ":".join(paths)
        if question == "nvml":
            return Child([sys.executable, str(Path(__file__).with_name("nvml_child.py"))], timeout, mixed)
        return start_payload(sys.executable, question, request, timeout, mixed)


def text(system: System, path: str) -> str | None:
    found = system.read(path)
    return None if found is None else found.strip()


def number(system: System, path: str) -> int | None:
    found = text(system, path)
    return int(found) if found and found.isdecimal() else None


def listeners(system: System, port: int) -> dict[str, str]:
    """The TCP sockets that listen on a port in this network namespace: by inode, a local address that reaches it."""
    found = {}
    for table, loopback in (("tcp", "127.0.0.1"), ("tcp6", "::1")):
        for columns in map(str.split, (system.read(f"/proc/net/{table}") or "").splitlines()):
            if len(columns) > 9 and columns[1].endswith(f":{port:04X}") and columns[3] == _LISTENING:
                address = _address(columns[1])
                found[columns[9]] = loopback if address.is_unspecified else str(address)
    return found


def sockets_to_other_hosts(system: System, pid: int) -> set[str]:
    """The inodes of the TCP sockets in a process's network namespace whose other end is on another machine."""
    found = set()
    for table in ("tcp", "tcp6"):
        for columns in map(str.split, (system.read(f"/proc/{pid}/net/{table}") or "").splitlines()[1:]):
            own, other = _address(columns[1]), _address(columns[2])
            if not (other == own or other.is_loopback or other.is_unspecified):
                found.add(columns[9])
    return found


def _address(column: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
    words = [int(word, 16) for word in re.findall("[0-9A-F]{8}", column)]  # In the host's byte order.
    address = ipaddress.ip_address(struct.pack(f"={len(words)}I", *words))
    return getattr(address, "ipv4_mapped", None) or address

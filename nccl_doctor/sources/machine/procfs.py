"""What /proc says about processes. Without /proc, it knows of none."""

import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from nccl_doctor.records import read_only


@read_only
class Task:
    pid: int
    parent: int
    state: str
    birth: int
    """Pids are used again, but not with the same time of birth."""


def read(pid: int, name: str) -> bytes:
    try:
        return Path(f"/proc/{pid}/{name}").read_bytes()
    except OSError:
        return b""


def task(pid: int, birth: int | None = None) -> Task | None:
    """Returns the process, or None if it has ended."""
    fields = read(pid, "stat").rpartition(b")")[2].split()
    if not fields or fields[0] in b"ZX" or birth not in (None, int(fields[19])):
        return None
    return Task(pid, int(fields[1]), fields[0].decode(), int(fields[19]))


def tasks() -> list[Task]:
    names = os.listdir("/proc") if os.path.isdir("/proc") else []
    return [found for name in names if name.isdecimal() and (found := task(int(name)))]


def family(roots: Iterable[int], among: Iterable[Task]) -> list[Task]:
    """Returns the processes `roots` and their descendants, parents first."""
    wanted = set(roots)
    found: list[Task] = []
    children: dict[int, list[Task]] = defaultdict(list)
    for candidate in among:
        (found if candidate.pid in wanted else children[candidate.parent]).append(candidate)
    for member in found:
        found += children.pop(member.pid, [])
    return found


def environment(pid: int) -> dict[str, str]:
    """Returns the variables that the process was started with."""
    entries = (os.fsdecode(entry).partition("=") for entry in read(pid, "environ").split(b"\0"))
    return {name: value for name, separator, value in entries if separator}


def arguments(pid: int) -> list[str]:
    return [os.fsdecode(word) for word in read(pid, "cmdline").split(b"\0") if word]


def link(pid: int, name: str) -> str | None:
    try:
        return os.readlink(f"/proc/{pid}/{name}")
    except OSError:
        return None


def sockets(pid: int) -> set[str]:
    """Returns the inodes of the process's sockets."""
    try:
        targets = [link(pid, f"fd/{name}") or "" for name in os.listdir(f"/proc/{pid}/fd")]
    except OSError:
        return set()
    return {target[len("socket:[") : -1] for target in targets if target.startswith("socket:[")}

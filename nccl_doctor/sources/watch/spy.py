"""Reads from outside, with py-spy, where the ranks of a running job are."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

from nccl_doctor.domain.frameworks import RAY_BARRIER
from nccl_doctor.errors import DoctorError
from nccl_doctor.facts.hang import Helper
from nccl_doctor.facts.watch import Position
from nccl_doctor.sources.machine import procfs
from nccl_doctor.sources.watch import ras, stacks, threads
from nccl_doctor.sources.watch.find_job import FoundRank, is_python
from nccl_doctor.sources.watch.records import whole_number
from nccl_doctor.sources.watch.stacks import RawStack
from nccl_doctor.sources.watch.threads import Thread

_TIMEOUT = 15
_SAMPLES = 3


def read_positions(ranks: Sequence[FoundRank]) -> tuple[Position, ...]:
    """Samples each rank a few times. Raises DoctorError if py-spy is missing or may not read them."""
    with ThreadPoolExecutor(len(ranks)) as pool:
        return tuple(pool.map(partial(_position, _program()), ranks))


def spawn_index(pid: int) -> int | None:
    """Reads the number that `mp.spawn` gave a worker, which is nowhere but in its stack."""
    with contextlib.suppress(DoctorError):
        for frame in (frame for thread in _ask(_program(), pid, "--locals") for frame in thread["frames"]):
            if frame["name"] == "_wrap" and frame["filename"].endswith("multiprocessing/spawn.py"):
                return whole_number({local["name"]: local["repr"] for local in frame["locals"] or ()}.get("i"))
    return None


def _program() -> str:
    spy = shutil.which("py-spy") or shutil.which("py-spy", path=os.path.dirname(sys.executable))
    if spy is None:
        raise DoctorError("py-spy is not installed: pip install py-spy")
    return spy


def _position(spy: str, found: FoundRank) -> Position:
    """A rank waits only if it sleeps in the same call throughout."""
    pid, folder = found.pid, procfs.link(found.pid, "cwd")
    current = _dump(spy, pid)
    trainers = [threads.training_thread(current)]
    sleeps = _sleeps(pid, trainers[0].id)
    for _ in range(_SAMPLES - 1):
        time.sleep(ras.SECONDS_APART / (_SAMPLES - 1))
        current = _dump(spy, pid)
        trainers.append(threads.training_thread(current))
    trainer = trainers[-1]
    moved, woke = len({tuple(t.stack) for t in trainers}) > 1, _sleeps(pid, trainer.id) != sleeps
    at, kept = stacks.source_line(trainer.stack, folder), stacks.frames(trainer.stack)[-stacks.KEPT_FRAMES :]
    here = Position(found.rank, pid, at=at, stack=kept, fresh=False, world_size=found.launch.world_size)
    if _is_stopped(pid):
        return replace(here, activity="frozen", still=True)
    activity, op = stacks.blocked_activity(trainer.stack)
    if activity == "busy" and stacks.waits_for_work(at, kept):
        activity = "collective"
    # Ray's barrier and a rendezvous poll while they wait.
    if activity != "busy" and not moved and not (woke and activity == "collective" and op != RAY_BARRIER):
        return replace(here, activity=activity, op=op)
    if threads.waits_for_loader(trainer.stack) and (worker := _stuck_worker(spy, pid, folder)):
        return replace(here, helper=worker, still=not moved)
    thread = threads.awaited_thread(current, trainer)
    helper = thread and Helper("thread", pid, stacks.source_line(thread.stack, folder))
    is_active = moved or woke or _is_running(pid, trainer.id)
    return replace(here, helper=helper, working=moved, still=bool(trainer.stack) and not is_active)


def _stuck_worker(spy: str, rank: int, folder: str | None) -> Helper | None:
    for child in (task.pid for task in procfs.tasks() if task.parent == rank and is_python(task.pid)):
        with contextlib.suppress(DoctorError):  # It has ended meanwhile.
            stack = threads.loading_stack(_dump(spy, child))
            if stack and stack[0][2] == "_worker_loop" and stack == threads.loading_stack(_dump(spy, child)):
                return Helper("loader worker", child, stacks.source_line(stack, folder), _is_stopped(child))
    return None


def _is_stopped(pid: int) -> bool:
    return bool((task := procfs.task(pid)) and task.state == "T")


def _is_running(pid: int, thread: int | None) -> bool:
    return bool((task := procfs.task(thread or pid)) and task.state == "R")


def _sleeps(pid: int, thread: int | None) -> list[bytes]:
    """Reads how often a thread has slept. That tells one long collective from many with the same stack."""
    if thread is None:  # Before Python 3.11, py-spy cannot name the threads of a process that it does not stop.
        return []
    status = procfs.read(pid, f"task/{thread}/status") or procfs.read(pid, "status")
    return [line for line in status.splitlines() if line.startswith(b"voluntary_ctxt")]


def _dump(spy: str, pid: int) -> list[Thread]:
    """Reads all threads, the main one first."""
    found = [
        Thread(pid if thread["thread_name"] == "MainThread" else thread["os_thread_id"], _stack(thread["frames"]))
        for thread in reversed(_ask(spy, pid))
    ]
    return sorted(found, key=lambda thread: thread.id != pid)


def _ask(spy: str, pid: int, *options: str) -> list[dict[str, Any]]:
    """`--nonblocking` leaves the process running, so a read may need a retry."""
    command = [spy, "dump", "--json", "--full-filenames", "--nonblocking", *options, "--pid", str(pid)]
    for _ in range(_SAMPLES):
        try:
            done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=_TIMEOUT)
        except (OSError, subprocess.TimeoutExpired) as error:
            raise DoctorError(f"py-spy gave no answer: {error}") from None
        if done.returncode == 0:
            return list(json.loads(done.stdout))
    reason = done.stderr.strip().partition("\n")[0]
    raise DoctorError(f"py-spy could not read process {pid}; it may need sudo. It said: {reason}")


def _stack(frames: list[dict[str, Any]]) -> RawStack:
    """py-spy writes a method with its class, and the agent without."""
    listed = [(frame["filename"], frame["line"], frame["name"].rpartition(".")[2], None) for frame in reversed(frames)]
    return threads.without_agent(listed)

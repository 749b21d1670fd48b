"""`scan --pid`: looks at a job that is running already, from outside."""

import json
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain

from nccl_doctor.domain.launchers import ATTEMPT_VARIABLES
from nccl_doctor.domain.mask import read_mask
from nccl_doctor.errors import DoctorError
from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.evidence import NotChecked
from nccl_doctor.facts.machine import Machine
from nccl_doctor.facts.watch import MASK, Position, Standstill, Watch, WatchedProcess
from nccl_doctor.sources.machine import procfs
from nccl_doctor.sources.machine.launch import read_launch
from nccl_doctor.sources.machine.scan import scan_machine
from nccl_doctor.sources.watch import ras, stacks
from nccl_doctor.sources.watch.ras_only import positions_of
from nccl_doctor.sources.watch.stacks import RawStack
from nccl_doctor.words import encodable

_SPY_TIMEOUT = 15
_SAMPLES = 3
_JOB_VARIABLES = ("MASTER_ADDR", "MASTER_PORT", "WORLD_SIZE", *chain(*ATTEMPT_VARIABLES.values()))
_STACKS, _RAS = "Python stacks", "NCCL's RAS status"


def inspect_process(pid: int, python: str | None = None) -> Facts:
    """Collects the facts of a running job, given the pid of a rank or of its launcher."""
    if not os.path.isdir("/proc/self"):
        raise DoctorError("--pid needs Linux.")
    if pid >= 1 << 31 or procfs.task(pid) is None:
        raise DoctorError(f"There is no running process {pid}.")
    if procfs.link(pid, "exe") is None:
        raise DoctorError(f"Process {pid} cannot be read. Run this as the user who owns it.")
    ranks, members = _find_job(pid)
    subject = pid if pid in ranks else next(iter(ranks))
    environment = procfs.environment(subject)
    python = python or _interpreter(subject, environment)
    with ThreadPoolExecutor() as pool:
        scan = pool.submit(scan_machine, python, environ=environment, job_is_running=True, pid=subject)
        status = pool.submit(_ras_facts, environment.get("NCCL_RAS_ADDR"), members)
        positions, gaps = _positions(ranks, pool)
        facts, (from_ras, moved) = scan.result(), status.result()
    (machine,) = facts.machines
    # With NCCL a rank blocks on some line after the collective, so only RAS knows that it waits.
    waiting = {position.rank: position for position in positions_of(from_ras) if position.waits}
    positions = tuple(
        replace(p, activity="collective", op=waiting[p.rank].op) if p.rank in waiting and not p.waits else p
        for p in positions
    )
    processes = tuple(_process(member, rank, machine) for member, rank in ranks.items())
    seconds = ras.SECONDS_APART
    still = Standstill(time.time() - seconds, seconds, snapshot=True, positions=positions)
    watch = Watch(
        machine.host,
        kind="attach",
        program=encodable(os.path.basename(next(iter(procfs.arguments(pid)), ""))),
        updated=time.time(),
        progress=int(moved),
        processes=processes,
        standstill=still if positions and not moved else None,
    )
    return facts + from_ras + Facts(watches=(watch,), not_checked=gaps)


def _job_key(pid: int) -> tuple[str | None, ...]:
    return tuple(map(procfs.environment(pid).get, _JOB_VARIABLES))


def _is_python(pid: int) -> bool:
    return os.path.basename(procfs.link(pid, "exe") or "").startswith("python")


def _find_job(pid: int) -> tuple[dict[int, int | None], list[int]]:
    """Returns the local ranks by pid, and all the job's processes."""
    everyone = [task for task in procfs.tasks() if task.pid != os.getpid()]
    parents = {task.pid: task.parent for task in everyone}
    stated = {task.pid: read_launch(procfs.environment(task.pid)).rank for task in everyone if _is_python(task.pid)}
    roots = [pid]
    if stated.get(pid) is not None and any(_job_key(pid)):
        roots += [other for other in stated if stated[other] is not None and _job_key(other) == _job_key(pid)]
    elif _is_spawned(pid):
        roots += [other for other in stated if parents[other] == parents[pid] and _is_spawned(other)]
    members = [task.pid for task in procfs.family(roots, everyone)]
    pythons = [member for member in members if member in stated]
    # A rank's helpers inherit its variables, and under srun the launcher has a rank of its own.
    changed = [p for p in pythons if stated[p] is not None and _launch_of(p) != _launch_of(_python_above(p, parents))]
    launchers = {_python_above(member, parents) for member in changed}
    ranks: dict[int, int | None] = {member: stated[member] for member in changed if member not in launchers}
    spawned = [member for member in pythons if _is_spawned(member) and not _is_spawned(parents[member])]
    return ranks or dict.fromkeys(spawned or pythons[:1] or [pid]), members


def _python_above(pid: int, parents: dict[int, int]) -> int:
    """Returns the nearest ancestor that is a Python, or 0."""
    parent = parents.get(pid, 0)
    return _python_above(parent, parents) if parent and not _is_python(parent) else parent


def _launch_of(pid: int) -> tuple[object, ...]:
    launch = read_launch(procfs.environment(pid))
    return launch.launcher, launch.rank, launch.local_rank


def _is_spawned(pid: int) -> bool:
    return "--multiprocessing-fork" in procfs.arguments(pid)


def _interpreter(pid: int, environment: dict[str, str]) -> str | None:
    """Finds the process's Python by the name it was started with: the link's target is outside its virtualenv."""
    if not _is_python(pid):
        return None
    name = next(iter(procfs.arguments(pid)), "")
    path = os.path.join(procfs.link(pid, "cwd") or "", name) if os.sep in name else name
    found = shutil.which(path, path=environment.get("PATH"))
    return found if found and os.path.realpath(found) == procfs.link(pid, "exe") else None


def _process(pid: int, rank: int | None, machine: Machine) -> WatchedProcess:
    environment = procfs.environment(pid)
    launch = read_launch(environment)
    held = tuple(gpu.uuid or gpu.label for gpu in machine.gpus if any(holder.pid == pid for holder in gpu.holders))
    return WatchedProcess(
        pid,
        rank=rank,
        local_rank=launch.local_rank,
        world_size=launch.world_size,
        nccl_host_id=environment.get("NCCL_HOSTID") and encodable(environment["NCCL_HOSTID"]),
        driver_started=bool(held),
        mask=read_mask(encodable(environment[MASK])) if MASK in environment else None,
        uuids=held,
        contexts=tuple(range(len(held))),
    )


def _ras_facts(setting: str | None, members: list[int]) -> tuple[Facts, bool]:
    """Asks RAS twice. Returns its facts, and whether the counts moved."""
    try:
        address = ras.find(setting, lambda: members)
        if address is None:
            raise DoctorError("The job offers none. That takes NCCL 2.24 or later, and a communicator.")
        answers = ras.ask_twice(address)
        return ras.read(answers), ras.counts_moved(*answers)
    except (DoctorError, OSError) as error:
        return Facts(not_checked=(NotChecked(_RAS, str(error)),)), False


def _positions(
    ranks: dict[int, int | None], pool: ThreadPoolExecutor
) -> tuple[tuple[Position, ...], tuple[NotChecked, ...]]:
    """Samples each rank's stack with py-spy. A rank waits only if it is in the same call in every sample."""
    spy = shutil.which("py-spy") or shutil.which("py-spy", path=os.path.dirname(sys.executable))
    if spy is None:
        return (), (NotChecked(_STACKS, "py-spy is not installed: pip install py-spy"),)
    samples: list[list[RawStack]] = []
    sleeps = {pid: _sleeps(pid) for pid in ranks}
    try:
        for sample in range(_SAMPLES):
            time.sleep(ras.SECONDS_APART / (_SAMPLES - 1) if sample else 0)
            samples.append(list(pool.map(lambda pid: _spy(spy, pid), ranks)))
    except DoctorError as error:
        return (), (NotChecked(_STACKS, str(error)),)
    positions = []
    for (pid, rank), seen in zip(ranks.items(), zip(*samples, strict=True), strict=True):
        activity, op = stacks.activity(seen[-1])
        if any(stack != seen[-1] for stack in seen) or (activity == "collective" and _sleeps(pid) != sleeps[pid]):
            activity, op = "busy", None
        if (task := procfs.task(pid)) and task.state == "T":
            activity, op = "frozen", None
        here = Position(rank, pid, activity, op, at=stacks.source_line(seen[-1], procfs.link(pid, "cwd")), fresh=False)
        world_size = read_launch(procfs.environment(pid)).world_size
        positions.append(replace(here, stack=stacks.frames(seen[-1])[-stacks.KEPT_FRAMES :], world_size=world_size))
    return tuple(positions), ()


def _sleeps(pid: int) -> list[bytes]:
    """Reads how often the process has slept. That tells one long collective from many with the same stack."""
    return [line for line in procfs.read(pid, "status").splitlines() if line.startswith(b"voluntary_ctxt")]


def _spy(spy: str, pid: int) -> RawStack:
    """Reads the main thread's stack. `--nonblocking` leaves the process running, so a read may need a retry."""
    command = [spy, "dump", "--json", "--full-filenames", "--nonblocking", "--pid", str(pid)]
    for _ in range(_SAMPLES):
        try:
            done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=_SPY_TIMEOUT)
        except (OSError, subprocess.TimeoutExpired) as error:
            raise DoctorError(f"py-spy gave no answer: {error}") from None
        if done.returncode == 0:
            threads = json.loads(done.stdout)
            main = next((t for t in threads if t["os_thread_id"] == pid or t["thread_name"] == "MainThread"), None)
            frames = (main or threads[-1])["frames"] if threads else []
            return [(frame["filename"], frame["line"], frame["name"], None) for frame in reversed(frames)]
    reason = done.stderr.strip().partition("\n")[0]
    raise DoctorError(f"py-spy could not read process {pid}; it may need sudo. It said: {reason}")

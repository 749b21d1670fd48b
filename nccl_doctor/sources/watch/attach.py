"""`scan --pid`: looks at a job that is running already, from outside."""

import os
import shutil
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from nccl_doctor.domain.mask import read_mask
from nccl_doctor.errors import DoctorError
from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.evidence import NotChecked
from nccl_doctor.facts.machine import Machine
from nccl_doctor.facts.watch import MASK, Position, Standstill, Watch, WatchedProcess
from nccl_doctor.sources.machine import procfs, system
from nccl_doctor.sources.machine.scan import scan_machine
from nccl_doctor.sources.watch import ras
from nccl_doctor.sources.watch.find_job import FoundRank, find_job, is_python
from nccl_doctor.sources.watch.live_environment import live_environment
from nccl_doctor.sources.watch.ras_only import positions_of
from nccl_doctor.sources.watch.spy import read_positions, spawn_index
from nccl_doctor.words import encodable

_STACKS, _RAS = "Python stacks", "NCCL's RAS status"


def inspect_process(pid: int, python: str | None = None) -> Facts:
    """Collects the facts of a running job, given the pid of a rank or of its launcher."""
    if not os.path.isdir("/proc/self"):
        raise DoctorError("--pid needs Linux.")
    if pid >= 1 << 31 or procfs.task(pid) is None:
        raise DoctorError(f"There is no running process {pid}.")
    if procfs.link(pid, "exe") is None:
        raise DoctorError(f"Process {pid} cannot be read. Run this as the user who owns it.")
    ranks, members = find_job(pid)
    ranks = _with_spawned_ranks(ranks)
    subject = pid if any(found.pid == pid for found in ranks) else ranks[0].pid
    environment = procfs.environment(subject) or live_environment(subject)  # Ray writes a title over the first.
    python = python or _interpreter(subject, environment)
    with ThreadPoolExecutor() as pool:
        scan = pool.submit(scan_machine, python, environ=environment, job_is_running=True, pid=subject)
        status = pool.submit(_ras_facts, environment.get("NCCL_RAS_ADDR"), members)
        positions, gaps = _positions(ranks)
        facts, (from_ras, moved) = scan.result(), status.result()
    (machine,) = facts.machines
    # With NCCL a rank blocks on some line after the collective, so only RAS knows that it waits.
    waiting = {position.rank: position for position in positions_of(from_ras) if position.waits}
    positions = tuple(
        replace(p, activity="collective", op=waiting[p.rank].op, helper=None)
        if p.rank in waiting and not p.waits
        else p
        for p in positions
    )
    processes = tuple(_process(found, machine) for found in ranks)
    seconds = ras.SECONDS_APART
    is_stall = len(positions) > 1 and all(position.still and not position.waits for position in positions)
    still = Standstill(time.time() - seconds, seconds, is_stall=is_stall, snapshot=True, positions=positions)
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


def _with_spawned_ranks(workers: list[FoundRank]) -> list[FoundRank]:
    """The numbers that `mp.spawn` gives its workers are their ranks, unless the job has other machines too."""
    if any(worker.rank is not None for worker in workers):
        return workers
    outward = system.sockets_to_other_hosts(system.System(), workers[0].pid)
    if any(outward & procfs.sockets(worker.pid) for worker in workers):
        return workers
    return [replace(worker, rank=spawn_index(worker.pid)) for worker in workers]


def _interpreter(pid: int, environment: dict[str, str]) -> str | None:
    """Finds the process's Python by the name it was started with: the link's target is outside its virtualenv."""
    if not is_python(pid):
        return None
    name = next(iter(procfs.arguments(pid)), "")
    path = os.path.join(procfs.link(pid, "cwd") or "", name) if os.sep in name else name
    found = shutil.which(path, path=environment.get("PATH"))
    return found if found and os.path.realpath(found) == procfs.link(pid, "exe") else None


def _process(found: FoundRank, machine: Machine) -> WatchedProcess:
    pid, launch, environment = found.pid, found.launch, live_environment(found.pid)
    held = tuple(gpu.uuid or gpu.label for gpu in machine.gpus if any(holder.pid == pid for holder in gpu.holders))
    return WatchedProcess(
        pid,
        rank=found.rank,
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


def _positions(ranks: Sequence[FoundRank]) -> tuple[tuple[Position, ...], tuple[NotChecked, ...]]:
    try:
        return read_positions(ranks), ()
    except DoctorError as error:
        return (), (NotChecked(_STACKS, str(error)),)

"""The CUDA-context state of the process that calls `nccl_doctor.scan()`. Looking changes nothing in it."""

import contextlib
import os
import sys
import time
from dataclasses import replace

from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.machine import Machine
from nccl_doctor.facts.watch import Watch, WatchedProcess
from nccl_doctor.payloads.watched._nccl_doctor_agent import driver
from nccl_doctor.sources.machine.scan import scan_machine
from nccl_doctor.sources.watch import records


def scan_with_this_process(python: str | None, nproc: int | None, nnodes: int | None) -> Facts:
    visible, devices = None, []
    with contextlib.suppress(OSError, AttributeError):  # No /proc, or a driver that lacks these calls.
        visible, devices = driver.visible_gpus(), driver.devices()
    c10d = sys.modules.get("torch.distributed.distributed_c10d")
    joined = bool(c10d and c10d.is_initialized())
    uuids = tuple(uuid for uuid, _ in devices)
    contexts = tuple(index for index, (_, active) in enumerate(devices) if active)
    is_running = joined or bool(contexts)
    has_torch = "torch" in sys.modules
    facts = scan_machine(python or (sys.executable if has_torch else None), nproc, nnodes, job_is_running=is_running)
    (machine,) = facts.machines
    rank = int(c10d.get_rank()) if c10d and joined else machine.launch.rank
    process = _recorded(rank) or _as_found(machine, visible, uuids)
    process = replace(process, rank=rank, visible_gpus=visible, uuids=uuids, contexts=contexts)
    return facts + Facts(watches=(Watch(machine.host, kind="self", updated=time.time(), processes=(process,)),))


def _recorded(rank: int | None) -> WatchedProcess | None:
    """Returns what the agent recorded, with source lines, if this process was started by `nccl-doctor run`."""
    state = getattr(sys.modules.get("_nccl_doctor_agent.record"), "state", None)
    return records.process(dict(state), rank, os.environ) if state and "driver" in state else None


def _as_found(machine: Machine, visible: int | None, uuids: tuple[str, ...]) -> WatchedProcess:
    """Describes this process. If it sees other GPUs than the scan's child did, CUDA read an earlier mask."""
    cuda = sys.modules.get("torch.cuda")
    inherited = bool(cuda and getattr(cuda, "_is_in_bad_fork", bool)())
    fresh = tuple(gpu.uuid for gpu in sorted(machine.gpus, key=lambda gpu: gpu.cuda_index or 0) if gpu.visible)
    comparable = len(fresh) == visible and all(fresh) and not any(gpu.mig for gpu in machine.gpus)
    differs = visible != machine.visible_gpus or (comparable and fresh != uuids)
    stale = differs and None not in (visible, machine.visible_gpus)
    return WatchedProcess(
        os.getpid(),
        os.getppid(),
        local_rank=machine.launch.local_rank,
        driver_started=visible is not None or inherited,
        driver_inherited=inherited,
        mask=None if stale else machine.mask,
        mask_is_stale=stale,
    )

"""Puts the outputs about a machine together, so that the rules of `scan` can judge it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from typing import Any, TypeVar

from nccl_doctor.domain import gpus as models
from nccl_doctor.domain.mask import physical_indices, read_mask
from nccl_doctor.facts.log import Message
from nccl_doctor.facts.machine import Driver, Gpu, Launch, Machine, RdmaPort, Stack
from nccl_doctor.sources.outputs import collect_env, nvidia_smi, rdma

Record = TypeVar("Record", Driver, Gpu, RdmaPort, Stack)
_PROMPT = re.compile(r"(?:\([\w.-]+\) )?\[?[\w.-]+@([\w.-]+)[: ].*[$#] ")
_PROMPT_LINES = 4
_READERS = (
    collect_env.read,
    nvidia_smi.read_tables,
    nvidia_smi.read_queries,
    nvidia_smi.read_lists,
    nvidia_smi.read_matrices,
    rdma.read,
)


def read_outputs(lines: Sequence[Message]) -> list[Machine]:
    """One record for each output in a file, in their order. A launcher may have interleaved those of its hosts."""
    streams: dict[tuple[str | None, str | None, int | None], list[Message]] = defaultdict(list)
    for line in lines:
        streams[line.host, line.task, line.rank].append(line)
    prompts = [(line.line, prompt[1]) for line in lines if (prompt := _PROMPT.match(line.text))]
    found = [
        replace(output, host=host or _prompt_above(output, prompts))
        for (host, *_), stream in streams.items()
        for reader in _READERS
        for output in reader(stream)
    ]
    return sorted(found, key=lambda output: output.pasted[0].line or 0)


def _prompt_above(output: Machine, prompts: Sequence[tuple[int, str]]) -> str:
    first = output.pasted[0].line or 0
    return next((host for number, host in reversed(prompts) if 0 < first - number <= _PROMPT_LINES), "")


def join_outputs(outputs: Sequence[Machine]) -> tuple[Machine, ...]:
    """Outputs of different tools are about one machine. A tool's second output is about a second one."""
    machines: list[Machine] = []
    for output in outputs:
        index = next((index for index, machine in enumerate(machines) if _may_join(machine, output)), None)
        if index is None:
            is_repeat = any(machine.host == output.host for machine in machines)
            machines.append(replace(output, host="") if is_repeat else output)
        else:
            machines[index] = _joined(machines[index], output)
    telling = [machine for machine in machines if machine.gpus or machine.rdma or machine.stack != Stack()]
    return tuple(map(_completed, _without_repeats(telling)))


def _may_join(machine: Machine, output: Machine) -> bool:
    is_new = output.pasted[0].note not in {line.note for line in machine.pasted}
    names = {gpu.index: gpu.name.removesuffix("...") for gpu in machine.gpus}
    pairs = ((names.get(gpu.index, ""), gpu.name.removesuffix("...")) for gpu in output.gpus)
    is_one_host = machine.host == output.host or not (machine.host and output.host)
    return is_new and is_one_host and all(one in other or other in one for one, other in pairs)


def _without_repeats(machines: Sequence[Machine]) -> Iterator[Machine]:
    """A job may print nvidia-smi on every rank, or at every epoch."""
    seen = set()
    for machine in machines:
        gpus = tuple(replace(gpu, pasted=None, memory_used=None) for gpu in machine.gpus)
        ports = tuple(replace(port, pasted=None) for port in machine.rdma)
        if (key := (machine.host, machine.stack, machine.driver, gpus, ports)) not in seen:
            seen.add(key)
            yield machine


def _filled(record: Record, other: Record) -> Record:
    """The record, with what it leaves unknown taken from the other."""
    gaps = [field.name for field in fields(record) if getattr(record, field.name) in (None, "", ())]
    values: dict[str, Any] = {name: getattr(other, name) for name in gaps}
    return replace(record, **values)


def _joined(machine: Machine, output: Machine) -> Machine:
    gpus = {gpu.index: gpu for gpu in machine.gpus}
    for gpu in output.gpus:
        known = gpus.get(gpu.index, gpu)
        # The line to cite is the one that shows a fault, and nvidia-smi's table shortens names.
        is_faulty = gpu.error or gpu.mig or gpu.ecc_uncorrected or gpu.nvlinks_inactive
        name = max(known.name, gpu.name, key=lambda name: len(name.removesuffix("...")))
        gpus[gpu.index] = replace(_filled(known, gpu), name=name, pasted=gpu.pasted if is_faulty else known.pasted)
    ports = {port.label: port for port in machine.rdma}
    for port in output.rdma:
        known_port = ports.get(port.label, port)
        # ibdev2netdev only guesses the state and the link layer.
        is_guess = output.pasted[0].note == "ibdev2netdev"
        ports[port.label] = _filled(known_port, port) if is_guess else _filled(port, known_port)
    return replace(
        machine,
        host=machine.host or output.host,
        pasted_in_log=machine.pasted_in_log or output.pasted_in_log,
        os=machine.os or output.os,
        stack=_filled(machine.stack, output.stack),
        driver=_filled(machine.driver, output.driver),
        settings=machine.settings + output.settings,
        visible_gpus=output.visible_gpus if machine.visible_gpus is None else machine.visible_gpus,
        gpus=tuple(gpus[index] for index in sorted(gpus)),
        rdma=tuple(ports.values()),
        pasted=machine.pasted + output.pasted,
    )


def _completed(machine: Machine) -> Machine:
    """Adds what a scan would have asked the driver, as far as names and numbers tell it."""
    stack, driver = machine.stack, machine.driver
    cuda = driver.cuda_version or models.newest_cuda(driver.version or "")
    if stack.cuda_available and cuda and int(cuda.split(".")[0]) < int((stack.torch_cuda or "0").split(".")[0]):
        cuda = None  # A compatibility library is at work, so the driver's own limit does not count.
    value = machine.env.get("CUDA_VISIBLE_DEVICES")
    mask = read_mask(value) if value is not None and "GPU-" not in value and "MIG-" not in value else None
    order = physical_indices(mask, [None] * len(machine.gpus)) or list(range(len(machine.gpus)))
    gpus = []
    for position, gpu in enumerate(machine.gpus):
        capability = models.capability_of(gpu.name)
        cuda_build, torch = stack.torch_cuda, stack.torch_version or ""
        lacks = capability and cuda_build and models.lacks_kernels(capability, torch, cuda_build)
        index = order.index(position) if position in order else None
        gpus.append(replace(gpu, cuda_index=index, capability=capability, has_kernels=False if lacks else None))
    # What holds the GPUs in a paste is usually the very job that it is about.
    launch = Launch(job_is_running=True)
    return replace(machine, driver=replace(driver, cuda_version=cuda), gpus=tuple(gpus), mask=mask, launch=launch)

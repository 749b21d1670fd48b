"""What follows from a machine that is known only from pasted outputs."""

from collections.abc import Iterable
from dataclasses import replace

from nccl_doctor.domain import gpus as models
from nccl_doctor.facts.evidence import Evidence
from nccl_doctor.facts.machine import Gpu, Machine, RdmaPort


def cited_lines(subjects: Iterable[object]) -> tuple[Evidence, ...]:
    """The pasted lines that a finding about these subjects rests on: a GPU's or a port's, or else the machine's."""
    records = [subject for subject in subjects if isinstance(subject, Gpu | RdmaPort | Machine)]
    parts = tuple(record.pasted for record in records if not isinstance(record, Machine) and record.pasted)
    machines = (record for record in records if isinstance(record, Machine))
    return parts or tuple(replace(line, note=None) for machine in machines for line in machine.pasted)


def on_nvlink_board(gpu: Gpu) -> bool:
    """The model always has NVLink."""
    return models.is_on_nvlink_board(gpu.name)


def first_cuda(gpu: Gpu) -> str | None:
    """The first CUDA release that can compile for it; None for generations before Ampere."""
    return models.first_cuda(gpu.capability or "")


def odd_ports(machine: Machine) -> tuple[RdmaPort, ...]:
    """The ports that are down, or alone in being slower, while most adapters of their model and link layer are well.

    The spare port of a card whose other port works is not one of them.
    """
    active = [port for port in machine.rdma if port.state == "ACTIVE"]
    odd = []
    for port in machine.rdma:
        like = [other for other in machine.rdma if (other.model, other.link_layer) == (port.model, port.link_layer)]
        working = [other for other in like if other in active and other is not port]
        if any(
            other is not port and (other.device == port.device or other.card == (port.card or "")) for other in active
        ):
            continue
        is_down = port.state == "DOWN" and len(working) > max(len(like) / 2, 1)
        is_slow = port in active and len(working) >= 3 and all(0 < (port.rate or 0) < (o.rate or 0) for o in working)
        if is_down or is_slow:
            odd.append(port)
    return tuple(odd)


FIELDS = {Gpu: (on_nvlink_board, first_cuda), Machine: (odd_ports,)}

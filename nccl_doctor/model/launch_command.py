"""Finds the command that started a job, where a shell, a script or a launcher printed it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from nccl_doctor.facts.evidence import Evidence
from nccl_doctor.lazy import lazy

if TYPE_CHECKING:
    from nccl_doctor.facts.job import Job

LITERALS = (
    *("torchrun -", "accelerate launch ", "deepspeed --", "mpirun -", "mpiexec -", "vllm serve "),
    *("-m torch.distributed.", "-m deepspeed.launcher.", "+ srun ", "+ torchrun ", "+ deepspeed "),
)
"""The fixed texts by which the reader finds such lines."""
_ANY_LITERAL = lazy("|".join(map(re.escape, LITERALS)))
_COMMAND = lazy(
    r"(?i:\++ |.{0,120}?[$#>] |.{0,120}?\b(?:cmd|command|running|executing) ?[=:] ?)?\s*"
    r"(?P<command>(?:[A-Z_]+=\S* )*(?:\S*/)?"
    r"(?:torchrun|accelerate launch|deepspeed(?= -| \S+\.py)|mpirun(?= -)|mpiexec(?= -)|srun(?= -| \S+ )|vllm serve"
    r"|python[\d.]*(?= (?:-u )?-m (?:torch\.distributed|deepspeed))) .*[^\\\s])\s*"
)


def launch_commands(jobs: Sequence[Job]) -> tuple[Evidence, ...]:
    """Returns the first such line of each job's last run, which is the outermost launcher's."""
    commands: dict[str | None, Evidence] = {}
    for job in (job for job in jobs if not job.earlier_run):
        for message in job.messages:
            if message.exception or message.device is not None or ".cpp:" in (message.origin or ""):
                continue  # A worker wrote it.
            is_candidate = _ANY_LITERAL.search(message.text, 0, 400)
            if is_candidate and (found := _COMMAND.fullmatch(message.text)):
                commands.setdefault(job.name, Evidence(message.file, message.line, found["command"]))
                break
    return tuple(commands.values())

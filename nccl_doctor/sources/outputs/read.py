"""Finds the outputs in the logs, and says what the rest of each log still is."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from nccl_doctor.facts.log import LogFile

if TYPE_CHECKING:
    from nccl_doctor.facts.machine import Machine
    from nccl_doctor.facts.outputs import Benchmark, StackDump

_LOGGED_LINES = 8
"""So many lines with a logger's time make a text a log. vLLM's collect_env prints a few of its own."""


@dataclass
class Outputs:
    """The logs, and the outputs of other tools that were found in them."""

    logs: list[LogFile] = field(default_factory=list)
    """Without the files that only describe a machine."""
    machines: tuple[Machine, ...] = ()
    benchmarks: list[Benchmark] = field(default_factory=list)
    stacks: list[StackDump] = field(default_factory=list)


def read_outputs(logs: Sequence[LogFile]) -> Outputs:
    if not any(log.excerpt for log in logs):
        return Outputs(list(logs))
    from nccl_doctor.sources.outputs import machines, nccl_tests, stack_dumps  # Most logs need none of them.

    found = Outputs()
    described: list[Machine] = []
    for log in logs:
        benchmarks, stacks = nccl_tests.read_tables(log.excerpt), stack_dumps.read(log.excerpt)
        outputs = machines.read_outputs(log.excerpt)
        found.benchmarks += benchmarks
        found.stacks += stacks
        is_log = bool(log.traces or log.progress) or sum(line.time is not None for line in log.excerpt) >= _LOGGED_LINES
        described += (replace(output, pasted_in_log=is_log) for output in outputs)
        if not outputs or is_log or benchmarks or stacks or log.messages:
            found.logs.append(replace(log, excerpt=()))
    found.machines = machines.join_outputs(described)
    return found

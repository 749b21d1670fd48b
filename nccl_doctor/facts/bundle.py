"""Everything that the sources found, in one record."""

from __future__ import annotations

from dataclasses import field
from typing import TYPE_CHECKING

from nccl_doctor.facts.evidence import Evidence, NotChecked
from nccl_doctor.records import read_only

if TYPE_CHECKING:  # A command pays only for the records that it uses; `codec.hints` resolves these.
    from nccl_doctor.facts.diagnosis import Finding
    from nccl_doctor.facts.job import Job
    from nccl_doctor.facts.machine import Machine
    from nccl_doctor.facts.probe import Probe
    from nccl_doctor.facts.script import Script
    from nccl_doctor.facts.timings import Timings
    from nccl_doctor.facts.watch import Watch


@read_only
class Facts:
    """What the rules judge. Adding two gives the facts of both."""

    machines: tuple[Machine, ...] = ()
    jobs: tuple[Job, ...] = ()
    """One for each attempt of each job."""
    scripts: tuple[Script, ...] = ()
    probe: Probe | None = None
    watches: tuple[Watch, ...] = ()
    """One for each host that watched the job."""
    not_checked: tuple[NotChecked, ...] = ()
    saved_findings: tuple[Finding, ...] = field(default=(), metadata={"saved": False})
    """What a saved report found in logs. It holds no messages to judge again, so these are carried over."""
    saved_unexplained: tuple[Evidence, ...] = field(default=(), metadata={"saved": False})
    timings: tuple[Timings, ...] = field(default=(), metadata={"saved": False})
    """Of each rank's collectives. The model makes each job's `pace` of them, and only that is saved."""
    commands: tuple[Evidence, ...] = ()
    """The lines of the logs that show how each job was started."""

    def __add__(self, other: Facts) -> Facts:
        return Facts(
            self.machines + other.machines,
            self.jobs + other.jobs,
            self.scripts + other.scripts,
            other.probe or self.probe,
            self.watches + other.watches,
            tuple(dict.fromkeys(self.not_checked + other.not_checked)),
            self.saved_findings + other.saved_findings,
            self.saved_unexplained + other.saved_unexplained,
            self.timings + other.timings,
            self.commands + other.commands,
        )

"""What was captured of a job besides its logs."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nccl_doctor.facts.dumps import Dump, RasStatus


@dataclass
class Captures:
    """The dumps and RAS statuses among the inputs."""

    dumps: list[Dump] = field(default_factory=list)
    statuses: list[RasStatus] = field(default_factory=list)

    @property
    def files(self) -> list[str]:
        return [dump.file for dump in self.dumps] + [status.file for status in self.statuses]

    @property
    def repeats_a_rank(self) -> bool:
        """Dumps of one rank in two folders come from two jobs."""
        folders: dict[int, str] = {}
        return any(folders.setdefault(d.rank, os.path.dirname(d.file)) != os.path.dirname(d.file) for d in self.dumps)

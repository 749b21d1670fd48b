"""A piece of a script, as findings quote it."""

import re
from dataclasses import field

from nccl_doctor.facts.evidence import Evidence, Frame
from nccl_doctor.records import read_only


@read_only
class Snippet:
    """A line of source with one part of it marked. Rules build corrected code from `before` and `after`."""

    evidence: Evidence = field(default_factory=Evidence)

    @property
    def code(self) -> str:
        return self.evidence.text.strip()

    @property
    def before(self) -> str:
        return self.evidence.text[: (self.evidence.column or 1) - 1].lstrip()

    @property
    def marked(self) -> str:
        return self.evidence.text[(self.evidence.column or 1) - 1 : self._end]

    @property
    def after(self) -> str:
        return self.evidence.text[self._end :].rstrip()

    @property
    def place(self) -> str:
        if cell := re.search(r"\((cell \d+)\)$", self.evidence.note or ""):
            return cell[1]
        return Frame(self.evidence.file, self.evidence.line).place

    @property
    def _end(self) -> int:
        return self.evidence.end_column - 1 if self.evidence.end_column else len(self.evidence.text)

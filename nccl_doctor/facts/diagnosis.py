"""What the engine concludes. Reports show it and decide nothing."""

from dataclasses import dataclass, field
from typing import Literal

from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.evidence import Evidence, NotChecked
from nccl_doctor.records import read_only

SCHEMA_VERSION = 1

Role = Literal["cause", "symptom", "fallout", "risk", "noise"]
Confidence = Literal["certain", "likely", "possible"]
Stage = Literal["launch", "rendezvous", "init", "run", "teardown"]
Action = Literal["fix-code", "fix-setup", "retry", "exclude-host", "get-evidence", "none"]
Verdict = Literal["failure", "warning", "clean", "inconclusive"]
Source = Literal["log", "machine", "script", "probe", "watch"]


@dataclass(frozen=True, slots=True)
class Fix:
    """One step of advice. It is printed, never run."""

    text: str
    command: str | None = None
    cost: str | None = None
    code: str | None = None
    """Corrected source code."""


@dataclass(frozen=True, slots=True)
class Finding:
    """What one rule found, for all the ranks that showed it."""

    id: str
    role: Role
    confidence: Confidence = "likely"
    title: str = ""
    message: str = ""
    why: str = ""
    ranks: tuple[int, ...] = ()
    """The global ranks to blame; never victims."""
    hosts: tuple[str, ...] = ()
    affected_ranks: tuple[int, ...] = ()
    count: int = 1
    explained_by: str | None = None
    job: str | None = None
    attempt: int = 0
    evidence: tuple[Evidence, ...] = ()
    fixes: tuple[Fix, ...] = ()
    refs: tuple[str, ...] = ()
    stage: Stage = "run"
    action: Action = "none"
    source: Source = "log"
    time: float | None = None
    """On the clock of `Message.time`."""
    part: str | None = None
    """Which of the causes that share the id this is."""

    @property
    def name(self) -> str:
        """The `id` or `id/part` that `explain` and `--ignore` take."""
        return f"{self.id}/{self.part}" if self.part else self.id


@read_only
class JobVerdict:
    """One line of the overview of a folder that holds several jobs."""

    job: str
    verdict: Verdict
    id: str | None = None
    title: str | None = None
    ranks: tuple[int, ...] = ()
    hosts: tuple[str, ...] = ()
    error: str | None = None
    """The exception that the headline quotes."""
    place: str | None = None
    """The line of the job's code that raised it, such as `train.py:88`."""


@read_only
class SuspectHost:
    """A host that is blamed in more than one job."""

    host: str
    jobs: tuple[str, ...] = ()


@read_only
class Configured:
    """A setting that came from a file or a variable, so that the command line does not show it."""

    name: str
    """`rules`, `ignore` or `strict`."""
    origin: str
    """The file or the variable."""
    items: tuple[str, ...] = ()
    """The folders of `rules`, or the names of `ignore`."""
    enabled: bool | None = None
    """The value of `strict`."""

    @property
    def text(self) -> str:
        value = ", ".join(self.items) or "none" if self.enabled is None else str(self.enabled).lower()
        return f"{self.name} = {value}"


@dataclass(frozen=True)
class Diagnosis:
    """The content of a report, in any format."""

    verdict: Verdict
    action: Action = "none"
    findings: tuple[Finding, ...] = ()
    """Ordered by role; the first is the headline."""
    unexplained: tuple[Evidence, ...] = ()
    not_checked: tuple[NotChecked, ...] = ()
    next_steps: tuple[Fix, ...] = ()
    """How to get evidence, when the verdict is `inconclusive`."""
    jobs: tuple[JobVerdict, ...] = ()
    suspect_hosts: tuple[SuspectHost, ...] = ()
    facts: Facts = field(default_factory=Facts)
    settings: tuple[Configured, ...] = ()

    @property
    def headline(self) -> Finding | None:
        """The finding that matters most; None if all are harmless."""
        return next((finding for finding in self.findings if finding.role != "noise"), None)

    def exit_status(self, strict: bool = False) -> int:
        return int(self.verdict == "failure" or (strict and self.verdict != "clean"))

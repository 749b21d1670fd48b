"""Where the time of a job's steps goes. Times are milliseconds, and a step's are means over the measured steps."""

from typing import Literal

from nccl_doctor.facts.evidence import Evidence, SourceLine
from nccl_doctor.facts.timings import GpuLoad
from nccl_doctor.records import read_only

Limit = Literal["untimed", "clocks", "pipeline"]
"""Why a slow rank could be missed: the collectives were not timed on the GPU, the hosts' clocks could not be compared,
or the stages of a pipeline are not compared with each other."""


@read_only
class RankSteps:
    """A step of one rank, or of ranks that are alike. What is not known is part of `computing`."""

    ranks: tuple[int, ...] = ()
    data: float | None = None
    computing: float = 0.0
    waiting: float = 0.0
    """For other ranks."""
    communicating: float | None = None
    lateness: tuple[float, ...] = ()
    """How long the others waited for it, from the first measured step to the last, in equal stretches."""


@read_only
class Straggler:
    """The ranks that the others wait for. The figures are those of the first, which is the slowest."""

    ranks: tuple[int, ...] = ()
    steady: bool = True
    """It is late in most steps, not only in some."""
    late_steps: int = 0
    delay: float = 0.0
    """In a typical step of those."""
    cost: float = 0.0
    proven: bool = True
    """False if a clock that runs ahead would look the same."""
    spent_on: Literal["data", "garbage", "python", "gpu"] | None = None
    at: SourceLine | None = None
    workers: int | None = None
    """Of its DataLoader."""
    gpu: GpuLoad | None = None
    usual_clock_mhz: int | None = None
    """Of the other ranks' GPUs."""
    evidence: tuple[Evidence, ...] = ()


@read_only
class InputWait:
    """How long the ranks wait for their data."""

    milliseconds: float = 0.0
    """On the median rank."""
    at: SourceLine | None = None
    workers: int | None = None
    gpu_utilization: int | None = None
    """In per cent. A GPU can be busy with one batch while Python waits for the next."""


@read_only
class Traffic:
    """The collectives of a step, without the time in which a rank was waited for."""

    milliseconds: float = 0.0
    calls: float = 0.0
    size: int = 0
    """In bytes."""
    bus_bandwidth_gb_s: float | None = None


@read_only
class SameSamples:
    """Every rank trains on the same samples."""

    same_order: bool = True
    size: int | None = None
    """Of the data set. None for an IterableDataset."""
    at: SourceLine | None = None


@read_only
class Pace:
    steps: int = 0
    """Those that were measured: the latest, without warm-up."""
    step: float = 0.0
    backend: str = ""
    ranks: tuple[RankSteps, ...] = ()
    """The slowest first."""
    straggler: Straggler | None = None
    input: InputWait | None = None
    traffic: Traffic | None = None
    limit: Limit | None = None

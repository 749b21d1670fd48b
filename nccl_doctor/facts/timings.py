"""When one rank issued its collectives, and what it did in between. A dump gives the first, and `run` both."""

from array import array
from collections.abc import Sequence
from dataclasses import field
from typing import Literal

from nccl_doctor.facts.evidence import SourceLine
from nccl_doctor.records import read_only

Doing = Literal["data", "collective", "pipeline", "garbage", "other"]
UNKNOWN = -1.0
"""In a column of times."""


@read_only
class CallKind:
    group: str = ""
    op: str = ""
    size: int = 0
    """In bytes."""


@read_only
class Calls:
    """Columns, oldest call first: a large job has millions. Times are seconds, on the clock of the rank's host."""

    kinds: Sequence[CallKind] = ()
    seq: Sequence[int] = field(default_factory=lambda: array("q"))
    issued: Sequence[float] = field(default_factory=lambda: array("d"))
    noticed: Sequence[float] = field(default_factory=lambda: array("d"))
    """When torch noticed the end, which may be long after it."""
    duration: Sequence[float] = field(default_factory=lambda: array("d"))
    """On the GPU, waiting for other ranks included."""


@read_only
class Place:
    doing: Doing = "other"
    at: SourceLine | None = None


@read_only
class Loader:
    """The start of a DataLoader's first pass."""

    at: SourceLine | None = None
    workers: int = 0
    sampler: str = ""
    """The name of its class."""
    size: int | None = None
    """Of the data set, if the sampler covers all of it."""
    contents: int | None = None
    """A checksum of the lists and tensors that the data set holds."""
    rows: tuple[int, ...] = ()
    """A checksum of each sample."""
    trains: bool = False
    """Gradients were on."""


@read_only
class GpuLoad:
    """NVML's view of a rank's GPU while the job ran."""

    index: int = 0
    utilization: int | None = None
    clock_mhz: int | None = None
    throttled_by: tuple[str, ...] = ()
    other_processes: int | None = None
    """Those with a context on it that are no part of the job."""
    pcie_width: int | None = None
    pcie_max_width: int | None = None


@read_only
class Profile:
    places: tuple[Place, ...] = ()
    samples: tuple[tuple[float, float, int], ...] = ()
    """The time, the seconds that the sample stands for, and the index of its place."""
    loaders: tuple[Loader, ...] = ()
    worker_at: SourceLine | None = None
    """Where a worker of its loader spent most of its time."""
    data_parallel: bool = False
    """It wrapped its model in DDP or FSDP."""
    gpu: GpuLoad | None = None


@read_only
class Timings:
    rank: int = 0
    file: str = ""
    backend: str = ""
    host: str | None = None
    calls: Calls = field(default_factory=Calls)
    profile: Profile | None = None

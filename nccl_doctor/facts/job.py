"""The model of one attempt of one job, built from all sources together."""

from dataclasses import field
from typing import TYPE_CHECKING, Literal

from nccl_doctor.facts.evidence import Evidence
from nccl_doctor.facts.log import Message
from nccl_doctor.facts.stack import JobStack
from nccl_doctor.records import read_only

if TYPE_CHECKING:  # Most jobs have few of these; `codec.hints` resolves them.
    from nccl_doctor.facts.hang import Hang, Mismatch, RasError, UnreadDumps
    from nccl_doctor.facts.outputs import Benchmark
    from nccl_doctor.facts.pace import Pace, SameSamples

Progress = Literal["unknown", "bootstrap", "init", "running", "finished"]
Ending = Literal["unknown", "finished", "exception", "aborted", "signal", "stopped"]
MAX_RANK = 1_000_000
"""A larger number is a misread one."""


@read_only
class Process:
    """One worker of a job, and how far it got."""

    rank: int | None = None
    local_rank: int | None = None
    host: str | None = None
    pid: int | None = None
    device: int | None = None
    """CUDA's index, which counts within the visibility mask."""
    bus_id: str | None = None
    """Such as `b1:00.0`."""
    progress: Progress = "unknown"
    """`init`: it began to make a communicator. `running`: it made one."""
    ending: Ending = "unknown"
    """`stopped`: by its launcher, after another rank failed."""
    waiting: bool = False


@read_only
class Host:
    """One host of a job, as NCCL's start-up describes it."""

    name: str
    ranks: tuple[int, ...] = ()
    net: str | None = None
    """From `Using network`: `IB`, `Socket` or the name of a plugin."""
    interface: str | None = None
    """The bootstrap interface, with its `address`."""
    address: str | None = None
    socket_interfaces: tuple[str, ...] = ()
    ib_devices: tuple[str, ...] = ()
    link_layers: tuple[str, ...] = ()
    nccl_version: str | None = None
    cuda_driver: int | None = None
    """12040 is CUDA 12.4."""
    bootstrap_line: Evidence | None = None
    net_line: Evidence | None = None
    version_line: Evidence | None = None


@read_only
class GpuUse:
    """One physical GPU and the ranks that use it."""

    bus_id: str
    host: str | None = None
    ranks: tuple[int, ...] = ()


@read_only
class LoggedSetting:
    """A variable that NCCL said it had read."""

    name: str
    value: str
    hosts: tuple[str, ...] = ()
    evidence: Evidence | None = None


@read_only
class Exit:
    """How a launcher or a shell says that a process ended."""

    rank: int | None = None
    local_rank: int | None = None
    host: str | None = None
    pid: int | None = None
    code: int | None = None
    signal: str | None = None
    """Such as `SIGKILL`."""
    by_launcher: bool = False
    """The launcher sent the signal itself, to clean up."""
    blamed_by_launcher: bool = False
    after_failure: bool = False
    """The process had already raised an exception, timed out or lost a peer."""
    evidence: Evidence | None = None


@read_only
class StartUp:
    """The stage of the start-up in which a job's output stops."""

    stage: str
    """`rendezvous`, `nccl`, `first-collective`, `first-step`, or `extension`: while one is compiled or loaded."""
    evidence: Evidence | None = None


@read_only
class Chore:
    """Work on the data or the model's files that a progress bar shows as the last thing that the job did."""

    name: str
    seconds: int = 0
    evidence: Evidence | None = None


@read_only
class Job:
    """One attempt of one job, as all sources together show it."""

    name: str | None = None
    """Set when the input holds several jobs."""
    attempt: int = 0
    files: tuple[str, ...] = ()
    world_size: int | None = None
    machines: int | None = None
    """Known only when the input accounts for every rank."""
    multi_node: bool | None = None
    nodes: int | None = None
    """NCCL's own count, which containers and NCCL_HOSTID multiply."""
    hosts: tuple[Host, ...] = ()
    processes: tuple[Process, ...] = ()
    gpus: tuple[GpuUse, ...] = ()
    transports: tuple[str, ...] = ()
    """Such as `P2P/CUMEM`, `SHM` and `NET/IB`."""
    settings: tuple[LoggedSetting, ...] = ()
    nccl_version: str | None = None
    cuda_version: str | None = None
    """The CUDA release that NCCL was built with."""
    torch_version: str | None = None
    stack: JobStack = field(default_factory=JobStack)
    exits: tuple[Exit, ...] = ()
    hang: "Hang | None" = None
    """The one that the job is in, or ended in, from all sources together."""
    pauses: "tuple[Hang, ...]" = ()
    """Hangs that the job got past."""
    waits: "tuple[Hang, ...]" = ()
    """The hang as logs, dumps and RAS alone show it, without their `mismatches`."""
    mismatches: "tuple[Mismatch, ...]" = ()
    ras_errors: "tuple[RasError, ...]" = ()
    launched: tuple[int, ...] = ()
    """By rank, the collectives that RAS counts in the groups of all ranks, if those counts stand still."""
    unread_dumps: "UnreadDumps | None" = None
    pace: "Pace | None" = None
    """Where the time of its steps goes."""
    same_samples: "SameSamples | None" = None
    benchmarks: "tuple[Benchmark, ...]" = ()
    """Runs of nccl-tests, and the probe's measurement."""
    connected: bool = False
    """Some rank made a communicator."""
    finished: bool = False
    """Every rank that is seen got to a clean end, or the job says that its work is over."""
    stops_in: StartUp | None = None
    chore: Chore | None = None
    task_hosts: tuple[str, ...] = ()
    """The hosts on which srun reports a task that failed or was stopped."""
    failed_host: str | None = None
    """The only host, of several, whose tasks srun reports as failed by themselves."""
    restarted: bool = False
    """A later attempt follows this one."""
    earlier_run: bool = False
    """The launcher gave up, and the same file goes on with a new run."""
    from_report: bool = field(default=False, metadata={"saved": False})
    """It comes from a saved report, which holds findings in place of messages."""
    watched: "tuple[Hang, ...]" = field(default=(), metadata={"saved": False})
    """Its hangs as the watches alone show them."""
    messages: tuple[Message, ...] = field(default=(), metadata={"saved": False})
    _derived: dict[str, object] = field(
        default_factory=dict, init=False, repr=False, compare=False, metadata={"saved": False}
    )
    """The fields that the engine has worked out so far."""

    @property
    def hangs(self) -> "tuple[Hang, ...]":
        """`hang` as a list, for a rule's `for_each`."""
        return (self.hang,) if self.hang else ()

    @property
    def shared_gpus(self) -> tuple[GpuUse, ...]:
        return tuple(gpu for gpu in self.gpus if len(gpu.ranks) > 1)

    @property
    def launcher_blames(self) -> tuple[int, ...]:
        return tuple(sorted({end.rank for end in self.exits if end.blamed_by_launcher and end.rank is not None}))

    @property
    def unseen_ranks(self) -> tuple[int, ...]:
        seen = {process.rank for process in self.processes}
        return tuple(rank for rank in range(self.world_size or 0) if rank not in seen)

"""What the interpreters note down as they follow a script. The modules under `summary` turn it into facts."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from nccl_doctor.domain.framework_rows import Framework, Strategy
from nccl_doctor.domain.frameworks import TORCH
from nccl_doctor.facts.script import DeviceChoice, Loss, RankArgument, ScriptContainer, ScriptLaunch
from nccl_doctor.sources.scripts.conditions import Path
from nccl_doctor.sources.scripts.source import Site, Source
from nccl_doctor.sources.scripts.terms import DEFAULT_DEVICE, UNSET, Value

MASK = "CUDA_VISIBLE_DEVICES"


@dataclass(eq=False)
class Start:
    """How a Python program is started. Without a `launcher`, nothing is known about that."""

    launcher: str | None = None
    """`python` for a plain run."""
    site: Site | None = None
    program: str | None = None
    code: Source | None = None
    """A program that has no file of its own."""
    is_module: bool = False
    folder: str = ""
    arguments: tuple[Value, ...] = ()
    env: dict[str, Value] = field(default_factory=dict)
    env_sites: dict[str, Site] = field(default_factory=dict)
    nodes: int | None = None
    multi_node: bool | None = None
    per_node: int | None = None
    gpus: int | None = None
    gpus_site: Site | None = None
    """Where the scheduler is asked for `gpus`."""
    gpus_per_task: bool = False
    binds_gpus: bool = False
    """The scheduler may show each task other GPUs."""
    strategies: set[Strategy] = field(default_factory=set)
    one_node_only: bool = False
    """The program says that it is for one machine."""
    rank_option: str | None = None
    """The option through which the launcher passes the local rank."""
    launch: ScriptLaunch | None = None
    guessed_argument: RankArgument | None = None
    guessed_choice: DeviceChoice | None = None
    """What the arguments suggest, for when the program cannot be read."""


@dataclass(eq=False)
class Event:
    site: Site
    path: Path = ()
    at_import: bool = False
    """It happens as the main module loads, and so again in every spawned child."""


@dataclass(eq=False)
class Write(Event):
    name: str = ""
    value: Value = None
    value_site: Site | None = None
    syntax: Literal["python", "magic", "shell"] = "shell"
    old: Value = UNSET
    in_force: bool = True
    """False for a write to a copy of the environment."""
    exported: bool = True
    stray_word: str | None = None
    allocated_gpus: int | None = None
    lost: Loss | None = None
    job_site: Site | None = None


@dataclass(eq=False)
class CudaCall(Event):
    needs_context: bool = True
    """False for a call that only starts the driver, as is_available() does."""
    mask: Value = UNSET
    mask_site: Site | None = None


@dataclass(eq=False)
class DeviceUse(Event):
    index: Value = DEFAULT_DEVICE
    syntax: Literal["index", "list", "text", "call", "mask"] = "index"
    is_named: bool = True
    """False if the line only takes the current device."""
    selects: bool = False
    """It makes the device the current one."""
    is_trial: bool = False
    """The script expects that the device may not exist."""
    is_mention: bool = False
    """The line only names the device, or passes it to code that is not followed."""
    call_site: Site | None = None
    callers: tuple[Site, ...] = ()
    communicates_at: Site | None = None
    """Where something that it placed is given to a collective or to DDP."""


@dataclass(eq=False)
class GroupInit(Event):
    backend: Value = None
    rank: Value = None
    world: Value = None
    rank_site: Site | None = None
    world_site: Site | None = None
    address: Value = None
    """The host of the store; with `port`, what tells one group from another."""
    port: Value = None
    address_site: Site | None = None
    eager: bool = False


@dataclass(eq=False)
class Collective(Event):
    name: str = ""
    """Empty for a call that cannot be followed, and so may be any collective."""
    op: str = ""
    members: Value = None
    """None for the whole world."""
    framework: Framework = TORCH
    advice: str | None = None
    strategies: tuple[str, ...] = ()
    """It communicates only under one of these, and the script does not show that one is used."""
    is_guess: bool = False
    """Only its name says that it is a collective."""
    cpu_tensor: Site | None = None
    """Where a tensor that it is given was made on the CPU."""
    gathered: tuple[Value, ...] = ()
    """The objects that it gathers, which differ from rank to rank or there would be no need to."""
    hidden: bool = False
    connects: bool = True
    in_loop: bool = False
    break_at: Site | None = None
    """Where some ranks left the loop in the round before."""
    rounds: tuple[Value, Site] | None = None
    """The length of a loop around it, if that may depend on the rank."""
    callers: tuple[tuple[Site, Path], ...] = ()
    branches: dict[Value, tuple[Site, bool]] = field(default_factory=dict)
    """For a condition on the rank: its test, and whether it holds because the other ranks left."""


@dataclass(eq=False)
class Milestone(Event):
    kind: Literal["child", "new-group", "destroy", "file-write", "data-parallel", "prepared", "current-device"] = (
        "child"
    )


@dataclass(eq=False)
class LoaderMade(Event):
    gives_all: bool = False
    """Neither its sampler nor its data set knows of ranks."""
    is_distributed: bool = False
    shuffles: bool = False
    via: Site | None = None
    used: list[Path] = field(default_factory=list)


@dataclass(eq=False)
class Process:
    """The run of one program, or of the children that one call starts."""

    start: Start
    env: dict[str, Value]
    env_sites: dict[str, Site]
    whole: bool = True
    """False for a function that is followed on its own, because nothing in its file calls it."""
    events: list[Event] = field(default_factory=list)
    parent: Process | None = None
    site: Site | None = None
    how: str = ""
    count: Value = None
    forked_after: int | None = None
    """For a fork: how many events the parent had by then."""
    by_default: bool = False
    born: Path = ()
    current_device: Value = DEFAULT_DEVICE
    default_device: Value = None
    """Where torch puts a new tensor that is given no device."""
    group: GroupInit | None = None
    rank: Value = None
    """With `world`, what torch.distributed reports once there is a group."""
    world: Value = None
    rank_argument: RankArgument | None = None
    index_name: str | None = None
    """The parameter through which a child gets its index."""
    reads_local_rank: bool = False
    start_method: Value = None
    remaining: Path = ()
    """What holds for the processes that have not called exit."""
    assumptions: list[Value] = field(default_factory=list)
    calls_unseen: bool = False
    """It hands something on a GPU to code that is not followed."""
    hidden_setup: bool = False
    """Code that cannot be followed may have picked a device."""
    surely_set_up: bool = False
    """A framework has picked one, or code that cannot be followed was asked to."""
    framework: Framework = TORCH
    strategies: set[Strategy] = field(default_factory=set)
    expected: dict[str, tuple[Value, Site]] = field(default_factory=dict)
    """The numbers of processes and machines that a framework is told to count on."""
    seeded_by_rank: bool = False
    cut_short: bool = False
    scheduler_ranks: bool = False
    """It reads its rank from Slurm or MPI, which can give each task a GPU of its own."""


@dataclass(eq=False)
class Trace:
    """All that was seen from one script."""

    source: Source
    processes: list[Process] = field(default_factory=list)
    shell_writes: list[Write] = field(default_factory=list)
    names_read: set[str] = field(default_factory=set)
    starts: list[Start] = field(default_factory=list)
    containers: list[ScriptContainer] = field(default_factory=list)
    sources: dict[str, Source] = field(default_factory=dict)
    """The other files that were followed."""
    written_files: dict[str, Source] = field(default_factory=dict)
    gaps: list[str] = field(default_factory=list)

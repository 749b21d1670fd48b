"""What one host saw of a watched job."""

from dataclasses import field
from typing import Literal

from nccl_doctor.domain.mask import Mask
from nccl_doctor.domain.variables.values import Setting
from nccl_doctor.facts.evidence import Frame, RaisedError, SourceLine
from nccl_doctor.facts.hang import Activity, Helper, Outcome
from nccl_doctor.records import read_only

MASK = "CUDA_VISIBLE_DEVICES"


@read_only
class SettingChange:
    """The process set or removed a variable."""

    setting: Setting = field(default_factory=Setting)
    removed: bool = False
    at: SourceLine | None = None
    by_library: bool = False
    after_driver: bool = False
    after_group: bool = False
    """A process group on NCCL existed."""
    after_communicator: bool = False


@read_only
class DeviceSelection:
    index: int = 0
    error: str | None = None
    at: SourceLine | None = None
    mask: Mask | None = None
    """The one in force."""


@read_only
class GroupCount:
    name: str = ""
    members: tuple[int, ...] = ()
    """Empty for all ranks."""
    count: int = 0
    """Of the collectives that this rank has issued in the group."""


@read_only
class IssuedCall:
    """An entry of the Flight Recorder."""

    group: str = ""
    op: str = ""
    seq: int | None = None
    """None where ranks do not number alike, as with sends and receives."""
    data: str | None = None
    """Such as `1024 x Float`, for operations in which all ranks must agree on it."""
    pending: bool = False
    at: SourceLine | None = None


@read_only
class Loader:
    """A DataLoader, as one rank reads it."""

    at: SourceLine | None = None
    site: int = 0
    """A checksum of the stack that reads it, which is the same on all ranks."""
    batches: int = 0
    complete: bool = False
    """`batches` is its length, and not just how far the rank has got."""
    in_use: bool = False
    """The rank's latest batch came from it."""
    asked: int = 0
    """How often the rank has asked it for a batch, over all epochs."""


@read_only
class DeferredCall:
    """A call whose collective the framework issues later, as Lightning does for `self.log`."""

    name: str = ""
    at: SourceLine | None = None


@read_only
class MadeGroup:
    """A call of `new_group`."""

    number: int = 0
    members: tuple[int, ...] = ()
    """Empty for all ranks."""
    at: SourceLine | None = None


@read_only
class WatchedProcess:
    pid: int = 0
    parent: int | None = None
    rank: int | None = None
    local_rank: int | None = None
    world_size: int | None = None
    meeting: str = ""
    """Ranks of one attempt of one job agree on this."""
    attempt: int = 0
    """How often torchrun had restarted the job."""
    joined: bool = False
    backends: tuple[str, ...] = ()
    recorders: tuple[str, ...] = ()
    """The backends whose collectives are on record, by torch's own names, such as `nccl2`."""
    blind: tuple[str, ...] = ()
    """For each other backend, why its collectives cannot be seen."""
    joined_at: SourceLine | None = None
    nccl_host_id: str | None = None
    started: float = 0.0
    settings: tuple[Setting, ...] = ()
    """Those that it started with and the doctor did not: a launch script set them."""
    changes: tuple[SettingChange, ...] = ()
    start_mask: str | None = None
    driver_started: bool = False
    driver_at: SourceLine | None = None
    mask: Mask | None = None
    """The one that the driver read."""
    mask_is_stale: bool = False
    """For a process that nobody watched from its start: what CUDA sees does not fit the variable as it is now."""
    visible_gpus: int | None = None
    first_use: SourceLine | None = None
    """Where torch first needed a GPU."""
    selections: tuple[DeviceSelection, ...] = ()
    current_device: int | None = None
    """The one that it selected last."""
    bound_device: int | None = None
    """The `device_id` of `init_process_group`."""
    uuids: tuple[str, ...] = ()
    """By CUDA's index."""
    contexts: tuple[int, ...] = ()
    forks_after_driver: int = 0
    forked_at: SourceLine | None = None
    driver_inherited: bool = False
    used_after_fork: SourceLine | None = None
    groups: tuple[GroupCount, ...] = ()
    calls: tuple[IssuedCall, ...] = ()
    """Its last ones, if it ended in good order."""
    left: float | None = None
    """When it began to close its process group, or else to exit."""
    exit_code: int | None = None
    exit_at: SourceLine | None = None
    error: RaisedError | None = None
    exit_called: float | None = None
    """When it called `exit`, with its process group still open."""
    signal: str | None = None
    """The one that ended it, or whose handler did, if the process could tell. `exit_at` is where it was."""
    ended_in_collective: bool = False
    exit_op: str | None = None
    loaders: tuple[Loader, ...] = ()
    deferred: tuple[DeferredCall, ...] = ()
    made_groups: tuple[MadeGroup, ...] = ()

    @property
    def label(self) -> str:
        return f"process {self.pid}" if self.rank is None else f"rank {self.rank}"

    @property
    def device(self) -> int | None:
        """CUDA's index of the GPU that it works on. None if it uses several."""
        used = {*self.contexts, self.current_device, self.bound_device} - {None}
        return used.pop() if len(used) == 1 else None

    @property
    def uuid(self) -> str | None:
        return self.uuids[self.device] if self.device is not None and self.device < len(self.uuids) else None

    @property
    def selected(self) -> bool:
        return bool(self.selections) or self.bound_device is not None

    @property
    def mask_change(self) -> SettingChange | None:
        """The last change to the mask that CUDA honoured."""
        return next((c for c in reversed(self.changes) if c.setting.name == MASK and not c.after_driver), None)

    @property
    def ignored_mask(self) -> SettingChange | None:
        """The last change to the mask, if CUDA had read another by then."""
        change = next((c for c in reversed(self.changes) if c.setting.name == MASK), None)
        read = self.mask.value if self.mask else None
        return change if change and change.after_driver and change.setting.value != read else None

    @property
    def refused(self) -> DeviceSelection | None:
        """The GPU that it asked for and did not get."""
        return self.selections[-1] if self.selections and self.selections[-1].error else None

    @property
    def finished(self) -> bool:
        return self.left is not None and self.error is None and not self.exit_code


@read_only
class Position:
    """Where a rank was during a standstill."""

    rank: int | None = None
    pid: int = 0
    activity: Activity = "busy"
    op: str | None = None
    group: str | None = None
    seq: int | None = None
    at: SourceLine | None = None
    """For a rank that waits, where it issued the call."""
    stack: tuple[Frame, ...] = ()
    fresh: bool = True
    """Its counts are of this moment."""
    world_size: int | None = None
    groups: tuple[GroupCount, ...] = ()
    calls: tuple[IssuedCall, ...] = ()
    helper: Helper | None = None
    """What it waits for inside its own rank."""
    working: bool = False
    """Its stack moves, or it computes."""
    still: bool = False
    """It has done neither for the hang timeout."""

    @property
    def waits(self) -> bool:
        return self.activity in ("collective", "rendezvous")


@read_only
class Standstill:
    """A time in which no rank issued a collective."""

    started: float = 0.0
    seconds: float = 0.0
    is_hang: bool = False
    """It lasted for the hang timeout, and some rank waited or none moved."""
    is_stall: bool = False
    """No rank waited, and none moved."""
    snapshot: bool = False
    """Seen from outside, for a few seconds only."""
    outcome: Outcome = "open"
    positions: tuple[Position, ...] = ()


@read_only
class Watch:
    host: str = ""
    exit_status: int | None = None
    """None while the job runs, or if the doctor did not live to see it end."""
    kind: Literal["run", "attach", "self"] = "run"
    """From `run`, from `scan --pid`, or of the process that called `nccl_doctor.scan()`."""
    program: str = ""
    """The first word of the command. The others may hold secrets."""
    command: str = ""
    """The whole command, with its secrets masked."""
    started: float = 0.0
    updated: float = 0.0
    hang_timeout: float | None = None
    signal: str | None = None
    """The first that asked the job to stop from outside, such as `SIGINT`."""
    progress: int = 0
    """It grows whenever a local rank issues a collective."""
    idle_seconds: float = 0.0
    processes: tuple[WatchedProcess, ...] = ()
    standstill: Standstill | None = None
    """The one that the job is in, or ended in."""
    overcome: tuple[Standstill, ...] = ()
    """Hangs that the job got past."""
    wants_gpu: bool | None = None
    """False for a job that chose gloo and left CUDA alone, or a command that did nothing with either."""
    checked_script: str | None = None
    """The entry script, if `run` put it through `check`."""

    @property
    def ranks(self) -> tuple[WatchedProcess, ...]:
        """The local ranks of the job's last attempt."""
        ranked = sorted((p for p in self.processes if p.rank is not None), key=lambda process: process.started)
        latest = {p.rank or 0: p for p in ranked if p.meeting == ranked[-1].meeting}
        return tuple(latest[rank] for rank in sorted(latest))

    @property
    def all_ranks_live(self) -> bool:
        """They had all joined, and were there when the job last stood still."""
        seen = self.standstill.positions if self.standstill else ()
        have_left = any(position.activity in ("leaving", "exited", "gone") for position in seen)
        return bool(seen) and not have_left and all(process.joined and not process.error for process in self.ranks)

    @property
    def healthy(self) -> bool:
        """Seen from outside, only progress shows health."""
        return {"run": self.exit_status == 0, "attach": self.progress > 0, "self": True}[self.kind]

    @property
    def failed(self) -> bool:
        return bool(self.exit_status or (self.standstill and self.standstill.is_hang))

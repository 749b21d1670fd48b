"""Who waits for whom: the same record whether it comes from a log, a dump, RAS, a watched job or the probe."""

from typing import Literal

from nccl_doctor.facts.evidence import Evidence, Frame, RaisedError, SourceLine
from nccl_doctor.records import read_only

Activity = Literal["collective", "rendezvous", "busy", "frozen", "leaving", "exited", "gone"]
"""`leaving`: in `destroy_process_group`. `frozen`: stopped by a signal or a debugger. `gone`: killed."""
Outcome = Literal["open", "recovered", "restarted", "killed"]


@read_only
class Helper:
    """What a rank waits for inside itself."""

    kind: Literal["loader worker", "thread"] = "loader worker"
    pid: int | None = None
    at: SourceLine | None = None
    suspended: bool = False


@read_only
class Location:
    """Ranks that were seen in one place."""

    ranks: tuple[int, ...] = ()
    activity: Activity = "busy"
    op: str | None = None
    at: SourceLine | None = None
    stage: str | None = None
    """For the probe's ranks, which have no line of the user's."""
    helper: Helper | None = None
    working: bool = False
    """They are visibly at work: their stacks move, or they compute."""
    exit_code: int | None = None
    """They left by calling `exit` with it."""
    processes: int = 0
    """How many pasted stacks show this place. Their ranks may be unknown."""
    pids: tuple[int, ...] = ()
    frames: tuple[Frame, ...] = ()
    """One of those stacks, outermost first."""
    dumped: Evidence | None = None
    """The line of the paste at which it starts."""

    @property
    def waits(self) -> bool:
        return self.activity in ("collective", "rendezvous")


@read_only
class Call:
    """What some ranks issued at one position in a group's sequence of collectives."""

    ranks: tuple[int, ...] = ()
    summary: str = ""
    """Such as `all_reduce of 4,096 elements`."""
    place: Frame | None = None
    op: str | None = None
    elements: int | None = None
    dtype: str | None = None
    at: SourceLine | None = None


@read_only
class Mismatch:
    differs_in: Literal["operation", "size", "type", "count", "group", "members"] = "operation"
    """`count`: the ranks wait at different positions in the sequence. `group`: they wait in different groups.
    `members`: they do not all make the same `new_group` call."""
    proven: bool = False
    """The calls are known to belong to one group."""
    seq: int | None = None
    group: str | None = None
    calls: tuple[Call, ...] = ()
    """The commonest first."""
    odd: tuple[int, ...] = ()
    """The ranks that differ from a clear majority."""
    evidence: tuple[Evidence, ...] = ()


@read_only
class LoneCall:
    """A line that issues a collective, and that only some ranks reached."""

    ranks: tuple[int, ...] = ()
    op: str | None = None
    at: SourceLine | None = None
    framework: str | None = None
    """Such as `Lightning`, if the line calls one."""
    advice: str | None = None
    is_first: str | None = None
    """The framework's test for rank 0, as code."""
    branch_at: Evidence | None = None
    """The condition that `check` finds it under."""


@read_only
class UnevenLoaders:
    """A DataLoader that has fewer batches on some ranks."""

    short: tuple[int, ...] = ()
    fewest: int = 0
    long: tuple[int, ...] = ()
    most: int | None = None
    """None if no rank has come to the end of a longer one."""
    at: SourceLine | None = None


@read_only
class Hang:
    """Ranks that wait in a collective, and the ranks at the end of the chain, which wait for nobody."""

    waiting: tuple[int, ...] = ()
    op: str | None = None
    seq: int | None = None
    group: str | None = None
    place: Frame | None = None
    """Where the waiting ranks issued it."""
    indirect: tuple[int, ...] = ()
    """Ranks that wait in other groups."""
    unseen: tuple[int, ...] = ()
    """Members of which the input shows nothing."""
    in_rendezvous: bool = False

    absent: tuple[int, ...] = ()
    """Ranks that are waited for, and wait for nobody."""
    absent_are_alive: bool = False
    """The absent ranks themselves reported, during the wait, that they had not issued it."""
    absent_finished: bool = False
    """The absent ranks shut down cleanly."""
    absent_died: bool = False
    """The absent ranks crashed or were killed."""
    absent_in_kernel: bool = False
    """The absent ranks have issued the call, but their GPUs have not reached it."""
    absent_error: RaisedError | None = None
    absent_last_op: str | None = None
    absent_place: Frame | None = None
    """Where an absent rank issued its last collective."""
    absent_hosts: tuple[str, ...] = ()
    absent_pid: int | None = None
    absent_work: bool = False
    """The absent ranks are visibly at work, so they may yet come."""

    all_others_wait: bool = False
    """Every other member of the group is seen waiting."""
    everyone_waits: bool = False
    """No member is absent."""
    circular: bool = False
    """Ranks wait for each other, each in a call that the next has not reached."""
    crossed_groups: Mismatch | None = None
    """Which ranks wait in which group, if the circle runs through several."""
    mismatch: Mismatch | None = None
    """The first call in which the ranks of a group differ."""
    lone_call: LoneCall | None = None
    skipped: tuple[int, ...] = ()
    """Ranks that have gone on past a batch whose backward pass the others wait in."""
    uneven: UnevenLoaders | None = None
    """With `lone_call` and `skipped`: why the ranks went different ways, where a watch shows that."""
    may_wait_elsewhere: bool = False
    """The job has other groups, and the input cannot show whether the absent ranks wait in one."""

    source: Literal["log", "watch", "probe"] = "log"
    """`log` includes dumps and RAS."""
    kind: Literal["hang", "pause", "ending", "stall"] = "hang"
    """A `pause` was shorter than the hang timeout when the job ended. `ending`: how the ranks stood at their exits.
    In a `stall` no rank waits: all are stuck outside any collective."""
    outcome: Outcome = "open"
    snapshot: bool = False
    """Seen at one moment only, with no timeout: a busy job can look the same."""
    from_stacks: bool = False
    """The locations come from the output of py-spy or faulthandler."""
    peer_lost: bool = False
    """The wait ended in a broken connection, not in a timeout."""
    timed_out: bool = False
    timeout_seconds: int | None = None
    seconds: int | None = None
    """For how long it was watched."""
    locations: tuple[Location, ...] = ()
    """Where the ranks were, if a source could see that. Those that wait come first."""
    evidence: tuple[Evidence, ...] = ()

    @property
    def fatal(self) -> bool:
        """The job is in it, or ended because of it."""
        return (self.kind != "pause" or self.timed_out) and self.outcome in ("open", "killed")


@read_only
class UnreadDumps:
    """The log says that torch wrote Flight Recorder dumps, and the input holds none."""

    folder: str | None = None
    """None if the log does not say where."""


@read_only
class RasError:
    """An error that NCCL's RAS service reports of some ranks."""

    error: str = ""
    """Such as `Remote process error`; `dead` for processes that RAS has given up on."""
    ranks: tuple[int, ...] = ()
    """Those that it names. In text they are numbered within their communicator."""
    count: int = 1
    host: str | None = None
    evidence: Evidence | None = None

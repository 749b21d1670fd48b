"""What tools print about a job: the results of nccl-tests, and dumps of Python stacks."""

from nccl_doctor.facts.evidence import Evidence, Frame
from nccl_doctor.records import read_only


@read_only
class Measurement:
    """One row of nccl-tests' table."""

    size: int = 0
    """Bytes."""
    algorithm_gb_s: float = 0.0
    bus_gb_s: float = 0.0
    """Each is the better of out-of-place and in-place."""
    wrong: bool | None = None
    """None if the result was not checked."""
    evidence: Evidence | None = None

    @property
    def is_alone(self) -> bool:
        """A rank without peers copies memory, and sends nothing over any bus."""
        return self.bus_gb_s == 0 and self.algorithm_gb_s >= 0.1


@read_only
class Benchmark:
    """One run of nccl-tests, or the measurement of the probe."""

    tool: str = "nccl-tests"
    """Or `probe`."""
    collective: str | None = None
    ranks: int | None = None
    """None if the list of devices is missing or cut short."""
    hosts: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    groups: int = 1
    """Into how many communicators NCCL_TESTS_SPLIT divided the ranks."""
    copies: int = 1
    """How many processes each ran a test of their own, and printed into one output."""
    measurements: tuple[Measurement, ...] = ()
    passed: bool | None = None
    """The footer's verdict on the results; None without a footer."""
    bridged: bool = False
    """A scan or a paste shows NVLink between all the GPUs of the host."""
    adapters_gbit: float | None = None
    """The rates of the RDMA ports that a host's ranks can use, added up, if a scan or a paste shows them."""
    evidence: tuple[Evidence, ...] = ()
    """The first line of the run; with copies, the lines that show them."""


@read_only
class StackDump:
    """The main thread of one process, from py-spy or faulthandler. It is not saved."""

    frames: tuple[Frame, ...]
    """Outermost first."""
    lines: tuple[Evidence, ...]
    """One for each frame."""
    rank: int | None = None
    pid: int | None = None

"""What a live all_reduce showed. The names of the fields are those of the JSON report."""

from typing import Literal

from nccl_doctor.records import read_only

STAGES = ("start", "import", "CUDA", "rendezvous", "communicator", "collective", "done")
"""In order. A rank needs no peer before `rendezvous`."""

RankOutcome = Literal["ok", "wrong", "error", "crashed", "hung", "stopped", "waiting", "silent"]
Outcome = Literal["ok", "wrong", "error", "hung"]
Purpose = Literal["baseline", "repeat", "search", "confirm", "pair"]
PairProblem = Literal["wrong", "fails", "slow"]
RendezvousProblem = Literal["unresolved", "port-taken", "unreachable", "stranger", "lost", "conflict", "missing"]


@read_only
class Change:
    """One variable that differs from the user's environment."""

    name: str = ""
    value: str | None = None
    """None: unset."""
    reason: str | None = None

    @property
    def text(self) -> str:
        return f"unset {self.name}" if self.value is None else f"{self.name}={self.value}"


@read_only
class RankResult:
    rank: int = 0
    host: str | None = None
    gpu: int | None = None
    """CUDA's index."""
    stage: str = "start"
    """The last of STAGES that it entered."""
    outcome: RankOutcome = "ok"
    """`stopped`: by SIGSTOP or a debugger. `waiting`: another rank failed first. `silent`: its host did not answer."""
    error: str | None = None
    signal: str | None = None
    seconds: float = 0.0
    """When it entered that stage."""
    startup_seconds: float | None = None
    """Until it had a communicator."""


@read_only
class Experiment:
    """One all_reduce, in new processes."""

    purpose: Purpose = "baseline"
    engine: str = "torch"
    changes: tuple[Change, ...] = ()
    outcome: Outcome = "ok"
    ranks: tuple[RankResult, ...] = ()
    seconds: float = 0.0
    timeout: float = 0.0
    transports: tuple[str, ...] = ()
    """Such as `P2P/CUMEM`, `SHM` and `NET/IB`."""
    startup_seconds: float | None = None
    latency_us: float | None = None
    bus_bandwidth_gb_s: float | None = None
    """As in nccl-tests: bytes / time * 2 (n - 1) / n, in 10^9 bytes a second."""
    message_bytes: int | None = None
    """The size that the bandwidth was measured with."""

    @property
    def ok(self) -> bool:
        return self.outcome == "ok"


@read_only
class PairResult:
    """An all_reduce between two GPUs of one host, or between two hosts."""

    gpus: tuple[int, ...] = ()
    """CUDA's indices; empty for a pair of hosts."""
    hosts: tuple[str, ...] = ()
    link: str | None = None
    """In nvidia-smi's words: `NV18`, `PIX`, `SYS`."""
    outcome: Outcome = "ok"
    transports: tuple[str, ...] = ()
    bus_bandwidth_gb_s: float | None = None
    usual_gb_s: float | None = None
    """What pairs of the same kind reach."""
    slow: bool = False
    rail: int | None = None
    """For a pair of hosts that were tested on several GPUs: which of them, and so which adapter."""


@read_only
class Outlier:
    """What some bad pairs have in common, while other pairs are good."""

    kind: Literal["gpu", "host", "adapter", "link"] = "link"
    """`adapter`: one GPU's way to other hosts."""
    problem: PairProblem = "fails"
    label: str = ""
    hosts: tuple[str, ...] = ()
    pairs: tuple[PairResult, ...] = ()


@read_only
class Route:
    """Whether the other hosts could open a TCP connection to one interface of a host."""

    host: str = ""
    interface: str = ""
    address: str = ""
    chosen: bool = False
    """The backend would use this interface."""
    reached: int = 0
    """By how many hosts."""
    hosts: tuple[str, ...] = ()
    """Those that tried and failed."""
    error: str | None = None


@read_only
class ProbeHost:
    host: str = ""
    ranks: tuple[int, ...] = ()
    routes: tuple[Route, ...] = ()

    @property
    def chosen(self) -> Route | None:
        return next((route for route in self.routes if route.chosen), None)


@read_only
class MissingMember:
    member: int = 0
    host: str | None = None


@read_only
class Rendezvous:
    """How the doctors of several hosts, or of one launcher, found each other."""

    launcher: str = ""
    """`torchrun`, `srun`, `mpirun`, `environment` (RANK and WORLD_SIZE) or `manual` (`--master`)."""
    host: str = ""
    """The master."""
    port: int = 0
    addresses: tuple[str, ...] = ()
    """What the master's name resolves to here."""
    hostname: str = ""
    """The host that wrote this record."""
    member: int = 0
    expected: int = 0
    problem: RendezvousProblem | None = None
    """`stranger`: another program answers on the port. `conflict`: numbers repeat or disagree."""
    error: str | None = None
    waited: float = 0.0
    missing: tuple[MissingMember, ...] = ()
    hosts: tuple[str, ...] = ()
    """Those that joined."""


@read_only
class Probe:
    backend: str = ""
    """`nccl` or `gloo`."""
    ranks: int = 0
    ok: bool = False
    """Everything that ran under the user's own settings passed."""
    engine: str = "torch"
    shared_gpu: bool = False
    """Ranks shared a GPU by posing as separate hosts, so no link between GPUs carried their traffic."""
    changed: tuple[Change, ...] = ()
    """What the doctor changed in the baseline."""
    experiments: tuple[Experiment, ...] = ()
    """The baseline first."""
    remedy: tuple[Change, ...] = ()
    """The smallest change that made it pass, twice."""
    intermittent: bool = False
    """The baseline failed, but passed when it was repeated."""
    pairs: tuple[PairResult, ...] = ()
    odd_ones: tuple[Outlier, ...] = ()
    meeting: Rendezvous | None = None
    hosts: tuple[ProbeHost, ...] = ()

    @property
    def baseline(self) -> Experiment | None:
        return self.experiments[0] if self.experiments else None

"""What to run, and what came of it. These records also travel between hosts, as JSON."""

from collections.abc import Callable, Sequence
from typing import Literal

from nccl_doctor.domain.probe_output import TRANSPORT
from nccl_doctor.facts.probe import Change, Experiment, Outcome, Purpose, RankResult
from nccl_doctor.records import read_only

Engine = Literal["torch", "nccl"]

_FAST_LINK_BYTES, _SLOW_LINK_BYTES, _PLATEAU_BYTES = 64 << 20, 4 << 20, 1 << 30


@read_only
class Placement:
    """Where one rank runs."""

    member: int = 0
    """The doctor that starts it."""
    host: str = ""
    gpu: int | None = None
    shared: bool = False
    """Another rank uses the same GPU."""
    address: str | None = None
    """Where other hosts find this one."""
    interface: str | None = None
    """One of its host's that the other hosts can reach."""


@read_only
class Trial:
    ranks: tuple[Placement, ...] = ()
    engine: Engine = "torch"
    timeout: float = 60.0
    purpose: Purpose = "baseline"
    changes: tuple[Change, ...] = ()
    bandwidth: bool = False
    """The baseline measures with messages that are large enough for the fastest links to reach their plateau."""

    @property
    def message_bytes(self) -> int:
        if self.bandwidth and self.purpose == "baseline":
            return _PLATEAU_BYTES
        slow = any(rank.gpu is None or rank.shared for rank in self.ranks)
        return _SLOW_LINK_BYTES if slow else _FAST_LINK_BYTES

    @property
    def members(self) -> list[int]:
        return sorted({rank.member for rank in self.ranks})


@read_only
class RankReport:
    result: RankResult
    log: str = ""
    transports: tuple[str, ...] = ()
    latency: float | None = None
    transfer: float | None = None
    """Seconds for one all_reduce of the largest size."""


RunTrials = Callable[[Sequence[Trial]], list[Experiment]]
"""Runs trials side by side. They share no member."""


def transports_in(log: str) -> tuple[str, ...]:
    found = ("/".join(filter(None, parts)).replace("direct shared memory", "SHM") for parts in TRANSPORT.findall(log))
    return tuple(sorted(set(found)))


def summarise(trial: Trial, reports: Sequence[RankReport], seconds: float) -> Experiment:
    """Fold the reports of all ranks into one result. A collective is as slow as its slowest rank."""
    ranks = tuple(report.result for report in reports)
    endings = {rank.outcome for rank in ranks}
    outcome: Outcome = "ok" if endings == {"ok"} else "hung"
    if endings & {"wrong", "error", "crashed"}:
        outcome = "wrong" if "wrong" in endings else "error"
    latency = _slowest([report.latency for report in reports])
    transfer = _slowest([report.transfer for report in reports])
    bus_bytes = trial.message_bytes * 2 * (len(ranks) - 1) / len(ranks)
    return Experiment(
        purpose=trial.purpose,
        engine=trial.engine,
        changes=trial.changes,
        outcome=outcome,
        ranks=ranks,
        seconds=round(seconds, 2),
        timeout=trial.timeout,
        transports=tuple(sorted({name for report in reports for name in report.transports})),
        startup_seconds=_slowest([rank.startup_seconds for rank in ranks]),
        latency_us=round(latency * 1e6, 1) if latency else None,
        bus_bandwidth_gb_s=float(f"{bus_bytes / transfer / 1e9:.4g}") if transfer else None,
        message_bytes=trial.message_bytes if transfer else None,
    )


def _slowest(times: Sequence[float | None]) -> float | None:
    known = [time for time in times if time is not None and time > 0]
    return max(known) if len(known) == len(times) else None

"""Judges a run of nccl-tests or the probe's measurement. Rules read each function as a field of the record."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from nccl_doctor.domain import bandwidth
from nccl_doctor.domain.bandwidth import Expectation
from nccl_doctor.facts.evidence import Evidence
from nccl_doctor.facts.machine import Machine
from nccl_doctor.facts.outputs import Benchmark, Measurement
from nccl_doctor.facts.probe import Probe
from nccl_doctor.words import byte_size, counted, listed

Judgement = Literal["normal", "low", "too-small", "unknown-hardware", "one-rank", "no-result"]
_LIKE_ALL_REDUCE = (None, "all_reduce", "all_gather", "reduce_scatter")
_OTHER_COLLECTIVES_SHARE = 0.25
"""Sends between pairs do not use all links at once, as a ring does."""
_FLAT, _COLLAPSE = 0.9, 3


def plateau(run: Benchmark) -> Measurement | None:
    """The best of the largest sizes. The average that nccl-tests prints is mostly about latency."""
    largest = max((row.size for row in run.measurements), default=0)
    top = (row for row in run.measurements if row.size * 4 >= largest)
    return max(top, key=lambda row: row.bus_gb_s, default=None)


def peak_before_collapse(run: Benchmark) -> Measurement | None:
    """A smaller size that was several times faster than the largest ones, which no healthy link shows."""
    best, peak = plateau(run), max(run.measurements, key=lambda row: row.bus_gb_s, default=None)
    return (
        peak
        if best and peak and best.size >= bandwidth.MIN_BYTES and peak.bus_gb_s > _COLLAPSE * best.bus_gb_s
        else None
    )


def expected(run: Benchmark) -> Expectation | None:
    if not run.models or run.groups > 1:
        return None
    if len(run.hosts) > 1:
        per_host = (run.ranks or 0) // len(run.hosts)
        found = [bandwidth.across_hosts(model, per_host, run.adapters_gbit) for model in run.models]
        return min(found, key=lambda expectation: expectation.low)
    within = [bandwidth.within_host(model, run.ranks, run.bridged) for model in run.models] if run.ranks else [None]
    return None if None in within else min(filter(None, within), key=lambda expectation: expectation.low)


def judgement(run: Benchmark) -> Judgement:
    best, normal = plateau(run), expected(run)
    if best is None:
        return "no-result"
    if run.ranks == 1 or best.is_alone:
        return "one-rank"
    largest = max(row.size for row in run.measurements)
    if largest < bandwidth.MIN_BYTES:
        return "too-small"
    if peak_before_collapse(run):
        return "low"
    share = 1 if run.collective in _LIKE_ALL_REDUCE else _OTHER_COLLECTIVES_SHARE
    # A ring cuts a message into a piece for each rank, so many ranks need larger messages.
    size = largest * 16 // max(run.ranks or 0, 16)
    is_flat = any(row.size * 4 <= largest and row.bus_gb_s >= _FLAT * best.bus_gb_s for row in run.measurements)
    yardstick = normal or Expectation("network", bandwidth.SLOWEST_NORMAL, bandwidth.SURELY_FAST)
    if best.bus_gb_s < share * yardstick.floor(max(size, bandwidth.PLATEAU_BYTES) if is_flat else size):
        return "low"
    if normal is None:
        return "normal" if best.bus_gb_s >= bandwidth.SURELY_FAST else "unknown-hardware"
    return "normal" if is_flat or size >= bandwidth.PLATEAU_BYTES or best.bus_gb_s >= normal.low else "too-small"


def hardware(run: Benchmark) -> str:
    """Such as `8 x A100-SXM4-40GB on 2 hosts`."""
    models = listed([model.removeprefix("NVIDIA ") for model in run.models], 3)
    gpus = f"{run.ranks} x {models}" if run.ranks and models else models
    gpus = gpus or (counted(run.ranks, "GPU") if run.ranks else "GPUs that are not named")
    return f"{gpus} on {len(run.hosts)} hosts" if len(run.hosts) > 1 else gpus


def result(run: Benchmark) -> str | None:
    """Such as `3.2 GB/s at 1 GiB`."""
    best = plateau(run)
    return f"{speed(best.bus_gb_s)} GB/s at {byte_size(best.size)}" if best else None


def speed(gb_s: float) -> str:
    return f"{gb_s:.0f}" if gb_s >= 10 else f"{gb_s:.1f}" if gb_s >= 1 else f"{gb_s:.2f}"


def normal_range(run: Benchmark) -> str | None:
    """Such as `360 to 480 GB/s`."""
    normal = expected(run)
    return f"{normal.low:g} to {normal.high:g} GB/s" if normal else None


def wrong_rows(run: Benchmark) -> tuple[Measurement, ...]:
    return tuple(row for row in run.measurements if row.wrong)


def is_healthy(run: Benchmark) -> bool:
    return judgement(run) == "normal" and run.passed is not False and not wrong_rows(run)


def probed_benchmark(probe: Probe, machines: Sequence[Machine]) -> Benchmark | None:
    """The probe's baseline, if it measured links between GPUs."""
    baseline = probe.baseline
    if probe.backend != "nccl" or probe.shared_gpu or not (baseline and baseline.bus_bandwidth_gb_s):
        return None
    used = {(rank.host, rank.gpu) for rank in baseline.ranks}
    models = [gpu.name for machine in machines for gpu in machine.gpus if (machine.host, gpu.cuda_index) in used]
    size, gb_s = baseline.message_bytes or 0, baseline.bus_bandwidth_gb_s
    line = Evidence("probe", None, f"all_reduce of {byte_size(size)}: {speed(gb_s)} GB/s")
    run = Benchmark(
        tool="probe",
        collective="all_reduce",
        ranks=probe.ranks,
        hosts=tuple(dict.fromkeys(rank.host for rank in baseline.ranks if rank.host)),
        models=tuple(dict.fromkeys(filter(None, models))),
        measurements=(Measurement(size, bus_gb_s=gb_s, wrong=False, evidence=line),),
        passed=baseline.ok,
    )
    return on_machine(run, machines[0]) if machines else run


def on_machine(run: Benchmark, machine: Machine) -> Benchmark:
    """Adds what a scan or a paste shows of the hardware that the run used."""
    links = [link for gpu in machine.gpus for link in gpu.links if link != "X"]
    rates = [port.rate for port in machine.rdma if port.state == "ACTIVE" and port.selected and port.rate]
    fastest = [rate for rate in rates if rate == max(rates)]  # Slower adapters serve storage and management.
    per_host = max((run.ranks or 0) // max(len(run.hosts), 1), 1)
    return replace(
        run,
        bridged=bool(links) and all(link.startswith("NV") for link in links),
        adapters_gbit=sum(fastest[:per_host]) or None,
    )


FIELDS = {Benchmark: (plateau, peak_before_collapse, expected, judgement, hardware, result, normal_range, wrong_rows)}

"""What the live probe ran and measured."""

from collections.abc import Iterator, Sequence

from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.probe import Change, Experiment, PairResult, Probe, Rendezvous
from nccl_doctor.model.probe import again, broken, label, summary, works
from nccl_doctor.report.blocks import PICTURE_WIDTH, Block, Cell, Pairs, Picture, Section, Table
from nccl_doctor.words import rank_names, spans

MAX_MATRIX = 16  # The pairs of more GPUs are listed, the worst first.
PAIRS = "Pairs: bus bandwidth in GB/s"
_FAILURES = {"hung": "hang", "error": "fail", "wrong": "wrong"}
_ENGINES = {"torch": "through torch", "nccl": "called directly"}


def sections(facts: Facts) -> list[Section]:
    probe = facts.probe
    assert probe is not None
    pairs = tuple(_pairs(probe.pairs))
    result = Pairs(tuple(_summary(probe)))
    return [
        Section("Live all_reduce", (result, *_ranks(probe.baseline)), glance=() if probe.pairs else (result,)),
        Section("Hosts of the probe", (_hosts(probe),) if len(probe.hosts) > 1 else (), brief=True),
        Section(PAIRS, pairs, brief=True, glance=(Cell(PAIRS, "dim"), *pairs, result) if probe.pairs else ()),
        Section("Experiments", tuple(_experiments(probe)) if len(probe.experiments) > 1 else ()),
    ]


def _summary(probe: Probe) -> Iterator[tuple[str, str | Cell]]:
    baseline = probe.baseline
    if baseline is None:
        yield "Result", Cell("passed" if probe.ok else "not run", "good" if probe.ok else "bad")
    else:
        backend = "gloo on the CPU" if probe.backend == "gloo" else f"NCCL {_ENGINES.get(probe.engine, '')}"
        result = "passed, and every sum is right" if baseline.ok else summary(baseline)
        yield "Result", Cell(result, "good" if baseline.ok else "bad")
        yield "Ranks", f"{probe.ranks}{_where(probe, baseline)}, {backend}"
        yield from _measurements(baseline, probe.shared_gpu)
    if probe.meeting:
        yield "Rendezvous", _rendezvous(probe.meeting)
    if probe.backend == "gloo" and baseline:
        yield "Scope", Cell("NCCL was not tested", "warn")
    elif probe.shared_gpu:
        yield "Scope", Cell("tests the software stack, but no link between GPUs", "warn")
    if probe.changed:
        yield "Changed", ", ".join(change.text for change in probe.changed)
    if probe.remedy:
        yield "Passes with", Cell(", ".join(change.text for change in probe.remedy), "good")


def _where(probe: Probe, baseline: Experiment) -> str:
    gpus = [str(gpu) for gpu in dict.fromkeys(rank.gpu for rank in baseline.ranks) if gpu is not None]
    if len(probe.hosts) > 1:
        return f" on {len(probe.hosts)} hosts"
    preposition = "sharing" if probe.shared_gpu else "on"
    return f" {preposition} {'GPUs' if len(gpus) > 1 else 'GPU'} {', '.join(gpus)}" if gpus else ""


def _measurements(experiment: Experiment, shared_gpu: bool) -> Iterator[tuple[str, str]]:
    if experiment.transports:
        yield "Transport", ", ".join(experiment.transports)
    if experiment.startup_seconds is not None:
        yield "Start-up", f"{experiment.startup_seconds:.1f} s"
    if experiment.latency_us is not None:
        note = ", as the ranks take turns on the GPU" if shared_gpu else ""
        yield "Latency", f"{experiment.latency_us:,.0f} us{note}"
    if experiment.bus_bandwidth_gb_s is not None:
        size = f", with {experiment.message_bytes >> 20} MiB" if experiment.message_bytes else ""
        yield "Bus bandwidth", f"{_speed(experiment.bus_bandwidth_gb_s)} GB/s{size}"


def _rendezvous(rendezvous: Rendezvous) -> str:
    place = f"{rendezvous.host}:{rendezvous.port}"
    if rendezvous.problem in (None, "missing"):
        return f"{rendezvous.expected - len(rendezvous.missing)} of {rendezvous.expected} doctors joined at {place}"
    return f"{rendezvous.hostname} (number {rendezvous.member}) tried {place}: {rendezvous.error}"


def _ranks(baseline: Experiment | None) -> list[Block]:
    """Ranks that ended alike share a row; the rarest ending comes first."""
    if baseline is None or baseline.ok:
        return []
    groups: dict[tuple[str, str], list[int]] = {}
    for rank in baseline.ranks:
        groups.setdefault((rank.stage, rank.outcome), []).append(rank.rank)
    rows = [(rank_names(ranks, 5), *ending) for ending, ranks in sorted(groups.items(), key=lambda item: len(item[1]))]
    return [Table(("Ranks", "Stage", "Outcome"), tuple(rows))]


def _hosts(probe: Probe) -> Table:
    """Lists the hosts, those in trouble first."""
    startups = {rank.rank: rank.startup_seconds for e in probe.experiments[:1] for rank in e.ranks}
    outliers = {host for one in probe.odd_ones for host in one.hosts}
    rows = []
    for host in sorted(probe.hosts, key=lambda host: not (broken(host) or host.host in outliers)):
        route, startup = host.chosen, max((startups.get(rank) or 0 for rank in host.ranks), default=0)
        reach = Cell("no", "bad") if broken(host) else Cell("yes", "good") if route and works(route) else Cell("?")
        interface = f"{route.interface} {route.address}" if route else "none"
        rows.append((host.host, spans(host.ranks, 3), interface, reach, f"{startup:.1f} s" if startup else "-"))
    return Table(("Host", "Ranks", "Interface", "Reachable", "Start-up"), rows)


def _pairs(pairs: Sequence[PairResult]) -> Iterator[Block]:
    gpus = sorted({gpu for pair in pairs for gpu in pair.gpus})
    if 0 < len(gpus) <= MAX_MATRIX:
        yield _matrix(gpus, pairs)
    else:
        worst = sorted(pairs, key=lambda pair: (pair.outcome == "ok", pair.bus_bandwidth_gb_s or 0))
        yield Table(("Pair", "Result"), [(label(pair), _cell(pair)) for pair in worst])
    if any(pair.slow for pair in pairs):
        yield "! marks a pair with less than a third of the speed of similar pairs."


def _matrix(gpus: Sequence[int], pairs: Sequence[PairResult]) -> Picture:
    cells = {frozenset(pair.gpus): _cell(pair) for pair in pairs}
    width = min(7, (PICTURE_WIDTH - 4) // len(gpus))
    lines: list[tuple[str | Cell, ...]] = [(Cell("GPU " + "".join(f"{gpu:>{width}}" for gpu in gpus), "dim"),)]
    for row in gpus:
        entries = (cells.get(frozenset((row, column)), Cell("-", "dim")) for column in gpus)
        lines.append(
            (Cell(f"{row:>3} ", "dim"), *(Cell(f"{_fit(c.text, width - 1):>{width}}", c.tone) for c in entries))
        )
    return Picture(tuple(lines))


def _fit(text: str, width: int) -> str:
    if len(text) <= width or text[0].isalpha():
        return text[:width]
    return f"{float(text.rstrip('!')):.0f}" + ("!" if text.endswith("!") else "")


def _cell(pair: PairResult) -> Cell:
    if pair.outcome != "ok":
        return Cell(_FAILURES[pair.outcome], "bad")
    text = _speed(pair.bus_bandwidth_gb_s) if pair.bus_bandwidth_gb_s else "ok"
    return Cell(f"{text}!", "warn") if pair.slow else Cell(text)


def _speed(value: float) -> str:
    decimals = 0 if value >= 100 else 1 if value >= 10 else 2 if value >= 0.1 else 3
    return f"{value:.{decimals}f}"


def _experiments(probe: Probe) -> Iterator[Block]:
    rows: list[tuple[str | Cell, ...]] = []
    legend: dict[Change, int] = {}
    for experiment in probe.experiments:
        name = label(experiment)
        if len(experiment.changes) > 1:
            numbers = sorted(legend.setdefault(change, len(legend) + 1) for change in experiment.changes)
            name = f"changes {spans(numbers)}"
        speed = f", {_speed(experiment.bus_bandwidth_gb_s)} GB/s" if experiment.bus_bandwidth_gb_s else ""
        result = Cell(f"passed{speed}", "good") if experiment.ok else Cell(_FAILURES[experiment.outcome], "bad")
        rows.append((name + again(experiment), experiment.engine, result, f"{experiment.seconds:.1f} s"))
    yield Table(("With", "Engine", "Result", "Time"), tuple(rows))
    if legend:
        yield "; ".join(f"{number}: {change.text}" for change, number in legend.items())

"""Runs of nccl-tests as small charts, and the stacks of a job's processes, grouped."""

from collections.abc import Sequence

from nccl_doctor.domain.bandwidth import ROUGH_GUIDE
from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.hang import Hang, Location
from nccl_doctor.facts.outputs import Benchmark, Measurement
from nccl_doctor.model import benchmarks
from nccl_doctor.model.hang_words import doing, who
from nccl_doctor.report.blocks import PICTURE_WIDTH, Block, Cell, Pairs, Picture, Section, Tone
from nccl_doctor.words import byte_size, clip, counted

MAX_RUNS, MAX_STACKS = 4, 6
_BAR_WIDTH = 44
_BARS, _BARS_AT_A_GLANCE, _FRAMES = 8, 3, 8


def sections(facts: Facts) -> list[Section]:
    runs = [run for job in facts.jobs for run in job.benchmarks if run.measurements and run.copies == 1]
    runs.sort(key=benchmarks.is_healthy)
    more = Section("", (f"And {counted(len(runs) - MAX_RUNS, 'more run')}.",) if len(runs) > MAX_RUNS else ())
    hangs = [job.hang for job in facts.jobs if job.hang and job.hang.from_stacks]
    return [*map(_benchmark, runs[:MAX_RUNS]), more, *map(_stacks, hangs[-1:])]


def _benchmark(run: Benchmark) -> Section:
    subject = f"{run.collective or 'a collective'} on {benchmarks.hardware(run)}"
    caption, verdict = Cell(clip(f"Bus bandwidth of {subject}", PICTURE_WIDTH), "dim"), _verdict(run)
    small = Picture(((caption,), *_chart(run, _BARS_AT_A_GLANCE).lines))
    glance = (verdict,) if run.tool == "probe" else (small, verdict)
    return Section(f"{run.tool}: {subject}", (_chart(run, _BARS), verdict), glance=glance)


def _verdict(run: Benchmark) -> Cell:
    normal = benchmarks.normal_range(run)
    judgement = benchmarks.judgement(run)
    if judgement == "one-rank":
        return Cell("One rank alone sends nothing, so this run measures no link.", "warn")
    if judgement == "too-small":
        rerun = "--bandwidth" if run.tool == "probe" else "-e 1G"
        return Cell(f"These messages are too small to tell whether the links are fast: add {rerun}.", "warn")
    if benchmarks.peak_before_collapse(run):
        return Cell("Low: the largest messages are far slower than smaller ones.", "bad")
    if normal is None:
        return Cell(f"The hardware is not known. Normal, in GB/s: {ROUGH_GUIDE}.", "warn")
    if judgement == "low":
        return Cell(f"Low: this hardware normally gives {normal} on large messages.", "bad")
    expected, best = benchmarks.expected(run), benchmarks.plateau(run)
    if expected and best and expected.link == "network" and not expected.is_firm:
        wire = f"{best.bus_gb_s * 8:,.0f} Gb/s"
        return Cell(f"Plausible: such hosts give {normal}, by their network. Compare {wire} with yours.", "good")
    return Cell(f"Normal: this hardware gives {normal} on large messages.", "good")


def _chart(run: Benchmark, bars: int) -> Picture:
    """Draws sizes a factor of four or more apart, down from the largest, to the scale of what is normal."""
    best: dict[int, Measurement] = {}
    for row in sorted(run.measurements, key=lambda row: (bool(row.wrong), row.bus_gb_s)):
        best[row.size] = row
    step = 4 if bars == _BARS else 32
    shown: list[Measurement] = []
    for size in sorted(best, reverse=True):
        if not shown or size * step <= shown[-1].size * 1.01:
            shown.append(best[size])
    normal = benchmarks.expected(run)
    scale = max(*(row.bus_gb_s for row in shown), normal.low if normal else 0, 0.01)
    return Picture(tuple(_bar(row, scale) for row in reversed(shown[:bars])))


def _bar(row: Measurement, scale: float) -> tuple[Cell, ...]:
    length = round(_BAR_WIDTH * max(row.bus_gb_s, 0) / scale)
    return (
        Cell(f"{byte_size(row.size):>11} ", "dim"),
        Cell("#" * length),
        Cell("." * (_BAR_WIDTH - length), "dim"),
        Cell(f" {benchmarks.speed(row.bus_gb_s):>4} GB/s"),
        Cell(" wrong" if row.wrong else "", "bad"),
    )


def _stacks(hang: Hang) -> Section:
    locations = sorted(hang.locations, key=lambda location: (location.waits, location.processes))[:MAX_STACKS]
    blocks: list[Block] = []
    for location in locations:
        blocks += Cell(f"{who(location)} {doing(location)}", _tone(location, locations)), _frames(location)
    rows = tuple((who(location), Cell(doing(location), _tone(location, locations))) for location in locations)
    return Section("Stacks, the odd ones first", tuple(blocks), compact=True, glance=(Pairs(rows),))


def _tone(location: Location, locations: Sequence[Location]) -> Tone:
    return "bad" if not location.waits and any(other.waits for other in locations) else "plain"


def _frames(location: Location) -> Picture:
    innermost = location.frames[::-1][:_FRAMES]
    return Picture(tuple((Cell(f"  {clip(f'{frame.function} ({frame.place})', 72)}", "dim"),) for frame in innermost))

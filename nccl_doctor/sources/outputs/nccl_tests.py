"""Reads the tables and the JSON of nccl-tests and rccl-tests."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any

from nccl_doctor.facts.evidence import Evidence
from nccl_doctor.facts.log import Message
from nccl_doctor.facts.outputs import Benchmark, Measurement
from nccl_doctor.sources.dumps.recorder import DumpError
from nccl_doctor.words import byte_size

_PROGRAM = re.compile(
    r"\b(all_reduce|all_gather|reduce_scatter|alltoallv?|broadcast|reduce|sendrecv|gather|scatter)_perf"
)
_LAUNCHER = re.compile(r"\b(?:mpirun|mpiexec|srun)\b")
_BANNER = re.compile(r"nThread:? (\d{1,4}) nGpus:? (\d{1,4}) ")
_DEVICE = re.compile(
    r"Rank +(?P<rank>\d{1,7})(?: +Group +(?P<group>\d{1,7}))?(?: +Pid +(?P<pid>\d+))?(?: +on +(?P<host>\S+))?"
    r" +device +\d+ +(?:\[[^\]]*\] *)?(?P<model>.*)"
)
_ROW = re.compile(
    r"(?P<size>\d{1,15})\s+\d{1,15}\s+(?P<type>b?float\w*|half|double|u?int\d+|char|f8\w+|fp8\w+)"
    r"(?:\s+(?P<redop>[a-z]+))?(?:\s+-?\d{1,4}(?=\s))?\s+(?P<rest>\d.*)"  # Only times of five digits have no point.
)
_TAG = re.compile(r"\[\d{1,7}\] |\[\d+,\d+\]<stdout>:")  # A launcher tags each write, and a row takes three.
_NUMBER = re.compile(r"\d{1,15}(?:\.\d+)?(?:e[-+]\d\d)?|N/A")
_FOOTER = re.compile(r"Out of bounds values *: *\d+ (OK|FAILED)")
_STOPPED = re.compile(r"Test \w* ?failure|\^C")
_ROUNDING = 0.5
"""Old releases print the largest difference in place of a count. Below this it is rounding, even with half floats."""


@dataclass
class _Run:
    first: Evidence
    command: Message | None
    collective: str | None
    per_process: int | None = None
    devices: list[tuple[re.Match[str], Evidence]] = field(default_factory=list)
    rows: list[Measurement] = field(default_factory=list)
    reductions: set[tuple[str, str | None]] = field(default_factory=set)
    passed: bool | None = None
    stopped: bool = False


def read_tables(lines: Sequence[Message]) -> list[Benchmark]:
    runs: list[_Run] = []
    command: Message | None = None
    collective = None
    for line in lines:
        text = _TAG.sub(" ", line.text)
        banner, device, cells = _BANNER.search(text), _DEVICE.search(text), _ROW.match(text)
        row = _measurement(cells, line) if cells else None
        if program := _PROGRAM.search(text):
            collective = program[1]
        if (program and not text.startswith(("#", "Collective test")) and ".so" not in text) or _LAUNCHER.search(text):
            continues = command and command.text.endswith("\\") and line.line - command.line < 40
            command = command if continues else line
        if banner or device or row:
            run = runs[-1] if runs else None
            if run is None or _starts_anew(run, command, row):
                runs.append(run := _Run(line.evidence, command, collective))
            if banner:
                run.per_process = int(banner[1]) * int(banner[2])
            elif device:
                run.devices.append((device, line.evidence))
            elif row and cells:
                run.rows.append(row)
                run.reductions.add((cells["type"], cells["redop"]))
                if row.wrong is not None and text.endswith("N/A"):  # Only these two cannot be checked in place.
                    run.collective = run.collective or ("sendrecv" if cells["redop"] == "sum" else "alltoall")
        elif runs and (footer := _FOOTER.search(text)):
            runs[-1].passed = footer[1] == "OK" and runs[-1].passed is not False
        elif runs and _STOPPED.search(text):
            runs[-1].stopped = True
    return [_benchmark(run) for run in _with_copies_joined(runs) if run.rows or run.devices]


def _starts_anew(run: _Run, command: Message | None, row: Measurement | None) -> bool:
    """Processes that never joined print into one another's tables, so only an end or a new command ends a run."""
    if command is not run.command or run.passed is not None or run.stopped:
        return True
    if row is None:
        return bool(run.rows)
    # A table without its header and footer ends where the sizes start again.
    return bool(run.rows and run.rows[-1].bus_gb_s and row.size * 64 < run.rows[-1].size)


def _with_copies_joined(runs: Sequence[_Run]) -> Iterator[_Run]:
    """Joins the whole tables that a launcher printed one after another, for processes that never joined."""
    last: _Run | None = None
    for run in runs:
        if last and run.command is last.command and run.collective == last.collective and _are_copies(last, run):
            last.devices += run.devices
            last.rows += run.rows
        else:
            yield from filter(None, [last])
            last = run
    yield from filter(None, [last])


def _are_copies(one: _Run, other: _Run) -> bool:
    if all(any(row.is_alone for row in run.rows) for run in (one, other)):
        return True
    hosts = [{device["host"] for device, _ in run.devices} for run in (one, other)]
    is_launched = bool(one.command and _LAUNCHER.search(one.command.text))
    return is_launched and bool(hosts[0]) and len(hosts[1]) == 1 and hosts[0].isdisjoint(hosts[1])


def _measurement(row: re.Match[str], line: Message) -> Measurement | None:
    """Each half of a row is time, algbw, busbw and errors, and then perhaps percentiles. People trim columns."""
    numbers = list(takewhile(_NUMBER.fullmatch, row["rest"].split()))
    middle = len(numbers) // 2
    halves = [numbers[:middle], numbers[middle:]] if len(numbers) in (6, 8, 16) else [numbers[:4]]
    if any(len(half) < 3 or "N/A" in half[:3] for half in halves):
        return None
    # Where rows have run into each other, a time stands in this column. Counts and differences have no such form.
    errors = [float(half[3]) for half in halves if half[3:] and re.fullmatch(r"\d+|[\d.]+e.*", half[3])]
    is_whole = len(numbers) in (4, 8, 16)
    return Measurement(
        size=int(row["size"]),
        algorithm_gb_s=max(float(half[1]) for half in halves),
        bus_gb_s=max(float(half[2]) for half in halves),
        wrong=max(errors) >= _ROUNDING if errors and is_whole else None,
        evidence=replace(line.evidence, text=" ".join(line.text.split())),
    )


def _benchmark(run: _Run) -> Benchmark:
    devices = [device for device, _ in run.devices]
    firsts = {(d["host"], d["pid"]): line for d, line in run.devices if d["rank"] == "0"}
    alone = [row for row in run.rows if row.is_alone]
    repeated, times = Counter(row.size for row in alone).most_common(1)[0] if alone else (0, 1)
    copies = max(len(firsts), times if len(run.reductions) == 1 and len(devices) != 1 else 1)
    proof = list(firsts.values()) if len(firsts) > 1 else [r.evidence for r in alone if r.size == repeated]
    numbers = {int(device["rank"]) for device in devices}
    is_listed = bool(numbers) and max(numbers) + 1 == len(numbers)
    ranks = max(numbers) + 1 if numbers else None
    by_ratio = _ranks_of_all_reduce(run)
    is_cut_short = is_listed and (len(numbers) < (run.per_process or 0) or (by_ratio or 0) > 1.4 * len(numbers))
    return Benchmark(
        collective=run.collective or ("all_reduce" if by_ratio else None),
        ranks=None if is_cut_short else ranks,
        hosts=tuple(dict.fromkeys(device["host"] for device in devices if device["host"])),
        models=tuple(dict.fromkeys(device["model"].strip() for device in devices if device["model"])),
        groups=len({device["group"] for device in devices}) or 1,
        copies=copies,
        measurements=tuple(replace(row, wrong=False) if run.passed and row.wrong else row for row in run.rows),
        passed=run.passed,
        evidence=tuple(filter(None, proof[:3])) if copies > 1 else (run.first,),
    )


def _ranks_of_all_reduce(run: _Run) -> int | None:
    """Only in an all_reduce of more than two ranks does busbw exceed algbw, by 2 (n - 1) / n."""
    row = max(run.rows, key=lambda row: row.algorithm_gb_s, default=Measurement())
    ratio = row.bus_gb_s / row.algorithm_gb_s if row.algorithm_gb_s >= 1 else 0
    return round(2 / max(2 - ratio, 0.01)) if ratio > 1.2 else None


def is_result(data: Any) -> bool:
    return isinstance(data, dict) and "nccl_version" in data and ("results" in data or "config" in data)


def read_json(file: str, data: dict[str, Any]) -> Benchmark:
    """Reads what `-J` writes. Its copy of the environment, which may hold secrets, is left out."""
    try:
        devices = data.get("config", {}).get("devices") or data.get("devices") or []
        program = _PROGRAM.search(" ".join(data.get("args", [])[:1]))
        verdict = data.get("out_of_bounds", {}).get("okay")
        return Benchmark(
            collective=program[1] if program else None,
            ranks=len(devices) or None,
            hosts=tuple(dict.fromkeys(str(device["hostname"]) for device in devices)),
            models=tuple(dict.fromkeys(str(device["device_info"]).strip() for device in devices)),
            groups=len({device.get("group") for device in devices}) or 1,
            measurements=tuple(_json_row(file, row) for row in data.get("results", [])),
            passed=None if verdict is None else verdict in (True, "true"),
            evidence=(Evidence(file),),
        )
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError) as error:
        raise DumpError(f"is a result of nccl-tests, but a field is missing or damaged ({error!r:.80})") from None


def _json_row(file: str, row: dict[str, Any]) -> Measurement:
    halves = [row[key] for key in ("out_of_place", "in_place") if row.get(key)]
    size, algorithm, bus = int(row["size"]), float(halves[0]["alg_bw"]), max(float(half["bus_bw"]) for half in halves)
    if not (math.isfinite(algorithm + bus) and bus >= 0 and 0 <= size < 1 << 60):
        raise ValueError("a size or a bandwidth is out of range")
    errors = [float(half["nwrong"]) for half in halves if half.get("nwrong") is not None]
    text = f"{byte_size(size)}: bus_bw {bus:g}" + (f", nwrong {sum(errors):g}" if errors else "")
    return Measurement(size, algorithm, bus, any(errors) if errors else None, Evidence(file, None, text))

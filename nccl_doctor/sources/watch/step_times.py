"""Takes the agents' windows, and keeps each rank's latest collectives and samples. Older ones are dropped."""

import contextlib
import json
import marshal
import pickle
import sys
import threading
import time
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from nccl_doctor.domain import step_places
from nccl_doctor.domain.operations import POINT_TO_POINT
from nccl_doctor.facts.codec import from_data
from nccl_doctor.facts.timings import Doing, GpuLoad, Loader, Place, Profile, Timings
from nccl_doctor.facts.watch import Watch, WatchedProcess
from nccl_doctor.sources.dumps.recorder import MALFORMED
from nccl_doctor.sources.dumps.timings import Row, backend_of, columns, read_rows, steps_file
from nccl_doctor.sources.machine.children import Child
from nccl_doctor.sources.watch import stacks
from nccl_doctor.sources.watch.stacks import RawStack

STEPS_FILE = "steps.json"
MAX_CALLS, MAX_SAMPLES = 4000, 2400
_NVML_SECONDS, _NVML_TIMEOUT = 15.0, 10.0
_GARBAGE = -1
"""As the agent numbers a sample that has no stack."""


@dataclass
class _Rank:
    backend: str = ""
    rows: list[Row] = field(default_factory=list)
    samples: deque[tuple[float, float, Place]] = field(default_factory=lambda: deque(maxlen=MAX_SAMPLES))
    profile: Profile = field(default_factory=Profile)

    def add(self, window: dict[str, Any]) -> None:
        dumps = [pickle.loads(dump) for dump in window["dumps"] if dump]  # The folder is this user's alone.
        recorded = [entries for dump in dumps if (entries := dump if isinstance(dump, list) else dump.get("entries"))]
        if entries := max(recorded, key=lambda entries: backend_of(entries) == "nccl", default=None):
            rows = read_rows(entries)
            older = [row for row in self.rows if row[2] < rows[0][2]] if backend_of(entries) == self.backend else []
            self.backend, self.rows = backend_of(entries), (older + rows)[-MAX_CALLS:]
        folder, places = window["cwd"], {(_GARBAGE, False): Place("garbage")}
        for when, seconds, number, busy in window["samples"]:
            if (number, busy) not in places:
                places[number, busy] = _place(window["stacks"][number], busy, folder)
            self.samples.append((round(when, 4), round(seconds, 4), places[number, busy]))
        loaders = tuple(_loader(notes, folder) for notes in window["loaders"])
        self.profile = replace(self.profile, loaders=loaders, data_parallel=window["data_parallel"])
        if in_worker := window["worker"]:
            lines = Counter(stacks.source_line(stack, folder) for stack in in_worker)
            self.profile = replace(self.profile, worker_at=lines.most_common(1)[0][0])

    def timings(self, rank: int, host: str, gpu: GpuLoad | None) -> Timings:
        numbers = {place: n for n, place in enumerate(dict.fromkeys(place for *_, place in self.samples))}
        samples = tuple((when, seconds, numbers[place]) for when, seconds, place in self.samples)
        profile = replace(self.profile, places=tuple(numbers), samples=samples, gpu=gpu)
        return Timings(rank, STEPS_FILE, self.backend, host, columns(self.rows), profile)


class StepTimes:
    def __init__(self, work: Path) -> None:
        self._work = work
        self._ranks: dict[int, _Rank] = {}
        """By pid."""
        self._loads: dict[str, dict[str, Any]] = {}
        self._asked = -_NVML_SECONDS

    def has_news(self) -> bool:
        return any(self._work.glob("*.window"))

    def poll(self, watch: Watch) -> bytes | None:
        """Takes the new windows. If there were any, returns the new content of the file."""
        windows = []
        for path in self._work.glob("*.window"):
            with contextlib.suppress(OSError, EOFError, ValueError):
                written = path.read_bytes()
                path.unlink()
                windows.append(marshal.loads(written))
        processes = {process.pid: process for process in watch.ranks}
        self._ranks = {pid: self._ranks.get(pid) or _Rank() for pid in processes}
        for window in sorted(windows, key=lambda window: window["time"]):
            with contextlib.suppress(*MALFORMED):  # A torch whose entries have an unknown form is not timed.
                self._ranks[window["pid"]].add(window)
        is_training = any(group.count for p in watch.ranks if p.uuid and p.left is None for group in p.groups)
        if is_training and watch.idle_seconds < 2 and time.monotonic() - self._asked > _NVML_SECONDS:
            self._asked = time.monotonic()
            threading.Thread(target=self._ask_nvml, args=(watch.processes,), daemon=True).start()
        timed = [(processes[pid], rank) for pid, rank in self._ranks.items() if windows and rank.samples]
        found = [rank.timings(process.rank or 0, watch.host, self._load(process)) for process, rank in timed]
        return json.dumps(steps_file(found), separators=(",", ":")).encode() if found else None

    def _ask_nvml(self, processes: Sequence[WatchedProcess]) -> None:
        answer = Child([sys.executable, str(Path(__file__).with_name("gpu_load.py"))], _NVML_TIMEOUT).answer()
        # Pids differ between a container and NVML, so the job's processes are counted, not matched.
        own = Counter(process.uuids[index] for process in processes for index in process.contexts)
        for uuid, load in answer.data.items():
            others = None if load["processes"] is None else max(load["processes"] - own[uuid], 0)
            self._loads[uuid] = load | {"other_processes": others}
        if answer.outcome == "hung":
            self._asked = float("inf")

    def _load(self, process: WatchedProcess) -> GpuLoad | None:
        load = self._loads.get(process.uuid or "")
        return from_data(GpuLoad, load) if load else None


def _place(stack: RawStack, gloo_is_busy: bool, folder: str | None) -> Place:
    at = stacks.source_line(stack, folder)
    activity, call = stacks.activity(stack)
    doing: Doing = "other"
    if call in POINT_TO_POINT or any(part in file for file, *_ in stack for part in step_places.PIPELINE_FILES):
        doing = "pipeline"
    elif activity == "collective":
        doing = "collective"
    elif any(_loads_data(file, function) for file, _, function, _ in stack):
        doing = "data"
    elif gloo_is_busy and at and (stack[-1][2] in step_places.WAITING_FUNCTIONS or ".wait(" in (at.text or "")):
        doing = "collective"
    return Place(doing, at)


def _loads_data(file: str, function: str) -> bool:
    return function in step_places.LOADER_FUNCTIONS or any(part in file for part in step_places.LOADER_FILES)


def _loader(notes: dict[str, Any], folder: str | None) -> Loader:
    return replace(from_data(Loader, notes), at=stacks.source_line(notes["stack"], folder))

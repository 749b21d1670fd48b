"""Checks one file at a time, together with the programs that it starts."""

import os
import re
from collections import defaultdict
from dataclasses import replace
from typing import Any

from nccl_doctor.domain.idioms import may_name_device
from nccl_doctor.domain.keywords import can_matter
from nccl_doctor.facts.evidence import NotChecked
from nccl_doctor.facts.script import Language, Script
from nccl_doctor.sources.scripts.python.examples import documented_starts
from nccl_doctor.sources.scripts.python.modules import Library, find_module
from nccl_doctor.sources.scripts.python.notebook import read_notebook
from nccl_doctor.sources.scripts.python.program import follow_program
from nccl_doctor.sources.scripts.shell import follow_script
from nccl_doctor.sources.scripts.source import Refusal, Source, read_source
from nccl_doctor.sources.scripts.summary import collectives, data, groups, variables
from nccl_doctor.sources.scripts.summary.devices import Devices
from nccl_doctor.sources.scripts.summary.worlds import Layout
from nccl_doctor.sources.scripts.terms import is_constant
from nccl_doctor.sources.scripts.trace import MASK, Start, Trace

MAX_STARTS_OF_ONE_PROGRAM = 8
ALWAYS_PARSED = 8 << 10
"""A larger file that was only found in a folder, and that cannot matter, is not worth parsing."""
_Found = dict[str, list[Any]]
"""Facts by the field of `Script` that they belong in."""


class Project:
    def __init__(self) -> None:
        self.library = Library()
        self.gaps: list[NotChecked] = []
        self._started: dict[Source, dict[Any, bool | None]] = defaultdict(dict)
        """For each program, the ways in which it was followed, and whether it used NCCL then."""
        self._launched: set[Source] = set()
        self.selects_device = False

    def check(self, path: str, language: Language, is_named: bool, is_test: bool) -> Script:
        found: _Found = defaultdict(list)
        source = self.library.source(path) if language == "python" else read_source(path, language)
        self.selects_device |= "set_device" in source.text
        if not source.text.strip() and is_named and not path.endswith("__init__.py"):
            raise Refusal("It is empty.")
        if language in ("shell", "manifest"):
            follow_script(trace := Trace(source))
            self._collect(trace, found)
        elif language == "notebook":
            source, gaps = read_notebook(source)
            self.gaps += [NotChecked(path, gap) for gap in gaps]
            trace = self._follow(source, Start("notebook", per_node=1, nodes=1, multi_node=False), found)
            for written in trace.written_files.values():
                if written not in self._launched:
                    self._run(written, Start(), trace, found, 0)
        elif is_test or not can_matter(source.text):
            if is_named or len(source.text) <= ALWAYS_PARSED:
                self.library.check_syntax(source)
        elif source not in self._launched:
            for number, start in enumerate(documented_starts(source, self.library, is_named)):
                self._follow(source, start, found, leftovers=number == 0)
        self.library.release(source)
        found["ignores"] += source.ignores()
        return Script(path, language, **{name: tuple(dict.fromkeys(facts)) for name, facts in found.items()})

    def _follow(self, source: Source, start: Start, found: _Found, leftovers: bool = True, depth: int = 0) -> Trace:
        follow_program(trace := Trace(source), self.library, start, leftovers)
        self._collect(trace, found, depth)
        return trace

    def _collect(self, trace: Trace, found: _Found, depth: int = 0) -> None:
        self.gaps += [NotChecked(trace.source.path, gap) for gap in trace.gaps]
        found["containers"] += trace.containers
        for start in trace.starts:
            self._start(start, trace, found, depth)
        found["assignments"] += filter(None, (variables.assignment(write, trace) for write in trace.shell_writes))
        apart = []
        for process in trace.processes:
            if not (process.events or process.expected):
                continue
            layout = Layout(process)
            devices = Devices(layout)
            found["assignments"] += variables.assignments(layout, trace)
            found["groups"] += groups.groups(layout)
            found["forks"] += filter(None, [variables.fork(layout)])
            found["device_choices"] += devices.choices()
            if not any(choice.gpus_shared or choice.kind == "global-rank" for choice in found["device_choices"]):
                found["unbound_groups"] += filter(None, [groups.unbound(layout, trace)])
            found["task_counts"] += groups.task_counts(layout)
            found["whole_loaders"] += data.whole_loaders(layout)
            found["cpu_tensors"] += data.cpu_tensors(layout)
            uneven = collectives.uneven_collectives(layout)
            if process.whole:
                found["uneven_collectives"] += [item.fact for item in uneven]
            else:
                apart += uneven
        found["uneven_collectives"] += collectives.without_counterparts(apart)
        for process in (process for process in trace.processes if process.rank_argument):
            found["rank_arguments"] += filter(None, [Devices(Layout(process)).rank_argument()])
        for source in trace.sources.values():
            found["ignores"] += source.ignores()

    def _start(self, start: Start, trace: Trace, found: _Found, depth: int) -> None:
        program, launch = self._program(start, trace) if depth < 2 else None, start.launch
        uses_nccl = None if program is None else self._run(program, start, trace, found, depth)
        guess = start.guessed_choice
        if start.guessed_argument and program is None:
            found["rank_arguments"].append(start.guessed_argument)
        if guess and (program is None or not (guess.assumed or "cuda" in program.text or MASK in program.text)):
            is_new = all(choice.at != guess.at for choice in found["device_choices"])  # One round stands for a loop.
            found["device_choices"] += [guess] if is_new else []
        if launch and uses_nccl is not None:
            launch = replace(launch, uses_nccl=uses_nccl)
            if start.launcher in ("python", "srun", "mpirun"):  # Its own call of init_process_group says it better.
                launch = replace(launch, rank_repeats=launch.rank_repeats and start.launcher == "python", master=None)
                launch = replace(launch, processes=None, world_size=None)
        if launch and (start.launcher != "python" or launch.rank is not None):
            found["launches"].append(launch)

    def _run(self, program: Source, start: Start, trace: Trace, found: _Found, depth: int) -> bool | None:
        """Follows a program as it is started, and tells whether it uses NCCL."""
        devices = tuple(word for word in start.arguments if is_constant(word) and may_name_device(str(word)))
        mask = start.env.get(MASK)
        way = (start.launcher, start.nodes, start.per_node, start.rank_option, start.gpus, str(mask), devices)
        ways = self._started[program]
        takes_rank = bool(start.rank_option) or (start.launcher != "python" and "local_rank" in program.text)
        is_limited = mask is not None or start.gpus is not None
        is_worth_it = can_matter(program.text) or takes_rank or (is_limited and "cuda" in program.text)
        if way not in ways and len(ways) < MAX_STARTS_OF_ONE_PROGRAM and is_worth_it:
            ways[way] = None
            try:
                inner = self._follow(program, start, found, leftovers=len(ways) == 1, depth=depth + 1)
            except Refusal as refusal:
                self.gaps.append(NotChecked(program.path, str(refusal)))
                return None
            found["ignores"] += program.ignores()
            trace.names_read |= inner.names_read
            backends = [variables.uses_nccl(process.group) for process in inner.processes if process.group]
            ways[way] = True if any(backends) else False if backends and None not in backends else None
            if start.launcher != "python":
                self._launched.add(program)
        return ways.get(way)

    def _program(self, start: Start, trace: Trace) -> Source | None:
        name = start.program
        if start.code:
            return start.code
        if name is None or (not start.is_module and not name.endswith(".py")):
            return None
        if written := trace.written_files.get(os.path.basename(name)):
            return written
        own = os.path.dirname(trace.source.path)
        folders = [os.path.join(base, start.folder) for base in (own, os.path.join(own, os.pardir), "")]
        folders += [own, os.path.join(own, os.pardir, os.pardir)]
        if (
            trace.source.language == "manifest" and not start.is_module
        ):  # The image has the project at a path of its own.
            folders, name = [own, os.path.join(own, os.pardir), ""], re.sub(r"^/[^/]+/", "", name).lstrip("/")
        paths = (find_module(name, f, False) if start.is_module else os.path.join(f, name) for f in folders)
        path = next((os.path.normpath(path) for path in paths if path and os.path.isfile(path)), None)
        try:
            return self.library.source(path) if path else None
        except Refusal as refusal:
            self.gaps.append(NotChecked(path or name, str(refusal)))
            return None

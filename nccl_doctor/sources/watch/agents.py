"""The doctor's side of the agents: their files in a private folder on this host."""

import contextlib
import marshal
import os
import signal
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from nccl_doctor.facts.evidence import Frame
from nccl_doctor.facts.hang import Helper
from nccl_doctor.facts.watch import Position, WatchedProcess
from nccl_doctor.sources.machine import procfs
from nccl_doctor.sources.watch import records, stacks, threads
from nccl_doctor.sources.watch.motion import Motion, helpers_of, usage_of
from nccl_doctor.sources.watch.records import State
from nccl_doctor.sources.watch.stacks import RawStack
from nccl_doctor.sources.watch.threads import Thread

MAX_ENDED = 200
SILENT_SECONDS, _READING_SECONDS = 2.5, 20
_DUMP_SECONDS = 0.3
_FATAL_ERRORS = {
    "Aborted": "SIGABRT",
    "Segmentation fault": "SIGSEGV",
    "Bus error": "SIGBUS",
    "Floating": "SIGFPE",
    "Illegal instruction": "SIGILL",
}
_SLACK = 0.7
"""Of the hang timeout: workers are watched only after its first part."""


@dataclass
class Agent:
    path: Path
    state: State
    stamp: tuple[int, int]
    heard: float
    alive: bool = True
    progress: int = 0
    motion: Motion = field(default_factory=Motion)
    dumped: list[Thread] | None = None
    was_signalled: bool = False

    @property
    def pid(self) -> int:
        return int(self.state["pid"])

    @property
    def task(self) -> procfs.Task | None:
        return procfs.task(self.pid, self.state["birth"])

    @property
    def is_stopped(self) -> bool:
        return bool((task := self.task) and task.state in "Tt")

    @property
    def is_silent(self) -> bool:
        """It writes nothing, as while native code holds the GIL."""
        return time.monotonic() - self.heard > (_READING_SECONDS if self.state.get("reading") else SILENT_SECONDS)

    @property
    def shows_life(self) -> bool:
        """Its thread gets the GIL, even if it has nothing to say or the disk is full."""
        try:
            return time.time() - self.path.with_suffix(".stacks").stat().st_mtime < SILENT_SECONDS
        except OSError:
            return False

    @property
    def sampled(self) -> list[Thread]:
        return [Thread(*thread) for thread in self.state.get("threads", ())]

    def threads(self, patience: float) -> list[Thread]:
        """Its threads as they are now, or none. An agent silent for `patience` is asked in a way that needs no GIL."""
        if self.is_stopped:
            return []
        if self.is_silent and not self.was_signalled and time.monotonic() - self.heard > patience:
            # To read the stack of a thread that runs Python would crash the job about one time in twenty.
            self.was_signalled = not self.shows_life
            self.dumped = _dump_threads(self) if self.was_signalled else []
        return self.dumped or [] if self.is_silent else self.sampled


def _line(stack: RawStack | None) -> str | None:
    line = stacks.source_line(stack, None) if stack else None
    return line.place if line else None


class Agents:
    def __init__(self, folder: Path, inherited: Mapping[str, str]) -> None:
        self._folder, self._inherited = folder, inherited
        self._known: dict[str, Agent] = {}
        self._request = 0
        self.progress = 0
        self.revision = 0
        """It grows whenever an agent reports something other than progress."""

    def poll(self) -> set[int]:
        """Reads what has changed, and returns the pids that have made progress."""
        moved = set()
        for path in self._folder.glob("*.state"):
            with contextlib.suppress(OSError, EOFError, ValueError):
                if self._read(path):
                    moved.add(self._known[path.name].pid)
        for agent in self._known.values():
            if agent.alive and agent.state["birth"] and agent.task is None:
                agent.alive = False
                agent.state["fatal_signal"] = _stacks_at_signal(agent)
        self._forget_oldest()
        return moved

    def _read(self, path: Path) -> bool:
        status = path.stat()
        stamp, agent = (status.st_mtime_ns, status.st_ino), self._known.get(path.name)
        if agent and agent.stamp == stamp:
            return False
        state = marshal.loads(path.read_bytes())  # The folder is this user's alone.
        if (agent.state["revision"] if agent else 0) != state["revision"]:
            self.revision += 1
        before, progress = agent.progress if agent else 0, int(state.get("progress", 0))
        # Lightning's first rank waits for as long as the others take to import, and that is no hang.
        imports = agent and agent.state.get("modules") != state.get("modules") and agent.pid in self._ranks()
        moved = progress != before or bool(imports)
        motion = agent.motion if agent and not moved else Motion()
        agent = self._known[path.name] = Agent(path, state, stamp, time.monotonic(), progress=progress, motion=motion)
        if stack := threads.training_thread(agent.sampled).stack:
            motion.sample(stack)
        self.progress += abs(progress - before)
        return moved

    def _forget_oldest(self) -> None:
        ended = [name for name, agent in self._known.items() if not agent.alive]
        ended.sort(key=lambda name: "joining" in self._known[name].state)
        for name in ended[: max(0, len(ended) - MAX_ENDED)]:
            agent = self._known.pop(name)
            for path in (*self._folder.glob(f"{agent.path.stem}.*"), self._folder / f"{agent.pid}.joined"):
                path.unlink(missing_ok=True)

    def _ranks(self) -> dict[int, int]:
        """Maps pids to ranks, leaving out launchers and a rank's helpers, which may have RANK set too."""
        states = {agent.pid: agent.state for agent in self._known.values() if "loads_for" not in agent.state}
        stated = {pid: rank for pid, state in states.items() if (rank := records.stated_rank(state)) is not None}
        spawned = {pid: state["spawn_index"] for pid, state in states.items() if "spawn_index" in state}
        # The workers of one `mp.spawn` hold consecutive ranks, so one that has begun to join tells the others'.
        firsts = {states[p]["parent"]: states[p]["rank"] - index for p, index in spawned.items() if "rank" in states[p]}
        stated |= {p: firsts[states[p]["parent"]] + i for p, i in spawned.items() if states[p]["parent"] in firsts}
        # Lightning's first rank on a host starts the others, and gives them only a local rank.
        for pid, state in states.items():
            local = records.whole_number(state["environment"].get("LOCAL_RANK"))
            if local and "rank" not in state and records.starts_other_ranks(states.get(state["parent"])):
                stated[pid] = states[state["parent"]]["rank"] + local
        launchers = {pid for pid, state in states.items() if state.get("launcher")}
        launchers |= {state["parent"] for state in states.values() if "joining" in state or "spawn_index" in state}
        ranks = {pid: rank for pid, rank in stated.items() if "joining" in states[pid]}
        taken = {(rank, states[pid]["environment"].get("TORCHELASTIC_RESTART_COUNT")) for pid, rank in ranks.items()}
        for pid, rank in stated.items():
            state = states[pid]
            is_helper = stated.get(state["parent"]) == rank and state["parent"] not in launchers
            is_taken = (rank, state["environment"].get("TORCHELASTIC_RESTART_COUNT")) in taken
            if not (pid in launchers or is_helper or is_taken):
                ranks[pid] = rank
        return ranks

    def processes(self) -> tuple[WatchedProcess, ...]:
        ranks = self._ranks()
        with_news = (agent for agent in self._known.values() if agent.state["revision"])
        found = [records.process(agent.state, ranks.get(agent.pid), self._inherited) for agent in with_news]
        # A rank that starts the others chose their port only after its own start.
        meetings = {process.pid: process.meeting for process in found if process.rank is not None}
        found = [replace(process, meeting=meetings.get(process.parent or 0, process.meeting)) for process in found]
        return tuple(sorted(found, key=lambda process: (process.started, process.pid)))

    def have_failed(self, pids: Collection[int]) -> bool:
        states = [(agent.state, agent.alive) for agent in self._known.values() if agent.pid in pids]
        return any("error" in s or (s.get("exit_code") if "ended" in s else not alive) for s, alive in states)

    def python(self) -> str | None:
        """Returns the path of the job's Python that imported torch."""
        states = [agent.state for agent in self._known.values() if "python" in agent.state]
        return max(states, key=lambda state: "joined" in state)["python"] if states else None

    def want_gpu(self) -> bool:
        return any(records.wants_gpu(agent.state) for agent in self._known.values())

    def entry_script(self) -> str | None:
        """Returns the path of the ranks' main module, as their lines name it if the doctor's folder is theirs."""
        # Under Ray, the process that has the script is no rank.
        states = sorted((agent.state for agent in self._known.values()), key=lambda state: "joining" not in state)
        path = next((s["script"] for s in states if s.get("script") and not Frame(s["script"]).is_library), None)
        with contextlib.suppress(OSError):
            return path and path.removeprefix(os.getcwd() + os.sep)
        return path

    def setting(self, name: str) -> str | None:
        """Returns a variable as a rank had it when it joined its process group."""
        values = (agent.state.get("environment_at_join", {}).get(name) for agent in self._known.values() if agent.alive)
        return next(filter(None, values), None)

    def positions(self, hang_timeout: float) -> tuple[Position, ...]:
        """Says where the ranks and a waiting launcher are."""
        ranks = self._ranks()
        self._measure([agent for agent in self._known.values() if agent.alive and agent.pid in ranks])
        oldest_first = sorted(self._known.values(), key=lambda agent: agent.state["started"])
        latest = {ranks[agent.pid]: agent for agent in oldest_first if agent.pid in ranks}
        # What ended before any living rank began belongs to an earlier job of the same command.
        first = min((agent.state["started"] for agent in latest.values() if agent.alive), default=float("inf"))
        found = [
            self._position(agent, rank, hang_timeout)
            for rank, agent in sorted(latest.items())
            if agent.alive or agent.state.get("ended", agent.stamp[0] / 1e9) > first
        ]
        launchers = (self._position(a, None, hang_timeout) for a in oldest_first if a.alive and a.state.get("launcher"))
        return (*found, *(position for position in launchers if position.waits))

    def _measure(self, ranks: list[Agent]) -> None:
        due = [agent for agent in ranks if agent.motion.wants_measuring]
        everyone, pids = procfs.tasks() if due else [], {agent.pid for agent in ranks}
        for agent in due:
            # A thread that waits for a GPU spins, so its CPU time says nothing.
            spins = any(active for _, active in agent.state.get("devices", ()))
            thread = None if spins else threads.training_thread(agent.sampled).id or agent.pid
            agent.motion.measure(usage_of(agent.pid, thread, helpers_of(agent.pid, pids, everyone)))

    def _position(self, agent: Agent, rank: int | None, hang_timeout: float) -> Position:
        state = agent.state
        if (ended := "ended" in state) or not agent.alive:
            last = records.position({**state, "calls": None}, rank, records.exit_stack(state), ended)
            return replace(last, activity="exited" if ended else "gone", op=None, stack=())
        if agent.is_stopped:
            last = records.position({**state, "calls": None}, rank, None, False)
            return replace(last, activity="frozen", still=agent.motion.still_seconds >= hang_timeout)
        current = agent.threads(hang_timeout / 4)
        trainer = threads.training_thread(current)
        # What it last said is past if nothing comes from it, as on a full disk, or if it has moved on in silence.
        reported = threads.training_thread(agent.sampled).stack
        if agent.dumped == [] or (agent.dumped and _line(trainer.stack) != _line(reported)):
            state = {**state, "calls": None}
        position = records.position(state, rank, trainer.stack, not agent.is_silent)
        if position.activity != "busy":
            return position
        helper, motion = self._awaited_helper(agent, current, trainer, hang_timeout / 4)
        still = bool(trainer.stack) and min(motion.still_seconds, agent.motion.still_seconds) >= hang_timeout * _SLACK
        working = motion.is_working(hang_timeout) or agent.motion.is_working(hang_timeout)
        return replace(position, helper=helper, working=working, still=still and not working)

    def _awaited_helper(
        self, agent: Agent, current: list[Thread], trainer: Thread, patience: float
    ) -> tuple[Helper | None, Motion]:
        """Returns the loader worker or the thread that a rank waits for, and the motion that tells whether it works."""
        folder = agent.state.get("cwd")
        if threads.waits_for_loader(trainer.stack):
            workers = [a for a in self._known.values() if a.alive and a.state.get("loads_for") == agent.pid]
            # A batch is awaited in its turn, so the worker that has been still for longest holds up the others.
            for worker in sorted(workers, key=lambda worker: -worker.motion.still_seconds):
                if stack := threads.loading_stack(worker.threads(patience)):
                    return Helper("loader worker", worker.pid, stacks.source_line(stack, folder)), worker.motion
            stopped = (task.pid for task in procfs.tasks() if task.parent == agent.pid and task.state in "Tt")
            pid = next(stopped, None)
            return Helper("loader worker", pid, suspended=pid is not None), agent.motion
        thread = threads.awaited_thread(current, trainer)
        return thread and Helper("thread", agent.pid, stacks.source_line(thread.stack, folder)), agent.motion

    def announce_standstill(self, stands_still: bool) -> None:
        """Tells the loaders' workers whether to report where they are."""
        with contextlib.suppress(OSError):
            if stands_still:
                (self._folder / "standstill").touch()
            else:
                (self._folder / "standstill").unlink()

    def request_details(self) -> None:
        """Asks every rank for its latest collectives and its Flight Recorder dump."""
        self._request += 1
        with contextlib.suppress(OSError):
            (self._folder / "request").write_text(str(self._request))

    def have_answered(self) -> bool:
        ranks = [agent for agent in self._known.values() if agent.alive and "joined" in agent.state]
        return all(a.state.get("answered") == str(self._request) or "left" in a.state for a in ranks)

    def withdraw_request(self) -> None:
        (self._folder / "request").unlink(missing_ok=True)

    def traces(self) -> dict[int, Path]:
        """Returns the Flight Recorder dumps, by rank."""
        ranks = self._ranks()
        paths = {ranks[a.pid]: a.path.with_suffix(".trace") for a in self._known.values() if a.pid in ranks}
        return {rank: path for rank, path in paths.items() if path.exists()}


def _dump_threads(agent: Agent) -> list[Thread]:
    """Gets the stacks through faulthandler. A process that has lost the handler ignores SIGURG."""
    thread, descriptor = agent.state.get("stack_request", (None, None))
    path = agent.path.with_suffix(".stacks")
    if thread is None or procfs.link(agent.pid, f"task/{thread}/fd/{descriptor}") != os.path.realpath(path):
        return []
    try:
        path.write_bytes(b"")
        os.kill(thread, signal.SIGURG)
        time.sleep(_DUMP_SECONDS)
        return threads.read_dump(path.read_text(errors="replace"))
    except OSError:
        return []


def _stacks_at_signal(agent: Agent) -> tuple[str, RawStack] | None:
    """Reads the signal that ended a process, and where it was then, if faulthandler wrote that."""
    for suffix in (".terminated", ".crash"):  # A crash on the way out is not what ended it.
        with contextlib.suppress(OSError):
            if text := agent.path.with_suffix(suffix).read_text(errors="replace"):
                name = next((name for words, name in _FATAL_ERRORS.items() if words in text[:80]), "SIGTERM")
                return name, threads.training_thread(threads.read_dump(text)).stack
    return None

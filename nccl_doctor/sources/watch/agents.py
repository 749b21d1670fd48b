"""The doctor's side of the agents: their files in a private folder on this host."""

import contextlib
import marshal
import os
import signal
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from nccl_doctor.facts.watch import Position, WatchedProcess
from nccl_doctor.sources.machine import procfs
from nccl_doctor.sources.watch import records, stacks
from nccl_doctor.sources.watch.records import State
from nccl_doctor.sources.watch.stacks import RawStack

MAX_ENDED = 200
SILENT_SECONDS = 2.5
_DUMP_SECONDS = 0.3


@dataclass
class Agent:
    path: Path
    state: State
    stamp: tuple[int, int]
    heard: float
    alive: bool = True
    progress: int = 0
    dumped: RawStack | None = None

    @property
    def pid(self) -> int:
        return int(self.state["pid"])

    @property
    def task(self) -> procfs.Task | None:
        return procfs.task(self.pid, self.state["birth"])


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
        self._forget_oldest()
        return moved

    def _read(self, path: Path) -> bool:
        status = path.stat()
        stamp, agent = (status.st_mtime_ns, status.st_ino), self._known.get(path.name)
        if agent and agent.stamp == stamp:
            return False
        state = marshal.loads(path.read_bytes())  # The folder is this user's alone.
        if agent is None or agent.state["revision"] != state["revision"]:
            self.revision += 1
        progress = agent.progress if agent else 0
        agent = self._known[path.name] = Agent(path, state, stamp, time.monotonic(), progress=state.get("progress", 0))
        self.progress += abs(agent.progress - progress)
        return agent.progress != progress

    def _forget_oldest(self) -> None:
        ended = [name for name, agent in self._known.items() if not agent.alive]
        ended.sort(key=lambda name: "joining" in self._known[name].state)
        for name in ended[: max(0, len(ended) - MAX_ENDED)]:
            agent = self._known.pop(name)
            for path in (*self._folder.glob(f"{agent.path.stem}.*"), self._folder / f"{agent.pid}.joined"):
                path.unlink(missing_ok=True)

    def _ranks(self) -> dict[int, int]:
        """Maps pids to ranks, leaving out launchers and a rank's helpers, which may have RANK set too."""
        states = {agent.pid: agent.state for agent in self._known.values()}
        stated = {pid: rank for pid, state in states.items() if (rank := records.stated_rank(state)) is not None}
        spawned = {pid: state["spawn_index"] for pid, state in states.items() if "spawn_index" in state}
        # The workers of one `mp.spawn` hold consecutive ranks, so one that has begun to join tells the others'.
        firsts = {states[p]["parent"]: states[p]["rank"] - index for p, index in spawned.items() if "rank" in states[p]}
        stated |= {p: firsts[states[p]["parent"]] + i for p, i in spawned.items() if states[p]["parent"] in firsts}
        launchers = {pid for pid, state in states.items() if state.get("launcher")}
        launchers |= {state["parent"] for state in states.values() if "joining" in state or "spawn_index" in state}
        ranks = {pid: rank for pid, rank in stated.items() if "joining" in states[pid]}
        taken = {(rank, states[pid]["environment"].get("TORCHELASTIC_RESTART_COUNT")) for pid, rank in ranks.items()}
        for pid, rank in stated.items():
            state = states[pid]
            is_helper = state["parent"] in stated and state["parent"] not in launchers
            is_taken = (rank, state["environment"].get("TORCHELASTIC_RESTART_COUNT")) in taken
            if not (pid in launchers or is_helper or is_taken):
                ranks[pid] = rank
        return ranks

    def processes(self) -> tuple[WatchedProcess, ...]:
        ranks = self._ranks()
        found = (records.process(a.state, ranks.get(a.pid), self._inherited) for a in self._known.values())
        return tuple(sorted(found, key=lambda process: (process.started, process.pid)))

    def have_failed(self, pids: Collection[int]) -> bool:
        states = [(agent.state, agent.alive) for agent in self._known.values() if agent.pid in pids]
        return any("error" in s or (s.get("exit_code") if "ended" in s else not alive) for s, alive in states)

    def python(self) -> str | None:
        """Returns the path of the job's Python that imported torch."""
        states = [agent.state for agent in self._known.values() if "python" in agent.state]
        return max(states, key=lambda state: "joined" in state)["python"] if states else None

    def setting(self, name: str) -> str | None:
        """Returns a variable as a rank had it when it joined its process group."""
        values = (agent.state.get("environment_at_join", {}).get(name) for agent in self._known.values() if agent.alive)
        return next(filter(None, values), None)

    def positions(self, patience: float) -> tuple[Position, ...]:
        """Says where the ranks and a waiting launcher are. An agent silent for `patience` is asked for a stack."""
        ranks = self._ranks()
        oldest_first = sorted(self._known.values(), key=lambda agent: agent.state["started"])
        latest = {ranks[agent.pid]: agent for agent in oldest_first if agent.pid in ranks}
        # What ended before any living rank began belongs to an earlier job of the same command.
        first = min((agent.state["started"] for agent in latest.values() if agent.alive), default=float("inf"))
        found = [
            self._position(agent, rank, patience)
            for rank, agent in sorted(latest.items())
            if agent.alive or agent.state.get("ended", agent.stamp[0] / 1e9) > first
        ]
        launchers = (self._position(a, None, patience) for a in oldest_first if a.alive and a.state.get("launcher"))
        return (*found, *(position for position in launchers if position.waits))

    def _position(self, agent: Agent, rank: int | None, patience: float) -> Position:
        state, task = agent.state, agent.task
        silence = time.monotonic() - agent.heard
        if (ended := "ended" in state) or not agent.alive:
            last = records.position({**state, "calls": None}, rank, state.get("left_at") or state.get("exit_at"), ended)
            return replace(last, activity="exited" if ended else "gone", op=None, stack=())
        if task and task.state in "Tt":
            last = records.position(state, rank, state.get("stack"), False)
            return replace(last, activity="frozen", op=None)
        if silence > max(patience, SILENT_SECONDS) and agent.dumped is None:
            agent.dumped = _dump_stack(agent)
        return records.position(state, rank, agent.dumped or state.get("stack"), silence <= SILENT_SECONDS)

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


def _dump_stack(agent: Agent) -> RawStack:
    """Gets a stack through faulthandler, which needs no GIL. A process that has lost the handler ignores SIGURG."""
    thread, descriptor = agent.state.get("stack_request", (None, None))
    path = agent.path.with_suffix(".stacks")
    if thread is None or procfs.link(agent.pid, f"task/{thread}/fd/{descriptor}") != os.path.realpath(path):
        return ()
    try:
        path.write_bytes(b"")
        os.kill(thread, signal.SIGURG)
        time.sleep(_DUMP_SECONDS)
        return stacks.read_dump(path.read_text(errors="replace"))
    except OSError:
        return ()

"""Finds the ranks of a running job, given any of its processes."""

import os
from functools import cache
from itertools import chain

from nccl_doctor.domain.launchers import ATTEMPT_VARIABLES
from nccl_doctor.facts.machine import Launch
from nccl_doctor.records import read_only
from nccl_doctor.sources.machine import procfs
from nccl_doctor.sources.machine.launch import read_launch
from nccl_doctor.sources.watch.live_environment import live_environment
from nccl_doctor.sources.watch.records import whole_number

_JOB_VARIABLES = ("MASTER_ADDR", "MASTER_PORT", "WORLD_SIZE", *chain(*ATTEMPT_VARIABLES.values()))


@read_only
class FoundRank:
    pid: int
    rank: int | None
    launch: Launch


def is_python(pid: int) -> bool:
    return os.path.basename(procfs.link(pid, "exe") or "").startswith("python")


def find_job(pid: int) -> tuple[list[FoundRank], list[int]]:
    """Returns the local ranks, and all the job's processes."""
    return _Search(pid).result()


class _Search:
    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._everyone = [task for task in procfs.tasks() if task.pid != os.getpid()]
        self._parents = {task.pid: task.parent for task in self._everyone}
        self._pythons = [task.pid for task in self._everyone if is_python(task.pid)]
        self._environment = cache(live_environment)

    def result(self) -> tuple[list[FoundRank], list[int]]:
        members = [task.pid for task in procfs.family(self._roots(), self._everyone)]
        pythons = [member for member in members if member in self._pythons]
        # A rank's helpers inherit its variables, and under srun the launcher has a rank of its own.
        changed = [p for p in pythons if self._has_rank(p) and self._role(p) != self._role(self._python_above(p))]
        launchers = {self._python_above(member) for member in changed if not self._is_started_by_a_rank(member)}
        ranks = [member for member in changed if member not in launchers]
        spawned = [member for member in pythons if _is_spawned(member) and not _is_spawned(self._parents[member])]
        found = ranks or spawned or pythons[:1] or [self._pid]
        described = [FoundRank(p, self._rank(p, len(ranks)) if ranks else None, self._launch(p)) for p in found]
        return sorted(described, key=lambda process: process.rank or 0), members

    def _roots(self) -> list[int]:
        pid = self._pid
        if self._has_rank(pid) and any(self._job(pid)):
            # Memory is read only of relatives, and of processes that began with this job's variables.
            above = self._python_above(pid)
            tops = filter(None, (self._parents[pid], self._parents.get(above)))
            near = {task.pid for task in procfs.family(tops, self._everyone)}
            likely = (p for p in self._pythons if p in near or _job_in(procfs.environment(p)) == self._job(pid))
            return [pid, *(other for other in likely if self._has_rank(other) and self._job(other) == self._job(pid))]
        siblings = (other for other in self._pythons if self._parents[other] == self._parents[pid])
        return [pid, *filter(_is_spawned, siblings)] if _is_spawned(pid) else [pid]

    def _launch(self, pid: int) -> Launch:
        return read_launch(self._environment(pid))

    def _job(self, pid: int) -> tuple[str | None, ...]:
        return _job_in(self._environment(pid))

    def _local_rank(self, pid: int) -> int | None:
        return whole_number(self._environment(pid).get("LOCAL_RANK"))

    def _has_rank(self, pid: int) -> bool:
        is_lightnings = self._local_rank(pid) is not None and "NODE_RANK" in self._environment(pid)
        return pid in self._pythons and (self._launch(pid).rank is not None or is_lightnings)

    def _rank(self, pid: int, local_ranks: int) -> int | None:
        """Lightning's own launcher gives only the local rank and the node's."""
        node, local = whole_number(self._environment(pid).get("NODE_RANK")), self._local_rank(pid)
        is_lightnings = self._is_started_by_a_rank(pid) or self._launch(pid).rank is None
        if is_lightnings and node is not None and local is not None:
            return node * local_ranks + local
        return self._launch(pid).rank

    def _role(self, pid: int) -> tuple[object, ...]:
        launch = self._launch(pid)
        return launch.launcher, launch.rank, self._local_rank(pid)

    def _is_started_by_a_rank(self, pid: int) -> bool:
        """As under Lightning, whose first rank starts the others."""
        above = self._python_above(pid)
        return self._local_rank(above) == 0 and self._job(above) == self._job(pid)

    def _python_above(self, pid: int) -> int:
        """Returns the nearest ancestor that is a Python, or 0."""
        parent = self._parents.get(pid, 0)
        return self._python_above(parent) if parent and parent not in self._pythons else parent


def _job_in(environment: dict[str, str]) -> tuple[str | None, ...]:
    return tuple(map(environment.get, _JOB_VARIABLES))


def _is_spawned(pid: int) -> bool:
    return "--multiprocessing-fork" in procfs.arguments(pid)

"""The jobs that a script may be part of, each as a few sample processes."""

from dataclasses import dataclass
from functools import cached_property

from nccl_doctor.domain.launchers import is_loopback
from nccl_doctor.facts.snippet import Snippet
from nccl_doctor.sources.scripts import terms
from nccl_doctor.sources.scripts.conditions import may_run
from nccl_doctor.sources.scripts.source import snippet
from nccl_doctor.sources.scripts.terms import GPUS, NODE, RANK, WORKER, WORLD, Point, Sample, Term, Unknown, Value
from nccl_doctor.sources.scripts.trace import GroupInit, Process

USUAL_SIZES = (2, 4, 8)
MANY_NODES = 64
_MOST_SAMPLES = 16


@dataclass(frozen=True)
class World:
    points: tuple[Point, ...]
    nodes: int
    per_node: int

    @property
    def first_node(self) -> tuple[Point, ...]:
        return tuple(point for point in self.points if point[NODE] == 0)


def _some(count: int, most: int) -> list[int]:
    return sorted({*range(min(count, most)), count - 1})


class Layout:
    """What is known about the processes that run one `Process`."""

    def __init__(self, process: Process) -> None:
        self.process, self.start = process, process.start
        self.groups = [event for event in process.events if isinstance(event, GroupInit)]
        self.is_child = process.parent is not None
        self._allowed: dict[int, list[World]] = {}

    @cached_property
    def children(self) -> int | None:
        count = terms.evaluate(self.process.count, {GPUS: self.start.gpus} if self.start.gpus else {})
        if type(count) is not int or count < 1 or (count == 1 and terms.mentions(self.process.count, "option")):
            return 1 if self.process.count is None else None
        return count

    @cached_property
    def parents(self) -> int | None:
        """How many copies of the program run on one machine."""
        return self.start.per_node or (1 if self.is_child else None)

    @cached_property
    def per_node(self) -> int | None:
        if not self.is_child:
            return self.parents
        return self.children * self.parents if self.children and self.parents else None

    @cached_property
    def offset_rank(self) -> Value:
        """A child's rank, if it adds the machine's share to the child's index."""
        for group in self.groups:
            rank = terms.bare(group.rank)
            has_offset = any(
                isinstance(part, Unknown) or terms.is_op(part, "option", "rank", "node") for part in terms.parts(rank)
            )
            if self.is_child and terms.is_op(rank, "add") and terms.mentions(rank, "worker") and has_offset:
                return rank
        return None

    @cached_property
    def multi_node(self) -> bool | None:
        start = self.start
        if self.is_child and self.offset_rank is None and start.launcher not in ("srun", "mpirun"):
            return False
        if start.multi_node is not None:
            return start.multi_node
        for group in self.groups:
            if self.offset_rank is not None:
                if terms.bare(group.world) == terms.bare(self.process.count):
                    return True  # An offset is there for the other machines.
                world = terms.evaluate(group.world, {GPUS: 8})
                count = terms.evaluate(self.process.count, {GPUS: 8})
                if type(world) is int and type(count) is int and world > count:
                    return True
            elif group.address == "file" or is_loopback(terms.evaluate(group.address, {}, defaults=False)):
                return False if not terms.mentions(group.rank, "node") else None
        return None

    @property
    def one_node_by_design(self) -> bool:
        """The script itself is for one machine. A launch command for one machine is only one way to run it."""
        if self.multi_node is not False:
            return False
        is_local = any(is_loopback(terms.evaluate(group.address, {}, defaults=False)) for group in self.groups)
        return self.is_child or is_local or self.start.one_node_only or self.start.launcher == "notebook"

    @property
    def nodes(self) -> int | None:
        return 1 if self.multi_node is False else self.start.nodes

    @property
    def launch_at(self) -> Snippet | None:
        if self.is_child and not (self.start.multi_node and self.multi_node):
            return snippet(self.process.site, "the processes are started here")
        return snippet(
            self.start.site, "the job is started like this" if self.start.launcher else "the job spans machines"
        )

    def worlds(self, nodes: int | None = None) -> list[World]:
        """One world if its size is known; else one of each usual size that the script's assertions allow."""
        nodes = nodes or self.nodes or (2 if self.multi_node else 1)
        if nodes not in self._allowed:
            known = self.children if self.is_child else self.parents
            found = [self._world(nodes, size) for size in ([known] if known else USUAL_SIZES)]
            assumed = tuple(dict.fromkeys(self.process.assumptions))
            self._allowed[nodes] = [world for world in found if any(may_run(assumed, p) for p in world.points)]
        return self._allowed[nodes]

    def _world(self, nodes: int, size: int) -> World:
        parents, children = (self.parents or 1, size) if self.is_child else (size, 1)
        points = [
            Sample(self._point(nodes, parents, children, (node, local, worker)))
            for node in _some(nodes, 2)
            for local in _some(parents, 2 if self.is_child else _MOST_SAMPLES)
            for worker in _some(children, _MOST_SAMPLES)
        ]
        return World(tuple(points), nodes, parents * children)

    def _point(self, nodes: int, parents: int, children: int, place: tuple[int, int, int]) -> Point:
        node, local, worker = place
        point: dict[Value, Value] = {NODE: node, terms.LOCAL: local, RANK: node * parents + local, terms.NODES: nodes}
        point |= {terms.PER_NODE: parents, GPUS: self.start.gpus or parents * children}
        if not self.is_child or self.start.launcher:
            point[WORLD] = nodes * parents
        if not self.is_child:
            # A rank that comes from the command line is this process's rank, whatever its default.
            given = [terms.bare(group.rank) for group in self.groups if not terms.is_constant(group.rank)]
            return point | {rank: point[RANK] for rank in given if not terms.varies(rank)}
        point[WORKER] = worker
        if self.children is None and isinstance(count := self.process.count, Term | Unknown):
            point[count] = children
        elif self.children and self.start.gpus is None and not terms.mentions(self.process.count, "gpus"):
            del point[GPUS]
        if self.offset_rank is not None:
            point[self.offset_rank] = point[RANK] * children + worker
        return point

    def rank(self, point: Point) -> int:
        """Counting the samples as a healthy job would."""
        if not self.is_child:
            return int(point[RANK])
        size = self.children or point.get(self.process.count, 1)
        return int(point[RANK] * size + point[WORKER])

"""The columns of the table in `frameworks.py`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from nccl_doctor.records import read_only

Meaning = Literal["rank", "local_rank", "node_rank", "world_size", "nproc", "is_first", "is_local_first", "is_last"]
Strategy = Literal["DeepSpeed", "ZeRO-3", "FSDP", "sync_dist=True"]


@read_only
class Collective:
    """A call that every rank of a group has to make."""

    op: str
    """What it runs, by the names of `operations.py`."""
    under: tuple[Strategy, ...] = ()
    """It communicates only with one of these strategies. Empty: always."""
    group_at: int | None = None
    """The position of its `group` argument."""
    needs: str | None = None
    """It communicates only if this keyword is true."""
    unless: tuple[str, ...] = ()
    """Keywords that keep it on one rank."""
    is_everyday: bool = False
    """One rank calls it in most healthy jobs, so it is suspect only where the strategy is evident."""
    advice: str | None = None
    """How to use it rightly, where "call it on every rank" is not the whole answer."""


@dataclass(frozen=True, eq=False)
class Framework:
    name: str
    title: str
    packages: tuple[str, ...]
    objects: tuple[str, ...] = ()
    """Its classes, and the functions that return an instance of one."""
    variables: tuple[str, ...] = ()
    """What people call those objects."""
    own_names: tuple[str, ...] = ()
    """Members that no other library has, so that they are known on an object of unknown type."""
    values: Mapping[str, Meaning] = field(default_factory=dict)
    """Attributes, and calls without arguments."""
    decorators: Mapping[str, Meaning] = field(default_factory=dict)
    """The decorated function runs only where the test holds."""
    goes_first: Mapping[str, Meaning] = field(default_factory=dict)
    """Context managers: the ranks that pass the test run the block while the others wait in a barrier."""
    sets_up: tuple[str, ...] = ()
    """Calls that make the process group and select the rank's GPU."""
    selects_device: tuple[str, ...] = ()
    names_device: tuple[str, ...] = ()
    """With `selects_device`: calls whose first argument is a GPU's index."""
    shards_data: tuple[str, ...] = ()
    """Calls that give each rank its own share of a loader."""
    counts: Mapping[str, str] = field(default_factory=dict)
    """Keywords of a set-up call that must equal Slurm's numbers: `nproc` and `nnodes`."""
    hooks: Mapping[str, str] = field(default_factory=dict)
    """A call that registers a function, and the call that runs it."""
    collectives: Mapping[str, Collective] = field(default_factory=dict)
    properties: Mapping[str, Collective] = field(default_factory=dict)
    """Attributes that communicate when they are read."""
    local_rank: str = 'int(os.environ["LOCAL_RANK"])'
    is_first: str = "dist.get_rank() == 0"
    any_rank: str = "dist.all_reduce(flag, op=dist.ReduceOp.MAX)"
    """With `local_rank` and `is_first`: code for fixes. This one makes `flag` true everywhere if it is anywhere."""
    even_batches: str = (
        "Give every rank the same number of batches: one data set with a DistributedSampler, or shards of one length. "
        "Under DDP, `with model.join():` around the loop allows uneven ones."
    )

    @cached_property
    def members(self) -> frozenset[str]:
        devices = (*self.selects_device, *self.names_device)
        calls = (*self.goes_first, *self.hooks, *self.collectives, *self.shards_data)
        return frozenset((*self.values, *self.properties, *calls, *devices))

    @property
    def has_own_terms(self) -> bool:
        return self.is_first != Framework.is_first

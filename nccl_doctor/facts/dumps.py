"""Records of collectives: Flight Recorder dumps, and the status that NCCL's RAS service gives. They are not saved."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from nccl_doctor.facts.evidence import Evidence, SourceLine
from nccl_doctor.facts.hang import RasError
from nccl_doctor.facts.pickling import quick_to_pickle

UNNAMED = "?"
"""Starts the name of a group that the input does not identify: its calls may belong to several."""


@quick_to_pickle
@dataclass(slots=True)
class Entry:
    """One call of one rank."""

    seq: int
    """Its position among the calls of its group; 0 if the source does not number them."""
    op: str | None = None
    elements: int | None = None
    dtype: str | None = None
    at: SourceLine | None = None
    evidence: Evidence | None = None
    timeout_ms: int | None = None
    broke: bool = False
    """It ended in an error, not in a timeout."""
    started: bool | None = None
    """Its GPU has reached it. Only the old NCCL backend knows that, and only with timing on."""


@dataclass
class Dump:
    file: str
    rank: int
    members: dict[str, frozenset[int]] = field(default_factory=dict)
    entries: list[tuple[str, Entry, bool]] = field(default_factory=list)
    """Group, call, and whether it is unfinished; oldest first."""
    nccl_version: str | None = None
    lags: bool = False
    """Its last calls may have ended although they are marked as unfinished."""


@dataclass
class Communicator:
    counts: dict[int, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """For each rank that answered, how many it launched of each collective."""
    missing: set[int] = field(default_factory=set)
    evidence: dict[int, Evidence] = field(default_factory=dict)


@dataclass
class RasStatus:
    file: str
    form: str
    """`json` or `text`. Text lists only what differs, so its counts compare only with other text."""
    communicators: dict[str, Communicator] = field(default_factory=dict)
    """By hash, but the one of all ranks has the name of torch's default group. Ranks are global."""
    taken: str = ""
    errors: list[RasError] = field(default_factory=list)

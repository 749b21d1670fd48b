"""Works out which global rank printed each message, and which rank each exit is."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from nccl_doctor.domain import log_lines as lines
from nccl_doctor.facts.job import Exit
from nccl_doctor.facts.log import Message
from nccl_doctor.model.attempts import LOG_DIR, Segment
from nccl_doctor.model.exits import hosts_of_tasks, read_exits

Value = TypeVar("Value")
Init = tuple[Message, re.Match[str]]
_LAUNCHER_EXCEPTIONS = re.compile(
    r"ChildFailedError|Process(Raised|Exited)Exception|CalledProcessError|SignalException"
)


def sole(values: Iterable[Value | None]) -> Value | None:
    distinct = set(values) - {None}
    return distinct.pop() if len(distinct) == 1 else None


def is_fatal(message: Message) -> bool:
    """An exception that ended a worker: not a launcher's own, and not one that was only logged or survived."""
    if not message.exception or message.aside or message.level == "warning" or message.before_progress:
        return False
    return not (message.after_end or _LAUNCHER_EXCEPTIONS.search(message.exception))


@dataclass
class RankTable:
    world_size: int | None = None
    inits: list[Init] = field(default_factory=list)
    world_inits: dict[int, Init] = field(default_factory=dict)
    """For each global rank, its line from the communicator of all ranks."""
    exits: list[Exit] = field(default_factory=list)
    ranks_by_key: dict[Hashable, set[int]] = field(default_factory=lambda: defaultdict(set))

    def learn(self, rank: int, *keys: Hashable) -> None:
        for key in keys:
            self.ranks_by_key[key].add(rank)

    def lookup(self, *keys: Hashable) -> int | None:
        """The rank of the first key that has only one. Machines may share a name, and containers share pids."""
        for key in keys:
            ranks = self.ranks_by_key.get(key)
            if ranks and len(ranks) == 1:
                return next(iter(ranks))
        return None

    def rank_of(self, message: Message) -> int | None:
        if message.rank is not None:
            return message.rank
        return None if message.pid is None else self.lookup(*_process_keys(message, message.device))


def _process_keys(message: Message, device: int | None) -> tuple[Hashable, ...]:
    """What may identify the process that printed a message, the most telling first."""
    process = (message.host, message.pid)
    return (message.file, message.task, *process), process, (*process, device), (message.file, message.pid)


def identify(segments: Sequence[Segment]) -> RankTable:
    """Fills in the ranks of the segments' messages, and returns what it learned."""
    table = RankTable(inits=[init for segment in segments for init in segment.transcript.find(lines.INIT)])
    exits = [read_exits(segment.transcript) for segment in segments]
    named = [message.rank for segment in segments for message in segment.transcript.messages]
    named += [end.rank for ends in exits for end in ends]
    highest = max((rank for rank in named if rank is not None), default=0)
    _find_world(table, highest)
    stated = (int(found["size"]) for segment in segments for found in segment.transcript.matches(lines.WORLD_SIZE))
    table.world_size = table.world_size or sole(size for size in stated if size > highest)
    for segment, ends in zip(segments, exits, strict=True):
        for end in ends:
            if end.rank is not None and end.pid:
                table.learn(end.rank, (segment.file, end.pid))
    for segment, ends in zip(segments, exits, strict=True):
        _identify_segment(segment, ends, table)
    return table


def _find_world(table: RankTable, highest_rank: int) -> None:
    """Takes the largest communicator for the world, unless its rank numbers repeat or the log names higher ones."""
    size = max((int(init["size"]) for _, init in table.inits), default=0)
    if size <= highest_rank:
        return
    firsts: dict[Hashable, Init] = {}
    for message, init in table.inits:
        if int(init["size"]) == size and int(init["rank"]) < size:
            # A later communicator of the same size may number the ranks in another order.
            owner = (message.file, message.task, message.host, message.pid or init["rank"], init["device"])
            _, first = firsts.setdefault(owner, (message, init))
            if init["id"] and first["id"] == init["id"]:  # The same name and pid, on another machine.
                firsts.setdefault((init["id"], init["rank"]), (message, init))
    world: dict[int, Init] = {}
    for message, init in firsts.values():
        earlier, earlier_init = world.setdefault(int(init["rank"]), (message, init))
        if earlier.pid != message.pid and (not init["id"] or earlier_init["id"] != init["id"]):
            return
    table.world_size, table.world_inits = size, world
    for message, init in firsts.values():
        table.learn(int(init["rank"]), *_process_keys(message, lines.number(init, "device")))


def _identify_segment(segment: Segment, exits: list[Exit], table: RankTable) -> None:
    in_log_dir = LOG_DIR.search(segment.file)
    ranks = [table.rank_of(message) for message in segment.transcript.messages]
    exits = [end if end.rank is not None else replace(end, rank=table.lookup((segment.file, end.pid))) for end in exits]
    offset = _offset(segment.transcript.messages, ranks, exits, table)
    if offset is not None:
        exits = [
            replace(e, rank=e.local_rank + offset) if e.rank is None and e.local_rank is not None else e for e in exits
        ]
    streams: dict[Hashable, set[int | None]] = defaultdict(set)
    for message, rank in zip(segment.transcript.messages, ranks, strict=True):
        streams[message.task, message.local_rank].add(rank)
    stream_ranks = {stream: sole(seen) for stream, seen in streams.items()}
    failed = _sole_failure(segment, ranks, exits)
    # Before torch 2.2 only the rank within the group is printed, and nearly always the group is the world.
    unprefixed = not any(message.rank is not None for message in segment.transcript.messages)
    hosts = {end.rank: end.host for end in exits}
    task_hosts = hosts_of_tasks(segment.transcript)
    for message, rank in zip(segment.transcript.messages, ranks, strict=True):
        local = int(in_log_dir["local"]) if in_log_dir else message.local_rank
        if rank is None and local is not None:
            rank = stream_ranks[message.task, message.local_rank]
            rank = local + offset if rank is None and offset is not None else rank
        if rank is None and message.task is not None and not exits:
            rank = stream_ranks[message.task, None] if local is None and is_fatal(message) else None
        if rank is None and failed and local is None and is_fatal(message):
            rank, local = failed.rank, failed.local_rank
        group = lines.GROUP.regex.match(message.text) if rank is None and unprefixed else None
        if group and not int(group["id"] or 0):
            rank = int(group["rank"])
        if message.host is None and rank is not None:
            message.host = table.world_inits[rank][0].host if rank in table.world_inits else hosts.get(rank)
        message.host = message.host or task_hosts.get(message.task or "")
        message.rank, message.local_rank = rank, local
    _name_last_rank(segment, table)
    table.exits += exits


def _name_last_rank(segment: Segment, table: RankTable) -> None:
    """Gives a lone exception without a rank to the only rank that did not go on to time out."""
    timeouts = [message for message, _ in segment.transcript.find(lines.WORK)]
    if not timeouts or len(timeouts) + 1 < (table.world_size or 0):
        return
    others = set(range(table.world_size or 0)) - {message.rank for message in timeouts}
    if len(others) != 1:
        return
    raised = [m for m in segment.transcript.messages if is_fatal(m) and not m.chained and m.line < timeouts[0].line]
    if len(raised) == 1 and raised[0].rank is None and raised[0].count == 1 and not lines.names_peers(raised[0].text):
        raised[0].rank = others.pop()


def _offset(
    messages: Sequence[Message], ranks: Sequence[int | None], exits: Sequence[Exit], table: RankTable
) -> int | None:
    """The global rank of local rank 0, if the file comes from one launcher."""
    if sum(end.blamed_by_launcher for end in exits) > 1:
        return None
    pairs = [(end.rank, end.local_rank) for end in exits]
    pairs += [(message.rank, message.local_rank) for message in messages if message.local_rank is not None]
    offsets = {rank - local for rank, local in pairs if rank is not None and local is not None}
    if offsets:
        return sole(offsets) if min(offsets) >= 0 else None
    hosts, tasks = {m.host for m in messages} - {None}, {m.task for m in messages} - {None}
    several_hosts = len(hosts) > 1 or len(tasks) > 1
    locals_seen = {local for _, local in pairs}
    return 0 if not several_hosts and (locals_seen | {0}) & (set(ranks) - {None}) else None


def _sole_failure(segment: Segment, ranks: Sequence[int | None], exits: Sequence[Exit]) -> Exit | None:
    """The exit that belongs to an exception without a rank, if there is just one of each."""
    failures = [end for end in exits if (end.code or 0) > 0]
    ranked = zip(segment.transcript.messages, ranks, strict=True)
    raised = [(m, rank) for m, rank in ranked if is_fatal(m) and not m.chained]
    last_step = segment.progress[-1].line if segment.progress else 0
    raised = [(m, rank) for m, rank in raised if m.line > last_step] or raised
    if len(failures) != 1 or len({(m.text, rank) for m, rank in raised}) != 1:
        return None
    # With @record the launcher prints the traceback a second time, after its own first line on the failure.
    reported = failures[0].evidence.line if failures[0].evidence else None
    return failures[0] if sum(m.count for m, _ in raised if m.line < (reported or 0)) <= 1 else None

"""What torch's watchdog and its debug modes say of each rank's collectives."""

import math
import re
from collections.abc import Hashable

from nccl_doctor.domain import log_lines as lines
from nccl_doctor.domain.log_lines import number
from nccl_doctor.domain.operations import WORLD, op_name
from nccl_doctor.facts.dumps import UNNAMED, Entry
from nccl_doctor.facts.log import Message
from nccl_doctor.model.history import History, as_line
from nccl_doctor.model.transcript import Transcript


def _group_name(prefix: re.Match[str], rank: int) -> str:
    """Names the group of a line. Without a GUID, which ranks share, a rank's offset tells some groups apart."""
    offset = rank - int(prefix["rank"])
    if prefix["guid"]:
        return prefix["guid"]
    if prefix["id"] == "0" and offset == 0:
        return WORLD
    return f"{UNNAMED}{prefix['id'] or ''}" + (f"+{offset}" if offset else "")


def read_watchdog(transcript: Transcript, history: History) -> None:
    """Adds the watchdog's timeouts and status lines to the history."""
    works: list[tuple[int, re.Match[str], Entry]] = []
    groups: dict[Hashable, str] = {}
    rows = transcript.with_any(lines.WORK, lines.STATUS, lines.STACK)
    _read_nccl2(transcript, history)
    named_by_prefix = any(message.rank is not None for message, _ in rows)
    latest: dict[int | None, Entry] = {}
    for message, found in rows:
        if lines.STACK in found and message.rank in latest:
            latest[message.rank].at = latest[message.rank].at or as_line(message.user_frame)
        prefix = lines.GROUP.regex.search(message.text)
        if prefix is None or (message.rank is None and named_by_prefix):
            continue
        rank = int(prefix["rank"]) if message.rank is None else message.rank
        work, status = found.get(lines.WORK), found.get(lines.STATUS)
        work = work if work and work["op"] else None
        seq = number(work, "seq") if work else number(status, "seq") if status else None
        if prefix["id"] and seq is not None:
            groups.setdefault((rank, prefix["rank"], seq), _group_name(prefix, rank))
        if work:
            entry = _entry(message, work)
            works.append((rank, prefix, entry))
            latest[rank] = entry
        elif status:
            _note_status(history, _group_name(prefix, rank), rank, status, message)
    # The line of a timeout does not name its group; the status line after it does.
    usual = {name for name in groups.values() if "+" not in name} if groups else history.issued.keys() & {WORLD}
    for rank, prefix, entry in works:
        group = groups.get((rank, prefix["rank"], entry.seq)) or _group_name(prefix, rank)
        if group == UNNAMED and len(usual) == 1 and (groups or history.issued[WORLD].get(rank, entry.seq) >= entry.seq):
            (group,) = usual
        if entry.op in ("send", "recv"):  # These have a numbering of their own.
            group = f"{UNNAMED}{group} send/recv"
        history.record(group, rank, entry, pending=True)
        recorded = history.entries[group][entry.seq].get(rank, entry)  # A call without a name is not listed.
        recorded.at = recorded.at or entry.at
    _read_gloo(transcript, history)


def _read_nccl2(transcript: Transcript, history: History) -> None:
    """Adds the failures that nccl2 reports. Only a dump can say in which call, so the dumps must be there already."""
    fronts = {group: min(entry.seq for entry in calls.values()) for group, calls in history.pending.items() if calls}
    reported: dict[int, Entry] = {}
    for message, work in transcript.find(lines.WORK):
        rank = int(work["member"]) if message.rank is None and work["group"] == WORLD else message.rank
        if work["group"] is None or rank is None or rank in reported:
            continue
        group = history.blocked_in.get(rank, work["group"])
        entry = reported[rank] = history.pending[group].get(rank) or Entry(fronts.get(group, 0))
        entry.evidence, entry.broke = message.evidence, bool(work["error"])
        entry.timeout_ms = entry.timeout_ms or number(work, "waited")
        history.record(group, rank, entry, pending=True)
        history.snapshot = False
    for message, dumped in transcript.find(lines.DUMPED):
        # A rank that has not failed itself dumps when another asks, so it is alive, and every rank has had its say.
        if dumped["asked"] and message.rank is not None:
            history.alive.setdefault(message.rank, message.evidence)
    if reported and history.alive.keys() - history.fully_recorded:
        history.members[UNNAMED] = range(max(*reported, *history.alive) + 1)


def _read_gloo(transcript: Transcript, history: History) -> None:
    """Adds gloo's waits. It has no watchdog: a rank raises an exception in the call, which has no number."""
    for message, found in transcript.with_any(lines.GLOO_WAIT, lines.PEER_LOST):
        wait = found.get(lines.GLOO_WAIT)
        if message.rank is not None and (wait or (message.exception and "gloo" in message.text)):
            timeout = int(wait["timeout"]) if wait else None
            at = as_line(message.user_frame)
            entry = Entry(0, at=at, evidence=message.evidence, timeout_ms=timeout, broke=not wait)
            history.record(UNNAMED, message.rank, entry, pending=True)


def _entry(message: Message, work: re.Match[str]) -> Entry:
    op, elements = op_name(work["op"]), number(work, "count")
    if op == "coalesced" and elements is not None:  # A batch of sends and receives has no size.
        op = "a coalesced collective"
    return Entry(
        seq=number(work, "seq") or 0,
        op=op,
        elements=None if work["op"].endswith("_COALESCED") else elements,  # The line counts the first tensor only.
        evidence=message.evidence,
        timeout_ms=number(work, "timeout"),
        broke="async exception" in message.text,
    )


def _note_status(history: History, group: str, rank: int, status: re.Match[str], message: Message) -> None:
    # Some releases print -1 as an unsigned number, which the pattern does not match.
    issued, done = max(int(status["issued"]), 0), max(int(status["done"]), 0)
    evidence = message.evidence
    history.alive.setdefault(rank, evidence)
    history.reached(group, rank, issued)
    if issued > done or status["seq"]:
        seq = max(number(status, "seq") or 0, done + (issued > done))
        history.record(group, rank, Entry(seq, evidence=evidence), pending=True)


def read_desync_report(transcript: Transcript) -> History:
    """Reads the report of TORCH_NCCL_DESYNC_DEBUG. Every rank that times out prints one; the first is enough."""
    history, seq = History(), None
    for message, _ in transcript.with_any(lines.DESYNC_ABSENT, lines.DESYNC_STEP, lines.DESYNC_STATE):
        for text in message.text.splitlines():
            if absent := lines.DESYNC_ABSENT.regex.search(text):
                for rank in set(lines.rank_list(absent["ranks"])) - history.issued[WORLD].keys():
                    history.reached(WORLD, rank, int(absent["seq"]))
                    history.alive[rank] = message.evidence
            elif step := lines.DESYNC_STEP.regex.search(text):
                seq = int(step["seq"])
            elif seq is not None and (state := lines.DESYNC_STATE.regex.search(text)):
                entry = Entry(seq, op_name(state["op"]), evidence=message.evidence)
                for rank in lines.rank_list(state["ranks"]):
                    if history.last_entries.setdefault(rank, entry) is entry:
                        history.record(WORLD, rank, entry, pending=state["state"] == "started")
                        history.alive.setdefault(rank, message.evidence)
    if history.alive and not history.pending[WORLD]:  # The report is cut off before the ranks' states.
        history.record(WORLD, -1, Entry(min(history.issued[WORLD].values()) + 1), pending=True)
    return history


def read_fingerprints(transcript: Transcript) -> History:
    """Reads the calls that TORCH_DISTRIBUTED_DEBUG=DETAIL compared before it would run them."""
    history, seq = History(), None
    for message, _ in transcript.find(lines.FINGERPRINT):
        for order, call in enumerate(lines.FINGERPRINT.regex.finditer(message.text)):
            if order == 0 and message.rank not in (None, int(call["rank"])):
                return History()  # A subgroup, whose numbers are not global ranks.
            seq = (number(call, "seq") or 0) if seq is None else seq
            shape = [int(size[:12]) for size in re.findall(r"\d+", call["shape"] or "")]
            elements = math.prod(shape) if shape else None
            entry = Entry(seq, op_name(call["op"]), elements, call["type"], evidence=message.evidence)
            history.record(WORLD, int(call["rank"]), entry, pending=False)
            if order == 0:
                recorded = history.entries[WORLD][seq].get(int(call["rank"]), entry)
                recorded.at, recorded.evidence = as_line(message.user_frame), message.evidence
    return history

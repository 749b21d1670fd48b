"""What torch's watchdog and its debug modes say of each rank's collectives."""

from __future__ import annotations

import math
import re
from collections.abc import Hashable

from nccl_doctor.facts.log import Message
from nccl_doctor.model import lines
from nccl_doctor.model.ledger import UNNAMED, WORLD, Ledger, Op, op_name
from nccl_doctor.model.lines import number
from nccl_doctor.model.transcript import Transcript


def _group_name(prefix: re.Match[str], rank: int) -> str:
    """Only the GUID is shared between ranks. Without one, a rank's offset at least tells some groups apart."""
    offset = rank - int(prefix["rank"])
    if prefix["guid"]:
        return prefix["guid"]
    if prefix["id"] == "0" and offset == 0:
        return WORLD
    return f"{UNNAMED}{prefix['id'] or ''}" + (f"+{offset}" if offset else "")


def read_watchdog(said: Transcript, ledger: Ledger) -> None:
    works: list[tuple[int, re.Match[str], Op]] = []
    groups: dict[Hashable, str] = {}
    rows = said.with_any(lines.WORK, lines.STATUS, lines.STACK)
    named_by_prefix = any(message.rank is not None for message, _ in rows)
    latest: dict[int | None, Op] = {}
    for message, found in rows:
        if lines.STACK in found and message.rank in latest:
            latest[message.rank].place = latest[message.rank].place or message.user_frame
        prefix = lines.GROUP.regex.search(message.text)
        if prefix is None or (message.rank is None and named_by_prefix):
            continue
        rank = int(prefix["rank"]) if message.rank is None else message.rank
        work, status = found.get(lines.WORK), found.get(lines.STATUS)
        seq = number(work, "seq") if work else number(status, "seq") if status else None
        if prefix["id"] and seq is not None:
            groups.setdefault((rank, prefix["rank"], seq), _group_name(prefix, rank))
        if work:
            op = _op(message, work)
            works.append((rank, prefix, op))
            latest[rank] = op
        elif status:
            _note_status(ledger, _group_name(prefix, rank), rank, status, message)
    # The line of a timeout does not name its group; the status line after it does.
    usual = {name for name in groups.values() if "+" not in name} | {
        name for name in ledger.issued if name == WORLD and not groups
    }
    for rank, prefix, op in works:
        group = groups.get((rank, prefix["rank"], op.seq)) or _group_name(prefix, rank)
        if group == UNNAMED and len(usual) == 1 and (groups or ledger.issued[WORLD].get(rank, op.seq) >= op.seq):
            (group,) = usual
        if op.name in ("send", "recv"):  # These have a numbering of their own.
            group = f"{UNNAMED}{group} send/recv"
        ledger.record(group, rank, op, pending=True)
        recorded = ledger.ops[group][op.seq][rank]
        recorded.place = recorded.place or op.place
    _read_gloo(said, ledger)


def _read_gloo(said: Transcript, ledger: Ledger) -> None:
    """gloo has no watchdog: a rank raises an exception in the call, which has no number."""
    for message, found in said.with_any(lines.GLOO_WAIT, lines.PEER_LOST):
        wait = found.get(lines.GLOO_WAIT)
        if message.rank is not None and (wait or (message.exception and "gloo" in message.text)):
            timeout = int(wait["timeout"]) if wait else None
            op = Op(0, place=message.user_frame, evidence=message.evidence, timeout_ms=timeout, broke=not wait)
            ledger.record(UNNAMED, message.rank, op, pending=True)


def _op(message: Message, work: re.Match[str]) -> Op:
    return Op(
        seq=number(work, "seq") or 0,
        name=op_name(work["op"]),
        elements=number(work, "count"),
        evidence=message.evidence,
        timeout_ms=number(work, "timeout"),
        broke="async exception" in message.text,
    )


def _note_status(ledger: Ledger, group: str, rank: int, status: re.Match[str], message: Message) -> None:
    # Some releases print -1 as an unsigned number, which the pattern does not match.
    issued, done = max(int(status["issued"]), 0), max(int(status["done"]), 0)
    ledger.alive.setdefault(rank, message.evidence)
    ledger.reached(group, rank, issued)
    if issued > done or status["seq"]:
        seq = max(number(status, "seq") or 0, done + (issued > done))
        ledger.record(group, rank, Op(seq, evidence=message.evidence), pending=True)


def read_desync_report(said: Transcript) -> Ledger:
    """TORCH_NCCL_DESYNC_DEBUG. Every rank that times out prints one; the first is enough."""
    ledger, seq = Ledger(), None
    for message, _ in said.with_any(lines.DESYNC_ABSENT, lines.DESYNC_STEP, lines.DESYNC_STATE):
        for text in message.text.splitlines():
            if absent := lines.DESYNC_ABSENT.regex.search(text):
                for rank in set(lines.rank_list(absent["ranks"])) - ledger.issued[WORLD].keys():
                    ledger.reached(WORLD, rank, int(absent["seq"]))
                    ledger.alive[rank] = message.evidence
            elif step := lines.DESYNC_STEP.regex.search(text):
                seq = int(step["seq"])
            elif seq is not None and (state := lines.DESYNC_STATE.regex.search(text)):
                op = Op(seq, op_name(state["op"]), evidence=message.evidence)
                for rank in lines.rank_list(state["ranks"]):
                    if ledger.last_ops.setdefault(rank, op) is op:
                        ledger.record(WORLD, rank, op, pending=state["state"] == "started")
                        ledger.alive.setdefault(rank, message.evidence)
    if ledger.alive and not ledger.pending[WORLD]:  # The report is cut off before the ranks' states.
        ledger.record(WORLD, -1, Op(min(ledger.issued[WORLD].values()) + 1), pending=True)
    return ledger


def read_fingerprints(said: Transcript) -> Ledger:
    """TORCH_DISTRIBUTED_DEBUG=DETAIL compares the ranks' calls before it runs them."""
    ledger, seq = Ledger(), None
    for message, _ in said.find(lines.FINGERPRINT):
        for order, call in enumerate(lines.FINGERPRINT.regex.finditer(message.text)):
            if order == 0 and message.rank not in (None, int(call["rank"])):
                return Ledger()  # A subgroup, whose numbers are not global ranks.
            seq = (number(call, "seq") or 0) if seq is None else seq
            shape = [int(size[:12]) for size in re.findall(r"\d+", call["shape"] or "")]
            op = Op(
                seq, op_name(call["op"]), math.prod(shape) if shape else None, call["type"], evidence=message.evidence
            )
            ledger.record(WORLD, int(call["rank"]), op, pending=False)
            if order == 0:
                recorded = ledger.ops[WORLD][seq][int(call["rank"])]
                recorded.place, recorded.evidence = message.user_frame, message.evidence
    return ledger

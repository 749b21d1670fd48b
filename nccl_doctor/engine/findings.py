"""Words the matches of a rule as one finding."""

from __future__ import annotations

import re
import typing
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from nccl_doctor.engine.expression import evaluate
from nccl_doctor.engine.fields import derived_fields, read_field
from nccl_doctor.engine.functions import as_list, rank_numbers
from nccl_doctor.engine.match import Match
from nccl_doctor.engine.template import UNKNOWN, fill, fill_command
from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.diagnosis import Confidence, Finding, Fix, Role
from nccl_doctor.facts.evidence import Evidence

_NUMBER = re.compile(r"0x[0-9a-f]+|[0-9]+")
ROLES: tuple[Role, ...] = typing.get_args(Role)
CONFIDENCES: tuple[Confidence, ...] = typing.get_args(Confidence)
MAX_EVIDENCE = 8
MAX_SENTENCES = 3


@dataclass(slots=True)
class Draft:
    """A finding, with what its rule says about its relation to others."""

    finding: Finding
    symptom_class: str | None = None
    explains: frozenset[str] = frozenset()
    if_stopped_earlier: str | None = None
    relevant: bool = False
    """It comes from another source than the log, and is tied to the job's failure."""


def gist(text: str) -> str:
    """Lines that differ only in their numbers say the same."""
    return _NUMBER.sub("0", text)


def draft_findings(matches: Iterable[Match], facts: Facts) -> list[Draft]:
    groups: dict[tuple[Any, ...], list[Match]] = defaultdict(list)
    for match in matches:
        if match.case.role == "silent":
            continue
        faulty_line = next(evidence_of(match), Evidence()) if match.case.source == "script" else Evidence()
        if not (faulty_line.file and _is_waived(match.rule.id, faulty_line, facts)):
            groups[match.rule.id, id(match.job), match.case.source, faulty_line.file, faulty_line.line].append(match)
    return [_draft(group) for group in groups.values()]


def _is_waived(rule_id: str, line: Evidence, facts: Facts) -> bool:
    return any(
        waiver.file == line.file and waiver.line in (None, line.line) and (not waiver.ids or rule_id in waiver.ids)
        for script in facts.scripts
        for waiver in script.ignores
    )


def evidence_of(match: Match) -> Iterator[Evidence]:
    if match.hit:
        yield match.hit.evidence
    for item in match.case.evidence:
        if isinstance(item, str):
            yield from _lines(evaluate(item, match.scope))
            continue
        parts = {key: fill(template, match.scope) for key, template in item.items()}
        line = int(parts["line"]) if re.fullmatch(r"[0-9]{1,15}", parts.get("line", "")) else None
        if parts["text"] != UNKNOWN:
            yield Evidence(parts.get("file", ""), line, parts["text"], parts.get("note") or None)


def _lines(value: Any) -> Iterator[Evidence]:
    for item in as_list(value):
        if isinstance(item, Evidence):
            yield item
        elif isinstance(item, list | tuple):
            yield from _lines(item)
        elif hasattr(item, "evidence") or "evidence" in derived_fields(type(item)):
            yield from _lines(read_field(item, "evidence"))


def _gravity(match: Match) -> tuple[int, int]:
    return ROLES.index(match.case.role), CONFIDENCES.index(match.case.confidence)


def _values(matches: Sequence[Match], key: str) -> list[Any]:
    expressions = ((getattr(match.case, key), match.scope) for match in matches)
    return [value for text, scope in expressions if text for value in as_list(evaluate(text, scope))]


def _draft(group: list[Match]) -> Draft:
    order = {id(case): position for position, case in enumerate(group[0].rule.cases)}
    group.sort(key=lambda match: (_gravity(match), order[id(match.case)]))
    best = group[0]
    rule, case, job = best.rule, best.case, best.job
    alike = [match for match in group if match.case.role == case.role]
    gravest = [match for match in alike if match.case.confidence == case.confidence]
    message, worded = _message([best] if best.hit else [match for match in alike if not match.hit])
    ranks, hosts = _blame(gravest)
    victims = [match.hit.message.rank for match in alike if match.hit and not match.case.affected]
    evidence = _choose_evidence(alike)
    times = [match.hit.message.time for match in gravest if match.hit] or [line.time for line in evidence]
    finding = Finding(
        id=rule.id,
        role=ROLES[_gravity(best)[0]],
        confidence=case.confidence,
        title=fill(case.title, best.scope) if case.title else rule.title,
        message=message,
        why=fill(case.why or rule.why, best.scope),
        ranks=ranks,
        hosts=hosts,
        affected_ranks=rank_numbers(victims + _values(alike, "affected")),
        count=sum(match.hit.message.count for match in alike if match.hit) or len(alike),
        job=job.name if job else None,
        attempt=job.attempt if job else 0,
        evidence=evidence,
        fixes=_fixes(worded),
        part=case.part,
        refs=rule.refs_for(case.part),
        stage=case.stage or rule.stage,
        action="none" if case.role == "noise" else case.action or rule.action,
        source=case.source,
        time=min(as_list(times), default=None) if case.timed else None,
    )
    explains = frozenset(name for match in alike for name in match.case.explains)
    moot = case.if_stopped_earlier and fill(case.if_stopped_earlier, best.scope)
    return Draft(finding, rule.symptom_class, explains, moot)


def _message(matches: Sequence[Match]) -> tuple[str, list[Match]]:
    """Different subjects (two misspelt variables, say) each get a sentence; returns the matches that did."""
    sentences: dict[str, Match] = {}
    for match in matches:
        sentences.setdefault(fill(match.case.message, match.scope).strip(), match)
    more = len(sentences) - MAX_SENTENCES
    text = " ".join(list(sentences)[:MAX_SENTENCES]) + (f" And {more:,} more like this." if more > 0 else "")
    return text, list(sentences.values())[:MAX_SENTENCES]


def _blame(matches: Sequence[Match]) -> tuple[tuple[int, ...], tuple[str, ...]]:
    job = matches[0].job
    ranks = rank_numbers(_values(matches, "blame"))
    if job and job.world_size and len(ranks) >= job.world_size:
        ranks = ()
    hosts = _values(matches, "hosts")
    if job and ranks and not any(match.case.hosts for match in matches):
        blamed = set(ranks)
        hosts = [process.host for process in job.processes if process.rank in blamed]
    return ranks, tuple(sorted({host for host in hosts if host and isinstance(host, str)}))


def _choose_evidence(matches: Sequence[Match]) -> tuple[Evidence, ...]:
    """The best match's lines, then lines that read differently, then a few more of the same."""
    chosen = {(line.file, line.line, line.text): line for line in evidence_of(matches[0])}
    seen = {gist(line.text) for line in chosen.values()}
    texts = {line.text for line in chosen.values()}
    repeats = []
    for line in chain.from_iterable(map(evidence_of, matches[1:50])):
        if gist(line.text) not in seen:
            seen.add(gist(line.text))
            chosen[line.file, line.line, line.text] = line
        elif line.text not in texts:
            repeats.append(line)
        texts.add(line.text)
    return (*chosen.values(), *repeats[:3])[:MAX_EVIDENCE]


def _fixes(matches: Sequence[Match]) -> tuple[Fix, ...]:
    """Each subject's first fix comes before anyone's second."""
    ordered = []
    for match in matches:
        scope = match.scope
        templates = match.rule.fix if match.case.fix is None else match.case.fix
        for position, fix in enumerate(fix for fix in templates if fix.when is None or evaluate(fix.when, scope)):
            command = fix.command and fill_command(fix.command, scope)
            cost, code = fix.cost and fill(fix.cost, scope), fix.code and fill(fix.code, scope)
            ordered.append((position, Fix(fill(fix.text, scope), command or None, cost or None, code or None)))
    return tuple(dict.fromkeys(fix for _, fix in sorted(ordered, key=lambda pair: pair[0])))

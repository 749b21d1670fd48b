"""Turns the matches of a rule into one finding, with its text, blame, evidence and fixes."""

import re
import typing
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from nccl_doctor.engine.blame import blame
from nccl_doctor.engine.expression import evaluate
from nccl_doctor.engine.fields import derived_fields, read_field
from nccl_doctor.engine.functions import as_list, rank_numbers
from nccl_doctor.engine.load import SHIPPED
from nccl_doctor.engine.match import Match, values
from nccl_doctor.engine.rule import Case, Text
from nccl_doctor.engine.template import PLACEHOLDER, UNKNOWN, fill, fill_command
from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.diagnosis import Confidence, Finding, Fix, Role
from nccl_doctor.facts.evidence import Evidence
from nccl_doctor.facts.log import Message
from nccl_doctor.model.stack import suited_fixes

_NUMBER = re.compile(r"0x[0-9a-f]+|[0-9]+")
_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)\.(?=\s|_)")
ROLES: tuple[Role, ...] = typing.get_args(Role)
CONFIDENCES: tuple[Confidence, ...] = typing.get_args(Confidence)
FAILURES = ("cause", "symptom")
MAX_EVIDENCE = 8
MAX_SENTENCES = 3
_NO_LINE = Evidence()
Place = tuple[str, int | None]


@dataclass(slots=True, eq=False)
class Draft:
    """A finding whose role is not final, with what its rule says about its relation to others."""

    finding: Finding
    effects: frozenset[str] = frozenset()
    follows: frozenset[str] = frozenset()
    explains: frozenset[str] = frozenset()
    symptom_class: str | None = None
    if_explained: str | None = None
    if_stopped_earlier: str | None = None
    incidental: bool = False
    """Each process that printed it went on afterwards, or had already failed."""
    is_native: bool = False
    """It does not rest on Python exceptions alone, which the job may have caught and printed."""
    confirmed: bool = False
    """It comes from a script or a scan, and the job's failure bears it out."""
    host_fault: bool = False
    """A faulty host can cause it."""
    earlier_run: bool = False
    """It is about a run that a later one in the same file has replaced."""
    from_pack: bool = False

    @property
    def observed(self) -> bool:
        """It comes from a job that ran."""
        return self.finding.source in ("log", "probe", "watch")

    @property
    def is_prediction(self) -> bool:
        return not (self.observed or self.confirmed)

    def change(self, **fields: Any) -> None:
        self.finding = replace(self.finding, **fields)

    def lower(self, reason: str) -> None:
        """Makes a risk of a failure that did not stop the job in the end, and noise of its fallout."""
        finding = self.finding
        if finding.role in FAILURES:
            action = "none" if finding.action == "retry" else finding.action
            self.change(role="risk", message=f"{finding.message.removesuffix('.')}. {reason}", action=action)
            self.effects = self.follows = self.explains = frozenset()
        elif finding.role == "fallout":
            self.change(role="noise", action="none")


def without_numbers(text: str) -> str:
    """Returns the text without its numbers, so that the same line from different ranks compares equal."""
    return _NUMBER.sub("0", text)


def draft_findings(matches: Iterable[Match], facts: Facts) -> list[Draft]:
    """Returns a finding for each rule, attempt and source, and for each faulty line of a script."""
    groups: dict[tuple[Any, ...], list[Match]] = defaultdict(list)
    for match in matches:
        if match.case.role == "silent":
            continue
        source = match.source
        faulty_line = next(evidence_of(match), _NO_LINE) if source == "script" else _NO_LINE
        if not (faulty_line.file and _is_waived(match.rule.id, faulty_line, facts)):
            job = match.job and (match.job.name, match.job.attempt, match.job.earlier_run)
            groups[match.rule.id, job, source, faulty_line.file, faulty_line.line].append(match)
    outlived: dict[Place, Message] = {}
    for attempt in facts.jobs:
        # A watch that saw ranks left waiting knows better than a line that says that training is over.
        got_to_end = not any(hang.fatal for hang in attempt.watched)
        # While every rank lives, an exception that names no rank was some helper's, such as Ray's controller.
        all_live = bool(attempt.watched) and not attempt.exits and all(watch.all_ranks_live for watch in facts.watches)
        passed = (
            m
            for m in attempt.messages
            if m.before_progress or (m.after_end and got_to_end) or (all_live and m.exception and m.rank is None)
        )
        outlived.update(((message.file, message.line), message) for message in passed)
    return [_draft_fatal_first(group, outlived) for group in groups.values()]


def _draft_fatal_first(group: list[Match], outlived: Mapping[Place, Message]) -> Draft:
    """Drafts a rule's finding without the errors that the job outlived. If there is nothing else, those are a risk."""
    current, past = [], []
    for match in group:
        is_failure = match.case.role in FAILURES and match.source == "log"
        places = _places(match) if is_failure and outlived else []
        if places and all(place in outlived for place in places):
            past.append(match)
        else:
            current.append(match)
    if not past or any(match.case.role != "noise" for match in current):
        return _draft(current)
    draft = _draft(past)
    if all(outlived[place].after_end for match in past for place in _places(match)):
        draft.lower("This came after the job had finished its work.")
    else:
        draft.lower("The job went on after this.")
    return draft


def _places(match: Match) -> list[Place]:
    """Returns the file and line of the matched message, or else of each line that the match cites."""
    if match.hit:
        return [(match.hit.message.file, match.hit.message.line)]
    return [(line.file, line.line) for line in evidence_of(match)]


def _is_waived(rule_id: str, line: Evidence, facts: Facts) -> bool:
    return any(
        waiver.file == line.file and waiver.line in (None, line.line) and (not waiver.ids or rule_id in waiver.ids)
        for script in facts.scripts
        for waiver in script.ignores
    )


def evidence_of(match: Match) -> Iterator[Evidence]:
    if match.hit:
        yield match.hit.evidence
    pasted: tuple[Evidence, ...] = ()
    if match.source == "machine":
        from nccl_doctor.model.pasted_machine import cited_lines

        pasted = cited_lines(match.scope.values())
    for item in match.case.evidence:
        if isinstance(item, str):
            yield from _lines(evaluate(item, match.scope))
            continue
        if pasted:  # Such an item says what a scan read, and where.
            continue
        parts = {key: fill(template, match.scope) for key, template in item.items()}
        line = int(parts["line"]) if re.fullmatch(r"[0-9]{1,15}", parts.get("line", "")) else None
        if parts["text"] != UNKNOWN:
            yield Evidence(parts.get("file", ""), line, parts["text"], parts.get("note") or None)
    yield from pasted


def _lines(value: Any) -> Iterator[Evidence]:
    for item in as_list(value):
        if isinstance(item, Evidence):
            yield item
        elif isinstance(item, list | tuple):
            yield from _lines(item)
        elif hasattr(item, "evidence") or "evidence" in derived_fields(item.__class__):
            yield from _lines(read_field(item, "evidence"))


def _severity(match: Match) -> tuple[int, int]:
    return ROLES.index(match.case.role), CONFIDENCES.index(match.case.confidence)


def _draft(group: list[Match]) -> Draft:
    order = {case.place: position for position, case in enumerate(group[0].rule.cases)}
    group.sort(key=lambda match: (_severity(match), order[match.case.place]))
    best = group[0]
    rule, case, job = best.rule, best.case, best.job
    alike = [match for match in group if match.case.role == case.role]
    surest = [match for match in alike if match.case.confidence == case.confidence]
    subjects = [best] if best.hit else [match for match in alike if not match.hit]
    message, shown = _message(subjects, lambda case: case.message)
    action = "none" if case.role == "noise" else case.action or rule.action
    host_fault = action != "fix-code" if rule.host_fault is None else rule.host_fault
    ranks, hosts = blame(surest, host_fault)
    messages = [match.hit.message for match in alike if match.hit]
    victims = [match.hit.message.rank for match in alike if match.hit and not match.case.affected]
    evidence = _choose_evidence(alike)
    times = [match.hit.message.time for match in surest if match.hit] or [line.time for line in evidence]
    finding = Finding(
        id=rule.id,
        role=ROLES[_severity(best)[0]],
        confidence=case.confidence,
        title=fill(case.title, best.scope) if case.title else rule.title,
        message=message,
        why=fill(case.why or rule.why, best.scope),
        ranks=ranks,
        hosts=hosts,
        affected_ranks=rank_numbers(victims + values(alike, "affected")),
        count=sum(message.count for message in messages) or len(alike),
        job=job.name if job else None,
        attempt=job.attempt if job else 0,
        evidence=evidence,
        fixes=suited_fixes(_fixes(shown), job.stack) if job else _fixes(shown),
        part=case.part,
        refs=rule.refs_for(case.part),
        stage=case.stage or rule.stage,
        action=action,
        source=best.source,
        time=min(as_list(times), default=None) if case.timed else None,
    )
    effects = {effect for match in alike for effect in match.case.effects}
    only_messages = len(messages) == len(alike)
    if only_messages and all(message.survived for message in messages):
        effects.discard("ends-process")
    return Draft(
        finding,
        effects=frozenset(effects),
        follows=frozenset(case.follows),
        explains=frozenset(name for match in alike for name in match.case.explains),
        symptom_class=rule.symptom_class,
        if_explained=_message(shown, _message_if_explained)[0],
        if_stopped_earlier=fill(case.if_stopped_earlier, best.scope) if case.if_stopped_earlier else None,
        incidental=only_messages and case.timed and all(m.survived or m.after_failure for m in messages),
        is_native=any(not message.exception for message in messages),
        host_fault=host_fault,
        earlier_run=bool(job and job.earlier_run),
        from_pack=not rule.files[0].startswith(str(SHIPPED)),
    )


def _message_if_explained(case: Case) -> Text:
    """Returns the template for fallout. A message's first sentence says what was seen, and the rest guesses why."""
    return case.if_explained or _first_sentence(case.message)


def _first_sentence(text: Text) -> Text:
    if isinstance(text, list):
        return _first_sentence(text[0]) if text else ""
    if isinstance(text, dict):
        return {**text, "text": _first_sentence(text["text"]), "else": _first_sentence(text["else"])}
    without_values = PLACEHOLDER.sub(lambda found: "_" * len(found[0]), text)
    end = _SENTENCE_END.search(without_values)
    return text[: end.end()] if end else text


def _message(matches: Sequence[Match], template: Callable[[Case], Text]) -> tuple[str, list[Match]]:
    """Returns a sentence for each different subject (two misspelt variables, say), and the matches that got one."""
    sentences: dict[str, Match] = {}
    for match in matches:
        sentences.setdefault(fill(template(match.case), match.scope).strip(), match)
    more = len(sentences) - MAX_SENTENCES
    text = " ".join(list(sentences)[:MAX_SENTENCES]) + (f" And {more:,} more like this." if more > 0 else "")
    return text, list(sentences.values())[:MAX_SENTENCES]


def _choose_evidence(matches: Sequence[Match]) -> tuple[Evidence, ...]:
    """Picks the best match's lines, then lines that read differently, then a few more of the same."""
    chosen = {(line.file, line.line, line.text): line for line in evidence_of(matches[0])}
    seen = {without_numbers(line.text) for line in chosen.values()}
    texts = {line.text for line in chosen.values()}
    repeats = []
    for line in chain.from_iterable(map(evidence_of, matches[1:50])):
        if without_numbers(line.text) not in seen:
            seen.add(without_numbers(line.text))
            chosen[line.file, line.line, line.text] = line
        elif line.text not in texts:
            repeats.append(line)
        texts.add(line.text)
    return (*chosen.values(), *repeats[:3])[:MAX_EVIDENCE]


def _fixes(matches: Sequence[Match]) -> tuple[Fix, ...]:
    """Fills in the fixes. Each subject's first fix comes before anyone's second."""
    ordered = []
    for match in matches:
        scope = match.scope
        templates = match.rule.fix if match.case.fix is None else match.case.fix
        for position, fix in enumerate(fix for fix in templates if fix.when is None or evaluate(fix.when, scope)):
            command = fix.command and fill_command(fix.command, scope)
            cost, code = fix.cost and fill(fix.cost, scope), fix.code and fill(fix.code, scope)
            ordered.append((position, Fix(fill(fix.text, scope), command or None, cost or None, code or None)))
    return tuple(dict.fromkeys(fix for _, fix in sorted(ordered, key=lambda pair: pair[0])))

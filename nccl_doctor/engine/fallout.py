"""Decides which findings explain which, and puts them in order.

A finding explains another if one of its effects is among those that the other follows, or if it names the other in
`explains`, and the order of events does not speak against it.
"""

import math
import typing
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from nccl_doctor.engine.findings import CONFIDENCES, FAILURES, MAX_EVIDENCE, ROLES, Draft
from nccl_doctor.facts.diagnosis import Finding, Stage
from nccl_doctor.facts.log import LONG_LIFE_LINES

STAGES: tuple[Stage, ...] = typing.get_args(Stage)
CLOCK_SLACK_SECONDS = 5
# When several sources see one cause, the text of the first is shown: it is the likeliest to name the line to change.
_SOURCE_ORDER = ("watch", "script", "probe", "log", "machine")


def precedence(draft: Draft) -> tuple[Any, ...]:
    """Returns the sort key of a finding in the report."""
    finding = draft.finding
    return (
        ROLES.index(finding.role),
        draft.earlier_run,
        draft.is_prediction,
        CONFIDENCES.index(finding.confidence),
        STAGES.index(finding.stage),
        finding.attempt,
        math.inf if finding.time is None else finding.time,
        [(line.file, line.line or 0) for line in finding.evidence[:1]],
        not draft.from_pack,  # A site's own rule for a line knows more than ours.
        finding.id,
    )


def settle(drafts: Sequence[Draft]) -> list[Draft]:
    """Gives the findings of one attempt of one job, and those of the other sources, their final roles and texts."""
    drafts = sorted(_merge_sources(drafts), key=precedence)
    _promote_risks(drafts)
    drafts.sort(key=precedence)
    job_failed = any(draft.observed and draft.finding.role in FAILURES for draft in drafts)
    for consequence, root in _roots(drafts).items():
        _make_fallout(consequence, root)
    stopped_early = any(
        draft.observed and draft.finding.role == "cause" and STAGES.index(draft.finding.stage) < STAGES.index("run")
        for draft in drafts
    )
    for draft in drafts:
        if job_failed and draft.is_prediction and draft.finding.source == "script" and draft.finding.role == "cause":
            draft.change(role="risk")
        if stopped_early and draft.finding.role == "risk" and draft.if_stopped_earlier:
            draft.change(role="noise", message=draft.if_stopped_earlier, action="none")
    return drafts


def _make_fallout(consequence: Draft, root: Draft) -> None:
    finding = consequence.finding
    # A script or a scan shows the mistake, and the log shows which rank it struck.
    if not root.observed and finding.role == "cause" and not root.finding.ranks:
        root.change(ranks=finding.ranks)
        if consequence.observed:
            root.change(evidence=(*root.finding.evidence, *finding.evidence[:1]))
    root.confirmed = True
    consequence.change(
        role="fallout",
        explained_by=root.finding.id,
        ranks=(),
        hosts=(),
        message=consequence.if_explained or finding.message,
        # A symptom's advice is about finding the cause, which has been found.
        fixes=() if finding.role == "symptom" else finding.fixes,
    )


def _merge_sources(drafts: Sequence[Draft]) -> list[Draft]:
    """Joins the findings of one rule that come from different sources."""
    merged: list[Draft] = []
    leads: dict[str, Draft] = {}
    seen: set[tuple[str, str]] = set()
    for draft in sorted(drafts, key=lambda d: (_SOURCE_ORDER.index(d.finding.source), precedence(d))):
        rule, source = draft.finding.id, draft.finding.source
        if leads.setdefault(rule, draft) is draft or (rule, source) in seen:
            merged.append(draft)
        else:
            _absorb(leads[rule], draft)
        seen.add((rule, source))
    return merged


def _absorb(lead: Draft, other: Draft) -> None:
    first, second = lead.finding, other.finding
    most_severe = min(first, second, key=lambda f: (ROLES.index(f.role), CONFIDENCES.index(f.confidence)))
    lead.confirmed |= any(draft.observed and draft.finding.role in FAILURES for draft in (lead, other))
    # A script's line is worth leading with even if, alone, it was only a risk.
    if first.role != most_severe.role and not (first.source == "script" and first.role == "risk"):
        first, second = second, first
        lead.explains, lead.effects, lead.follows = other.explains, other.effects, other.follows
        lead.if_explained, lead.if_stopped_earlier = other.if_explained, other.if_stopped_earlier
    lead.explains |= other.explains
    lead.effects |= other.effects
    logged = second if second.source == "log" else first
    lead.finding = replace(
        first,
        role=most_severe.role,
        confidence=most_severe.confidence,
        ranks=first.ranks or second.ranks,
        hosts=first.hosts or second.hosts,
        affected_ranks=first.affected_ranks or second.affected_ranks,
        evidence=(*first.evidence[: MAX_EVIDENCE - 2], *second.evidence)[:MAX_EVIDENCE],
        job=logged.job,
        attempt=logged.attempt,
        time=logged.time,
    )


def _explains(earlier: Draft, later: Draft) -> bool:
    """Tells whether the second finding can be a consequence of the first."""
    first, second = earlier.finding, later.finding
    if first.id == second.id or _is_out_of_order(earlier, later):
        return False
    is_named = second.id in earlier.explains or later.symptom_class in earlier.explains
    if is_named or _leads_to(earlier, later) or _hung_until(earlier, later):
        # A mistake in a script or a setting is not undone by what a log shows.
        return later.observed or second.source == first.source != "script"
    return first.role == "cause" and second.role == "symptom" and not earlier.is_prediction


def _leads_to(earlier: Draft, later: Draft) -> bool:
    shared = earlier.effects & later.follows
    # Anything can end a process. Only a cause that was seen to do so accounts for more than symptoms.
    if later.finding.role != "symptom" and (earlier.is_prediction or earlier.finding.role != "cause"):
        shared -= {"ends-process"}
    return bool(shared) or ("ends-process" in later.follows and _failed_first(earlier, later))


def _failed_first(earlier: Draft, later: Draft) -> bool:
    """Tells whether one file shows a cause, and only then the second finding.

    Whatever else a cause does, its processes end sooner or later, and their peers notice.
    """
    first, second = earlier.finding, later.finding
    if first.role != "cause" or first.source != "log" or earlier.incidental or not _in_one_file(first, second):
        return False
    is_weaker_guess = first.confidence == "possible" and second.confidence != "possible"
    return not is_weaker_guess and (first.evidence[0].line or 0) < (second.evidence[0].line or 0)


def _hung_until(earlier: Draft, stop: Draft) -> bool:
    """Tells whether a job failed, said little more, and was only then stopped from outside.

    An error in NCCL or the driver often ends no process, and the job then hangs until its time limit.
    """
    if not (earlier.is_native and "hangs-until-killed" in stop.follows - earlier.follows):
        return False
    if not _failed_first(earlier, stop):
        return False
    notice = stop.finding.evidence[0]
    before = (line.line or 0 for line in earlier.finding.evidence if line.file == notice.file)
    return (notice.line or 0) - max(before) <= LONG_LIFE_LINES


def _in_one_file(first: Finding, second: Finding) -> bool:
    return bool(first.evidence and second.evidence) and first.evidence[0].file == second.evidence[0].file


def _is_out_of_order(earlier: Draft, later: Draft) -> bool:
    """Tells whether the supposed consequence provably came first."""
    first, second = earlier.finding, later.finding
    # Clocks of different files may be in different zones, so only one file proves anything.
    if not _in_one_file(first, second):
        return False
    if first.time is not None and second.time is not None and second.time + CLOCK_SLACK_SECONDS < first.time:
        return True
    if _hung_until(later, earlier):
        return True
    # Ranks buffer their output, so the order of lines counts only against an error that was no first failure anyway.
    return earlier.incidental and (second.evidence[0].line or 0) < (first.evidence[0].line or 0)


def _roots(drafts: Sequence[Draft]) -> dict[Draft, Draft]:
    """Maps each explained finding to the finding at the root of its chain. `drafts` are in order of precedence."""
    failures = [draft for draft in drafts if draft.finding.role in FAILURES]
    parents: dict[Draft, Draft] = {}

    def root(draft: Draft) -> Draft:
        while draft in parents:
            draft = parents[draft]
        return draft

    # From the bottom up, so that of two findings that explain each other the better stays.
    for draft in reversed(drafts):
        if draft.finding.role == "noise":
            continue
        for other in failures:
            outranked = other.finding.role == "symptom" and draft.finding.role == "cause"
            if root(other) is not draft and not outranked and _explains(other, draft):
                parents[draft] = other
                break
    return {draft: root(draft) for draft in parents}


def _promote_risks(drafts: Sequence[Draft]) -> None:
    """Makes a cause of each risk that explains a failure which nothing else explains."""
    for risk in [draft for draft in drafts if draft.finding.role == "risk" and (draft.effects or draft.explains)]:
        explained = _roots(drafts)
        failures = (draft for draft in drafts if draft.observed and draft.finding.role in FAILURES)
        if any(failure not in explained and _explains(risk, failure) for failure in failures):
            risk.change(role="cause", confidence="possible" if risk.finding.confidence == "possible" else "likely")
            risk.confirmed = True

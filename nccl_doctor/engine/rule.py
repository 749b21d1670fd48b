"""A rule, once it has been checked: plain data."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from nccl_doctor.facts.diagnosis import Action, Confidence, Role, Source, Stage

SYMPTOM_CLASSES = ("timeout", "lost-peer", "launcher-summary", "opaque-error")


@dataclass(slots=True)
class Wording:
    pattern: str
    literals: tuple[str, ...] = ()
    """Lower-case texts, of which every match holds at least one. Without any, it matches every exception."""
    groups: tuple[str, ...] = ()
    kind: str | None = None
    """The kind of a wording, or the name of a clue."""
    place: str = ""


@dataclass(slots=True)
class FixTemplate:
    text: str
    command: str | None = None
    cost: str | None = None
    code: str | None = None
    when: str | None = None


@dataclass(slots=True)
class Case:
    role: Role | Literal["silent"]
    source: Source
    place: str
    per_message: bool = False
    for_each: str | None = None
    when: str | None = None
    confidence: Confidence = "likely"
    message: str = ""
    blame: str | None = None
    hosts: str | None = None
    affected: str | None = None
    evidence: tuple[str | dict[str, str], ...] = ()
    explains: tuple[str, ...] = ()
    effects: tuple[str, ...] = ()
    follows: tuple[str, ...] = ()
    """The effects that can lead to this finding."""
    if_explained: str | None = None
    if_stopped_earlier: str | None = None
    timed: bool = True
    title: str | None = None
    why: str | None = None
    fix: tuple[FixTemplate, ...] | None = None
    stage: Stage | None = None
    action: Action | None = None


@dataclass(slots=True)
class Rule:
    id: str
    title: str
    files: tuple[str, ...]
    """The rule's own file, then those that extend it."""
    stage: Stage = "run"
    action: Action = "fix-setup"
    symptom_class: str | None = None
    fallback: bool = False
    log: tuple[Wording, ...] = ()
    clues: tuple[Wording, ...] = ()
    cases: tuple[Case, ...] = ()
    why: str = ""
    fix: tuple[FixTemplate, ...] = ()
    refs: tuple[str, ...] = ()


@dataclass(slots=True)
class RuleSet:
    rules: tuple[Rule, ...] = ()
    broken: tuple[str, ...] = ()
    """Why shipped rules were left out. A user's broken rule is refused instead."""
    ignored: tuple[str, ...] = ()

    @property
    def literals(self) -> tuple[str, ...]:
        wordings = (wording for rule in self.rules for wording in (*rule.log, *rule.clues))
        return tuple(sorted({literal for wording in wordings for literal in wording.literals}))

    def get(self, rule_id: str) -> Rule | None:
        return next((rule for rule in self.rules if rule.id == rule_id), None)

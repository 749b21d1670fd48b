"""A rule, once it has been checked: plain data."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from nccl_doctor.facts.diagnosis import Action, Confidence, Role, Source, Stage
from nccl_doctor.lazy import lazy

SYMPTOM_CLASSES = ("timeout", "lost-peer", "launcher-summary", "opaque-error")

_JOB_LOOP = lazy(r"\w+ in (job\.\w+)(?: if |,|$)")

Text = str | list[Any] | dict[str, Any]
"""A template; a list of texts, which are joined; or a choice, `{"when": expression, "text": Text, "else": Text}`."""


@dataclass(slots=True)
class Pattern:
    """One regular expression of `log` or `clues`."""

    regex: str
    literals: tuple[str, ...] = ()
    """Lower-case texts, of which every match holds at least one. Without any, it matches every exception."""
    groups: tuple[str, ...] = ()
    kind: str | None = None
    """The kind of a `log` pattern, or the name of a clue."""
    place: str = ""
    part: str | None = None


@dataclass(slots=True)
class NamedValue:
    """One entry of `let`: an expression, or else a text."""

    name: str
    expression: str | None = None
    text: Text = ""


@dataclass(slots=True)
class FixTemplate:
    """One entry of `fix`, before its values are filled in."""

    text: Text
    command: Text | None = None
    cost: Text | None = None
    code: Text | None = None
    when: str | None = None


@dataclass(slots=True)
class Case:
    """A case with all that it inherits from its groups and its part. None stands for the rule's own value."""

    role: Role | Literal["silent"]
    source: Source
    place: str
    other_sources: tuple[Source, ...] = ()
    """The case also runs when only one of these is present."""
    part: str | None = None
    sees_all_parts: bool = False
    """It extends the whole rule, so `log` is a match of any part's pattern."""
    per_message: bool = False
    log_fields: tuple[str, ...] | None = None
    """The fields of `log` that decide the condition; None if it may depend on all of them."""
    for_each: str | None = None
    let: tuple[NamedValue, ...] = ()
    when: str | None = None
    confidence: Confidence = "likely"
    message: Text = ""
    blame: str | None = None
    hosts: str | None = None
    affected: str | None = None
    evidence: tuple[str | dict[str, Text], ...] = ()
    explains: tuple[str, ...] = ()
    effects: tuple[str, ...] = ()
    follows: tuple[str, ...] = ()
    """The effects that can lead to this finding."""
    if_explained: Text | None = None
    if_stopped_earlier: Text | None = None
    timed: bool = True
    title: Text | None = None
    why: Text | None = None
    fix: tuple[FixTemplate, ...] | None = None
    stage: Stage | None = None
    action: Action | None = None

    @property
    def subjects(self) -> list[str]:
        """What it is tried on: a source or, of logs, each `message`, the `job`, or a list such as `job.hangs`."""
        loop = _JOB_LOOP.match(self.for_each or "")
        in_log = "message" if self.per_message else loop[1] if loop else "job"
        return [in_log if source == "log" else source for source in (self.source, *self.other_sources)]


@dataclass(slots=True)
class Part:
    """One of several unrelated causes that share an id. Its patterns and cases are among the rule's."""

    name: str
    title: str
    why: Text = ""
    fix: tuple[FixTemplate, ...] = ()
    refs: tuple[str, ...] = ()
    fallback: bool = False


@dataclass(slots=True)
class Rule:
    """One id, with its parts and extensions."""

    id: str
    title: str
    files: tuple[str, ...]
    """The rule's own file, then its parts and extensions."""
    stage: Stage = "run"
    action: Action = "fix-setup"
    symptom_class: str | None = None
    fallback: bool = False
    host_fault: bool | None = None
    """Whether a faulty host can cause it. None: it can, unless the action is `fix-code`."""
    log: tuple[Pattern, ...] = ()
    clues: tuple[Pattern, ...] = ()
    cases: Sequence[Case] = ()
    subjects: Collection[str] = ()
    """What its cases are about. Without any of these in the input, they need not even be read from the cache."""
    parts: tuple[Part, ...] = ()
    why: Text = ""
    fix: tuple[FixTemplate, ...] = ()
    refs: tuple[str, ...] = ()

    def part(self, name: str | None) -> Part | None:
        return next((part for part in self.parts if part.name == name), None)

    def is_fallback(self, name: str | None) -> bool:
        """Whether a part, or for None the main file, is only for messages that nothing else claims."""
        part = self.part(name)
        return self.fallback or (part is not None and part.fallback)

    def refs_for(self, name: str | None) -> tuple[str, ...]:
        """The references of a part, or the rule's if it has none."""
        part = self.part(name)
        return tuple(part.refs if part and part.refs else self.refs)


@dataclass(slots=True)
class RuleSet:
    """The shipped rules and those of the packs, in the order of their ids."""

    rules: tuple[Rule, ...] = ()
    broken: tuple[str, ...] = ()
    """Why shipped rules were left out. A user's broken rule is refused instead."""
    ignored: tuple[str, ...] = ()

    @property
    def literals(self) -> tuple[str, ...]:
        patterns = (pattern for rule in self.rules for pattern in (*rule.log, *rule.clues))
        return tuple(sorted({literal for pattern in patterns for literal in pattern.literals}))

    @property
    def names(self) -> list[str]:
        """Every `id`, and every `id/part`."""
        parts = [f"{rule.id}/{part.name}" for rule in self.rules for part in rule.parts]
        return sorted([rule.id for rule in self.rules] + parts)

    def get(self, rule_id: str) -> Rule | None:
        return next((rule for rule in self.rules if rule.id == rule_id), None)

    def ignores(self, rule_id: str, part: str | None) -> bool:
        return rule_id in self.ignored or f"{rule_id}/{part}" in self.ignored

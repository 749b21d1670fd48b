"""Finds the messages of a job that match the rules' patterns."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from re import Match
from typing import Any

from nccl_doctor.engine.fields import read_field
from nccl_doctor.engine.patterns import compile_pattern
from nccl_doctor.engine.rule import Pattern, Rule
from nccl_doctor.facts.evidence import Evidence
from nccl_doctor.facts.log import Message, shape

_EXCEPTION = "\0exception"
"""Added to the text of an exception, as the literal of the pattern that matches them all."""


@dataclass(slots=True, eq=False)
class Hit:
    """A message that matches a pattern. Expressions see it as `log`."""

    message: Message
    pattern: Pattern
    found: Match[str]
    groups: set[str]
    """The named groups of this pattern and its siblings. They hide the message's fields of the same names."""

    def read(self, name: str) -> Any:
        if name in self.groups:
            return self.found[name] if name in self.pattern.groups else None
        if name == "kind":
            return self.pattern.kind
        return self.evidence if name == "evidence" else read_field(self.message, name)

    @property
    def evidence(self) -> Evidence:
        """The first line of the message, and the lines that matched."""
        text, (start, end) = self.message.text, self.found.span()
        first_line = text.partition("\n")[0]
        matched = text[text.rfind("\n", 0, start) + 1 : end] + text[end:].partition("\n")[0]
        return replace(self.message.evidence, text=matched if start <= len(first_line) else f"{first_line}\n{matched}")

    @property
    def _message(self) -> Message:
        return self.message

    def _evidence(self) -> Evidence:
        return self.evidence


@dataclass(slots=True, eq=False)
class Clues:
    """The hits of a rule's clues. Expressions see it as `clue`."""

    hits: list[Hit] = field(default_factory=list)

    def read(self, name: str) -> Hit | bool:
        return next((hit for hit in self.hits if hit.pattern.kind == name), False)


@dataclass(slots=True)
class RuleHits:
    log: list[Hit] = field(default_factory=list)
    clues: Clues = field(default_factory=Clues)


@dataclass(slots=True)
class _Entry:
    rule: int
    is_clue: bool
    pattern: Pattern
    siblings: tuple[int, bool, str | None]
    """Names the patterns of one part, or of one clue. Of these, only the first that matches a message counts."""


class Matcher:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rule_count = len(rules)
        self._entries: list[_Entry] = []
        for number, rule in enumerate(rules):
            self._entries += [_Entry(number, False, pattern, (number, False, pattern.part)) for pattern in rule.log]
            self._entries += [_Entry(number, True, pattern, (number, True, pattern.kind)) for pattern in rule.clues]
        self._groups: dict[tuple[int, bool, str | None], set[str]] = defaultdict(set)
        self._by_literal: dict[bytes, list[int]] = defaultdict(list)
        for position, entry in enumerate(self._entries):
            self._groups[entry.siblings].update(entry.pattern.groups)
            for literal in entry.pattern.literals or (_EXCEPTION,):
                self._by_literal[shape(literal)].append(position)
        self._by_shape: dict[bytes, list[_Entry]] = {}

    def find(self, messages: Sequence[Message]) -> list[RuleHits]:
        """The hits of each rule, in the order of the messages."""
        hits = [RuleHits() for _ in range(self._rule_count)]
        for message in messages:
            matched = set()
            for entry in self._candidates(message):
                if entry.siblings not in matched and (
                    found := compile_pattern(entry.pattern.regex).search(message.text)
                ):
                    matched.add(entry.siblings)
                    owner = hits[entry.rule].clues.hits if entry.is_clue else hits[entry.rule].log
                    owner.append(Hit(message, entry.pattern, found, self._groups[entry.siblings]))
        return hits

    def _candidates(self, message: Message) -> list[_Entry]:
        """The patterns whose fixed text is in the message. Lines that differ only in their digits share the answer."""
        key = shape(message.text + _EXCEPTION if message.exception else message.text)
        if key not in self._by_shape:
            positions = {position for literal, some in self._by_literal.items() if literal in key for position in some}
            self._by_shape[key] = [self._entries[position] for position in sorted(positions)]
        return self._by_shape[key]

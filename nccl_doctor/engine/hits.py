"""Finds the messages of a job that match the rules' patterns."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from re import Match
from typing import Any, NamedTuple

from nccl_doctor.engine.fields import read_field
from nccl_doctor.engine.patterns import compile_pattern
from nccl_doctor.engine.rule import Pattern, Rule
from nccl_doctor.facts.evidence import Evidence
from nccl_doctor.facts.log import Message, shape
from nccl_doctor.model.literals import LiteralIndex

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


class _Family(NamedTuple):
    """The patterns of one part, or of one clue. Of these, only the first that matches a message counts."""

    rule: str
    is_clue: bool
    name: str | None


class Matcher:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self._ids = [rule.id for rule in rules]
        self._patterns: list[tuple[_Family, Pattern]] = []
        for rule in rules:
            self._patterns += [(_Family(rule.id, False, pattern.part), pattern) for pattern in rule.log]
            self._patterns += [(_Family(rule.id, True, pattern.kind), pattern) for pattern in rule.clues]
        self._groups: dict[_Family, set[str]] = defaultdict(set)
        for family, pattern in self._patterns:
            self._groups[family].update(pattern.groups)
        self._index = LiteralIndex(pattern.literals or (_EXCEPTION,) for _, pattern in self._patterns)
        self._candidates = cache(self._find_candidates)  # Lines that differ only in their digits share the answer.

    def find(self, messages: Sequence[Message]) -> list[RuleHits]:
        """Returns the hits of each rule, in the order of the messages."""
        hits = {rule_id: RuleHits() for rule_id in self._ids}
        for message in messages:
            matched = set()
            text = message.text + _EXCEPTION if message.exception else message.text
            for family, pattern in self._candidates(shape(text)):
                if family not in matched and (found := compile_pattern(pattern.regex).search(message.text)):
                    matched.add(family)
                    owner = hits[family.rule].clues.hits if family.is_clue else hits[family.rule].log
                    owner.append(Hit(message, pattern, found, self._groups[family]))
        return list(hits.values())

    def _find_candidates(self, text: bytes) -> list[tuple[_Family, Pattern]]:
        """Returns the patterns whose fixed text is in the shape of a message."""
        return [self._patterns[position] for position in self._index.positions(text)]

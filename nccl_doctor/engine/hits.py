"""Finds the messages of a job that match the rules' patterns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from re import Match
from typing import Any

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
        quoted = matched if start <= len(first_line) else f"{first_line}\n{matched}"
        return Evidence(self.message.file, self.message.line, quoted, time=self.message.time)


class NotedHit(Hit):
    """Notes the fields that are read. What an expression makes of them holds for every hit that agrees in those."""

    def __init__(self, hit: Hit) -> None:
        super().__init__(hit.message, hit.pattern, hit.found, hit.groups)
        self.names: set[str] = set()

    def read(self, name: str) -> Any:
        self.names.add(name)
        return super().read(name)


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


@dataclass(slots=True, eq=False)
class _Family:
    """The patterns of one part, or of one clue. Of these, only the first that matches a message counts."""

    rule: int
    is_clue: bool
    groups: set[str] = field(default_factory=set)


class Matcher:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = len(rules)
        self._patterns: list[tuple[_Family, Pattern]] = []
        for index, rule in enumerate(rules):
            parts = {pattern.part: _Family(index, is_clue=False) for pattern in rule.log}
            clues = {pattern.kind: _Family(index, is_clue=True) for pattern in rule.clues}
            self._patterns += [(parts[pattern.part], pattern) for pattern in rule.log]
            self._patterns += [(clues[pattern.kind], pattern) for pattern in rule.clues]
        for family, pattern in self._patterns:
            family.groups.update(pattern.groups)
        self._index = LiteralIndex(pattern.literals or (_EXCEPTION,) for _, pattern in self._patterns)
        self._candidates = cache(self._find_candidates)  # Lines that differ only in their digits share the answer.

    def find(self, messages: Sequence[Message], every_clue: bool = False) -> list[RuleHits]:
        """Returns the hits of each rule, in the order of the messages. Of a clue, expressions read only the first."""
        hits = [RuleHits() for _ in range(self._rules)]
        settled: set[_Family] = set()
        for message in messages:
            text, matched = message.text, set()
            for family, pattern in self._candidates(shape(text + _EXCEPTION if message.exception else text)):
                if family in matched or family in settled:
                    continue
                if found := compile_pattern(pattern.regex).search(text):
                    matched.add(family)
                    owner = hits[family.rule].clues.hits if family.is_clue else hits[family.rule].log
                    owner.append(Hit(message, pattern, found, family.groups))
                    if family.is_clue and not every_clue:
                        settled.add(family)
        return hits

    def _find_candidates(self, text: bytes) -> list[tuple[_Family, Pattern]]:
        """Returns the patterns whose fixed text is in the shape of a message."""
        return [self._patterns[position] for position in self._index.positions(text)]

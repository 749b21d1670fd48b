"""The form in which checked rules are cached, and in which they travel to the page.

It is lines of JSON: the first holds all rules without their cases, and each further line the cases of one rule. Cases
are most of the text and a diagnosis needs those of few rules, so a line is read when its cases are first used.
"""

import dataclasses
import json
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from nccl_doctor.engine.rule import Case, FixTemplate, NamedValue, Part, Pattern, Rule, RuleSet


def save_rules(rules: RuleSet) -> bytes:
    heads = [dataclasses.replace(rule, cases=()) for rule in rules.rules]
    lines = [{"rules": heads, "broken": rules.broken}, *(list(rule.cases) for rule in rules.rules)]
    return "\n".join(json.dumps(line, default=_fields, separators=(",", ":")) for line in lines).encode("ascii")


def _fields(record: Any) -> dict[str, Any]:
    """The fields that differ from their defaults."""
    values = ((field, getattr(record, field.name)) for field in dataclasses.fields(record))
    return {field.name: value for field, value in values if value != field.default}


def restore_rules(saved: bytes) -> RuleSet:
    """Rebuilds what `save_rules` wrote. `codec.from_data` would check every field, and take longer than a diagnosis."""
    first, *cases = saved.split(b"\n")
    index = json.loads(first)
    rules = tuple(_rule(fields, line) for fields, line in zip(index["rules"], cases, strict=True))
    return RuleSet(rules, tuple(index["broken"]))


def _rule(fields: dict[str, Any], cases: bytes) -> Rule:
    for part in fields.get("parts", ()):
        _rebuild(part, fix=FixTemplate)
    return Rule(**_rebuild(fields, log=Pattern, clues=Pattern, parts=Part, fix=FixTemplate), cases=_SavedCases(cases))


def _rebuild(fields: dict[str, Any], **records: type) -> dict[str, Any]:
    """Turns the named lists among the fields into tuples of records."""
    for name, record in records.items():
        if name in fields:
            fields[name] = tuple([record(**item) for item in fields[name]])
    return fields


class _SavedCases(Sequence[Case]):
    def __init__(self, line: bytes) -> None:
        self._line = line

    @cached_property
    def _cases(self) -> list[Case]:
        return [Case(**_rebuild(fields, let=NamedValue, fix=FixTemplate)) for fields in json.loads(self._line)]

    def __getitem__(self, index: Any) -> Any:
        return self._cases[index]

    def __iter__(self) -> Iterator[Case]:
        return iter(self._cases)

    def __len__(self) -> int:
        return len(self._cases)

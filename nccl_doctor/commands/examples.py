"""Runs the examples of rules through the real readers, and finds what no example covers."""

from __future__ import annotations

import tempfile
import typing
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from nccl_doctor.commands.parse import read_facts
from nccl_doctor.engine.diagnose import conclude
from nccl_doctor.engine.hits import Matcher
from nccl_doctor.engine.match import match_all
from nccl_doctor.engine.problems import RuleError
from nccl_doctor.engine.rule import Rule, RuleSet
from nccl_doctor.engine.template import UNKNOWN
from nccl_doctor.engine.validate import check_keys, choice, get, items
from nccl_doctor.engine.yamlfile import Items, Table, read_table
from nccl_doctor.errors import DoctorError
from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.codec import ShapeError, from_data
from nccl_doctor.facts.diagnosis import Diagnosis, Role
from nccl_doctor.sources.logs.named import NamedStream
from nccl_doctor.sources.logs.sniff import is_script


@dataclass
class Outcome:
    examples: int = 0
    problems: list[str] = field(default_factory=list)


def run_examples(rule: Rule, rules: RuleSet, files: tuple[str, ...]) -> Outcome:
    """Tests what the given files add to the rule."""
    outcome, used, has_near_miss = Outcome(), set[int](), False
    matcher = Matcher([rule])
    for example, place, texts in _examples(files):
        outcome.examples += 1
        has_near_miss |= example["expect"] == "silent"
        facts = _facts(example, place, texts, rules)
        matches = match_all(facts, rules)
        used.update(id(match.case) for match in matches)
        for job in facts.jobs:
            used.update(id(hit._wording) for (hits,) in matcher.find(job.messages) for hit in hits)
        outcome.problems += [f"{place}: {text}" for text in _compare(example, rule, conclude(matches, facts, rules))]
    own = tuple(f"{file}:" for file in files)
    for name, parts in (("wording", rule.log), ("clue", rule.clues), ("case", rule.cases)):
        idle = [part.place for part in parts if id(part) not in used and part.place.startswith(own)]
        outcome.problems += [f"{place}: no example uses this {name}" for place in idle]
    if not has_near_miss:
        outcome.problems.append(f"{files[0]}:1: no example is a near miss, with `expect: silent`")
    return outcome


def _examples(files: tuple[str, ...]) -> Iterator[tuple[Table, str, dict[str, str]]]:
    for file in files:
        for example, place in items(read_table(Path(file)), "examples", Table):
            check_keys(example, ("log", "files", "facts", "expect", "ranks", "line", "says"), ("expect",))
            choice(example, "expect", (*typing.get_args(Role), "silent"))
            named = get(example, "files", Table, {})
            texts = {name: get(named, name, str, "") for name in named}
            if isinstance(example.get("log"), Items):
                for log, log_place in items(example, "log", str):
                    yield example, log_place, {**texts, "job.log": log}
            else:
                yield example, place, {**texts, "job.log": get(example, "log", str)} if example.get("log") else texts


def _facts(example: Table, place: str, texts: dict[str, str], rules: RuleSet) -> Facts:
    try:
        facts = from_data(Facts, get(example, "facts", Table, {}), strict=True)
        return facts + _read(texts, rules) if texts else facts
    except (ShapeError, DoctorError, OSError, ValueError) as error:
        raise RuleError(f"{place}: {error}") from None


def _read(texts: dict[str, str], rules: RuleSet) -> Facts:
    """Reads an example's files. Scripts need a real folder, since `check` follows one to the next by its path."""
    texts = {name: text.removesuffix("\n") + "\n" for name, text in texts.items()}
    for name in texts:
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise DoctorError(f"the file name {name!r} must be relative, without `..`")
    if not any(is_script(name, text.encode(errors="replace")) for name, text in texts.items()):
        return read_facts([NamedStream.of_text(name, text) for name, text in texts.items()], rules)
    with tempfile.TemporaryDirectory() as folder:
        for name, text in texts.items():
            path = Path(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        return read_facts([Path(folder, name) for name in texts], rules)


def _compare(example: Table, rule: Rule, diagnosis: Diagnosis) -> Iterator[str]:
    finding = next((finding for finding in diagnosis.findings if finding.id == rule.id), None)
    role = finding.role if finding else "silent"
    if role != example["expect"]:
        others = ", ".join(f"{other.id} ({other.role})" for other in diagnosis.findings if other is not finding)
        yield f"expected {example['expect']}, got {role}" + (f"; also found: {others}" if others else "")
    if finding is None:
        return
    if "ranks" in example and list(finding.ranks) != get(example, "ranks", Items):
        yield f"expected ranks {example['ranks']}, got {list(finding.ranks)}"
    line = finding.evidence[0].line if finding.evidence else None
    if "line" in example and line != get(example, "line", int):
        yield f"expected line {example['line']}, got {line}"
    if str(example.get("says", "")).strip() not in finding.message:
        yield f"expected the message to say {example['says']!r}, got {finding.message!r}"
    fixes = (text for fix in finding.fixes for text in (fix.text, fix.cost, fix.code))
    for text in (finding.title, finding.message, finding.why, *fixes):
        if text and UNKNOWN in text:
            yield f"a value is unknown in {text!r}"

"""Runs the examples of rules through the real readers, and finds what no example covers."""

import tempfile
import typing
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

from nccl_doctor.commands.parse import read_facts
from nccl_doctor.engine.diagnose import conclude
from nccl_doctor.engine.hits import Matcher
from nccl_doctor.engine.keys import check_keys, choice, get, items
from nccl_doctor.engine.match import match_all
from nccl_doctor.engine.problems import FactError, RuleError
from nccl_doctor.engine.rule import Case, Pattern, Rule, RuleSet
from nccl_doctor.engine.template import UNKNOWN
from nccl_doctor.engine.validate import part_of
from nccl_doctor.engine.yamlfile import Items, Table, read_table
from nccl_doctor.errors import DoctorError
from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.codec import ShapeError, from_data
from nccl_doctor.facts.diagnosis import Diagnosis, Role
from nccl_doctor.model.fold import fold
from nccl_doctor.records import read_only
from nccl_doctor.sources.logs.filetypes import is_script
from nccl_doctor.sources.logs.named import NamedStream


@dataclass
class Outcome:
    examples: int = 0
    problems: list[str] = field(default_factory=list)


@read_only
class _Example:
    table: Table
    place: str
    texts: dict[str, str]
    """The files to read, by name."""
    part: str | None


def run_examples(rule: Rule, rule_sets: Sequence[RuleSet], files: Sequence[str]) -> Outcome:
    """Tests what the given files add to the rule. An example passes if it does with any one of the rule sets."""
    examples = [example for file in files for example in _examples(file)]
    outcome, used = Outcome(len(examples)), set[int]()
    for example in examples:
        failures = []
        for rules in rule_sets:
            if not (problems := _try(example, rule, rules, used)):
                break
            failures.append(problems)
        else:
            outcome.problems += [f"{example.place}: {problem}" for problem in failures[0]]
    own = tuple(f"{file}:" for file in files)
    tested: dict[str, Sequence[Pattern | Case]] = {"pattern": rule.log, "clue": rule.clues, "case": rule.cases}
    tested = {name: [item for item in found if item.place.startswith(own)] for name, found in tested.items()}
    if any(id(item) not in used for found in tested.values() for item in found):
        # One of our rules may have claimed a line that the pack's example is about.
        for rules, example in product(rule_sets[1:], examples):
            _try(example, rule, rules, used)
    for name, found in tested.items():
        outcome.problems += [f"{item.place}: no example uses this {name}" for item in found if id(item) not in used]
    if any(tested.values()) and not any(example.table["expect"] == "silent" for example in examples):
        outcome.problems.append(f"{files[0]}:1: no example is a near miss, with `expect: silent`")
    return outcome


def _try(example: _Example, rule: Rule, rules: RuleSet, used: set[int]) -> list[str]:
    """Returns what is wrong with the example, and adds the `id()` of the patterns and cases that it uses to `used`."""
    facts = fold(_facts(example.table, example.place, example.texts, rules))
    try:
        matches = match_all(facts, rules)
        diagnosis = conclude(matches, facts, rules)
    except FactError as error:
        return [str(error)]
    used.update(id(match.case) for match in matches)
    for job in facts.jobs:
        (hits,) = Matcher([rule]).find(job.messages, every_clue=True)
        used.update(id(hit.pattern) for hit in (*hits.log, *hits.clues.hits))
    return list(_compare(example.table, rule, example.part, diagnosis))


def _examples(file: str) -> Iterator[_Example]:
    table = read_table(Path(file))
    for example, place in items(table, "examples", Table):
        check_keys(example, ("log", "files", "facts", "expect", "ranks", "line", "says", "advises"), ("expect",))
        choice(example, "expect", (*typing.get_args(Role), "silent"))
        named = get(example, "files", Table, {})
        texts = {name: get(named, name, str, "") for name in named}
        several = isinstance(example.get("log"), Items)
        for log, log_place in items(example, "log", str) if several else [(get(example, "log", str), place)]:
            yield _Example(example, log_place, {**texts, "job.log": log} if log else texts, part_of(table))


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


def _compare(example: Table, rule: Rule, part: str | None, diagnosis: Diagnosis) -> Iterator[str]:
    finding = next((f for f in diagnosis.findings if f.id == rule.id and part in (None, f.part)), None)
    role = finding.role if finding else "silent"
    if role != example["expect"]:
        others = ", ".join(f"{other.name} ({other.role})" for other in diagnosis.findings if other is not finding)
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
    fixes = [text for fix in finding.fixes for text in (fix.text, fix.cost, fix.code)]
    advice = " ".join(filter(None, fixes + [fix.command for fix in finding.fixes]))
    if str(example.get("advises", "")).strip() not in advice:
        yield f"expected a fix to say {example['advises']!r}, got {advice!r}"
    for text in (finding.title, finding.message, finding.why, *fixes):
        if text and UNKNOWN in text:
            yield f"a value is unknown in {text!r}"

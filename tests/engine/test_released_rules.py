"""Packs that were written for the first release keep working. Its own rules stand in for them."""

import json
import tarfile

import pytest
import yaml
from support import FIXTURES, doctor

from nccl_doctor.commands.parse import read_facts
from nccl_doctor.engine.diagnose import diagnose
from nccl_doctor.engine.load import load_rules
from nccl_doctor.engine.typecheck import ListOf, fields_of, global_names
from nccl_doctor.facts.log import Message

SAVED = FIXTURES / "saved"
HEADLINES = json.loads((SAVED / "headlines-1.json").read_text())


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(SAVED / "shipped-rules-1.tar.xz") as archive:
        for member in archive:
            if member.name.endswith(".yaml"):
                (folder / member.name.rpartition("/")[2]).write_bytes(archive.extractfile(member).read())
    return folder


@pytest.fixture(scope="module")
def released_rules(released):
    return load_rules([released])


@pytest.mark.slow
def test_the_released_rules_pass_their_own_examples(released):
    assert doctor("rules", "test", released).stdout == "108 rules, 1,169 examples, 0 problems\n"


@pytest.mark.parametrize("name", HEADLINES)
def test_the_released_rules_give_the_same_headline(released_rules, name):
    findings = diagnose(read_facts([str(FIXTURES / "logs" / name)], released_rules), released_rules).findings
    headline = next(([f.id, f.role, list(f.ranks)] for f in findings if f.role != "noise"), None)
    assert headline == HEADLINES[name]


def test_every_released_case_still_loads_as_an_extension(released, tmp_path):
    """So the kinds, groups and clues that it names are still there, and it can inherit the rule's `why` and `fix`."""
    for file in released.iterdir():
        rule = yaml.load(file.read_text(encoding="utf-8"), yaml.CSafeLoader)
        extension = {"format": 1, "extends": rule["id"], "for_each": rule.get("for_each"), "cases": rule["cases"]}
        (tmp_path / file.name).write_text(json.dumps(extension, indent=1))
    assert load_rules([tmp_path]).broken == ()


def test_every_released_kind_group_and_clue_is_still_there(released_rules):
    def names(rule):
        log = {("log", name) for pattern in rule.log for name in (f"kind {pattern.kind}", *pattern.groups)}
        clues = {(f"clue.{clue.kind}", name) for clue in rule.clues for name in ("", *clue.groups)}
        return (log | clues) - {("log", "kind None")}

    shipped = load_rules()
    lost = {rule.id: names(rule) - names(shipped.get(rule.id)) for rule in released_rules.rules}
    assert {rule_id: gone for rule_id, gone in lost.items() if gone} == {}


def test_every_released_fact_name_is_still_there():
    """Records may have been renamed, so this follows each field to its type of today."""
    top, *blocks = (SAVED / "fact-names-1.txt").read_text().strip().split("\n\n")
    records = {block.partition("\n")[0]: block.splitlines()[1:] for block in blocks}
    pending, seen, lost = [("", top.splitlines(), {**global_names(), "log": Message})], set(), []
    while pending:
        path, lines, today = pending.pop()
        for name, was in (line.strip().split(": ", 1) for line in lines):
            if name not in today or isinstance(today[name], ListOf) != was.startswith("list of "):
                lost.append(path + name)
                continue
            record, now = was.removeprefix("list of "), getattr(today[name], "item", today[name])
            if record in records and (record, now) not in seen:
                seen.add((record, now))
                pending.append((f"{path}{name}.", records[record], fields_of(now)))
    assert lost == []
    assert {record for record, _ in seen} == records.keys()

from pathlib import Path

import pytest
from support import ROOT

from nccl_doctor.commands.examples import run_examples
from nccl_doctor.engine.load import load_rules
from nccl_doctor.report import manual

RULES = load_rules()


def test_all_load():
    assert RULES.broken == ()


@pytest.mark.parametrize("rule", RULES.rules, ids=lambda rule: rule.id)
def test_examples_hold_and_cover_every_pattern_and_case(rule):
    assert run_examples(rule, [RULES], tuple(rule.files)).problems == []


@pytest.mark.parametrize("rule", RULES.rules, ids=lambda rule: rule.id)
def test_one_file_a_cause_that_explains_and_advises(rule):
    area = Path(rule.files[0]).parent
    names = [rule.id, *(f"{rule.id}/{part.name}" for part in rule.parts)]
    assert [Path(file) for file in rule.files] == [area / f"{name}.yaml" for name in names]
    for case in rule.cases:
        assert case.role == "silent" or case.why or rule.why
        assert case.role in ("silent", "noise") or case.fix or rule.fix


def test_the_rule_reference_is_current():
    """Regenerate it with `nccl-doctor rules list --format markdown > docs/rules.md`."""
    assert (ROOT / "docs/rules.md").read_text(encoding="utf-8") == manual.list_rules(RULES, "markdown") + "\n"

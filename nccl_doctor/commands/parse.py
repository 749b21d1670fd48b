"""`parse`: reads whatever the user names."""

from collections.abc import Iterable

from nccl_doctor.engine.rule import RuleSet
from nccl_doctor.facts.bundle import Facts
from nccl_doctor.sources.inputs import read_input_facts
from nccl_doctor.sources.logs.named import Input


def read_facts(inputs: Iterable[Input], rules: RuleSet, show_progress: bool = False) -> Facts:
    return read_input_facts(inputs, rules.literals, show_progress)

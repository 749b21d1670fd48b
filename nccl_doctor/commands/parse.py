"""`parse`: reads whatever the user names."""

from collections.abc import Iterable
from dataclasses import replace

from nccl_doctor.engine.rule import RuleSet
from nccl_doctor.facts.bundle import Facts
from nccl_doctor.model import launch_command
from nccl_doctor.sources.cores import ALONE, Workers
from nccl_doctor.sources.inputs import read_input_facts
from nccl_doctor.sources.logs.named import Input


def read_facts(inputs: Iterable[Input], rules: RuleSet, show_progress: bool = False, workers: Workers = ALONE) -> Facts:
    """Only the command line asks for `workers`: a library must not fork the program that calls it."""
    facts = read_input_facts(inputs, (*rules.literals, *launch_command.LITERALS), show_progress, workers)
    return replace(facts, commands=launch_command.launch_commands(facts.jobs) or facts.commands)

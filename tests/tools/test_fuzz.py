"""A few seeded inputs for each fuzz target, so that the targets keep fitting the readers."""

import importlib
from random import Random

import pytest
from support import ROOT


@pytest.mark.parametrize(
    "name", ["log", "traces", "dump", "pasted", "manifest", "settings", "steps", "snapshot", "rule"]
)
def test_changed_inputs_give_a_report_or_a_refusal(name, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tools" / "fuzz")
    target, rng = importlib.import_module("targets").TARGETS[name], Random(1)
    seeds = list(target.seeds())
    inputs = {target.mutate(rng.choice(seeds), rng) for _ in range(20)}
    assert len(inputs - set(seeds)) > 10
    for data in sorted(inputs):
        target.attempt(data)

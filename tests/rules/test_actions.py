"""What a restart loop may rely on, for every example of every shipped rule."""

from functools import cache

import pytest

from nccl_doctor.commands.examples import _examples, _facts
from nccl_doctor.engine.diagnose import diagnose
from nccl_doctor.engine.load import load_rules

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("actions")]  # One worker makes the diagnoses for all.

PASSING_FAULTS = {"scheduler-cancelled", "killed-by-signal", "storage-error", "job-stalled", "ib-retry-exceeded"}
PROBE_FAULTS = {"probe-failed", "rank-stalled"}
DELIBERATE_STOPS = {"scheduler-cancelled", "killed-by-signal", "rank-exception"}


@cache
def diagnoses():
    rules = load_rules()
    examples = [example for rule in rules.rules for file in rule.files for example in _examples(file)]
    return [diagnose(_facts(example.table, example.place, example.texts, rules), rules) for example in examples]


def headlines(action):
    found = [d.headline for d in diagnoses() if d.verdict == "failure" and d.action == action]
    assert found
    return found


def test_a_host_to_exclude_is_always_named():
    assert all(finding.hosts for finding in headlines("exclude-host"))


def test_only_faults_that_may_pass_are_retried():
    assert {finding.id for finding in headlines("retry")} <= PASSING_FAULTS | PROBE_FAULTS


def test_only_a_deliberate_stop_is_a_failure_that_needs_nothing():
    assert {finding.id for finding in headlines("none")} <= DELIBERATE_STOPS


def test_a_symptom_never_says_what_to_change():
    changes = [finding for action in ("fix-code", "fix-setup", "exclude-host") for finding in headlines(action)]
    assert [finding.name for finding in changes if finding.role == "symptom"] == []


def test_without_a_finding_the_action_follows_the_verdict():
    assert {(d.verdict, d.action) for d in diagnoses() if d.headline is None} == {
        ("clean", "none"),
        ("inconclusive", "get-evidence"),
    }

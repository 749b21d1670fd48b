"""Launchers' tables that name the same rank: of runs that follow each other, or of one job's many launchers."""

import pytest

from nccl_doctor.commands.parse import read_facts
from nccl_doctor.engine.diagnose import diagnose
from nccl_doctor.sources.logs.named import NamedStream

FAILURE = """\
Traceback (most recent call last):
  File "train.py", line 9, in <module>
{error}
E0805 17:38:{second:02}.359000 {agent} torch/distributed/elastic/multiprocessing/api.py:833] failed (exitcode: 1) \
local_rank: 0 (pid: {pid}) of binary: /venv/bin/python
Root Cause (first observed failure):
[0]:
  host      : node1
  rank      : 0 (local_rank: 0)
  exitcode  : 1 (pid: {pid})
"""
ERRORS = ["RuntimeError: Address already in use", *["ModuleNotFoundError: No module named 'einops'"] * 5]


@pytest.mark.parametrize(("gap", "runs", "is_cause"), [(2, 1, True), (10, 6, False)])
def test_failures_within_seconds_of_each_other_are_of_one_run(gap, runs, is_cause, rules):
    text = "".join(FAILURE.format(error=e, second=gap * n, agent=100 + n, pid=200 + n) for n, e in enumerate(ERRORS))
    facts = read_facts([NamedStream.of_text("job.log", text)], rules)
    roles = {finding.id: finding.role for finding in diagnose(facts, rules).findings}
    assert len(facts.jobs) == runs
    assert (roles["port-in-use"] == "cause") is is_cause

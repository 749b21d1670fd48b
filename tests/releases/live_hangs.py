"""The planted hangs, live on gloo. pytest runs this file only when it is named, as tools/other_torch.py does."""

import json
import os
import subprocess
import sys

import pytest
from support import FIXTURES, ROOT

FAULTS = json.loads((FIXTURES / "watch" / "jobs" / "hangs.json").read_text())


@pytest.mark.parametrize("fault", [name for name, fault in FAULTS.items() if "gpu" not in fault])
def test_the_cause_and_the_rank_are_named(fault):
    record = ["--record", FIXTURES / "releases"] if os.environ.get("RECORD_HANGS") else []
    assert subprocess.run([sys.executable, ROOT / "tools" / "planted_hangs.py", fault, *record]).returncode == 0

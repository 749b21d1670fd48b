"""The output of real torchrun jobs on gloo, with the installed torch."""

import os
import subprocess
import sys

import pytest
from support import needs_torch

pytestmark = [pytest.mark.slow, needs_torch]

SCRIPT = """\
import os, signal, sys
import torch, torch.distributed as dist
dist.init_process_group("gloo")
dist.all_reduce(torch.ones(4))
if dist.get_rank() == 1:
    exec(sys.argv[1])
dist.all_reduce(torch.ones(4))
"""


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("{}['labels']", "rank-exception"), ("os.kill(os.getpid(), signal.SIGKILL)", "killed-by-signal")],
)
def test_the_guilty_rank_is_named(judge, tmp_path_factory, fault, cause):
    script = tmp_path_factory.mktemp("job") / "train.py"
    script.write_text(SCRIPT)
    launcher = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    environ = {**os.environ, "GLOO_SOCKET_IFNAME": "lo"}
    done = subprocess.run(
        [*launcher, "--nproc-per-node=3", script, fault], env=environ, capture_output=True, timeout=240
    )
    headline = judge({"job.log": done.stdout + done.stderr}).findings[0]
    assert (headline.id, headline.ranks) == (cause, (1,))

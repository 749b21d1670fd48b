"""Ctrl-C while `parse` reads a pipe that does not end."""

import os
import signal
import subprocess

import pytest
from support import DOCTOR, FIXTURES

LOG = (FIXTURES / "logs" / "duplicate" / "job.log").read_bytes()
PADDING = b"\n" * 2**20  # More than a pipe holds, so that the log has been read when the write returns.


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("path", ["-", "/dev/stdin"])
def test_it_reports_on_what_was_read_so_far(path):
    with subprocess.Popen([DOCTOR, "parse", path], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(LOG + PADDING)
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
        text = process.stdout.read().decode()
    assert text.startswith("FAILURE: Two ranks use the same GPU")
    assert "Reading was interrupted" in text

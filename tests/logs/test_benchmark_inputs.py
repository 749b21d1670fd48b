"""The answers to the benchmark's inputs, at small sizes. `benchmarks/reader.py` measures the times."""

import subprocess
import sys

import pytest
from support import ROOT, report

BY_SIZE = ("training", "arrows", "skipped", "caught", "one-line")


@pytest.mark.parametrize(
    ("kind", "size", "cause", "rank"),
    [
        *((kind, 3, "gpu-out-of-memory", 5) for kind in BY_SIZE),
        ("tracebacks", 96, "gpu-out-of-memory", 77),
        ("watchdog", 96, "rank-stalled", 77),
        ("dumps", 80, "rank-stalled", 77),
    ],
)
def test_the_failure_is_found(kind, size, cause, rank, tmp_path):
    subprocess.run(
        [sys.executable, ROOT / "benchmarks/make_hard_logs.py", kind, str(size), tmp_path / "job"], check=True
    )
    first = report("parse", tmp_path / "job")["findings"][0]
    assert (first["id"], first["ranks"]) == (cause, [rank])

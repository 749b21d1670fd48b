"""What many tests share."""

import importlib.util
import json
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
FIXTURES = ROOT / "fixtures"
DOCTOR = str(Path(sys.executable).with_name("nccl-doctor"))
needs_torch = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs torch")


def doctor(*words, **options):
    """Run the installed command."""
    options = {"capture_output": True, "text": True, "timeout": 300, **options}
    return subprocess.run([DOCTOR, *map(str, words)], **options)


def report(*words, **options):
    """The JSON report of a command."""
    done = doctor(*words, "--format", "json", **options)
    assert done.returncode in (0, 1), done.stderr
    return json.loads(done.stdout)

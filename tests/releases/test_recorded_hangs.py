"""The run folders that tools/planted_hangs.py recorded with other releases of torch, on gloo and on a GPU."""

import json
import shutil

import pytest
from support import FIXTURES

from nccl_doctor.commands.parse import read_facts
from nccl_doctor.engine.diagnose import diagnose

FAULTS = json.loads((FIXTURES / "watch" / "jobs" / "hangs.json").read_text())
RECORDINGS = sorted((FIXTURES / "releases").glob("torch-*/*.tar.xz"))


def headline(paths, rules):
    findings = diagnose(read_facts(paths, rules), rules).findings
    return next(((f.id, list(f.ranks)) for f in findings if f.role in ("cause", "symptom")), (None, []))


@pytest.mark.parametrize("archive", RECORDINGS, ids=lambda path: f"{path.parent.name}/{path.name.split('.')[0]}")
def test_the_cause_and_the_rank_are_named(archive, tmp_path, rules):
    planted = FAULTS[archive.name.split(".")[0]]
    shutil.unpack_archive(archive, tmp_path)
    assert headline([tmp_path], rules) == (planted["cause"], planted["blame"])
    # Without what the agents saw, the logs and dumps may tell less, but must not accuse another rank.
    _, blamed = headline([path for path in tmp_path.iterdir() if path.is_dir()], rules)
    assert blamed in (planted["blame"], [])


def test_an_old_and_the_newest_release_are_recorded():
    assert {"torch-2.4.1-gloo", "torch-2.16.0-gloo", "torch-2.16.0-nccl"} <= {path.parent.name for path in RECORDINGS}

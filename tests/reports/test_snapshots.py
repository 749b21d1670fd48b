"""Whole reports of hand-made diagnoses. After a wanted change: UPDATE_SNAPSHOTS=1 pytest tests/reports"""

import os

import pytest
from reports.samples import SAMPLES
from support import FIXTURES

from nccl_doctor.report.render import render
from nccl_doctor.version import __version__

CASES = [(name, "text", "txt") for name in SAMPLES]
CASES += [(name, "markdown", "md") for name in ("stall", "script", "many-jobs")]
CASES += [(name, "text", "verbose.txt") for name in ("stall", "stall-4096", "shared-gpus", "many-jobs")]
CASES += [("stall", "html", "html"), ("script", "sarif", "sarif")]


@pytest.mark.parametrize(("name", "form", "suffix"), CASES)
def test_snapshot(name, form, suffix):
    text = render(SAMPLES[name](), form, verbose="verbose" in suffix).replace(
        f"nccl-doctor {__version__}", "nccl-doctor VERSION"
    )
    text = text.replace(f'"{__version__}"', '"VERSION"')
    path = FIXTURES / "reports" / f"{name}.{suffix}"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        path.write_text(text)
    assert text == path.read_text()

import json
import subprocess
import sys

import pytest
from support import FIXTURES, report

import nccl_doctor

LOG = FIXTURES / "logs" / "duplicate" / "job.log"


def test_parse_gives_what_the_command_gives():
    diagnosis = nccl_doctor.parse(LOG)
    assert (diagnosis.verdict, diagnosis.headline.id) == ("failure", "duplicate-gpu")
    assert json.loads(diagnosis.to_json()) == report("parse", LOG)
    assert nccl_doctor.parse([str(LOG)], ignore="duplicate-gpu").headline.id != "duplicate-gpu"


@pytest.mark.parametrize("content", [LOG.read_text(), LOG.read_bytes(), LOG.read_text().encode("utf-16")], ids=range(3))
def test_parse_text_gives_what_parse_gives_for_the_file(content):
    assert nccl_doctor.parse_text(content, name=str(LOG)).findings == nccl_doctor.parse(LOG).findings


def test_check_gives_what_the_command_gives():
    script = FIXTURES / "scripts" / "mask_after_is_available.py"
    diagnosis = nccl_doctor.check(script)
    assert diagnosis.verdict == "failure"
    assert json.loads(diagnosis.to_json()) == report("check", script)


def test_every_rendering_leads_with_the_cause(capsys):
    diagnosis = nccl_doctor.parse(LOG)
    diagnosis.show()
    shown = (capsys.readouterr().out, str(diagnosis), repr(diagnosis), diagnosis.to_markdown(), diagnosis._repr_html_())
    assert all(diagnosis.headline.title in text for text in shown)
    assert diagnosis._repr_html_().lstrip().startswith("<")
    assert "node0" in diagnosis.to_markdown(redact=False)


def test_bad_input_raises_a_sentence(tmp_path):
    with pytest.raises(nccl_doctor.DoctorError, match="no such file"):
        nccl_doctor.parse(tmp_path / "absent.log")
    with pytest.raises(nccl_doctor.DoctorError, match="nothing to read"):
        nccl_doctor.parse_text("")
    with pytest.raises(nccl_doctor.DoctorError, match="For a file, use parse"):
        nccl_doctor.parse_text(LOG)
    with pytest.raises(nccl_doctor.DoctorError, match="no Python file"):
        nccl_doctor.check(LOG)
    with pytest.raises(nccl_doctor.DoctorError, match="nproc must be"):
        nccl_doctor.scan(nproc=0)


def test_importing_is_free_and_scanning_leaves_torch_alone():
    code = """
import sys, nccl_doctor
assert not {"yaml", "rich", "nccl_doctor.api"} & set(sys.modules)
assert not nccl_doctor.scan().facts.watches[0].processes[0].driver_started
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_scan_sees_the_callers_cuda_state(bench, stand_in):
    code = """
import os, torch, nccl_doctor
def look():
    diagnosis = nccl_doctor.scan()
    (me,) = diagnosis.facts.watches[0].processes
    print(me.driver_started, me.contexts, [f.id for f in diagnosis.findings if f.source == "watch"], flush=True)
look()
torch.cuda.set_device(1); torch.ones(1).cuda()
look()
if os.fork() == 0:
    look(); os._exit(0)
os.wait()
os.environ["CUDA_VISIBLE_DEVICES"] = "1"
look()
"""
    assert bench.run([sys.executable, "-c", code], env=stand_in, watched=False) == 0, bench.read("doctor.err")
    assert bench.read("doctor.out").splitlines() == [
        "False () []",
        "True (1,) []",
        "True () ['cuda-init-before-fork']",
        "True (1,) ['late-visible-devices']",
    ]

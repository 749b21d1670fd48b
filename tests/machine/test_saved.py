"""Saved scans: judged again elsewhere, and compared."""

import pytest
from machine.models import nvswitch
from support import FIXTURES, doctor, report

from nccl_doctor.engine.diagnose import diagnose
from nccl_doctor.report.render import render


@pytest.fixture
def fleet(rules, tmp_path):
    """Saves the scans of some hosts, of which node1 gets the fault."""

    def save(plant, count=4):
        for number in range(count):
            model = nvswitch(f"node{number}")
            if number == 1:
                plant(model)
            facts = model.scan(SLURM_STEP_ID="0", SLURM_PROCID=str(number), NCCL_DEBUG_FILE=f"/tmp/{number}.log")
            (tmp_path / f"node{number}.json").write_text(render(diagnose(facts, rules), "json"))
        return tmp_path

    return save


def test_hosts_that_agree_are_clean(fleet):
    done = doctor("parse", fleet(lambda model: None))
    assert done.stdout.startswith("CLEAN")
    assert "4 machines compared" in done.stdout


@pytest.mark.parametrize(
    ("plant", "rule", "says"),
    [
        (lambda m: m.stack.update(nccl_version="2.29.2"), "nccl-version-mismatch", "2.29.2 on node1; 2.28.9 on node0"),
        (lambda m: m.stack.update(torch_version="2.10.0"), "node-config-drift", "torch version"),
        (lambda m: m.environ.update(NCCL_PROTO="Simple"), "node-config-drift", "Simple on node1; not set on"),
        (lambda m: m.add_port(8, "Ethernet", 100, state="1: DOWN"), "node-config-drift", "8 on node1; 9 on"),
        (lambda m: m.add_interface("ib0", "fd00::5/64"), "address-family-mismatch", "IPv6 on node1"),
        (lambda m: m.gpu(4).update(remapped_rows=[0, 9, 0, 1]), "gpu-ecc-error", "GPU 4"),
        (lambda m: m.limits.update(memlock=[65536, 65536]), "ib-memlock-limit", "64 KiB"),
    ],
)
def test_the_odd_one_out_is_blamed(fleet, plant, rule, says):
    headline = report("parse", fleet(plant))["findings"][0]
    assert (headline["id"], headline["hosts"]) == (rule, ["node1"])
    assert says in headline["message"]


def test_of_two_hosts_that_differ_neither_is_blamed(fleet):
    headline = report("parse", fleet(lambda model: model.environ.update(NCCL_ALGO="Ring"), count=2))["findings"][0]
    assert (headline["id"], headline["hosts"]) == ("node-config-drift", [])


def test_markdown_hides_the_hosts_of_a_comparison(fleet):
    folder = fleet(lambda model: model.stack.update(nccl_version="2.29.2"))
    text = doctor("parse", folder, "--format", "markdown").stdout
    assert "2.29.2 on" in text
    assert "node1" not in text


def test_a_scan_saved_by_the_first_release_still_opens():
    """Made on a real H100. Never regenerate this file: it stands for the scans that users have kept."""
    found = report("parse", FIXTURES / "machine/saved-scan-h100.json")
    assert [finding["id"] for finding in found["findings"]] == ["duplicate-gpu"]
    assert found["facts"]["machines"][0]["gpus"][0]["name"] == "NVIDIA H100 80GB HBM3"
    assert report("parse", FIXTURES / "machine/saved-scan-h100.json", "--ignore", "duplicate-gpu")["verdict"] == "clean"


@pytest.mark.parametrize("number", ["NaN", "Infinity", "1e300", "9" * 400])
def test_a_number_that_no_clock_gives_is_named(tmp_path, number):
    watch = f'{{"standstill": {{"is_stall": true, "seconds": {number}}}}}'
    (tmp_path / "r.json").write_text(f'{{"schema": 1, "findings": [], "facts": {{"watches": [{watch}]}}}}')
    done = doctor("parse", tmp_path / "r.json")
    assert done.returncode == 2
    assert "seconds is out of range" in done.stderr

"""Settings from pyproject.toml, the site's file and the environment."""

import json
import shutil

import pytest
from support import FIXTURES, doctor, report

import nccl_doctor

FAILED = FIXTURES / "logs" / "duplicate" / "job.log"
RISKY = FIXTURES / "logs" / "restart-recovers" / "job.log"


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A project with the working folder deep inside. Returns a function that writes its settings."""
    (tmp_path / "src" / "deep").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "src" / "deep")
    return lambda text: (tmp_path / "pyproject.toml").write_text(f"[tool.nccl-doctor]\n{text}\n")


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setenv("NCCL_DOCTOR_SITE_CONFIG", str(tmp_path / "site.toml"))
    return (tmp_path / "site.toml").write_text


def test_each_place_wins_over_the_next_and_flags_win_over_all(project, site, monkeypatch):
    def status(*flags):
        return doctor("parse", RISKY, *flags).returncode

    site("strict = true")
    assert (status(), status("--no-config")) == (1, 0)
    project("strict = false")
    assert status() == 0
    monkeypatch.setenv("NCCL_DOCTOR_STRICT", "1")
    assert (status(), status("--no-strict")) == (1, 0)


def test_the_report_names_the_settings_that_it_used(project, site):
    site('strict = true\nignore = ["rank-stalled"]')
    project('ignore = ["duplicate-gpu"]')
    found = report("parse", FAILED)
    assert "duplicate-gpu" not in [finding["id"] for finding in found["findings"]]
    assert [(one["name"], one["origin"].rpartition("/")[2]) for one in found["settings"]] == [
        ("ignore", "pyproject.toml"),
        ("strict", "site.toml"),
    ]
    assert "Settings: from ../../pyproject.toml" in doctor("parse", FAILED).stdout
    assert "ignore = duplicate-gpu (from ../../pyproject.toml)" in doctor("parse", FAILED, "-v").stdout
    replaced = report("parse", FAILED, "--ignore", "rank-stalled")
    assert replaced["findings"][0]["id"] == "duplicate-gpu"
    assert [one["name"] for one in replaced["settings"]] == ["strict"]


def test_rules_are_found_from_the_file_that_names_them_and_the_api_uses_them(project, tmp_path):
    shutil.copytree(FIXTURES / "saved" / "rules-1", tmp_path / "ours")
    project('rules = ["ours"]\nignore = "scratch-disk-full"')  # Only that pack has the id.
    (tmp_path / "src" / "pyproject.toml").write_text("nearer, but broken and not ours")
    settings = json.loads(nccl_doctor.parse(FAILED).to_json())["settings"]
    assert [one["items"] for one in settings] == [["../../ours"], ["scratch-disk-full"]]
    assert doctor("explain", "scratch-disk-full").returncode == 0


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("strict = yes", "not valid TOML"),
        ('strict = "no"', "true or false"),
        ("ignore = [1]", "list of strings"),
        ("ignored = []", "unknown setting 'ignored'"),
        ('ignore = ["duplicate-gpus"]', "did you mean 'duplicate-gpu'"),
        ('rules = ["absent"]', "does not exist"),
    ],
)
def test_a_mistake_is_named_with_its_file(project, text, complaint):
    project(text)
    with pytest.raises(nccl_doctor.DoctorError, match=complaint) as raised:
        nccl_doctor.parse(FAILED)
    assert "pyproject.toml" in str(raised.value)


def test_a_mistake_does_not_keep_a_job_from_starting(project):
    project("strict = yes")
    assert doctor("parse", FAILED).returncode == 2
    done = doctor("run", "--", "echo", "started")
    assert (done.returncode, done.stdout) == (0, "started\n")
    assert "not valid TOML" in done.stderr


def test_scan_knows_our_variables(monkeypatch):
    monkeypatch.setenv("NCCL_DOCTOR_STRICT", "0")
    assert "not a name that the doctor knows" not in doctor("scan", "-v").stdout

"""Rules and settings that are no regular files get a message. Opening a named pipe would wait for ever."""

import os

import pytest
from support import FIXTURES, doctor

LOG = FIXTURES / "logs" / "duplicate" / "job.log"
MAKERS = {
    "pipe": os.mkfifo,
    "device": lambda path: path.symlink_to("/dev/zero"),
    "loop": lambda path: path.symlink_to(path),
}


@pytest.mark.parametrize("kind", MAKERS)
def test_in_a_rule_folder(kind, tmp_path):
    MAKERS[kind](tmp_path / "odd.yaml")
    done = doctor("parse", LOG, "--rules", tmp_path)
    assert done.returncode == 2
    assert "odd.yaml:1: the file cannot be read" in done.stderr


@pytest.mark.parametrize("kind", MAKERS)
def test_as_the_settings_of_the_site(kind, tmp_path, monkeypatch):
    MAKERS[kind](tmp_path / "site.toml")
    monkeypatch.setenv("NCCL_DOCTOR_SITE_CONFIG", str(tmp_path / "site.toml"))
    done = doctor("parse", LOG)
    assert done.returncode == 2
    assert "site.toml could not be read" in done.stderr


def test_a_pipe_named_pyproject_is_passed_over(tmp_path):
    os.mkfifo(tmp_path / "pyproject.toml")
    assert doctor("parse", LOG, cwd=tmp_path).returncode == 1

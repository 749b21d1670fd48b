"""Runs the blocks of docs/teams.md as they stand, with a job that fails as a real one did."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from support import DOCTOR, FIXTURES, ROOT, report

LOG = FIXTURES / "logs" / "duplicate" / "job.log"
HEADLINE = "FAILURE: Two ranks use the same GPU"
needs_root = pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="needs root, for namespaces")


def blocks(heading):
    section = (ROOT / "docs" / "teams.md").read_text().partition(f"# {heading}\n")[2].partition("\n##")[0]
    return re.findall(r"```\w+\n(.*?)```", section, re.DOTALL)


@pytest.fixture
def shell(tmp_path, monkeypatch):
    """Runs a command in a folder that has `launch.sh`, and a `kubectl` that prints the job's log as a pod's."""
    scripts = {"launch.sh": f"cat {LOG}; exit 1", "kubectl": f"sed 's|^|[pod/train-0/train] |' {LOG}"}
    for name, text in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{text}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", os.pathsep.join([str(tmp_path), str(Path(DOCTOR).parent), os.environ["PATH"]]))
    monkeypatch.chdir(tmp_path)
    return lambda *words: subprocess.run(words, capture_output=True, text=True, timeout=600)


def test_the_settings(shell, tmp_path):
    (tmp_path / "pyproject.toml").write_text(blocks("Shared settings")[0])
    shutil.copytree(FIXTURES / "saved" / "rules-1", tmp_path / "tools" / "doctor-rules")
    assert [setting["name"] for setting in report("parse", LOG)["settings"]] == ["rules", "ignore", "strict"]


@pytest.mark.slow
@needs_root
@pytest.mark.skipif(not shutil.which("sbatch"), reason="needs Slurm")
def test_slurm(shell, tmp_path):
    (tmp_path / "job.sbatch").write_text(blocks("Slurm")[0])
    done = shell("bash", ROOT / "tools" / "slurm-cluster.sh", "2", "sbatch", "--wait", "job.sbatch")
    assert done.returncode == 1, done.stderr
    assert HEADLINE in (tmp_path / "slurm-1.out").read_text().splitlines()[-22:]
    saved = json.loads((tmp_path / "runs" / "1.json").read_text())
    assert sorted(watch["host"] for watch in saved["facts"]["watches"]) == ["node0", "node1"]


@needs_root
def test_kubernetes(shell, tmp_path):
    manifest, pipe = blocks("Kubernetes")
    (container,) = yaml.safe_load(manifest)["spec"]["template"]["spec"]["containers"]
    # As the kubelet does, mount a file there, which then cannot be replaced. This /dev is the namespace's own.
    pod = """
        mkdir dev && touch message dev/null dev/termination-log && mount --bind /dev/null dev/null
        mount --bind message dev/termination-log && mount --rbind dev /dev && exec "$@"
    """
    assert shell("unshare", "--mount", "sh", "-ec", pod, "sh", *container["command"]).returncode == 1
    message = (tmp_path / "message").read_bytes()
    assert message.startswith(HEADLINE.encode())
    assert len(message) <= 4096
    assert shell("sh", "-c", pipe).stdout.startswith(HEADLINE)


def test_ci(shell, tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary.md")
    statuses = [shell("bash", "-ec", step["run"]).returncode for step in yaml.safe_load(blocks("CI")[0])]
    assert statuses == [0, 1, 1]
    assert (tmp_path / "summary.md").read_text().startswith(f"## {HEADLINE}")

"""The report options, through the installed command."""

import json
import os
import pty
import resource
import shutil
import socket
import subprocess
import sys

import pytest
from support import DOCTOR, FIXTURES, doctor

LOG = FIXTURES / "logs" / "duplicate" / "job.log"
SCRIPT = "import os\nos.environ['CUDA_AVAILABLE_DEVICES'] = '0'\nimport torch\n"
PLAIN = {name: value for name, value in os.environ.items() if name not in ("NO_COLOR", "FORCE_COLOR", "COLUMNS")}


@pytest.fixture
def log(tmp_path):
    (tmp_path / "logs").mkdir()
    return shutil.copy(LOG, tmp_path / "logs" / "job.log")


def test_output_makes_its_folder_and_knows_the_host(tmp_path):
    done = doctor("parse", LOG, "--output", tmp_path / "new" / "%h-100%%.json")
    assert (done.returncode, done.stdout) == (1, "")
    (written,) = (tmp_path / "new").iterdir()
    assert written.name == f"{socket.gethostname()}-100%.json"
    assert json.loads(written.read_text())["verdict"] == "failure"
    assert written.name in done.stderr


def test_output_replaces_the_target_of_a_link_and_keeps_its_mode(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.write_text("old")
    target.chmod(0o600)
    link.symlink_to(target)
    doctor("parse", LOG, "--output", link)
    assert link.is_symlink()
    assert target.read_text().startswith("FAILURE")
    assert target.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("way", ["same name", "symbolic link", "hard link", "folder", "standard input"])
def test_output_never_overwrites_an_input(way, log, tmp_path):
    output = tmp_path / "other" if "link" in way else log
    if "link" in way:
        (os.symlink if way == "symbolic link" else os.link)(log, output)
    with log.open() as file:
        source = {"folder": log.parent, "standard input": "-"}.get(way, log)
        done = doctor("parse", source, "--output", output, stdin=file)
    assert done.returncode == 2
    assert "would overwrite" in done.stderr
    assert log.read_bytes() == LOG.read_bytes()


def test_a_new_file_may_go_into_the_input_folder(log):
    assert doctor("parse", log.parent, "--output", log.parent / "report.md").returncode == 1
    assert (log.parent / "report.md").read_text().startswith("## FAILURE")


def test_check_may_replace_its_own_report_but_not_a_script(tmp_path):
    (tmp_path / "train.py").write_text(SCRIPT)
    (tmp_path / "found.sarif").write_text("old")
    assert doctor("check", ".", "--output", "train.py", cwd=tmp_path).returncode == 2
    assert (tmp_path / "train.py").read_text() == SCRIPT
    doctor("check", tmp_path, "--output", "found.sarif", cwd=tmp_path)
    (result,) = json.loads((tmp_path / "found.sarif").read_text())["runs"][0]["results"]
    place = result["locations"][0]["physicalLocation"]
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == ("train.py", 2)


def test_a_failed_write_keeps_the_old_file_and_shows_the_report(tmp_path):
    old = tmp_path / "report.txt"
    old.write_text("old")
    done = doctor("parse", LOG, "-o", old, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200)))
    assert done.returncode == 2
    assert "File too large" in done.stderr
    assert done.stdout.startswith("FAILURE")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("output", "reason"), [(".", "a folder"), ("logs/job.log/x", "not a folder"), ("", "file name")]
)
def test_an_impossible_output_is_one_sentence(output, reason, log, tmp_path):
    done = doctor("parse", log, "--output", output, cwd=tmp_path)
    assert done.returncode == 2
    assert reason in done.stderr
    assert done.stderr.count("\n") == 1


@pytest.mark.parametrize("output", ["/dev/stdout", "/dev/fd/1", "-"])
def test_output_to_standard_output_appends_where_the_shell_does(output, tmp_path):
    all_reports = tmp_path / "all"
    all_reports.write_text("before\n")
    with all_reports.open("a") as file:
        doctor("parse", LOG, "--output", output, capture_output=False, stdout=file)
    assert all_reports.read_text().startswith("before\nFAILURE")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_under_standard_output_is_one_sentence():
    with open("/dev/full", "w") as full:
        done = doctor("parse", LOG, capture_output=False, stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 2
    assert done.stderr == "nccl-doctor: The report could not be written: No space left on device.\n"


def on_a_terminal(**environment):
    ours, theirs = pty.openpty()
    with subprocess.Popen([DOCTOR, "parse", LOG], stdout=theirs, env={**PLAIN, "TERM": "xterm", **environment}):
        os.close(theirs)
        chunks = []
        try:
            while chunk := os.read(ours, 65536):
                chunks.append(chunk)
        except OSError:  # How Linux says that the other side has closed.
            pass
    os.close(ours)
    assert b"FAILURE" in b"".join(chunks)
    return b"".join(chunks)


def test_colour_is_for_terminals_that_want_it():
    assert b"\x1b[" in on_a_terminal()
    assert b"\x1b" not in on_a_terminal(NO_COLOR="1") + on_a_terminal(TERM="dumb")
    assert "\x1b" not in doctor("parse", LOG, env=PLAIN).stdout
    assert "\x1b[" in doctor("parse", LOG, env={**PLAIN, "FORCE_COLOR": "1"}).stdout


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
@pytest.mark.parametrize("form", ["text", "markdown"])
def test_a_narrow_encoding_spells_out_what_it_lacks(encoding, form, tmp_path):
    shutil.copy(LOG, tmp_path / "漢.log")
    done = doctor("parse", "漢.log", "--format", form, cwd=tmp_path, env={**PLAIN, "PYTHONIOENCODING": encoding})
    assert done.returncode == 1
    assert r"\u6f22.log" in done.stdout


def test_strict_fails_an_inconclusive_result(tmp_path):
    (tmp_path / "job.log").write_text("step 1\nstep 2\n")
    assert [doctor("parse", tmp_path, *more).returncode for more in ([], ["--strict"])] == [0, 1]


def test_json_does_not_import_rich():
    command = [sys.executable, "-X", "importtime", "-m", "nccl_doctor", "parse", LOG, "--format", "json"]
    imports = subprocess.run(command, capture_output=True, text=True).stderr
    assert "nccl_doctor.report.render" in imports
    assert " rich" not in imports

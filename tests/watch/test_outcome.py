"""Whatever the state of the streams, the folders and the doctor's own processes, the job ends as it would alone."""

import os
import resource
import signal
import stat
import subprocess
import sys

import pytest
from support import DOCTOR

from nccl_doctor.sources.machine import procfs

# Its status has one bit for each stream that fails.
TRY_STREAMS = """
import os
status = 0
for bit, action in enumerate((lambda: os.read(0, 1), lambda: os.write(1, b"out\\n"), lambda: os.write(2, b"err\\n"))):
    try:
        action()
    except OSError:
        status |= 1 << bit
os._exit(status)
"""
TALK = "echo ready; until [ -e go-on ]; do sleep 0.05; done; echo late; echo later >&2; touch finished; exit 7"


@pytest.mark.parametrize(
    ("redirection", "status"),
    [
        ("<&-", 1),
        (">&-", 2),
        ("2>&-", 4),
        ("<&- >&- 2>&-", 7),
        (">/dev/full", 2),
        (">/dev/full 2>&1", 6),
        ("1</dev/null", 2),
        (">file 2>&1", 0),
    ],
)
def test_the_job_finds_each_stream_as_it_is(bench, redirection, status):
    for prefix in ([], [DOCTOR, "run", "--"]):
        command = ["sh", "-c", f'exec "$@" {redirection}', "-", *prefix, sys.executable, "-c", TRY_STREAMS]
        assert bench.run(command, watched=False) == status
    assert "Traceback" not in bench.read("doctor.err")
    bench.assert_nothing_is_left()


def test_a_file_that_cannot_grow_fails_the_jobs_own_write(bench):
    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    assert bench.run([sys.executable, "-c", TRY_STREAMS], preexec_fn=no_room) == 6


def test_a_pipe_that_is_broken_already_fails_the_first_write(bench):
    reader, writer = os.pipe()
    os.close(reader)
    assert bench.run(["echo", "one line"], stdout=writer, stderr=writer) == 128 + signal.SIGPIPE
    os.close(writer)


def test_the_copy_of_a_file_holds_only_what_the_job_wrote(bench):
    (bench.folder / "log").write_text("an earlier job\n")
    code = "import os; os.environ['NCCL_P2P_DISABLED'] = '1'; os.system('" + TALK + "')"
    with open(bench.folder / "log", "ab") as log:
        doctor = bench.start([sys.executable, "-c", code], stdout=log, stderr=log)
    bench.until_written("log", "Did you mean")
    (bench.folder / "go-on").touch()
    assert bench.wait(doctor) == 0
    assert next(bench.folder.glob("run/*/output.log")).read_text() == "ready\nlate\nlater\n"


@pytest.mark.parametrize("victims", [("relay.py",), ("relay.py", "nccl-doctor"), ("exec cat 2>/dev/null",)])
def test_the_job_and_its_output_outlive_the_doctors_processes(bench, victims):
    doctor = bench.start(["sh", "-c", TALK], stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert doctor.stdout.readline() == b"ready\n"
    for victim in victims:
        (pid,) = [pid for pid in bench.processes() if any(w.endswith(victim) for w in procfs.arguments(pid))]
        os.kill(pid, signal.SIGKILL)
        bench.until(lambda pid=pid: procfs.task(pid) is None)
    (bench.folder / "go-on").touch()
    assert doctor.stdout.read().startswith(b"late\nlater\n")
    assert bench.wait(doctor) == (-signal.SIGKILL if "nccl-doctor" in victims else 7)
    assert (bench.folder / "finished").exists()
    bench.assert_nothing_is_left()


def test_a_script_without_an_interpreter_line(bench):
    (bench.folder / "launch").write_text('[[ "$1" = "a b" ]] && exit 9\n')
    (bench.folder / "launch").chmod(0o755)
    assert bench.run(["./launch", "a b"]) == 9


def test_a_parent_that_ignores_sigchld_does_not_hide_the_status(bench):
    assert bench.run(["sh", "-c", "exit 3"], preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN)) == 3


@pytest.mark.parametrize(("options", "others"), [((), False), (("--share",), True)])
def test_who_can_read_the_run_folder(bench, options, others):
    (bench.folder / "run").mkdir(0o755)
    assert bench.run(["sh", "-c", "touch made"], *options, umask=0o022) == 0
    assert [bool(path.stat().st_mode & stat.S_IROTH) for path in (bench.folder / "run").iterdir()] == [others] * 2
    assert (bench.folder / "made").stat().st_mode & stat.S_IROTH

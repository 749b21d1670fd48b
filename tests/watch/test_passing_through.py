"""The job must not notice the doctor."""

import fcntl
import json
import os
import resource
import select
import signal
import socket
import struct
import subprocess
import sys
import termios
from pathlib import Path

import pytest
from support import DOCTOR, doctor

from nccl_doctor.sources.machine import procfs
from nccl_doctor.sources.watch.nccl_logs import NcclLogs
from nccl_doctor.sources.watch.relay import MAX_LOG_BYTES

COUNT_SIGNALS = """
import os, signal, time
for number in (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1, signal.SIGHUP):
    signal.signal(number, lambda number, _: os.write(1, b"got %d.\\n" % number))
os.write(1, b"ready\\n")
while not os.path.exists("go-on"):
    time.sleep(0.02)
print("done", flush=True)
"""


def py(code):
    return [sys.executable, "-c", code]


@pytest.mark.parametrize(("script", "status"), [("exit 0", 0), ("exit 3", 3), ("kill -SEGV $$", 139)])
def test_exit_status(bench, script, status):
    assert bench.run(["sh", "-c", f"ulimit -c 0; {script}"], "--strict") == status
    assert (bench.report()["verdict"] == "failure") == bool(status)
    bench.assert_nothing_is_left()


def test_a_command_that_cannot_run(bench):
    assert bench.run(["no-such-program"]) == 127
    assert bench.read("doctor.err") == "nccl-doctor: cannot run no-such-program: No such file or directory.\n"
    assert bench.run(["./data.py"]) == 126
    bench.assert_nothing_is_left()


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ([], "Name the job"),
        (["--hang-timeout", "nan", "touch", "ran"], "not a number of seconds"),
        (["--hang-timeout", "0.5", "touch", "ran"], "at least 1 second"),
        (["--rules", "absent", "touch", "ran"], "absent"),
    ],
)
def test_wrong_usage_shows_before_the_job_starts(tmp_path, words, complaint):
    done = doctor("run", *words, cwd=tmp_path)
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert complaint in done.stderr


def test_bytes_input_arguments_and_descriptors_pass_unchanged(bench):
    data = bytes(range(256)) * 4000
    (bench.folder / "input").write_bytes(data)
    with open(bench.folder / "input") as source, open(bench.folder / "extra", "w") as extra:
        code = f"import os, sys; os.write({extra.fileno()}, repr(sys.argv[1:]).encode()); os.execvp('cat', ['cat'])"
        assert bench.run([*py(code), "--", "--dir", "a b"], stdin=source, pass_fds=[extra.fileno()]) == 0
    assert (bench.folder / "doctor.out").read_bytes() == data
    assert bench.read("extra") == "['--', '--dir', 'a b']"


def test_merged_streams_keep_their_order(bench):
    bench.run(["sh", "-c", "for i in $(seq 300); do echo o$i; echo e$i >&2; done"], stderr=subprocess.STDOUT)
    assert bench.read("doctor.out").split()[:600] == [f"{side}{n}" for n in range(1, 301) for side in "oe"]


def test_a_closed_pipe_reaches_the_job(bench):
    process = bench.start(["yes"], stdout=subprocess.PIPE)
    process.stdout.close()
    assert process.wait(120) == 128 + signal.SIGPIPE


def test_a_child_that_outlives_the_job_neither_holds_the_doctor_nor_loses_its_output(bench):
    assert bench.run(["sh", "-c", "(until [ -e go-on ]; do sleep 0.1; done; echo late) & echo early"]) == 0
    assert bench.read("doctor.out") == "early\n"
    (bench.folder / "go-on").touch()
    bench.until_written("doctor.out", "late")
    bench.assert_nothing_is_left()


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_each_signal_arrives_once(bench, send):
    process = bench.start(py(COUNT_SIGNALS))
    bench.until_written("doctor.out", "ready")
    numbers = [signal.SIGINT, signal.SIGUSR1, signal.SIGTERM, signal.SIGHUP]
    for number in numbers:
        detectors = {pid for pid in bench.processes() if procfs.arguments(pid) == ["cat"]}
        send(process.pid, number)
        bench.until_written("doctor.out", f"got {int(number)}.")
        # A new `cat` shows that the doctor has dealt with the signal.
        bench.until(lambda old=detectors: {p for p in bench.processes() if procfs.arguments(p) == ["cat"]} - old)
    (bench.folder / "go-on").touch()
    assert process.wait() == 0
    assert bench.read("doctor.out").splitlines() == ["ready", *(f"got {int(n)}." for n in numbers), "done"]


def test_nohup_still_protects_the_job(bench):
    code = "import signal; print(signal.getsignal(signal.SIGHUP) == signal.SIG_IGN)"
    bench.run(["nohup", DOCTOR, "run", "--", *py(code)], watched=False)
    assert bench.read("doctor.out") == "True\n"
    assert (bench.folder / "nccl-doctor-runs" / ".gitignore").exists()


def test_the_job_outlives_a_killed_doctor(bench):
    process = bench.start(py("import os; os.environ['NCCL_P2P_DISABLED'] = '1'" + COUNT_SIGNALS))
    bench.until_written("doctor.err", "Did you mean NCCL_P2P_DISABLE?")
    process.kill()
    process.wait()
    (bench.folder / "go-on").touch()
    bench.until_written("doctor.out", "done")
    assert "misspelled-env-var" in [finding["id"] for finding in bench.report()["findings"]]
    bench.assert_nothing_is_left()


class Terminal:
    def __init__(self, bench, command, **more):
        self.bench, self.seen = bench, b""
        self.master, slave = os.openpty()
        self.resize(101)
        ends = dict.fromkeys(("stdin", "stdout", "stderr"), slave)
        self.process = bench.start(command, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0), **ends, **more)

    def resize(self, columns):
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))

    def type(self, keys):
        os.write(self.master, keys)

    def expect(self, text):
        def has_shown():
            while select.select([self.master], [], [], 0)[0]:
                self.seen += os.read(self.master, 65536)
            return text in self.seen

        self.bench.until(has_shown)


def test_a_terminal_stays_a_terminal(bench):
    code = """
import os, sys, time
print("tty", os.isatty(0), os.isatty(1), os.isatty(2), os.get_terminal_size().columns)
sys.stderr.write("\\r 50%"); sys.stderr.flush()
print("hello", input())
while os.get_terminal_size().columns == 101: time.sleep(0.02)
print("now", os.get_terminal_size().columns)
time.sleep(600)
"""
    terminal = Terminal(bench, py(code))
    terminal.expect(b"tty True True True 101\r\n\r 50%")
    terminal.type(b"you\n")
    terminal.expect(b"hello you\r\n")
    terminal.resize(77)
    terminal.expect(b"now 77")
    terminal.type(b"\x03")
    terminal.expect(b"The job was interrupted")
    terminal.expect(b"explain killed-by-signal")
    assert terminal.process.wait() == -signal.SIGINT


def test_ctrl_z_and_fg(bench):
    (bench.folder / "job.py").write_text("import os; open('pid', 'w').write(str(os.getpid()))" + COUNT_SIGNALS)
    terminal = Terminal(bench, ["bash", "--norc", "--noprofile", "-i"], watched=False, env={"HISTFILE": os.devnull})
    terminal.type(f"{DOCTOR} run -- {sys.executable} job.py\n".encode())
    terminal.expect(b"ready")
    terminal.type(b"\x1a")
    terminal.expect(b"Stopped")
    job = int(bench.read("pid"))
    bench.until(lambda: procfs.task(job).state == "T")
    terminal.type(b"fg; echo status=$?\n")
    bench.until(lambda: procfs.task(job).state != "T")
    terminal.type(b"\x03")
    terminal.expect(b"got 2.")
    (bench.folder / "go-on").touch()
    terminal.expect(b"status=0")
    assert terminal.seen.count(b"got 2.") == 1


def test_a_full_disk_costs_only_the_copy(bench):
    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    code = "import os; os.environ['CUDA_VISIBLE_DEVICES'] = '0'; print('x' * 100000); raise SystemExit(7)"
    process = bench.start(py(code), preexec_fn=no_room, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    out, err = process.communicate()
    assert (process.returncode, out) == (7, "x" * 100000 + "\n")
    assert "ended with status 7" in err
    assert "could not be written" in " ".join(err.split())


def test_an_impossible_folder_or_report_file_does_not_stop_the_job(bench):
    (bench.folder / "run").touch()
    assert bench.run(["sh", "-c", "exit 5"], "--output", "run/report.md", env={"TMPDIR": str(bench.folder)}) == 5
    assert "takes its place" in bench.read("doctor.err")
    assert "ended with status 5" in bench.read("doctor.err")


def test_the_copy_of_the_output_keeps_both_ends(bench):
    script = f"echo first; yes 'a line of a very talkative job' | head -c {3 * MAX_LOG_BYTES}; echo last"
    assert bench.run(["sh", "-c", script], stdout=subprocess.DEVNULL) == 0
    (log,) = bench.folder.glob("run/*/output.log")
    kept = log.read_bytes()
    assert len(kept) <= MAX_LOG_BYTES
    assert kept.startswith(b"first\n")
    assert kept.endswith(b"last\n")


def test_nccl_logs_stay_small_while_nccl_holds_them_open(tmp_path):
    logs, limit = NcclLogs(tmp_path, limit=1 << 16), 1 << 16
    with open(tmp_path / "nccl.host.1.log", "wb", buffering=0) as nccl:
        for number in range(60000):
            nccl.write(b"line %d\n" % number)
            if number % 5000 == 0:
                logs.trim()
                assert sum(file.stat().st_blocks * 512 for file in tmp_path.iterdir()) < 2 * limit
        logs.close()
    (log,) = tmp_path.iterdir()
    lines = log.read_bytes().splitlines()
    assert (log.name, lines[0], lines[-1]) == ("nccl.host.1.log", b"line 0", b"line 59999")


def environment_of(bench, prelude="", **env):
    bench.run(py(f"import json, os; {prelude}print(json.dumps(dict(os.environ)))"), env=env)
    return json.loads(bench.read("doctor.out"))


def test_evidence_is_turned_on(bench):
    seen = environment_of(bench)
    own = bench.folder / "run" / socket.gethostname()
    assert (seen["NCCL_DEBUG"], Path(seen["NCCL_DEBUG_FILE"])) == ("INFO", own / "nccl.%h.%p.log")
    assert (seen["TORCH_FR_BUFFER_SIZE"], Path(seen["TORCH_FR_DUMP_TEMP_FILE"]).parent) == ("2000", own)


def test_the_users_own_choices_win(bench):
    chosen = {"NCCL_DEBUG": "WARN", "TORCH_NCCL_TRACE_BUFFER_SIZE": "0", "TORCH_NCCL_DUMP_ON_TIMEOUT": "0"}
    seen = environment_of(bench, **chosen)
    assert chosen.items() <= seen.items()
    assert seen.keys().isdisjoint({"NCCL_DEBUG_FILE", "TORCH_FR_BUFFER_SIZE"})
    assert "NCCL_DEBUG_FILE" not in environment_of(bench, "os.environ['NCCL_DEBUG'] = 'INFO'; ")
    (bench.folder / ".nccl.conf").write_text("NCCL_DEBUG=WARN\n")
    assert "NCCL_DEBUG" not in environment_of(bench, HOME=str(bench.folder))


def test_a_folder_that_is_used_again_forgets_the_earlier_run(bench):
    assert bench.run(py("raise KeyError('first run')")) == 1
    (bench.folder / "run" / "notes").mkdir()
    assert bench.run(["true"]) == 0
    assert bench.report()["verdict"] != "failure"
    assert (bench.folder / "run" / "notes").is_dir()
    assert "first run" in next(bench.folder.glob("run/.nccl-doctor-previous/*/output.log")).read_text()

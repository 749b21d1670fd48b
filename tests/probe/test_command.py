"""The installed command on one machine: real gloo ranks, and the direct engine on modelled GPUs."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest
from support import DOCTOR, doctor, report

pytestmark = pytest.mark.slow
PATIENT = ("--timeout", "240")


def failures(result):
    return [finding["id"] for finding in result["findings"] if finding["role"] in ("cause", "symptom")]


def fake_torch(tmp_path, monkeypatch, code):
    """Only the probe's ranks run the code; `rank` is theirs."""
    package = tmp_path / "site" / "torch"
    package.mkdir(parents=True)
    (package / "distributed.py").touch()
    start = "import os, sys, time\nif 'probe_rank' in sys.argv[0]:\n    rank = int(sys.argv[-1][5:])\n"
    (package / "__init__.py").write_text(f"{start}    {code}\n")
    monkeypatch.setenv("PYTHONPATH", str(package.parent))


def processes(tmp_path):
    """The command lines of whatever descends from this test, by pid."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if str(tmp_path).encode() in (folder / "environ").read_bytes() and int(folder.name) != os.getpid():
                found[int(folder.name)] = (folder / "cmdline").read_text()
    return found


def eventually(condition):
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


def rank_pid(tmp_path, rank):
    return eventually(lambda: next((pid for pid, line in processes(tmp_path).items() if f"rank={rank}" in line), None))


def test_gloo_passes_and_says_that_nccl_was_not_tested(tmp_path):
    done = doctor("probe", *PATIENT, "--format", "json")
    result = json.loads(done.stdout)
    probe = result["facts"]["probe"]
    assert (done.returncode, probe["backend"], probe["ranks"], probe["ok"]) == (0, "gloo", 2, True)
    (baseline,) = probe["experiments"]
    assert min(baseline[key] for key in ("startup_seconds", "latency_us", "bus_bandwidth_gb_s")) > 0
    assert any("NCCL was not tested" in gap["why"] for gap in result["not_checked"])
    assert "passed" in done.stderr
    assert not processes(tmp_path)
    assert not list((tmp_path / "tmp").glob("nccl-doctor*"))


def test_a_wrong_gloo_interface_is_named_with_its_remedy(tmp_path, cluster):
    script = "GLOO_SOCKET_IFNAME=eth9 on node0 nccl-doctor probe --timeout 240 -o out.json"
    result = cluster(1, script)["out"]
    assert failures(result) == ["socket-ifname-no-match"]
    assert result["findings"][0]["fixes"][0]["command"] == "unset GLOO_SOCKET_IFNAME"
    assert "nccl-doctor-probe-" not in json.dumps(result)


def test_scan_can_probe(gpus):
    facts = report("scan", "--probe", *gpus(2))["facts"]
    assert (len(facts["machines"]), facts["probe"]["ok"], facts["probe"]["engine"]) == (1, True, "nccl")


def test_a_hang_has_a_place(tmp_path, monkeypatch):
    fake_torch(tmp_path, monkeypatch, "time.sleep(1000)")
    result = report("probe", "--timeout", "3")
    assert failures(result) == ["probe-failed"]
    assert result["findings"][0]["title"] == "The probe hung in stage import"
    assert len(result["facts"]["probe"]["experiments"]) == 1
    assert not processes(tmp_path)


@pytest.mark.parametrize(
    ("code", "cause", "ranks", "words"),
    [
        ("os.kill(os.getpid(), 11) if rank else time.sleep(1000)", "native-crash", [1], "SIGSEGV in stage import"),
        ("os.kill(os.getpid(), 9) if rank else time.sleep(1000)", "killed-by-signal", [1], "SIGKILL"),
        ("raise ImportError('half installed')", "probe-failed", [], "ImportError: half installed"),
        ("os._exit(7)", "probe-failed", [], "exited with status 7"),
    ],
)
def test_a_rank_that_dies_is_a_finding(tmp_path, monkeypatch, code, cause, ranks, words):
    fake_torch(tmp_path, monkeypatch, code)
    result = report("probe", *PATIENT)
    assert (failures(result), result["findings"][0]["ranks"]) == ([cause], ranks)
    assert words in result["findings"][0]["message"]


def test_a_stopped_rank_is_named_and_removed(tmp_path, monkeypatch):
    fake_torch(tmp_path, monkeypatch, "time.sleep(1000)")
    with subprocess.Popen([DOCTOR, "probe", "--timeout", "8", "--format", "json"], stdout=subprocess.PIPE) as process:
        os.kill(rank_pid(tmp_path, 1), signal.SIGSTOP)
        result = json.load(process.stdout)
    assert (failures(result), result["findings"][0]["ranks"]) == (["rank-stalled"], [1])
    assert not processes(tmp_path)


@pytest.mark.parametrize("blow", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_nothing_outlives_the_doctor(tmp_path, monkeypatch, blow):
    fake_torch(tmp_path, monkeypatch, "os.system('sleep 1000')")
    # A test runner in the background ignores SIGINT, and its children would inherit that.
    start = {"stderr": subprocess.PIPE, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen([DOCTOR, "probe", *PATIENT], **start) as process:
        eventually(lambda: sum(line.startswith("sleep") for line in processes(tmp_path).values()) == 2)
        os.kill(rank_pid(tmp_path, 1), signal.SIGSTOP)
        process.send_signal(blow)
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode == (130 if blow == signal.SIGINT else -blow)
    eventually(lambda: not processes(tmp_path) and not list((tmp_path / "tmp").glob("nccl-doctor*")))


def test_one_gpu_is_shared_and_every_change_is_listed(gpus, tmp_path, monkeypatch):
    monkeypatch.setenv("NCCL_DEBUG_FILE", str(tmp_path / "mine.log"))
    result = report("probe", *gpus(1), *PATIENT)
    probe = result["facts"]["probe"]
    assert (probe["ok"], probe["shared_gpu"], probe["experiments"][0]["transports"]) == (True, True, ["NET/Socket"])
    names = [change["name"] for change in probe["changed"]]
    assert names == ["NCCL_DEBUG", "NCCL_DEBUG_FILE", "NCCL_HOSTID", "NCCL_SOCKET_IFNAME"]
    assert any("no link between GPUs" in gap["why"] for gap in result["not_checked"])
    assert failures(result) == []


def test_chosen_gpus_get_one_rank_each_and_need_no_port(gpus, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        monkeypatch.setenv("MASTER_PORT", str(taken.getsockname()[1]))
        result = report("probe", *gpus(4), *PATIENT, "--gpus", "0,3")
    probe = result["facts"]["probe"]
    assert [rank["gpu"] for rank in probe["experiments"][0]["ranks"]] == [0, 3]
    assert [change["name"] for change in probe["changed"]] == ["NCCL_DEBUG"]
    assert "port-in-use" not in [finding["id"] for finding in result["findings"]]


def test_the_log_rules_judge_the_log_and_point_into_the_saved_file(gpus, monkeypatch, tmp_path):
    monkeypatch.setenv("NCCL_ALGO", "Rnig")
    log = tmp_path / "probe.log"
    result = report("probe", *gpus(2), *PATIENT, "--save-log", log)
    assert failures(result) == ["invalid-nccl-setting"]
    assert result["facts"]["probe"]["remedy"] == [{"name": "NCCL_ALGO", "value": None, "reason": None}]
    line = next(line for line in result["findings"][0]["evidence"] if line["file"] == str(log))
    assert line["text"].partition("\n")[0] in log.read_text().split("\n")[line["line"] - 1]


def test_a_wrong_sum_is_caught_and_a_saved_report_is_judged_again(gpus, tmp_path):
    saved = tmp_path / "probe.json"
    assert doctor("probe", *gpus(2, fault="wrong"), *PATIENT, "--output", saved).returncode == 1
    finding = report("parse", saved)["findings"][0]
    assert finding["id"] == "wrong-result"
    assert "passed twice with NCCL_P2P_DISABLE=1" in finding["message"]
    assert "element 1,000 of 16,384" in finding["evidence"][0]["text"]


def test_pairs_draw_the_matrix(gpus):
    text = doctor("probe", *gpus(3, fault="wrong", bad_gpu=2), *PATIENT, "--pairs", "--no-experiments", "-v").stdout
    assert "Every pair with GPU 2" in " ".join(text.split())
    assert ["2", "wrong", "wrong", "-"] in [line.split() for line in text.splitlines()]


def test_without_torch_and_gpu_there_is_nothing_to_probe(model):
    done = doctor("probe", "--python", model / "venv")
    assert (done.returncode, "has no torch" in done.stderr) == (2, True)
    gaps = report("scan", "--probe", "--python", model / "venv")["not_checked"]
    assert "A live all_reduce" in [gap["what"] for gap in gaps]


@pytest.mark.parametrize(
    ("words", "says"),
    [
        ("--gpus 0,0", "names a GPU twice"),
        ("--gpus first", "neither 'all' nor a list"),
        ("--gpus 0,3", "CUDA sees no GPU"),
        ("--timeout 0", "not a number of seconds"),
        ("--python /nowhere", "not a program"),
        ("--ignore p2p-hung", "p2p-hang"),
        ("--join", "needs a launcher"),
        ("--master 127.0.0.1:29500", "give all of"),
        ("--master 127.0.0.1:99999 --nnodes 2 --node-rank 0", "is not HOST:PORT"),
        ("--master 127.0.0.1:29500 --nnodes 2 --node-rank 2", "counts from 0"),
        ("--save-log a.txt --output a.txt", "same file"),
    ],
)
def test_wrong_usage(words, says, tmp_path):
    done = doctor("probe", *words.split(), cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert says in done.stderr
    assert not processes(tmp_path)

"""The injected code, on the oldest and the newest Python, against a stand-in driver and torch."""

import json
import sys
from pathlib import Path

import pytest

RANKS = """
for rank in 0 1; do RANK=$((FIRST + rank)) LOCAL_RANK=$rank WORLD_SIZE=$((FIRST + 2)) "$@" & pids="$pids $!"; done
for pid in $pids; do wait $pid || status=1; done; exit $status
"""


def two_ranks(*command):
    return ["sh", "-c", RANKS, "-", *command]


def own_findings(bench):
    return [f for f in bench.report()["findings"] if f["source"] == "watch" and f["role"] in ("cause", "risk")]


@pytest.mark.parametrize(
    ("mistake", "env", "status", "cause", "ranks", "words"),
    [
        ("late_mask", {}, 0, "late-visible-devices", [0, 1], "18 set CUDA_VISIBLE_DEVICES=1, but CUDA had been "
         "initialised at mistakes.py:17"),
        ("late_mask_through_import", {}, 0, "late-visible-devices", [0, 1], "`import utils` had initialised CUDA at "
         "utils.py:3, so it was ignored"),
        ("mask_then_rank", {}, 1, "masked-device-index", [1], "mistakes.py:44 selects GPU 1 in rank 1"),
        ("local_rank_as_device", {"STAND_IN_GPUS": "1"}, 1, "invalid-device-ordinal", [1], "sees only 1 GPU"),
        ("global_rank_as_device", {"FIRST": "2"}, 1, "global-rank-as-device", [2, 3], "whose local rank is 0"),
        ("fork_after_cuda", {}, 0, "cuda-init-before-fork", [0, 1], "at mistakes.py:59, then mistakes.py:61 forked"),
        ("no_selection", {}, 0, "device-not-set", [1], "from mistakes.py:78 on"),
        ("same_selection", {}, 0, "duplicate-gpu", [0, 1], "selected at mistakes.py:84"),
        ("misspelling", {}, 0, "misspelled-env-var", [], "Did you mean CUDA_VISIBLE_DEVICES?"),
    ],
)  # fmt: skip
def test_mistakes(bench, python, stand_in, mistake, env, status, cause, ranks, words):
    assert bench.run(two_ranks(python, "mistakes.py", mistake), env={"FIRST": "0", **stand_in, **env}) == status
    found = own_findings(bench)[0]
    assert (found["id"], found["ranks"]) == (cause, ranks)
    assert words in found["message"]


def test_a_driver_that_starts_behind_torchs_back_is_found_by_sampling(bench, python, stand_in):
    assert bench.run([python, "mistakes.py", "late_mask_after_pinning"], env=stand_in) == 0
    (process,) = bench.watch()["processes"]
    assert [finding["id"] for finding in own_findings(bench)] == ["late-visible-devices"]
    # On a starved machine the sampler may not get its turn. It must then name no line rather than a wrong one.
    assert process["driver_at"] is None or process["driver_at"]["line"] == 30


def test_only_the_setting_after_the_first_collective_is_late(bench, python, stand_in):
    assert (
        bench.run([python, "mistakes.py", "late_nccl_setting"], env={**stand_in, "RANK": "0", "WORLD_SIZE": "1"}) == 0
    )
    (found,) = own_findings(bench)
    assert (found["id"], [line["line"] for line in found["evidence"]]) == ("late-nccl-env", [93, 90])


@pytest.mark.parametrize("job", ["early_mask", "harmless_fork", "local_rank_as_device"])
def test_correct_jobs_raise_nothing(bench, python, stand_in, job):
    assert bench.run([python, "mistakes.py", job], env=stand_in) == 0
    assert own_findings(bench) == []
    assert bench.watch()["processes"][0]["contexts"] == [0]


def test_a_stall_without_a_flight_recorder(bench, python, stand_in):
    (bench.folder / "job.py").write_text(
        "import os, torch, data\n"
        "torch.distributed.init_process_group('nccl')\n"
        "data.load_batch(0, os.environ['RANK'] == '1')\n"
        "torch.distributed.all_reduce(None)\n"
    )
    options = ("--hang-timeout", 6, "--kill-after", 0)
    assert bench.run(two_ranks(python, "job.py"), *options, env={**stand_in, "FIRST": "0"}) == 124
    found = own_findings(bench)[0]
    assert (found["id"], found["confidence"], found["ranks"]) == ("rank-stalled", "certain", [1])
    bench.assert_nothing_is_left()


def test_watching_imports_nothing_and_starts_nothing(bench, python, stand_in):
    code = (
        "import sys, os; os.environ['CUDA_VISIBLE_DEVICES'] = '1'\n"
        "print([sorted(sys.modules), sys.path, len(os.listdir('/proc/self/task')), "
        "'libcuda' in open('/proc/self/maps').read()])"
    )
    bench.run([python, "-c", code], env=stand_in, watched=False, name="plain")
    bench.run([python, "-c", code], env=stand_in)
    (plain_modules, *plain), (modules, *watched) = (
        json.loads(bench.read(name).replace("'", '"').replace("False", "false")) for name in ("plain.out", "doctor.out")
    )
    assert watched == plain
    added = {name for name in set(modules) - set(plain_modules) if not name.startswith("_nccl_doctor_agent")}
    assert added <= {"sitecustomize", "__future__", "atexit"}


def test_an_existing_sitecustomize_still_runs_once(bench, python):
    (bench.folder / "site").mkdir()
    (bench.folder / "site" / "sitecustomize.py").write_text(
        "import sys; sys.runs = getattr(sys, 'runs', 0) + 1; OWNER = 'them'"
    )
    code = "import sitecustomize, sys; print(sys.runs, sitecustomize.OWNER, '_nccl_doctor_agent' in sys.modules)"
    assert bench.run([python, "-c", code], env={"PYTHONPATH": str(bench.folder / "site")}) == 0
    assert bench.read("doctor.out") == "1 them True\n"


def test_pythons_that_are_too_old_run_unwatched(bench):
    old = sorted(Path.home().glob(".pyenv/versions/[23].7.*/bin/python"))
    if not old:
        pytest.skip("neither Python 2.7 nor 3.7 is installed")
    for python in old:
        assert bench.run(["sh", "-c", '"$0" -B -c "print(1)" 2>&1', python]) == 0
        assert bench.read("doctor.out") == "1\n"


def test_old_torch_gets_the_old_names_of_the_recorder(bench, stand_in, python):
    code = "import os, torch; print(os.environ.get('TORCH_NCCL_TRACE_BUFFER_SIZE'), os.environ['TORCH_FR_BUFFER_SIZE'])"
    for version, expected in (("2.6.0+cu124", "2000 2000\n"), ("2.11.0", "None 2000\n")):
        bench.run([python, "-c", code], env={**stand_in, "STAND_IN_TORCH": version})
        assert bench.read("doctor.out") == expected


def test_secrets_are_not_recorded(bench, python):
    code = "import os; os.environ.update(NCCL_API_TOKEN='hunter2-a', NCCL_VENDOR_THING='hunter2-b', OTHER='hunter2-c')"
    bench.run([python, "-c", code, "--password=hunter2-d"])
    assert "NCCL_VENDOR_THING" in json.dumps(bench.watch())
    assert "hunter2" not in json.dumps(bench.report())


def test_a_watchdog_that_frees_the_waiting_rank_before_killing_it_is_no_recovery(bench, python, stand_in):
    (bench.folder / "job.py").write_text(
        "import os, signal, time, torch\n"
        "torch.distributed.init_process_group('nccl')\n"
        "while os.environ['RANK'] == '1' and not os.path.exists('aborted'): time.sleep(0.02)\n"
        "if os.environ['RANK'] == '0':\n"
        "    torch.distributed.all_reduce(None)\n"
        "    torch.distributed.distributed_c10d.GroupMember.WORLD.count += 1\n"
        "    time.sleep(1)\n"
        "    open('aborted', 'w')\n"
        "os.kill(os.getpid(), signal.SIGKILL)\n"
    )
    doctor = bench.start(two_ranks(python, "job.py"), "--hang-timeout", 4, env={**stand_in, "FIRST": "0"})
    bench.until_written("doctor.err", "Rank 1 is at job.py:3")
    (bench.folder / "arrived.1.1").touch()
    assert bench.wait(doctor) == 1
    assert "recovered" not in bench.read("doctor.err")
    assert bench.headline() == ("rank-stalled", "cause", [1])


def test_wrapped_functions_behave_as_before(bench, python):
    code = (
        "import os, pickle, sys\n"
        "assert all(pickle.loads(pickle.dumps(f)) is f for f in (sys.exit, os._exit, os.putenv))\n"
        "class App:\n"
        "    leave = sys.exit\n"
        "App().leave(9)\n"
    )
    assert bench.run([python, "-c", code]) == 9


def test_reading_a_stack_does_not_crash_a_job_whose_finalizers_let_go_of_the_gil(bench, stand_in):
    assert bench.run([sys.executable, "finalizers.py"], env=stand_in) == 0
    assert bench.read("doctor.out") == "The collector is on.\n"


def test_a_rank_that_runs_python_is_not_signalled_for_its_stacks(bench, python, stand_in):
    """Reading them without the GIL would crash it now and then. Here the agent is silent because it cannot write."""
    (bench.folder / "job.py").write_text(
        "import resource, signal, sys, time, torch\n"
        "torch.distributed.init_process_group('nccl')\n"
        "time.sleep(1)\n"
        "signal.signal(signal.SIGURG, lambda *_: sys.exit(3))\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))\n"
        "for _ in range(60):\n"
        "    time.sleep(0.1)\n"
    )
    assert bench.run([python, "job.py"], "--hang-timeout", 4, env={**stand_in, "RANK": "0", "WORLD_SIZE": "1"}) == 0

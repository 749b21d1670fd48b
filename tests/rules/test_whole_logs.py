"""Whole logs: which run and which error count, whom they blame, and advice in the job's own terms."""

import pytest

from nccl_doctor.commands.parse import read_facts
from nccl_doctor.engine.diagnose import diagnose
from nccl_doctor.engine.load import load_rules
from nccl_doctor.report.render import render
from nccl_doctor.sources.logs.named import NamedStream

RULES = load_rules()
STEPS = "".join(f"step {step} | loss: 2.{step}15\n" for step in range(1, 6))
LOST_PEER = "[rank1]: RuntimeError: [pair.cc:534] Connection closed by peer [10.0.0.1]:14215\n"
CANCELLED = "slurmstepd: error: *** JOB 12 ON gpu1 CANCELLED AT 2025-01-01T10:00:00{} ***\n"
NO_GPU = "RuntimeError: No CUDA GPUs are available"
ECC = "RuntimeError: CUDA error: uncorrectable ECC error encountered"


def raised(error, prefix="", line=9):
    lines = ("Traceback (most recent call last):", f'  File "train.py", line {line}, in <module>', "    main()", error)
    return "".join(f"{prefix}{text}\n" for text in lines)


def deepspeed_start(hour):
    return f"[2024-01-01 {hour}:00:00,000] [INFO] [runner.py:571:main] cmd = python -m deepspeed.launcher.launch a.py\n"


def failed_on(host, error, line=9):
    table = f"Root Cause (first observed failure):\n  host      : {host}\n  rank      : 1 (local_rank: 1)\n"
    return raised(error, "[rank1]: ", line) + table + "  exitcode  : 1 (pid: 77)\n"


def judge(log="", **files):
    texts = {name.replace("__", "."): text for name, text in files.items()} or {"job.log": log}
    return diagnose(read_facts([NamedStream.of_text(*file) for file in texts.items()], RULES), RULES)


def advice(diagnosis):
    return "\n".join(f"{fix.text} {fix.command} {fix.code}" for fix in diagnosis.headline.fixes)


@pytest.mark.parametrize(
    ("ending", "verdict"),
    [
        ("", "inconclusive"),
        ("Epoch 3 training complete\n", "inconclusive"),
        ("Epoch 3 step 50/50 | loss: 1.234\n", "inconclusive"),
        ("Epoch 3/3 step 50/50 | loss: 1.234\n", "clean"),
        ("Loading shards: 100%|████| 8/8 [12:00<00:00, 90.0s/it]\n", "inconclusive"),
        ("100%|████| 621/621 [7:55:10<00:00, 45.91s/it]\n", "clean"),
        ("Training completed\n", "clean"),
        ("Total training time: 4:49:16\n" + "wandb: a summary\n" * 30, "clean"),
        ("Training completed\n" + STEPS, "inconclusive"),
        ("Training completed\n" + LOST_PEER, "warning"),
        ("Training completed\nSegmentation fault (core dumped)\n", "warning"),
        ("Training completed\n" + raised("KeyError: 'best'"), "failure"),
        (LOST_PEER + "Training completed\n", "failure"),
        ("run.sh: line 4: 77 Killed   python train.py\nTraining finished\n", "failure"),
    ],
)
def test_a_job_is_clean_only_if_it_reached_its_end_unharmed(ending, verdict):
    assert judge(STEPS + ending).verdict == verdict


def test_the_last_of_several_runs_counts_and_the_others_are_listed():
    first = deepspeed_start(10) + raised(NO_GPU)
    diagnosis = judge(first + deepspeed_start(11) + raised("KeyError: 'lr'"))
    assert [(f.id, f.role) for f in diagnosis.findings] == [("rank-exception", "cause"), ("no-gpu-visible", "risk")]
    assert judge(first + deepspeed_start(11) + STEPS + "Training completed\n").verdict == "clean"


def test_an_error_that_a_killed_job_had_survived_is_not_its_cause():
    warning = (
        "gpu1:7:9 [0] init.cc:871 NCCL WARN Duplicate GPU detected : rank 0 and rank 1 both on CUDA device 3d000\n"
    )
    assert judge(warning + STEPS + CANCELLED.format(" DUE TO TIME LIMIT")).headline.id == "scheduler-cancelled"


@pytest.mark.parametrize(("lines_after", "cause"), [(3, "rank-exception"), (300, "scheduler-cancelled")])
def test_a_caught_exception_is_no_cause_if_the_job_lived_on(lines_after, cause):
    caught = raised("TimeoutError: the tool was slow").replace("<module>", "call_tool")
    assert judge(caught + "a rollout is done\n" * lines_after + CANCELLED.format("")).headline.id == cause


def test_an_exception_that_its_library_calls_safe_to_ignore_is_no_cause():
    prefix = "(TrainController pid=7) "
    notice = f"{prefix}Failed to send resource request. If this is rare, it's safe to ignore this error.\n"
    caught = raised("ray.exceptions.GetTimeoutError: Get timed out", prefix).replace("<module>", "send_request")
    assert judge(caught).verdict == "failure"
    assert judge((notice + caught) * 2).verdict == "inconclusive"
    assert "KeyError" in judge(notice + caught + raised("KeyError: 'lr'")).headline.message
    assert judge(notice + raised("KeyError: 'lr'", prefix)).verdict == "failure"


@pytest.mark.parametrize(("steps_after", "verdict"), [(4, "failure"), (60, "warning")])
@pytest.mark.parametrize("label", ["", "0: ", "[pod/head-0/ray] "])
def test_the_lines_that_rays_driver_prints_as_it_dies_are_no_progress(label, steps_after, verdict):
    under_hydra = raised("KeyError: 'reward'").replace("<module>", "main")
    relayed = "".join(f"(Worker pid=7) step {step} | loss: 2.115\n" for step in range(1, steps_after + 1))
    assert judge("".join(label + line for line in (under_hydra + relayed).splitlines(True))).verdict == verdict


@pytest.mark.parametrize("reason", [" DUE TO TIME LIMIT", " DUE TO PREEMPTION", ""])
@pytest.mark.parametrize(
    ("warning", "cause"),
    [
        ("NET/IB : Got completion with error 12, opcode 1, len 0, vendor err 129", "ib-retry-exceeded"),
        ("Cuda failure 'out of memory'", "gpu-out-of-memory"),
    ],
)
def test_a_job_that_hangs_after_an_nccl_error_does_not_need_more_time(warning, cause, reason):
    error, notice = f"gpu1:41:52 [0] net.cc:789 NCCL WARN {warning}\n", CANCELLED.format(reason)
    diagnosis = judge(STEPS + error + notice)
    (stop,) = (finding for finding in diagnosis.findings if finding.id == "scheduler-cancelled")
    assert (diagnosis.headline.id, stop.explained_by) == (cause, cause)


@pytest.mark.parametrize(
    "log",
    [
        "{notice}{error}",
        "{error}" + STEPS + "{notice}",
        "{error}" + "Still at work, in words that show no step.\n" * 300 + "{notice}",
        "ImportError: libtorch_cuda.so: undefined symbol: ncclCommSplit\n{notice}",
        "W0101 10:00:00.000000 5 api.py:723] Received 15 death signal, shutting down workers\n{notice}",
    ],
    ids=["after the notice", "steps follow", "much follows", "perhaps caught", "the scheduler's own signal"],
)
def test_the_time_limit_stays_the_cause_beside_other_errors(log):
    error = "gpu1:41:52 [0] net.cc:789 NCCL WARN NET/IB : Got completion with error 12, opcode 1\n"
    notice = CANCELLED.format(" DUE TO TIME LIMIT")
    assert judge(log.format(error=error, notice=notice)).headline.id == "scheduler-cancelled"


def test_the_cython_frames_of_a_library_are_not_the_users_code():
    inner = '  File "pyarrow/error.pxi", line 91, in pyarrow.lib.check_status\npyarrow.lib.ArrowInvalid: bad JSON'
    assert "starting at train.py line 9" in advice(judge(raised(inner)))


def test_an_exception_that_the_job_prints_at_every_step_is_no_failure():
    skipped = "ValueError: no answer could be extracted from sample 7\n"
    assert judge(skipped + STEPS + skipped).verdict == "warning"


@pytest.mark.parametrize(("suffix", "blamed"), [("", (1,)), (" [repeated 2x across cluster]", ())])
def test_a_rank_whose_timeout_ray_may_have_folded_is_not_blamed(suffix, blamed):
    timeout = (
        "(Worker pid=4{0}) [rank{0}]:[E ProcessGroupNCCL.cpp:607] [Rank {0}] Watchdog caught collective operation"
        " timeout: WorkNCCL(SeqNum=9, OpType=ALLREDUCE, NumelIn=1, NumelOut=1, Timeout(ms)=600000) ran for 600034"
        " milliseconds before timing out."
    )
    assert judge(f"dist_world_size=3\n{timeout.format(0)}\n{timeout.format(2)}{suffix}\n").headline.ranks == blamed


def test_a_download_that_was_reset_is_no_lost_peer():
    reset = "WARNING: retrying after ConnectionResetError(104, 'Connection reset by peer')\n"
    assert judge(reset + raised("KeyError: 'lr'")).headline.role == "cause"


def test_the_time_limit_does_not_hide_the_exception_before_it():
    assert judge(raised("KeyError: 'lr'", "[rank1]: ") + CANCELLED.format(" DUE TO TIME LIMIT")).action == "fix-code"


def test_an_assertion_without_text_is_told_by_its_source():
    log = (
        'Traceback (most recent call last):\n  File "a.py", line 2, in <module>\n    assert size > 0\nAssertionError\n'
    )
    assert "`assert size > 0`" in judge(log).headline.message


@pytest.mark.parametrize(("ranks", "blamed"), [([5], (5,)), ([4, 5, 6, 7], (4, 5, 6, 7)), ([0, 1, 2, 4, 5, 7], ())])
def test_an_error_that_most_ranks_share_blames_nobody(ranks, blamed):
    log = "dist_world_size=8\n" + "".join(raised("KeyError: 'lr'", f"[rank{rank}]: ") for rank in ranks)
    assert judge(log).headline.ranks == blamed


@pytest.mark.parametrize(
    ("errors", "hosts"), [({1: NO_GPU}, ("gpu2",)), ({0: NO_GPU, 1: NO_GPU}, ()), ({1: "KeyError: 'lr'"}, ())]
)
def test_sruns_labels_name_the_only_host_that_failed(errors, hosts):
    log = "".join(raised(error, f"{task}: ") for task, error in errors.items())
    log += "srun: error: gpu2: task 1: Exited with exit code 1\nsrun: error: gpu1: task 0: Terminated\n"
    assert judge(log).headline.hosts == hosts


@pytest.mark.parametrize(
    ("log", "wanted", "unwanted"),
    [
        ("***** Running training *****\n" + raised("RuntimeError: CUDA out of memory."), "per_device_train", "rocm"),
        ("vLLM is using nccl==2.21.5\n" + raised("RuntimeError: CUDA out of memory."), "--max-model-len", "rocm"),
        (raised("RuntimeError: HIP out of memory."), "rocm-smi", "nvidia"),
        ("jaxlib.xla_extension.XlaRuntimeError: RESOURCE_EXHAUSTED: Out of memory\n", "XLA_PYTHON", "torch"),
        ("=>> PBS: job killed: walltime 3610 exceeded limit 3600\n", "-l walltime=", "--time"),
        (CANCELLED.format(" DUE TO TIME LIMIT"), "--time", "walltime"),
    ],
)
def test_advice_is_in_the_jobs_own_terms(log, wanted, unwanted):
    text = advice(judge(log))
    assert wanted in text
    assert unwanted not in text.lower()


@pytest.mark.parametrize(
    ("log", "action", "hosts"),
    [
        (CANCELLED.format(""), "none", ()),
        (raised("KeyboardInterrupt"), "none", ()),
        (CANCELLED.format(" DUE TO PREEMPTION"), "retry", ()),
        (raised("OSError: [Errno 116] Stale file handle"), "retry", ()),
        ("srun: error: Node failure on gpu7\n", "exclude-host", ("gpu7",)),
        (CANCELLED.format(" DUE TO NODE FAILURE"), "get-evidence", ()),
        (failed_on("gpu7", ECC), "exclude-host", ("gpu7",)),
        (raised(ECC), "get-evidence", ()),
    ],
)
def test_the_action_is_one_that_a_restart_loop_can_carry_out(log, action, hosts):
    diagnosis = judge(log)
    assert (diagnosis.action, diagnosis.headline.hosts) == (action, hosts)


def test_a_folders_files_are_joined_into_jobs_and_side_files_are_none():
    diagnosis = judge(
        **{"a.1001.o": STEPS, "a.1001.e": raised(NO_GPU), "a.1002.o": STEPS + "Training completed\n"},
        b_node0__log=deepspeed_start(10) + STEPS,
        b_node1__log=raised("KeyError: 'lr'"),
        c__out=deepspeed_start(15),
        c__err=raised(NO_GPU),
        config__yaml="lr: 0.1\n",
    )
    assert {job.job: job.id for job in diagnosis.jobs} == {
        "a.1001.e (+1)": "no-gpu-visible",
        "a.1002.o": None,
        "b_node0.log (+1)": "rank-exception",
        "c.err (+1)": "no-gpu-visible",
    }


@pytest.mark.parametrize(("error", "suspects"), [(ECC, ["gpu7"]), ("KeyError: 'lr'", [])])
def test_a_host_is_suspected_only_for_what_a_host_can_cause(error, suspects):
    diagnosis = judge(**{f"slurm-{number}.out": failed_on("gpu7", error) for number in (1, 2)})
    assert [suspect.host for suspect in diagnosis.suspect_hosts] == suspects


def test_the_overview_shows_each_exception_and_counts_lines_apart():
    logs = {f"slurm-{n}.out": raised("KeyError: 'lr'", line=line) for n, line in enumerate((9, 9, 20))}
    text = render(judge(**logs), "text")
    assert "KeyError at train.py:9 (2 jobs)" in text
    assert "train.py:20: KeyError" in text

from support import FIXTURES

LOGS = FIXTURES / "logs"


def init(host, pid, rank, size, comm_id="0xaa", device=0, step="COMPLETE"):
    return (
        f"{host}:{pid}:{pid} [{device}] NCCL INFO comm 0x55{rank}0 rank {rank} nranks {size} cudaDev {device} "
        f"nvmlDev {device} busId 1000 commId {comm_id} - Init {step}"
    )


def timeout(rank, seq=9, op="ALLREDUCE"):
    return (
        f"[rank{rank}]:[E101 10:00:00.1 ProcessGroupNCCL.cpp:689] [Rank {rank}] Watchdog caught collective operation "
        f"timeout: WorkNCCL(SeqNum={seq}, OpType={op}, NumelIn=8, NumelOut=8, Timeout(ms)=600000) ran for 600010 "
        "milliseconds before timing out."
    )


def trace(rank, count, op="AllReduce"):
    return (
        f"gpu1:{10 + rank}:{10 + rank} [0] NCCL INFO {op}: opCount {count:x} sendbuff 0x7f00 recvbuff 0x7f00 count 64 "
        f"datatype 7 op 0 root 0 comm 0x55{rank}0 [nranks=3] stream (nil)"
    )


THREE_RANKS = [init("gpu1", 10 + rank, rank, 3) for rank in range(3)]


def test_a_folder_of_jobs_is_kept_apart_and_names_the_host_blamed_again(judge):
    def stalled(pid):
        hosts = [init(f"gpu{rank}", pid, rank, 3, comm_id=f"0x{pid}") for rank in range(3)]
        return [*hosts, timeout(0), timeout(1)]

    healthy = (LOGS / "healthy-2/job.log").read_text()
    diagnosis = judge({"slurm-101.out": stalled(50), "slurm-102.out": healthy, "slurm-103.out": stalled(60)})
    assert [(job.verdict, job.ranks) for job in diagnosis.jobs] == [("failure", (2,)), ("clean", ()), ("failure", (2,))]
    assert [(suspect.host, len(suspect.jobs)) for suspect in diagnosis.suspect_hosts] == [("gpu2", 2)]


def test_output_and_error_files_of_one_scheduler_job_are_one_job(judge):
    files = {"train-4001.out": THREE_RANKS, "train-4001.err": [timeout(0), timeout(2)], "train-4002.err": [timeout(1)]}
    assert [job.ranks for job in judge(files).jobs] == [(1,), ()]


def test_runs_in_separate_folders_keep_their_own_dumps(judge):
    files = {f"{name}/{path.name}": path.read_bytes() for name in ("stall", "size") for path in (LOGS / name).iterdir()}
    assert {(job.id, job.ranks) for job in judge(files).jobs} == {("rank-stalled", (2,)), ("collective-mismatch", (1,))}


def test_two_machines_with_one_name_and_one_pid_are_two_ranks_that_share_no_gpu(judge):
    shape = "box:7:7 [0] NCCL INFO comm 0x5500 rank {} nRanks 2 nNodes 2 localRanks 1 localRank 0 MNNVL 0"
    diagnosis = judge({f"{rank}.log": [shape.format(rank), init("box", 7, rank, 2)] for rank in range(2)})
    (job,) = diagnosis.facts.jobs
    assert ([process.rank for process in job.processes], job.machines, job.shared_gpus) == ([0, 1], 2, ())


def test_one_hosts_paste_does_not_prove_a_one_machine_job(judge):
    (job,) = judge({"job.log": [init("gpu1", 10 + rank, rank, 16) for rank in range(8)]}).facts.jobs
    assert (job.world_size, job.machines, job.multi_node) == (16, None, None)


def test_subgroups_are_not_taken_for_the_world(judge):
    pairs = [init("gpu1", 10 + pid, pid % 2, 2, comm_id=f"0xa{pid // 2}") for pid in range(4)]
    assert judge({"job.log": pairs}).facts.jobs[0].world_size is None


def test_two_silent_ranks_are_not_blamed(judge):
    lines = [*(init("gpu1", 10 + rank, rank, 4) for rank in range(4)), timeout(0), timeout(1)]
    headline = judge({"job.log": lines}).findings[0]
    assert (headline.id, headline.ranks) == ("collective-timeout", ())
    assert "ranks 2 and 3" in headline.message


def test_when_every_rank_waits_the_link_is_suspected(judge):
    headline = judge({"job.log": [*THREE_RANKS, *map(timeout, range(3))]}).findings[0]
    assert (headline.id, headline.fixes[0].command) == ("collective-timeout", "nccl-doctor probe --gpus all")


def test_one_rank_left_behind_by_a_broken_link_is_no_mismatch(judge):
    lines = [*THREE_RANKS, timeout(0, 10), timeout(1, 10), timeout(2, 9)]
    assert judge({"job.log": lines}).findings[0].id == "collective-timeout"


def test_trace_lines_alone_show_the_rank_that_stopped(judge):
    steps = [trace(rank, count) for count in range(9) for rank in range(3)]
    headline = judge({"job.log": [*THREE_RANKS, *steps, trace(0, 9), trace(2, 9)]}).findings[0]
    assert (headline.id, headline.ranks, headline.confidence) == ("rank-stalled", (1,), "likely")


def test_an_earlier_trace_line_shows_a_mismatch(judge):
    calls = [(rank, count) for count in range(9) for rank in range(3)]
    steps = [trace(*call, "AllGather" if call == (1, 7) else "AllReduce") for call in calls]
    headline = judge({"job.log": [*THREE_RANKS, *steps]}).findings[0]
    assert (headline.id, headline.ranks) == ("collective-mismatch", (1,))
    assert [line.text.split()[2:5] for line in headline.evidence] == [
        ["AllGather:", "opCount", "7"],
        ["AllReduce:", "opCount", "7"],
    ]


def test_trace_lines_that_never_count_prove_nothing(judge):
    steps = [trace(rank, 0, op) for op in ("AllReduce", "AllGather") * 3 for rank in range(3)]
    assert judge({"job.log": [*THREE_RANKS, *steps, trace(0, 0), trace(2, 0)]}).verdict == "inconclusive"


def test_a_rank_with_an_exception_outranks_the_wait_for_it(judge):
    lines = [*THREE_RANKS, "[rank1]: KeyError: 'labels'", timeout(0), timeout(2)]
    causes = [finding for finding in judge({"job.log": lines}).findings if finding.role == "cause"]
    assert [(finding.id, finding.ranks) for finding in causes] == [("rank-exception", (1,))]


def test_an_exception_of_every_rank_blames_none(judge):
    lines = [*THREE_RANKS, *(f"[rank{rank}]: KeyError: 'labels'" for rank in range(3))]
    headline = judge({"job.log": lines}).findings[0]
    assert (headline.id, headline.ranks, headline.count) == ("rank-exception", (), 3)


def test_an_exception_that_wraps_a_known_cause_is_no_second_cause(judge):
    frames = ["Traceback (most recent call last):", '  File "train.py", line 3, in <module>', "    main()"]
    lines = [*frames, "RuntimeError: No CUDA GPUs are available", ""]
    lines += ["The above exception was the direct cause of the following exception:", "", *frames, "SetupError: failed"]
    diagnosis = judge({"job.log": lines})
    assert ([finding.id for finding in diagnosis.findings], diagnosis.unexplained) == (["no-gpu-visible"], ())


def test_a_quoted_source_line_is_not_evidence(judge):
    lines = ["Traceback (most recent call last):", '  File "train.py", line 3, in <module>']
    lines += ['    log("Duplicate GPU detected : rank 0 and rank 1 both on CUDA device 1000")', "NameError: log"]
    assert [finding.id for finding in judge({"job.log": lines}).findings] == ["rank-exception"]


def test_an_error_line_that_no_rule_claims_is_listed(judge):
    diagnosis = judge({"job.log": ["step 1", "ERROR: The flux is out of phase"]})
    assert (diagnosis.verdict, diagnosis.action) == ("inconclusive", "get-evidence")
    assert [(line.line, line.text[-12:]) for line in diagnosis.unexplained] == [(2, "out of phase")]


def test_an_earlier_attempts_cause_does_not_explain_a_later_symptom(judge):
    agent = "E0101 10:00:0{0}.000000 5 torch/distributed/elastic/multiprocessing/api.py:826] "
    failed = agent + "failed (exitcode: 1) local_rank: 1 (pid: 1{0}) of binary: /usr/bin/python"
    diagnosis = judge({"job.log": ["[rank1]: KeyError: 'labels'", failed.format(1), timeout(1), failed.format(2)]})
    leading = [(finding.id, finding.role, finding.attempt) for finding in diagnosis.findings[:2]]
    assert leading == [("rank-exception", "cause", 0), ("collective-timeout", "symptom", 1)]


def test_before_torch_2_2_the_rank_comes_from_the_watchdogs_own_prefix(judge):
    line = "[E ProcessGroupNCCL.cpp:916] [Rank 1] NCCL watchdog thread terminated with exception: CUDA error: "
    headline = judge({"job.log": [line + "uncorrectable ECC error encountered"]}).findings[0]
    assert (headline.id, headline.ranks) == ("gpu-ecc-error", (1,))


def test_a_log_dir_stays_with_its_launchers_output_among_other_jobs(judge):
    paths = [path for name in ("duplicate-log-dir", "sigkill") for path in (LOGS / name).rglob("*.log")]
    jobs = judge({str(path.relative_to(LOGS)): path.read_bytes() for path in paths}).jobs
    assert sorted(job.job.rpartition("/")[2] for job in jobs) == ["duplicate-log-dir", "sigkill"]

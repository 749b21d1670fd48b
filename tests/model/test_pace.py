"""Slow ranks in Flight Recorder dumps: real ones, and those of simulated jobs in shapes that one GPU cannot run."""

import json
import lzma
import math
import pickle
import random

import pytest
from support import FIXTURES, doctor, report

import nccl_doctor

REAL = {"loader-timed": 2, "pauses-timed": 3, "gpu": 1, "nccl2-loader": 2, "even-timed": None, "nccl2-even": None}
STAMPS = ("time_created_ns", "time_discovered_started_ns", "time_discovered_completed_ns")
EPOCH = 1.8e9


def judged(folder, dumps, skew=None, keep=slice(None)):
    """Writes the dumps, with some ranks' clocks ahead by so many seconds, and diagnoses them."""
    for rank, dump in enumerate(dumps):
        shift = int((skew or {}).get(rank, 0) * 1e9)
        entries = [e | {key: e[key] + shift for key in STAMPS if e.get(key)} for e in dump["entries"][keep]]
        (folder / f"nccl_trace_rank_{rank}").write_bytes(pickle.dumps(dump | {"entries": entries}))
    return nccl_doctor.parse(folder)


def blamed(diagnosis):
    return [rank for finding in diagnosis.findings if finding.id == "slow-rank" for rank in finding.ranks]


def real(name):
    return [pickle.loads(lzma.decompress(file.read_bytes())) for file in sorted((FIXTURES / "slow" / name).iterdir())]


class Simulation:
    """Ranks with a Python thread and a GPU each. Python waits for the GPU only in `read_loss`."""

    def __init__(self, size, timed=False, seed=0):
        self.ranks, self.timed, self.random = range(size), timed, random.Random(seed)
        self.python, self.gpu = [0.0] * size, [0.0] * size
        self.entries, self.counts, self.groups = [[] for _ in self.ranks], {}, {}
        self.watchdog = [self.random.random() for _ in self.ranks]

    def work(self, seconds, extra=None, on_gpu=False):
        for rank in self.ranks:
            spent = seconds * self.random.uniform(0.95, 1.05) + (extra or {}).get(rank, 0)
            self.python[rank] += 0.001 if on_gpu else spent
            self.gpu[rank] = max(self.gpu[rank] + spent * on_gpu, self.python[rank])

    def call(self, op, elements, members=None, seconds=0.002):
        members = tuple(members or self.ranks)
        name = "0" if len(members) == len(self.ranks) else str(members)
        self.groups[name] = members
        seq = self.counts[name] = self.counts.get(name, 0) + 1
        end = max(self.gpu[rank] for rank in members) + seconds
        for rank in members:
            noticed = (math.ceil(end / 0.1002 - self.watchdog[rank]) + self.watchdog[rank]) * 0.1002
            entry = {"process_group": (name, ""), "collective_seq_id": seq, "profiling_name": f"nccl:{op}"}
            entry |= {"input_sizes": [[elements]], "input_dtypes": ["Float"], "state": "completed"}
            entry |= {"time_created_ns": int((EPOCH + self.python[rank]) * 1e9), "is_p2p": op == "send"}
            entry |= {"time_discovered_completed_ns": int((EPOCH + noticed) * 1e9)}
            self.entries[rank].append(entry | ({"duration_ms": (end - self.gpu[rank]) * 1e3} if self.timed else {}))
            self.gpu[rank] = end

    def read_loss(self):
        self.python = list(self.gpu)

    def ddp(self, extra=lambda step: {}, steps=100, on_gpu=False, reads_loss=True):
        for step in range(steps):
            self.work(0.04, extra(step), on_gpu)
            for bucket in (250_000, 6_500_000, 6_500_000, 3_000_000):
                self.work(0.004, on_gpu=on_gpu)
                self.call("all_reduce", bucket)
            if step % 10 == 0:
                self.call("all_reduce", 1)
            if reads_loss:
                self.read_loss()
            else:  # CUDA's queue of launches is full.
                self.python = [max(python, gpu - 1) for python, gpu in zip(self.python, self.gpu, strict=True)]
        return self.dumps()

    def dumps(self):
        config = {name: {"ranks": str(list(members))} for name, members in self.groups.items()}
        return [{"version": "2.10", "pg_config": config, "entries": entries} for entries in self.entries]


@pytest.mark.parametrize("name", REAL)
@pytest.mark.parametrize("skew", [{}, {0: 0.03}, {1: -0.08}, {2: 0.02}, {0: -7.5, 2: 3600}])
def test_real_dumps_name_their_slow_rank_whatever_the_clocks_say(tmp_path, name, skew):
    assert blamed(judged(tmp_path, real(name), skew)) == ([] if REAL[name] is None else [REAL[name]])


@pytest.mark.parametrize(
    ("name", "expected", "words"),
    [
        ("kernel-unread", [("slow-rank", (1,))], "the work on its GPU takes longer"),
        ("loader", [("slow-rank", (2,))], "waits for its loader, in __getitem__ at train.py:28"),
        ("pauses", [("slow-rank", (0,))], "train.py:53"),
        ("comm", [("communication-bound", ())], "96.6 MiB in 4 calls"),
        ("even-unread", [], "No slow rank shows"),
    ],
)
def test_what_run_recorded_on_a_gpu(name, expected, words):
    diagnosis = nccl_doctor.parse(FIXTURES / "slow" / "runs" / f"{name}.json.xz")
    assert [(finding.id, finding.ranks) for finding in diagnosis.findings] == expected
    assert words in " ".join(diagnosis.to_text().split())


def test_a_long_job_that_is_sampled_seldom_still_gets_its_line(tmp_path):
    saved = json.loads(lzma.decompress((FIXTURES / "slow" / "runs" / "loader.json.xz").read_bytes()))
    for rank in saved["step_times"]:
        first = rank["times"][0][len(rank["times"][0]) // 4]
        samples = [sample for sample in rank["profile"]["samples"] if sample[0] > first]
        # Ten times as far apart, so that most lie before the collectives that are still on record.
        last = samples[-1][0]
        rank["profile"]["samples"] = [[last - 10 * (last - time), 10 * weight, n] for time, weight, n in samples]
    (tmp_path / "steps.json").write_text(json.dumps(saved))
    assert "in __getitem__ at train.py:28" in nccl_doctor.parse(tmp_path).findings[0].message


def test_a_delay_counts_once_although_each_call_of_its_step_is_late(tmp_path):
    pace = judged(tmp_path, real("gpu")).facts.jobs[0].pace
    assert pace.step == pytest.approx(124, rel=0.07)  # The job printed 124 ms, against 51 without the delay.
    assert pace.straggler.cost == pytest.approx(124 - 51, rel=0.07)


@pytest.mark.parametrize("name", ["gpu", "loader-timed"])
def test_clocks_are_set_without_the_start_of_the_job(tmp_path, name):
    diagnosis = judged(tmp_path, real(name), {0: 0.1}, keep=slice(30, None))
    assert blamed(diagnosis) == [REAL[name]]
    assert diagnosis.findings[0].confidence == "likely"


def test_a_delay_that_a_clock_could_feign_is_only_possible(tmp_path):
    diagnosis = judged(tmp_path, real("nccl2-loader"), keep=slice(30, -12))
    assert (blamed(diagnosis), diagnosis.findings[0].confidence) == ([2], "possible")


@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize(
    ("extra", "expected"),
    [
        pytest.param(lambda step: {2: 0.01}, [2], id="a seventh of each step"),
        pytest.param(lambda step: {2: 0.03, 3: 0.03}, [2, 3], id="half of the ranks"),
        pytest.param(lambda step: {1: 0.5 * (step % 20 == 5)}, [1], id="recurring pauses"),
        pytest.param(lambda step: {1: 0.04 * (step > 60)}, [1], id="slow since lately"),
        pytest.param(lambda step: {}, [], id="jitter"),
        pytest.param(lambda step: {0: 5.0 * (step == 50)}, [], id="one checkpoint"),
        pytest.param(lambda step: {0: 0.5 * (step < 20)}, [], id="warm-up"),
        pytest.param(lambda step: {step // 5 % 4: 0.2 * (step % 5 == 0)}, [], id="each rank in turn"),
    ],
)
def test_who_is_blamed_in_a_ddp_job(tmp_path, timed, extra, expected):
    assert blamed(judged(tmp_path, Simulation(4, timed).ddp(extra))) == expected


@pytest.mark.parametrize("seed", range(10))
def test_no_clock_makes_an_even_job_uneven(tmp_path, seed):
    skew = {rank: random.Random(seed * 10 + rank).uniform(-0.1, 0.1) for rank in range(3)}
    assert blamed(judged(tmp_path, Simulation(3, seed=seed).ddp(), skew, keep=slice(40, None))) == []


@pytest.mark.parametrize("reads_loss", [True, False])
def test_durations_show_a_slow_gpu_whose_python_is_on_time(tmp_path, reads_loss):
    dumps = Simulation(3, timed=True).ddp(lambda step: {1: 0.02}, on_gpu=True, reads_loss=reads_loss)
    diagnosis = judged(tmp_path, dumps)
    assert blamed(diagnosis) == [1]
    assert "on its GPU" in diagnosis.findings[0].message


def test_without_durations_the_report_says_that_a_slow_gpu_may_not_show(tmp_path):
    judged(tmp_path, Simulation(3).ddp(lambda step: {1: 0.02}, on_gpu=True, reads_loss=False))
    assert "TORCH_NCCL_ENABLE_TIMING=1" in doctor("parse", tmp_path, "-v").stdout


@pytest.mark.parametrize("timed", [False, True])
def test_a_rank_that_its_tensor_parallel_peer_holds_up_is_not_blamed(tmp_path, timed):
    job = Simulation(8, timed)
    for _ in range(60):
        job.work(0.04, {5: 0.03})
        for pair in ((0, 1), (2, 3), (4, 5), (6, 7)):
            job.call("all_reduce", 4096, pair)
        job.read_loss()
        for replicas in ((0, 2, 4, 6), (1, 3, 5, 7)):
            job.call("all_reduce", 1_000_000, replicas)
        job.read_loss()
    assert blamed(judged(tmp_path, job.dumps())) == [5]


def test_the_equal_layers_of_fsdp_make_one_step(tmp_path):
    job = Simulation(2)
    for _ in range(30):
        for ops in [["all_gather"]] * 8 + [["all_gather", "reduce_scatter"]] * 8:
            job.work(0.01)
            for op in ops:
                job.call(op, 1_000_000)
        job.read_loss()
    assert judged(tmp_path, job.dumps()).facts.jobs[0].pace.step == pytest.approx(16 * 10 + 24 * 2, rel=0.25)


def test_neither_metrics_nor_evaluation_pass_for_steps(tmp_path):
    job = Simulation(2, timed=True)
    for step in range(240):
        job.work(0.05, {1: 0.01})
        job.call("all_reduce", 1_000_000)
        if step % 10 == 9:
            job.call("all_reduce", 12)
        for _ in range(10 if step % 20 == 19 else 0):
            job.call("all_reduce", 1000, seconds=0.001)
        job.read_loss()
    diagnosis = judged(tmp_path, job.dumps())
    assert blamed(diagnosis) == [1]
    assert diagnosis.facts.jobs[0].pace.step == pytest.approx(63, rel=0.05)


@pytest.mark.parametrize("timed", [False, True])
def test_unequal_stages_of_a_pipeline_draw_nothing(tmp_path, timed):
    job = Simulation(3, timed)
    for _ in range(60):
        job.call("send", 4096, (0, 1))
        job.call("send", 4096, (1, 2))
        job.work(0.03, {2: 0.05})
        job.call("all_reduce", 1)
        job.read_loss()
    diagnosis = judged(tmp_path, job.dumps())
    assert diagnosis.findings == ()
    assert diagnosis.facts.jobs[0].pace.limit == "pipeline"


def test_slow_collectives_with_no_late_rank_give_the_bandwidth(tmp_path):
    job = Simulation(4, timed=True)
    for _ in range(40):
        job.work(0.02)
        job.call("all_reduce", 25_000_000, seconds=0.1)
        job.read_loss()
    (finding,) = judged(tmp_path, job.dumps()).findings
    assert (finding.id, finding.ranks) == ("communication-bound", ())
    assert "1.5 GB/s" in finding.message  # 100 MB in 0.1 s, times 2(n-1)/n.


def test_many_ranks_share_bars_and_the_slow_one_has_its_own(tmp_path):
    judged(tmp_path, Simulation(32, timed=True).ddp(lambda step: {17: 0.05}, steps=40))
    assert report("parse", tmp_path)["facts"]["jobs"][0]["pace"]["ranks"][0]["ranks"] == [17]
    bars = [line.split() for line in doctor("parse", tmp_path, "-v").stdout.splitlines() if "###" in line]
    assert bars[0][:2] == ["rank", "17"] and "." not in bars[0][2]
    assert bars[1][:2] == ["31", "ranks"] and bars[1][2].count(".") > 10


def test_html_shades_the_steps_in_which_a_rank_paused(tmp_path):
    html = judged(tmp_path, real("pauses-timed"))._repr_html_()
    strips = html.partition("Ranks over time")[2].split('<div style="display:flex')[1:]
    dark = [strip.count("58,1.00)") + strip.count("58,0.9") + strip.count("58,0.5") for strip in strips]
    assert "rank 3" in strips[0] and dark[0] >= 4 and dark[1:] == [0, 0, 0]


def test_a_saved_report_keeps_the_finding(tmp_path):
    doctor("parse", FIXTURES / "slow" / "gpu", "--format", "json", "--output", tmp_path / "saved.json")
    assert report("parse", tmp_path / "saved.json")["findings"][0]["ranks"] == [1]


@pytest.mark.parametrize("damage", [None, "soon", -5, 1e300, [1]])
def test_a_dump_with_damaged_times_does_not_hide_the_others(tmp_path, damage):
    dumps = real("pauses-timed")
    dumps[0]["entries"][100]["duration_ms"] = damage
    assert blamed(judged(tmp_path, dumps)) == [3]


@pytest.mark.parametrize("seed", range(15))
def test_garbled_records_get_a_report(tmp_path, seed):
    chance = random.Random(seed)
    dumps = Simulation(chance.randint(2, 4), timed=seed % 2).ddp(lambda step: {1: 0.03}, steps=40)
    garbling = {
        "time_created_ns": lambda: chance.choice([0, int(EPOCH * 1e9), chance.getrandbits(60)]),
        "time_discovered_completed_ns": lambda: chance.choice([None, 1, chance.getrandbits(60)]),
        "duration_ms": lambda: chance.choice([None, 0, 1e9]),
        "collective_seq_id": lambda: chance.randrange(200),
        "input_sizes": lambda: [[chance.choice([0, -3, 7, 1 << 70])]],
        "process_group": lambda: (chance.choice("012"), ""),
        "profiling_name": lambda: chance.choice(["gloo:barrier", "nccl:send 0->1", "nccl:broadcast"]),
    }
    for key in chance.sample(sorted(garbling), 2):
        share = chance.choice([0.02, 0.3, 1])
        garbled = chance.sample(dumps, chance.choice([1, len(dumps)]))
        for entry in (entry for dump in garbled for entry in dump["entries"]):
            if chance.random() < share:
                entry[key] = garbling[key]()
    diagnosis = judged(tmp_path, dumps)
    assert "could not be drawn" not in diagnosis.to_text(verbose=True)
    assert not [gap for gap in diagnosis.not_checked if "bug" in gap.why]

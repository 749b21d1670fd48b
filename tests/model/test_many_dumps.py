"""The dumps of a large job: what is kept of them, and that child processes change nothing."""

import copy
import json
import multiprocessing
import os
import pickle

import pytest
from support import FIXTURES

from nccl_doctor.commands.parse import read_facts
from nccl_doctor.engine.diagnose import diagnose
from nccl_doctor.facts.codec import to_data
from nccl_doctor.model import pace
from nccl_doctor.sources.cores import Workers
from nccl_doctor.sources.logs.named import NamedStream
from nccl_doctor.sources.workers import map_in_processes

STALL = {rank: pickle.loads((FIXTURES / f"logs/stall/nccl_trace_rank_{rank}").read_bytes()) for rank in range(4)}
RANKS, ABSENT = 40, 17
GROUPS = {"0": "default_pg", "1": "dp"}


def entry(seq, group=("0", "default_pg"), state="completed"):
    numbers = {"pg_id": int(group[0]), "collective_seq_id": seq, "time_created_ns": seq * 10**8}
    return {**STALL[0]["entries"][0], **numbers, "process_group": group, "state": state}


def job(entries_of, ranks=RANKS):
    config = {name: {"desc": desc, "ranks": str(list(range(ranks)))} for name, desc in GROUPS.items()}
    dumps = ({"version": "2.10", "pg_config": config, "entries": entries_of(rank)} for rank in range(ranks))
    return [NamedStream.of_bytes(f"trace_{rank}", pickle.dumps(dump, 2)) for rank, dump in enumerate(dumps)]


def stalled(rank):
    return [*map(entry, range(1, 21)), *([] if rank == ABSENT else [entry(21, state="scheduled")])]


def headline(facts, rules):
    first = diagnose(facts, rules).findings[0]
    return first.id, first.ranks


def test_workers_give_the_same_facts_and_any_order_the_same_answer(rules):
    inputs = [*job(stalled), NamedStream.of_bytes("cut_99", b"\x80\x02}(X")]
    alone = read_facts(inputs, rules)
    assert headline(alone, rules) == ("rank-stalled", (ABSENT,))
    assert [item.what for item in alone.not_checked] == ["cut_99"]
    assert read_facts(inputs, rules, workers=Workers(2)) == alone
    assert headline(read_facts(inputs[::-1], rules, workers=Workers(2)), rules) == ("rank-stalled", (ABSENT,))


DAMAGED = {
    "a huge memo": b"\x80\x02}r\xff\xff\xff\x7f.",
    "a huge text": b"\x80\x04\x8d" + (1 << 40).to_bytes(8, "little") + b".",
    "a key that takes for ever to hash": b"\x80\x02})" + b"q\x00h\x00\x86" * 64 + b"Ns.",
    "a global": pickle.dumps(os.getcwd, 2),
}


@pytest.mark.parametrize("kind", DAMAGED)
def test_workers_refuse_what_the_check_of_opcodes_refuses(kind, rules):
    inputs = [NamedStream.of_bytes("trace_99", DAMAGED[kind]), *job(stalled)]
    facts = read_facts(inputs, rules, workers=Workers(2))
    assert [item.what for item in facts.not_checked] == ["trace_99"]
    assert facts == read_facts(inputs, rules)


def test_the_pace_of_a_job_that_hung_comes_from_its_latest_calls(rules, monkeypatch):
    def entries(rank):
        done = ({**entry(seq), "time_discovered_completed_ns": None} for seq in range(1, 400))
        return [*done, *([] if rank == 2 else [entry(400, state="scheduled")])]

    monkeypatch.setattr(pace, "CALLS_OF_A_HANG", 800)
    (hung,) = diagnose(read_facts(job(entries, ranks=4), rules), rules).facts.jobs
    assert hung.hang.absent == (2,)
    assert (150 < hung.pace.steps < 200, hung.pace.step) == (True, 100)
    (larger,) = diagnose(read_facts(job(entries, ranks=5), rules), rules).facts.jobs
    assert (larger.hang.absent, larger.pace) == ((2,), None)


def test_workers_read_the_other_documents_too(rules):
    files = [FIXTURES / "logs/stall-ras/ras.json", *sorted((FIXTURES / "saved").rglob("*.json"))]
    inputs = [NamedStream.of_bytes(f"{n}.json", files[n % len(files)].read_bytes()) for n in range(32)]
    assert to_data(read_facts(inputs, rules, workers=Workers(2))) == to_data(read_facts(inputs, rules))


def test_a_seldom_used_group_is_not_crowded_out(rules):
    def entries(rank):
        busy = [entry(seq, ("1", "dp")) for seq in range(1, 300)]
        return [entry(1), *([] if rank == 2 else [entry(2, state="scheduled")]), *busy]

    assert headline(read_facts(job(entries, ranks=4), rules), rules) == ("rank-stalled", (2,))


def square_unless_killed(number):
    if number == 9 and multiprocessing.parent_process():
        os._exit(1)
    return number * number


def test_the_work_of_a_killed_worker_is_done_again():
    squares = map_in_processes(square_unless_killed, ((number,) for number in range(30)), Workers(2))
    assert list(squares) == [number * number for number in range(30)]


def test_a_limit_on_processes_leaves_no_child_behind(monkeypatch):
    start = multiprocessing.process.BaseProcess.start

    def start_only_one(process):
        if multiprocessing.active_children():
            raise BlockingIOError
        start(process)

    monkeypatch.setattr(multiprocessing.process.BaseProcess, "start", start_only_one)
    assert list(map_in_processes(abs, ((-number,) for number in range(30)), Workers(2))) == list(range(30))
    for child in multiprocessing.active_children():
        child.join(30)
    assert not multiprocessing.active_children()


ODD = [[[]], [[[]]], [{}], {"a": []}, "text", "\ud800", -5, 10**400, float("nan"), True, None, [None]]
DETAILS = ("input_dtypes", "output_dtypes", "input_sizes", "output_sizes", "frames", "timeout_ms", "time_created_ns")


@pytest.mark.parametrize("field", STALL[0]["entries"][0])
def test_a_field_of_an_odd_form_costs_at_most_its_own_dump(field, rules):
    for value in ODD:
        dumps = copy.deepcopy(STALL)
        for each in dumps[1]["entries"]:
            each[field] = value
        inputs = [NamedStream.of_text(f"trace_{rank}.json", json.dumps(dump)) for rank, dump in dumps.items()]
        facts = read_facts(inputs, rules)
        assert {item.what for item in facts.not_checked} <= {"trace_1.json"}
        if field in DETAILS:
            (job,) = facts.jobs
            assert (job.waits[0].waiting, job.waits[0].absent) == ((0, 1, 3), (2,))

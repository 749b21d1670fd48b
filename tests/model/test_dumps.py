"""Flight Recorder dumps and RAS status."""

import json
import os
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import FIXTURES

from nccl_doctor.sources.dumps.pickles import unpickle
from nccl_doctor.sources.dumps.recorder import DumpError

STALL = FIXTURES / "logs/stall"
RAS = (FIXTURES / "logs/stall-ras/ras.json").read_text()


def dumps():
    return {rank: pickle.loads((STALL / f"nccl_trace_rank_{rank}").read_bytes()) for rank in range(4)}


def headline(diagnosis):
    return diagnosis.findings[0].id, diagnosis.findings[0].ranks


def as_torch_2_2(dump):
    kept = ("profiling_name", "input_sizes", "state", "retired")
    return [{"pg_id": 0, "seq_id": e["collective_seq_id"], **{key: e[key] for key in kept}} for e in dump["entries"]]


def as_json(dump):
    return json.dumps({**dump, "entries": [{**entry, "frames": None} for entry in dump["entries"]]})


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("job7_rank_{}", lambda dump: pickle.dumps(dump, 2)),
        ("{}.pkl", pickle.dumps),
        ("trace_{}.json", as_json),
        ("nccl_trace_rank_{}", lambda dump: pickle.dumps(as_torch_2_2(dump), 2)),
        ("wrapped_{}", lambda dump: pickle.dumps({**dump, "entries": dump["entries"][-1:]}, 2)),
    ],
)
def test_every_form_of_dump_gives_the_same_answer(judge, name, write):
    diagnosis = judge({name.format(rank): write(dump) for rank, dump in dumps().items()})
    assert headline(diagnosis) == ("rank-stalled", (2,))


def test_with_two_dumps_missing_nobody_is_blamed(judge):
    diagnosis = judge({f"trace_{rank}": pickle.dumps(dumps()[rank], 2) for rank in (0, 1)})
    assert headline(diagnosis) == ("collective-timeout", ())


def test_a_dump_of_a_recorder_that_was_off_accuses_nobody(judge):
    found = dumps()
    found[1]["entries"] = []
    assert headline(judge({f"trace_{rank}": pickle.dumps(dump, 2) for rank, dump in found.items()}))[1] == (2,)


def test_a_pickle_that_names_code_is_refused_and_the_rest_is_read(judge, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    trap = pickle.dumps({**dumps()[2], "note": Trap()}, 2)
    diagnosis = judge({"nccl_trace_rank_2": trap, "job.log": (STALL / "job.log").read_text()})
    assert not (tmp_path / "ran").exists()
    assert any("refused and not run" in item.why for item in diagnosis.not_checked)
    assert headline(diagnosis) == ("rank-stalled", (2,))


def test_a_cut_off_dump_is_named(judge):
    files = {f"trace_{rank}": (STALL / f"nccl_trace_rank_{rank}").read_bytes() for rank in range(4)}
    diagnosis = judge({**files, "trace_0": files["trace_0"][:900]})
    assert [(item.what[-7:], "cut-off" in item.why) for item in diagnosis.not_checked] == [("trace_0", True)]
    assert headline(diagnosis) == ("rank-stalled", (2,))


def test_two_ras_snapshots_with_the_same_counts_prove_the_hang(judge):
    diagnosis = judge({"1.json": RAS, "2.json": RAS.replace("04:27:32", "04:27:42")})
    assert (*headline(diagnosis), diagnosis.findings[0].confidence) == ("rank-stalled", (1,), "certain")


def test_a_copy_of_one_snapshot_proves_no_more(judge):
    assert judge({"1.json": RAS, "copy.json": RAS}).findings[0].confidence == "likely"


def test_counts_that_moved_are_a_busy_job(judge):
    later = RAS.replace("04:27:32", "04:27:42").replace('"AllReduce": ', '"AllReduce": 10')
    assert judge({"1.json": RAS, "2.json": later}).verdict == "inconclusive"


def test_ras_shows_a_rank_in_another_collective(judge):
    status = json.loads(RAS)
    status["communicators"][0]["ranks"][1]["collective_counts"]["Broadcast"] = 1
    assert headline(judge({"ras.json": json.dumps(status)})) == ("collective-mismatch", (1,))


PLAIN = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=300),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
)


@given(PLAIN, st.sampled_from([2, 4, 5]))
def test_plain_data_comes_back_whole(value, protocol):
    assert unpickle(pickle.dumps([(value, "pair")], protocol)) == [[value, "pair"]]


@pytest.mark.parametrize(
    "data",
    [
        b"\x80\x02]r\xff\xff\xff\x7f.",  # A memo index that would allocate 32 GB.
        b"\x80\x02})" + b"q\x00h\x00\x86" * 100 + b"Ns.",  # A key whose hash would take 2^100 steps.
        b"\x80\x02X\xff\xff\xff\x7fa.",
    ],
)
def test_pickles_that_would_exhaust_the_machine_are_refused(data):
    with pytest.raises(DumpError, match="damaged"):
        unpickle(data)


@pytest.mark.parametrize(
    ("states", "expected"),
    [
        (["started", "started", "scheduled", "started"], ("rank-stalled", (2,))),
        (["started"] * 4, ("collective-timeout", ())),
        (["scheduled"] * 4, ("collective-timeout", ())),
    ],
)
def test_with_timing_a_gpu_that_has_not_reached_the_call_is_blamed(judge, states, expected):
    files = {}
    for rank, state in enumerate(states):
        dump = dumps()[0]
        dump["entries"][0]["duration_ms"] = 0.1
        dump["entries"][-1]["state"] = state
        files[f"trace_{rank}"] = pickle.dumps(dump, 2)
    assert headline(judge(files)) == expected

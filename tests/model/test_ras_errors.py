"""The errors in a RAS status, in its JSON form. The rules' examples cover the text."""

import json

import pytest
from support import FIXTURES

from nccl_doctor.sources.dumps.ras import repair_json


def status(name):
    data = json.loads(repair_json((FIXTURES / "logs" / name / "ras.json").read_bytes()))
    return data, data["communicators"][0]


@pytest.mark.parametrize(
    ("state", "headline", "words"),
    [
        ({"async_error": 6}, "peer-died/ras", "rank 1 lost the connection"),
        ({"async_error": 2}, "opaque-nccl-error/ras", '"System error" on rank 1'),
        ({"init_state": 1}, "opaque-nccl-error/ras", '"Unhandled CUDA error" on rank 1'),
        ({"init_state": 7}, None, None),  # In progress.
    ],
)
def test_an_error_of_one_rank(judge, state, headline, words):
    data, communicator = status("stall-ras")
    for rank in communicator["ranks"]:
        rank["collective_counts"] = {"AllReduce": 4}
    communicator["ranks"][1]["status"] |= state
    findings = judge({"ras.json": json.dumps(data)}).findings
    assert [finding.name for finding in findings] == ([headline] if headline else [])
    assert all(words in finding.message for finding in findings)


def test_a_dead_rank_is_named(judge):
    data, communicator = status("frozen-ras")
    communicator["missing_ranks"][0]["status"]["considered_dead"] = True
    headline, dead = judge({"ras.json": json.dumps(data)}).findings
    assert headline.ranks == (2,)
    assert "RAS has given up on rank 2" in dead.message

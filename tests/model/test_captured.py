"""Faults planted in real jobs, whose right answer is known by construction."""

import json

import pytest
from support import FIXTURES, report

from nccl_doctor.commands.parse import read_facts
from nccl_doctor.engine.diagnose import diagnose

LOGS = FIXTURES / "logs"
LABELS = [json.loads(line) for line in (LOGS / "labels.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("label", LABELS, ids=lambda label: label["input"])
def test_cause_and_guilty_rank(label, rules):
    diagnosis = diagnose(read_facts(sorted(LOGS.glob(label["input"])), rules), rules)
    if label["cause"] == "healthy":
        assert (diagnosis.verdict, diagnosis.unexplained) == ("clean", ())
        return
    headline = diagnosis.findings[0]
    assert headline.id in (label["cause"], *label.get("also_ok", ()))
    assert list(headline.ranks) == label["ranks"]
    assert headline.evidence
    assert headline.fixes
    assert not any("(unknown)" in finding.message for finding in diagnosis.findings)


def test_every_capture_has_a_label():
    assert {path.name for path in LOGS.iterdir() if path.is_dir()} == {label["input"].split("/")[0] for label in LABELS}


def test_the_command_tells_the_culprit_from_the_rank_that_torchrun_blames():
    result = report("parse", LOGS / "stall")
    headline, *rest = result["findings"]
    assert (result["verdict"], result["action"]) == ("failure", "fix-code")
    assert (headline["ranks"], headline["affected_ranks"], headline["confidence"]) == ([2], [0, 1, 3], "certain")
    assert "train.py:70" in headline["message"]
    assert {finding["explained_by"] for finding in rest if finding["role"] != "noise"} == {"rank-stalled"}
    assert [end["rank"] for end in result["facts"]["jobs"][0]["exits"] if end["blamed_by_launcher"]] == [0]


@pytest.mark.parametrize("name", ["frozen", "stall-ras/ras.txt", "stall-ras/ras.json", "frozen-ras/ras.json"])
def test_a_silent_rank_or_one_snapshot_is_never_certain(name, rules):
    assert diagnose(read_facts([LOGS / name], rules), rules).findings[0].confidence == "likely"


def test_a_restart_that_succeeds_leaves_a_warning(rules):
    diagnosis = diagnose(read_facts([LOGS / "restart-recovers"], rules), rules)
    assert (diagnosis.verdict, diagnosis.findings[0].role, diagnosis.findings[0].attempt) == ("warning", "risk", 0)
    assert [(job.attempt, job.finished) for job in diagnosis.facts.jobs] == [(0, False), (1, True)]


def test_one_host_alone_shows_a_symptom_and_asks_for_the_others(rules):
    diagnosis = diagnose(read_facts([LOGS / "exception-nodes/node1.log"], rules), rules)
    headline = diagnosis.findings[0]
    assert (headline.role, headline.ranks, diagnosis.action) == ("symptom", (), "get-evidence")
    assert "ranks 0 and 2" in headline.fixes[0].text


def test_lines_that_are_in_two_files_count_once(rules):
    def count(path):
        return diagnose(read_facts([LOGS / path], rules), rules).findings[0].count

    assert count("duplicate-log-dir") == count("duplicate-log-dir/job.log")

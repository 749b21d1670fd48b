"""Every captured log, through the real readers and rules."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import validate
from reports.samples import hosts, rows, tokens, users
from support import FIXTURES, ROOT, doctor

from nccl_doctor.commands.parse import read_facts
from nccl_doctor.engine.diagnose import diagnose
from nccl_doctor.report.render import render

SCHEMA = json.loads((ROOT / "docs" / "report.schema.json").read_text())


@pytest.fixture(scope="module", params=sorted(path.name for path in (FIXTURES / "logs").iterdir() if path.is_dir()))
def diagnosis(request, rules):
    return diagnose(read_facts([str(FIXTURES / "logs" / request.param)], rules), rules)


def test_the_report_fits_one_screen_and_is_enough_to_act_on(diagnosis):
    text = render(diagnosis, "text")
    assert rows(text) <= 22
    assert text.startswith(diagnosis.verdict.upper())
    if diagnosis.verdict == "failure":
        first, screen = diagnosis.findings[0], " ".join(text.split())
        fixes = [part or "" for fix in first.fixes[:2] for part in (fix.text, fix.command, fix.code, fix.cost)]
        for part in (first.title, first.message, *fixes):
            assert " ".join(part.split()) in screen
        assert not first.evidence or first.evidence[0].place[-30:] in screen


def test_markdown_shows_no_host_or_address(diagnosis):
    markdown = render(diagnosis, "markdown", verbose=True)
    assert len(markdown) < 30_000
    names = {message.host for job in diagnosis.facts.jobs for message in job.messages} - {None, "localhost"}
    assert [name for name in names if re.search(rf"\b{re.escape(name)}\b", markdown)] == []
    assert re.findall(r"\b(?:10|172|192)\.\d+\.\d+\.[1-9]\d*", markdown) == []


def test_json_keeps_to_the_schema(diagnosis):
    validate(json.loads(render(diagnosis, "json")), SCHEMA)


def disguised(text, host, user, address):
    text = re.sub(r"\bnode(\d)\b", rf"n\1{host}", text).replace("/srv/", f"/home/{user}/")
    return text.replace("127.0.0.1", address).replace("localhost", f"n9{host}")


@pytest.mark.parametrize(
    "case", ["duplicate", "exception-nodes", "loopback-nodes", "no-master", "segfault-nodes", "stall"]
)
@settings(max_examples=5)
@given(hosts, users, tokens, st.ip_addresses(network="10.77.0.0/16").map(str))
def test_nothing_planted_in_a_real_log_reaches_the_markdown(rules, tmp_path_factory, case, host, user, token, address):
    folder = tmp_path_factory.mktemp("logs")
    for log in (FIXTURES / "logs" / case).glob("*.log"):
        error = f"\nRuntimeError: /home/{user}/x refused HF_TOKEN={token} from {address}\n"
        (folder / log.name).write_text(disguised(log.read_text(), host, user, address) + error)
    diagnosis = diagnose(read_facts([str(folder)], rules), rules)
    assert address in render(diagnosis, "markdown", redact=False, verbose=True)
    assert re.findall(r"(?i).{0,30}(?:zq|10\.77\.).{0,30}", render(diagnosis, "markdown", verbose=True)) == []


def test_a_real_scan_is_redacted():
    saved = FIXTURES / "machine" / "saved-scan-h100.json"
    machine = json.loads(saved.read_text())["facts"]["machines"][0]
    addresses = [address.partition("/")[0] for address in machine["network"]["interfaces"][-1]["addresses"]]
    text = doctor("parse", saved, "--format", "json", "--redact").stdout
    assert "H100" in text
    for private in (f'"{machine["host"]}"', machine["gpus"][0]["uuid"], *addresses):
        assert private not in text

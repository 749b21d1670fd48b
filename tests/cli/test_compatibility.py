"""What users stored with an earlier release must still open. Never regenerate fixtures/saved."""

import argparse
import json

import pytest
from jsonschema import Draft202012Validator
from support import FIXTURES, doctor, report

import nccl_doctor
from nccl_doctor.cli.main import build_parser
from nccl_doctor.commands.parse import read_facts
from nccl_doctor.engine.diagnose import diagnose
from nccl_doctor.report.render import FORMATS, render

SAVED = FIXTURES / "saved"
REPORTS = [*sorted((SAVED / "reports-1").iterdir()), FIXTURES / "machine" / "saved-scan-h100.json"]
SCHEMA = json.loads((SAVED / "report-1.schema.json").read_text())
FLAGS = json.loads((SAVED / "flags-1.json").read_text())
STALL = FIXTURES / "logs" / "stall" / "job.log"


def reopened(path, rules):
    """Diagnoses a saved file or folder, draws it in every format, and returns the JSON."""
    diagnosis = diagnose(read_facts([path], rules), rules)
    for name in FORMATS:
        text = render(diagnosis, name, verbose=True)
        assert "(unknown)" not in text and "could not be drawn" not in text, name
    return json.loads(render(diagnosis, "json"))


def headline(data):
    first = data["findings"][0]
    return data["verdict"], data["action"], first["id"], first["role"], first["ranks"]


def holds(now, then):
    """Fields may be added."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def test_a_report_of_schema_1_opens_whole():
    then, now = json.loads((SAVED / "report-1.json").read_text()), report("parse", SAVED / "report-1.json")
    for key in ("verdict", "action", "findings", "unexplained", "facts"):
        assert holds(now[key], then[key]), key


def test_a_rule_pack_of_format_1_passes_its_examples():
    assert doctor("rules", "test", SAVED / "rules-1").stdout == "1 rule, 2 examples, 0 problems\n"


def test_a_report_past_the_limit_is_refused_by_name(tmp_path):
    (tmp_path / "report.json").write_text(json.dumps({"schema": 1, "facts": {"machines": [{}] * 20_001}}))
    done = doctor("parse", tmp_path / "report.json")
    assert (done.returncode, "limit of 20,000" in done.stderr) == (2, True)


@pytest.mark.parametrize("path", REPORTS, ids=lambda path: path.stem)
def test_a_saved_report_keeps_its_diagnosis_and_its_facts(rules, path):
    then, now = json.loads(path.read_text()), reopened(path, rules)
    assert headline(now) == headline(then)
    assert {found["id"] for found in now["findings"]} >= {found["id"] for found in then["findings"]}
    for key in ("unexplained", "not_checked", "jobs", "suspect_hosts", "facts"):
        assert holds(now[key], then[key]), key
    if path.name.startswith("parse-"):  # Findings from logs are kept as they were; all others are judged again.
        assert holds(now["findings"], then["findings"])
    Draft202012Validator(SCHEMA).validate(now)


@pytest.mark.parametrize("name", ["exit", "recover", "size", "stall"])
def test_a_run_folder_gives_the_diagnosis_that_it_gave(rules, name):
    then = json.loads((SAVED / "reports-1" / f"run-{name}.json").read_text())
    assert headline(reopened(FIXTURES / "watch" / "runs" / name, rules)) == headline(then)


@pytest.mark.parametrize("folder", sorted((FIXTURES / "watch" / "runs").iterdir()), ids=lambda path: path.name)
def test_a_run_folder_opens_whole(rules, folder):
    (file,) = folder.glob("facts.*.json")
    then, now = json.loads(file.read_text())["facts"], reopened(folder, rules)["facts"]
    for key in ("machines", "watches"):
        assert holds(now[key], then[key]), key


def test_the_json_has_every_field_of_schema_1(tmp_path):
    for number in (1, 2):  # Two jobs that blame one host fill the lists that one job leaves empty.
        (tmp_path / f"slurm-{number}00.out").write_text(STALL.read_text().replace("commId 0x", f"commId 0x{number}"))
    (tmp_path / "damaged.pkl.json").write_text('{"schema": 1, "facts": {"jobs": [')
    now = report("parse", tmp_path)
    Draft202012Validator(SCHEMA).validate(now)
    assert now.keys() >= SCHEMA["properties"].keys()
    finding = now["findings"][0]
    records = {
        "Finding": finding,
        "Evidence": finding["evidence"][0],
        "Fix": finding["fixes"][0],
        "NotChecked": now["not_checked"][0],
        "JobVerdict": now["jobs"][0],
        "SuspectHost": now["suspect_hosts"][0],
    }
    for name, definition in SCHEMA["$defs"].items():
        assert records[name].keys() >= definition["properties"].keys(), name


@pytest.mark.parametrize("command", FLAGS)
def test_a_command_keeps_its_flags(command):
    parser = build_parser()
    for word in command.split():
        (commands,) = [action for action in parser._actions if isinstance(action, argparse._SubParsersAction)]
        parser = commands.choices[word]
    actions = {flag: action for action in parser._actions for flag in action.option_strings}
    for flag, then in FLAGS[command].items():
        assert actions[flag].nargs == then["nargs"], flag
        assert actions[flag].choices is None or set(actions[flag].choices) >= set(then["choices"]), flag


@pytest.mark.parametrize(
    ("words", "status"),
    [
        (["parse", SAVED / "reports-1" / "parse-stall.json"], 1),
        (["parse", SAVED / "reports-1" / "parse-healthy-2.json", "--strict"], 0),
        (["parse", SAVED / "reports-1" / "parse-restart-recovers.json"], 0),
        (["parse", SAVED / "reports-1" / "parse-restart-recovers.json", "--strict"], 1),
        (["parse", SAVED / "no-such-file"], 2),
        (["check", FIXTURES / "scripts"], 1),
        (["explain", "rank-stalled"], 0),
        (["explain", "no-such-rule"], 2),
        (["run", "--dir", "run", "--", "sh", "-c", "exit 7"], 7),
        (["run", "--dir", "run", "--", "./no-such-program"], 127),
        ([], 2),
    ],
)
def test_the_exit_statuses_stay(tmp_path, words, status):
    assert doctor(*words, cwd=tmp_path).returncode == status


def test_the_python_api_stays(capsys):
    found = nccl_doctor.parse(paths=[STALL], rules=SAVED / "rules-1", ignore="launcher-notice")
    assert isinstance(found, nccl_doctor.Diagnosis)
    assert (found.verdict, found.action, found.exit_status(strict=False)) == ("failure", "fix-code", 1)
    assert all(hasattr(found, name) for name in SCHEMA["properties"].keys() - {"schema", "version"})
    assert (found.headline.id, found.headline.ranks) == ("rank-stalled", (2,))
    for name in ("Finding", "Evidence", "Fix", "NotChecked"):
        assert all(hasattr(getattr(nccl_doctor, name), field) for field in SCHEMA["$defs"][name]["properties"])
    found.show(verbose=True)
    texts = [
        capsys.readouterr().out,
        found.to_text(redact=True, width=60, color=False, verbose=True),
        found.to_markdown(redact=False, verbose=True),
        found.to_json(redact=True),
        found.to_html(redact=True, verbose=True),
    ]
    assert all("rank-stalled" in text for text in texts)
    with pytest.raises(nccl_doctor.DoctorError, match="nproc"):
        nccl_doctor.scan(nproc=0, nnodes=1, python=None, rules=(), ignore=())

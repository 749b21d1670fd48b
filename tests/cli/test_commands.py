import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from support import FIXTURES, ROOT, doctor, report

from nccl_doctor.cli.main import COMMANDS

LOGS = FIXTURES / "logs"
DUPLICATE = LOGS / "duplicate/job.log"


@pytest.mark.parametrize("command", COMMANDS)
def test_help_shows_examples(command):
    done = doctor(command, "--help")
    assert done.returncode == 0
    assert f"nccl-doctor {command}" in done.stdout.partition("examples:")[2]


@pytest.mark.parametrize(
    ("words", "status"),
    [
        ([DUPLICATE], 1),
        ([LOGS / "healthy-2", "--strict"], 0),
        ([LOGS / "restart-recovers"], 0),
        ([LOGS / "restart-recovers", "--strict"], 1),
        ([LOGS / "no-such-file"], 2),
        ([DUPLICATE, "--ignore", "no-such-rule"], 2),
        ([], 2),
    ],
)
def test_exit_status(words, status):
    done = doctor("parse", *words)
    assert done.returncode == status
    assert "Traceback" not in done.stderr


def test_an_ignored_rule_gives_way_to_the_next():
    ids = [finding["id"] for finding in report("parse", DUPLICATE, "--ignore", "duplicate-gpu")["findings"]]
    assert ids[0] == "opaque-nccl-error"
    assert "duplicate-gpu" not in ids


def test_a_saved_report_opens_with_the_same_diagnosis(tmp_path):
    first = report("parse", LOGS / "stall")
    (tmp_path / "report.json").write_text(json.dumps(first))
    again = report("parse", tmp_path / "report.json")
    assert [again[key] for key in ("verdict", "findings", "facts")] == [
        first[key] for key in ("verdict", "findings", "facts")
    ]


def test_a_report_of_a_later_format_is_named_and_the_rest_is_read(tmp_path):
    (tmp_path / "report.json").write_text('{"schema": 2, "facts": {}}')
    result = report("parse", tmp_path / "report.json", DUPLICATE)
    assert result["findings"][0]["id"] == "duplicate-gpu"
    assert "schema 1" in result["not_checked"][0]["why"]


def test_explain_and_list():
    assert "LOCAL_RANK" in doctor("explain", "duplicate-gpu").stdout
    assert "did you mean 'duplicate-gpu'" in doctor("explain", "duplicate-gpus").stderr
    rules = {rule["id"]: rule for rule in json.loads(doctor("rules", "list", "--format", "json").stdout)}
    assert {"parse", "scan", "check"} <= set(rules["duplicate-gpu"]["found_by"])
    assert "absent_are_alive: bool" in doctor("rules", "facts").stdout


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_bash_completes_rule_ids():
    script = doctor("completion", "bash").stdout
    ask = 'COMP_WORDS=(nccl-doctor explain dupl); COMP_CWORD=2; _shtab_nccl_doctor; echo "${COMPREPLY[@]}"'
    done = subprocess.run(["bash"], input=f"{script}\n{ask}\n", capture_output=True, text=True)
    assert {word.partition("/")[0] for word in done.stdout.split()} == {"duplicate-gpu"}


def imported_by(*arguments):
    code = "import sys; from nccl_doctor.cli.main import main; main(); print(*sys.modules, file=sys.stderr)"
    done = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True, check=True)
    return set(done.stderr.split())


def test_parse_imports_neither_torch_nor_nvml():
    imported = imported_by("parse", LOGS / "stall")
    assert "nccl_doctor.sources.dumps.recorder" in imported
    assert not imported & {"torch", "pynvml"}


def test_a_small_log_without_a_hang_imports_only_what_it_needs():
    doctor("parse", LOGS / "duplicate" / "job.log")  # It fills the cache of rules.
    imported = imported_by("parse", LOGS / "duplicate" / "job.log")
    records = {f"nccl_doctor.facts.{name}" for name in ("hang", "machine", "pace", "probe", "script", "watch")}
    assert "nccl_doctor.facts.job" in imported
    assert not imported & {"yaml", "rich", "hyperscan", "nccl_doctor.sources.documents", *records}


def test_a_damaged_cache_is_replaced(tmp_path):
    environ = {**os.environ, "XDG_CACHE_HOME": str(tmp_path)}
    words = [sys.executable, "-m", "nccl_doctor", "parse", LOGS / "duplicate" / "job.log"]
    first = subprocess.run(words, env=environ, capture_output=True, text=True)
    (cache,) = (tmp_path / "nccl-doctor").iterdir()
    whole = cache.read_bytes()
    cache.write_bytes(whole.replace(b'"role"', b'"rule"'))
    second = subprocess.run(words, env=environ, capture_output=True, text=True)
    assert (second.stdout, second.stderr) == (first.stdout, "")
    assert cache.read_bytes() == whole


@pytest.mark.slow
def test_the_wheel_finds_its_rules_outside_the_checkout(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    environ = {**os.environ, "PYTHONPATH": str(tmp_path / "site"), "XDG_CACHE_HOME": str(tmp_path / "cache")}

    def run(*words):
        return subprocess.run(
            [sys.executable, *words], cwd=tmp_path, env=environ, capture_output=True, text=True
        ).stdout

    assert run("-c", "from nccl_doctor.engine.load import SHIPPED; print(SHIPPED)").startswith(str(tmp_path))
    assert "duplicate-gpu" in run("-m", "nccl_doctor", "parse", str(DUPLICATE))
    environ["NCCL_P2P_DISABLED"] = "1"
    assert "NCCL_P2P_DISABLE" in run("-m", "nccl_doctor", "scan").replace("NCCL_P2P_DISABLED", "")


def test_an_unwritable_cache_costs_only_time(tmp_path):
    (tmp_path / "file").touch()
    environ = {**os.environ, "XDG_CACHE_HOME": str(tmp_path / "file")}
    assert report("parse", DUPLICATE, env=environ)["findings"][0]["id"] == "duplicate-gpu"


def test_the_readme_shows_a_real_report():
    command, _, shown = (ROOT / "README.md").read_text().split("```console\n$ ")[1].split("```")[0].partition("\n")
    assert doctor(*command.split()[1:], cwd=ROOT, env={**os.environ, "COLUMNS": "80"}).stdout.startswith(shown)

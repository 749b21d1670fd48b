"""What `check` advises, how it behaves as a commit hook, and what it does without its optional parts."""

import re
import subprocess
import sys

import pytest
from support import FIXTURES

from nccl_doctor.engine.diagnose import diagnose
from nccl_doctor.engine.load import load_rules
from nccl_doctor.report.manual import list_rules
from nccl_doctor.sources.scripts.read import read_scripts
from nccl_doctor.sources.scripts.summary import variables

GROUP = 'import os, torch, torch.distributed as dist\ndist.init_process_group("nccl")\n'


@pytest.fixture(scope="module")
def rules():
    return load_rules()


def findings(text, rules, tmp_path):
    (tmp_path / "train.py").write_text(text, encoding="utf-8")
    return diagnose(read_scripts([tmp_path / "train.py"]), rules).findings


def check(*arguments, prelude=""):
    code = f"import sys; {prelude}from nccl_doctor.cli.main import main; sys.exit(main())"
    return subprocess.run([sys.executable, "-c", code, "check", *map(str, arguments)], capture_output=True, text=True)


def test_the_file_write_stays_in_the_branch(rules, tmp_path):
    text = "model = dist.fsdp.FullyShardedDataParallel(net)\n"
    text += "if dist.get_rank() == 0:\n    torch.save(model.state_dict(), to)"
    (finding,) = findings(GROUP + text, rules, tmp_path)
    assert finding.fixes[0].code == "result = model.state_dict()\nif dist.get_rank() == 0:\n    torch.save(result, to)"


def test_the_fix_is_in_the_frameworks_terms(rules):
    (finding,) = diagnose(read_scripts([FIXTURES / "scripts/shapes/process_index_in_device_map.py"]), rules).findings
    assert "Accelerator().local_process_index" in finding.fixes[0].code


@pytest.mark.parametrize(
    ("name", "role"), [("save_state_under_deepspeed", "cause"), ("early_return_with_flag", "risk")]
)
def test_only_what_is_proven_is_a_cause(name, role, rules):
    (finding,) = diagnose(read_scripts([FIXTURES / f"scripts/shapes/{name}.py"]), rules).findings
    assert finding.role == role


@pytest.mark.parametrize(("torch", "ids"), [("2.14.0", []), ("2.15.0", ["late-nccl-env"])])
def test_a_newer_torch_connects_at_once(torch, ids, rules, tmp_path, monkeypatch):
    monkeypatch.setattr(variables, "installed_torch", lambda: torch)
    assert [finding.id for finding in findings(GROUP + 'os.environ["NCCL_ALGO"] = "Ring"', rules, tmp_path)] == ids


def test_the_manual_shows_no_placeholder_for_a_line_of_code(rules):
    assert not re.findall(
        r"\b\w+_AT[A-Z_]*\b(?<!_ATTEMPTS)|\bWITH_[A-Z]+_INDEX|\bADVICE\b", list_rules(rules, "markdown")
    )


@pytest.mark.parametrize("text", ["def f(:\n", "\n"], ids=["unparsable", "empty"])
def test_a_file_that_cannot_be_checked_is_named_and_blocks_no_commit(text, tmp_path):
    (path := tmp_path / "new.py").write_text(text, encoding="utf-8")
    alone, as_hook = check(path), check("--skip-unreadable", path)
    assert (alone.returncode, as_hook.returncode) == (2, 0)
    assert "new.py" in as_hook.stderr


def test_python_is_checked_without_the_shell_parser(tmp_path):
    (tmp_path / "job.sh").write_text("torchrun train.py\n", encoding="utf-8")
    (tmp_path / "train.py").write_text(
        f"# torchrun train.py\n{GROUP}if dist.get_rank():\n    dist.barrier()\n", "utf-8"
    )
    done = check(tmp_path, "--format", "json", prelude="sys.modules['tree_sitter'] = None; ")
    assert "collective-in-rank-branch" in done.stdout
    assert "need the installed nccl-doctor" in done.stdout

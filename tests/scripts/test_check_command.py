"""`nccl-doctor check` as a project uses it."""

import json
import os
import re
import shlex
import shutil

import pytest
import yaml
from support import FIXTURES, ROOT, doctor, report

from nccl_doctor.sources.scripts.read import read_scripts
from nccl_doctor.sources.scripts.source import MAX_DEPTH, MAX_SCRIPT_BYTES

SCRIPTS, LOGS = FIXTURES / "scripts", FIXTURES / "logs"
MISSPELT = 'import os\nos.environ["CUDA_AVAILABLE_DEVICES"] = "1"{}\n'
GLOBAL_RANK = (
    'import torch\ntorch.distributed.init_process_group("nccl")\ntorch.cuda.set_device(torch.distributed.get_rank())\n'
)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def places(document):
    return [(finding["evidence"][0]["file"], finding["evidence"][0]["line"]) for finding in document["findings"]]


def test_shows_the_line_what_made_it_faulty_and_the_corrected_code():
    done = doctor("check", "mask_after_is_available.py", cwd=SCRIPTS)
    assert done.returncode == 1
    assert "mask_after_is_available.py:19" in done.stdout
    assert "CUDA was initialised here" in done.stdout
    fix = report("check", "rank_as_device_nodes_unknown.py", cwd=SCRIPTS)["findings"][0]["fixes"][0]
    assert fix["code"] == 'torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))'


@pytest.mark.parametrize(
    "name",
    [
        "misspelled_mask_in_update.py",
        "masked_child_uses_physical_index.sh",
        "cuda_available_devices.py",
        "global_rank_stored_on_self.py",
        "mask_then_rank_as_index.py",
        "four_processes_two_gpus.sh",
        "p2p_disabled_typo.sh",
        "offset_rank_as_device.py",
        "more_processes_than_slurm_gpus.sbatch",
    ],
)
def test_the_corrected_code_mends_the_script(name, tmp_path):
    finding = report("check", name, cwd=SCRIPTS)["findings"][0]
    code = finding["fixes"][0]["code"]
    line = max(finding["evidence"], key=lambda shown: len(os.path.commonprefix([shown["text"].strip(), code])))  # noqa: RUF071
    text = (SCRIPTS / name).read_text(encoding="utf-8").replace(line["text"].strip(), code)
    write(tmp_path, {name: text.replace("device_ids=[uid]", "device_ids=[i]")})
    assert report("check", name, cwd=tmp_path)["verdict"] == "clean"


def test_exit_status_follows_the_verdict():
    assert doctor("check", SCRIPTS / "ok_mask_after_import.py").returncode == 0
    assert doctor("check", SCRIPTS / "rank_as_device_nodes_unknown.py").returncode == 0
    assert doctor("check", SCRIPTS / "rank_as_device_nodes_unknown.py", "--strict").returncode == 1


@pytest.mark.parametrize(
    ("launch", "roles"), [("--nnodes 2 --rdzv-endpoint head:1", ["cause"]), ("--standalone", ["risk"])]
)
def test_a_launch_script_informs_the_verdict_on_its_program(launch, roles, tmp_path):
    write(tmp_path, {"jobs/go.sh": f"torchrun {launch} --nproc-per-node 4 src/train.py\n", "src/train.py": GLOBAL_RANK})
    for paths in (["."], ["jobs/go.sh"], ["src/train.py", "jobs/go.sh"]):
        assert [finding["role"] for finding in report("check", *paths, cwd=tmp_path)["findings"]] == roles


def test_never_runs_a_script(tmp_path):
    files = {"a.py": 'import os\nopen("ran", "w")\nos.environ["NCCL_DEBUG"] = "INFO"\nos.system("touch ran")\n'}
    write(tmp_path, {**files, "b.sh": "touch ran\nexport NCCL_DEBUG=$(touch ran)\npython a.py\n"})
    assert report("check", ".", cwd=tmp_path)["verdict"] == "clean"
    assert not (tmp_path / "ran").exists()


def test_ignore_comments(tmp_path):
    files = {
        "by_id.py": MISSPELT.format("  # nccl-doctor: ignore[late-nccl-env, misspelled-env-var]"),
        "all.py": MISSPELT.format("  # nccl-doctor: ignore"),
        "file.py": "# nccl-doctor: ignore-file[misspelled-env-var]\n\n" + MISSPELT.format(""),
        "other_id.py": MISSPELT.format("  # nccl-doctor: ignore[duplicate-gpu]"),
        "above.sh": "# nccl-doctor: ignore\nA=1 \\\n NCCL_P2P_DISABLED=1 python a.py\nexport NCCL_IB_DISABLED=1\n",
        "cell.ipynb": json.dumps(
            {"cells": [{"cell_type": "code", "source": ["# nccl-doctor: ignore\n", "%env NCCL_DEBUG=1"]}]}, indent=1
        ),
    }
    write(tmp_path, files)
    assert sorted(places(report("check", ".", cwd=tmp_path))) == [("above.sh", 4), ("other_id.py", 2)]


def test_skips_ignored_and_environment_folders_unless_named(tmp_path):
    skipped = ["build/a.py", "src/old_a.py", "src/cache/a.py", "myenv/lib/a.py", "conda/a.py", "node_modules/a.py"]
    kept = ["src/old_kept.py", "src/train.py"]
    write(tmp_path, dict.fromkeys(skipped + kept, MISSPELT.format("")))
    write(tmp_path, {".gitignore": "/build/\nold_*\n!old_kept.py\n", "src/.gitignore": "cache\n", ".git/HEAD": ""})
    write(tmp_path, {"myenv/pyvenv.cfg": "", "conda/conda-meta/history": ""})
    (tmp_path / "src/loop").symlink_to(tmp_path)
    for folder in (".", "src"):
        assert sorted(file for file, _ in places(report("check", folder, cwd=tmp_path))) == kept
    assert len(report("check", "build", "src/old_a.py", cwd=tmp_path)["findings"]) == 2


def test_files_that_do_not_parse_are_named_and_skipped(tmp_path):
    broken = {"a.py": "def f(:\n", "b.sh": "if true; then\n", "c.ipynb": "{", "d.py": b"\0\1", "e.ipynb": "[]"}
    write(tmp_path, {**broken, "good.py": MISSPELT.format("")})
    os.mkfifo(tmp_path / "f.py")
    document = report("check", ".", cwd=tmp_path)
    assert places(document) == [("good.py", 2)]
    assert {gap["what"] for gap in document["not_checked"]} == {*broken, "f.py"}


@pytest.mark.parametrize(
    ("name", "text", "says"),
    [
        ("broken.py", "def f(:\n", "does not parse as Python"),
        ("job.log", "NCCL INFO\n", "nccl-doctor parse"),
        ("big.py", "#" * (MAX_SCRIPT_BYTES + 1), "larger than 2 MiB"),
        ("brackets.py", "x = " + "(" * 5000 + ")" * 5000, f"{MAX_DEPTH} levels"),
        ("chain.py", MISSPELT.format(" + x" * 100_000), f"{MAX_DEPTH} levels"),
        ("short_chain.py", MISSPELT.format(".x" * 300), f"{MAX_DEPTH} levels"),
        ("deep.sh", "{ " * 5000 + "true; " + "}; " * 5000, f"{MAX_DEPTH} levels"),
        ("deep.ipynb", "[" * 100_000, f"{MAX_DEPTH} levels"),
    ],
    ids=lambda value: value[:14],
)
def test_refusals_name_the_file_and_the_reason(name, text, says, tmp_path):
    write(tmp_path, {name: text})
    done = doctor("check", name, cwd=tmp_path)
    assert done.returncode == 2
    assert name in done.stderr
    assert says in done.stderr


def test_a_missing_path_is_a_usage_error(tmp_path):
    done = doctor("check", "nowhere.py", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (2, "nccl-doctor: There is no file or folder named nowhere.py.\n")


@pytest.mark.parametrize(
    "files",
    [
        {
            "a.py": MISSPELT.format("")
            + 'a = "x" * 9\n'
            + "a = a + a\nb = (a, a)\nb = (b, b)\n" * 200
            + 'c = "%9999999999d" % 1'
        },
        {
            "a.py": MISSPELT.format("")
            + "def f0(): pass\n"
            + "".join(f"def f{n + 1}(): f{n}(); f{n}(); f{n}()\n" for n in range(11))
            + "f11()"
        },
        {"a.sh": "export CUDA_AVAILABLE_DEVICES=1\nA=xx\n" + "A=$A$A\n" * 200 + "f() { f; f; f; f; f; }\nf\n"},
        {"a.sh": "export CUDA_AVAILABLE_DEVICES=1\nsource a.sh\nbash a.sh\n"},
    ],
    ids=["values", "calls", "shell", "itself"],
)
def test_scripts_that_would_grow_without_end_are_still_checked(files, tmp_path):
    write(tmp_path, files)
    assert [finding["id"] for finding in report("check", ".", cwd=tmp_path)["findings"]] == ["misspelled-env-var"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_as_windows_saves_them(encoding, tmp_path):
    text = "# déjà vu\r\nimport os\r\né = 1; os.environ['CUDA_AVAILABLE_DEVICES'] = '1'\r\n"
    write(tmp_path, {"a.py": text.encode(encoding)})
    (change,) = read_scripts([tmp_path]).scripts[0].assignments
    assert (change.at.evidence.line, change.at.marked) == (3, "'CUDA_AVAILABLE_DEVICES'")


def test_a_notebook_finding_has_the_line_of_the_file_and_its_cell():
    shown = report("check", "quoted_mask_in_env_magic.ipynb", cwd=SCRIPTS)["findings"][0]["evidence"][0]
    assert (
        "%env CUDA_VISIBLE_DEVICES"
        in (SCRIPTS / "quoted_mask_in_env_magic.ipynb").read_text().splitlines()[shown["line"] - 1]
    )
    assert shown["note"] == "cell 2"


def test_sarif_points_at_the_line():
    (result,) = json.loads(doctor("check", "cuda_available_devices.py", "--format", "sarif", cwd=SCRIPTS).stdout)[
        "runs"
    ][0]["results"]
    place = result["locations"][0]["physicalLocation"]
    assert result["ruleId"] == "misspelled-env-var"
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == ("cuda_available_devices.py", 9)


def test_the_pre_commit_hook_checks_every_kind_of_script():
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    names = [
        name
        for name in (
            "cuda_available_devices.py",
            "quoted_mask_in_env_magic.ipynb",
            "four_processes_two_gpus.sh",
            "more_processes_than_slurm_gpus.sbatch",
            "labels.jsonl",
        )
        if re.search(hook["files"], name)
    ]
    program, *words = shlex.split(hook["entry"])
    assert program == "nccl-doctor"
    assert len(report(*words, *names, cwd=SCRIPTS)["findings"]) == len(names) == 4


def with_log(log, script, tmp_path):
    shutil.copytree(LOGS / log, tmp_path / "job", ignore=shutil.ignore_patterns("expected*"))
    document = report("parse", "job", SCRIPTS / script, cwd=tmp_path)
    return [finding for finding in document["findings"] if finding["role"] != "noise"]


@pytest.mark.parametrize(
    ("log", "script", "cause", "fallout"),
    [
        ("ordinal", "mask_then_rank_as_index.py", "masked-device-index", "invalid-device-ordinal"),
        ("ordinal", "four_processes_two_gpus.sh", "duplicate-gpu", "invalid-device-ordinal"),
        ("duplicate", "no_device_selected.py", "device-not-set", "duplicate-gpu"),
        ("duplicate", "mask_after_process_group.py", "late-visible-devices", "duplicate-gpu"),
        ("no-master", "loopback_master_on_three_nodes.sbatch", "loopback-master-addr", "master-unreachable"),
    ],
)
def test_a_mistake_in_the_script_explains_the_log(log, script, cause, fallout, tmp_path):
    findings = with_log(log, script, tmp_path)
    assert [finding["id"] for finding in findings if finding["role"] == "cause"] == [cause]
    assert (fallout, cause) in [(finding["id"], finding["explained_by"]) for finding in findings]


@pytest.mark.parametrize(
    ("log", "script"),
    [
        ("stall", "rank_as_device_nodes_unknown.py"),
        ("stall", "barrier_in_checkpoint_branch.py"),
        ("stall", "mask_then_rank_as_index.py"),
        ("stall", "six_ranks_three_gpus.py"),
        ("stall", "every_worker_is_rank_zero.py"),
        ("sigkill", "pool_forks_after_cuda.py"),
        ("port", "mask_after_is_available.py"),
        ("small-shm", "p2p_disabled_typo.sh"),
        ("ordinal", "rank_as_device_nodes_unknown.py"),
        ("frozen", "no_device_selected.py"),
    ],
)
def test_a_mistake_that_has_nothing_to_do_with_the_failure_is_a_risk(log, script, tmp_path):
    findings = with_log(log, script, tmp_path)
    assert findings[0]["source"] == "log"
    assert [finding["role"] for finding in findings if finding["source"] == "script"] == ["risk"]

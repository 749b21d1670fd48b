"""Whole scripts with known answers, through the real readers and rules."""

import json
import re

import pytest
from support import FIXTURES

from nccl_doctor.engine.diagnose import diagnose
from nccl_doctor.engine.load import load_rules
from nccl_doctor.sources.scripts.read import read_scripts

FOLDER = FIXTURES / "scripts"
IMPORTS = (
    "import os, torch, torch.distributed as dist, torch.multiprocessing as mp; "
    "from torch.nn.parallel import DistributedDataParallel as DDP\n"
)


def labels(folder):
    return [json.loads(line) for line in (folder / "labels.jsonl").read_text(encoding="utf-8").splitlines()]


def idioms():
    for path in sorted((FOLDER / "idioms").glob("*.txt")):
        for case in re.split(r"(?m)^=== ", path.read_text(encoding="utf-8"))[1:]:
            head, _, body = case.partition("\n")
            yield pytest.param(head.split(), body, id=f"{path.stem}-{head.split()[0]}")


def written(name, text):
    """The file, and how far its lines have moved."""
    if name.endswith(".ipynb"):
        cells = [{"cell_type": "code", "source": cell.splitlines(keepends=True)} for cell in text.split("#%%\n")]
        return json.dumps({"cells": cells, "nbformat": 4}, indent=1), 0
    if not name.endswith(".py"):
        return text, 0
    lines = text.splitlines(keepends=True)
    lines.insert(int(text.startswith(('"""', "#"))), IMPORTS)
    return "".join(lines), 1


@pytest.fixture(scope="module")
def rules():
    return load_rules()


def check(path, rules):
    diagnosis = diagnose(read_scripts([path]), rules)
    assert not [gap for gap in diagnosis.not_checked if str(path.parent) in gap.what]
    for finding in diagnosis.findings:
        for text in (finding.message, *(fix.text for fix in finding.fixes), *(fix.code for fix in finding.fixes)):
            assert "(unknown)" not in (text or "")
    return diagnosis


@pytest.mark.parametrize("label", labels(FOLDER), ids=lambda label: label["input"])
def test_labelled_script(label, rules):
    findings = check(FOLDER / label["input"], rules).findings
    assert {finding.id for finding in findings} == {label["cause"]} - {"healthy"}
    if "line" in label:
        assert findings[0].evidence[0].line == label["line"]


@pytest.mark.parametrize(
    ("folder", "label"),
    [
        pytest.param(FOLDER / name, label, id=label["input"])
        for name in ("variations", "shapes")
        for label in labels(FOLDER / name)
    ],
)
def test_variation(folder, label, rules):
    findings = check(folder / label["input"], rules).findings
    assert (findings[0].id if findings else "healthy") in [label["cause"], *label.get("also_ok", [])]
    if "line" in label:
        assert label["line"] in [evidence.line for evidence in findings[0].evidence]


@pytest.mark.parametrize(
    ("code", "corrected"),
    [
        ("torch.nn.DataParallel(net, device_ids=GPUS)", "device_ids=list(range(torch.cuda.device_count())))"),
        ("ids = [5]; DDP(net, device_ids=ids)", "device_ids=[1])"),
        ("for gpu in GPUS: net.cuda(gpu)", None),
    ],
)
def test_corrected_code_keeps_every_gpu(code, corrected, rules, tmp_path):
    path = tmp_path / "train.py"
    path.write_text(f'{IMPORTS}GPUS = [4, 5]\nos.environ["CUDA_VISIBLE_DEVICES"] = "4,5"\n{code}\n', encoding="utf-8")
    (finding,) = check(path, rules).findings
    offered = [fix.code for fix in finding.fixes if fix.code]
    assert offered[0].endswith(corrected) if corrected else not offered


@pytest.mark.parametrize(("head", "body"), list(idioms()))
def test_idiom(head, body, rules, tmp_path):
    name, expected, *line = head
    main, *others = re.split(r"(?m)^--- ", body)
    text, shift = written(name, main)
    (tmp_path / name).write_text(text, encoding="utf-8")
    for other in others:
        other_name, _, other_text = other.partition("\n")
        (tmp_path / other_name).write_text(other_text, encoding="utf-8")
    findings = check(tmp_path / name, rules).findings
    assert {finding.id for finding in findings} == {expected} - {"healthy"}
    if line:
        assert findings[0].evidence[0].line == int(line[0]) + shift

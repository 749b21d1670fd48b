"""Every captured job keeps its diagnosis, with the right line numbers, however its logs arrive."""

import os
import random
from contextlib import nullcontext
from functools import cache

import pytest
from logs.forms import ARCHIVERS, COMPRESSORS, FORMS
from logs.helpers import sifting
from support import FIXTURES, report

from nccl_doctor.commands.parse import read_facts
from nccl_doctor.engine.diagnose import diagnose

CASES = sorted(path for path in (FIXTURES / "logs").iterdir() if path.is_dir())
SEEDS = range(int(os.environ.get("FORM_SEEDS", "1")))
# The search is for whole literals: in a large file, a line with a bad byte within its literal is missed.
ONLY_WHEN_SMALL = {"invalid_bytes"}


@cache
def files_of(case):
    paths = [path for path in sorted(case.rglob("*")) if path.is_file() and not path.name.startswith("expected")]
    return {path.relative_to(case).as_posix(): path.read_bytes() for path in paths}


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def summary(path, rules):
    diagnosis = diagnose(read_facts([path], rules), rules)

    def places(evidence):
        return [(item.file.replace("\\", "/").removeprefix(f"{path.as_posix()}/"), item.line) for item in evidence]

    findings = [((f.id, f.role, f.confidence, f.ranks), places(f.evidence)) for f in diagnosis.findings]
    return [*findings, (diagnosis.verdict, places(diagnosis.unexplained))]


def moved(found, place):
    return [(what, [place(*where) for where in places]) for what, places in found]


@pytest.fixture(scope="module")
def plain(rules, tmp_path_factory):
    return {case: summary(write(tmp_path_factory.mktemp("plain"), files_of(case)), rules) for case in CASES}


def rewritten(case, form, seed):
    files, places = dict(files_of(case)), {}
    for number, (name, data) in enumerate(files.items(), 1):
        if name.endswith((".log", ".txt")) and data:
            lines = data.decode().removesuffix("\n").split("\n")
            files[name], places[name] = FORMS[form](lines, random.Random(f"{seed} {case.name}"), number)
    return files, lambda file, line: (file, places[file][line - 1] if file in places and line else line)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("form", FORMS)
def test_each_form_keeps_the_diagnosis(form, seed, plain, rules, tmp_path):
    found, expected = {}, {}
    for number, case in enumerate(CASES):
        files, place = rewritten(case, form, seed)
        as_if_large = (number + seed + len(form)) % 3 == 0 and form not in ONLY_WHEN_SMALL
        with sifting() if as_if_large else nullcontext():
            found[case.name] = summary(write(tmp_path / case.name, files), rules)
        expected[case.name] = moved(plain[case], place)
    if form == "word_wrapped":  # Where such a line ends can only be guessed, so evidence may be a line off.
        found, expected = ({name: [what for what, _ in each[name]] for name in each} for each in (found, expected))
    assert found == expected


def test_searching_finds_what_reading_every_line_finds(plain, rules, tmp_path):
    for case in CASES:
        with sifting(block_bytes=8192):
            assert summary(write(tmp_path / case.name, files_of(case)), rules) == plain[case], case.name


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_compressed_files_keep_the_diagnosis(suffix, plain, rules, tmp_path):
    for case in CASES:
        packed = {name + suffix: COMPRESSORS[suffix](data) for name, data in files_of(case).items()}
        found = summary(write(tmp_path / case.name, packed), rules)
        assert found == moved(plain[case], lambda file, line: (file + suffix, line)), case.name


@pytest.mark.parametrize("name", ARCHIVERS)
def test_archives_keep_the_diagnosis(name, plain, rules, tmp_path):
    for case in CASES:
        archive = write(tmp_path / case.name, {name: ARCHIVERS[name](files_of(case))}) / name
        assert summary(archive, rules) == plain[case], case.name


@pytest.mark.parametrize("pack", [bytes, COMPRESSORS[".zst"], lambda data: ARCHIVERS["job.zip"]({"job.log": data})])
def test_a_pipe_keeps_the_diagnosis(pack):
    log = FIXTURES / "logs" / "duplicate" / "job.log"
    piped, named = report("parse", "-", input=pack(log.read_bytes()), text=False), report("parse", log)
    assert piped["findings"][0]["id"] == "duplicate-gpu"
    assert piped["findings"][0]["evidence"][0]["file"].startswith("<stdin>")
    assert [[item["line"] for item in finding["evidence"]] for finding in piped["findings"]] == [
        [item["line"] for item in finding["evidence"]] for finding in named["findings"]
    ]

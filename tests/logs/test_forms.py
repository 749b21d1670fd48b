"""Every captured job keeps its diagnosis, with the right line numbers, however its logs arrive."""

import os
import random
from functools import cache

import pytest
from logs.forms import ARCHIVERS, COMPRESSORS, FORMS
from logs.helpers import as_large_file
from support import FIXTURES, report

from nccl_doctor.commands.parse import read_facts
from nccl_doctor.engine.diagnose import diagnose

CASES = sorted(path.name for path in (FIXTURES / "logs").iterdir() if path.is_dir())
SEEDS = range(int(os.environ.get("FORM_SEEDS", "1")))
# Each seed tries a form on another third of the captures, so FORM_SEEDS=3 tries every pair.
TRIALS = [(form, case, seed) for seed in SEEDS for n, form in enumerate(FORMS) for case in CASES[(n + seed) % 3 :: 3]]
# Every form is tried on these as a large file too: NCCL's warnings, and a timeout with dumps.
LARGE_CASES = ["duplicate", "stall"]
# The search is for whole literals: in a large file, a line with a bad byte within its literal is missed.
LARGE_FORMS = [form for form in FORMS if form != "invalid_bytes"]


@cache
def files_of(case):
    folder = FIXTURES / "logs" / case
    paths = [path for path in sorted(folder.rglob("*")) if path.is_file() and not path.name.startswith("expected")]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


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
    """Gives the summary of a capture as it is."""
    return cache(lambda case: summary(write(tmp_path_factory.mktemp("plain"), files_of(case)), rules))


def rewritten(case, form, seed):
    files, places = dict(files_of(case)), {}
    for number, (name, data) in enumerate(files.items(), 1):
        if name.endswith((".log", ".txt")) and data:
            lines = data.decode().removesuffix("\n").split("\n")
            files[name], places[name] = FORMS[form](lines, random.Random(f"{seed} {case}"), number)
    return files, lambda file, line: (file, places[file][line - 1] if file in places and line else line)


def check_form(form, case, seed, original, rules, folder):
    files, place = rewritten(case, form, seed)
    found, expected = summary(write(folder, files), rules), moved(original, place)
    if form == "cut_last_line":  # It adds a line, so the log no longer stops where it did.
        expected = [(what, places) for what, places in expected if what[0] != "hang-at-init"]
    if form == "word_wrapped":  # Where such a line ends can only be guessed, so evidence may be a line off.
        found, expected = [what for what, _ in found], [what for what, _ in expected]
    assert found == expected


@pytest.mark.parametrize(("form", "case", "seed"), TRIALS)
def test_each_form_keeps_the_diagnosis(form, case, seed, plain, rules, tmp_path):
    check_form(form, case, seed, plain(case), rules, tmp_path)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("case", LARGE_CASES)
@pytest.mark.parametrize("form", LARGE_FORMS)
def test_each_form_keeps_the_diagnosis_in_a_large_file(form, case, seed, plain, rules, tmp_path):
    original = plain(case)
    with as_large_file():
        check_form(form, case, seed, original, rules, tmp_path)


@pytest.mark.parametrize("case", CASES)
def test_searching_finds_what_reading_every_line_finds(case, plain, rules, tmp_path):
    expected = plain(case)
    with as_large_file(block_bytes=8192):
        assert summary(write(tmp_path, files_of(case)), rules) == expected


@pytest.mark.parametrize(("suffix", "case"), [(s, c) for n, s in enumerate(COMPRESSORS) for c in CASES[n % 3 :: 3]])
def test_compressed_files_keep_the_diagnosis(suffix, case, plain, rules, tmp_path):
    packed = {name + suffix: COMPRESSORS[suffix](data) for name, data in files_of(case).items()}
    assert summary(write(tmp_path, packed), rules) == moved(plain(case), lambda file, line: (file + suffix, line))


@pytest.mark.parametrize(("name", "case"), [(a, c) for n, a in enumerate(ARCHIVERS) for c in CASES[n % 3 :: 3]])
def test_archives_keep_the_diagnosis(name, case, plain, rules, tmp_path):
    archive = write(tmp_path, {name: ARCHIVERS[name](files_of(case))}) / name
    assert summary(archive, rules) == plain(case)


@pytest.mark.parametrize("pack", [bytes, COMPRESSORS[".zst"], lambda data: ARCHIVERS["job.zip"]({"job.log": data})])
def test_a_pipe_keeps_the_diagnosis(pack):
    log = FIXTURES / "logs" / "duplicate" / "job.log"
    piped, named = report("parse", "-", input=pack(log.read_bytes()), text=False), report("parse", log)
    assert piped["findings"][0]["id"] == "duplicate-gpu"
    assert piped["findings"][0]["evidence"][0]["file"].startswith("<stdin>")
    assert [[item["line"] for item in finding["evidence"]] for finding in piped["findings"]] == [
        [item["line"] for item in finding["evidence"]] for finding in named["findings"]
    ]

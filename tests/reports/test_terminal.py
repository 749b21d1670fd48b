import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from reports.samples import SAMPLES, quoting, script, stall, with_headline

from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.diagnosis import Diagnosis, Finding, Fix, JobVerdict
from nccl_doctor.facts.evidence import Evidence
from nccl_doctor.facts.job import Job, Process
from nccl_doctor.facts.machine import Gpu, Machine
from nccl_doctor.facts.watch import Watch, WatchedProcess
from nccl_doctor.model.fold import fold
from nccl_doctor.report.render import render


def whole(diagnosis):
    return render(diagnosis, "text", verbose=True)


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("width", [80, 100])
def test_lines_are_ascii_and_fit(name, width):
    text = render(SAMPLES[name](), "text", width=width, verbose=True)
    assert text.isascii()
    assert max(map(len, text.splitlines())) <= width


@pytest.mark.parametrize("name", SAMPLES)
def test_colour_adds_only_colour(name):
    colored = render(SAMPLES[name](), "text", color=True)
    assert "\x1b[" in colored
    assert re.sub(r"\x1b\[[\d;]*m", "", colored) == render(SAMPLES[name](), "text")


def test_a_command_is_one_line_however_long():
    command = "torchrun " + " ".join(f"--option-{number}='a  b'" for number in range(200))
    text = render(with_headline(stall(), fixes=(Fix("Run this.", command),)), "text", width=40, verbose=True)
    assert command in [line.strip() for line in text.splitlines()]


def test_what_is_left_out_is_counted_and_verbose_shows_it():
    evidence = tuple(Evidence("job.log", line, f"line-{line} {'x' * line}") for line in range(1, 31))
    diagnosis = with_headline(stall(), evidence=evidence)
    assert "and 24 more" in render(diagnosis, "html")
    assert "line-30" not in render(diagnosis, "html")
    assert "line-30" in whole(diagnosis)


def test_echoes_of_a_line_give_way_to_other_evidence():
    text = render(quoting(*(f"rank {rank} lost its peer" for rank in range(20)), "disk full", "disk full"), "html")
    assert (text.count("lost its peer"), text.count("disk full")) == (2, 1)
    assert "and 19 more" in text


def test_torchrun_is_contradicted_only_when_it_names_another_rank():
    assert "names rank 0" in render(stall(guilty=2), "text")
    assert "Root Cause" not in render(stall(guilty=0), "text")


def test_marks_stand_under_their_code_despite_tabs_and_wide_characters():
    line = '\tname = "漢字"; set_device(rank)'
    start = line.index("rank") + 1
    text = render(with_headline(script(), evidence=(Evidence("a.py", 3, line, None, start, start + 4),)), "text")
    code, marks = (row for row in text.splitlines() if " | " in row)
    assert marks.index("^^^^") == code.index("rank") + 2


def test_a_long_source_line_is_folded_and_keeps_its_marks():
    line = "x = [" + "1, " * 40 + "set_device(rank)" + ", 2" * 40 + "]"
    start = line.index("set_device") + 1
    text = whole(with_headline(script(), evidence=(Evidence("a.py", 3, line, None, start, start + 16),)))
    rows = [row for row in text.splitlines() if " | " in row]
    at = next(index for index, row in enumerate(rows) if "^" in row)
    assert max(map(len, rows)) <= 80
    assert rows.pop(at).index("^" * 16) == rows[at - 1].index("set_device(rank)")
    assert " ".join(row.partition("|")[2].strip() for row in rows) == line


def grid_of(processes, size, guilty):
    finding = Finding("some-id", "cause", ranks=guilty)
    job = Job(world_size=size, processes=tuple(processes))
    text = whole(Diagnosis("failure", findings=(finding,), facts=Facts(jobs=(job,))))
    return text[text.index(" ranks\n") : text.index("The job")].splitlines()[1:]


def test_the_grid_tells_the_states_apart():
    processes = [Process(0, waiting=True), Process(1, ending="finished"), Process(2), Process(4, ending="stopped")]
    processes.append(Process(5, ending="exception"))
    assert grid_of(processes, 7, (6,))[1].split() == ["w", "+", ".", "?", "s", "e", "X"]


@given(st.integers(17, 4096), st.randoms(use_true_random=True), st.sampled_from([0, 0.001, 0.5]))
def test_the_grid_is_short_and_puts_the_guilty_rank_in_its_place(size, random, silent_share):
    guilty = random.randrange(size)
    processes = [Process(rank, waiting=True) for rank in range(size) if random.random() >= silent_share]
    lines = grid_of(processes, size, (guilty,))
    assert len(lines) <= 30
    assert max(map(len, lines)) <= 80
    start, *groups = next(line for line in lines if "X" in line).split()
    assert int(start) + "".join(groups).index("X") == guilty


def test_the_grid_of_a_watched_job_has_the_ranks_that_logged_nothing():
    processes = (WatchedProcess(rank=0, world_size=4, left=1.0), WatchedProcess(rank=1, world_size=4))
    finding = Finding("some-id", "cause", ranks=(2,))
    facts = fold(Facts(watches=(Watch(processes=processes),)))
    text = render(Diagnosis("failure", findings=(finding,), facts=facts), "text")
    assert "+  .  X  ?" in text


def test_facts_that_cannot_be_drawn_do_not_cost_the_report():
    machine = Machine(gpus=(Gpu(memory_total=10**400),))
    text = whole(replace(stall(), facts=Facts(machines=(machine,))))
    assert text.startswith("FAILURE")
    assert "could not be drawn: OverflowError" in text


def test_the_grid_does_not_claim_a_size_that_is_unknown():
    job = replace(stall().facts.jobs[0], world_size=None)
    assert "The first 4 ranks (there may be more)" in whole(replace(stall(), facts=Facts(jobs=(job,))))


def test_an_absurd_world_size_draws_no_grid():
    diagnosis = stall()
    job = replace(diagnosis.facts.jobs[0], world_size=2**40)
    assert "X guilty" not in whole(replace(diagnosis, facts=Facts(jobs=(job,))))


def test_the_overview_has_one_line_a_job_whatever_its_name():
    names = [f"/a/very/long/path/{'deep/' * 12}slurm-{number}.out" for number in range(450)]
    jobs = tuple(JobVerdict(name, "failure", "rank-stalled", ranks=(3,), hosts=("n1",)) for name in names)
    lines = [line for line in render(Diagnosis("failure", jobs=jobs), "text").splitlines() if ".out" in line]
    assert [re.search(r"(\d+)\.out", line)[1] for line in lines] == [str(number) for number in range(450)]
    assert all("rank-stalled" in line and "rank 3 on n1" in line and len(line) <= 80 for line in lines)


@pytest.mark.parametrize("form", ["text", "markdown", "html", "sarif"])
@pytest.mark.parametrize("verbose", [False, True])
def test_a_part_is_shown_by_the_name_that_explain_takes(form, verbose):
    roles = {"first": "cause", "second": "risk", "third": "noise"}
    findings = tuple(Finding("some-rule", role, title="Title", part=part) for part, role in roles.items())
    text = render(Diagnosis("failure", findings=findings), form, redact_words=["first"], verbose=verbose)
    shown = list(roles)[:2] if (form, verbose) == ("text", False) else roles  # What is harmless goes by its title.
    assert all(f"some-rule/{part}" in text for part in shown)


def test_the_reminder_and_the_table_of_jobs_name_the_part():
    diagnosis = with_headline(stall(), part="in-loader")
    for text in (render(diagnosis, "text"), whole(diagnosis)):
        assert text.endswith("nccl-doctor explain rank-stalled/in-loader\n")
    jobs = (JobVerdict("a", "failure", "some-rule"), JobVerdict("b", "clean"))
    several = Diagnosis("failure", findings=(Finding("some-rule", "cause", job="a", part="first"),), jobs=jobs)
    assert re.search(r"a +failure +some-rule/first", render(several, "text"))

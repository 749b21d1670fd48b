"""The default text report: it fits one screen whatever it is given, and keeps what matters most."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from reports.samples import SAMPLES, inconclusive, many_jobs, quoting, rows, script, shared_gpus, stall, with_headline

from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.diagnosis import Diagnosis, Finding, Fix, JobVerdict
from nccl_doctor.facts.evidence import Evidence
from nccl_doctor.facts.watch import Watch
from nccl_doctor.report.render import render
from nccl_doctor.report.strings import map_strings


def screen(diagnosis):
    return render(diagnosis, "text")


@given(
    st.sampled_from([name for name in SAMPLES if name not in ("many-jobs", "stall-4096")]),
    st.sampled_from(["x", " word", "\nline"]),
    st.sets(st.sampled_from(["title", "message", "text", "command", "code", "cost", "file", "note", "hosts", "why"])),
    st.sampled_from([10, 60, 3000]),
    st.sampled_from([1, 3, 40]),
)
def test_it_fits_however_long_its_parts_are(name, filler, fields, length, copies):
    diagnosis = map_strings(SAMPLES[name](), lambda old, label: old + filler * length if label in fields else old)
    text = screen(replace(diagnosis, findings=diagnosis.findings * copies))
    assert rows(text) <= 22
    assert text.startswith(diagnosis.verdict.upper())
    assert text.splitlines()[-1].startswith("More: add -v")
    if diagnosis.headline:
        assert diagnosis.headline.fixes[0].text[:9] in text


def test_a_long_message_yields_to_the_blame_and_the_fix():
    words = [f"word{number}" for number in range(300)]
    diagnosis = with_headline(stall(), message=" ".join(words), fixes=(Fix("Do this. " * 40, "the-command"),))
    for part in ("word0", " ...\n", "rank 2 on trainer-0", "job.log:118", "the-command", "Harmless: No network"):
        assert part in screen(diagnosis)
    assert words[-1] in render(diagnosis, "text", verbose=True)


def test_much_code_yields_to_the_fix():
    evidence = tuple(Evidence("a.py", line * 10, "x = 1\ny = 2\nz = 3", "here") for line in range(1, 9))
    text = screen(with_headline(script(), evidence=evidence))
    assert "10 | x = 1" in text
    assert "set_device(local_rank)" in text


def test_a_command_is_whole_or_absent_and_a_stopgap_keeps_its_cost():
    text = screen(with_headline(stall(), fixes=(Fix("Run this.", "rm -r " + "/a/b" * 600, "It is slow."),)))
    assert "rm -r" not in text
    assert "Run this. (-v shows how.)\n  Cost: It is slow." in text


def test_fixes_that_do_not_fit_are_counted():
    assert "Fix (6 more with -v)" in screen(with_headline(script(), fixes=(Fix("Do this."),) * 9))


def test_of_a_long_line_it_quotes_the_part_that_the_message_is_about():
    line = f"RuntimeError: it failed. {'Some advice. ' * 40}Error 802: system not yet initialized. {'More. ' * 90}"
    text = " ".join(screen(with_headline(quoting(line), message="CUDA gave error 802.")).replace("|", "").split())
    assert "RuntimeError: it failed." in text
    assert "Error 802: system not yet initialized." in text


def test_a_further_finding_gets_its_fix_if_there_is_room_and_many_are_counted():
    few = shared_gpus()
    assert "unset NCCL_P2P_DISABLE" in screen(few)
    text = screen(replace(few, findings=(few.findings[0], *few.findings[1:] * 30)))
    assert f"Also: {30 - text.count('Also a risk')} more findings: slow-nccl-setting" in text


def test_without_a_diagnosis_it_shows_the_errors_that_no_rule_knows():
    errors = tuple(Evidence("job.log", line, f"ERROR: number {line}") for line in range(1, 11))
    text = screen(replace(inconclusive(), unexplained=errors))
    for part in ("job.log:1 | ERROR: number 1", "and 7 more error lines", "NCCL_DEBUG=INFO"):
        assert part in text


def test_the_report_of_a_run_says_how_to_see_more_without_running_again():
    job = replace(stall().facts.jobs[0], files=("my runs/7/node0/output.log",))
    text = screen(replace(stall(), facts=Facts(jobs=(job,), watches=(Watch(kind="run", exit_status=1),))))
    assert text.endswith("More: nccl-doctor parse 'my runs/7' -v\n      nccl-doctor explain rank-stalled\n")


def test_a_clean_run_gets_one_line():
    facts = Facts(watches=(Watch(kind="run", exit_status=0),))
    text = screen(Diagnosis("clean", findings=(Finding("some-id", "noise", title="A notice"),), facts=facts))
    assert text == "CLEAN: No problem found\n"


@pytest.mark.parametrize(("count", "fits"), [(5, True), (15, True), (60, False)])
def test_a_table_of_jobs_outgrows_the_screen_only_if_it_must_and_then_ends_with_its_summary(count, fits):
    jobs = (*many_jobs().jobs, *(JobVerdict(f"job-{number}", "clean") for number in range(count - 3)))
    lines = screen(replace(many_jobs(), jobs=jobs)).splitlines()
    assert all(any(line.startswith(f"  {job.job} ") for line in lines) for job in jobs)
    assert (len(lines) <= 22) == fits
    assert f"FAILURE: 2 of {count} jobs failed" in lines[-22:]

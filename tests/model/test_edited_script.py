"""Runs that were appended to one file, with nothing between them but a change to the script."""

from nccl_doctor import api


def traceback(line: int, error: str) -> str:
    frames = f'  File "train.py", line {line}, in <module>\n  File "train.py", line 5, in main\n'
    return f"Traceback (most recent call last):\n{frames}{error}\n"


def test_the_run_after_the_last_edit_counts():
    log = traceback(20, "OSError: No space left on device") + traceback(22, "KeyError: 'lr'")
    assert "KeyError" in api.parse_text(log).findings[0].message


def test_a_script_that_does_not_compile_starts_a_run_with_its_error():
    torn = "Last error of the run before: No space left on device\n"
    broken = '  File "train.py", line 7\n    lr=1\n    ^\nSyntaxError: invalid syntax\n'
    headline = api.parse_text(traceback(20, "KeyError: 'lr'") + torn + broken).findings[0]
    assert headline.message.endswith("SyntaxError: invalid syntax (at train.py:7).")


def test_the_first_screen_gives_all_earlier_runs_one_row():
    errors = ["OSError: No space left on device", "OSError: No space left on device", "KeyError: 'lr'"]
    screen = str(api.parse_text("".join(traceback(20 + run, error) for run, error in enumerate(errors))))
    assert [row for row in screen.splitlines() if "disk" in row] == ["Earlier runs in this file: disk-full"]


def test_ranks_of_one_run_stay_together():
    log = traceback(20, "OSError: No space left on device") + traceback(20, "KeyError: 'lr'")
    assert api.parse_text(log).findings[0].id == "disk-full"


def test_an_uncaught_exception_long_before_the_last_step_did_not_end_the_job():
    steps = ["".join(f"step {n} | loss: 2.{n:04}\n" for n in range(count)) for count in (300, 2500)]
    assert api.parse_text(steps[0] + traceback(20, "KeyError: 'lr'") + steps[1]).verdict != "failure"

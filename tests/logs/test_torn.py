"""Tracebacks that processes without a prefix print at the same time."""

import pytest

from nccl_doctor import api

HEADER = "Traceback (most recent call last):\n"
FRAME = '  File "train.py", line 9, in <module>\n'
OPENING = f"{HEADER}{HEADER}{FRAME}    step(batch)\n{FRAME}"


@pytest.mark.parametrize(
    "ending",
    [
        "    step(batch)\nValueErrorValueError: : no labelsno labels\n\n",
        "    step(batch)\nValueError: no labelsValueError\n: no labels\n",
        "    step(batch)\nValueErrorValueError\n: : \nno labels\nno labels\n",
        "    ValueErrorstep(batch)\n: ValueError: no labels\nno labels\n",
        f"ValueError: {FRAME}    step(batch)\nValueError: no labels\nno labels\n",
    ],
)
def test_the_pieces_make_one_exception(ending):
    headline = api.parse_text(OPENING + ending).findings[0]
    assert "raised ValueError: no labels (at train.py:9" in headline.message


def test_an_exception_without_text_takes_none_from_the_next_line():
    log = f"{OPENING}    step(batch)\nNotImplementedErrorNotImplementedError\n\nwandb: done\n"
    assert "raised NotImplementedError (at" in api.parse_text(log).findings[0].message


def test_different_exceptions_are_both_kept():
    log = f"{OPENING}    step(batch)\nRuntimeError: Connection reset by peer\nOSError: No space left on device\n"
    assert api.parse_text(log).findings[0].id == "disk-full"


def test_a_notice_about_a_thread_is_no_exception():
    log = f"{OPENING}    step(batch)\nKeyboardInterrupt\nException in thread Thread-1:\nKeyboardInterrupt\n"
    assert "Ctrl-C" in api.parse_text(log).findings[0].title

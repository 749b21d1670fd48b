"""Between trace lines, the short search finds what the search of every byte finds, or gives way to it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from logs.helpers import traces

from nccl_doctor.domain import log_lines
from nccl_doctor.sources.logs.among_traces import MAX_OTHERS, find_among_traces
from nccl_doctor.sources.logs.search import Prefilter

WARNING = "gpu-1:41:99 [3] init.cc:871 NCCL WARN Duplicate GPU detected\n"
IN_TRACE_LETTERS = "out of memory\n"


@pytest.fixture(scope="module")
def searches(rules):
    finder = Prefilter((*rules.literals, *log_lines.LITERALS, IN_TRACE_LETTERS.strip()), ()).finder

    def searches(text):
        data = text.encode()
        last_line = data.splitlines(keepends=True)[-1]
        return find_among_traces(data, data.count(b"\n"), last_line, finder), finder.find(data)

    return searches


@pytest.mark.parametrize("prefix", ["", "12: ", "2025-01-01T10:00:00.5Z [default0]:", "(Worker pid=77) "])
def test_it_finds_the_lines_between(searches, prefix):
    between = f"{prefix}step 5 | loss 2.1\n{prefix}{WARNING}"
    short, whole = searches(traces(300, prefix, first=0) + between + traces(300, prefix))
    assert short == whole and len(whole) >= 2


def test_it_finds_words_that_were_written_into_a_trace_line(searches):
    short, whole = searches(traces(300) + "RuntimeError: CUDA error" + traces(300))
    assert short == whole != []


@pytest.mark.parametrize(
    "between",
    [IN_TRACE_LETTERS, traces(1)[:90] + IN_TRACE_LETTERS, WARNING * (MAX_OTHERS + 1), traces(MAX_OTHERS + 1, "7| ")],
    ids=["no unusual character", "after a trace line that was cut off", "many others", "another prefix"],
)
def test_it_gives_way(searches, between):
    assert searches(traces(300) + between + traces(300))[0] is None


PIECES = (WARNING, IN_TRACE_LETTERS, "\n", "loss=1\n", "\r 5%|# | 1/20 [00:01<00:20]", "KeyError: 'a'", traces(1)[:60])


@given(st.lists(st.tuples(st.sampled_from(PIECES), st.integers(0, 3)), max_size=5))
def test_no_mixture_of_whole_and_torn_lines_loses_a_hit(searches, pieces):
    short, whole = searches("".join(piece + traces(count) for piece, count in pieces) + traces(2))
    assert short is None or short == whole

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nccl_doctor.engine import patterns
from nccl_doctor.engine.load import load_rules
from nccl_doctor.engine.problems import InvalidText

SHIPPED = [pattern for rule in load_rules().rules for pattern in (*rule.log, *rule.clues) if pattern.literals]


def repeats(tree):
    for node in tree:
        if node[0].name in patterns._REPEATS:
            yield node[1][1]
        for child in patterns._children(node):
            yield from repeats(child)


def test_every_shipped_pattern_takes_linear_time():
    """A match of bounded length, with no nested repeats, costs a bounded time at each position of a line."""
    for pattern in SHIPPED:
        patterns.check_pattern(pattern.regex)
        tree = patterns._parse(pattern.regex)
        patterns._bound(tree)
        assert max(repeats(tree), default=0) <= patterns.MAX_REPEAT, pattern.place


def test_a_repeat_stops_at_the_limit():
    assert len(patterns.compile_pattern("start.*").search("start" + "x" * 9000)[0]) == 5 + patterns.MAX_REPEAT


@pytest.mark.parametrize("pattern", ["word(a+)+b", "word(?:a|aa)*b", r"word(\w+\s?)*$", "word.*a.*b.*c", "word("])
def test_slow_or_broken_patterns_are_refused(pattern):
    with pytest.raises(InvalidText):
        patterns.check_pattern(pattern)


@pytest.mark.parametrize(
    ("pattern", "literals"),
    [
        (r"NET/IB ?: Unable to open device (\S+)", (": unable to open device",)),
        (r"(?:first failure|second fault) \d+", ("first failure", "second fault")),
        (r"[Ww]atchdog (?:x\d)?", ("watchdog",)),
    ],
)
def test_fixed_text(pattern, literals):
    assert patterns.required_literals(pattern) == literals


@pytest.mark.parametrize("pattern", [r"\d+ ms", r"(?:long enough|\w+)", r"(?:optional text)?x"])
def test_a_pattern_without_fixed_text_is_refused(pattern):
    with pytest.raises(InvalidText, match="fixed"):
        patterns.required_literals(pattern)


PIECES = [
    "alpha",
    "beta ",
    "Gamma",
    " ?",
    "(?:one|two)",
    "(?:three|)",
    r"\d+",
    "[xy]",
    "(?:delta)?",
    "(?:ep|si.on)",
    "z*",
]


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=6), st.data())
def test_the_prefilter_never_loses_a_match(pieces, data):
    pattern = "".join(pieces) + "tail"
    text = data.draw(st.from_regex(re.compile(pattern, re.ASCII), fullmatch=True))
    assert any(literal in text.lower() for literal in patterns.required_literals(pattern))

import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nccl_doctor.engine.expression import evaluate
from nccl_doctor.engine.template import fill, fill_command
from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.job import Host, Job

SCOPE = {"$facts": Facts(), "job": Job(world_size=4, hosts=(Host("a", (0, 1), net="IB"), Host("b", (2, 3))))}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("job.machines == 1", None),
        ("not job.machines == 1", None),
        ("job.machines != 1", None),
        ("job.machines == 1 and False", False),
        ("job.machines == 1 and True", None),
        ("job.machines == 1 or True", True),
        ("job.machines == 1 or False", None),
        ("job.machines or 0", 0),
        ("job.machines is None", True),
        ("'x' if job.machines == 1 else 'y'", "y"),
        ("'x' if job.machines != 1 else 'y'", "y"),
        ("(job.machines or job).name_of_no_field", None),
        ("known(job.world_size)", True),
        ("has(hosts.net, 'IB')", True),
        ("has(hosts.net, 'Socket')", None),
        ("all(host.net == 'IB' for host in hosts)", None),
        ("hosts.ranks", [0, 1, 2, 3]),
        ("[host.name for host in hosts if host.net]", ["a"]),
        ("first(hosts).ranks == [0, 1]", True),
        ("hosts[5].name", None),
        ("job.world_size / 0", None),
        ("'x' * 1000000000000", None),
        ("version('2.9.9') < version('2.10')", True),
        ("other_ranks(['0', 3, None], '5')", [1, 2, 4]),
        ("other_ranks([0], 10000000000)", None),
        ("in_network('172.17.0.2', '172.17.0.0/16')", True),
        ("ranks([5, 0, 1, 2, 3])", "ranks 0-3 and 5"),
        ("ranks([])", None),
        ("size(67108864)", "64 MiB"),
    ],
)
def test_values(text, value):
    assert evaluate(text, SCOPE) == value


def test_a_sentence_that_starts_with_a_rank_gets_a_capital():
    assert (
        fill("{{ ranks(1) }} waits for {{ ranks(2) }}. {{ ranks(3) }} too", SCOPE)
        == "Rank 1 waits for rank 2. Rank 3 too"
    )


def test_text_from_a_log_is_not_a_template():
    assert fill("{{ value }}", {**SCOPE, "value": "{{ job.world_size }}"}) == "{{ job.world_size }}"


@given(st.text(alphabet=st.sampled_from("a -;|&$`'\"\\\n()<>*!#~"), min_size=1))
def test_a_value_stays_one_harmless_word_of_a_command(value):
    command = fill_command("ls {{ value }} end", {**SCOPE, "value": value})
    assert shlex.split(command) in (["ls", value, "end"], ["ls", "VALUE", "end"])
    assert not set(command) & set(';|&$`"\\\n()<>*!#~')
    assert not command.startswith("ls -")


def test_only_what_is_the_same_for_the_whole_job_is_remembered():
    scope = {**SCOPE, "$memory": {}}
    text = "join([host.name for host in hosts] + [host.name], '')"
    assert [evaluate(text, {**scope, "host": host}) for host in SCOPE["job"].hosts] == ["aba", "abb"]

"""Users' own rules, through the command."""

import re

import pytest
from support import FIXTURES, ROOT, doctor, report

from nccl_doctor.engine.load import load_rules
from nccl_doctor.engine.problems import RuleError

MANUAL_RULE = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/writing-rules.md").read_text(), re.DOTALL)[1]
DISK_FULL = "[rank3]: OSError: [Errno 28] No space left on device: '/scratch/ckpt.pt'\n"
HEAD = "format: 1\nid: mine\ntitle: Mine\nlog: ['some wording']\n"


@pytest.fixture
def pack(tmp_path):
    def write(*texts):
        for number, text in enumerate(texts):
            (tmp_path / f"{number}.yaml").write_text(text)
        return tmp_path

    return write


def case(*lines):
    return HEAD + "cases:\n  - role: cause\n    message: x\n" + "".join(f"    {line}\n" for line in lines)


def test_the_manuals_rule_passes_its_examples_and_takes_the_headline(pack):
    folder = pack(MANUAL_RULE)
    done = doctor("rules", "test", folder)
    assert (done.returncode, done.stdout) == (0, "1 rule, 2 examples, 0 problems\n")
    headline = report("parse", "-", "--rules", folder, input=DISK_FULL)["findings"][0]
    assert (headline["id"], headline["ranks"]) == ("scratch-disk-full", [3])
    assert "Checkpoints of earlier jobs" in doctor("explain", "scratch-disk-full", "--rules", folder).stdout


def test_an_edited_pack_is_read_again(pack):
    for title in ("First", "Other"):
        assert load_rules([pack(HEAD.replace("Mine", title))]).get("mine").title == title


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("log:\n", "log:\n  - 'another wording'\n", ":6: no example uses this pattern"),
        ("why:", "cases: [{when: log}, {when: log, role: risk}]\nwhy:", "no example uses this case"),
        ("ranks: [3]", "ranks: [4]", "expected ranks [4], got [3]"),
        ("expect: silent", "expect: cause", "expected cause, got silent"),
        ("{{ log.path }}", "{{ log.host }}", "a value is unknown"),
    ],
)
def test_rules_test_fails_on_what_no_example_shows(pack, old, new, problem):
    done = doctor("rules", "test", pack(MANUAL_RULE.replace(old, new, 1)))
    assert done.returncode == 1
    assert problem in done.stdout


def test_an_extension_adds_a_wording_to_a_shipped_rule(pack):
    folder = pack("format: 1\nextends: peer-died\nlog:\n  peer: ['our fabric lost the peer']\n")
    assert (
        report("parse", "-", "--rules", folder, input="our fabric lost the peer\n")["findings"][0]["id"] == "peer-died"
    )


def test_a_rule_over_derived_facts_can_replace_a_shipped_one(pack):
    text = (
        "format: 1\nid: rank-stalled\ntitle: T\nfor_each: wait in job.waits\ncases:\n  - when: wait.absent_are_alive\n"
    )
    folder = pack(text + "    role: cause\n    blame: wait.absent\n    message: 'Ranks {{ wait.waiting }} wait'\n")
    headline = report("parse", FIXTURES / "logs/stall", "--rules", folder)["findings"][0]
    assert (headline["message"], headline["ranks"]) == ("Ranks 0, 1 and 3 wait", [2])


@pytest.mark.parametrize(
    ("text", "line", "problem"),
    [
        (HEAD + "title: Again\n", 5, "appears twice"),
        (HEAD + "caes: []\n", 5, "did you mean 'cases'"),
        (HEAD + "why: &a x\n", 5, "aliases"),
        (HEAD + "why: !!python/object/apply:os.getcwd []\n", 5, "tags"),
        (HEAD + "stage: later\n", 5, "stage cannot be 'later'"),
        (HEAD + "why: [\n", 6, "not valid YAML"),
        (HEAD + "why: " + "[" * 50 + "]" * 50, 5, "nested deeper"),
        (HEAD + "#" * (1 << 20), 1, "limit of 1 MiB"),
        (HEAD.replace("format: 1", "format: 3"), 1, "format: 1"),
        (HEAD.replace("some wording", "some (wording"), 4, "not a valid pattern"),
        ("format: 1\nextends: duplicate-gpus\n", 2, "did you mean 'duplicate-gpu'"),
        ("", 1, "one mapping"),
        (case("when: job.machine == 1"), 8, "did you mean 'machines'"),
        (case("when: log.devise"), 8, "did you mean 'device'"),
        (case("when: log.level == 'eror'"), 8, "never 'eror'"),
        (case("when: log.text == 1"), 8, "text with a number"),
        (case("when: log.__class__"), 8, "has no field"),
        (case("when: __import__('os')"), 8, "unknown function"),
        (case("when: log.text.upper()"), 8, "not allowed"),
        (case("when: len()"), 8, "len()"),
        (case("for_each: item in job.world_size"), 8, "is not a list"),
        (case("title: '{{ log.text'"), 8, "not closed"),
        (case("explains: [timeuot]"), 6, "did you mean 'timeout'"),
        (case("explains: [mine]"), 6, "cycle"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_broken_file_is_refused_with_its_line(pack, text, line, problem):
    with pytest.raises(RuleError) as refusal:
        load_rules([pack(text)])
    assert f"0.yaml:{line}: " in str(refusal.value)
    assert problem in str(refusal.value)


def test_the_command_refuses_without_a_traceback(pack):
    done = doctor("parse", "-", "--rules", pack(HEAD + "casse: []\n"), input=DISK_FULL)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)

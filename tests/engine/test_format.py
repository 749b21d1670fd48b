"""Named values, groups, choices of text, parts and extensions, through packs of small rules."""

import textwrap

import pytest
from support import doctor, report

from nccl_doctor.commands.parse import read_facts
from nccl_doctor.engine import fields
from nccl_doctor.engine.diagnose import diagnose
from nccl_doctor.engine.load import load_rules
from nccl_doctor.engine.match import match_all
from nccl_doctor.engine.problems import FactError, RuleError
from nccl_doctor.engine.rule import RuleSet
from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.machine import Machine
from nccl_doctor.sources.logs.named import NamedStream

HEAD = "format: 2\nid: mine\ntitle: Mine\nrole: cause\n"
MAIN = (
    HEAD
    + """\
let: {who: "ranks(log.rank) or 'a rank'"}
log: [storage failed]
message: Storage failed for {{ who }}.
why: The general reason.
fix: [{text: The general fix.}]
"""
)
PART = """\
format: 2
id: mine/quota
title: Over quota
log:
  quota: ['over quota by (?P<amount>\\d+)']
role: cause
action: retry
message: "{{ who }} is {{ log.amount }} over."
fix: [{text: Ask for more.}]
"""
TWO_MACHINES = Facts(machines=(Machine(host="a", kernel="old"), Machine(host="b", kernel="new")))


@pytest.fixture
def pack(tmp_path):
    def write(*texts):
        for number, text in enumerate(texts):
            (tmp_path / f"{number}.yaml").write_text(text)
        return tmp_path

    return write


@pytest.fixture
def judge(pack):
    """The finding of the rule `mine`, for a log or for facts."""

    def finding(given, *texts, ignore=()):
        loaded = load_rules([pack(*texts)], ignore)
        rules = RuleSet((loaded.get("mine"),), ignored=loaded.ignored)
        facts = given if isinstance(given, Facts) else read_facts([NamedStream.of_text("job.log", given)], rules)
        return next(iter(diagnose(facts, rules).findings), None)

    return finding


def rule(text):
    return HEAD + textwrap.dedent(text)


def test_named_values_serve_conditions_blame_and_texts(judge):
    text = rule("""
        log: ['lost (?P<count>\\d+) shards']
        let:
          count: int(log.count)
          culprit: log.rank + 1
          who: "{{ ranks(culprit) }}"
        when: count > 1
        blame: culprit
        message: "{{ who }} did it. Ask {{ who }} for {{ count * 2 }}."
        fix: [{text: Look., command: "ls {{ count }}"}]
    """)
    finding = judge("[rank0]: lost 1 shards\n[rank4]: lost 3 shards\n", text)
    assert (finding.message, finding.ranks) == ("Rank 5 did it. Ask rank 5 for 6.", (5,))
    assert finding.fixes[0].command == "ls 3"


def test_a_loop_in_an_expression_does_not_change_a_named_value(judge):
    text = rule("""
        for_each: machine in machines if machine.kernel == 'old'
        let: {own: machine.host}
        message: "{{ [machine.host for machine in machines if machine.host != own] }}"
    """)
    assert judge(TWO_MACHINES, text).message == "b"


@pytest.mark.parametrize(("line", "message"), [("[rank1]: it broke\n", "Broke. Late. 1."), ("it broke\n", "Broke. ?")])
def test_sentences_are_chosen_by_their_conditions(judge, line, message):
    text = rule("""
        log: [it broke]
        message:
          - Broke.
          - {when: log.rank > 0, text: Late.}
          - {when: log.rank == 0, text: Zero., else: {when: log.rank, text: "{{ log.rank }}.", else: "?"}}
    """)
    assert judge(line, text).message == message


def test_a_group_adds_its_condition_and_lends_its_defaults(judge):
    text = rule("""
        for_each: machine in machines
        cases:
          - when: machine.kernel == 'new'
            role: risk
            why: It is {{ age }}.
            cases:
              - {when: machine.host == 'a', message: Never., let: {age: "'wrong'"}}
              - {message: Found., let: {age: machine.kernel}}
    """)
    finding = judge(TWO_MACHINES, text)
    assert (finding.role, finding.message, finding.why) == ("risk", "Found.", "It is new.")


@pytest.mark.parametrize(
    ("old", "new", "machines", "hosts"),
    [("", "", 2, ("a",)), ("", "", 1, ()), ("role:", "hosts: []\nrole:", 2, ()), ("format: 2", "format: 1", 2, ())],
)
def test_a_case_about_one_machine_of_several_blames_it(judge, old, new, machines, hosts):
    text = rule("for_each: box in machines\nwhen: box.kernel == 'old'\nmessage: Old.\n").replace(old, new)
    assert judge(Facts(machines=TWO_MACHINES.machines[:machines]), text).hosts == hosts


@pytest.mark.parametrize("when", ["len(scripts) > 0 or len(machines) > 0", "len(machines) > 0 or len(scripts) > 0"])
def test_the_order_of_operands_does_not_decide_when_a_case_runs(judge, when):
    assert judge(TWO_MACHINES, rule(f"when: {when}\nmessage: Found.\n")).source == "script"


def test_a_part_is_tried_first_and_has_its_own_advice(judge):
    finding = judge("[rank1]: storage failed: over quota by 5\n", MAIN, PART)
    assert (finding.id, finding.part, finding.title, finding.action) == ("mine", "quota", "Over quota", "retry")
    assert (finding.message, finding.why, finding.count) == ("Rank 1 is 5 over.", "The general reason.", 1)
    assert [fix.text for fix in finding.fixes] == ["Ask for more."]


def test_a_message_that_a_part_declines_goes_to_the_main_file(judge):
    finding = judge("storage failed: over quota by 5\n", MAIN, PART + "when: int(log.amount) > 9\n")
    assert (finding.part, finding.title) == (None, "Mine")


@pytest.mark.parametrize(("ignore", "left"), [("mine/quota", "Mine"), ("mine", None)])
def test_a_part_is_ignored_alone_or_with_its_rule(judge, ignore, left):
    finding = judge("over quota by 5\nstorage failed\n", MAIN, PART, ignore=[ignore])
    assert (finding and finding.title) == left


def test_the_commands_know_parts(pack):
    folder = pack(MAIN, PART)
    assert report("parse", "-", "--rules", folder, input="over quota by 5\n")["findings"][0]["part"] == "quota"
    assert "mine/quota  Over quota" in doctor("explain", "mine", "--rules", folder).stdout
    assert "Ask for more." in doctor("explain", "mine/quota", "--rules", folder).stdout
    assert "did you mean 'mine/quota'" in doctor("explain", "mine/quote", "--rules", folder).stderr
    assert "#### mine/quota" in doctor("rules", "list", "--format", "markdown", "--rules", folder).stdout


def test_an_extension_need_not_know_the_parts(judge):
    pattern = "format: 1\nextends: mine\nlog: {quota: ['short of (?P<amount>\\d+)']}\n"
    assert judge("short of 7\n", MAIN, PART, pattern).message == "a rank is 7 over."
    case = "format: 1\nextends: mine\ncases: [{when: log.kind == 'quota', role: risk, message: Ours.}]\n"
    assert judge("over quota by 5\n", MAIN, PART, case).message == "Ours."


@pytest.mark.parametrize(("extends", "general"), [("mine", "Call us."), ("mine/quota", "The general fix.")])
def test_an_extension_adds_a_fix(judge, extends, general):
    texts = (MAIN, PART, f"format: 2\nextends: {extends}\nfix: [{{text: Call us.}}]\n")
    assert [fix.text for fix in judge("over quota by 5\n", *texts).fixes] == ["Ask for more.", "Call us."]
    assert judge("storage failed\n", *texts).fixes[-1].text == general


def test_a_replacement_replaces_the_shipped_parts_too(pack):
    rule_id = next(rule.id for rule in load_rules().rules if rule.parts)
    replaced = load_rules([pack(MAIN.replace("id: mine", f"id: {rule_id}"))]).get(rule_id)
    assert (replaced.parts, len(replaced.cases)) == ((), 1)


def test_a_shipped_rule_does_not_fail_the_examples_of_a_pack(pack):
    """Here a shipped cause turns the pack's symptom into fallout, as a rule that we add one day might."""
    log = "[rank0]: torch.OutOfMemoryError: CUDA out of memory.\\n[rank1]: storage failed\\n"
    examples = f'examples:\n  - {{log: "{log}", expect: symptom}}\n  - {{log: all is well, expect: silent}}\n'
    folder = pack(MAIN.replace("role: cause", "role: symptom\nclass: lost-peer") + examples)
    found = report("parse", "-", "--rules", folder, input=log.replace("\\n", "\n"))["findings"]
    assert [finding["role"] for finding in found if finding["id"] == "mine"] == ["fallout"]
    assert doctor("rules", "test", folder).stdout == "1 rule, 2 examples, 0 problems\n"


def test_a_fault_in_a_derived_fact_is_reported_and_not_taken_for_unknown(pack, monkeypatch):
    rules = RuleSet((load_rules([pack(rule("when: any(machines.multi_node)\nmessage: Found.\n"))]).get("mine"),))
    monkeypatch.setitem(fields.derived_fields(Machine), "multi_node", lambda machine: machine.kernal)
    diagnosis = diagnose(TWO_MACHINES, rules)
    (fault,) = diagnosis.not_checked
    assert (diagnosis.verdict, fault.what) == ("inconclusive", "The rule mine")
    assert "Machine.multi_node failed with AttributeError" in fault.why
    with pytest.raises(FactError, match=r"Machine\.multi_node"):
        match_all(TWO_MACHINES, rules)


@pytest.mark.parametrize(
    ("text", "line", "problem"),
    [
        (HEAD + "let: {a: job.wold_size}\nmessage: x {{ a }}\n", 5, "did you mean 'world_size'"),
        (HEAD + "let: {a: b, b: 1}\nmessage: x {{ a }}\n", 5, "unknown name 'b'"),
        (HEAD + "let: {a: job}\nmessage: x {{ a.wold_size }}\n", 6, "did you mean 'world_size'"),
        (HEAD + "let: {hosts: 1}\nmessage: x\n", 5, "name of a fact"),
        (HEAD + "message:\n  - Two parts: one line\n", 6, "put quotes around"),
        (HEAD + "message:\n  - {when: nope, text: x}\n", 6, "unknown name 'nope'"),
        (HEAD + "cases:\n  - when: nope\n    cases:\n      - message: x\n", 6, "unknown name 'nope'"),
        (HEAD + "message: x\nparts: [quota]\n", 6, "no file has the id 'mine/quota'"),
        (PART, 2, "no rule 'mine' for this part"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_mistake_is_refused_with_its_line(pack, text, line, problem):
    with pytest.raises(RuleError) as refusal:
        load_rules([pack(text)])
    assert f"0.yaml:{line}: " in str(refusal.value)
    assert problem in str(refusal.value)

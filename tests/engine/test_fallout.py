from nccl_doctor.engine.fallout import precedence, settle
from nccl_doctor.engine.findings import Draft
from nccl_doctor.facts.diagnosis import Finding
from nccl_doctor.facts.evidence import Evidence


def draft(name, role, *explains, file="job.log", if_stopped_earlier=None, **fields):
    finding = Finding(name, role, evidence=(Evidence(file),), **fields)
    return Draft(finding, explains=frozenset(explains), if_stopped_earlier=if_stopped_earlier)


def settled(*drafts):
    return [(d.finding.id, d.finding.role, d.finding.explained_by) for d in sorted(settle(drafts), key=precedence)]


def test_a_chain_is_explained_by_its_root_however_many_ranks_said_the_rest():
    drafts = draft("c", "symptom", count=1000), draft("b", "cause", confidence="certain"), draft("a", "cause", "b")
    assert settled(*drafts) == [("a", "cause", None), ("b", "fallout", "a"), ("c", "fallout", "a")]


def test_what_provably_came_first_is_no_fallout():
    assert settled(draft("a", "cause", "b", time=100), draft("b", "cause", time=10))[0] == ("b", "cause", None)


def test_the_clock_of_another_file_proves_nothing():
    drafts = draft("a", "cause", "b", time=100), draft("b", "cause", time=10, file="other.log")
    assert settled(*drafts)[0] == ("a", "cause", None)


def test_of_two_that_explain_each_other_the_surer_stays():
    drafts = draft("a", "symptom", "b", confidence="possible"), draft("b", "symptom", "a")
    assert settled(*drafts) == [("b", "symptom", None), ("a", "fallout", "b")]


def test_a_risk_that_explains_the_failure_becomes_its_cause():
    drafts = draft("ordinal", "cause"), draft("mistake", "risk", "ordinal", source="script")
    assert settled(*drafts) == [("mistake", "cause", None), ("ordinal", "fallout", "mistake")]


def test_an_unrelated_mistake_in_a_script_never_leads():
    drafts = draft("timeout", "symptom"), draft("mistake", "cause", source="script", confidence="certain")
    assert settled(*drafts) == [("timeout", "symptom", None), ("mistake", "risk", None)]


def test_a_risk_is_noise_when_the_job_stopped_before_any_traffic():
    for stage, role in (("init", "noise"), ("run", "risk")):
        risk = draft("ib", "risk", if_stopped_earlier="Harmless.")
        assert settled(draft("a", "cause", stage=stage), risk)[1] == ("ib", role, None)


def test_one_cause_from_two_sources_is_one_finding_that_leads_with_the_script():
    (merged,) = settle([draft("a", "cause", ranks=(1,)), draft("a", "risk", source="script", file="train.py")])
    assert (merged.finding.role, merged.finding.ranks) == ("cause", (1,))
    assert [line.file for line in merged.finding.evidence] == ["train.py", "job.log"]


def test_a_scripts_mistake_takes_over_the_rank_that_it_struck():
    mistake, _ = sorted(
        settle([draft("a", "cause", ranks=(1,)), draft("b", "risk", "a", source="script")]), key=precedence
    )
    assert (mistake.finding.id, mistake.finding.ranks) == ("b", (1,))

"""A post keeps what is public and nothing else. fixtures/private holds model-labelled texts of both kinds."""

import random
import re
import string

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from reports.samples import SAMPLES, quoting, stall
from support import FIXTURES, ROOT, doctor

import nccl_doctor
from nccl_doctor.commands.parse import read_facts
from nccl_doctor.engine.diagnose import diagnose
from nccl_doctor.report.redact.apply import hide_names
from nccl_doctor.report.render import render
from nccl_doctor.report.secrets import mask_secrets
from nccl_doctor.report.strings import map_strings

PRIVATE = [line.split("\t") for line in (FIXTURES / "private" / "hide.tsv").read_text("utf-8").splitlines()[1:]]
PUBLIC = (FIXTURES / "private" / "keep.txt").read_text("utf-8").splitlines()
PREFIXES = (ROOT / "nccl_doctor" / "report" / "token_prefixes.txt").read_text().splitlines()[1:]
LETTERS = string.ascii_letters + string.digits
KEYS = {
    "{KEY}": (LETTERS, 40),
    "{KEY36}": (LETTERS, 36),
    "{HEX}": ("0123456789abcdef", 40),
    "{ID16}": (string.ascii_uppercase + string.digits, 16),
    "{BASE64}": (LETTERS + "+/", 40),
}


def filled(sample, seed):
    """The sample's text and its private part, with random keys."""
    chance = random.Random(seed)
    for mark, (alphabet, length) in KEYS.items():
        key = "".join(chance.choices(alphabet, k=length))
        sample = [part.replace(mark, key) for part in sample]
    return sample


def post_of_error(text):
    log = f'Traceback (most recent call last):\n  File "train.py", line 3, in main\n    f()\nRuntimeError: {text}\n'
    return nccl_doctor.parse_text(log).to_markdown()


@pytest.mark.parametrize("sample", PRIVATE, ids=lambda sample: sample[0][:50])
def test_a_private_detail_in_an_error_does_not_reach_the_post(sample):
    text, private = filled(sample, seed=0)
    post = post_of_error(text)
    assert "RuntimeError" in post
    assert private.lower() not in post.lower()


@pytest.mark.parametrize("text", PUBLIC)
def test_a_public_text_reaches_the_post_whole(text):
    assert f"RuntimeError: {text}\n" in render(quoting(f"RuntimeError: {text}"), "markdown")


@pytest.fixture(scope="module")
def diagnoses(rules):
    """Diagnoses from every kind of source, so that every field that a post can show has a value somewhere."""
    saved = [*(FIXTURES / "saved" / "reports-1").glob("[!p]*"), *(FIXTURES / "saved" / "reports-1").glob("probe*")]
    inputs = [FIXTURES / "logs" / "stall", FIXTURES / "machine" / "saved-scan-h100.json", *sorted(saved)]
    made = [make() for name, make in SAMPLES.items() if name != "stall-4096"]
    return [*made, *(diagnose(read_facts([path], rules), rules) for path in inputs)]


@settings(max_examples=60)
@given(st.data(), st.sampled_from(PRIVATE), st.integers(), st.booleans())
def test_a_secret_that_is_planted_in_every_field_does_not_reach_the_post(diagnoses, data, sample, seed, verbose):
    text, private = filled(sample, seed)
    diagnosis = diagnoses[data.draw(st.integers(0, len(diagnoses) - 1))]
    # Every word in a host's field is hidden everywhere, so those fields get their turn apart from the others.
    in_hosts = data.draw(st.sampled_from([False, False, False, True]))
    planted = map_strings(diagnosis, lambda old, label: f"{old} ; {text}" if ("host" in label) == in_hosts else old)
    post = render(planted, "markdown", verbose=verbose)
    assert " ; " in post or in_hosts or not diagnosis.findings
    assert private not in post


@given(st.sampled_from(PREFIXES), st.integers())
def test_an_issued_token_is_masked_in_every_format(prefix, seed):
    (token,) = filled([prefix + "{KEY}"], seed)
    assert mask_secrets(f"could not use {token}.") == "could not use ***."


def test_a_folder_has_one_stand_in_and_a_library_keeps_its_path():
    text = "/lustre/acme/env/lib/python3.12/site-packages/torch/x.py /lustre/acme/llm/train.py /data/people.csv"
    shown = "/lustre/dir-A/env/lib/python3.12/site-packages/torch/x.py /lustre/dir-A/dir-B/train.py /data/file-A.csv"
    assert shown in render(quoting(text), "markdown")


def test_the_fixes_of_the_rules_are_public():
    """If this fails, add the public word or site to report/redact/public.py."""
    texts = set()

    def collect(node, is_fix=False):
        if isinstance(node, dict):
            for key, value in node.items():
                if key not in ("examples", "when"):
                    collect(value, is_fix or key == "fix")
        elif isinstance(node, list):
            for item in node:
                collect(item, is_fix)
        elif is_fix and isinstance(node, str):
            texts.add(re.sub(r"\{\{.*?\}\}", "", node))

    for file in (ROOT / "rules").rglob("*.yaml"):
        collect(yaml.load(file.read_text("utf-8"), getattr(yaml, "CSafeLoader", yaml.SafeLoader)))
    assert len(texts) > 100
    shown = {text: hide_names(quoting(mask_secrets(text))).findings[0].evidence[0].text for text in texts}
    assert [after for text, after in shown.items() if after != text] == []


def test_the_post_says_what_was_replaced_and_asks_for_a_look():
    footer = render(quoting("/lustre/acme/a.py on gpu17.acme.de: HF_TOKEN=abc"), "markdown").splitlines()[-1]
    assert "Replaced by stand-ins: host names, folders and credentials." in footer
    assert "read this once before you post it" in footer
    assert "Nothing had to be replaced" in render(quoting("*** it failed ***"), "markdown")


def test_the_post_has_the_launch_command_and_versions_or_asks_for_them():
    command = "torchrun --nproc-per-node 2 /lustre/acme/train.py --api-key abc --lr 0.1"
    log = (FIXTURES / "logs" / "duplicate" / "job.log").read_text()
    post = nccl_doctor.parse_text(f"+ {command}\n{log}").to_markdown()
    assert "torchrun --nproc-per-node 2 /lustre/dir-A/train.py --api-key *** --lr 0.1" in post
    assert "NCCL 2.28.9" in post.replace("`", "")
    assert "worth adding: the launch command" not in post
    assert "worth adding: the launch command.\n" in render(stall(), "markdown")


def test_run_saves_its_command_without_secrets(tmp_path):
    done = doctor("run", "--format", "markdown", "--dir", tmp_path, "--", "sh", "-c", "exit 3", "--token", "Hunter2")
    assert "sh -c 'exit 3' --token ***" in done.stderr
    assert not any(b"Hunter2" in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())

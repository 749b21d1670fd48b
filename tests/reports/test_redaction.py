import json
import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reports.samples import hosts, quoting, stall, tokens, users, with_headline

from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.diagnosis import Fix
from nccl_doctor.facts.evidence import Evidence, Frame, NotChecked
from nccl_doctor.facts.job import Host, Job, LoggedSetting
from nccl_doctor.facts.log import Message
from nccl_doctor.report.render import FORMATS, render

HOST_POSITIONS = [
    "{}:4112:4190 [0] NCCL INFO Bootstrap : Using eth0",
    "socketStartConnect: Connect to {}<41233> failed",
    "NET/IB: Got completion from peer {}<50000> with status=12",
    "  host      : {}",
    "[misc/socket.cc:586] [{}:pid=4112] NCCL WARN",
    "The client socket has failed to connect to [{}]:29500 (errno: 111)",
    "The client socket has timed out after 60s while trying to connect to ({}, 29500).",
    "The IPv6 network addresses of ({}, 29500) cannot be retrieved",
    "The node '{}_4112_0' has failed to send a keep-alive heartbeat",
    "init_method=tcp://{}:23456",
    "MASTER_ADDR={}",
    "torchrun --rdzv-endpoint {}:29400 train.py",
    "  master_addr={}",
    "srun: error: {}: task 1: Killed",
    "slurmstepd: error: *** JOB 17 ON {} CANCELLED AT 2026-01-02T03:04:05 ***",
    "mpirun noticed that process rank 1 with PID 0 on node {} exited on signal 9",
    "[{}:04112] *** Process received signal ***",
    "Jan  2 03:04:05 {} kernel: NVRM: Xid (PCI:0000:b1:00): 79",
    "ssh: Could not resolve hostname {}: Name or service not known",
]
USER_POSITIONS = [
    'File "/home/{}/project/train.py", line 3',
    "/Users/{}/logs/job.log",
    "C:\\Users\\{}\\job.log",
    "/global/homes/q/{}/env/lib",
    "/mnt/nfs/home/{}",
    "/scratch/{}/run/",
    "/tmp/torchinductor_{}/ab/c.py",
    "{}@login1:~$ torchrun",
    "USER={}",
]
ADDRESS_POSITIONS = [
    "Using eth0:{}<0>",
    "connect to [{}]:29500",
    "({}, 29500)",
    "MASTER_ADDR={}",
    "no route to {}.",
    "peer {}: reset",
]
SECRET_POSITIONS = [
    "HF_TOKEN={}",
    "export WANDB_API_KEY='{}'",
    "AWS_SECRET_ACCESS_KEY: {}",
    '{{"password": "{}"}}',
    'os.environ["HF_TOKEN"] = "{}"',
    "train.py --hub_token {} --lr 1",
    "Namespace(api_key='{}', lr=1)",
    "https://me:{}@git.example/x.git",
    "https://bucket.example/x?X-Amz-Signature={}&a=1",
    "Authorization: Bearer {}",
    "could not use hf_{}",
    "ghp_{}",
    "sk-proj-{}",
    "-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----",
]
addresses = st.one_of(
    st.ip_addresses(v=4).filter(lambda a: a.packed[0] not in (0, 127, 255) and a.packed[3]),
    *(st.ip_addresses(network=net).filter(lambda a: a.packed[-1]) for net in ("2001::/16", "fe80::/64", "fd00::/8")),
).map(str)
forms = st.sampled_from(FORMATS)


def everywhere(line, name):
    """`line` shows the name in a known position once. Elsewhere it stands where nothing gives it away."""
    diagnosis = with_headline(
        stall(),
        title=f"Trouble with {name}",
        message=f"{name} failed, and ({name}) said so.",
        evidence=(Evidence(f"logs/nccl_{name}_12.log", 1, "padding " * 31 + name + " padding" * 90, f"on {name}"),),
        fixes=(Fix(f"Look at {name}.", f"ssh {name} true", f"Drains {name}"),),
    )
    return replace(diagnosis, unexplained=(Evidence("a", 1, line),), not_checked=(NotChecked(f"{name}.bin", "why"),))


def redacted(*lines, facts=None, **options):
    report = json.loads(render(quoting(*lines, facts=facts), "json", **{"redact": True, **options}))
    return [item["text"] for item in report["findings"][0]["evidence"]]


def on_hosts(*names):
    return Facts(jobs=(Job(hosts=tuple(map(Host, names))),))


@pytest.mark.parametrize("position", HOST_POSITIONS)
@settings(max_examples=15)
@given(hosts, forms)
def test_no_host_survives(position, host, form):
    assert "zq" not in render(everywhere(position.format(host), host), form, redact=True).lower()


@pytest.mark.parametrize("position", USER_POSITIONS)
@settings(max_examples=15)
@given(users, forms)
def test_no_user_survives(position, user, form):
    assert "zq" not in render(everywhere(position.format(user), user), form, redact=True)


@given(st.sampled_from(ADDRESS_POSITIONS), addresses)
def test_no_address_survives(position, address):
    assert address not in render(everywhere(position.format(address), address), "markdown")


@pytest.mark.parametrize("position", SECRET_POSITIONS)
@settings(max_examples=15)
@given(tokens, forms)
def test_no_token_survives_even_without_redaction(position, token, form):
    assert "Zq7" not in render(quoting(position.format(token)), form, redact=False)


def test_a_secret_is_known_by_the_name_of_its_variable():
    facts = Facts(jobs=(Job(settings=(LoggedSetting("NCCL_PLUGIN_TOKEN", "hunter2"),)),))
    assert "hunter2" not in render(quoting(facts=facts), "json")


def test_names_are_learnt_from_messages_that_the_report_does_not_show():
    message = Message("a", 1, "x", host="zqhost", task="zqpod-0", frames=(Frame("/home/zquser/a.py"),))
    facts = Facts(jobs=(Job(messages=(message,)),))
    assert redacted("zqhost, zquser_runs, zqpod-0", facts=facts) == ["host-A, user-A_runs, host-B"]


def test_one_host_has_one_pseudonym_in_all_its_spellings():
    lines = redacted("gpu-17 gpu-17.lab.example GPU-17 gpu-17.log", "gpu-17b gpu-1", facts=on_hosts("gpu-17", "gpu-1"))
    assert lines == ["host-A host-A.domain-A host-A host-A.log", "gpu-17b host-B"]


def test_the_path_that_stands_for_a_nameless_host_teaches_no_names():
    assert redacted("the results are late", facts=on_hosts("results/late.log")) == ["the results are late"]


def test_a_host_that_looks_like_a_gpu_is_a_host():
    assert redacted("gpu-1011:12:34 [0] NCCL INFO, gpu-1012") == ["host-A:12:34 [0] NCCL INFO, host-B"]


def test_a_slurm_host_list_is_hidden():
    assert redacted("on zq[01-04,07]", facts=on_hosts("zq01")) == ["on host-list-A"]


def test_addresses_keep_their_kind_and_their_subnet():
    assert redacted("10.1.2.3 10.1.2.9 10.1.7.3 10.1.2.3/24 192.168.0.5 172.17.0.2 8.8.4.4 ::ffff:a01:203") == [
        "private-A.1.1 private-A.1.2 private-A.2.1 private-A.1.1/24 private-B.1.1 docker-A.1.1 public-A.1.1 "
        "::ffff:private-A.1.1"
    ]
    assert redacted("ib0:fe80::1:2%ib0<0> fe80::1:3 2607:f8b0::1") == [
        "ib0:ipv6-link-local-A.1%ib0<0> ipv6-link-local-A.2 ipv6-public-A.1"
    ]


def test_hardware_ids_are_hidden():
    uuid = "GPU-5f0e7a31-9c1d-4e5b-8a77-0123456789ab"
    assert redacted(f"{uuid} GPU-5f0e7a31 0c:42:a1:9e:00:7b 0C-42-A1-9E-00-7B 0002:c903:00a1:b2c3") == [
        "GPU-uuid-A GPU-uuid-A mac-A mac-A guid-A"
    ]


@pytest.mark.parametrize(
    "line",
    [
        "NCCL version 2.28.9.1+cuda12.8, and 2.28.9.1 again",
        "nvidia-curand-cu12==10.3.9.90 libcudnn.so.9.10.2.21 cuDNN 9.10.2.21 VBIOS 96.00.74.00.01",
        "busId 0000:b1:00.0 b1:00.0 00000000:B1:00.0 at 12:25:05.123",
        "c10::Error c10d::ProcessGroupNCCL::add std::bad_alloc c10::add a::b libc10.so kernel<4>",
        "127.0.0.1 127.0.1.1 0.0.0.0 ::1 [::]:29500 localhost:29500 255.255.255.0 172.17.0.0/16",
        "[rank0]:[E1225 05:11:25.1 ProcessGroupNCCL.cpp:1895] [PG ID 0] init.cc:1234 rank0:12345",
        "the gpu is busy: duplicate-gpu on the master node, see https://pytorch.org/docs",
        "torch.distributed.elastic self.model.net threading.local() A100 mlx5_0:1 GPU-bound",
        "tokenizer=gpt2 max_tokens=512 eos_token='</s>' pad_token_id=0 Unexpected token: foo, invalid token here",
        "HF_TOKEN=$HF_TOKEN --master-addr HOST $MASTER_ADDR:29400 use_auth_token=True flask-sqlalchemy-extension-kit",
    ],
)
def test_what_identifies_nobody_is_left_alone(line):
    assert redacted(line, facts=on_hosts("gpu", "master", "b1", "c10", "a100")) == [line]


def test_an_ordinary_word_is_hidden_where_it_is_a_name():
    lines = redacted("gpu:12:34 [0] NCCL WARN no gpu", "/home/test/test.py", facts=on_hosts("gpu"))
    assert lines == ["host-A:12:34 [0] NCCL WARN no gpu", "/home/user-A/test.py"]


@pytest.mark.parametrize("host", ["cuda1", "docker0", "4112", "n", "8-gpus"])
def test_a_technical_word_is_hidden_where_it_is_a_name(host):
    assert redacted(f"{host}:12:34 [0] NCCL INFO") == ["host-A:12:34 [0] NCCL INFO"]


def test_a_user_may_be_a_number():
    assert redacted("/home/20231234") == ["/home/user-A"]


def test_the_contract_survives_a_host_that_is_called_like_its_words():
    diagnosis = replace(stall(), facts=on_hosts("failure", "cause", "stalled"))
    report = json.loads(render(diagnosis, "json", redact=True, redact_words=["certain"]))
    first = report["findings"][0]
    assert (report["verdict"], first["role"], first["id"]) == ("failure", "cause", "rank-stalled")
    assert first["confidence"] == "certain"


def test_only_markdown_is_redacted_by_default():
    assert [form for form in ("text", "markdown", "json", "html") if "trainer-0" not in render(stall(), form)] == [
        "markdown"
    ]
    assert "trainer-0" in render(stall(), "markdown", redact=False)


def test_extra_words_are_hidden_in_any_case_and_inside_other_words():
    line = "ProjectX projectx2 10.1.2.3"
    assert redacted(line, redact=None, redact_words=["projectx", ""]) == ["word-A word-A2 private-A.1.1"]
    assert redacted(line, redact=False, redact_words=["projectx"]) == ["word-A word-A2 10.1.2.3"]


def test_every_host_of_a_large_job_gets_its_own_pseudonym():
    job = json.loads(render(stall(800), "json", redact=True))["facts"]["jobs"][0]
    assert len({host["name"] for host in job["hosts"]}) == len({host["address"] for host in job["hosts"]}) == 100
    assert not re.search(r"trainer|10\.3\.", json.dumps(job))

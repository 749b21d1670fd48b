"""Diagnoses made by hand, so that the report tests do not change with the wording of the rules."""

import math
from dataclasses import replace

from hypothesis import strategies as st

from nccl_doctor.facts.bundle import Facts
from nccl_doctor.facts.diagnosis import Diagnosis, Finding, Fix, JobVerdict, SuspectHost
from nccl_doctor.facts.evidence import Evidence, NotChecked
from nccl_doctor.facts.hang import Hang
from nccl_doctor.facts.job import Exit, GpuUse, Host, Job, LoggedSetting, Process
from nccl_doctor.facts.script import Script

TIMEOUT = (
    "[Rank 0] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=5, OpType=ALLREDUCE, NumelIn=1024, "
    "NumelOut=1024, Timeout(ms)=600000) ran for 600012 milliseconds before timing out."
)


def stall(size=4, guilty=2):
    victims = tuple(rank for rank in range(size) if rank != guilty)
    host = f"trainer-{guilty // 8}"
    hosts = tuple(
        Host(f"trainer-{n}", tuple(range(n * 8, min(n * 8 + 8, size))), "IB", "eth0", f"10.3.{n // 200}.{n % 200 + 1}")
        for n in range((size + 7) // 8)
    )
    job = Job(
        files=("job.log",),
        world_size=size,
        machines=len(hosts),
        hosts=hosts,
        processes=tuple(
            Process(rank, rank % 8, f"trainer-{rank // 8}", waiting=rank != guilty) for rank in range(size)
        ),
        settings=(LoggedSetting("NCCL_SOCKET_IFNAME", "eth0", tuple(host.name for host in hosts)),),
        nccl_version="2.28.9",
        torch_version="2.11.0",
        exits=(Exit(0, signal="SIGABRT", blamed_by_launcher=True),),
        waits=(Hang(victims, "ALLREDUCE", 5, absent=(guilty,)),),
    )
    cause = Finding(
        "rank-stalled",
        "cause",
        "certain",
        "A rank never reached the collective",
        f"The other ranks wait in ALLREDUCE #5 at train.py:88; rank {guilty} never issued it.",
        "A collective ends only when every rank has called it, so one late rank stops all the others.",
        ranks=(guilty,),
        hosts=(host,),
        affected_ranks=victims,
        evidence=(Evidence("job.log", 118, TIMEOUT, note="the first rank to give up"),),
        fixes=(
            Fix(f"See where rank {guilty} is while the job hangs.", "nccl-doctor run -- torchrun train.py"),
            Fix("Load data in the main process, as a test.", code="DataLoader(data, num_workers=0)", cost="Slower."),
        ),
        refs=("https://pytorch.org/docs/stable/distributed.html",),
        action="fix-code",
        time=100,
    )
    fallout = {"role": "fallout", "explained_by": "rank-stalled"}
    others = (
        Finding("launcher-summary", title="torchrun stopped the job", time=765, **fallout),
        Finding("timeout", title="A collective timed out", count=size - 1, affected_ranks=victims, time=700, **fallout),
        Finding("no-plugin", "noise", title="No network plugin is installed", message="None is needed.", count=size),
    )
    return Diagnosis(
        "failure",
        "fix-code",
        (cause, *others),
        unexplained=(Evidence("job.log", 140, "ERROR: the flux capacitor is empty"),),
        not_checked=(NotChecked("core.1234", "It is not text."),),
        facts=Facts(jobs=(job,)),
    )


def shared_gpus():
    gpus = (GpuUse("b1:00.0", "trainer-0", (0, 2)), GpuUse("b2:00.0", "trainer-0", (1, 3)))
    cause = Finding(
        "duplicate-gpu",
        "cause",
        "certain",
        "Several ranks use the same GPU",
        "4 ranks share 2 GPUs.",
        evidence=(Evidence("job.log", 7, "NCCL error\nLast error:\nDuplicate GPU detected : rank 0 and rank 2"),),
        fixes=(Fix("Start one process for each GPU.", "torchrun --nproc-per-node 2 train.py"),),
    )
    risk = Finding(
        "slow-nccl-setting",
        "risk",
        title="A setting turns off fast hardware",
        message="NCCL_P2P_DISABLE=1 keeps NCCL off NVLink.",
        evidence=(Evidence("environment", None, "NCCL_P2P_DISABLE=1"),),
        fixes=(Fix("Remove it.", "unset NCCL_P2P_DISABLE"),),
    )
    return Diagnosis("failure", "fix-setup", (cause, risk), facts=Facts(jobs=(Job(world_size=4, gpus=gpus),)))


def script():
    finding = Finding(
        "late-visible-devices",
        "cause",
        "certain",
        "CUDA_VISIBLE_DEVICES is set too late",
        "CUDA read the mask at line 4, so line 31 has no effect.",
        "CUDA reads the variable once.",
        evidence=(
            Evidence("train.py", 31, '    os.environ["CUDA_VISIBLE_DEVICES"] = str(rank)', "this is ignored", 5, 39),
            Evidence("train.py", 4, "if torch.cuda.is_available():", "CUDA was initialised here", 4, 29),
        ),
        fixes=(Fix("Select the device instead.", code="torch.cuda.set_device(local_rank)"),),
        source="script",
    )
    return Diagnosis("failure", "fix-code", (finding,), facts=Facts(scripts=(Script(file="train.py"),)))


def many_jobs():
    fault = {"title": "A GPU fell off the bus", "hosts": ("trainer-7",), "ranks": (58,)}
    names = ("slurm-101.out", "slurm-103.out")
    return Diagnosis(
        "failure",
        "exclude-host",
        tuple(
            Finding("gpu-lost", "cause", message="Xid 79.", job=name, fixes=(Fix("Drain the host."),), **fault)
            for name in names
        ),
        jobs=(
            JobVerdict(names[0], "failure", "gpu-lost", **fault),
            JobVerdict("slurm-102.out", "clean"),
            JobVerdict(names[1], "failure", "gpu-lost", **fault),
        ),
        suspect_hosts=(SuspectHost("trainer-7", names),),
    )


def inconclusive():
    steps = (Fix("Run it again with NCCL's log on.", "NCCL_DEBUG=INFO torchrun train.py"),)
    return Diagnosis("inconclusive", "get-evidence", next_steps=steps)


def clean():
    return Diagnosis("clean", facts=Facts(jobs=(Job(files=("job.log",), world_size=2, finished=True),)))


SAMPLES = {
    "stall": stall,
    "stall-4096": lambda: stall(4096, 2677),
    "shared-gpus": shared_gpus,
    "script": script,
    "many-jobs": many_jobs,
    "inconclusive": inconclusive,
    "clean": clean,
}


def rows(text):
    """How many rows of a terminal with 80 columns the text takes."""
    return sum(max(math.ceil(len(line) / 80), 1) for line in text.splitlines())


def with_headline(diagnosis, **changes):
    return replace(diagnosis, findings=(replace(diagnosis.findings[0], **changes), *diagnosis.findings[1:]))


def quoting(*texts, facts=None):
    """A diagnosis whose evidence is these lines."""
    evidence = tuple(Evidence("job.log", line, text) for line, text in enumerate(texts, 1))
    return Diagnosis("failure", findings=(Finding("some-id", "cause", evidence=evidence),), facts=facts or Facts())


# `zq` keeps them apart from the report's own words.
users = st.from_regex(r"zq[a-z]{1,6}([._-][a-z]{2,5})?[0-9]{0,2}", fullmatch=True)
hosts = st.from_regex(r"(zq|ZQ)[a-z]{1,6}(-[a-z0-9]{1,5}){0,3}[0-9]{0,3}(\.zqlab\.example)?", fullmatch=True)
tokens = st.from_regex(r"Zq7[A-Za-z0-9]{20,40}", fullmatch=True)

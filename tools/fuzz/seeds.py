"""The inputs that fuzzing starts from: the fixtures, and the examples in the rules."""

import json
import lzma
import pickle
import random
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

from logs.forms import ARCHIVERS, COMPRESSORS, FORMS
from logs.helpers import traces
from support import FIXTURES, ROOT

import nccl_doctor
from nccl_doctor.domain.launchers import is_manifest
from nccl_doctor.engine.yamlfile import read_table
from nccl_doctor.facts.evidence import SourceLine
from nccl_doctor.facts.timings import GpuLoad, Loader, Place, Profile
from nccl_doctor.report.render import render
from nccl_doctor.sources.dumps.recorder import read_dump
from nccl_doctor.sources.dumps.timings import read_timings, steps_file

JOBS = FIXTURES / "logs"
RULE_FILES = sorted((ROOT / "rules").rglob("*.yaml"))
_OUTPUT = re.compile(r"busbw|PyTorch version:|NVIDIA-SMI|GPU0\s+GPU1|CA '|hca_id:|Thread (?:0x|\d+ \()|Attached GPUs")
_KUBEFLOW = b"""\
kind: PyTorchJob
spec:
  nprocPerNode: "4"
  pytorchReplicaSpecs:
    Worker:
      replicas: 2
      template:
        spec:
          hostIPC: false
          volumes: [{name: shm, emptyDir: {medium: Memory, sizeLimit: 1Gi}}]
          containers:
            - name: pytorch
              command: [bash, -c]
              args: ["torchrun --nnodes 2 --nproc-per-node $(GPUS) train.py"]
              env: [{name: GPUS, value: "8"}, {name: NCCL_DEBUG, valueFrom: {fieldRef: {fieldPath: a}}}]
              volumeMounts: [{name: shm, mountPath: /dev/shm}]
              resources: {limits: {nvidia.com/gpu: 4}}
"""
_COMPOSE = b"""\
x-common: &common
  shm_size: 2gb
  environment: [NCCL_P2P_DISABLE=1, "CUDA_VISIBLE_DEVICES=${GPUS:-0,1}"]
services:
  train:
    <<: *common
    entrypoint: [torchrun, --nproc-per-node, "4", train.py]
    volumes: ["/dev/shm:/dev/shm", {type: tmpfs, target: /tmp}]
    deploy: {resources: {reservations: {devices: [{driver: nvidia, device_ids: ["0", "1"], capabilities: [gpu]}]}}}
"""


@cache
def _examples() -> list[dict[str, Any]]:
    return [example for path in RULE_FILES for example in read_table(path).get("examples", ())]


def _example_texts() -> list[str]:
    texts = (text for example in _examples() for text in (example.get("log"), *example.get("files", {}).values()))
    return [text for text in texts if isinstance(text, str)]


def logs() -> Iterator[bytes]:
    rng = random.Random(0)
    for path in sorted(JOBS.glob("*/*.log")):
        lines = path.read_text().splitlines() or [""]
        start = rng.randrange(len(lines))
        data = FORMS[rng.choice(list(FORMS))](lines[start : start + 30], rng, 1)[0]
        yield from (data, path.read_bytes()[-6000:])
    yield from (pack(data) for pack in COMPRESSORS.values())
    yield from (pack({"a.log": data[:300], "b.log": b"OSError: 1"}) for pack in ARCHIVERS.values())
    yield (JOBS / "stall-ras" / "ras.txt").read_bytes()


def among_traces() -> Iterator[bytes]:
    """The examples' lines, with runs of trace lines between them."""
    rng = random.Random(0)
    for text in _example_texts():
        prefix = rng.choice(["", "", "12: ", "[default0]:", "2026-01-02T00:00:05.5Z ", "(Worker pid=77) "])
        lines = [f"{prefix}{line}\n" + traces(rng.choice([0, 0, 1, 8]), prefix) for line in text.splitlines()[:20]]
        yield (traces(30, prefix, first=rng.randrange(2)) + "".join(lines) + traces(30, prefix)).encode()


def dumps() -> Iterator[bytes]:
    """Each is a pickled list of all the dumps of one job."""
    for folder in sorted({path.parent for path in FIXTURES.glob("*/*/*trace_rank_1")}):
        job = [pickle.loads(path.read_bytes()) for path in sorted(folder.glob("*trace_rank_?"))]
        yield pickle.dumps([{**dump, "entries": dump.get("entries", [])[-8:]} for dump in job], 2)


def pasted() -> Iterator[bytes]:
    return (text.encode() for text in _example_texts() if _OUTPUT.search(text))


def manifests() -> Iterator[bytes]:
    yield from (_KUBEFLOW, _COMPOSE)
    yield from (text.encode() for text in _example_texts() if is_manifest(text))


def settings() -> Iterator[bytes]:
    yield b'rules = "packs"\nignore = ["duplicate-gpu"]\nstrict = true\n'
    yield b'[project]\nname = "a"\n[tool.nccl-doctor]\nrules = ["~/a", "b"]\nignore = "disk-full"\nstrict = false\n'
    yield b'[tool]\nnccl_doctor = {ignore = ["disk-full", "rank-stalled"]}\n'


def step_times() -> Iterator[bytes]:
    """The file that `run` writes: the times of real dumps, with made-up samples of the stack."""
    line = SourceLine("train.py", 7, "main")
    places = (Place("data", line), Place("collective", line), Place("other", line), Place("garbage"))
    loader = Loader(line, 2, "RandomSampler", 100, 7, (1, 2, 3), trains=True)
    for folder in sorted({path.parent for path in FIXTURES.glob("slow/*/*trace_rank_*")})[:3]:
        ranks = []
        for rank, path in enumerate(sorted(folder.iterdir())):
            data = pickle.loads(lzma.decompress(path.read_bytes()))
            data["entries"] = data["entries"][-100:]
            (timings,) = read_timings(read_dump(path.name, data), data, 1)
            samples = tuple((time, 0.05, (rank + n // 3) % 4) for n, time in enumerate(timings.calls.issued[::2]))
            profile = Profile(places, samples, (loader,), line, True, GpuLoad(rank, 90, 1400, (), 0, 16, 16))
            ranks.append(replace(timings, host="node0", profile=profile))
        yield json.dumps(steps_file(ranks)).encode()


def snapshots() -> Iterator[bytes]:
    """Saved reports of all kinds, RAS status, and a result of nccl-tests."""
    for example in _examples():
        if "facts" in example:
            yield json.dumps({"schema": 1, "facts": example["facts"]}).encode()
    for case in ("stall", "duplicate", "restart-recovers"):
        yield render(nccl_doctor.parse(JOBS / case), "json").encode()
    yield (JOBS / "stall-ras" / "ras.json").read_bytes()
    row = {"size": 1 << 30, "out_of_place": {"alg_bw": 9.0, "bus_bw": 9.0, "nwrong": 0}}
    devices = [{"hostname": "a", "device_info": "NVIDIA H100"}] * 2
    yield json.dumps(
        {"version": 1, "start_time": "", "args": ["all_reduce_perf"], "nccl_version": 22809}
        | {"config": {"devices": devices}, "results": [row], "out_of_bounds": {"okay": "true"}}
    ).encode()


def rules() -> Iterator[bytes]:
    """A rule is tried alone, so what it explains must go."""
    for path in RULE_FILES:
        yield b"".join(line for line in path.read_bytes().splitlines(keepends=True) if b"explains: [" not in line)

"""The forms in which a log reaches us. Each takes its lines and gives the bytes, and where each line now stands."""

import bz2
import gzip
import html
import io
import json
import lzma
import re
import tarfile
import textwrap
import zipfile

import zstandard

FORMS = {}


def form(function):
    FORMS[function.__name__] = function
    return function


def spread(groups, before=(), after=(), end="\n", encoding="utf-8"):
    """Each line has become a group of lines, and stands where its group starts."""
    places, lines = [], list(before)
    for group in groups:
        places.append(len(lines) + 1)
        lines += group
    return "".join(line + end for line in [*lines, *after]).encode(encoding, "surrogateescape"), places


def each(lines, change, **options):
    return spread([[change(line)] for line in lines], **options)


def stamp(rng):
    return f"2031-03-04T05:06:{rng.randrange(60):02}.{rng.randrange(10**9):09}Z"


PREFIXES = {
    "srun": lambda rng, n: f"{n:3}: ",
    "open_mpi": lambda rng, n: f"[1,{n}]<stderr>:",
    "open_mpi_5": lambda rng, n: f"[prterun-login-411@1,{n}]<stdout>: ",
    "mpich": lambda rng, n: f"[{n}] ",
    "pdsh": lambda rng, n: f"gpu-a{n}: ",
    "pdsh_address": lambda rng, n: f"10.1.2.{n}: ",
    "ray": lambda rng, n: f"\x1b[36m(TorchTrainer pid={9000 + n}, ip=10.1.2.{n})\x1b[0m ",
    "vllm": lambda rng, n: f"\x1b[1;36m(EngineCore_DP{n} pid={9000 + n})\x1b[0;0m ",
    "compose": lambda rng, n: f"trainer-{n}  | ",
    "kubectl": lambda rng, n: f"[pod/train-worker-{n}/pytorch] {stamp(rng)} ",
    "cri": lambda rng, n: f"{stamp(rng)} stderr F ",
    "journald": lambda rng, n: f"Mar 04 05:06:{rng.randrange(60):02} box{n} python3[77]: ",
    "journald_iso": lambda rng, n: f"2031-03-04T05:06:07+0100 box{n} train.sh[77]: ",
    "github": lambda rng, n: f"{stamp(rng)} ",
    "gh_cli": lambda rng, n: f"gpu tests\tRun torchrun\t{stamp(rng)} ",
    "jenkins": lambda rng, n: f"[{stamp(rng)}] ",
    "clock": lambda rng, n: f"05:06:{rng.randrange(60):02} ",
    "quoted": lambda rng, n: "> ",
    "indented": lambda rng, n: "    ",
}


def prefixed(*names):
    def write(lines, rng, n):
        return each(lines, lambda line: "".join(PREFIXES[name](rng, n) for name in names) + line)

    return write


FORMS |= {name: prefixed(name) for name in PREFIXES}


@form
def stacked(lines, rng, n):
    outer = rng.choice(["kubectl", "cri", "journald", "github", "jenkins", "compose", "gh_cli"])
    middle = rng.choice(["srun", "open_mpi", "pdsh", "mpich"])
    return prefixed(*rng.choice([[], ["quoted"]]), outer, middle, *rng.choice([[], ["ray"]]))(lines, rng, n)


@form
def tee(lines, rng, n):
    """Only the lines that name their rank are known to be a worker's."""
    return each(lines, lambda line: re.sub(r"^\[rank(\d)\]: ", r"[default\1]:\g<0>", line) if n == 1 else line)


@form
def docker_json(lines, rng, n):
    def record(line):
        text = json.dumps({"log": line + "\n", "stream": "stderr", "time": stamp(rng)}, separators=(",", ":"))
        return text.replace("<", "\\u003c").replace(">", "\\u003e").replace("&", "\\u0026")

    return each(lines, record)


@form
def kubernetes_json(lines, rng, n):
    return each(lines, lambda line: json.dumps({"time": stamp(rng), "kubernetes": {"pod_name": f"w{n}"}, "log": line}))


@form
def notebook(lines, rng, n):
    output = {"name": "stderr", "output_type": "stream", "text": [line + "\n" for line in lines]}
    cell = {"cell_type": "code", "metadata": {}, "outputs": [output], "source": ["raise RuntimeError: CUDA error"]}
    text = json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4}, indent=1)
    first = text[: text.index('"text"')].count("\n") + 2
    return text.encode(), list(range(first, first + len(lines)))


@form
def colours(lines, rng, n):
    def paint(word):
        return f"\x1b[{rng.choice(['1;31', '35', '38;5;196'])}m{word[0]}\x1b[0m" if rng.random() < 0.3 else word[0]

    return each(lines, lambda line: "\x1b[2K" + re.sub(r"\w+", paint, line))


@form
def progress_bars(lines, rng, n):
    """A bar that is redrawn without advancing: one that advanced would show that the job survived its errors."""

    def bars(line):
        steps = [f"Epoch 1: 24%|██▍   | 24/100 [00:{second:02}<00:09, 9.1it/s]" for second in range(12)]
        return "\r" + "\r".join(steps) + rng.choice(["\r", ""]) + line if rng.random() < 0.3 else line

    return each(lines, bars)


@form
def crlf(lines, rng, n):
    return each(lines, str, end=rng.choice(["\r\n", "\r\r\n"]))


@form
def carriage_returns_only(lines, rng, n):
    return each(lines, str, end="\r")


@form
def bom(lines, rng, n):
    return each(lines, str, encoding="utf-8-sig")


def encoded(encoding):
    return lambda lines, rng, n: each(lines, str, end="\r\n", encoding=encoding)


FORMS |= {encoding: encoded(encoding) for encoding in ("utf-16", "utf-16-le", "utf-16-be", "utf-32")}


@form
def invalid_bytes(lines, rng, n):
    def spoil(line):
        place = rng.randrange(len(line) + 1)
        return line[:place] + rng.choice(["\udcff", "\udcc3", "\udce2\udc82", ""]) + line[place:]

    return each(lines, spoil)


@form
def zeros(lines, rng, n):
    return each(lines, lambda line: "\0" * rng.choice([0] * 20 + [1, 512, 40_000]) + line)


@form
def cut_last_line(lines, rng, n):
    data, places = each(lines, str, after=["node0:22:22 [0] NCCL IN█"])
    return data[: -rng.randrange(1, 20)], places


PROSE = ["Hi all, my job dies after a few steps and I get the following error:", "", "```text"]
THANKS = ["```", "", "Any idea what is wrong? It ran well on one GPU. " * 9, "Thanks!"]


@form
def forum(lines, rng, n):
    return each(lines, str, before=PROSE, after=THANKS)


@form
def entities(lines, rng, n):
    return each(lines, lambda line: html.escape("> " + line), before=PROSE)


@form
def typography(lines, rng, n):
    def prettify(line):
        line = re.sub(r'"([^"]*)"', r"“\1”", re.sub(r"'([^']*)'", r"‘\1’", line))
        return line.replace("'", "’").replace("->", "→").replace("...", "…").replace(" --", " –")

    return each(lines, prettify)


@form
def non_breaking_spaces(lines, rng, n):
    return each(lines, lambda line: line.replace(" ", "\u00a0"))


def cut(line, width):
    return [line[start : start + width] for start in range(0, len(line) or 1, width)]


@form
def hard_wrapped(lines, rng, n):
    width = rng.choice([80, 100, 120, 157])
    return spread([cut(line, width) for line in lines])


@form
def hard_wrapped_paste(lines, rng, n):
    width = rng.choice([80, 100, 120, 157])
    groups = [["> " + part.rstrip() for part in cut(line, width)] for line in lines]
    return spread(groups, before=PROSE, after=THANKS)


@form
def word_wrapped(lines, rng, n):
    width = rng.choice([78, 100, 120])
    return spread([textwrap.wrap(line, width) or [""] for line in lines])


def tar(members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, data in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return buffer.getvalue()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


COMPRESSORS = {".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress, ".zst": zstandard.compress}
ARCHIVERS = {
    "job.tar": tar,
    "job.zip": zipped,
    "bzip2.zip": lambda members: zipped(members, zipfile.ZIP_BZIP2),
    "lzma.zip": lambda members: zipped(members, zipfile.ZIP_LZMA),
    **{f"job.tar{suffix}": lambda members, pack=pack: pack(tar(members)) for suffix, pack in COMPRESSORS.items()},
}

"""Reads the report of `python -m torch.utils.collect_env`, and vLLM's, which extends it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from nccl_doctor.domain.variables.catalogue import describe
from nccl_doctor.facts.evidence import Evidence
from nccl_doctor.facts.log import Message
from nccl_doctor.facts.machine import Driver, Gpu, Machine, Stack

_FIELD = re.compile(
    r"(?:[-*] )?(PyTorch version|CUDA used to build PyTorch|ROCM used to build PyTorch|OS|Python version"
    r"|Is CUDA available|GPU models and configuration|Nvidia driver version)(?: *[:\uff1a]| (?=\d)) *(.*)",
    re.IGNORECASE,
)
_GPU = re.compile(r"GPU (\d{1,3}) ?[:\uff1a] *([^(]+?)(?: {2,}|$)")
_WHEEL = re.compile(r"(?:\[(?:pip3?|conda|uv)\] )?nvidia.nccl.(cu\d\d)(?:==| +)(\d+\.[\d.]+)")
_VARIABLE = re.compile(r"((?:TORCH_)?NCCL_\w+|CUDA_(?:VISIBLE_DEVICES|DEVICE_ORDER|LAUNCH_BLOCKING))=(\S*)$")
# Whether these are right depends on adapters and switches that the report does not show.
_UNJUDGED = ("NCCL_IB_HCA", "NCCL_NVLS_ENABLE")
_NO_VALUE = ("", "n/a", "none", "could not collect", "no cuda")
_REPORT_LINES = 300

Fields = dict[str, tuple[str, Evidence]]


def read(lines: Sequence[Message]) -> Iterator[Machine]:
    for report in _reports(lines):
        fields = _fields(report)
        wheels = {found[1]: (found[2], line) for line in report if (found := _WHEEL.match(line.text))}
        # Scripts print `PyTorch version:` too, so it takes one of the report's own fields.
        is_report = "cuda used to build pytorch" in fields or {"is cuda available", "nvidia driver version"} <= {
            *fields
        }
        if is_report or len(wheels) > 1:
            yield _machine(report if is_report else (), fields if is_report else {}, wheels)


def _reports(lines: Sequence[Message]) -> Iterator[list[Message]]:
    """A field that comes a second time opens the next report."""
    report: list[Message] = []
    seen: set[str] = set()
    for line in lines:
        name = found[1].lower() if (found := _FIELD.match(line.text)) else None
        if name in seen:
            yield report
            report, seen = [], set()
        seen.update(filter(None, [name]))
        report.append(line)
    yield report


def _fields(report: Sequence[Message]) -> Fields:
    return {found[1].lower(): (found[2], line.evidence) for line in report if (found := _FIELD.match(line.text))}


def _value(fields: Fields, name: str) -> str | None:
    text = fields[name][0].strip() if name in fields else ""
    return None if text.lower() in _NO_VALUE else text


def _number(fields: Fields, name: str) -> str | None:
    found = re.match(r"\d+\.\d[\w.+]*", _value(fields, name) or "")
    return found[0] if found else None


def _machine(report: Sequence[Message], fields: Fields, wheels: dict[str, tuple[str, Message]]) -> Machine:
    answer = (_value(fields, "is cuda available") or "").lower()
    available = {"true": True, "yes": True, "false": False, "no": False}.get(answer)
    stack = Stack(
        python="python" if fields else None,
        python_version=_number(fields, "python version"),
        torch_version=_number(fields, "pytorch version"),
        torch_cuda=_number(fields, "cuda used to build pytorch"),
        torch_build=_build(fields, available),
        cuda_available=available,
        nccl_wheels=tuple(f"nvidia-nccl-{cuda}=={version}" for cuda, (version, _) in wheels.items()),
        nccl_version=next(iter(wheels.values()))[0] if len(wheels) == 1 else None,
    )
    cited = ("pytorch version", "cuda used to build pytorch", "is cuda available", "nvidia driver version")
    lines = [fields[name][1] for name in cited if name in fields] + [line.evidence for _, line in wheels.values()]
    first = min((line.line or 0 for _, line in fields.values()), default=0)
    own = [line for line in report if first <= line.line < first + _REPORT_LINES]
    gpus = tuple(_gpus(own))
    found_none = "gpu models and configuration" in fields and not gpus and not _value(fields, "nvidia driver version")
    variables = {found[1]: (found[2], line) for line in own if (found := _VARIABLE.match(line.text))}
    settings = (
        replace(
            describe(name, value, nccl_version=stack.nccl_version, torch_version=stack.torch_version),
            origin=line.file,
            line=line.line,
        )
        for name, (value, line) in variables.items()
        if name not in _UNJUDGED
    )
    return Machine(
        os=_system(_value(fields, "os")),
        stack=stack,
        driver=Driver(version=_number(fields, "nvidia driver version")),
        gpus=gpus,
        visible_gpus=0 if found_none and available is False and stack.torch_build == "cuda" else None,
        settings=tuple(setting for setting in settings if setting.status != "unknown"),
        pasted=tuple(replace(line, note="collect_env") for line in lines),
    )


def _build(fields: Fields, available: bool | None) -> str | None:
    version = _number(fields, "pytorch version")
    if _number(fields, "rocm used to build pytorch") or "+rocm" in (version or ""):
        return "rocm"
    if "+xpu" in (version or ""):
        return "xpu"
    if _number(fields, "cuda used to build pytorch"):
        return "cuda"
    # Without torch, every field about it is N/A.
    return "cpu" if version and "cuda used to build pytorch" in fields and not available else None


def _system(name: str | None) -> str | None:
    if "Windows" in (name or ""):
        return "Windows"
    return "macOS" if re.match(r"(?i)mac ?os", name or "") else name


def _gpus(report: Sequence[Message]) -> Iterator[Gpu]:
    """The list starts on the line of its field, or on the next."""
    is_open = False
    for line in report:
        field = _FIELD.match(line.text)
        if field:
            is_open = field[1].lower().startswith("gpu models")
        if is_open and (gpu := _GPU.match(field[2] if field else line.text)):
            yield Gpu(int(gpu[1]), name=gpu[2], pasted=line.evidence)

"""Reads the output of nvidia-smi: its table, `-q`, `-L`, `nvlink -s` and `topo -m`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from nccl_doctor.facts.evidence import Evidence
from nccl_doctor.facts.log import Message
from nccl_doctor.facts.machine import Driver, Gpu, Machine

_HEADER = re.compile(r"NVIDIA-SMI \d.*(?:Driver|KMD) Version: (\d[\d.]*)(?:.*CUDA (?:UMD )?Version: (\d+\.\d+))?")
_FIRST_ROW = re.compile(
    r"\| *(?P<index>\d{1,3}) +(?P<name>\S[^|]*?) +(?:On|Off|N/A|TCC|WDDM|ERR!) *\|"
    r" *(?P<domain>[0-9A-Fa-f]{1,8}):(?P<bus>\w\w:\w\w\.\d)[^|]*\| *(?P<ecc>[^|]*?) *\|"
)
_SECOND_ROW = re.compile(
    r"\|(?P<sensors>[^|]*)\| *(?:(?P<used>\d{1,9})MiB */ *(?P<total>\d{1,9})MiB)?[^|]*\|(?P<mode>.*)"
)
_LISTED = re.compile(r"GPU (\d{1,3}): (.+?) \(UUID: ")
_LINK = re.compile(r"Link \d+: (?:(<inactive>)|[\d.]+ GB/s|$)")
_MATRIX_ROW = re.compile(r"GPU(\d{1,3})((?:\s+(?:X|NV\d{1,2}|PIX|PXB|PHB|NODE|SYS|SOC)\b)+)")
_QUERIED_GPU = re.compile(r"GPU ([0-9A-Fa-f]{4,8}):(\w\w:\w\w\.\d)$")
_FABRIC_STATES = {"Not Started": "not-started", "In Progress": "in-progress", "Completed": "completed"}
_MIN_SWITCHED_LINKS = 6


def _machine(tool: str, first: Evidence, gpus: Sequence[Gpu], driver: Driver | None = None) -> Machine:
    return Machine(driver=driver or Driver(), gpus=tuple(gpus), pasted=(replace(first, note=tool),))


def _tidy(line: Message) -> Evidence:
    return replace(line.evidence, text=" ".join(line.text.split()))


def _runs(gpus: Sequence[Gpu]) -> Iterator[list[Gpu]]:
    """Splits a list where the numbers start again, which is where the next output starts."""
    run: list[Gpu] = []
    for gpu in gpus:
        if run and gpu.index <= run[-1].index:
            yield run
            run = []
        run.append(gpu)
    yield from filter(None, [run])


def read_tables(lines: Sequence[Message]) -> Iterator[Machine]:
    headers = [(line, found) for line in lines if (found := _HEADER.search(line.text))]
    rows = ((index, _FIRST_ROW.match(line.text)) for index, line in enumerate(lines))
    gpus = [_gpu(row, lines[index], lines[index + 1 : index + 6]) for index, row in rows if row]
    for run in _runs(gpus):
        first = run[0].pasted or Evidence()
        above = [header for header in headers if 0 < (first.line or 0) - header[0].line < 20]
        driver = Driver(version=above[-1][1][1], cuda_version=above[-1][1][2]) if above else None
        yield _machine("nvidia-smi", _tidy(above[-1][0]) if above else first, run, driver)
    if headers and not gpus:
        line, found = headers[0]
        yield _machine("nvidia-smi", _tidy(line), (), Driver(version=found[1], cuda_version=found[2]))


def _gpu(row: re.Match[str], line: Message, following: Sequence[Message]) -> Gpu:
    second, third = [*(line.text for line in following if line.text), "", ""][:2]
    found = _SECOND_ROW.match(second)
    cells = found.groupdict(default="") if found else dict.fromkeys(_SECOND_ROW.groupindex, "")
    # A fan or a power sensor alone often shows ERR! on a GPU that works.
    is_lost = row["name"] == "ERR!" or (cells["sensors"].count("ERR!") >= 3 and "ERR!" in cells["mode"] + row["ecc"])
    needs_reset = "requires reset" in line.text + second
    mig = re.fullmatch(r"\|[ |]*(Enabled|Disabled)\*? *\|", third)
    return Gpu(
        int(row["index"]),
        name="" if row["name"] == "ERR!" else row["name"],
        bus_id=f"{row['domain'][-4:]:0>4}:{row['bus']}".lower(),
        memory_used=int(cells["used"]) << 20 if cells["used"] else None,
        memory_total=int(cells["total"]) << 20 if cells["total"] else None,
        compute_mode="exclusive" if "E. Process" in cells["mode"] else None,
        mig=mig[1] == "Enabled" if mig else None,
        error="reset-required" if needs_reset else "lost" if is_lost else None,
        ecc_uncorrected=int(row["ecc"]) if re.fullmatch(r"[0-9]{1,12}", row["ecc"]) else None,
        pasted=_tidy(line),
    )


def read_lists(lines: Sequence[Message]) -> Iterator[Machine]:
    """`-L` and `nvlink -s` both name each GPU on a line, and put its MIG slices or its links below."""
    gpus: list[Gpu] = []
    for line in lines:
        if listed := _LISTED.match(line.text):
            gpus.append(Gpu(int(listed[1]), name=listed[2], pasted=line.evidence))
        elif gpus and re.match(r"MIG \dc?\.?\d?g\.", line.text):
            gpus[-1] = replace(gpus[-1], mig=True, pasted=_tidy(line))
        elif gpus and (link := _LINK.match(line.text + " " * line.text.endswith(":"))):
            gpu, is_down = gpus[-1], "GB/s" not in link[0]  # A page that takes `<inactive>` for a tag shows nothing.
            gpus[-1] = replace(
                gpu,
                nvlinks_active=(gpu.nvlinks_active or 0) + (not is_down),
                nvlinks_inactive=(gpu.nvlinks_inactive or 0) + is_down,
                pasted=line.evidence if is_down and not gpu.nvlinks_inactive else gpu.pasted,
            )
        elif gpus and "all links are inActive" in line.text:
            gpus[-1] = replace(gpus[-1], nvlinks_active=0, pasted=line.evidence)
    for run in _runs(gpus):
        most = max(gpu.nvlinks_active or 0 for gpu in run)
        run = [replace(g, nvlinks_inactive=g.nvlinks_inactive or most) if g.nvlinks_active == 0 else g for g in run]
        has_links = any(gpu.nvlinks_active is not None for gpu in run)
        yield _machine("nvidia-smi nvlink -s" if has_links else "nvidia-smi -L", run[0].pasted or Evidence(), run)


def read_queries(lines: Sequence[Message]) -> Iterator[Machine]:
    """`-q`, of which people often paste only the `Fabric` sections."""
    gpus: list[Gpu] = []
    section = ""
    for line in lines:
        key, colon, value = (part.strip() for part in line.text.partition(" : "))
        if found := _QUERIED_GPU.match(line.text):
            gpus.append(Gpu(len(gpus), bus_id=f"{found[1][-4:]}:{found[2]}".lower(), pasted=line.evidence))
        elif not colon:
            section = key
        elif (section, key) == ("Fabric", "State") and value in _FABRIC_STATES:
            if not gpus or gpus[-1].fabric_state:
                gpus.append(Gpu(len(gpus)))
            gpus[-1] = replace(gpus[-1], fabric_state=_FABRIC_STATES[value], pasted=_tidy(line))
        elif gpus and (section, key) == ("Fabric", "Status") and gpus[-1].fabric_state == "completed":
            if value not in ("Success", "N/A"):
                gpus[-1] = replace(gpus[-1], fabric_state="failed", pasted=_tidy(line))
        elif gpus:
            gpus[-1] = _with_answer(gpus[-1], section, key, value, line)
    if gpus:
        yield _machine("nvidia-smi -q", gpus[0].pasted or Evidence(), gpus)


def _with_answer(gpu: Gpu, section: str, key: str, value: str, line: Message) -> Gpu:
    if key == "Product Name":
        return replace(gpu, name=value)
    if (key, value) == ("GPU Recovery Action", "Reset"):
        return replace(gpu, error="reset-required", pasted=_tidy(line))
    if value == "Yes" and (key == "Pending Page Blacklist" or (section, key) == ("Remapped Rows", "Pending")):
        return replace(gpu, remap_pending=True, pasted=_tidy(line))
    if section == "Volatile" and "Uncorrectable" in key and re.fullmatch(r"[1-9]\d{0,11}", value):
        return replace(gpu, ecc_uncorrected=(gpu.ecc_uncorrected or 0) + int(value), pasted=_tidy(line))
    return gpu


def read_matrices(lines: Sequence[Message]) -> Iterator[Machine]:
    rows = ((line, _MATRIX_ROW.match(line.text)) for line in lines)
    gpus = [Gpu(int(row[1]), links=tuple(row[2].split()), pasted=_tidy(line)) for line, row in rows if row]
    for run in _runs(gpus):
        if all(gpu.links[index : index + 1] == ("X",) and len(gpu.links) >= len(run) for index, gpu in enumerate(run)):
            square = [replace(gpu, links=gpu.links[: len(run)]) for gpu in run]
            # NVLink implies P2P. Over PCIe, the matrix does not say.
            square = [replace(g, p2p=tuple(link.startswith("NV") or None for link in g.links)) for g in square]
            yield _machine("nvidia-smi topo -m", run[0].pasted or Evidence(), _with_lost_links(square))


def _with_lost_links(gpus: list[Gpu]) -> list[Gpu]:
    """Behind a switch, each pair shows the links of its poorer GPU. So an uneven matrix tells who has lost some."""
    counts = [[int(link[2:]) for link in gpu.links if link.startswith("NV")] for gpu in gpus]
    switched = [row for row in counts if len(row) > len(gpus) / 2 - 0.5 and max(row) >= _MIN_SWITCHED_LINKS]
    own = [max(row, default=0) for row in counts]
    if len(switched) < 3 or len(switched) <= len(gpus) / 2 or min(own) == max(own):
        return gpus
    return [
        replace(gpu, nvlinks_active=count, nvlinks_inactive=max(own) - count, nvswitch=True)
        for gpu, count in zip(gpus, own, strict=True)
    ]

"""Reads NCCL's RAS status in its JSON form."""

import json
import re
from collections import Counter, defaultdict
from typing import Any

from nccl_doctor.domain.log_lines import RESULTS
from nccl_doctor.domain.operations import WORLD, op_name
from nccl_doctor.facts.dumps import Communicator, RasStatus
from nccl_doctor.facts.evidence import Evidence
from nccl_doctor.facts.hang import RasError
from nccl_doctor.facts.job import MAX_RANK
from nccl_doctor.sources.dumps.recorder import DumpError
from nccl_doctor.words import counted


def repair_json(text: bytes) -> bytes:
    """Adds the comma that NCCL 2.28.9 leaves out in the entry of a missing rank."""
    return re.sub(rb'("nvml_dev": \d{1,6})(\s{1,40}"status")', rb"\1,\2", text) if b'"missing_ranks"' in text else text


def is_status(data: Any) -> bool:
    return isinstance(data, dict) and "communicators" in data and "nccl_version" in data


def read_json(file: str, data: Any) -> RasStatus:
    status = RasStatus(file, "json", taken=str(data.get("timestamp"))[:40])
    failed: dict[str, dict[int, str]] = defaultdict(dict)
    try:
        everyone = [[*comm["ranks"], *comm.get("missing_ranks", ())] for comm in data["communicators"]]
        world = max(everyone, key=len, default=[])
        global_ranks = {_process(rank): int(rank["rank"]) for rank in world}
        if any(_process(rank) not in global_ranks for ranks in everyone for rank in ranks):
            global_ranks = {}
        for comm, ranks in zip(data["communicators"], everyone, strict=True):
            name = WORLD if ranks is world and global_ranks else str(comm["hash"])
            found = status.communicators[name] = Communicator()
            for entry in ranks:
                rank = global_ranks.setdefault(_process(entry), -1 - len(global_ranks))
                if rank >= MAX_RANK:
                    raise ValueError
                if error := _error(entry.get("status", {})):
                    failed[error].setdefault(rank, str(entry.get("host"))[:80])
                if "collective_counts" not in entry:
                    found.missing.add(rank)
                    continue
                launched = {name[:40]: int(count) for name, count in entry["collective_counts"].items() if count}
                found.counts[rank] = Counter({op_name(name): count for name, count in launched.items()})
                found.evidence[rank] = Evidence(file, None, f"rank {entry['rank']} has launched {json.dumps(launched)}")
    except (TypeError, ValueError, LookupError, AttributeError, OverflowError):
        raise DumpError("is RAS status with fields of an unknown form") from None
    for error, hosts in failed.items():
        known = tuple(sorted(rank for rank in hosts if rank >= 0))
        host, *other_hosts = set(hosts.values())
        evidence = Evidence(file, None, f"status of {counted(len(hosts), 'rank')}: {error}")
        status.errors.append(RasError(error, known, len(hosts), None if other_hosts else host, evidence))
    return status


def _error(state: Any) -> str | None:
    if state.get("considered_dead"):
        return "dead"
    return RESULTS.get(state.get("async_error")) or RESULTS.get(state.get("init_state"))


def _process(entry: Any) -> tuple[str, int, int]:
    return str(entry.get("host"))[:80], int(entry.get("pid", -1 - entry["rank"])), int(entry.get("cuda_dev", 0))

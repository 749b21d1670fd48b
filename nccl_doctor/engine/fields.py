"""The names that rules can read on a record: its own fields, and those that other layers derive from it.

Records hold no analysis. A module of `model/` or `compat/` adds names to them with a table,
`FIELDS = {Record: (function, ...)}`. Each function takes the record, and its name is the field's. It cannot
take the name of one of the record's own fields.
"""

import importlib
from collections.abc import Callable
from functools import cache
from typing import Any

# By the module of the record, so that a command imports only the analysis of the facts that it has.
_DERIVED_IN: dict[str, tuple[str, ...]] = {
    "nccl_doctor.domain.variables.values": ("nccl_doctor.model.machine",),
    "nccl_doctor.facts.bundle": ("nccl_doctor.model.comparison", "nccl_doctor.compat.hangs"),
    "nccl_doctor.facts.hang": ("nccl_doctor.model.hang_words",),
    "nccl_doctor.facts.job": (
        "nccl_doctor.model.errors",
        "nccl_doctor.model.networks",
    ),
    "nccl_doctor.facts.log": ("nccl_doctor.model.errors", "nccl_doctor.model.xids"),
    "nccl_doctor.facts.machine": (
        "nccl_doctor.model.machine",
        "nccl_doctor.model.pasted_machine",
        "nccl_doctor.model.rdma",
    ),
    "nccl_doctor.facts.outputs": ("nccl_doctor.model.benchmarks",),
    "nccl_doctor.facts.probe": ("nccl_doctor.model.probe",),
    "nccl_doctor.facts.stack": ("nccl_doctor.model.stack",),
    "nccl_doctor.facts.watch": ("nccl_doctor.model.watch_fields",),
    "nccl_doctor.facts.xid": ("nccl_doctor.model.xids",),
}


@cache
def derived_fields(record: type) -> dict[str, Callable[[Any], Any]]:
    modules = map(importlib.import_module, _DERIVED_IN.get(record.__module__, ()))
    return {function.__name__: function for module in modules for function in module.FIELDS.get(record, ())}


def read_field(owner: Any, name: str) -> Any:
    """The value of a field; unknown if the owner is unknown, or is a clue that was not found."""
    if owner is None or owner is False:
        return None
    if name in getattr(owner, "__dataclass_fields__", ()):  # These need no analysis to be imported.
        return getattr(owner, name)
    derive = derived_fields(owner.__class__).get(name)
    if derive is None:
        return getattr(owner, name)
    # A job is read once for each of its messages, so a field that walks through them would cost their square.
    known = getattr(owner, "_derived", {})
    if name not in known:
        known[name] = derive(owner)
    return known[name]

"""Follows what unknown values are made from, to see which tests can come out differently on different ranks."""

from nccl_doctor.domain import customs, idioms
from nccl_doctor.sources.scripts.python.objects import Call, External, Function, Instance, Items
from nccl_doctor.sources.scripts.python.state import State
from nccl_doctor.sources.scripts.terms import Taint, Unknown, Value, taint_of, varies
from nccl_doctor.sources.scripts.trace import Milestone

_SOURCES = dict.fromkeys(idioms.CLOCKS, Taint.CLOCK) | dict.fromkeys(idioms.FILE_TESTS, Taint.FILE)


def item_of(iterable: Value) -> Value:
    """What a loop over something unknown yields."""
    if isinstance(iterable, Unknown) and "[item]" in iterable.attributes:
        return iterable.attributes["[item]"]
    taint = taint_of(iterable)
    is_batch = taint is Taint.STRIDE or customs.LOADER.search(getattr(iterable, "name", ""))
    return Unknown("batch", taint=Taint.DATA) if is_batch else Unknown(taint=taint)


def after_call(state: State, call: Call, name: str, owner: Value, result: Value) -> Value:
    """Gives a call's result the taint of what went into it."""
    if taint_of(*state.path) >= Taint.FILE and customs.WRITES.search(name):
        state.note(Milestone(call.site, kind="file-write"))
    arguments = call.arguments
    taint = taint_of(owner, *arguments)
    if any(map(varies, arguments)) or name.endswith("DistributedSampler"):
        state.process.seeded_by_rank |= "seed" in name
        taint = max(taint, Taint.RANK)
    if taint >= Taint.CLOCK and not isinstance(owner, Function) and customs.AGREES.search(name):
        taint = Taint.AGREED
        for argument in arguments if "gather" not in name else ():  # These work in place.
            if isinstance(argument, Unknown):
                argument.taint = taint
    elif name in _SOURCES:
        taint = _SOURCES[name]
    elif name == "len" and isinstance(call.get(0), Items):  # A list of each step's losses is equally long everywhere.
        taint = Taint.NONE
    elif name == "next" and call.args:
        taint = item_of(call.args[0]).taint
    elif name in idioms.RANDOM_CALLS and isinstance(owner, External) and state.process.seeded_by_rank:
        taint = Taint.DATA
    is_new = (isinstance(result, Instance) and result.name == name) or (
        type(result) is Unknown and not result.attributes and result is not owner
    )
    if taint and is_new and isinstance(result, Unknown) and not result.taint and name not in idioms.READS_FORM:
        result.taint = taint
    return result

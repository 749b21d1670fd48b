"""DataLoader: whether it gives each rank its own share, and what its workers do."""

from nccl_doctor.domain.customs import INDEXED_DATA_SETS
from nccl_doctor.domain.idioms import ABOUT_RANKS, PLAIN_SAMPLERS
from nccl_doctor.sources.scripts.python import calls
from nccl_doctor.sources.scripts.python.libraries import devices
from nccl_doctor.sources.scripts.python.libraries.children import Birth
from nccl_doctor.sources.scripts.python.objects import Call, Function, Instance, Model, Partial
from nccl_doctor.sources.scripts.python.state import State, models
from nccl_doctor.sources.scripts.terms import Taint, Unknown, Value, apply, is_op, parts, taint_of, varies
from nccl_doctor.sources.scripts.trace import LoaderMade


class _Loader(Model):
    __slots__ = ("call", "event", "started", "state")

    def __init__(self, state: State, call: Call) -> None:
        super().__init__("loader")
        self.state, self.call, self.started = state, call, 0
        sampler = call.get(4, "batch_sampler") or call.get(3, "sampler")
        dataset, shuffles = state.pick(call.get(0, "dataset")), call.get(2, "shuffle")
        # Only a data set with an index takes these options. One that is iterated may divide itself among the ranks.
        has_index = sampler is not None or shuffles is not None or isinstance(dataset, Instance)
        has_index = has_index or getattr(dataset, "name", "").startswith(INDEXED_DATA_SETS)
        self.event = event = state.note(LoaderMade(call.site, via=state.callers[-1][0] if state.callers else None))
        event.gives_all = has_index and _ignores_ranks(sampler) and not _knows_ranks(dataset, "__iter__")
        event.is_distributed = any("Distributed" in getattr(part, "name", "") for part in parts(sampler))
        event.shuffles = sampler is not None or shuffles not in (None, False)

    def shard(self) -> None:
        self.event.gives_all = False

    def escape(self) -> None:
        self.event.used.append(self.state.path)
        if self.call.kwargs.get("pin_memory") is True:
            devices.use_current(self.state, self.call)

    def iterate(self) -> None:
        state, call = self.state, self.call
        self.started += 1
        self.escape()
        dataset, context = state.pick(call.get(0, "dataset")), call.get(None, "multiprocessing_context")
        work = [call.get(None, "worker_init_fn"), call.get(None, "collate_fn")]
        if isinstance(dataset, Instance) and dataset.of:
            work += [
                calls.attribute(state, dataset, name) for name in ("__getitem__", "__iter__") if dataset.of.find(name)
            ]
        work = [task for task in work if isinstance(task, Function | Partial)]
        holds_tensors = type(dataset) is Unknown and dataset.placement is not None
        if not (work or holds_tensors) or self.started > 2:
            return

        def start() -> None:
            site = call.site_of(5, "num_workers") or call.site
            birth = Birth(state, site, "DataLoader", getattr(context, "start_method", context), None)
            state.process.events.pop()  # Nobody sets a variable for the sake of loader workers.
            if holds_tensors:
                parent, state.process = state.process, birth.process
                devices.work_on(state, dataset, call.site_of(0, "dataset") or site)
                state.trace.processes.append(birth.process)
                state.process = parent
            for task in work:
                birth.run(task, [], {}, call, exact=False)

        state.under(apply("lt", 0, call.get(5, "num_workers", default=0)), start)


def _knows_ranks(thing: Value, suspect: str = "") -> bool:
    """Whether a data set or a sampler may differ from rank to rank. One that defines `suspect` is taken to."""
    if varies(thing) or taint_of(thing) >= Taint.RANK:
        return True
    if not (isinstance(thing, Instance) and thing.of):
        return any(ABOUT_RANKS.search(getattr(part, "name", "")) for part in parts(thing))
    methods = [item for older in thing.of.lineage for item in older.names.values() if isinstance(item, Function)]
    has_unseen_code = not all(base.endswith((".Sampler", ".Dataset", ".object")) for base in thing.of.library_bases)
    return bool(has_unseen_code or thing.of.find(suspect) or any(ABOUT_RANKS.search(m.code) for m in methods))


def _ignores_ranks(sampler: Value) -> bool:
    if is_op(sampler, "if"):
        return all(map(_ignores_ranks, sampler.args[1:]))
    is_known = sampler is None or isinstance(sampler, Instance) or getattr(sampler, "name", "") in PLAIN_SAMPLERS
    return is_known and not _knows_ranks(sampler)


@models("torch.utils.data.DataLoader", "torch.utils.data.dataloader.DataLoader")
def _loader(state: State, call: Call) -> Value:
    return _Loader(state, call)

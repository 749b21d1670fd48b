"""Child processes: spawn, fork, pools, loader workers and shell commands."""

from collections.abc import Sequence

from nccl_doctor.sources.scripts.conditions import guarded, narrow
from nccl_doctor.sources.scripts.python import calls, objects
from nccl_doctor.sources.scripts.python.libraries import environment
from nccl_doctor.sources.scripts.python.objects import Call, External, Function, Instance, Items, Model, Table
from nccl_doctor.sources.scripts.python.state import State, models, models_method
from nccl_doctor.sources.scripts.shell import run_fragment
from nccl_doctor.sources.scripts.source import Site
from nccl_doctor.sources.scripts.terms import UNDECIDED, WORKER, Unknown, Value, apply, evaluate, negate
from nccl_doctor.sources.scripts.trace import CudaCall, DeviceUse, Milestone, Process, Write

_DEFAULT = "default"
_MAP_METHODS = ("map", "imap", "imap_unordered", "map_async", "starmap", "starmap_async")


class Birth:
    """The state of a parent at the moment when its children begin."""

    def __init__(self, state: State, site: Site, how: str, method: Value, count: Value) -> None:
        parent = state.process
        method = narrow(parent.start_method, state.path) if method is None else method
        # A function that is followed on its own cannot know what its program chose.
        method = evaluate(method, {}) if method is not None else _DEFAULT if parent.whole else None
        self.state = state
        self.process = child = Process(
            parent.start, dict(parent.env), dict(parent.env_sites), parent.whole, parent=parent, site=site, how=how
        )
        child.count, child.born, child.start_method = count, state.path, parent.start_method
        child.hidden_setup, child.scheduler_ranks = parent.hidden_setup, parent.scheduler_ranks
        if method in ("fork", _DEFAULT):
            child.forked_after, child.by_default = len(parent.events), method == _DEFAULT
        elif method == "spawn":
            self._import_again(parent, child)
        state.note(Milestone(site, kind="child"))

    @staticmethod
    def _import_again(parent: Process, child: Process) -> None:
        if parent.parent or parent.start.launcher == "notebook":
            return
        for event in parent.events:
            if event.at_import and isinstance(event, Write) and event.in_force:
                child.env[event.name] = guarded(event.value, child.env.get(event.name), event.path)
                child.env_sites[event.name] = event.value_site or event.site
            elif event.at_import and isinstance(event, CudaCall):
                mask, site = child.env.get("CUDA_VISIBLE_DEVICES", event.mask), event.mask_site
                child.events.append(CudaCall(event.site, event.path, True, event.needs_context, mask, site))

    def run(self, target: Value, args: Sequence[Value], kwargs: dict[str, Value], at: Call, exact: bool = True) -> None:
        state, child = self.state, self.process
        if child.parent and child.parent.parent and child.parent.parent.parent:
            return
        if child not in state.trace.processes:
            state.trace.processes.append(child)
        saved = state.process, state.fan_out, state.at_import, state.vague_loops, state.active, state.callers
        state.process, state.fan_out, state.at_import, state.vague_loops = child, None, False, 0
        state.active, state.callers = [], []
        if isinstance(target, Function) and WORKER in args:
            names = [parameter.arg for parameter in target.node.args.args]
            child.index_name = next(iter(names[list(args).index(WORKER) :]), None)
        copies = [_copy(value) for value in args]
        calls.invoke(state, target, copies, kwargs, Call(at.node, at.source, [], {}, has_more=not exact))
        state.process, state.fan_out, state.at_import, state.vague_loops, state.active, state.callers = saved
        state.exited = False


def _copy(value: Value) -> Value:
    """What a child does to its options, its parent does not see."""
    if not isinstance(value, Instance):
        return value
    twin = Instance(value.of, value.born)
    twin.attributes, twin.placement, twin.kind = dict(value.attributes), value.placement, value.kind
    return twin


class _Context(Model):
    __slots__ = ("start_method", "state")

    def __init__(self, state: State, start_method: Value) -> None:
        super().__init__()
        self.state, self.start_method = state, start_method

    def method(self, name: str, call: Call) -> Value:
        if name == "Process":
            return _Child(self.state, call, self.start_method)
        return _Pool(self.state, call, "Pool", self.start_method) if name == "Pool" else Unknown()


class _Child(Model):
    __slots__ = ("call", "count", "start_method", "state")

    def __init__(self, state: State, call: Call, start_method: Value) -> None:
        super().__init__(kind="child")
        self.state, self.call, self.start_method, self.count = state, call, start_method, state.fan_out

    def method(self, name: str, call: Call) -> Value:
        if name == "start":
            made = self.call
            args, kwargs = objects.elements(made.get(3, "args", default=())), made.get(4, "kwargs", default=Table({}))
            named = kwargs.entries if isinstance(kwargs, Table) else {}
            birth = Birth(self.state, made.site, "Process", self.start_method, self.count)
            birth.run(made.get(1, "target"), args or [], named, made, args is not None and isinstance(kwargs, Table))
        return Unknown()


class _Pool(Model):
    __slots__ = ("birth", "call", "how", "start_method", "state")

    def __init__(self, state: State, call: Call, how: str, start_method: Value) -> None:
        super().__init__()
        self.state, self.call, self.how, self.start_method = state, call, how, start_method
        self.birth: Birth | None = None
        if how == "Pool":  # An executor waits for its first task.
            self._workers()

    def _workers(self) -> Birth:
        if self.birth is None:
            call = self.call
            self.birth = Birth(self.state, call.site, self.how, self.start_method, None)
            if (prepare := call.get(1 if self.how == "Pool" else 2, "initializer")) is not None:
                self.birth.run(prepare, objects.elements(call.get(None, "initargs")) or [], {}, call, exact=False)
        return self.birth

    def method(self, name: str, call: Call) -> Value:
        if name in (*_MAP_METHODS, "apply", "apply_async", "submit"):
            given = (
                call.args[1:] if name == "submit" else objects.elements(call.get(1, "args")) if "apply" in name else []
            )
            args = [Unknown() if isinstance(value, str | int) else value for value in given or []]
            self._workers().run(call.get(0, "func", "fn"), args, {}, call, exact=False)
        return Unknown()


@models("multiprocessing.spawn", "multiprocessing.start_processes")
def _spawn(state: State, call: Call) -> Value:
    args = objects.elements(call.get(1, "args", default=()))
    method, count = call.get(5, "start_method", default="spawn"), call.get(2, "nprocs", default=1)
    birth = Birth(state, call.site_of(2, "nprocs") or call.site, "spawn", method, count)
    birth.run(call.get(0, "fn"), [WORKER, *(args or [])], {}, call, exact=args is not None)
    return Unknown()


@models("accelerate.notebook_launcher", "accelerate.launchers.notebook_launcher")
def _notebook_launcher(state: State, call: Call) -> Value:
    count, args = call.get(2, "num_processes"), objects.elements(call.get(1, "args", default=()))
    if count not in (None, 1):
        birth = Birth(state, call.site, "notebook_launcher", "fork", count)
        birth.process.env.update(dict.fromkeys(("RANK", "LOCAL_RANK"), apply("str", WORKER)))
        birth.process.env["WORLD_SIZE"] = apply("str", count)
        birth.run(call.get(0, "function"), args or [], {}, call, exact=args is not None)
    return Unknown()


@models("multiprocessing.set_start_method")
def _set_start_method(state: State, call: Call) -> Value:
    state.process.start_method = call.get(0, "method")
    return None


@models("multiprocessing.get_context")
def _get_context(state: State, call: Call) -> Value:
    return _Context(state, call.get(0, "method"))


@models("multiprocessing.Process")
def _process(state: State, call: Call) -> Value:
    return _Child(state, call, None)


@models_method("start")
def _start_subclass(state: State, owner: Unknown, call: Call) -> Value:
    if not (isinstance(owner, Instance) and owner.of and "multiprocessing.Process" in " ".join(owner.of.library_bases)):
        return UNDECIDED
    Birth(state, call.site, "Process", None, None).run(calls.attribute(state, owner, "run"), [], {}, call)
    return None


@models("multiprocessing.Pool", "multiprocessing.pool.Pool")
def _pool(state: State, call: Call) -> Value:
    return _Pool(state, call, "Pool", None if call.get(4, "context") is None else Unknown())


@models("concurrent.futures.ProcessPoolExecutor", "concurrent.futures.process.ProcessPoolExecutor")
def _executor(state: State, call: Call) -> Value:
    context = call.get(1, "mp_context")
    method = Unknown() if "max_tasks_per_child" in call.kwargs else getattr(context, "start_method", context)
    return _Pool(state, call, "ProcessPoolExecutor", method)


@models("os.fork")
def _fork(state: State, call: Call) -> Value:
    """Both processes go on from here, so the child is the arm of a branch that the result decides."""
    pid = Unknown("pid")
    birth = Birth(state, call.site, "os.fork", "fork", None)
    state.forks.append((birth.process, (apply("eq", pid, 0), negate(pid))))
    return pid


def split_forks(state: State) -> None:
    for child, marks in state.forks:
        assert child.parent is not None
        own = [event for event in child.parent.events if any(mark in event.path for mark in marks)]
        child.events = [event for event in own if not isinstance(event, DeviceUse)]
        child.born += tuple(mark for mark in marks if any(mark in event.path for event in own))
        child.parent.events = [event for event in child.parent.events if event not in own]
        state.trace.processes.append(child)


@models_method("map", "filter")
def _map_dataset(state: State, owner: Unknown, call: Call) -> Value:
    """`map` of a Hugging Face dataset forks when it is given `num_proc`."""
    workers = evaluate(call.kwargs.get("num_proc"), {})
    if type(workers) is int and workers > 1 and "set_start_method" not in call.source.text:
        birth = Birth(state, call.site_of(None, "num_proc") or call.site, "Dataset.map", None, None)
        birth.run(call.get(0, "function"), [], {}, call, exact=False)
    return UNDECIDED


@models(*(f"subprocess.{name}" for name in ("run", "call", "check_call", "check_output", "Popen")))
@models("os.system", "os.popen")
def _command(state: State, call: Call) -> Value:
    command, env = call.get(0, "args", "command"), state.pick(call.get(None, "env"))
    variables, sites = dict(state.process.env), dict(state.process.env_sites)
    if isinstance(env, Table):
        variables = {**(variables if env.is_environment else {}), **env.entries}
        sites.update((name, value or key) for name, (key, value) in env.sites.items())
        if not env.is_environment:
            environment.adopt(state, Table(env.entries, sites=env.sites, is_environment=True))
        for write in env.writes:
            write.lost, write.job_site = None, call.site
    elif env not in (None, External("os.environ")):
        variables = {}
    words = command.items if isinstance(command, Items) else None
    if words:
        words = ["python" if word == External("sys.executable") else objects.frozen(word) for word in words]
    variables = {name: narrow(value, state.path) for name, value in variables.items() if isinstance(name, str)}
    is_job = run_fragment(state.trace, words or command, call.site, variables, sites)
    if is_job and env is None:
        for write in (write for copy in state.copies for write in copy.writes if write.job_site is None):
            write.lost, write.job_site = "unused-copy", call.site
    if is_job is not False:
        state.note(Milestone(call.site, kind="child"))
    return Unknown()


@models("os.execv", "os.execvp", "os.execve", "os.execvpe", "os.execl", "os.execlp", "joblib.Parallel")
def _replace_process(state: State, call: Call) -> Value:
    state.note(Milestone(call.site, kind="child"))
    return Unknown()

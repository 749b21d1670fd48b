"""Finds the program behind wrappers such as env, nohup, srun and `bash -c`, and what reaches it."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from itertools import pairwise

from nccl_doctor.domain.launch_options import LAUNCHERS, MPI_PAIRS, MPI_SWITCHES
from nccl_doctor.domain.shell import BYSTANDERS, NOT_JOBS, PYTHON, READ_BY_RANKS, TRANSPARENT
from nccl_doctor.facts.script import Loss
from nccl_doctor.sources.scripts.ranks import MPIRUN_VARIABLES, SRUN_VARIABLES
from nccl_doctor.sources.scripts.shell import slurm
from nccl_doctor.sources.scripts.shell.launchers import Command, plain_python, with_launcher
from nccl_doctor.sources.scripts.shell.options import Options, read_options
from nccl_doctor.sources.scripts.shell.text import NOWHERE, Atlas, Text, join
from nccl_doctor.sources.scripts.source import Source
from nccl_doctor.sources.scripts.terms import bare, is_op
from nccl_doctor.sources.scripts.trace import MASK, Start, Trace, Write

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")


@dataclass(eq=False)
class Promise:
    """An assignment, until it is known whether any command gets it."""

    write: Write
    origins: frozenset[int]
    loss: Loss = "not-exported"
    kept: bool = False


@dataclass
class Run:
    """What all the shells of one script share."""

    trace: Trace
    atlas: Atlas
    header: Options | None = None
    promises: list[Promise] = field(default_factory=list)
    by_hand: list[Start] = field(default_factory=list)
    """Ranks that the script starts side by side."""
    remote: list[Start] = field(default_factory=list)
    commands: int = 0
    started_job: bool = False
    ran_unknown: bool = False
    spreads_by_hand: bool = False

    def promise(self, name: Text, value: Text, tasks: slurm.Tasks, loss: Loss = "not-exported") -> Write:
        atlas, site = self.atlas, self.atlas.place(name)
        value_site = atlas.site(value)
        write = Write(site, name=name.chars, value=atlas.value(value), value_site=value_site)
        write.allocated_gpus = tasks.gpus_per_node.number if tasks.gpus_per_node else None
        self.trace.shell_writes.append(write)
        self.promises.append(Promise(write, frozenset(value.origins) - {NOWHERE}, loss))
        return write


class Commands(ABC):
    run: Run
    tasks: slurm.Tasks
    folder: str
    in_background: bool

    @abstractmethod
    def nested(self, code: Text, env: dict[str, Text], tasks: slurm.Tasks, arguments: list[Text] | None) -> None: ...

    @abstractmethod
    def load(self, word: Text) -> Text | None: ...

    def execute(self, words: list[Text], env: dict[str, Text], tasks: slurm.Tasks, stdin: Text | None = None) -> None:
        """Peels one wrapper at a time."""
        for _ in range(12):
            if not words:
                return
            name = os.path.basename(words[0].chars)
            if name in ("srun", "mpirun", "mpiexec", "horovodrun"):
                words, tasks = self._spread(name, words[1:], env)
            elif (inner := self._unwrap(name, words[1:], env, tasks)) is not None:
                words = inner
            else:
                self._program(name, words, env, tasks, stdin)
                return

    def _unwrap(self, name: str, rest: list[Text], env: dict[str, Text], tasks: slurm.Tasks) -> list[Text] | None:
        if name in TRANSPARENT:
            return read_options(rest, TRANSPARENT[name], {"o": "o", "e": "e"}).rest
        if name in ("timeout", "taskset"):
            return read_options(rest, ("c", "foreground", "preserve-status")).rest[1:]
        if name in ("uv", "poetry", "pixi", "pdm", "conda", "numactl", "nsys", "singularity", "apptainer") and rest:
            if name == "numactl" or rest[0].chars in ("run", "profile", "exec"):
                return next((rest[at:] for at, word in enumerate(rest) if _is_job_word(word)), None)
            return None
        if name in ("docker", "podman") and any(map(_is_job_word, rest)):
            inner = next(at for at, word in enumerate(rest) if _is_job_word(word))
            is_known = all(word.chars[:1].isascii() and word.chars != "--env-file" for word in rest[:inner])
            self.deliver(rest[:inner], {} if is_known else env)
            self._withhold(env, [word.chars for word in rest[:inner]])
            for word in rest[:inner]:
                if _ASSIGNMENT.match(word.chars):
                    self._define(word, env, tasks)
            return rest[inner:]
        if name not in ("env", "sudo"):
            return None
        options = read_options(rest, ("i", "E", "H", "S", "preserve-env"))
        if options.get("i") or (name == "sudo" and not options.get("E", "preserve-env")):
            self._withhold(env)
        env.pop(options.word("u", "unset") if name == "env" else "", None)
        rest = options.rest
        while rest and _ASSIGNMENT.match(rest[0].chars):
            self._define(rest.pop(0), env, tasks)
        return rest

    def _define(self, word: Text, env: dict[str, Text], tasks: slurm.Tasks) -> None:
        cut = word.chars.index("=")
        env[word.chars[:cut]] = word[cut + 1 :]
        self.run.promise(word[:cut], word[cut + 1 :], tasks)

    def _withhold(self, env: dict[str, Text], but: Collection[str] = ()) -> None:
        kept = {name: text for name, text in env.items() if name in but}
        for promise in self.run.promises:
            if promise.write.name in env:
                promise.loss = "not-forwarded"
        env.clear()
        env.update(kept)

    def _spread(self, name: str, rest: list[Text], env: dict[str, Text]) -> tuple[list[Text], slurm.Tasks]:
        atlas = self.run.atlas
        if name == "srun":
            options = slurm.read_srun(rest)
            tasks, variables = slurm.slurm_tasks(atlas, self.run.header, options), SRUN_VARIABLES
            if (
                options.get("export")
                and options.values["export"].is_plain
                and "ALL" not in options.word("export").split(",")
            ):
                self._withhold(env, options.word("export").split(","))
            if tasks.gpus and MASK in env and is_op(bare(atlas.value(env[MASK])), "batch"):
                self.deliver([env.pop(MASK)], {MASK: Text()})  # Slurm gives each step a mask of its own.
            listed = options.get("export")
            settings = listed.split(r",(?=[A-Za-z_]\w*=)") if listed else []
        else:
            options = read_options(rest, MPI_SWITCHES, pairs=MPI_PAIRS)
            tasks, variables = slurm.mpi_tasks(atlas, options, self.tasks), MPIRUN_VARIABLES
            settings = [word for flag, word in pairwise(rest) if flag.chars == "-x"]
            # Open MPI, whose options these are, gives other machines only the variables that are named.
            is_open_mpi = name == "mpirun" and options.get("x", "H", "mca") and options.complete and not self.run.header
            if is_open_mpi and (options.get("hostfile") or (tasks.nodes and tasks.nodes.number > 1)):
                self._withhold(
                    env,
                    [word.chars for word in settings] if all(word.chars[:1].isalpha() for word in settings) else env,
                )
        for word in settings:
            if _ASSIGNMENT.match(word.chars):
                self._define(word, env, tasks)
        counts = {"world": tasks.total, "nodes": tasks.nodes and tasks.nodes.number}
        counts["per_node"] = tasks.per_node and tasks.per_node.number
        env.update({variable: atlas.text(counts.get(atom.op) or atom) for variable, atom in variables.items()})
        return options.rest, tasks

    def _program(
        self, name: str, words: list[Text], env: dict[str, Text], tasks: slurm.Tasks, stdin: Text | None
    ) -> None:
        rest = words[1:]
        if name in ("bash", "sh", "zsh") or name.endswith((".sh", ".sbatch")):
            if self._shell(words if name.endswith((".sh", ".sbatch")) and name != "sh" else rest, env, tasks, stdin):
                return
        elif name in ("ssh", "pdsh"):
            self.run.spreads_by_hand = True
            remote = read_options(rest, ("t", "tt", "T", "n", "f", "q", "A")).rest[name == "ssh" :]
            self._withhold(env)
            self.nested(join(remote, " ") if remote else stdin or Text(), {}, slurm.Tasks("ssh", whole_job=False), None)
            return
        command = Command(self.run.atlas, words, dict(env), tasks, self.folder)
        start = _start(command, name, rest)
        if name not in BYSTANDERS:
            self.deliver(words, env)
            self.run.ran_unknown |= start is None
        if start is not None:
            start.code = self._inline_program(start, words, stdin)
            if tasks.by == "ssh":
                self.run.remote.append(start)
            self._job(start, env)

    def _inline_program(self, start: Start, words: list[Text], stdin: Text | None) -> Source | None:
        """Python that stands in the script, after -c or in a here-document."""
        given = next((code for flag, code in pairwise(words) if flag.chars == "-c"), stdin)
        return self.run.atlas.python(given) if given and not start.program and start.launcher == "python" else None

    def _shell(self, rest: list[Text], env: dict[str, Text], tasks: slurm.Tasks, stdin: Text | None) -> bool:
        flags = [word.chars for word in rest[: next((i for i, w in enumerate(rest) if w.chars[:1] != "-"), len(rest))]]
        rest = rest[len(flags) :]
        code = stdin if not rest else rest[0] if any(re.fullmatch(r"-\w*c", f) for f in flags) else self.load(rest[0])
        if code is not None:
            self.nested(code, env, tasks, rest[1:])
        return code is not None

    def deliver(self, words: list[Text], env: dict[str, Text]) -> None:
        """A value reaches a command through its environment, or as a part of its words."""
        passed = {origin for text in (*words, *env.values()) for origin in text.origins}
        named = {word.chars for word in words}
        for promise in self.run.promises:
            name = promise.write.name
            promise.kept = promise.kept or name in env or name in named or not promise.origins.isdisjoint(passed)

    def _job(self, start: Start, env: dict[str, Text]) -> None:
        run = self.run
        run.started_job = True
        run.trace.starts.append(start)
        if "RANK" in env and start.launcher == "python" and (self.in_background or run.by_hand):
            run.by_hand.append(start)
        is_aside = start.code is not None and "dist" not in start.code.text  # Such as `python -c "print(...)"`.
        for promise in run.promises:
            write = promise.write
            has_own = write.name in READ_BY_RANKS and (start.launcher not in ("python", "srun", "mpirun") or is_aside)
            if not promise.kept and not has_own and write.job_site is None:
                write.job_site = start.site


def settle(run: Run, is_fragment: bool) -> None:
    """The script has ended, so what has reached nothing never will."""
    names_a_master = any(promise.write.name == "MASTER_ADDR" for promise in run.promises)
    for promise in run.promises:
        write = promise.write
        is_setting = write.name.startswith(("NCCL_", "TORCH_", "CUDA_", "GLOO_", "PYTORCH_"))
        is_for_ranks = write.name in READ_BY_RANKS and write.name not in run.trace.names_read and names_a_master
        is_fallback = getattr(write.value, "atoms", None) and write.name in str(write.value)
        if promise.kept or is_fallback or not (is_setting or is_for_ranks):
            write.job_site = None
        elif write.job_site or promise.loss == "spaced":
            write.lost = promise.loss
        elif is_fragment and not run.ran_unknown:
            write.lost = "subshell"
    launches = [start for start in run.trace.starts if start.launch and start.launch.nodes is not None]
    for start in launches:
        assert start.launch is not None
        ranks = {other.launch.node_rank for other in launches if other.launch}
        if start.launch.started_by == "sbatch" and (run.spreads_by_hand or len(ranks) > 1):
            start.launch = replace(start.launch, started_nodes=None, started_by=None)
        if len(ranks - {None}) > 1 and not run.spreads_by_hand and start.launch.started_by is None:
            start.launch = replace(start.launch, master="other")  # Several launchers on one machine, as a trial.
    remote = [start.launch for start in run.remote if start.launch]
    for start in run.remote:
        if start.launch and start.launch.nodes == len(remote) > 1 and len({other.node_rank for other in remote}) == 1:
            start.launch = replace(start.launch, started_nodes=len(remote), started_by="ssh")
    _compare_ranks(run.by_hand)


def _compare_ranks(starts: list[Start]) -> None:
    jobs: dict[tuple[object, ...], list[Start]] = {}
    for start in starts:
        jobs.setdefault((start.program, start.env.get("MASTER_PORT"), start.env.get("WORLD_SIZE")), []).append(start)
    for members in jobs.values():
        ranks = [start.launch.rank for start in members if start.launch]
        masks = [start.env.get(MASK) for start in members]
        for start in members:
            launch = start.launch
            if launch and None not in ranks and 1 < len(members) <= (launch.world_size or 0):
                launch = replace(launch, rank_repeats=ranks.count(launch.rank) > 1)
                if launch.gpus == 1 and masks.count(start.env.get(MASK)) > 1:
                    launch = replace(launch, per_launcher=masks.count(start.env.get(MASK)), uses_nccl=True)
                if launch.master == "loopback" and ("LOCAL_RANK" in start.env or launch.gpus == 1):
                    launch = replace(launch, processes=len(members))
                start.launch = launch


def _is_job_word(word: Text) -> bool:
    name = os.path.basename(word.chars)
    return name in LAUNCHERS or name == "bash" or PYTHON.fullmatch(name) is not None


def _start(command: Command, name: str, rest: list[Text]) -> Start | None:
    runs_launcher = len(rest) > 1 and rest[0].chars == "-m" and rest[1].chars in LAUNCHERS
    if PYTHON.fullmatch(name) or (runs_launcher and not command.words[0].is_plain):
        options = read_options(rest, ("u", "O", "OO", "B", "s", "E", "I", "m", "c"))
        flags = rest[: len(rest) - len(options.rest)]
        if options.get("m"):  # Python's own options end with the module's name.
            rest = rest[[word.chars for word in flags].index(options.word("m")) + 1 :]
        else:
            rest = [] if options.get("c") else options.rest
        name = rest[0].chars if rest and options.get("m") else ""
        if name in NOT_JOBS or options.get("version", "V"):
            return None
        if name not in LAUNCHERS:
            return plain_python(command, rest, bool(options.get("m")))
        rest = rest[1:]
    if name == "accelerate":
        return with_launcher(command, name, rest[1:]) if rest and rest[0].chars == "launch" else None
    if name in LAUNCHERS:
        return with_launcher(command, LAUNCHERS[name], rest)
    return plain_python(command, command.words, False) if name.endswith(".py") else None

"""What a script would do, as far as its source shows."""

import re
from dataclasses import field
from typing import Literal

from nccl_doctor.domain.mask import Mask
from nccl_doctor.domain.variables.values import Setting
from nccl_doctor.facts.snippet import Snippet
from nccl_doctor.records import read_only

Language = Literal["python", "notebook", "shell", "manifest"]
Loss = Literal["not-exported", "subshell", "other-command", "spaced", "python-variable", "unused-copy", "not-forwarded"]
IndexKind = Literal["default", "constant", "local-rank", "global-rank", "mask-entry", "other"]
Condition = Literal["strategy", "option", "name", "caller", "data", "clock", "file", "share"]


@read_only
class Ignore:
    """A `# nccl-doctor: ignore[id]` comment."""

    file: str = ""
    line: int | None = None
    """None: the whole file."""
    ids: tuple[str, ...] = ()
    """Empty: every rule."""


@read_only
class Assignment:
    """A line that gives an environment variable a value."""

    setting: Setting = field(default_factory=Setting)
    mask: Mask | None = None
    at: Snippet = field(default_factory=Snippet)
    """Marks the name."""
    value_at: Snippet | None = None
    """Marks the value, if it is on one line."""
    syntax: Literal["python", "magic", "shell"] = "shell"
    read_by_script: bool = False
    """The script uses the variable itself, so the name may be its own."""
    not_text: str | None = None
    """The type of a value that is no string, which os.environ refuses."""
    stray_word: str | None = None
    """What follows a space in the value, and so is no part of it."""
    allocated_gpus: int | None = None
    highest_gpu: int | None = None
    already: Literal["cuda", "communicator", "group"] | None = None
    """What had read the variable by then. None too if the value stays the same."""
    already_at: Snippet | None = None
    then: Literal["gpu-work", "child", "new-group", "maybe-child"] | None = None
    """The first thing after the line that could read the value."""
    lost: Loss | None = None
    """Why the value does not reach the job."""
    job_at: Snippet | None = None
    exported: bool = True
    per_rank: bool = False
    repeats: bool = False
    """The line has run before."""

    @property
    def with_suggested_name(self) -> str:
        at = self.at
        return at.before + at.marked.replace(self.setting.name, self.setting.suggestion or "") + at.after

    @property
    def written_value(self) -> str:
        """As a shell would take it."""
        if self.setting.value is not None:
            return self.setting.value if " " not in self.setting.value else f'"{self.setting.value}"'
        return self.at.after.removeprefix("=") or "..."

    @property
    def drops_gpus(self) -> bool:
        """CUDA sees other GPUs than the mask seems to list. A comment after the last number does no harm."""
        mask = self.mask or Mask()
        if "#" in mask.value:
            return mask.value.partition("#")[0].replace(" ", "") != ",".join(mask.entries)
        return mask.problem != "trailing-text" or (mask.better_value or "") not in ("", ",".join(mask.entries))


@read_only
class DeviceChoice:
    """One way in which the processes of a job pick a GPU, at the first line that picks it so."""

    at: Snippet = field(default_factory=Snippet)
    """Marks the index, or the call if there is none."""
    also_at: tuple[Snippet, ...] = ()
    syntax: Literal["index", "list", "text", "call", "mask", "shell"] = "index"
    """What is marked: a number, several, a device name, a call, or the value of the mask or of a shell word."""
    kind: IndexKind = "other"
    index_at: Snippet | None = None
    """Where the global rank was read."""
    local_index: str | None = None
    """Code that gives the local rank here."""
    is_proven: bool = True
    """The global rank reaches a GPU however the options stand, and not only by the name of a variable."""
    one_node_by_design: bool = False
    """The script itself keeps its ranks on one machine."""
    highest: int | None = None
    visible: int | None = None
    """How many GPUs the mask or the scheduler leaves to each process."""
    mask: str | None = None
    mask_at: Snippet | None = None
    mask_size: int | None = None
    mask_per_rank: bool = False
    mask_from_launch: bool = False
    """The launch command has it already, and is judged by itself."""
    repeats_mask: bool = False
    """The index is the very value that went into the mask."""
    translated: int | None = None
    """The index that a constant physical number has under the mask."""
    nodes: int | None = None
    multi_node: bool | None = None
    per_node: int | None = None
    launch_at: Snippet | None = None
    gpus_shared: int | None = None
    """How many GPUs the NCCL ranks of one machine end up on, if fewer than there are ranks."""
    shared_at: Snippet | None = None
    """The call that communicates from those GPUs."""
    selected_later_at: Snippet | None = None
    assumed: bool = False
    """It rests on a default that the command line can change, or on what an unread script does with an option."""

    @property
    def spawns_too_many(self) -> bool:
        return self.launch_at is not None and 0 < (self.mask_size or 0) < (self.per_node or 0)

    @property
    def with_local_index(self) -> str:
        return self._with_index(self.local_index or "local_rank")

    @property
    def with_translated_index(self) -> str:
        return self._with_index(str(self.translated or 0))

    def _with_index(self, index: str) -> str:
        at = self.at
        name = f'"cuda:{index}"' if index.isdecimal() else f'torch.device("cuda", {index})'
        if self.syntax == "call":
            return f"torch.cuda.set_device({index})"
        if self.syntax == "list":
            index = "list(range(torch.cuda.device_count()))"
        elif self.syntax == "index" and (at.marked.startswith("[") or at.before.endswith("device_ids=")):
            index = f"[{index}]"
        return at.before + {"text": name, "mask": f"str({index})"}.get(self.syntax, index) + at.after


@read_only
class ScriptGroup:
    """A call of init_process_group, over all the processes that make it."""

    at: Snippet = field(default_factory=Snippet)
    rank_at: Snippet | None = None
    world_at: Snippet | None = None
    launch_at: Snippet | None = None
    spawned: bool = False
    processes: int | None = None
    nodes: int | None = None
    multi_node: bool | None = None
    world_size: int | None = None
    rank_is_local: bool = False
    """Every machine counts its ranks from 0."""
    repeated_rank: int | None = None
    rank_too_high: int | None = None
    too_few: bool = False
    """The processes that are started cannot fill the world."""
    loopback: str | None = None
    """The store's address, if it is one that leads to the machine itself."""
    master_at: Snippet | None = None
    assumed: bool = False


@read_only
class ScriptLaunch:
    """A shell command that starts ranks."""

    launcher: str = ""
    at: Snippet = field(default_factory=Snippet)
    per_launcher: int | None = None
    per_launcher_at: Snippet | None = None
    launchers_per_node: int | None = None
    """More than 1 if srun or mpirun starts several copies of a launcher on one machine."""
    launchers_at: Snippet | None = None
    gpus: int | None = None
    gpus_from: Literal["mask", "scheduler"] | None = None
    gpus_at: Snippet | None = None
    default_processes: int | None = None
    """With `default_gpus`: the numbers if the caller sets no variable, where one of them is not fixed."""
    default_gpus: int | None = None
    uses_nccl: bool | None = None
    nodes: int | None = None
    """The fewest that the launcher waits for."""
    most_nodes: int | None = None
    nodes_at: Snippet | None = None
    started_nodes: int | None = None
    """On how many machines the command runs."""
    started_by: str | None = None
    """`srun`, `mpirun`, or `sbatch` for the batch shell alone."""
    started_at: Snippet | None = None
    multi_node: bool | None = None
    node_rank: int | None = None
    """If it is the same wherever the command runs, and the rendezvous uses it."""
    node_rank_at: Snippet | None = None
    expanded_early: bool = False
    """That rank is a Slurm variable which the batch shell expanded, before srun gave each task its own."""
    master: Literal["loopback", "own-name", "default", "standalone", "other"] | None = None
    master_address: str | None = None
    master_at: Snippet | None = None
    processes: int | None = None
    """For ranks that the script starts without a launcher of torch's, as are the fields below."""
    world_size: int | None = None
    world_at: Snippet | None = None
    rank: int | None = None
    rank_repeats: bool = False
    rank_at: Snippet | None = None


@read_only
class ScriptFork:
    """A fork whose child uses CUDA."""

    how: str = ""
    at: Snippet = field(default_factory=Snippet)
    parent_at: Snippet | None = None
    """Where the parent had initialised CUDA."""
    child_at: Snippet | None = None
    by_default: bool = False
    """No start method is named. Python forks on Linux before 3.14."""
    assumed: bool = False
    """With the default options, nothing forks."""


@read_only
class UnevenCollective:
    """A collective that the ranks of its group do not all issue, or not at the same point."""

    name: str = ""
    at: Snippet = field(default_factory=Snippet)
    branch_at: Snippet | None = None
    via_at: Snippet | None = None
    """The call inside the branch that leads to it."""
    callers: str = ""
    """Such as `rank 0`."""
    hidden: bool = False
    """The call communicates without looking like a collective."""
    uneven_rounds: bool = False
    """It is in a loop whose length depends on the rank."""
    early_exit: bool = False
    """The other ranks leave before it."""
    other_name: str | None = None
    """What the other ranks issue in its place."""
    other_at: Snippet | None = None
    leader_first: bool = False
    """It is in a block that one rank runs first, while the others wait in a barrier."""
    condition: Condition | None = None
    """What the hang depends on. None: it is proven."""
    strategies: tuple[str, ...] = ()
    advice: str | None = None
    is_first: str = "dist.get_rank() == 0"
    any_rank: str = "dist.all_reduce(flag, op=dist.ReduceOp.MAX)"
    """With `is_first`: code in the terms of the script's framework."""
    break_at: Snippet | None = None
    """Where the other ranks left the loop."""

    @property
    def corrected(self) -> str | None:
        """The branch with only the collective taken out of it. None if that takes more than moving one call."""
        at, test = self.at, self.branch_at.code if self.branch_at else ""
        if self.via_at or self.early_exit or at.marked.count("(") != at.marked.count(")"):
            return None
        branch = test if test.startswith("if ") and test.endswith(":") else f"if {self.is_first}:"
        if re.fullmatch(r"[\w., ]+=\s*", at.before):
            return f"{at.code}\n{branch}\n    ..."
        if at.before and not at.before.startswith(("with ", "if ")):
            return f"result = {at.marked}\n{branch}\n    {at.before}result{at.after}"
        return None if at.before else f"{branch}\n    ...\n{at.code}"

    @property
    def sets_apart_rank_0(self) -> bool:
        return self.callers in ("rank 0", "the ranks other than rank 0")


@read_only
class RankArgument:
    """How a script's argument parser meets its launcher."""

    launcher: str = ""
    passed: str | None = None
    """The option that the launcher adds."""
    accepted: tuple[str, ...] = ()
    required: bool = False
    given_by_shell: bool = False
    """The launch command has the option among the program's arguments, with one value for all processes."""
    strict: bool = True
    """The parser refuses options that it does not know."""
    default: str | None = None
    at: Snippet = field(default_factory=Snippet)
    launch_at: Snippet | None = None
    used_at: Snippet | None = None
    """Where the option's default picks the GPU."""
    is_used: bool = False
    """The option's value picks a GPU."""
    torch_major: int | None = None


@read_only
class UnboundGroup:
    """An NCCL group whose ranks never select a GPU."""

    at: Snippet = field(default_factory=Snippet)
    used_at: Snippet | None = None
    selected_later_at: Snippet | None = None
    local_index: str | None = None
    in_helper: bool = False
    """No call leads to the function that makes the group."""


@read_only
class TaskCount:
    """A framework counts on another number of processes on each machine, or of machines, than Slurm starts."""

    of_nodes: bool = False
    expected: int = 0
    started: int = 0
    at: Snippet = field(default_factory=Snippet)
    started_at: Snippet | None = None
    assumed: bool = False


@read_only
class WholeLoader:
    """A DataLoader of a data-parallel job that gives every rank the whole data set."""

    at: Snippet = field(default_factory=Snippet)
    via_at: Snippet | None = None
    wrap_at: Snippet | None = None
    is_for_evaluation: bool = False
    needs_prepare: bool = False
    """Accelerate would divide it, if it were given it."""


@read_only
class CpuTensor:
    """A tensor on the CPU that is given to a collective."""

    name: str = ""
    at: Snippet = field(default_factory=Snippet)
    made_at: Snippet | None = None
    is_proven: bool = False
    """The group is known to have NCCL as its only backend."""


@read_only
class ScriptContainer:
    """A container with GPUs, in a Kubernetes manifest or a Compose file."""

    name: str = ""
    platform: Literal["kubernetes", "compose"] = "kubernetes"
    at: Snippet = field(default_factory=Snippet)
    gpus: int | None = None
    """None: all that the machine has."""
    has_shm: bool = False
    """Something replaces the 64 MiB of /dev/shm that a container gets by default."""


@read_only
class Script:
    file: str = ""
    language: Language = "python"
    assignments: tuple[Assignment, ...] = ()
    device_choices: tuple[DeviceChoice, ...] = ()
    groups: tuple[ScriptGroup, ...] = ()
    launches: tuple[ScriptLaunch, ...] = ()
    forks: tuple[ScriptFork, ...] = ()
    uneven_collectives: tuple[UnevenCollective, ...] = ()
    rank_arguments: tuple[RankArgument, ...] = ()
    unbound_groups: tuple[UnboundGroup, ...] = ()
    task_counts: tuple[TaskCount, ...] = ()
    whole_loaders: tuple[WholeLoader, ...] = ()
    cpu_tensors: tuple[CpuTensor, ...] = ()
    containers: tuple[ScriptContainer, ...] = ()
    ignores: tuple[Ignore, ...] = ()

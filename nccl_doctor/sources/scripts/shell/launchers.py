"""What a command that starts Python means for the ranks: torchrun, accelerate, DeepSpeed, or none of them."""

import re
from dataclasses import dataclass, replace
from typing import Any, Literal

from nccl_doctor.domain import launch_options
from nccl_doctor.domain.customs import strategies_in
from nccl_doctor.domain.frameworks import RANK_OPTIONS
from nccl_doctor.domain.launchers import is_loopback
from nccl_doctor.domain.mask import read_mask
from nccl_doctor.facts.script import DeviceChoice, RankArgument, ScriptLaunch
from nccl_doctor.facts.snippet import Snippet
from nccl_doctor.sources.scripts import terms
from nccl_doctor.sources.scripts.ranks import TORCHRUN_VARIABLES
from nccl_doctor.sources.scripts.shell.options import Options, read_options
from nccl_doctor.sources.scripts.shell.slurm import Tasks
from nccl_doctor.sources.scripts.shell.text import Atlas, Text
from nccl_doctor.sources.scripts.source import Site
from nccl_doctor.sources.scripts.terms import LOCAL, NODE, RANK, Unknown
from nccl_doctor.sources.scripts.trace import MASK, Start

_VALUE = re.compile(r"""[= ]+["']?(?:cuda:)?([^\s"'\\]+)""")


@dataclass
class Command:
    atlas: Atlas
    words: list[Text]
    env: dict[str, Text]
    tasks: Tasks
    folder: str

    def at(self, text: Text | None, note: str | None = None) -> Snippet | None:
        site = self.atlas.site(text)
        return site.snippet(note) if site else None

    def start(self, launcher: str, rest: list[Text], is_module: bool) -> Start:
        atlas, gpus = self.atlas, self.tasks.gpus
        sites = {name: site for name, text in self.env.items() if (site := atlas.site(text))}
        return Start(
            launcher,
            atlas.place(self.words[0]),
            program=_program_name(rest[0]) if rest else None,
            is_module=is_module,
            folder=self.folder,
            arguments=tuple(map(atlas.value, rest[1:])),
            env={name: atlas.value(text) for name, text in self.env.items()},
            env_sites=sites,
            gpus=gpus.number if gpus else None,
            gpus_per_task=self.tasks.gpus_per_task is not None,
            binds_gpus=self.tasks.binds_gpus,
            gpus_site=atlas.site(gpus.text) if gpus else None,
        )

    def describe(self, launcher: str, use_mask: bool = True) -> ScriptLaunch:
        tasks = self.tasks
        launch = ScriptLaunch(launcher, self.atlas.place(self.words[0]).snippet())
        value = terms.evaluate(self.atlas.value(self.env[MASK]), {}, False) if use_mask and MASK in self.env else None
        mask = read_mask(value) if isinstance(value, str) else None
        if mask and (mask.problem or not tasks.gpus or len(mask.entries) <= tasks.gpus.number):
            count = None if mask.problem else len(mask.entries)
            return replace(launch, gpus=count, gpus_from="mask", gpus_at=self.at(self.env[MASK], "the visible GPUs"))
        if tasks.gpus:
            asked = self.at(tasks.gpus.text, "the GPUs that are asked for")
            return replace(launch, gpus=tasks.gpus.number, gpus_from="scheduler", gpus_at=asked)
        return launch

    def master(self, address: Text | None) -> dict[str, Any]:
        if address is None:
            return {}
        host = address[: len(re.sub(r":[^:\]]*$", "", address.chars))]
        value = self.atlas.value(host)
        # A default such as ${MASTER_ADDR:-localhost} is meant to be overridden, but Slurm sets no such variable.
        name = terms.evaluate(value, {}, defaults=self.tasks.by == "srun")
        kind: Literal["loopback", "own-name", "other"] = "loopback" if is_loopback(name) else "other"
        if terms.is_op(terms.bare(value), "hostname"):
            kind = "own-name"
        return {"master": kind, "master_address": name if kind == "loopback" else None, "master_at": self.at(host)}


def _program_name(word: Text) -> str | None:
    """A folder that is not known, as in `$(dirname "$0")/train.py`, is taken to be the script's own."""
    if word.is_plain:
        return word.chars
    rest = word[word.chars.find("/") + 1 :]
    return rest.chars if rest.is_plain and rest.chars.endswith(".py") else None


def with_launcher(command: Command, launcher: str, words: list[Text]) -> Start:
    atlas, tasks = command.atlas, command.tasks
    options = read_options(words, launch_options.LAUNCHER_SWITCHES)
    is_torch = launcher.startswith("torch")
    defaults_apply = is_torch and options.complete and not any(name.startswith("PET_") for name in command.env)
    nodes_text = options.get("nnodes", "nnode", "num-machines", "num-nodes")
    bounds = [atlas.number(part) for part in nodes_text.split(":")] if nodes_text else [1 if defaults_apply else None]
    if launcher == "accelerate" and not (nodes_text or options.get("config-file") or tasks.by == "srun"):
        bounds = [1 if options.complete else None]
    nodes, count_text = bounds[0], options.get("nproc-per-node", "nproc", "num-processes", "num-gpus")
    count = atlas.number(count_text) if count_text else 1 if defaults_apply else None
    if launcher == "accelerate":
        count = count // (nodes or 1) if count and (nodes or count == 1) and not options.get("cpu") else None
    if launcher == "deepspeed" or options.get("gpu-ids"):  # These put a mask of their own in place.
        command.env.pop(MASK, None)
    if (listed := options.get("gpu-ids")) and re.fullmatch(r"[0-9,]+", listed.chars):
        command.env[MASK] = listed
    launch = replace(
        command.describe(launcher),
        per_launcher=count,
        per_launcher_at=command.at(
            count_text, "processes on each machine" if launcher != "accelerate" else "processes"
        ),
        nodes=nodes,
        most_nodes=bounds[-1],
        nodes_at=command.at(nodes_text, "machines that the launcher expects"),
        multi_node=None if nodes is None or (nodes == 1 and bounds[-1] != 1) else nodes > 1,
    )
    if is_torch and count_text and (count is None or launch.gpus is None):
        launch = _with_defaults(command, launch, count_text)
    if launcher != "deepspeed":
        launch = _rendezvous(command, _started(command, launch), options, defaults_apply)
    launch = _by_arguments(command, launch, options.rest[1:])
    start = command.start(launcher, options.rest, bool(options.get("m", "module")))
    for name, value in start.env.items():  # What srun numbers are the launchers, one to a machine.
        if terms.mentions(value, "rank", "local", "world", "per_node"):
            start.env[name] = {RANK: terms.apply("str", NODE), LOCAL: "0"}.get(terms.bare(value), Unknown())
    start.env.update({name: terms.apply("str", atom) for name, atom in TORCHRUN_VARIABLES.items()})
    start.env.update(MASTER_ADDR=Unknown(), MASTER_PORT=Unknown())
    if options.get("virtual-local-rank"):
        start.env.update({"LOCAL_RANK": "0", MASK: Unknown()})
    if launcher in RANK_OPTIONS and not options.get(RANK_OPTIONS[launcher][1]):
        start.rank_option = RANK_OPTIONS[launcher][0]
    start.strategies = strategies_in(" ".join(word.chars for word in command.words if ".py" not in word.chars))
    if not options.complete and launcher != "torchrun":
        start.launcher, start.rank_option = None, None
    if options.get("no-python"):
        start.program = None
    start.nodes = nodes if nodes == bounds[-1] else None
    start.multi_node, start.per_node, start.launch = launch.multi_node, count, launch
    if launch.multi_node is None and tasks.by == "srun" and tasks.nodes and tasks.nodes.number > 1:
        start.multi_node, start.launch = True, replace(launch, multi_node=True)
    start.guessed_choice = _guess_choice(command, start, options.rest[1:])
    for text, site, _ in _named_devices(replace(command, env={}), options.rest[1:]):
        is_fixed = atlas.number(text) == 0 or getattr(terms.bare(atlas.value(text)), "name", "") == "LOCAL_RANK"
        if (
            is_fixed
            and re.search(r"local[-_]rank[= ]+\W?$", site.text[: site.start])
            and launcher == "torchrun"
            and count != 1
        ):
            start.guessed_argument = RankArgument(launcher, given_by_shell=True, at=site.snippet())
    return start


def _with_defaults(command: Command, launch: ScriptLaunch, count_text: Text) -> ScriptLaunch:
    """The numbers of a run that overrides no `${NAME:-default}`."""
    count, gpus = terms.evaluate(terms.apply("int", command.atlas.value(count_text)), {}), launch.gpus
    if gpus is None and (mask_text := command.env.get(MASK)):
        value = terms.evaluate(command.atlas.value(mask_text), {})
        if isinstance(value, str) and not (mask := read_mask(value)).problem:
            gpus, launch = len(mask.entries), replace(launch, gpus_at=command.at(mask_text, "the visible GPUs"))
    return replace(launch, default_processes=count, default_gpus=gpus) if type(count) is int and gpus else launch


def _by_arguments(command: Command, launch: ScriptLaunch, arguments: list[Text]) -> ScriptLaunch:
    """What the program's own arguments say about the job."""
    line = " ".join(word.chars for word in arguments)
    if re.search(r"backend[= ]gloo\b|device[= ]cpu\b", line):
        launch = replace(launch, uses_nccl=False)
    differs = any(terms.varies(command.atlas.value(word)) for word in arguments) and "rank" not in line
    if differs and launch.master == "standalone" and launch.nodes == 1:  # A job of its own on each machine.
        launch = replace(launch, started_nodes=None)
    return launch


def _started(command: Command, launch: ScriptLaunch) -> ScriptLaunch:
    tasks = command.tasks
    if tasks.by in ("srun", "mpirun") and tasks.per_node:
        copies = command.at(tasks.per_node.text, f"{tasks.by} starts this many launchers")
        launch = replace(launch, launchers_per_node=tasks.per_node.number, launchers_at=copies, started_by=tasks.by)
    if tasks.by and tasks.nodes and tasks.whole_job and (launch.launchers_per_node or 1) == 1:
        count = 1 if tasks.by == "sbatch" else tasks.nodes.number
        asked = command.at(tasks.nodes.text, "machines that the job gets")
        launch = replace(launch, started_nodes=count, started_by=tasks.by, started_at=asked)
    return launch


def _rendezvous(command: Command, launch: ScriptLaunch, options: Options, defaults_apply: bool) -> ScriptLaunch:
    backend = options.word("rdzv-backend")
    if options.get("standalone"):
        return replace(launch, master="standalone", master_at=command.at(options.get("standalone")))
    is_static = backend == "static" or (not backend and options.complete and not options.get("config-file"))
    address = options.get("rdzv-endpoint", "main-process-ip") or (options.get("master-addr") if is_static else None)
    launch = replace(launch, **command.master(address))
    if address is None and defaults_apply and backend in ("", "static", "c10d"):
        launch = replace(launch, master="default", master_address="127.0.0.1")
    given = options.get("node-rank", "machine-rank")
    if not is_static or (given is None and not defaults_apply):
        return launch
    early = given is not None and any(terms.is_op(part, "batch") for part in terms.parts(command.atlas.value(given)))
    if early and command.tasks.by != "srun":
        return launch
    rank = 0 if given is None else command.atlas.number(given)
    return replace(launch, node_rank=rank, node_rank_at=command.at(given), expanded_early=early)


def plain_python(command: Command, rest: list[Text], is_module: bool) -> Start:
    atlas, tasks, env = command.atlas, command.tasks, command.env
    is_task = tasks.by in ("srun", "mpirun")
    start = command.start(tasks.by if is_task and tasks.by else "python", rest, is_module)
    start.nodes = (tasks.nodes.number if tasks.nodes and tasks.whole_job else None) if is_task else None
    start.per_node = (tasks.per_node.number if tasks.per_node else None) if is_task else 1
    start.multi_node = None if start.nodes is None else start.nodes > 1
    is_rank = "RANK" in env or "MASTER_ADDR" in env
    launch = replace(
        command.describe(start.launcher or ""),
        uses_nccl=(is_rank and is_task) or None,
        multi_node=start.multi_node,
        nodes=start.nodes,
        world_size=atlas.number(env.get("WORLD_SIZE")),
        world_at=command.at(env.get("WORLD_SIZE")),
        rank=atlas.number(env.get("RANK")),
        rank_at=command.at(env.get("RANK")),
        **command.master(env.get("MASTER_ADDR")),
    )
    if is_task and tasks.per_node:
        launch = replace(
            launch,
            started_by=tasks.by,
            started_nodes=start.nodes,
            started_at=command.at(tasks.nodes.text if tasks.nodes else None, "machines that the job gets"),
            # With one task to a machine, the program may start the other ranks itself.
            processes=tasks.total if tasks.whole_job and (tasks.per_node.number > 1 or "LOCAL_RANK" in env) else None,
            rank_repeats=launch.rank is not None and (tasks.total or tasks.per_node.number) > 1,
            expanded_early=any(terms.is_op(part, "batch") for part in terms.parts(start.env.get("RANK"))),
        )
        if not tasks.gpus_per_task and not terms.varies(start.env.get(MASK)):
            tasks_at = command.at(tasks.per_node.text, "processes on each machine")
            launch = replace(launch, per_launcher=tasks.per_node.number, per_launcher_at=tasks_at)
    start.launch, start.guessed_choice = launch, _guess_choice(command, start, rest[1:])
    return start


def _named_devices(command: Command, arguments: list[Text]) -> list[tuple[Text, Site, bool]]:
    """The words that give the program a device, and whether they surely do."""
    atlas, local_rank = command.atlas, command.env.get("LOCAL_RANK")
    found = [(local_rank, atlas.place(local_rank), True)] if local_rank else []
    for position, word in enumerate(arguments):
        flag, equals, _ = word.chars.partition("=")
        value = word[len(flag) + 1 :] if equals else next(iter(arguments[position + 1 :]), Text())
        name = flag.lstrip("-").replace("_", "-") if flag.startswith("--") or equals else ""
        if name and value.chars.startswith("cuda:"):
            found.append((value[5:], _written_after(atlas, word[: len(flag)], value[5:]), True))
        elif name in (*launch_options.SURE_INDEX, *launch_options.LIKELY_INDEX) and value.chars:
            found.append((value, _written_after(atlas, word[: len(flag)], value), name in launch_options.SURE_INDEX))
    return found


def _written_after(atlas: Atlas, flag: Text, value: Text) -> Site:
    """Where an option's value stands in the command. If it is a variable, the variable itself is right."""
    site = atlas.site(flag)
    match = _VALUE.match(site.text, site.end or 0) if site else None
    return replace(site, start=match.start(1), end=match.end(1)) if site and match else atlas.place(value)


def _guess_choice(command: Command, start: Start, arguments: list[Text]) -> DeviceChoice | None:
    atlas, mask_text = command.atlas, command.env.get(MASK)
    mask = atlas.value(mask_text) if mask_text else None
    base = DeviceChoice(syntax="shell", nodes=start.nodes, multi_node=start.multi_node, per_node=start.per_node)
    base = replace(base, launch_at=start.site.snippet("started here") if start.site else None)
    local = "$SLURM_LOCALID" if command.tasks.by == "srun" else "$OMPI_COMM_WORLD_LOCAL_RANK"
    named = _named_devices(command, arguments)
    for text, site, sure in [*named, *([(mask_text, atlas.place(mask_text), True)] if mask_text else [])]:
        if sure and terms.bare(atlas.value(text)) == RANK and start.launcher in ("srun", "mpirun"):
            return replace(base, at=site.snippet(), kind="global-rank", local_index=local)
    literal = terms.evaluate(mask, {}) if mask_text else None
    entries = read_mask(literal).entries if isinstance(literal, str) else ()
    base = replace(base, mask=literal if entries else None, mask_at=command.at(mask_text, "the mask is set here"))
    for text, site, sure in named:
        value, choice = atlas.value(text), replace(base, at=site.snippet(), assumed=not sure)
        numbers = [atlas.number(part) for part in text.split(",")]
        highest = max(number or 0 for number in numbers)
        if None not in numbers and 0 < len(entries) <= highest:
            is_physical = str(highest) in entries
            if sure or (is_physical and (len(entries) == 1 or highest > len(entries))):
                index = entries.index(str(highest)) if is_physical and len(numbers) == 1 else None
                return replace(choice, kind="constant", highest=highest, visible=len(entries), translated=index)
        elif (
            sure
            and not text.is_plain
            and terms.bare(value) == terms.bare(mask)
            and not terms.is_op(terms.bare(mask), "batch")
        ):
            return replace(choice, repeats_mask=True, mask_per_rank=terms.varies(mask), visible=1, translated=0)
    return None

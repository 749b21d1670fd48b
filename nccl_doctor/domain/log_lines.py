"""The lines from which the model of a job takes its facts. None of them decides a diagnosis."""

import re
from dataclasses import dataclass
from functools import cached_property

from nccl_doctor.domain.stacks import BANNERS
from nccl_doctor.lazy import lazy


@dataclass(eq=False)
class LineKind:
    """A line that carries a fact, and how to recognise it."""

    pattern: str
    literals: tuple[str, ...]
    """The fixed texts by which the reader finds it. One without any is only tried on lines already found."""
    repeats: bool
    """The reader may fold it: no two such lines of one process tell different facts."""

    @cached_property
    def regex(self) -> re.Pattern[str]:
        return re.compile(self.pattern, re.ASCII)


ALL: list[LineKind] = []


def _kind(pattern: str, *literals: str, repeats: bool = False) -> LineKind:
    """Defines a kind of line, and adds it to those that the reader looks for."""
    ALL.append(LineKind(pattern, literals, repeats))
    return ALL[-1]


def _phrases(*phrases: str, repeats: bool = False) -> LineKind:
    """Defines a kind of line that holds one of some fixed texts."""
    return _kind("|".join(map(re.escape, phrases)), *phrases, repeats=repeats)


N = r"\d{1,12}"
RANK = r"\d{1,6}\b"
RANKS = r"[\d, ]{1,60000}"

# NCCL's start-up and shutdown.
INIT = _kind(
    rf"comm (?P<comm>0x\w+) rank (?P<rank>{RANK}) nranks (?P<size>{RANK})(?: cudaDev (?P<device>{N}))?(?: nvmlDev \d+)?"
    r"(?: busId (?P<bus>[0-9a-f]{1,12}))?(?: commId (?P<id>0x\w+))?(?P<rest>.{0,120}?)- Init (?P<step>START|COMPLETE)",
    "- Init ",
)
SHAPE = _kind(
    rf"rank (?P<rank>{N}) nRanks (?P<size>{N}) nNodes (?P<nodes>{N}) localRanks \d+ localRank (?P<local>{N})",
    " nNodes ",
)
CLOSED = _kind(
    r"comm (?P<comm>0x\w+) rank .{0,100}- (?P<how>Destroy|Abort) COMPLETE", "Destroy COMPLETE", "Abort COMPLETE"
)
BOOTSTRAP = _kind(
    r"Bootstrap ?: Using ?(?:\[0\])?(?P<name>[\w.@-]+):(?P<address>[\w.:%-]+)", "Bootstrap : Using", "Bootstrap: Using"
)
NETWORK = _kind(r"Using network (?P<name>\w[\w -]{0,40})", "Using network ")
SOCKETS = _kind(r"NET/Socket ?: Using(?P<list>.*)", "NET/Socket : Using")
ADAPTERS = _kind(r"NET/IB ?: Using(?P<list>[^;]*)", "NET/IB : Using")
VERSION = _kind(
    r"NCCL version:? (?P<nccl>[12]\.\d{1,2}\.\d{1,2})(?:\+cuda(?P<cuda>\d+\.\d+))?", "NCCL version", repeats=True
)
DRIVER = _kind(rf"cudaDriverVersion (?P<version>{N})", "cudaDriverVersion")
TORCH_VERSION = _kind(
    r"(?:PyTorch [vV]ersion|torch version)[:. ]+(?P<version>\d+\.\d+\.\d+)",
    "torch version",
)
SETTING = _kind(
    r"\b(?P<name>NCCL_\w{1,60}) set (?:by environment )?to (?P<value>\S*)",
    "set by environment to",
    "NCCL_IB_HCA set to",
    "NCCL_SOCKET_IFNAME set to",
)
# Channel 0 shows every kind of transport, and the other channels are most of a start-up log.
TRANSPORT = _kind(
    r"\bvia (?P<name>P2P/\w+|SHM|direct shared memory|NET/\w[\w ]{0,40}(?=/)|NET/\w+)",
    *("Channel 00/0 :", "Channel 00 :", "Ring 00 :"),
    repeats=True,
)
SAME_GPU = _kind(
    rf"(?:rank|ranks) (?P<one>{RANK}) and (?:rank )?(?P<other>{RANK}) "
    r"(?:both on CUDA device|sharing GPU with bus) (?P<bus>[0-9a-fA-F]{1,12})\b",
    "both on CUDA device",
    "sharing GPU with bus",
)
TRACE = _kind(
    rf"(?P<op>\w{{1,30}}): opCount (?P<seq>[0-9a-f]{{1,16}}) .{{0,200}}?count (?P<count>{N}) datatype (?P<type>\d+) "
    rf".{{0,60}}?comm (?P<comm>0x\w+)(?: \[nranks=(?P<size>{RANK})\])?",
)

# Launchers.
WORLD_SIZE = _kind(
    rf"(?:dist_world_size=|All distributed processes registered. Starting with )(?P<size>{RANK})",
    "dist_world_size=",
    "processes registered",
)
FAILED = _kind(
    rf"failed \(exitcode: (?P<code>-?{N})\) local_rank: (?P<local>{RANK}) \(pid: (?P<pid>{N})", "failed (exitcode:"
)
STOPPING = _kind(
    rf"(?:Sending process|Terminating process|Killing subprocess|Unable to shutdown process) (?P<pid>{N})",
    *("Sending process", "Terminating process", "Killing subprocess", "Unable to shutdown process"),
)
ROOT_CAUSE = _kind(r"Root Cause", "Root Cause (first", "Root Cause:")
SUMMARY_START = _phrases("ChildFailedError")
SUMMARY_HOST = _kind(r"^\W{0,20}host {1,8}: (?P<host>\S+)", "host      :", "host : ")
SUMMARY_RANK = _kind(rf"rank {{0,8}}: (?P<rank>{RANK}) \(local_rank: (?P<local>{RANK})\)", "(local_rank:")
SUMMARY_CODE = _kind(
    rf"exitcode {{0,8}}: (?P<code>-?{N}) \(pid: (?P<pid>{N})\)", "exitcode  :", "exitcode : ", "exitcode: "
)
LAUNCHER_START = _phrases("Setting OMP_NUM_THREADS environment variable", "Starting elastic_operator")
RUN_START = _phrases(
    "-m deepspeed.launcher.launch", "nohup: ignoring input", "Started a local Ray instance", "vLLM API server version"
)
"""Printed once in a run, before anything can fail."""
WORK_START = _phrases(
    *("***** Running training *****", "All distributed processes registered", "| distributed init (rank 0)"),
    *("> initializing torch distributed", "Tracking run with wandb", "were not passed to `accelerate launch`"),
)
"""Printed as a run gets going. A second one opens a new run only if the first run has visibly failed."""
RESTARTING = _phrases("will restart worker group", "Restarting worker group")
OTHER_EXITS = (
    _kind(
        rf"process (?P<local>{RANK}) terminated with (?:signal (?P<signal>SIG\w+)|exit code (?P<code>-?{N}))",
        "terminated with signal",
        "terminated with exit code",
    ),
    _kind(
        rf"process rank (?P<rank>{RANK}) with PID (?P<pid>{N}) on node (?P<host>\S+) exited on signal (?P<number>{N})",
        "exited on signal",
    ),
    _kind(rf"rank (?P<rank>{RANK}) died from signal (?P<number>{N})", "died from signal"),
    _kind(rf"Child process with PID (?P<pid>{N}) terminated with code (?P<code>-?{N})", "terminated with code"),
    _kind(rf"exits with return code = (?P<code>-?{N})", "exits with return code"),
    _kind(rf"\(first noticed rank (?P<rank>{RANK})\) terminated with signal (?P<number>{N})", "(first noticed rank"),
    _kind(r"died with <Signals\.(?P<signal>SIG\w+)", "died with <Signals"),
    _kind(rf"pid (?P<pid>{N}) died, exit code: (?P<code>-(?!15\b){N})", "died, exit code"),
    _kind(r"Failed core proc\(s\): \{'\w{1,40}': (?P<code>-(?:9|11))\b", "Failed core proc(s)"),
)
TASK_EXIT = _kind(r"srun: error: (?P<host>[\w.-]+): tasks? (?P<tasks>[\d,-]{1,2000}): (?P<how>\w+)", "srun: error: ")
KILLED = _phrases("Killed", "oom-kill", "oom_kill", "job killed", "exceeded memory", "TERM_RUNLIMIT", repeats=True)
CRASH = _phrases(
    *("Segmentation fault", "terminate called", "double free", "free(): invalid", "Fatal Python error", "core dumped"),
    repeats=True,
)
STORE_LOST = _phrases("got 0 bytes", "recvValue failed", "sendBytes failed", repeats=True)
TOLD_TO_STOP = _phrases("death signal", "CANCELLED AT", "closing signal")
ASIDE = _kind(
    r"(?P<thread>Exception in thread)|Exception ignored|--- Logging error ---|Error in atexit|waiting on exit barrier"
    r"|safe to ignore this error",
    *("Exception in thread", "Exception ignored", "--- Logging error ---", "Error in atexit", "on exit barrier"),
    "safe to ignore this error",
)
PYTHON_ENDED = _phrases("was not called before program exit", "has NOT been destroyed")
SUCCESS = _kind(
    r"worker group successfully finished|Process \d+ exits successfully|Out of bounds values : 0 OK",
    *("worker group successfully finished", "exits successfully", "Out of bounds values"),
)

_END_PHRASES = (
    *("'train_runtime':", "`Trainer.fit` stopped: ", "[after training is done]", "[exiting program at iteration"),
    *("Training completed. Do not forget", "Benchmark Result =", "Final validation metrics"),
)
REACHED_END = _kind(
    "|".join([*map(re.escape, _END_PHRASES), r'"key": "run_stop".{0,500}"status": "success"']),  # The last is MLPerf's.
    *(*_END_PHRASES, '"key": "run_stop"'),
)

# torch's watchdog.
WORK = _kind(
    rf"WorkNCCL\((?:SeqNum=(?P<seq>{N}), )?OpType=(?P<op>\w+)(?:, NumelIn=(?P<count>{N}),)?"
    rf"(?:.{{0,200}}?Timeout\(ms\)=(?P<timeout>{N}))?"
    # nccl2, the backend from torch 2.15 on, names the group, but neither the operation nor its number.
    rf"|\[TC\]\[rank=(?P<member>{RANK})\]\[name=(?P<group>\w{{1,64}})\] (?:Operation timed out after (?P<waited>{N})"
    r"|Aborting process on rank \d+ due to timeout|(?P<error>nccl hit async error|Aborting process .{0,20} to error))",
    *("WorkNCCL(", "] Operation timed out after", "] nccl hit async error", "] Aborting process on rank"),
)
DUMPED = _kind(
    r"FlightRecorderHook: dumping trace on (?:collective failure|(?P<asked>dump signal))|preparing to dump debug info"
    r"|Finished writing (?:NCCLPG|Flight Recorder) debug info to (?P<path>\S{1,500})",
    *("dumping trace on", "preparing to dump debug", "debug info to "),
)
GROUP = _kind(
    rf"\[(?:PG (?:ID )?(?P<id>{N}) ?(?:PG GUID (?P<guid>\w{{1,64}}))?"
    rf"(?:\((?P<name>[^)]{{0,80}})\))? )?Rank (?P<rank>{RANK})\]",
)
STATUS = _kind(
    rf"(?:(?:work|sequence id): (?P<seq>{N}),? (?:PG status: )?)?"
    rf"[lL]ast enqueued (?:NCCL )?work: (?P<issued>-?{N}), last completed (?:NCCL )?work: (?P<done>-?{N})",
    "ast enqueued",
)
STACK = _phrases("Stack trace of the failed collective:")
GLOO_WAIT = _kind(rf"Timed out waiting (?P<timeout>{N})ms for (?:send|recv)", "ms for recv", "ms for send")
_LOST = ("Connection closed by", "remote process exited", "communicator was aborted", "Connection reset by peer")
# With an errno it is Python's own socket, of a download or a loader's worker.
PEER_LOST = _kind(rf"(?<!104\] )(?<!104, ')(?:{'|'.join(_LOST)})", *_LOST, repeats=True)
FINGERPRINT = _kind(
    rf"Rank (?P<rank>{RANK}) is running (?:inconsistent )?collective: "
    rf"CollectiveFingerPrint\((?:SequenceNumber=(?P<seq>{N}),? ?)?"
    r"OpType=(?P<op>[A-Z_]+)(?:, TensorShape\s?=\[(?P<shape>[\d, ]{0,200})\])?(?:, TensorDtypes=(?P<type>\w+))?",
    "CollectiveFingerPrint(",
)
DESYNC_ABSENT = _kind(
    rf"\[(?P<ranks>{RANKS})\] finished collective #(?P<seq>{N}), but didn.t join", "] finished collective #"
)
DESYNC_STEP = _kind(rf"#(?P<seq>{N}) (?:started|finished) ranks:", "started ranks:", "finished ranks:")
DESYNC_STATE = _kind(
    rf"\[(?P<ranks>{RANKS})\] (?P<state>started|finished) (?P<op>[A-Z_]{{4,}})\b", "] started ", "] finished "
)

TIMEOUT_QUOTE = lazy(r"(?:^|(?P<again>terminated with exception: ))(?P<timeout>\[Rank [0-9]+\] Watchdog caught coll)")
"""torch prints a timeout, and then quotes it in the exception that ends the process."""
STATUS_QUOTE = lazy(
    rf"(?P<who>\[PG ID {N} PG GUID .{{1,150}}? Rank {RANK}\])"
    r" +(?:(?P<signalled>Received a dump signal)|failure detected)"
    rf".{{1,300}}?ast enqueued (?:NCCL )?work: (?P<issued>{N}), last completed (?:NCCL )?work: (?P<done>{N})"
)
"""A rank gives its status when another's timeout has it dump, and again at its own."""
AROUND_TIMEOUT = lazy(
    r"Observed flight recorder dump signal from|ProcessGroupNCCL preparing to dump debug info"
    r"|Some NCCL operations have failed or timed out|To avoid data inconsistency, we are taking the entire process down"
    r"|(?P<origin>^Exception raised from (?:checkTimeout|run|ncclCommWatchdog) at )"
)
"""What every rank prints beside its timeout. It tells nothing of that rank."""

# RAS status, as text.
RESULTS = {
    1: "Unhandled CUDA error",
    2: "System error",
    3: "Internal error",
    4: "Invalid argument",
    5: "Invalid usage",
    6: "Remote process error",
}
"""RAS's names for NCCL's result codes."""
RAS_START = _phrases("Communicators...")
RAS_ROW = _kind(rf"^ *0 +\d+ +\d+ +[\d-]+ +(?P<size>{RANK}) +(?P<total>{RANK}) +RUNNING", "RUNNING  ")
RAS_COMM = _kind(rf"#(?P<group>{N})-\d+ \((?P<hash>\w+)\) (?P<state>[A-Z]+)", ") MISMATCH", ") INCOMPLETE")
RAS_OP = _kind(r"ranks have different (?P<op>\w+) operation counts", " operation counts")
RAS_COUNT = _kind(
    rf"(?:(?P<many>{RANK}) ranks have|Rank (?P<rank>{RANK}) has) "
    rf"(?:launched up to operation (?P<count>{N})|not launched)",
    *("launched up to operation", "not launched any operations"),
)
RAS_RANK = _kind(
    rf"Rank (?P<rank>{RANK}) .{{0,60}}?-- GPU \d+.{{0,30}} managed by process (?P<pid>{N})", "managed by process"
)
RAS_MISSING = _kind(rf"The missing ranks?: (?P<ranks>{RANKS})", "The missing rank")
RAS_ERROR = _kind(
    rf"(?:Rank (?P<rank>{RANK})|(?P<many>{RANK}) ranks) reported (?P<error>{'|'.join(RESULTS.values())})",
    *(f"reported {name}" for name in RESULTS.values()),
)
RAS_DEAD = _kind(
    rf"(?P<many>{RANK}) job process(?: is|es are) considered dead"
    r"|PEER_DEAD: Process \d+ on node (?P<host>[\w.:-]{1,80})",
    *("considered dead (", "PEER_DEAD"),
)
RAS = (RAS_START, RAS_ROW, RAS_COMM, RAS_OP, RAS_COUNT, RAS_RANK, RAS_MISSING)

OF_COLLECTIVES = (
    *(WORK, DUMPED, STATUS, STACK, GLOO_WAIT, PEER_LOST, FINGERPRINT, DESYNC_ABSENT, DESYNC_STEP, DESYNC_STATE),
    *(RAS_COMM, RAS_ERROR, RAS_DEAD),
)
"""Without one of these, a trace or a dump, the model does not look for a hang, a mismatch or an error of RAS."""

LITERALS = tuple(sorted({literal.lower() for line in ALL if line.repeats for literal in line.literals}.union(BANNERS)))
STRUCTURAL = tuple(sorted({literal.lower() for line in ALL if not line.repeats for literal in line.literals}))


def is_timeout(error: str) -> bool:
    return any(word in error.lower() for word in ("timed out", "timeout"))


def names_peers(error: str) -> bool:
    """Tells whether an exception's text shows that it came out of communication with other ranks."""
    return any(word in error.lower() for word in ("gloo", "nccl")) or bool(PEER_LOST.regex.search(error))


def number(found: re.Match[str], group: str) -> int | None:
    try:
        text = found[group]
    except IndexError:  # This kind of line has no such group.
        return None
    return None if text is None else int(text)


def rank_list(text: str) -> list[int]:
    return [int(word) for word in re.findall(rf"\b{RANK}", text)]

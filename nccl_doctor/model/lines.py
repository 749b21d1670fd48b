"""The lines from which the model of a job takes its facts. None of them decides a diagnosis."""

from __future__ import annotations

import re
from functools import cached_property


class Line:
    """A pattern, and the fixed texts by which it is found. One without any is only tried on lines already found."""

    def __init__(self, pattern: str, *literals: str, repeats: bool = False) -> None:
        self.pattern, self.literals = pattern, literals
        self.repeats = repeats
        """The reader may fold it: no two such lines of one process tell different facts."""

    @cached_property
    def regex(self) -> re.Pattern[str]:
        return re.compile(self.pattern, re.ASCII)


N = r"\d{1,12}"
RANK = r"\d{1,6}\b"
RANKS = r"[\d, ]{1,60000}"

# NCCL's start-up and shutdown.
INIT = Line(
    rf"comm (?P<comm>0x\w+) rank (?P<rank>{RANK}) nranks (?P<size>{RANK})(?: cudaDev (?P<device>{N}))?(?: nvmlDev \d+)?"
    r"(?: busId (?P<bus>[0-9a-f]{1,12}))?(?: commId (?P<id>0x\w+))?(?P<rest>.{0,120}?)- Init (?P<step>START|COMPLETE)",
    "- Init ",
)
SHAPE = Line(
    rf"rank (?P<rank>{N}) nRanks (?P<size>{N}) nNodes (?P<nodes>{N}) localRanks \d+ localRank (?P<local>{N})",
    " nNodes ",
)
CLOSED = Line(
    r"comm (?P<comm>0x\w+) rank .{0,100}- (?P<how>Destroy|Abort) COMPLETE", "Destroy COMPLETE", "Abort COMPLETE"
)
BOOTSTRAP = Line(
    r"Bootstrap ?: Using ?(?:\[0\])?(?P<name>[\w.@-]+):(?P<address>[\w.:%-]+)", "Bootstrap : Using", "Bootstrap: Using"
)
NETWORK = Line(r"Using network (?P<name>\w[\w -]{0,40})", "Using network ")
SOCKETS = Line(r"NET/Socket ?: Using(?P<list>.*)", "NET/Socket : Using")
ADAPTERS = Line(r"NET/IB ?: Using(?P<list>[^;]*)", "NET/IB : Using")
VERSION = Line(
    r"NCCL version:? (?P<nccl>[12]\.\d{1,2}\.\d{1,2})(?:\+cuda(?P<cuda>\d+\.\d+))?", "NCCL version", repeats=True
)
DRIVER = Line(rf"cudaDriverVersion (?P<version>{N})", "cudaDriverVersion")
TORCH_VERSION = Line(
    r"(?:PyTorch [vV]ersion|torch version)[:. ]+(?P<version>\d+\.\d+\.\d+)",
    "PyTorch version",
    "PyTorch Version",
    "torch version",
)
SETTING = Line(
    r"\b(?P<name>NCCL_\w{1,60}) set (?:by environment )?to (?P<value>\S*)",
    "set by environment to",
    "NCCL_IB_HCA set to",
    "NCCL_SOCKET_IFNAME set to",
)
# Channel 0 shows every kind of transport, and the other channels are most of a start-up log.
TRANSPORT = Line(
    r"\bvia (?P<name>P2P/\w+|SHM|direct shared memory|NET/\w+)", "Channel 00/0 :", "Channel 00 :", "Ring 00 :"
)
SAME_GPU = Line(
    rf"(?:rank|ranks) (?P<one>{RANK}) and (?:rank )?(?P<other>{RANK}) "
    r"(?:both on CUDA device|sharing GPU with bus) (?P<bus>[0-9a-fA-F]{1,12})\b",
    "both on CUDA device",
    "sharing GPU with bus",
)
TRACE = Line(
    rf"(?P<op>\w{{1,30}}): opCount (?P<seq>[0-9a-f]{{1,16}}) .{{0,200}}?count (?P<count>{N}) datatype (?P<type>\d+) "
    rf".{{0,60}}?comm (?P<comm>0x\w+)(?: \[nranks=(?P<size>{RANK})\])?",
)

# Launchers.
WORLD_SIZE = Line(
    rf"(?:dist_world_size=|All distributed processes registered. Starting with )(?P<size>{RANK})",
    "dist_world_size=",
    "processes registered",
)
FAILED = Line(
    rf"failed \(exitcode: (?P<code>-?{N})\) local_rank: (?P<local>{RANK}) \(pid: (?P<pid>{N})", "failed (exitcode:"
)
STOPPING = Line(
    rf"(?:Sending process|Terminating process|Killing subprocess|Unable to shutdown process) (?P<pid>{N})",
    *("Sending process", "Terminating process", "Killing subprocess", "Unable to shutdown process"),
)
ROOT_CAUSE = Line(r"Root Cause", "Root Cause (first", "Root Cause:")
SUMMARY_START = Line(r"ChildFailedError", "ChildFailedError")
SUMMARY_HOST = Line(r"^\W{0,20}host {1,8}: (?P<host>\S+)", "host      :", "host : ")
SUMMARY_RANK = Line(rf"rank {{0,8}}: (?P<rank>{RANK}) \(local_rank: (?P<local>{RANK})\)", "(local_rank:")
SUMMARY_CODE = Line(
    rf"exitcode {{0,8}}: (?P<code>-?{N}) \(pid: (?P<pid>{N})\)", "exitcode  :", "exitcode : ", "exitcode: "
)
RESTARTING = Line(
    r"will restart worker group|Restarting worker group", "will restart worker group", "Restarting worker group"
)
OTHER_EXITS = (
    Line(
        rf"process (?P<local>{RANK}) terminated with (?:signal (?P<signal>SIG\w+)|exit code (?P<code>-?{N}))",
        "terminated with signal",
        "terminated with exit code",
    ),
    Line(
        rf"process rank (?P<rank>{RANK}) with PID (?P<pid>{N}) on node (?P<host>\S+) exited on signal (?P<number>{N})",
        "exited on signal",
    ),
    Line(rf"rank (?P<rank>{RANK}) died from signal (?P<number>{N})", "died from signal"),
    Line(rf"Child process with PID (?P<pid>{N}) terminated with code (?P<code>-?{N})", "terminated with code"),
    Line(rf"exits with return code = (?P<code>-?{N})", "exits with return code"),
    Line(r"died with <Signals\.(?P<signal>SIG\w+)", "died with <Signals"),
    Line(rf"pid (?P<pid>{N}) died, exit code: (?P<code>-(?!15\b){N})", "died, exit code"),
)
TOLD_TO_STOP = Line(r"death signal|CANCELLED AT|closing signal", "death signal", "CANCELLED AT", "closing signal")
ASIDE = Line(
    r"(?P<thread>Exception in thread)|Exception ignored|--- Logging error ---|Error in atexit|waiting on exit barrier",
    *("Exception in thread", "Exception ignored", "--- Logging error ---", "Error in atexit", "on exit barrier"),
)
PYTHON_ENDED = Line(r"program exit|NOT been destroyed", "was not called before program exit", "has NOT been destroyed")
SUCCESS = Line(
    r"worker group successfully finished|Process \d+ exits successfully|Out of bounds values : 0 OK",
    *("worker group successfully finished", "exits successfully", "Out of bounds values"),
)

# torch's watchdog.
WORK = Line(
    rf"WorkNCCL\((?:SeqNum=(?P<seq>{N}), )?OpType=(?P<op>\w+)(?:, NumelIn=(?P<count>{N}),)?"
    rf"(?:.{{0,200}}?Timeout\(ms\)=(?P<timeout>{N}))?",
    "WorkNCCL(",
)
GROUP = Line(
    rf"\[(?:PG (?:ID )?(?P<id>{N}) ?(?:PG GUID (?P<guid>\w{{1,64}}))?"
    rf"(?:\((?P<name>[^)]{{0,80}})\))? )?Rank (?P<rank>{RANK})\]",
)
STATUS = Line(
    rf"(?:(?:work|sequence id): (?P<seq>{N}),? (?:PG status: )?)?"
    rf"[lL]ast enqueued (?:NCCL )?work: (?P<issued>-?{N}), last completed (?:NCCL )?work: (?P<done>-?{N})",
    "ast enqueued",
)
STACK = Line(r"Stack trace of the failed collective:", "Stack trace of the failed collective:")
GLOO_WAIT = Line(rf"Timed out waiting (?P<timeout>{N})ms for (?:send|recv)", "ms for recv", "ms for send")
PEER_LOST = Line(
    r"Connection closed by|remote process exited|communicator was aborted|Connection reset by peer",
    *("Connection closed by", "remote process exited", "communicator was aborted", "Connection reset by peer"),
    repeats=True,
)
FINGERPRINT = Line(
    rf"Rank (?P<rank>{RANK}) is running (?:inconsistent )?collective: "
    rf"CollectiveFingerPrint\((?:SequenceNumber=(?P<seq>{N}),? ?)?"
    r"OpType=(?P<op>[A-Z_]+)(?:, TensorShape\s?=\[(?P<shape>[\d, ]{0,200})\])?(?:, TensorDtypes=(?P<type>\w+))?",
    "CollectiveFingerPrint(",
)
DESYNC_ABSENT = Line(
    rf"\[(?P<ranks>{RANKS})\] finished collective #(?P<seq>{N}), but didn.t join", "] finished collective #"
)
DESYNC_STEP = Line(rf"#(?P<seq>{N}) (?:started|finished) ranks:", "started ranks:", "finished ranks:")
DESYNC_STATE = Line(
    rf"\[(?P<ranks>{RANKS})\] (?P<state>started|finished) (?P<op>[A-Z_]{{4,}})\b", "] started ", "] finished "
)

# RAS status, as text.
RAS_START = Line(r"Communicators\.\.\.", "Communicators...")
RAS_ROW = Line(rf"^ *0 +\d+ +\d+ +[\d-]+ +(?P<size>{RANK}) +(?P<total>{RANK}) +RUNNING", "RUNNING  ")
RAS_COMM = Line(rf"#(?P<group>{N})-\d+ \((?P<hash>\w+)\) (?P<state>[A-Z]+)", ") MISMATCH", ") INCOMPLETE")
RAS_OP = Line(r"ranks have different (?P<op>\w+) operation counts", " operation counts")
RAS_COUNT = Line(
    rf"(?:(?P<many>{RANK}) ranks have|Rank (?P<rank>{RANK}) has) "
    rf"(?:launched up to operation (?P<count>{N})|not launched)",
    *("launched up to operation", "not launched any operations"),
)
RAS_RANK = Line(
    rf"Rank (?P<rank>{RANK}) .{{0,60}}?-- GPU \d+.{{0,30}} managed by process (?P<pid>{N})", "managed by process"
)
RAS_MISSING = Line(rf"The missing ranks?: (?P<ranks>{RANKS})", "The missing rank")

ALL = tuple(line for line in (*globals().values(), *OTHER_EXITS) if isinstance(line, Line))
LITERALS = tuple(sorted({literal.lower() for line in ALL if line.repeats for literal in line.literals}))
STRUCTURAL = tuple(sorted({literal.lower() for line in ALL if not line.repeats for literal in line.literals}))


def number(found: re.Match[str], group: str) -> int | None:
    text = found[group] if group in found.re.groupindex else None
    return None if text is None else int(text)


def rank_list(text: str) -> list[int]:
    return [int(word) for word in re.findall(rf"\b{RANK}", text)]

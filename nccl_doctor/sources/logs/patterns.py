"""How exceptions, stacks and error lines look, whatever they are about."""

from functools import lru_cache

from nccl_doctor.facts.evidence import Frame
from nccl_doctor.facts.log import Level
from nccl_doctor.lazy import lazy

_MODULE = r"(?:(?:\w{1,60}|<locals>)\.){0,12}"
_ENDING = r"(?:Error|Exception|ExceptionGroup|KeyboardInterrupt|SystemExit)"
EXCEPTION = lazy(rf"({_MODULE}(?:[A-Z_]\w{{0,80}})?{_ENDING}(?:\([\w.]{{1,80}}\))?)(?::|$)")
"""A line that is an exception even without a traceback before it."""
TRACEBACK_END = lazy(
    rf"({_MODULE}_?[A-Z][a-z]+[A-Z]\w{{0,80}}"
    r"|(?:[a-z_]\w{0,60}\.){1,12}(?:[A-Z]\w{1,80}|timeout|(?:gai|h)?error))(?::|$)"
)
"""An exception with an unusual name, such as `StopIteration` or `socket.timeout`."""
METRIC = lazy(r"^\w+: -?\d+\.\d+(?:e-?\d+)?(?:$|[ ,])")
"""Such as `MeanSquaredError: 0.31`."""
_RAISED = r"((?:[a-z_]\w{0,40}\.){0,8}(?:[A-Z]\w{0,60})?(?:(?<=[a-zS])Error|Exception)): "
GLUED_EXCEPTION = lazy(rf"(?<=[)^~\]]){_RAISED}")
RUN_ON_EXCEPTION = lazy(rf"(?<=[ )^~\]:])(?<!except ){_RAISED}")
TRACEBACK_HEADER = lazy(
    r"(?:Original |traceback : |[+╭─ ]{0,400}(?:Exception Group )?|(?P<ipython>[\w.]{1,100}) +)"
    r"Traceback \(most recent call last\)"
)
FLAT_CODE = lazy(r"(?!what\(\):)(?:[a-z]{2,6} |[\w.*, \[\]'\"]{1,100} [-+*/]?= |[\w.]{1,200}[(\[]|[)\]])")
"""What may be source, where a paste has lost its indentation."""
TWO_EXCEPTIONS = lazy(r"([\w.]{1,100}Error)(?:(?:: )?\1)+(?:: )+")
NCCL_RESULT = lazy(r"nccl(?:[A-Z]\w{0,30}Error|Invalid(?:Usage|Argument)|InProgress): |(?:NCCL )?Last [eE]rror: ?")
CONTINUATION = lazy(
    r"CUDA kernel errors might be|For debugging consider passing|Compile with .TORCH_USE_CUDA_DSA|Search for .cuda"
    r"|Device-side assertions were|Exception raised from \S{1,200} at |It can be also caused by"
    r"|This may indicate a possible|Parameter indices which did not|Parameters which did not|Parameter at index \d"
    r"|In addition, you can set the env|If you already have done|making sure all .forward. function"
    r"|This error indicates that|Original exception:|GPU device may be out of range|But your machine only has"
)
"""Lines that torch adds to an error, recognisable even among the output of other processes."""
CHAIN = ("During handling of the above exception", "The above exception was the direct cause")
SPAWNED = lazy(r"-- Process (\d{1,5}) terminated with the following error")
SUMMARY_RANK = lazy(r"rank {1,12}: (\d{1,7}) \(local_rank: (\d{1,5})\)")
PYTHON_WARNING = lazy(r":\d{1,6}: \w{0,60}Warning: ")
PROGRESS_BAR = lazy(r"\d%\|[^|]{0,400}\| *[\d.]+\w?/[^\]]{0,400}(?:\]|$)$")
CPP_FRAME = lazy(r"frame #\d")
CODE = lazy(
    r"(?:raise [\w.]+(?:\(|$| from )|assert .*[,(=]|return [\w.]+\(|(?:[\w.]+ = )?[a-z_][\w.]*\((?!\):)|[~^]{3,}$)"
)
"""An indented line that is Python source, in a paste that starts after the line that names its file."""
DUMPED_THREAD = lazy(
    r"(Current thread|Thread) 0x[0-9a-f]+ .{0,80}\(most recent call first\)|Stack \(most recent call first\)"
)
RAY_REPEATS = lazy(r" ?\[repeated (\d{1,9})x across cluster\].*")

NATIVE_FRAME = lazy(r'File "(?:<unknown>|[^"]{1,400}\.(?:cc?|cpp|cu|h))", line ')
"""A crash handler's backtrace imitates Python's, and the names in it are evidence."""
_PYTHON_FRAME = lazy(r'File "([^"]{1,400})", line (\d{1,9})(?:,? in (\S{1,200}))?')
_TORCH_FRAME = lazy(r"#\d{1,4} (\S{1,200}) from (.{1,400}):(\d{1,9})$")
_RICH_FRAME = lazy(r"│ (\S{1,400}):(\d{1,9}) in(?: (\S{1,200}))? *│?$")
_IPYTHON_FRAME = lazy(
    r"(?:File (\S{1,400}):(\d{1,9})|(Cell In ?\[\d{1,6}\]), line (\d{1,9}))(?:, in ([\w.<>]{1,200}).*)?$"
    r"|(\S{1,400}\.py|<ipython-input-[\w-]{1,40}>) in ([\w.<>]{1,200})"
)
IPYTHON_SOURCE = lazy(r"(?:-{0,8}> {0,6})?\d{1,6}(?: |$)|\(\.\.\.\)")

_ERROR = lazy(
    r"^(?:ERROR|CRITICAL|FATAL)\b(?! rate)|^terminate called|^what\(\):|Segmentation fault|\(core dumped\)"
    # Not a metric (`error: 0.12`), and not prose (`I get this error: ...`).
    r"|(?<![a-z] )\b(?:[Ee]rror|ERROR): +(?![-+]?[\d.]+(?:e-?\d+)?%?(?:[\s,|]|$)|nan\b|tensor\()\S"
    r"|\b(?:CUDA|NCCL|[Cc]uda|HIP|[Ii]nternal) error: +\S|[a-z]Error: +[^\s\d]"
    r"|(?<![Nn]on-)\b(?:[Ff]atal|FATAL)(?::| [Ee]rror| ERROR| Python| exception| signal)"
)
_MAY_BE_ERROR = lazy(r"rror|ERROR|atal|FATAL|CRITICAL|terminate c|what\(|n fault|core dumped")
ERROR_WORDS = (
    "Error", "ERROR", "error:", "Exception", "KeyboardInterrupt", "SystemExit", "fatal", "Fatal", "FATAL", "CRITICAL",
    "NCCL WARN", "terminate called", "what():", "Segmentation fault", "(core dumped)", "ncclInvalid", "ncclInProgress",
    "Traceback (most", '", line ', "Cell In", "│", "Warning: ", "above exception", "(local_rank: ", "-- Process ",
    "Stack trace of the failed", "(most recent call first)", ".cpp:", "[E ", "[F ", ": E ", ": F ", "Check failed",
)  # fmt: skip
"""Case-sensitive. Every line that is an error or opens a message of several lines holds one, or else glog's `E`."""


def level(text: str) -> Level | None:
    """The level of a line that has no logger's prefix."""
    if "NCCL " in text:
        if "NCCL INFO" in text:
            return "info"
        if "NCCL WARN" in text:
            return "error"
        if "NCCL ATTN" in text:
            return "warning"
    if text.startswith(("WARNING", "Warning")) or ("Warning: " in text and PYTHON_WARNING.search(text)):
        return "warning"
    if text.startswith(("INFO", "DEBUG")):
        return "info"
    return "error" if _MAY_BE_ERROR.search(text) and _ERROR.search(text) else None


def exception(text: str) -> str | None:
    """The class of the exception that the line is, without a traceback to say so."""
    found = EXCEPTION.match(text) if "E" in text or "Interrupt" in text else None
    return found[1] if found and found[1] != "Error" and not METRIC.search(text) else None


@lru_cache(maxsize=4096)  # Ranks print the same stacks, and may share their frames.
def python_frame(text: str) -> Frame | None:
    found = _PYTHON_FRAME.match(text)
    return found and Frame(found[1], int(found[2]), found[3] or "")


@lru_cache(maxsize=1024)
def torch_frame(text: str) -> Frame | None:
    found = _TORCH_FRAME.match(text)
    return found and Frame(found[2], int(found[3]), found[1])


def rich_frame(text: str) -> Frame | None:
    found = _RICH_FRAME.match(text)
    return found and Frame(found[1], int(found[2]), found[3] or "")


def ipython_frame(text: str) -> Frame | None:
    found = _IPYTHON_FRAME.match(text)
    if not found:
        return None
    if found[6]:
        return Frame(found[6], None, found[7])
    return Frame(found[1] or found[3], int(found[2] or found[4]), found[5] or "")

"""How the last lines of a log read when the job reached its end, and when it stopped during its start-up."""

from nccl_doctor.lazy import lazy

_WORK = r"(?:training|fine.?tuning|pre.?training|evaluation|testing|inference|benchmark|experiment|run|job|task|script)"
_DONE = r"(?:completed?|finished|done|ended|succeeded)"

FINAL_WORDS = lazy(
    rf"\b{_WORK}s? (?:is |has |was |process |successfully )?{_DONE}\b"
    rf"|\b(?:finished|completed|done|end of) (?:with |the )?{_WORK}\b"
    rf"|\b(?:all done|{_DONE} successfully|successfully {_DONE})\b"
    r"|\b(?:total )?training (?:time|took):? +\d|\bapplication shutdown complete"
    r"|\btotal (?:run|running|elapsed|execution) ?time\b"
    r"|\*{5} (?:train|eval|test|predict) metrics \*{5}|\bavg bus bandwidth\b|\b(?:test|validate) metric\b"
    r"|\bexit (?:status|code) *[:=] *0\b|\bstate *: completed\b|训练(?:完成|结束)"
)
"""Searched in lower-cased lines. Scripts print such words after a crash too, so they count only if nothing failed."""
BARE_DONE = lazy(r"(?:^|\W )(?:done|finished)[.!]* *$")
"""Final only after steps."""
UNFINISHED = lazy(r"\b(?:(?:epoch|step|iter\w*|fold|stage)[ :#\[]*\d|not\b|load|data ?set|setup\b)")
"""Lines that tell of the end of only one part of the work."""

COUNTER = lazy(r"\b(?P<name>epoch|step|iteration|iter)s?\W{0,12}(?P<done>\d{1,9})(?: ?/ *(?P<total>\d{1,9}))?")
FRACTION = lazy(r"(?<![\d./])(?P<done>\d{1,9}) ?/ *(?P<total>\d{1,9})(?![\d./])")
FULL_BAR = lazy(r"(?:Training(?: Progress)?: |Steps: )?100%\|[^|]*\| *\d+/\d+ \[(?:\d+:\d\d|[1-5]\d):\d\d<")
"""A bar for the whole of the training: it names no epoch or chore, and took ten minutes or more."""
EVALUATION = lazy(r"valid|eval|test|predict|\bval\b")

START_UP = {
    "first-collective": lazy(
        r"NCCL INFO .*(?:Init COMPLETE|Connected all|Init timings)|INFO Launch mode "
        r"|All (?:distributed|DDP) processes registered|LOCAL_RANK: \d+ - CUDA_VISIBLE_DEVICES"
        r"|^#.*(?:\bsize +count +type\b|\(B\) +\(elements\)|out-of-place +in-place)"
    ),
    "nccl": lazy(
        r"NCCL INFO (?!.*(?:Destroy|Abort|opCount|[Cc]los|[Uu]nload|[Ff]inaliz))|[NR]CCL version:? \d"
        r"|Worker ready; awaiting tasks|distributed_init_method=\S+ backend=nccl|aiting for \d+ local"
        r"|[Cc]ustom allreduce is disabled|Rank \d+ is connected to \d+ peer"
        r"|is using nccl==|Found nccl from |GPU P2P access cache|Init torch distributed begin"
    ),
    "rendezvous": lazy(
        r"nitializing (?:distributed|ddp|deepspeed distributed): GLOBAL_RANK|Initializing TorchBackend in DeepSpeed"
        r"|\| distributed init \(rank \d|> initializing torch distributed|Added key: store_based_barrier_key"
        r"|init_distributed\] cdb=None"
    ),
    "extension": lazy(r"as PyTorch extensions root\.\.\."),
}
"""The last line of a log that stops in each stage of the start-up."""
NCCL_FAILED = lazy(r'NCCL WARN (?!Missing ")|NCCL INFO \S+ (?:\(\w+\) )?-> \d')
INTERRUPTION = lazy(
    r"^\W*(?:\^[CZ])*\W*$"
    r"|(?i:^\W*(?:[a-z']{1,12},? ){0,5}(?:hang(?:s|ing)?|hung|stuck|freezes|frozen)(?:,? [a-z']{1,12}){0,6}\W*$)"
)
"""What may stand after a job's last line: Ctrl-C, the end of a code block, or a remark such as `(hangs here)`."""
UNMOVED_BAR = lazy(r"(?<!\d)0%\|[^|]{0,400}\| *0/\d+ \[00:0\d<\?")

CHORE = lazy(
    r"(?:(?P<name>(?:Map|Filter|Running tokenizer|Tokenizing|Generating \w+ split|Downloading|Converting format|Packing"
    r"|Grouping texts|Preprocessing|Extracting)[^:|]{0,60}): +|^ *)\d\d?%\|[^|]{0,400}\|[^\[]{0,40}"
    r"\[(?:(?P<hours>\d+):)?(?P<minutes>\d\d):\d\d<"
)
"""An unfinished bar of work that frameworks leave to one rank, or one without a name."""

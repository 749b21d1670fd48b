"""How a job shows that it is at work: losses, step counters, throughput and progress bars."""

from typing import NamedTuple


class Sign(NamedTuple):
    hint: str
    """Lower-case text that every such line holds. Only lines with a hint are looked at."""
    pattern: str
    """Searched in the lower-cased line, without its prefixes. A bar names its count `done`, and its end `total`."""
    example: str


_COUNTER = r"(?<![a-z])(?:step|iter|iteration|epoch|batch|update)s?['\"]?[ :=#\[]{0,12}\d"
_LOSS = r"loss(?: train| value)?['\"]?"
_NUMBER = r"\d[\d,]{0,15}(?:\.\d{1,20})?"
_MEASURED = r"-?(?:[1-9]\d{0,9}\.\d{3}|0\.0{0,9}[1-9]\d\d)"  # A setting, such as `z_loss: 0.001`, has fewer digits.
_UNITS = r"(?:tokens?|toks?|samples?|images?|imgs?)"
_AMOUNT = r"[\d.]{1,15}[kmg]?"

SIGNS = (
    Sign("%|", rf"%\|[^|]{{0,400}}\| *(?P<done>{_AMOUNT})/(?P<total>{_AMOUNT})", " 39%|███▉  | 394/1000 [04:45<04:33]"),
    Sign("it [", r"\b(?P<done>\d{1,12})it \[\d\d:", "412it [00:41,  9.93it/s]"),
    Sign("━ ", r"━ +(?P<done>\d{1,12})/(?P<total>\d{1,12}) \d+:\d\d", "Epoch 0/9 ━━━━━ 5/12 0:00:26 • 0:00:01 9.3it/s"),
    Sign("loss", rf"{_COUNTER}.{{0,400}}{_LOSS}[ :=(]{{1,8}}(?:-?\d|nan\b|tensor\()", "step 7 | loss: 11.2 | lr 8e-07"),
    Sign("loss", rf"{_LOSS}(?::? {{1,2}}|[:=]){_MEASURED}", "{'loss': 2.0974, 'learning_rate': 2e-07, 'epoch': 0.0}"),
    Sign("loss", r"^\{'(?:\w{1,20}_)?loss': '?[\dn].{0,2000}'epoch': '?\d", "{'loss': 0.0, 'epoch': 0.31}"),
    Sign("elapsed time per", r"iteration +\d+/ *\d+ \|", " iteration 10/ 500 | elapsed time per iteration (ms): 85.5"),
    Sign("samplespersec", r"samplespersec=\d", "epoch=0/micro_step=10/global_step=10, RunningAvgSamplesPerSec=41.2"),
    Sign("eta: ", r"\[ *\d+/\d+\] +eta: \d", "Test:  [ 10/53]  eta: 0:03:08  acc1: 26.5625"),
    Sign("step:", r"^step:\d+ - \S+:-?\d", "step:12 - global_seqlen/min:5120 - actor/entropy:0.3"),
    Sign("throughput: ", r"generation throughput: (?!0\.0 )\d", "Avg generation throughput: 41.5 tokens/s"),
    Sign("throughput (", r"gen throughput \(token/s\): \d", "Decode batch. gen throughput (token/s): 88.10"),
    *(
        Sign(hint, rf"{_COUNTER}.{{0,400}}(?:{_NUMBER} ?{_UNITS}/s|{_UNITS}/s(?:ec)?(?:/gpu)?[ :=]{{1,8}}\d)", example)
        for hint, example in (("s/s", "step 30: 9,120 tokens/s"), ("/sec", "iter 4 | tok/sec: 723.98"))
    ),
    *(
        Sign(word, rf"^(?:rank \d+:? )?{word}:? \d+(?:/\d+)?(?: done| finished| completed?| ok)?\.?$", f"{word} 12")
        for word in ("step", "epoch")
    ),
)

LOOK_ALIKES = (
    r"^(?:wandb:|comet |\[neptune\]|│)"  # Trackers sum up the last metrics when a job ends, also after a crash.
    r"|(?:namespace|config|arguments)\(|\.{4} |^['\"][\w./]+['\"]: \S+$"  # Settings.
    r"|\b(?:resum|restor)(?:e|ed|ing)\b|\.(?:ckpt|pt|pth)\b"  # A checkpoint's name holds a step and a loss.
    r"|\b(?:failed|exception|stopping|aborting|exiting|diverged)\b"
    r"|^(?:raise|assert|return|if|for) |^[\w.]+\(.*\)$|^[\w., ]+ [-+*]?= .*[(*]"  # Source that a traceback quotes.
)
"""Lower-cased lines that may match a sign, and show no work."""

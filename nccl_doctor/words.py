"""Numbers, lists and untrusted text, as a reader should see them. Every layer words them with these functions."""

from collections.abc import Iterable, Sequence

MAX_LISTED = 8


def visible(text: str) -> str:
    """Spells out what a terminal or a browser would act on: escapes, controls and changes of direction."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() or char in "\n\t" else ascii(char)[1:-1] for char in text)


def encodable(text: str) -> str:
    """Replaces the surrogates that stand for bytes which are not UTF-8, and which no report could write."""
    return text.encode(errors="replace").decode()


def clip(text: str, most: int) -> str:
    """Shortens text by cutting out its middle: an error's last words often say the most."""
    if len(text) <= most:
        return text
    tail = (most - 5) // 3
    return f"{text[: most - 5 - tail]}[...]{text[len(text) - tail :]}"


def counted(number: int, one: str, several: str | None = None) -> str:
    """Writes a count, such as `1 GPU` or `2 GPUs`."""
    return f"{number:,} {one if number == 1 else several or one + 's'}"


def listed(items: Sequence[str], most: int = MAX_LISTED) -> str:
    """Writes a list, such as `a, b and c`, or `a, b and 7 more`."""
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def spans(numbers: Iterable[int], most: int = MAX_LISTED) -> str:
    """Writes numbers as ranges, such as `0, 1 and 3` or `0-676 and 678-1023`."""
    runs: list[list[int]] = []
    for number in sorted(set(numbers)):
        if runs and number == runs[-1][-1] + 1:
            runs[-1].append(number)
        else:
            runs.append([number])
    pieces = [piece for run in runs for piece in ([run] if len(run) > 3 else [[number] for number in run])]
    words = [f"{piece[0]}-{piece[-1]}" if len(piece) > 1 else str(piece[0]) for piece in pieces]
    if len(words) > most:
        words[most - 1 :] = [f"{sum(map(len, pieces[most - 1 :])):,} more"]
    return listed(words, most)


def rank_names(ranks: Sequence[int], most: int = MAX_LISTED) -> str:
    """Names ranks, such as `rank 2` or `ranks 0, 1 and 3`."""
    return f"{'rank' if len(ranks) == 1 else 'ranks'} {spans(ranks, most)}"


def byte_size(amount: float) -> str:
    """Writes a size, such as `64 MiB`."""
    for unit in ("bytes", "KiB", "MiB", "GiB"):
        if abs(amount) < 1024:
            return f"{round(amount, 1):g} {unit}"
        amount /= 1024
    return f"{round(amount, 1):g} TiB"


def duration(seconds: float) -> str:
    """Writes a duration, such as `45s`, `10m05s` or `2h30m`."""
    minutes, rest = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours}h{minutes:02}m"
    return f"{minutes}m{rest:02}s" if minutes else f"{rest}s"

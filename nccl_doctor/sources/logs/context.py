"""Fetches the lines around quoted ones, by a second pass over the inputs."""

from collections.abc import Callable, Collection, Iterable, Mapping

from nccl_doctor.facts.log import LogFile
from nccl_doctor.sources.logs.clean import clean
from nccl_doctor.sources.logs.named import Input
from nccl_doctor.sources.logs.read import read_with
from nccl_doctor.sources.logs.streams import Stream


def read_lines(inputs: Iterable[Input], wanted: Mapping[str, Collection[int]]) -> dict[str, dict[int, str]]:
    """Returns the text of the wanted line numbers of each log, which is named as evidence names it."""
    picker = _Picker(wanted)
    read_with(picker, inputs)
    return picker.found


class _Picker:
    def __init__(self, wanted: Mapping[str, Collection[int]]) -> None:
        self._wanted = wanted
        self.found: dict[str, dict[int, str]] = {}

    def read(self, name: str, stream: Stream, advance: Callable[[int], None]) -> LogFile:
        numbers, first = self._wanted.get(name, ()), 1
        for block in stream.blocks() if numbers else ():
            last = first + block.count(b"\n")
            if any(first <= number <= last for number in numbers):
                self.read_lines(name, enumerate(block.decode(errors="ignore").removesuffix("\n").split("\n"), first))
            first = last
        return LogFile(name)

    def read_lines(self, name: str, lines: Iterable[tuple[int, str]]) -> LogFile:
        numbers = self._wanted.get(name, ())
        # Of a line that was redrawn, a terminal would show the last state.
        picked = {number: clean(text).rstrip().rpartition("\r")[2] for number, text in lines if number in numbers}
        self.found.setdefault(name, {}).update(picked)
        return LogFile(name)

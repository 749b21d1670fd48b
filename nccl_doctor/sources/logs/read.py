"""Reads the inputs. Many files are read in batches, which child processes can share.

The batches depend on the inputs alone, so the result is the same on any number of cores.
"""

from collections.abc import Iterable, Sequence
from functools import partial

from nccl_doctor.facts.evidence import NotChecked
from nccl_doctor.facts.log import Reading
from nccl_doctor.sources.cores import ALONE, Workers
from nccl_doctor.sources.logs import limits, walk
from nccl_doctor.sources.logs.clock import carry_over_new_year
from nccl_doctor.sources.logs.named import Input, NamedStream
from nccl_doctor.sources.logs.progress import Progress
from nccl_doctor.sources.logs.search import Prefilter, shared_prefilter
from nccl_doctor.sources.logs.sort import Found, LogReader, Sorter
from nccl_doctor.sources.logs.text import TextReader

_SKIPPED = {
    "binary": "Checkpoints and other binary files are skipped.",
    "source": "Source code in a folder or an archive is not a log. Name a script to have it checked.",
    "empty": "There is nothing in them.",
}
Batch = list[NamedStream]


def read_inputs(
    inputs: Iterable[Input],
    literals: Iterable[str],
    structural: Iterable[str] = (),
    show_progress: bool = False,
    workers: Workers = ALONE,
) -> Reading:
    """Returns the messages that hold one of the lower-case `literals` or `structural` literals, and all errors.

    Repeats are folded. A message with a `structural` literal is folded only with its exact repeats, or past a cap.
    """
    found, prefilter = Found(), shared_prefilter(tuple(literals), tuple(structural))
    files = list(walk.Walker(found.not_checked).streams(inputs))
    total = None if any(file.size is None for file in files) else _size(files)
    with Progress("Reading", total, enabled=show_progress) as progress:
        _read_batches(found, _batches(files), prefilter, progress, workers.at_most(limits.LOG_WORKERS))
    return _reading(found)


def read_with(text: LogReader, inputs: Iterable[Input]) -> None:
    """Opens folders, archives and compressed files, and hands each log among them to `text`."""
    sorter = Sorter(text, Progress("Reading", enabled=False), limits.PACKED_DOCUMENTS_BYTES)
    for file in walk.Walker([]).streams(inputs):
        sorter.read_file(file)


def _size(files: Iterable[NamedStream]) -> int:
    return sum(file.size or 0 for file in files)


def _batches(files: Sequence[NamedStream]) -> list[Batch]:
    if not all(file.is_path and file.size is not None for file in files):  # A child could not open those.
        return [list(files)]
    enough = max(_size(files) // limits.BATCHES, limits.PART_BYTES // 4)
    batches: list[Batch] = []
    size = enough
    for file in files:
        if size >= enough:
            batches.append([])
            size = 0
        batches[-1].append(file)
        size += file.size or 0
    return batches


def _read_batches(
    found: Found, batches: list[Batch], prefilter: Prefilter, progress: Progress, workers: Workers
) -> None:
    read = partial(_read_batch, prefilter, len(batches))
    sizes = [_size(batch) for batch in batches]
    is_one_file = 3 * max(sizes, default=0) >= 2 * sum(sizes)  # Its parts are then shared instead.
    limit = limits.PACKED_DOCUMENTS_BYTES
    if workers.most < 2 or is_one_file:
        for batch in batches:
            found.add(read(batch, limit - found.packed_bytes, progress, workers))
        return
    from nccl_doctor.sources.workers import map_in_processes

    share, silent = limit // len(batches), Progress("Reading", enabled=False)
    tasks = ((batch, share, silent, ALONE) for batch in batches)
    parts = map_in_processes(read, tasks, workers.at_most(len(batches)), while_waiting=partial(progress.advance, 0))
    for batch, size, part in zip(batches, sizes, parts, strict=True):
        room = limit - found.packed_bytes
        # A batch that outgrew its share of the memory is read again, with all that the earlier ones left.
        is_whole = part.packed_bytes <= max(min(share, room), 0)
        found.add(part if is_whole else read(batch, room, silent, ALONE))
        progress.advance(size)


def _read_batch(
    prefilter: Prefilter, batches: int, batch: Batch, room: int, progress: Progress, workers: Workers
) -> Found:
    sorter = Sorter(TextReader(prefilter, workers, batches), progress, room)
    for file in batch:
        sorter.read_file(file)
    return sorter.found


def _reading(found: Found) -> Reading:
    scripts = list(found.scripts)
    in_folders = [path for path, is_explicit in found.scripts.items() if not is_explicit]
    if len(in_folders) > limits.FOLDER_SCRIPTS:
        found.skipped["source"] += in_folders
        scripts = [path for path, is_explicit in found.scripts.items() if is_explicit]
    if found.logs or found.documents:
        found.skipped["empty"].clear()  # torchrun leaves an empty stdout.log for most ranks.
    for kind, names in found.skipped.items():
        if len(names) == 1:
            found.not_checked.append(NotChecked(f"1 {kind} file, {names[0]}", _SKIPPED[kind]))
        elif names:
            found.not_checked.append(NotChecked(f"{len(names)} {kind} files, such as {names[0]}", _SKIPPED[kind]))
    carry_over_new_year(found.logs)
    not_checked = tuple(dict.fromkeys(found.not_checked))
    return Reading(tuple(found.logs), tuple(found.documents), tuple(scripts), not_checked)

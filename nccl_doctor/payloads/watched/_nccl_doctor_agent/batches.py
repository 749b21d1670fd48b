"""What the DataLoaders read: checksums of the first samples of each, and where a worker spends its time."""

from __future__ import annotations

import marshal
import os
import sys
from _thread import get_ident, start_new_thread
from time import sleep

from . import record
from .record import quietly, state
from .wrap import wrap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

MAX_LOADERS, MAX_BATCHES, MAX_ROWS, MAX_VALUES = 8, 64, 256, 64
WORKER_SECONDS, WORKER_SAMPLES = 0.07, 60
_NOTES = "_nccl_doctor_notes"
_loaders: dict[int, dict[str, Any]] = {}


def findings() -> dict[str, Any]:
    worker = quietly(_read_worker_samples)
    return {"loaders": list(_loaders.values()), "data_parallel": "data_parallel" in state, "worker": worker}


def clean_up() -> None:
    quietly(os.unlink, _worker_file(state["pid"]))


def _worker_file(pid: int) -> str:
    return os.path.join(record.FOLDER, f"{pid}.worker")


def _read_worker_samples() -> Any:
    with open(_worker_file(state["pid"]), "rb") as file:
        return marshal.load(file)


def watch_workers(module: Any) -> None:
    def fetcher_made(*_: Any) -> None:
        info = sys.modules["torch.utils.data"].get_worker_info()
        if info is not None and info.id == 0:
            start_new_thread(quietly, (_sample_worker, get_ident()))

    wrap(module._BaseDatasetFetcher, "__init__", before=fetcher_made)


def _sample_worker(thread: int) -> None:
    """Samples the first seconds of a worker. Its rank sees only that it waits for a queue."""
    signals = sys.modules["_signal"]
    signals.pthread_sigmask(signals.SIG_SETMASK, signals.valid_signals())
    stacks = []
    for number in range(1, WORKER_SAMPLES + 1):
        sleep(WORKER_SECONDS)
        stack = record.stack(record.frame_of(thread))
        if any(file.endswith("fetch.py") for file, *_ in stack):
            stacks.append(stack)
        if stacks and number % 10 == 0:
            with open(_worker_file(os.getppid()), "wb") as file:
                marshal.dump(stacks, file)


def watch_loaders(module: Any) -> None:
    iterator = module._BaseDataLoaderIter
    wrap(iterator, "__init__", after=_pass_begins)
    original = iterator.__next__

    def __next__(self: Any) -> Any:
        try:
            batch = original(self)
        except BaseException as error:
            self.__dict__.pop(_NOTES, None)  # A second pass repeats samples.
            if error.__traceback__ is not None:  # The job's traceback should not show us.
                error.__traceback__ = error.__traceback__.tb_next
            raise
        if _NOTES in self.__dict__:
            quietly(_note_batch, self, batch)
        return batch

    iterator.__next__ = __next__


def _data_parallel_hook(wrapper: str, method: str) -> Callable[[Any], None]:
    """Notes DDP or FSDP. Without them, ranks may each hold a part of a layer and rightly read the same samples."""

    def wrapping(*_: Any) -> None:
        state.update(data_parallel=True, training_thread=get_ident())

    return lambda module: wrap(getattr(module, wrapper, None), method, before=wrapping)


def _pass_begins(arguments: Any, error: BaseException | None) -> None:
    iterator, loader = arguments[:2]
    if error or "joined" not in state or id(loader) in _loaders or len(_loaders) >= MAX_LOADERS:
        return
    _loaders[id(loader)] = notes = {
        "stack": record.stack(),
        "workers": int(loader.num_workers),
        "rows": [],
        "batches": 0,
    }
    setattr(iterator, _NOTES, notes)
    # Frameworks shard by wrapping either sampler, so only torch's plain ones are known to cover the whole data set.
    batches = loader.batch_sampler
    sampler = batches.sampler if type(batches).__name__ == "BatchSampler" else batches
    notes["sampler"] = type(loader.sampler if sampler is None else sampler).__name__
    if notes["sampler"] in ("SequentialSampler", "RandomSampler"):
        notes["size"] = size = len(loader.dataset)
        notes["contents"] = _contents(loader.dataset, size)


def _note_batch(iterator: Any, batch: Any) -> None:
    notes = getattr(iterator, _NOTES)
    notes["batches"] += 1
    if notes["batches"] >= MAX_BATCHES:
        delattr(iterator, _NOTES)
    notes["trains"] = bool(sys.modules["torch"].is_grad_enabled())
    if room := MAX_ROWS - len(notes["rows"]):
        columns = [_rows(tensor[:room]) for tensor in _tensors(batch)[:4]]
        notes["rows"] += [_checksum(row) for row in zip(*columns)]


def _tensors(value: Any, depth: int = 0) -> list[Any]:
    """Lists a batch's tensors. To read one on a GPU would make the job wait for that GPU."""
    if isinstance(value, sys.modules["torch"].Tensor):
        return [value] if value.device.type == "cpu" and value.dim() and value.numel() else []
    parts = value if isinstance(value, (list, tuple)) else value.values() if hasattr(value, "keys") else ()
    return [tensor for part in list(parts)[:8] for tensor in _tensors(part, depth + 1)] if depth < 3 else []


def _rows(tensor: Any) -> list[Any]:
    """Takes a few values from all over each sample, since its start may be padding or a common prompt."""
    flat = tensor.detach().reshape(len(tensor), -1)
    return list(flat[:, :: flat.shape[1] // MAX_VALUES + 1].tolist())


def _contents(dataset: Any, size: int, depth: int = 0) -> int | None:
    """A checksum of what a data set holds, if its samples or their names are among that. It reads no sample."""
    settings, samples = [], []
    for name, value in vars(dataset).items():
        for item in value if name == "tensors" else [value]:
            if name == "_fingerprint":  # Hugging Face's own.
                samples.append(item)
            elif isinstance(item, (list, tuple)) and len(item) >= size:
                samples.append([entry for entry in item[:: len(item) // MAX_VALUES + 1] if _is_plain(entry)])
            elif type(item).__name__ in ("Tensor", "ndarray") and item.shape[:1] >= (size,):
                if str(getattr(item, "device", "cpu")) == "cpu":
                    spread = item[:: len(item) // 8 + 1, None]
                    samples.append([row.reshape(-1)[:MAX_VALUES].tolist() for row in spread])
            elif name == "dataset" and depth < 3:
                if (inner := _contents(item, size, depth + 1)) is None:
                    return None
                samples.append(inner)
            elif _is_plain(item) or isinstance(item, (range, os.PathLike)):  # Such as a rank, or the path of its shard.
                settings.append(item)
    return _checksum([settings, samples]) if any(samples) else None


def _is_plain(value: Any) -> bool:
    return isinstance(value, (str, int, float)) or (isinstance(value, tuple) and all(map(_is_plain, value[:8])))


def _checksum(values: Any) -> int:
    return int(__import__("zlib").crc32(ascii(values).encode()))


HOOKS = {
    "torch.utils.data.dataloader": watch_loaders,
    "torch.utils.data._utils.fetch": watch_workers,
    "torch.nn.parallel.distributed": _data_parallel_hook("DistributedDataParallel", "_ddp_init_helper"),
    "torch.distributed.fsdp._flat_param": _data_parallel_hook("FlatParamHandle", "shard"),
    "torch.distributed.fsdp._fully_shard._fsdp_state": _data_parallel_hook("FSDPState", "init"),
}

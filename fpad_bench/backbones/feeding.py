"""The one way that frames reach a network: decoded ahead of it, in worker processes."""

import gc
import multiprocessing
import os
import shutil
import sys
import threading
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import cloudpickle
import torch
from torch.utils.data import DataLoader, Dataset

from fpad_bench.backbones.devices import made_current
from fpad_bench.common.errors import UserError
from fpad_bench.common.progress import note

Item = TypeVar("Item")
Loaded = TypeVar("Loaded")

DECODERS_VARIABLE = "FPAD_BENCH_DECODERS"
_MOST_DECODERS = 16
_AHEAD = 2
_PIECE_BYTES, _MOST_PIECE_FRAMES = 40 << 20, 1024
# On a CPU the network is the slow part, so only a long job repays starting a process.
_LEAST_ITEMS_FOR_A_CPU_DECODER = 16
_SHARED_MEMORY = Path("/dev/shm")
_STARTING = threading.Lock()


def piece_frames(shape: tuple[int, int]) -> int:
    """How many frames to decode at once: enough to make the seek before them cheap."""
    return min(_PIECE_BYTES // (3 * shape[0] * shape[1]), _MOST_PIECE_FRAMES)


def feed(
    read: Callable[[Item], Loaded], items: Sequence[Item], device: torch.device
) -> Generator[Loaded, None, None]:
    """`map(read, items)`, in order, at most two items a worker ahead of the caller.

    Tensors come through shared memory, and are pinned if `device` is a GPU.
    """
    workers = decoder_count(device, len(items))
    with _STARTING, _start_method() as method, made_current(device), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "This DataLoader will create")
        loader = DataLoader(
            _Reads(read, items),
            batch_size=None,
            num_workers=workers,
            collate_fn=_unchanged,
            pin_memory=device.type == "cuda",
            multiprocessing_context=method if workers else None,
            prefetch_factor=_AHEAD if workers else None,
            # Otherwise the loader would draw from the generator that training uses.
            generator=torch.Generator(),
        )
        # A forked worker that collected our garbage would free CUDA's objects, and crash.
        gc.freeze()
        try:
            coming = iter(loader)
        finally:
            gc.unfreeze()
    try:
        for loaded in coming:
            if isinstance(loaded, UserError):
                raise loaded
            yield loaded
    finally:
        del coming  # Ends the workers now, even if a traceback keeps this frame.


def decoder_count(device: torch.device, items: int) -> int:
    """0 means that the calling process decodes."""
    asked = os.environ.get(DECODERS_VARIABLE, "").strip()
    if asked and not asked.isdecimal():
        raise UserError(f"{DECODERS_VARIABLE} must be a number of processes, not {asked!r}.")
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    if asked:
        count = int(asked)
    elif device.type == "cpu":
        count = min((cores + 2) // 4, items // _LEAST_ITEMS_FOR_A_CPU_DECODER, _MOST_DECODERS)
    else:
        count = min(cores - 1, _MOST_DECODERS)
    # A daemonic process, such as one of multiprocessing.Pool's, may start no others.
    count = 0 if items < 2 or multiprocessing.current_process().daemon else min(count, items)
    if count and _SHARED_MEMORY.is_dir():
        room = shutil.disk_usage(_SHARED_MEMORY).free // ((_AHEAD + 1) * _PIECE_BYTES)
        if room < count and device.type != "cpu":
            note(f"{_SHARED_MEMORY} has room for {room} of {count} decoders. Make it larger.")
        count = min(count, room)
    return count


class _Reads(Dataset[Any]):
    def __init__(self, read: Callable[[Any], Any], items: Sequence[Any]) -> None:
        self.read, self.items = read, items

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: int) -> Any:
        try:
            return self.read(self.items[index])
        except UserError as error:
            return error  # Raised here, it would come back wrapped in a traceback.

    def __reduce__(self) -> tuple[Any, ...]:
        """Closures and a script's own classes travel by value."""
        return _unpickled, (cloudpickle.dumps((self.read, self.items)),)


def _unpickled(content: bytes) -> _Reads:
    return _Reads(*cloudpickle.loads(content))


def _unchanged(loaded: Any) -> Any:
    return loaded


@contextmanager
def _start_method() -> Iterator[str]:
    """How to start workers, while the user's script is hidden from them.

    A spawned process runs the main script again, which would need a main guard.
    """
    chosen = multiprocessing.get_start_method(allow_none=True)
    # A pool such as loky sets a method of its own, which a fresh process would not know.
    known = multiprocessing.get_all_start_methods()
    method = chosen if chosen in known else known[0]
    main = sys.modules["__main__"]
    multiprocessing.set_start_method(method, force=True)
    if method != "fork":
        sys.modules["__main__"] = ModuleType("__main__")
    try:
        yield method
    finally:
        sys.modules["__main__"] = main
        multiprocessing.set_start_method(chosen, force=True)

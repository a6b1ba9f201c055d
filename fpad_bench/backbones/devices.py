"""Choosing a device, and computing on it repeatably and without waiting for it."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import torch
from torch import Tensor

from fpad_bench.common.errors import UserError


def pick_device(name: str, is_small: bool = False) -> torch.device:
    """`auto` keeps a small network on the CPU: a GPU would spend its time starting kernels."""
    if name == "auto":
        name = "cuda" if not is_small and torch.cuda.is_available() else "cpu"
    # cuBLAS repeats its sums only with this, and reads it when it starts.
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).splitlines()[0]
        raise UserError(f"The device {name!r} cannot be used: {reason}") from error


def fast_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 on a GPU that has it, which needs no loss scaling; float32 elsewhere."""
    has_it = device.type == "cuda" and torch.cuda.get_device_capability(device)[0] >= 8
    return torch.bfloat16 if has_it else torch.float32


def mixed_precision(device: torch.device) -> AbstractContextManager[object]:
    dtype = fast_dtype(device)
    return nullcontext() if dtype == torch.float32 else torch.autocast(device.type, dtype)


def made_current(device: torch.device) -> AbstractContextManager[object]:
    """Without this, pinning memory for cuda:1 would take memory on cuda:0."""
    return torch.cuda.device(device) if device.type == "cuda" else nullcontext()


@contextmanager
def repeatable(device: torch.device) -> Iterator[None]:
    """On a GPU, use only kernels that give the same bits each time, chosen without timing them.

    Torch warns of any operation that has no such kernel.
    """
    if device.type != "cuda":
        yield
        return
    cudnn: Any = torch.backends.cudnn
    memory: Any = torch.utils.deterministic
    flags = cudnn.benchmark, memory.fill_uninitialized_memory
    was_on = torch.are_deterministic_algorithms_enabled()
    warned_only = torch.is_deterministic_algorithms_warn_only_enabled()
    cudnn.benchmark = memory.fill_uninitialized_memory = False
    # This holds for cuDNN and torch.compile too.
    torch.use_deterministic_algorithms(True, warn_only=True)
    try:
        with made_current(device):
            yield
    finally:
        cudnn.benchmark, memory.fill_uninitialized_memory = flags
        torch.use_deterministic_algorithms(was_on, warn_only=warned_only)


@contextmanager
def seeded(seed: int, device: torch.device | None = None) -> Iterator[None]:
    """Seed the CPU and `device` for the block. `torch.manual_seed` would reseed all GPUs too."""
    gpus = [device] if device and device.type == "cuda" else []
    with torch.random.fork_rng(gpus):
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:
            with made_current(gpu):
                torch.cuda.manual_seed(seed)
        yield


class Download:
    """A tensor on its way to the CPU. Only `result` waits, and only for the work before it."""

    def __init__(self, tensor: Tensor) -> None:
        self._copy = tensor.detach().to("cpu", non_blocking=tensor.is_cuda)
        stream = torch.cuda.current_stream(tensor.device) if tensor.is_cuda else None
        self._arrival = None if stream is None else stream.record_event()

    def result(self) -> Tensor:
        if self._arrival is not None:
            self._arrival.synchronize()
        return self._copy

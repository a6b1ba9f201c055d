"""Choosing a device, and computing on it repeatably and without waiting for it."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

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
    cudnn, memory = torch.backends.cudnn, torch.utils.deterministic
    flags = cudnn.benchmark, cudnn.deterministic, memory.fill_uninitialized_memory  # type: ignore[attr-defined]
    was_on = torch.are_deterministic_algorithms_enabled()
    warned_only = torch.is_deterministic_algorithms_warn_only_enabled()
    cudnn.benchmark, cudnn.deterministic, memory.fill_uninitialized_memory = False, True, False  # type: ignore[attr-defined]
    torch.use_deterministic_algorithms(True, warn_only=True)
    try:
        with made_current(device):
            yield
    finally:
        cudnn.benchmark, cudnn.deterministic, memory.fill_uninitialized_memory = flags  # type: ignore[attr-defined]
        torch.use_deterministic_algorithms(was_on, warn_only=warned_only)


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

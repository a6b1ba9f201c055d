"""A stand-in for CUDA: tensors that compute on the CPU, but say "cuda:0" and obey CUDA's rules.

It finds mixed devices, `.numpy()` on the device, and waits for it. It says nothing of kernels.
"""

from collections import Counter
from contextlib import contextmanager, nullcontext
from types import SimpleNamespace

import pytest
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

CPU, GPU = torch.device("cpu"), torch.device("cuda", 0)
READS = {"item", "tolist", "nonzero", "unique", "__bool__", "__float__", "__int__", "__index__"}
TAKE_BOTH = {"copy_", "_has_compatible_shallow_copy_type", "__set__", "view_as", "expand_as"}


def is_on_gpu(tensor):
    return hasattr(tensor.untyped_storage(), "on_gpu")


def placed(result):
    for one in tree_leaves(result):
        if isinstance(one, Tensor):
            one.untyped_storage().on_gpu = True
    return result


class PretendGpu(TorchFunctionMode):
    """`waits` counts the calls that would wait until the device has nothing left to do."""

    def __init__(self):
        super().__init__()
        self.waits = Counter()

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name, kwargs = function.__name__, kwargs or {}
        tensors = [one for one in tree_leaves((args, kwargs)) if isinstance(one, Tensor)]
        on_gpu = any(map(is_on_gpu, tensors))
        if name == "_parse_to":
            return function(*args, **kwargs)
        if name in ("to", "cpu"):
            return self._moved(*args, *["cpu"][: name == "cpu"], **kwargs)
        if kwargs.get("device") is not None and torch.device(kwargs["device"]).type == "cuda":
            self.waits.update({name} & {"tensor", "as_tensor"})
            return placed(function(*args, **kwargs | {"device": CPU}))
        if not on_gpu:
            return function(*args, **kwargs)

        if name == "__get__" and function.__self__.__name__ in ("device", "is_cuda"):
            return GPU if function.__self__.__name__ == "device" else True
        if name in ("numpy", "__array__"):
            raise TypeError("can't convert cuda:0 device type tensor to numpy")
        on_cpu = [one for one in tensors if one.ndim and not is_on_gpu(one)]
        if name in ("__getitem__", "__setitem__") and is_on_gpu(args[0]):
            indices = [one for one in tree_leaves(args[1]) if isinstance(one, Tensor)]
            if on_cpu or any(one.dtype == torch.bool for one in indices):
                self.waits[name] += 1
        elif on_cpu and name not in TAKE_BOTH:
            raise RuntimeError(f"{name} got tensors on cuda:0 and on the CPU")
        if name in READS or name == "new_tensor":
            self.waits[name] += 1
        result = function(*args, **kwargs)
        return result if name == "copy_" else placed(result)

    def _moved(self, tensor, *args, **kwargs):
        if args and isinstance(args[0], Tensor):
            args = GPU if is_on_gpu(args[0]) else CPU, args[0].dtype
        device, dtype, non_blocking, _ = torch._C._nn._parse_to(*args, **kwargs)
        to_gpu = is_on_gpu(tensor) if device is None else device.type == "cuda"
        crosses = to_gpu != is_on_gpu(tensor)
        if crosses and not non_blocking:
            self.waits["upload" if to_gpu else "download"] += 1
        layout = kwargs.get("memory_format", torch.preserve_format)
        moved = tensor.to(dtype=dtype, copy=crosses, memory_format=layout)
        return placed(moved) if to_gpu else moved


@contextmanager
def pretend_gpu():
    event = SimpleNamespace(synchronize=lambda: None)
    stand_ins = {
        # Too old for bfloat16, which is slow on many CPUs.
        "get_device_capability": lambda device: (7, 0),
        "device": type("device", (nullcontext,), {}),
        "current_stream": lambda device: SimpleNamespace(record_event=lambda: event),
        "get_rng_state": lambda device: torch.zeros(1, dtype=torch.uint8),
        "set_rng_state": lambda state, device: None,
        "manual_seed": lambda seed: None,
    }
    with pytest.MonkeyPatch.context() as patch, PretendGpu() as gpu:
        for name, stand_in in stand_ins.items():
            patch.setattr(torch.cuda, name, stand_in)
        patch.setenv("FPAD_BENCH_DECODERS", "0")
        yield gpu

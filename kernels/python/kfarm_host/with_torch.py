"""PyTorch on the CPU and on Apple's GPUs, and what CUDA shares with those."""

import os
import sys
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import from_numpy

from .failure import Failure
from .framework import Buffer, Framework
from .tensors import Array, Tensor
from .timing import Call, Timer, WallTimer, Workload

INTEGERS = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}
# The user's code can replace the methods of torch.Tensor, but not these.
copy_into, view_as = torch.Tensor.copy_, torch.Tensor.view


class DeviceBuffer(Buffer):
    def __init__(self, tensor: Tensor, device: str) -> None:
        self.tensor = tensor
        self.host = from_numpy(tensor.region)
        self.region = torch.empty_like(self.host, device=device)
        self.data = self.region[tensor.data]
        self.pushed = torch.empty_like(self.data) if tensor.in_place else None
        # With a version counter of its own, the kernel cannot see when it is given new inputs.
        self.value = self.data.view(getattr(torch, tensor.dtype)).view(tensor.shape).data

    def push(self) -> None:
        copy_into(self.region, self.host)
        if self.pushed is not None:
            copy_into(self.pushed, self.data)

    def pull(self) -> None:
        copy_into(self.host, self.region)

    def restore(self) -> None:
        assert self.pushed is not None
        copy_into(self.data, self.pushed)

    def stores(self, at: int, stride: int, versions: Array) -> list[Call]:
        rows = self.data[at:].as_strided(versions.shape[1:], (stride, 1))
        return [partial(copy_into, rows, version) for version in from_numpy(versions).to(rows.device)]


class Torch(Framework):
    name = "PyTorch"
    types = (torch.Tensor, torch.nn.Parameter)

    def __init__(self) -> None:
        torch.set_grad_enabled(False)

    def version(self) -> str:
        triton = getattr(sys.modules.get("triton"), "__version__", None)
        return f"torch {torch.__version__}" + (f", triton {triton}" if triton else "")

    def has_type(self, dtype: str) -> bool:
        return hasattr(torch, dtype)

    def wrap(self, bits: Array, tensor: Tensor) -> Any:
        return from_numpy(bits).view(getattr(torch, tensor.dtype)).view(tensor.shape)

    def buffer(self, tensor: Tensor) -> Buffer:
        return super().buffer(tensor) if self.device == "cpu" else DeviceBuffer(tensor, self.device)

    def misplaced(self, value: Any) -> str:
        if str(value.device) != self.device:
            return f"is on the device {value.device}, not {self.device}"
        return "" if value.layout == torch.strided and not value.is_nested else "is not a dense tensor"

    def bits(self, value: Any, tensor: Tensor) -> Any:
        return view_as(view_as(value.detach().resolve_neg(), INTEGERS[tensor.itemsize]), tensor.bits.shape)

    def index(self, positions: Array) -> Any:
        return from_numpy(positions).to(self.device)

    def download(self, bits: Any, into: Array) -> None:
        copy_into(from_numpy(into), bits)

    def to_numpy(self, value: Any) -> Array:
        return value.numpy(force=True) if isinstance(value, torch.Tensor) else super().to_numpy(value)

    def strides(self, value: Any) -> Sequence[int]:
        return list(value.stride())

    def overlap(self, a: Any, b: Any) -> bool:
        x, y = a.untyped_storage(), b.untyped_storage()
        return bool(x.data_ptr() < y.data_ptr() + y.nbytes() and y.data_ptr() < x.data_ptr() + x.nbytes())

    def is_deferred(self, value: Any) -> bool:
        return bool(value.is_neg())

    def copy(self, value: Any) -> Any:
        return value.clone(memory_format=torch.contiguous_format)


class TorchOnMetal(Torch):
    device = "mps:0"

    def __init__(self) -> None:
        super().__init__()
        if not torch.backends.mps.is_available():
            raise Failure("no_tool", f"torch {torch.__version__} of {sys.executable} cannot reach Metal")
        self.synchronize = torch._C._mps_deviceSynchronize

    def has_type(self, dtype: str) -> bool:
        return super().has_type(dtype) and dtype != "float64" and not dtype.startswith("float8")

    def overlap(self, a: Any, b: Any) -> bool:
        # The address is that of a Metal object, not of its contents.
        return bool(a.untyped_storage().data_ptr() == b.untyped_storage().data_ptr())

    def capture(self, call: Call, folder: str) -> None:
        if not hasattr(torch.mps.profiler, "metal_capture"):
            raise Failure("unsupported", f"torch {torch.__version__} cannot start Metal's capture")
        # PyTorch puts a number before the name, so that cannot be a path.
        os.chdir(folder)
        with torch.mps.profiler.metal_capture("kernel"):
            call()

    def timer(self, work: Workload) -> Timer:
        return WallTimer(work, self.synchronize)

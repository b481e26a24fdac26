"""MLX, whose arrays stand for work that is done only when somebody asks for their values."""

import sys
from collections.abc import Sequence
from functools import partial
from typing import Any

import mlx.core as mx  # type: ignore[import-not-found, unused-ignore]  # Some builds have no stubs.
import numpy as np
from mlx.core import eval as evaluate
from mlx.core import synchronize
from numpy import copyto

from .failure import Failure
from .framework import Buffer, Framework, rows_of
from .tensors import Array, Tensor
from .timing import Call, Timer, WallTimer, Workload


def type_named(dtype: str) -> Any:
    return getattr(mx, "bool_" if dtype == "bool" else dtype, None)


def in_numpy(value: Any) -> Array:
    """The array's own memory. NumPy has no bfloat16."""
    return np.asarray(mx.view(value, mx.int16) if value.dtype == mx.bfloat16 else value)


def from_bits(bits: Array, tensor: Tensor) -> Any:
    return mx.view(mx.array(bits), type_named(tensor.dtype)).reshape(tensor.shape)


class ArrayBuffer(Buffer):
    """MLX allocates for itself, so there are no fences."""

    def __init__(self, tensor: Tensor) -> None:
        self.tensor = tensor
        self.value = mx.zeros(tensor.shape, type_named(tensor.dtype))

    def push(self) -> None:
        self.value[()] = from_bits(self.tensor.bits, self.tensor)
        evaluate(self.value)

    restore = push

    def stores(self, at: int, stride: int, versions: Array) -> list[Call]:
        def rows() -> Array:
            return rows_of(in_numpy(self.value).reshape(-1).view(np.uint8), at, stride, versions)

        def store(version: Array) -> None:
            copyto(rows(), version)

        # Undoing an update in place gives the array other memory.
        into = store if self.tensor.in_place else partial(copyto, rows())
        return [partial(into, version) for version in versions]

    def pull(self) -> None:
        value, tensor = self.value, self.tensor
        if tuple(value.shape) != tensor.shape or value.dtype != type_named(tensor.dtype):
            raise Failure("incorrect", f"it changed the shape or the type of {tensor.name}")
        copyto(tensor.bits, in_numpy(value).view(tensor.bits.dtype))


class MLX(Framework):
    name = "MLX"
    types = (mx.array,)

    def __init__(self, on_metal: bool) -> None:
        if on_metal and not mx.metal.is_available():
            raise Failure("no_tool", f"{self.version()} of {sys.executable} cannot reach Metal")
        self.device = "gpu" if on_metal else "cpu"
        mx.set_default_device(mx.Device(mx.DeviceType.gpu if on_metal else mx.DeviceType.cpu))

    def version(self) -> str:
        return f"mlx {getattr(mx, '__version__', '')}"

    def has_type(self, dtype: str) -> bool:
        return type_named(dtype) is not None and (dtype != "float64" or self.device == "cpu")

    def wrap(self, bits: Array, tensor: Tensor) -> Any:
        return from_bits(bits, tensor)

    def buffer(self, tensor: Tensor) -> Buffer:
        return ArrayBuffer(tensor)

    def bits(self, value: Any, tensor: Tensor) -> Any:
        return super().bits(in_numpy(value), tensor)

    def strides(self, value: Any) -> Sequence[int]:
        return super().strides(in_numpy(value))

    def overlap(self, a: Any, b: Any) -> bool:
        return super().overlap(in_numpy(a), in_numpy(b))

    def copy(self, value: Any) -> Any:
        # MLX's own copies share their memory.
        dense = mx.contiguous(value)
        return mx.maximum(dense, dense)

    def evaluating(self, call: Call, written: Sequence[Buffer]) -> Call:
        arrays = [buffer.value for buffer in written]

        def evaluated() -> object:
            returned = call()
            evaluate(returned, arrays)
            return returned

        return evaluated

    def capture(self, call: Call, folder: str) -> None:
        mx.metal.start_capture(f"{folder}/kernel.gputrace")
        call()
        synchronize()
        mx.metal.stop_capture()

    def timer(self, work: Workload) -> Timer:
        return WallTimer(work, synchronize)

    def seed(self, seed: int) -> None:
        super().seed(seed)
        mx.random.seed(seed % 2**63)

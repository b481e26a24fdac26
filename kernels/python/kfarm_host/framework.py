"""What the host needs of a framework, and NumPy as the plainest one."""

import contextlib
import mmap
import platform
import random
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy import copyto

from .failure import Failure
from .tensors import Array, Tensor
from .timing import Call, Timer, WallTimer, Workload


class Buffer:
    """A kernel's own copy of a tensor, fences included. What it writes after a pull reaches nobody."""

    def __init__(self, tensor: Tensor, wrap: Callable[[Array, Tensor], Any]) -> None:
        memory = mmap.mmap(-1, tensor.region.size, mmap.MAP_PRIVATE)
        with contextlib.suppress(AttributeError, OSError):
            memory.madvise(mmap.MADV_HUGEPAGE)
        self.tensor = tensor
        self.region: Any = np.frombuffer(memory, np.uint8)
        self.value = wrap(tensor.bits_in(self.region), tensor)

    def push(self) -> None:
        copyto(self.region, self.tensor.region)

    def pull(self) -> None:
        copyto(self.tensor.region, self.region)

    def restore(self) -> None:
        copyto(self.region[self.tensor.data], self.tensor.region[self.tensor.data])

    def stores(self, at: int, stride: int, versions: Array) -> list[Call]:
        """Returns what stores each version. Its rows are bytes, which go stride apart."""
        rows = rows_of(self.region[self.tensor.data], at, stride, versions)
        return [partial(copyto, rows, version) for version in versions]


def rows_of(data: Array, at: int, stride: int, versions: Array) -> Array:
    return np.ndarray(versions.shape[1:], np.uint8, data.data, at, (stride, 1))


class Framework:
    name = "NumPy"
    # A subclass of these could put off its work until it is read.
    types: tuple[type, ...] = (np.ndarray, *set(np.sctypeDict.values()))
    device = "cpu"

    def version(self) -> str:
        return f"numpy {np.__version__}"

    def toolchain(self) -> str:
        return f"{self.version()}, Python {platform.python_version()}"

    def require_type(self, tensor: Tensor) -> None:
        if not self.has_type(tensor.dtype):
            where = "" if self.device == "cpu" else f" on {self.device}"
            raise Failure("unsupported", f"{self.name} has no {tensor.dtype}{where}, which {tensor.name} needs")

    def has_type(self, dtype: str) -> bool:
        return dtype not in ("bfloat16", "float8_e4m3fn", "float8_e5m2")

    def wrap(self, bits: Array, tensor: Tensor) -> Any:
        """Gives host memory the framework's type."""
        return bits.view(tensor.dtype).reshape(tensor.shape)

    def buffer(self, tensor: Tensor) -> Buffer:
        return Buffer(tensor, self.wrap)

    def dtype_of(self, value: Any) -> str:
        return str(value.dtype).rpartition(".")[2]

    def misplaced(self, value: Any) -> str:
        """Says why a value of the right type is not an array on the device, if it is not."""
        return ""

    def bits(self, value: Any, tensor: Tensor) -> Any:
        """Views a value as Tensor.bits does."""
        return np.asarray(value).view(tensor.bits.dtype).reshape(tensor.bits.shape)

    def index(self, positions: Array) -> Any:
        return positions

    def download(self, bits: Any, into: Array) -> None:
        copyto(into, bits)

    def to_numpy(self, value: Any) -> Array:
        """For what a reference or a generator returns."""
        return np.asarray(value)

    def strides(self, value: Any) -> Sequence[int]:
        return [stride // value.itemsize for stride in value.strides]

    def overlap(self, a: Any, b: Any) -> bool:
        return np.may_share_memory(a, b)

    def is_deferred(self, value: Any) -> bool:
        """Whether reading a value would do arithmetic that it has put off."""
        return False

    def copy(self, value: Any) -> Any:
        return np.array(value, order="C")

    def evaluating(self, call: Call, written: Sequence[Buffer]) -> Call:
        """Makes a call start all the work that it stands for."""
        return call

    def timer(self, work: Workload) -> Timer:
        return WallTimer(work)

    def capture(self, call: Call, folder: str) -> None:
        raise Failure("unsupported", f"{self.name} has no profiler on {self.device}")

    def seed(self, seed: int) -> None:
        random.seed(seed)
        np.random.seed([seed & 0xFFFFFFFF, seed >> 32 & 0xFFFFFFFF])

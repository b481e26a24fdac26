"""The runner's tensors, which are files that both processes map."""

import math
import mmap
import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# The name of each of the farm's types in the frameworks, and its size. Quantized blocks come as u8.
TYPES = {
    "f64": ("float64", 8),
    "f32": ("float32", 4),
    "f16": ("float16", 2),
    "bf16": ("bfloat16", 2),
    "f8e4m3": ("float8_e4m3fn", 1),
    "f8e5m2": ("float8_e5m2", 1),
    "bool": ("bool", 1),
    **{f"i{8 * size}": (f"int{8 * size}", size) for size in (1, 2, 4, 8)},
    **{f"u{8 * size}": (f"uint{8 * size}", size) for size in (1, 2, 4, 8)},
}


class Tensor:
    def __init__(self, description: dict[str, Any], fd: int) -> None:
        self.name: str = description["name"]
        self.dtype, self.itemsize = TYPES[description["dtype"]]
        self.shape = tuple[int, ...](description["shape"])
        self.is_input: bool = description["input"]
        self.in_place: bool = description["in_place"]
        self.optional: bool = description["optional"]
        self.data = slice(description["offset"], description["offset"] + self.itemsize * math.prod(self.shape))
        # The region is the data with the guard bytes around it.
        self.region: Array = np.frombuffer(mmap.mmap(fd, description["region"]), np.uint8)
        os.close(fd)
        self.bits = self.bits_in(self.region)

    def bits_in(self, region: Array) -> Array:
        """The elements as integers of their size, with at least one axis. Every framework can copy and index those."""
        return region[self.data].view(f"i{self.itemsize}").reshape(self.shape or (1,))

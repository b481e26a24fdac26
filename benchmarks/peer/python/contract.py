"""What a module of peers works with.

Every peer_*.py beside this file is loaded. Each has PEERS, a table from
(back end, operation) to a function that gives PyTorch's ways of doing a job.
All are timed, and the fastest is the peer.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

DTYPES = {"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16}


@dataclass(frozen=True)
class Job:
    """A job of a suite, with the defaults of its parameters filled in."""

    params: dict[str, Any]
    dtype: str
    # "wall" asks for a synchronous call in each iteration.
    timer: str
    # Asks for the device's cache to be flushed, untimed, before each iteration.
    cold: bool


@dataclass(frozen=True)
class Elapsed:
    """The seconds of all iterations. A device time of 0 means not measured."""

    wall: float
    device: float = 0.0


# Does a job the given number of times, and waits for the end.
Run = Callable[[int], Elapsed]
Peers = dict[tuple[str, str], Callable[[Job], dict[str, Run]]]


def by_wall_clock(call: Callable[[], object]) -> Run:
    """Time a call that has finished its work when it returns."""

    def run(iterations: int) -> Elapsed:
        start = time.perf_counter()
        for _ in range(iterations):
            call()
        return Elapsed(time.perf_counter() - start)

    return run

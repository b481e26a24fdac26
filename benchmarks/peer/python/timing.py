"""Time a call on a CUDA device as the farm's own back end does: graphs between two events."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import torch

GRAPH_ITERATIONS = (64, 8, 1)
FLUSH_FACTOR = 5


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


@cache
def stream() -> torch.cuda.Stream:
    """The one stream for all work. Autograd runs a backward pass in its forward pass's stream."""
    return torch.cuda.Stream()  # type: ignore[no-untyped-call]


def capture(call: Callable[[], object], iterations: int) -> torch.cuda.CUDAGraph:
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream()):
        for _ in range(iterations):
            call()
    return graph


class GraphTimer:
    """Does a call that queues its work a given number of times, and waits for the end.

    Graphs keep Python out of device times. A wall time includes Python's calls to replay and to wait.
    """

    def __init__(self, job: Job, call: Callable[[], object]) -> None:
        self.job = job
        # A graph holds addresses only, so the call is kept for the sake of its tensors.
        self.call = call
        torch.cuda.set_stream(stream())
        call()
        torch.cuda.synchronize()
        self.graphs = {n: capture(call, n) for n in ((1,) if job.cold else GRAPH_ITERATIONS)}
        cache_bytes = torch.cuda.get_device_properties().L2_cache_size
        self.flushed = torch.empty(FLUSH_FACTOR * cache_bytes if job.cold else 0, dtype=torch.uint8, device="cuda")

    def on_device(self, iterations: int) -> float:
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))  # type: ignore[no-untyped-call]
        if self.job.cold:
            self.flushed.zero_()
        start.record()
        for size, graph in self.graphs.items():
            for _ in range(iterations // size):
                graph.replay()
            iterations %= size
        end.record()
        end.synchronize()
        return float(start.elapsed_time(end)) / 1e3

    def one_call(self) -> float:
        if self.job.cold:
            self.flushed.zero_()
            stream().synchronize()
        start = time.perf_counter()
        self.graphs[1].replay()
        stream().synchronize()
        return time.perf_counter() - start

    def __call__(self, iterations: int) -> Elapsed:
        if self.job.timer == "wall":
            return Elapsed(sum(self.one_call() for _ in range(iterations)))
        seconds = sum(self.on_device(1) for _ in range(iterations)) if self.job.cold else self.on_device(iterations)
        return Elapsed(seconds, seconds)

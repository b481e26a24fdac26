"""Times CUDA work between events in the current stream.

A GPU that waited for Python between launches would time Python. So the GPU first spins while the calls are queued,
for at most HEAD_START a call. That is about what the flush in Triton's do_bench hides. Host work beyond it shows.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import repeat
from random import SystemRandom
from time import perf_counter
from typing import Any

import torch
from torch.cuda import CUDAGraph, Event, current_stream

from .failure import Failure
from .timing import Call, Keep, Timer, Workload, call_repeatedly
from .with_torch import copy_into

# A spin is counted in cycles, so it lasts a little longer on a slower GPU.
HEAD_START, CYCLES_PER_SECOND = 100e-6, 2e9
# In a checked run the host also queues work of its own.
CHECKING = 400e-6
# In a stirred batch it also queues the stores before each call.
STORING = 200e-6
# The driver's queue has room for the launches of this many calls.
SPAN = 32
FLUSH_BYTES = 256 << 20
WITHHELD_BYTES = 1 << 20

record, elapsed_milliseconds, replay = Event.record, Event.elapsed_time, CUDAGraph.replay
zero = torch.Tensor.zero_


def flusher() -> Call:
    """The flush of do_bench."""
    junk = torch.empty(FLUSH_BYTES // 4, dtype=torch.int32, device="cuda")
    return lambda: zero(junk)


class EventTimer(Timer):
    def __init__(self, work: Workload, synchronize: Call, sleep: Callable[[int], None], flush: Sequence[Call]) -> None:
        self.work, self.synchronize, self.sleep = work, synchronize, sleep
        self.prepare = [*work.restores, *flush]
        self.stream = current_stream()
        self.events: list[Event] = []
        self.host_time = HEAD_START
        # Compilers record and tune during their first few calls.
        for _ in range(3):
            for step in [*self.prepare, work.call]:
                step()
        self.graphs = [self.capture(1 << i) for i in range(7)] if work.only_launches and not self.prepare else []
        self.method = "graph" if self.graphs else "stream"

    def capture(self, calls: int) -> CUDAGraph:
        graph = CUDAGraph()
        with torch.cuda.graph(graph):
            for _ in range(calls):
                self.work.call()
        return graph

    def mark(self, i: int) -> None:
        if i == len(self.events):
            self.events.append(Event(enable_timing=True))  # type: ignore[no-untyped-call]
        record(self.events[i], self.stream)

    def between(self, i: int, j: int) -> float:
        return float(elapsed_milliseconds(self.events[i], self.events[j])) / 1e3

    def spin(self, seconds: float) -> None:
        self.sleep(int(seconds * CYCLES_PER_SECOND))

    def run(self, iterations: int, keep: Keep, checked: bool, stores: Sequence[Call]) -> dict[str, float]:
        entered = perf_counter()
        withheld = self.withhold() if checked else []
        # Another process may have the GPU for a while yet.
        self.mark(0)
        self.synchronize()
        began = perf_counter()
        span = 1 if self.prepare else iterations if self.graphs and not stores else SPAN
        marks = 1
        self.mark(0)
        for done in range(0, iterations, span):
            calls = min(span, iterations - done)
            lead = HEAD_START + (0 if self.graphs else calls - 1) * min(HEAD_START, 2 * self.host_time)
            if stores:
                lead += calls * STORING
            if done == 0:
                self.spin(lead + CHECKING * checked)
                for part, values in withheld:
                    copy_into(part, values)
            elif stores or not self.work.cold:
                self.spin(lead)
            for step in self.prepare:
                step()
            self.mark(marks)
            if done + calls < iterations:
                self.queue(calls, stores[done : done + calls])
            else:
                keep(self.queue(calls, stores[done:]))
            self.mark(marks + 1)
            marks += 2
        if current_stream() != self.stream:
            raise Failure("incorrect", "it left another CUDA stream current")
        self.synchronize()
        took = perf_counter() - began
        device = sum(self.between(i, i + 1) for i in range(1, marks, 2))
        untimed = max(0.0, self.between(0, marks - 1) - device)
        return {"device": device, "wall": max(device, took - untimed), "untimed": untimed + began - entered}

    def queue(self, calls: int, stores: Sequence[Call]) -> object:
        if stores:
            return call_repeatedly(partial(replay, self.graphs[0]) if self.graphs else self.work.call, calls, stores)
        if self.graphs:
            for i, graph in reversed(list(enumerate(self.graphs))):
                for _ in repeat(None, calls >> i):
                    replay(graph)
                calls %= 1 << i
            return None
        began = perf_counter()
        returned = call_repeatedly(self.work.call, calls, ())
        self.host_time = (perf_counter() - began) / calls
        return returned

    def withhold(self) -> list[tuple[Any, Any]]:
        """Zeroes a part of each input until the spin ends. Another stream that starts before the clock reads that."""
        withheld = []
        for data in self.work.inputs:
            start = 8 * SystemRandom().randint(0, max(0, len(data) - WITHHELD_BYTES) // 8)
            part = data[start : start + WITHHELD_BYTES]
            withheld.append((part, part.clone()))
            zero(part)
        return withheld

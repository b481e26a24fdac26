"""Times calls by the wall clock. The clock is bound here, before the user's code can replace it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import repeat
from time import perf_counter
from typing import Any

Call = Callable[[], object]
Keep = Callable[[object], None]


@dataclass(frozen=True)
class Workload:
    call: Call
    # These undo a call's updates in place.
    restores: Sequence[Call]
    # The bytes of each input, in the kernel's memory.
    inputs: Sequence[Any]
    cold: bool
    # Each call is waited for.
    synchronous: bool
    # The call runs none of the user's code on the host.
    only_launches: bool


def call_repeatedly(call: Call, times: int, stores: Sequence[Call]) -> object:
    """Returns what the last call does."""
    if not stores:
        for _ in repeat(None, times - 1):
            call()
        return call()
    # The last call is the one that is checked, so it must come no later than the others do.
    for store in stores:
        returned = None
        store()
        returned = call()
    return returned


class Timer:
    method = ""

    def run(self, iterations: int, keep: Keep, checked: bool, stores: Sequence[Call]) -> dict[str, float]:
        """Gives keep what the last call returns, before the clock stops. The outputs of a checked run will be read.

        A stirred batch has stores: one to make before each call.
        """
        raise NotImplementedError


class WallTimer(Timer):
    def __init__(self, work: Workload, synchronize: Call | None = None, flush: Sequence[Call] = ()) -> None:
        self.call, self.prepare = work.call, [*work.restores, *flush]
        self.synchronize = synchronize or (lambda: None)
        self.one_by_one = bool(self.prepare) or work.synchronous and synchronize is not None

    def run(self, iterations: int, keep: Keep, checked: bool, stores: Sequence[Call]) -> dict[str, float]:
        call, synchronize = self.call, self.synchronize
        synchronize()
        began = perf_counter()
        if not self.one_by_one:
            keep(call_repeatedly(call, iterations, stores))
            synchronize()
            return {"wall": perf_counter() - began}
        wall = 0.0
        for left in range(iterations, 0, -1):
            for step in self.prepare:
                step()
            if stores:
                stores[-left]()
            synchronize()
            start = perf_counter()
            if left > 1:
                call()
            else:
                keep(call())
            synchronize()
            wall += perf_counter() - start
        return {"wall": wall, "untimed": max(0.0, perf_counter() - began - wall)}

"""A kernel that comes with the farm. It is trusted, as a built-in one is, to prepare off the clock."""

from typing import cast

from .kernel import Kernel
from .timing import Call


class ShippedKernel(Kernel):
    """Its entry is called whenever the inputs change, and returns the call to time."""

    timed: Call

    def prepare(self) -> Call:
        self.set_up = super().prepare()
        return lambda: self.timed()

    def push(self) -> None:
        super().push()
        self.timed = cast(Call, self.set_up())

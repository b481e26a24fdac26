"""A kernel: the one program that is timed, and not trusted."""

import gc
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import triton_facts
from .answers import name_answers, require_shape, wrong
from .calls import in_order
from .failure import Failure
from .framework import Buffer, Framework
from .program import Program
from .protocol import Job, Reply
from .tensors import Array, Tensor
from .timing import Call, Workload

# This many elements of each output are read before the clock stops. Work that ends later changes them.
PROBES = 256


class Kernel(Program):
    def __init__(self, job: Job, framework: Framework) -> None:
        super().__init__(job, framework)
        self.buffers: dict[str, Buffer] = {}
        self.random = np.random.default_rng()
        self.returned: object = None
        self.positions: dict[str, tuple[Array, ...]] = {}
        self.indices: dict[str, tuple[Any, ...]] = {}
        self.probes: dict[str, Any] = {}

    def value_of(self, name: str) -> Any:
        if name not in self.buffers:
            self.buffers[name] = self.framework.buffer(self.tensors[name])
        return self.buffers[name].value

    def prepare(self) -> Call:
        return self.bind(self.load(), self.job["defines"])

    def build(self) -> Reply:
        """Calls the kernel too, so that compiling on first use counts as building."""
        call = self.prepare()
        self.push()
        written = [buffer for buffer in self.buffers.values() if buffer.tensor.in_place or not buffer.tensor.is_input]
        written += [self.buffers[t.name] for t in self.outputs if t.name in self.buffers]
        first = name_answers(self.framework.evaluating(call, written)(), self.outputs, self.buffers)
        left_out = [t.name for t in self.outputs if t.name not in first and t.name not in self.buffers]
        self.outputs = [t for t in self.outputs if t.name not in left_out]
        first = self.answers(first)
        self.views = {name for name, value in first.items() if self.is_view(name, value)}
        self.probe(first)
        del first
        inputs = [buffer for buffer in self.buffers.values() if buffer.tensor.is_input]
        work = Workload(
            call=self.framework.evaluating(self.copying(call) if self.views else call, written),
            restores=[buffer.restore for buffer in inputs if buffer.tensor.in_place],
            inputs=[buffer.region[buffer.tensor.data] for buffer in inputs if hasattr(buffer, "region")],
            cold=self.job["cold"],
            synchronous=self.job["synchronous"],
            only_launches=self.only_launches and not self.views,
        )
        self.work, self.timer = work, self.framework.timer(work)
        facts = triton_facts.describe(triton_facts.launches_of(work.call), work.only_launches)
        # Otherwise a collection during a sample would walk all that the framework has imported.
        gc.freeze()
        notes = {"copied": ", ".join(sorted(self.views)) + ", returned as a view"} if self.views else None
        details = {"toolchain": self.framework.toolchain(), "path": self.timer.method, "notes": notes}
        return {"left_out": left_out, "details": details | facts}

    def capture(self, folder: str) -> None:
        """Makes one call, and nothing else, under the device's profiler."""
        for restore in self.work.restores:
            restore()
        os.makedirs(folder, exist_ok=True)
        self.framework.capture(self.work.call, folder)

    def answers(self, returned: object) -> dict[str, Any]:
        """Every output's value, whether it was returned or written."""
        answers = name_answers(returned, self.outputs, self.buffers)
        for tensor in self.outputs:
            if tensor.name not in answers:
                answers[tensor.name] = self.buffers[tensor.name].value
            self.require_form(answers[tensor.name], tensor)
        return answers

    def require_form(self, value: Any, tensor: Tensor) -> None:
        if type(value) not in self.framework.types:
            kind = f"{type(value).__module__}.{type(value).__name__}".removeprefix("builtins.")
            raise wrong(tensor, f"is a {kind}, not a plain {self.framework.name} array")
        if problem := self.framework.misplaced(value):
            raise wrong(tensor, problem)
        require_shape(value.shape, tensor)
        if (dtype := self.framework.dtype_of(value)) != tensor.dtype:
            raise wrong(tensor, f"is {dtype}, not {tensor.dtype}")

    def is_view(self, name: str, value: Any) -> bool:
        """A transposed input or a broadcast row stands for an output, and leaves the writing to whoever reads it."""
        strides, extent = self.framework.strides(value), 1
        for stride, size in sorted(zip(map(abs, strides), value.shape, strict=True)):
            if size > 1 and stride < extent:
                return True
            extent += stride * (size - 1)
        return self.framework.is_deferred(value) or any(
            self.framework.overlap(value, buffer.value)
            and (other != name or strides != self.framework.strides(buffer.value))
            for other, buffer in self.buffers.items()
            if buffer.tensor.is_input
        )

    def copying(self, call: Call) -> Call:
        def call_and_copy() -> object:
            answers = name_answers(call(), self.outputs, self.buffers)
            for name in self.views:
                answers[name] = self.framework.copy(answers[name] if name in answers else self.buffers[name].value)
            return answers

        return call_and_copy

    def push(self) -> None:
        for buffer in self.buffers.values():
            buffer.push()
        for tensor in self.outputs:
            flat = np.append(self.random.integers(tensor.bits.size, size=PROBES), tensor.bits.size - 1)
            self.positions[tensor.name] = tuple(map(np.array, np.unravel_index(flat, tensor.bits.shape)))
            self.indices[tensor.name] = tuple(map(self.framework.index, self.positions[tensor.name]))
        self.checked = True

    def run(self, iterations: int, stores: Sequence[Call] = ()) -> Reply:
        # The allocator can then give every call the same memory, as it would in the user's own loop.
        self.returned, self.probes = None, {}
        elapsed = self.timer.run(iterations, self.keep, self.checked, stores)
        self.checked = False
        return elapsed

    def stir(self, request: list[Any]) -> Reply:
        """Runs a batch whose inputs change between calls. Package child describes the request."""
        calls, _, *patches = request
        names = list(self.tensors)
        steps: list[list[Call]] = [[] for _ in range(calls)]
        for tensor, at, stride, width, count, versions, text in patches:
            if buffer := self.buffers.get(names[tensor]):
                values = np.frombuffer(bytearray.fromhex(text), np.uint8).reshape(-1, count, width)
                versioned = buffer.stores(at, stride, values)
                for step, version in zip(steps, versions, strict=True):
                    if version:
                        step.append(versioned[version - 1])
        stores = [in_order(step or [tuple]) for step in steps]
        try:
            return self.run(calls, stores)
        except Exception as error:
            # A module's input may have a structure that the stores break, and an honest kernel then refuses it.
            if self.job["module"] is None or isinstance(error, Failure):
                raise
            stores[-1]()
            return self.run(calls)

    def keep(self, returned: object) -> None:
        self.returned = returned
        if self.checked:
            self.returned = answers = self.answers(returned)
            self.probe(answers)

    def probe(self, answers: dict[str, Any]) -> None:
        self.probes = {t.name: self.framework.bits(answers[t.name], t)[self.indices[t.name]] for t in self.outputs}

    def pull(self) -> None:
        answers = self.answers(self.returned)
        for buffer in self.buffers.values():
            buffer.pull()
        for tensor in self.outputs:
            name, value = tensor.name, answers[tensor.name]
            if self.is_view(name, value):
                raise wrong(tensor, "is a view, although that of its first call was not")
            if name not in self.buffers or value is not self.buffers[name].value:
                self.framework.download(self.framework.bits(value, tensor), tensor.bits)
            if name in self.probes:
                self.require_unchanged(tensor)

    def require_unchanged(self, tensor: Tensor) -> None:
        final = tensor.bits[self.positions[tensor.name]]
        early = np.empty_like(final)
        self.framework.download(self.probes[tensor.name], early)
        if early.tobytes() != final.tobytes():
            raise Failure(
                "incorrect",
                f"{tensor.name} changed after the call had ended: it left work running on another thread or stream",
            )

"""A reference or a generator. It is trusted, so it works in the runner's own memory."""

import sys
from typing import Any

import numpy as np

from .answers import name_answers, require_shape, wrong
from .program import Program
from .protocol import Reply


class Helper(Program):
    def value_of(self, name: str) -> Any:
        tensor = self.tensors[name]
        return self.given.setdefault(name, self.framework.wrap(tensor.bits, tensor))

    def build(self) -> None:
        self.entries = self.load()

    def push(self) -> None:
        pass

    pull = push

    def run(self, iterations: int) -> Reply:
        generates = self.job["role"] == "generator"
        if generates:
            seed = int(self.tensors["seed"].bits[0])
            self.framework.seed(seed)
            if "torch" in sys.modules:
                sys.modules["torch"].manual_seed(seed)
        self.given: dict[str, Any] = {}
        returned = self.bind(self.entries, self.job["defines"])()
        answers = name_answers(returned, self.outputs, self.job["outputs"] if generates else self.given)
        # One answer may be a view of a tensor that another is about to replace.
        copy = sum(t.in_place for t in self.outputs) > 0 and len(self.outputs) > 1
        values = {name: self.framework.to_numpy(value) for name, value in (self.given | answers).items()}
        values = {name: value.copy() if copy and name in answers else value for name, value in values.items()}
        for tensor in self.outputs:
            if (value := values.get(tensor.name)) is None:
                continue
            if value.dtype.kind not in "biuf":
                raise wrong(tensor, f"is a {type(answers[tensor.name]).__name__}, not an array of numbers")
            require_shape(value.shape, tensor)
            if value.dtype.kind == "f" and value.dtype.name != tensor.dtype and not generates:
                raise wrong(tensor, f"is {value.dtype}, not {tensor.dtype}")
            np.copyto(tensor.bits.view(tensor.dtype), value, casting="unsafe")
        return {}

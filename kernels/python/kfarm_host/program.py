"""What kernels, references and generators have in common: a source, tensors and launches."""

from collections.abc import Mapping
from typing import Any

from . import source
from .calls import Arguments, arguments_of, bind, in_order, is_triton
from .failure import ROOT
from .framework import Framework
from .protocol import FIRST_TENSOR_FD, Job
from .tensors import Tensor
from .timing import Call


class Program:
    def __init__(self, job: Job, framework: Framework) -> None:
        self.job, self.framework = job, framework
        self.tensors = {t["name"]: Tensor(t, fd) for fd, t in enumerate(job["tensors"], FIRST_TENSOR_FD)}
        self.outputs = [self.tensors[name] for name in job["outputs"]]
        self.only_launches = True
        for tensor in self.tensors.values():
            framework.require_type(tensor)
        source.search_first([*(ROOT / folder for folder in job["include"]), ROOT])

    def value_of(self, name: str) -> Any:
        """What the user's function is given for a tensor."""
        raise NotImplementedError

    def load(self) -> list[Any]:
        module = source.load(self.job["source"], {})
        return [source.find(module, self.job["source"], launch["entry"]) for launch in self.job["launches"]]

    def inputs(self, entry: Any) -> Arguments:
        return [(name, self.value_of(name)) for name in self.job["inputs"]]

    def bind(self, entries: list[Any], defines: Mapping[str, object]) -> Call:
        launches, calls = self.job["launches"], []
        for entry, launch in zip(entries, launches, strict=True):
            plain = launch["args"] is None
            arguments = self.inputs(entry) if plain else arguments_of(launch, self.value_of)
            calls.append(bind(entry, launch, arguments, defines, plain and len(launches) == 1))
            self.only_launches &= is_triton(entry)
        return in_order(calls)

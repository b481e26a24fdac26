"""A Python kernel for an operation that is a PyTorch module."""

import inspect
from collections.abc import Mapping
from typing import Any

import torch
from torch.utils._pytree import tree_flatten

from . import source
from .calls import Arguments, signature_of
from .kernel import Kernel
from .modules import Problem
from .timing import Call
from .with_torch import Torch


class ModuleKernel(Kernel):
    def prepare(self) -> Call:
        description, file = self.job["module"], self.job["source"]
        device = self.framework.device if isinstance(self.framework, Torch) else "cpu"
        self.problem = Problem(description, self.framework, device)
        module = self.problem.module if file == description["file"] else source.load(file, description["params"])
        entries = [source.find(module, file, launch["entry"]) for launch in self.job["launches"]]
        defines = self.job["defines"]
        if inspect.isclass(entries[-1]):
            entries[-1], defines = self.construct(entries[-1], defines, device), {}
        call = self.bind(entries, defines)
        if sum(not t.in_place for t in self.outputs) < 2:
            return call
        return lambda: [leaf for leaf in tree_flatten(call())[0] if leaf is not None] or None

    def construct(self, model_class: Any, defines: Mapping[str, object], device: str) -> Any:
        model = self.problem.construct(model_class, defines, device)
        for name, weight in self.problem.weights(model).items():
            tensor = self.tensors.get(name)
            if tensor is not None and tensor.is_input and tensor.shape == tuple(weight.shape):
                weight.copy_(torch.from_numpy(tensor.bits).view(getattr(torch, tensor.dtype)).view(tensor.shape))
        return model

    def inputs(self, entry: Any) -> Arguments:
        """Those of forward. A function with more parameters gets the weights after them."""
        arguments = self.problem.forward_arguments({name: self.value_of(name) for name in self.problem.names})
        signature = signature_of(entry)
        parameters = list(signature.parameters.values())[len(arguments) :] if signature else []
        unfilled = [p for p in parameters if p.kind != p.VAR_KEYWORD and p.name not in self.job["defines"]]
        if isinstance(entry, torch.nn.Module) or all(p.default is not p.empty for p in unfilled):
            return arguments
        weights = [name for name in self.job["inputs"] if name not in self.problem.names]
        return [*arguments, *((name, self.value_of(name)) for name in weights)]

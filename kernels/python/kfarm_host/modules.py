"""An operation in the form of KernelBench's problems: a file with Model, get_inputs and get_init_inputs."""

import inspect
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import torch
from torch import nn
from torch.utils._pytree import tree_flatten, tree_unflatten

from . import source
from .calls import Arguments, keywords
from .failure import Failure
from .framework import Framework
from .tensors import TYPES

# Weights, and inputs that are not tensors, are those of this seed throughout, so a kernel may prepare them once.
FIXED_SEED = 0
# These draw random numbers while they train. All other layers stay in training mode, as in KernelBench, since a
# BatchNorm that has never trained would do next to nothing.
RANDOM_LAYERS = (nn.modules.dropout._DropoutNd, nn.RReLU, nn.MultiheadAttention, nn.RNNBase)


class Problem:
    def __init__(self, description: Mapping[str, Any], framework: Framework, device: str) -> None:
        self.framework, self.device, self.file = framework, device, description["file"]
        self.dtype = getattr(torch, TYPES[description["dtype"]][0])
        self.module = source.load(self.file, description["params"])
        for name in description["params"]:
            if name not in vars(self.module):
                numbers = [n for n, v in vars(self.module).items() if isinstance(v, int | float) and n[0] != "_"]
                raise Failure("crashed", f"{self.file} has no global {name}; its numbers are {', '.join(numbers)}")
        self.model_class, self.get_inputs, self.get_init_inputs = (
            source.find(self.module, self.file, name) for name in ("Model", "get_inputs", "get_init_inputs")
        )
        # The names of the tensors in each of forward's arguments, and all that is not a tensor.
        self.names: list[str] = []
        self.arguments: list[tuple[str, Any, list[Any], list[str | None]]] = []
        for name, argument in zip(self.parameter_names(), self.draw_arguments(FIXED_SEED), strict=False):
            leaves, structure = tree_flatten(argument)
            names: list[str | None] = []
            for i, leaf in enumerate(leaves):
                if isinstance(leaf, torch.Tensor):
                    self.names.append(unique(name if leaf is argument else f"{name}{i}", self.names))
                names.append(self.names[-1] if isinstance(leaf, torch.Tensor) else None)
            fixed = [None if n else leaf for n, leaf in zip(names, leaves, strict=True)]
            self.arguments.append((name, structure, fixed, names))

    def parameter_names(self) -> Iterator[str]:
        name = "input"
        for p in list(inspect.signature(self.model_class.forward).parameters.values())[1:]:
            if p.kind not in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD):
                name = p.name if p.kind == p.VAR_POSITIONAL else name
                break
            yield p.name
        yield from (f"{name}{i}" for i in range(1 << 16))

    def seed(self, seed: int) -> None:
        self.framework.seed(seed)
        torch.manual_seed(seed)

    def draw_arguments(self, seed: int) -> list[Any]:
        # A CPU takes seconds for each gigabyte of random numbers.
        if self.device.startswith("cuda"):
            self.seed(seed)
            try:
                with torch.device(self.device):
                    return as_list(self.get_inputs())
            except (TypeError, RuntimeError):
                pass  # It needs the CPU, or will fail there too.
        self.seed(seed)
        return as_list(self.get_inputs())

    def draw(self, seed: int) -> dict[str, torch.Tensor]:
        """The tensors among forward's arguments, rounded to the job's type."""
        drawn = [leaf for leaf in tree_flatten(self.draw_arguments(seed))[0] if isinstance(leaf, torch.Tensor)]
        if len(drawn) != len(self.names):
            raise Failure("crashed", f"get_inputs of {self.file} gives another number of tensors with each seed")
        return {name: cast(t.detach().to(self.device), self.dtype) for name, t in zip(self.names, drawn, strict=True)}

    def forward_arguments(self, tensors: Mapping[str, Any]) -> Arguments:
        return [
            (name, tree_unflatten([tensors[n] if n else v for n, v in zip(names, fixed, strict=True)], structure))
            for name, structure, fixed, names in self.arguments
        ]

    def construct(self, model_class: Any, defines: Mapping[str, object], device: str) -> Any:
        """Classes that make the same layers in the same order get the same weights."""
        self.seed(FIXED_SEED)
        arguments = as_list(self.get_init_inputs())
        named = [(f"{value!r:.20}", value) for value in arguments]
        chosen = keywords(model_class, model_class.__name__, named, defines, True)
        self.seed(FIXED_SEED)
        model = model_class(*arguments, **chosen)
        if isinstance(model, nn.Module):
            model.to(device=device, dtype=self.dtype).requires_grad_(False)
            for layer in model.modules():
                if isinstance(layer, RANDOM_LAYERS):
                    layer.eval()
        return model

    def weights(self, model: Any) -> dict[str, torch.Tensor]:
        """Parameters and buffers, as in conv_weight. A training layer does not read its running statistics."""
        weights: dict[str, torch.Tensor] = {}
        for path, t in [*model.named_parameters(), *model.named_buffers()] if isinstance(model, nn.Module) else []:
            layer = model.get_submodule(path.rpartition(".")[0])
            statistic = isinstance(layer, nn.modules.batchnorm._NormBase) and not isinstance(t, nn.Parameter)
            if t.numel() > 0 and not (statistic and layer.training):
                weights[unique(path.replace(".", "_"), [*self.names, *weights])] = t
        return weights


def as_list(values: Any) -> list[Any]:
    return list(values) if isinstance(values, list | tuple) else [] if values is None else [values]


def cast(t: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    return (t.to(dtype) if t.is_floating_point() else t).contiguous()


def unique(name: str, taken: Collection[str]) -> str:
    while name in taken:
        name += "_"
    return name

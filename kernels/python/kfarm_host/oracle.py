"""Gives a module's operation its tensors, its inputs and its right answers, in a process that no kernel runs in."""

import copy
import math
import socket
from typing import Any

import torch
from torch.utils._pytree import tree_flatten

from . import source
from .failure import ROOT, Failure
from .framework import Framework
from .modules import FIXED_SEED, Problem, cast, unique
from .protocol import FIRST_TENSOR_FD, Job, Reply
from .tensors import TYPES, Tensor

DTYPES = {f"torch.{name}": dtype for dtype, (name, _) in TYPES.items()}
# Errors are summed in pieces of this many elements, and judged in rows of ROW, as the runner does.
PIECE, ROW = 1 << 24, 16


class Oracle:
    def __init__(self, job: Job, framework: Framework) -> None:
        self.job, self.framework, self.device = job, framework, framework.device
        # The tensors get their files only after they have been declared.
        self.files = socket.socket(fileno=FIRST_TENSOR_FD)
        self.shared: dict[str, torch.Tensor] = {}
        self.in_place: list[str] = []
        source.search_first([ROOT])

    def declare(self) -> Reply:
        self.problem = Problem(self.job["module"], self.framework, self.device)
        self.model = self.problem.construct(self.problem.model_class, {}, self.device)
        if not isinstance(self.model, torch.nn.Module):
            raise Failure("unbuilt", f"Model of {self.problem.file} is not a torch.nn.Module")
        self.exact_model = copy.deepcopy(self.model).double()
        self.weights = {name: t.clone() for name, t in self.problem.weights(self.model).items()}
        self.inputs = self.problem.draw(FIXED_SEED)
        state = self.random_state()
        outputs = self.forward(self.exact_model, torch.float64)
        if self.random_state() != state:
            raise Failure(
                "crashed", f"Model of {self.problem.file} draws random numbers, so it has no one right answer"
            )
        self.in_place = [name for name in outputs if name in self.inputs]
        if not outputs:
            raise Failure("crashed", f"Model of {self.problem.file} returns no tensor")
        declared = [
            self.describe(name, t, name in outputs) for name, t in (self.inputs | self.weights | outputs).items()
        ]
        del outputs
        self.release()
        return {"tensors": declared}

    def describe(self, name: str, t: torch.Tensor, output: bool) -> dict[str, Any]:
        dtype = DTYPES.get(str(self.problem.dtype if t.is_floating_point() else t.dtype))
        if dtype is None or t.numel() == 0:
            raise Failure(
                "crashed", f"{name} of {self.problem.file} is {t.dtype} {list(t.shape)}, which no tensor can be"
            )
        given = name in self.inputs or name in self.weights
        return {"name": name, "dtype": dtype, "shape": list(t.shape), "input": given, "in_place": given and output}

    def random_state(self) -> list[bytes]:
        states = [torch.get_rng_state(), *([torch.cuda.get_rng_state()] if self.device != "cpu" else [])]
        return [state.numpy().tobytes() for state in states]

    def forward(self, model: torch.nn.Module, dtype: torch.dtype) -> dict[str, torch.Tensor]:
        """The outputs by name, with the inputs that the model updates."""
        given = {n: t.to(dtype if t.is_floating_point() else t.dtype, copy=True) for n, t in self.inputs.items()}
        versions = {name: t._version for name, t in given.items()}
        # Tensors that forward makes for itself are float64 too.
        usual = torch.get_default_dtype()
        torch.set_default_dtype(dtype if dtype == torch.float64 else usual)
        try:
            returned = model(*(value for _, value in self.problem.forward_arguments(given)))
        finally:
            torch.set_default_dtype(usual)
        outputs = {name: t for name, t in given.items() if t._version != versions[name] or name in self.in_place}
        for i, leaf in enumerate(leaf for leaf in tree_flatten(returned)[0] if leaf is not None):
            if not isinstance(leaf, torch.Tensor):
                raise Failure("crashed", f"Model of {self.problem.file} returns a {type(leaf).__name__}, not a tensor")
            outputs[unique(f"output{i or ''}", [*self.inputs, *self.weights])] = leaf
        return outputs

    def attach(self, description: dict[str, Any]) -> None:
        _, (fd,), _, _ = socket.recv_fds(self.files, 1, 1)
        tensor = Tensor(description, fd)
        self.shared[tensor.name] = self.framework.wrap(tensor.bits, tensor)

    def store(self, name: str, t: torch.Tensor) -> None:
        if t.shape != self.shared[name].shape:
            problem = f"the shape of {name.strip('=')} in {self.problem.file} depends on the seed"
            raise Failure("crashed", f"{problem}: it was {list(self.shared[name].shape)}, and is {list(t.shape)}")
        self.shared[name].copy_(t)

    def fill(self, seed: int) -> None:
        self.inputs = {}
        self.inputs = self.problem.draw(seed)
        for name, t in (self.inputs | self.weights).items():
            self.store(name, t)
        self.release()

    def expect(self, calibrate: bool) -> Reply:
        """Writes each right answer to the tensor =NAME, and says how far from it Model is in the job's own type."""
        exact = self.forward(self.exact_model, torch.float64)
        for name in exact:
            self.store("=" + name, exact[name])
        errors = {}
        if calibrate and (floats := [name for name in exact if exact[name].is_floating_point()]):
            try:
                own = self.forward(self.model, self.problem.dtype)
                errors = {name: errors_of(own.pop(name), exact[name]) for name in floats}
            except (RuntimeError, NotImplementedError) as error:
                # PyTorch lacks some operations in 16 bits. A kernel may still have them.
                print(f"Model does not run in {self.problem.dtype}, so the type's tolerance holds: {error}")
        del exact
        self.release()
        return {"errors": errors}

    def release(self) -> None:
        """Leaves the GPU idle, and its memory to the kernel."""
        if self.device != "cpu":
            torch.cuda.synchronize()
            torch.cuda.empty_cache()


def errors_of(got: torch.Tensor, want: torch.Tensor) -> dict[str, float]:
    """The relative error of the whole and of the worst row, over the elements that are finite in both."""
    misses: list[torch.Tensor] = []
    sizes: list[torch.Tensor] = []
    for a, b in zip(got.reshape(-1).split(PIECE), want.reshape(-1).split(PIECE), strict=True):  # type: ignore[no-untyped-call]
        for sums, values in ((misses, cast(a, torch.float64) - b), (sizes, b)):
            squares = torch.nn.functional.pad(values.nan_to_num(0, 0, 0).square(), (0, -len(values) % ROW))
            sums.append(squares.view(-1, ROW).sum(1))
    miss, size = torch.cat(misses), torch.cat(sizes)
    errors = {"whole": miss.sum() / size.sum(), "row": (miss / size.clamp(min=size.mean())).max()}
    return {name: math.sqrt(e) if math.isfinite(e) else 0.0 for name, e in errors.items()}

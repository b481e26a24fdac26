"""Finds the outputs in what a function returns."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from .failure import Failure
from .tensors import Tensor


def name_answers(returned: object, outputs: Sequence[Tensor], passed: Collection[str]) -> dict[str, Any]:
    """Outputs that were passed to the function need not be returned."""
    names = [t.name for t in outputs]
    required = [t.name for t in outputs if not t.optional]
    needed = [name for name in required if name not in passed]
    unpassed = [name for name in names if name not in passed]
    if isinstance(returned, Mapping):
        answers = dict(returned)
    else:
        values = [] if returned is None else list(returned) if isinstance(returned, tuple | list) else [returned]
        for choice in (names, unpassed, needed, required, [t.name for t in outputs if not t.in_place], []):
            if len(choice) == len(values):
                answers = dict(zip(choice, values, strict=True))
                break
        else:
            count = f"{len(values)} value" + "s" * (len(values) > 1)
            raise Failure("incorrect", f"it returned {count}, and the outputs are {', '.join(names)}")
    for name in answers:
        if name not in names:
            raise Failure("incorrect", f"it returned {name!r}, and the outputs are {', '.join(names)}")
    for name in needed:
        if answers.get(name) is None:
            raise Failure("incorrect", f'it did not return {name}; to be given an output, name it in "args"')
    return {name: value for name, value in answers.items() if value is not None}


def require_shape(shape: Sequence[int], tensor: Tensor) -> None:
    # A suite's single number has one axis.
    if tuple(shape) != tensor.shape and (tuple(shape), tensor.shape) != ((), (1,)):
        raise wrong(tensor, f"has the shape {list(shape)}, not {list(tensor.shape)}")


def wrong(tensor: Tensor, problem: str) -> Failure:
    return Failure("incorrect", f"the {tensor.name} that it returned {problem}")

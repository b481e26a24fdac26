"""Binds the user's entries to their arguments."""

import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from .failure import ROOT, Failure
from .timing import Call

# Defines that Triton's compiler takes, whatever the kernel's parameters.
TRITON_OPTIONS = {"num_warps", "num_stages", "num_ctas", "maxnreg", "enable_fp_fusion", "launch_cooperative_grid"}

# Each argument with what the suite calls it.
Arguments = Sequence[tuple[str, object]]


def is_triton(entry: object) -> bool:
    """Whether entry is exactly one of Triton's kernels, with or without its tuner around it."""
    return type(entry).__module__.startswith("triton.runtime.") and hasattr(entry, "fn")


def bind(
    entry: Any, launch: Mapping[str, Any], arguments: Arguments, defines: Mapping[str, object], all_defines: bool
) -> Call:
    """Unless all_defines is set, an entry gets only the defines that it has parameters for: formulas may use the rest."""
    name, values = launch["entry"], [value for _, value in arguments]
    if launch["grid"] is None:
        if is_triton(entry):
            raise Failure("unbuilt", f'{place(unwrap(entry))}{name} is a Triton kernel, so it needs a "grid"')
        if not callable(entry):
            raise Failure("unbuilt", f"{name} is a {type(entry).__name__}, which cannot be called")
        return partial(entry, *values, **keywords(entry, name, arguments, defines, all_defines))
    if not is_triton(entry):
        raise Failure("unbuilt", f'{place(entry)}{name} has a "grid", so it must be a @triton.jit kernel')
    # A tuner or heuristics give some of the parameters.
    given = keywords(unwrap(entry), name, arguments, defines, False, complete=not is_triton(entry.fn))
    options = {key: value for key, value in defines.items() if key in TRITON_OPTIONS}
    launcher = partial(entry[tuple(launch["grid"])], *values, **given | options)

    def launch_kernel() -> None:
        launcher()

    return launch_kernel


def unwrap(entry: Any) -> Any:
    while is_triton(entry):
        entry = entry.fn
    return entry


def signature_of(function: Any) -> inspect.Signature | None:
    try:
        return inspect.signature(getattr(function, "forward", function) if not inspect.isclass(function) else function)
    except (TypeError, ValueError):
        # Compiled functions may have none.
        return None


def keywords(
    function: Any,
    name: str,
    arguments: Arguments,
    defines: Mapping[str, object],
    all_defines: bool,
    complete: bool = True,
) -> dict[str, object]:
    """Chooses the defines for a function, and refuses a call that does not fit it."""
    signature = signature_of(function)
    if signature is None:
        return dict(defines) if all_defines else {}
    parameters = signature.parameters.values()
    positional = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    takes_any = all_defines or any(p.kind == p.VAR_KEYWORD for p in parameters)
    chosen = {key: value for key, value in defines.items() if takes_any or key in signature.parameters}
    for parameter, (text, _) in zip(positional, arguments, strict=False):
        if parameter == text:
            chosen.pop(parameter, None)
    try:
        (signature.bind if complete else signature.bind_partial)(*arguments, **chosen)
    except TypeError as error:
        given = ", ".join([text for text, _ in arguments] + [f"{key}={value!r}" for key, value in chosen.items()])
        takes = ", ".join(signature.parameters)
        raise Failure("crashed", f"{place(function)}{name} takes ({takes}), and is given ({given}): {error}") from error
    return chosen


def place(function: Any) -> str:
    code = getattr(inspect.unwrap(getattr(function, "forward", function)), "__code__", None)
    return f"{os.path.relpath(code.co_filename, ROOT)}:{code.co_firstlineno}: " if code else ""


def in_order(calls: Sequence[Call]) -> Call:
    """Launches pass values on in their arguments, so only the last one's return value counts."""
    *earlier, last = calls
    if not earlier:
        return last

    def all_launches() -> object:
        for call in earlier:
            call()
        return last()

    return all_launches


def arguments_of(launch: Mapping[str, Any], value_of: Callable[[str], object]) -> Arguments:
    return [(a["text"], value_of(a["tensor"]) if a["tensor"] else a["value"]) for a in launch["args"]]

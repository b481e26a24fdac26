"""Notices changes to the host's own code, which the user's shares a process with."""

import sys
from collections.abc import Callable
from operator import attrgetter, is_
from types import FunctionType


def seal() -> Callable[[], str]:
    """Returns what names a module, class or function of the host that has changed since now, if one has."""
    modules = {name: module for name, module in sys.modules.items() if name.startswith(f"{__package__}.")}
    spaces = {name: vars(module).values() for name, module in modules.items()}
    for module in modules.values():
        # Python would add this when a warning passes through the module.
        vars(module).setdefault("__warningregistry__", {})
        for value in vars(module).values():
            if isinstance(value, type) and value.__module__ in modules:
                spaces[f"{value.__module__}.{value.__name__}"] = vars(value).values()  # type: ignore[assignment]
    sealed = [(name, values, tuple(values)) for name, values in spaces.items()]
    functions = [value for values in spaces.values() for value in values if isinstance(value, FunctionType)]
    code_of = attrgetter("__code__")
    code, same = list(map(code_of, functions)), is_

    def tampered() -> str:
        for name, values, before in sealed:
            # A new name in a module would hide a built-in one, and in a class an inherited one.
            if len(values) != len(before) or not all(map(same, values, before)):
                return name
        return "" if all(map(same, map(code_of, functions), code)) else "a function of the host"

    return tampered

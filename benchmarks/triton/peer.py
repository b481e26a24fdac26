"""Times kernels as a Triton user would. It shares no code with the farm's host."""

import contextlib
import importlib
import inspect
import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import torch
import triton  # type: ignore[import-not-found]
import triton.testing  # type: ignore[import-not-found]

DTYPES = {"f64": torch.float64, "f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16}
DTYPES |= {"f8e4m3": torch.float8_e4m3fn, "f8e5m2": torch.float8_e5m2, "bool": torch.bool, "u8": torch.uint8}
DTYPES |= {f"i{bits}": getattr(torch, f"int{bits}") for bits in (8, 16, 32, 64)}


def make(described: dict[str, Any]) -> torch.Tensor:
    kind, a, b = (described["Fill"][key] for key in ("Kind", "A", "B"))
    values = torch.full(described["Dims"], float(a), device="cuda")
    if kind == "normal":
        values.normal_(a, b)
    elif kind == "uniform":
        values.uniform_(a, b)
    elif kind == "integers":
        values.random_(int(a), int(b))
    return values.to(DTYPES[described["DType"]])


def bind(request: dict[str, Any]) -> Callable[[], None]:
    program, tensors = request["Program"], {t["Name"]: make(t) for t in request["Tensors"]}
    source = Path(program["Sources"][0])
    sys.path.insert(0, str(source.parent.resolve()))
    module = importlib.import_module(source.stem)

    def value(arg: dict[str, Any]) -> object:
        if arg["Tensor"]:
            return tensors[arg["Tensor"]["Name"]]
        return arg["Value"] if arg["Type"][0] in "iu" else float(arg["Value"])

    calls = []
    for launch in program["Launches"]:
        entry = getattr(module, launch["Entry"])
        arguments = map(value, launch["Args"]) if launch["Args"] else (tensors[name] for name in request["Inputs"])
        if launch["Grid"][0]:
            entry, names = entry[tuple(launch["Grid"])], [*entry.arg_names, "num_warps", "num_stages"]
        else:
            names = list(inspect.signature(entry).parameters)
        calls.append(partial(entry, *arguments, **{k: v for k, v in program["Defines"].items() if k in names}))

    def call() -> None:
        for each in calls:
            each()

    return call


def times_of(call: Callable[[], None]) -> dict[str, float]:
    do_bench = partial(triton.testing.do_bench, call, warmup=100, rep=300, return_mode="median")
    milliseconds = {"Cold": do_bench(), "Graph": triton.testing.do_bench_cudagraph(call, return_mode="median")}
    # A wait as long as the flush keeps Python's launches hidden, and leaves the cache alone.
    with mock.patch.object(triton.runtime.driver.active, "clear_cache", lambda _: torch._C._cuda_sleep(200_000)):
        milliseconds["Unflushed"] = do_bench()
    return {name: value / 1e3 for name, value in milliseconds.items()}


if __name__ == "__main__":
    with contextlib.redirect_stdout(sys.stderr), torch.no_grad():
        results = [times_of(bind(request)) for request in json.load(sys.stdin)]
    json.dump(results, sys.stdout)

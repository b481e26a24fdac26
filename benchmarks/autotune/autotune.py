"""Sets "kfarm tune" beside triton.autotune's exhaustive search, on examples/triton-matmul.

All configurations are compiled first, in parallel, into a cache that both use. Both winners are then timed by do_bench in turns.
"""

import argparse
import csv
import importlib
import itertools
import json
import multiprocessing
import os
import shlex
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from functools import cache, partial
from pathlib import Path
from typing import Any

import torch
import triton  # type: ignore[import-not-found]
import triton.testing  # type: ignore[import-not-found]
import yaml  # type: ignore[import-untyped]

Config = dict[str, int]

STARTED = time.monotonic()
EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "triton-matmul"
BENCHMARK = yaml.safe_load((EXAMPLE / "kfarm.yaml").read_text())["benchmarks"][0]
M, N, K = (BENCHMARK["cases"]["square"][name] for name in "mnk")


def configurations() -> list[Config]:
    kernel = BENCHMARK["kernels"]["tiles"]
    every = (dict(zip(kernel["tune"], values, strict=True)) for values in itertools.product(*kernel["tune"].values()))
    return [config for config in every if eval(kernel["where"], {}, config)]


@cache
def product() -> Any:
    sys.path.insert(0, str(EXAMPLE))
    sys.dont_write_bytecode = True
    return importlib.import_module("product").product


@cache
def arguments() -> tuple[object, ...]:
    return *(torch.randn(shape, device="cuda", dtype=torch.float16) for shape in ((M, K), (N, K), (M, N))), M, N, K


def grid(config: Config) -> tuple[int, int]:
    return triton.cdiv(M, config["BM"]), triton.cdiv(N, config["BN"])


def precompile(config: Config) -> None:
    product().warmup(*arguments(), grid=grid(config), **config)


def exhaust(configs: list[Config], milliseconds: float) -> list[float]:
    """Returns triton.autotune's time for each configuration."""
    theirs = [
        triton.Config(
            {name: c[name] for name in ("BM", "BN", "BK")}, num_warps=c["num_warps"], num_stages=c["num_stages"]
        )
        for c in configs
    ]
    do_bench = partial(triton.testing.do_bench, warmup=milliseconds / 4, rep=milliseconds)
    tuner = triton.autotune(theirs, key=["m", "n", "k"], do_bench=do_bench)(product())
    tuner[grid](*arguments())
    return [tuner.configs_timings[config][0] for config in theirs]


def tune(options: argparse.Namespace, scratch: Path, budget: int) -> dict[str, Any]:
    """Returns the one task of kfarm's report."""
    folder, python = shutil.copytree(EXAMPLE, scratch / "suite"), scratch / "python"
    python.write_text(
        f'#!/bin/sh\nTRITON_CACHE_DIR={shlex.quote(str(scratch))} exec {shlex.quote(sys.executable)} "$@"\n'
    )
    python.chmod(0o755)
    command = [options.kfarm, "tune", str(folder / "kfarm.yaml"), "--local", "--json", f"--budget={budget}"]
    command += [
        f"--seed={options.seed}",
        f"--data-dir={scratch / 'data'}",
        "--no-sandbox",
        f"--option=python.path={python}",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            left = options.interrupt and options.interrupt - (time.monotonic() - STARTED)
            report, _ = process.communicate(timeout=left)
        except subprocess.TimeoutExpired:
            process.send_signal(signal.SIGINT)
            report, _ = process.communicate()
    task: dict[str, Any] = json.loads(report)["tasks"][0]
    return task


def in_turns(*configs: Config) -> list[float]:
    calls = [partial(product()[grid(config)], *arguments(), **config) for config in configs]
    rounds = [[triton.testing.do_bench(call, return_mode="median") for call in calls] for _ in range(7)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def compare(options: argparse.Namespace, scratch: Path) -> None:
    os.environ["TRITON_CACHE_DIR"] = str(scratch)
    configs, start = configurations(), time.monotonic()
    # This process has not touched the GPU yet, so it can fork.
    with multiprocessing.get_context("fork").Pool() as pool:
        pool.map(precompile, configs, chunksize=1)
    print(f"{torch.cuda.get_device_name()}, Triton {triton.__version__}: compiled in {time.monotonic() - start:.0f} s")

    start = time.monotonic()
    times = exhaust(configs, options.milliseconds)
    theirs = configs[times.index(min(times))]
    print(f"triton.autotune: {len(configs)} tries in {time.monotonic() - start:.0f} s: {theirs}")
    if options.table:
        with options.table.open("w", newline="") as table:
            rows = (
                [*config.values(), ms if ms < float("inf") else ""] for config, ms in zip(configs, times, strict=True)
            )
            csv.writer(table).writerows([[*theirs, "time_ms"], *rows])

    start = time.monotonic()
    task = tune(options, scratch, options.budget or len(configs) // 4)
    ours = task.get("winner", task["best"])["defines"]
    confirmed = "confirmed" if "winner" in task else "interrupted before it was confirmed"
    print(f"kfarm tune: {task['tries']} tries in {time.monotonic() - start:.0f} s, {confirmed}: {ours}")
    print(f"{task.get('finals', 0)} heats and rounds of the final: {json.dumps(task.get('winner'))}")
    print(f"Triton had timed that at {min(times) / times[configs.index(ours)]:.1%} of its winner's speed")
    their_ms, our_ms = in_turns(theirs, ours)
    print(
        f"{1e3 * our_ms:.2f} us beside {1e3 * their_ms:.2f} us: {their_ms / our_ms:.1%} of the exhaustive winner's speed"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kfarm", default="kfarm", help="the program")
    parser.add_argument("--budget", type=int, help="kfarm's tries (default: a quarter of the configurations)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--milliseconds", type=float, default=100, help="how long triton.autotune samples each configuration"
    )
    parser.add_argument("--interrupt", type=float, help="seconds in all, after which kfarm's best so far is taken")
    parser.add_argument("--table", type=Path, help='where to write the exhaustive times, for "kfarm tune --replay"')
    with tempfile.TemporaryDirectory() as directory:
        compare(parser.parse_args(), Path(directory))

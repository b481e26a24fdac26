"""Times the example's CUDA softmax with kfarm and with Triton's benchmarks, and then the loop from an edit to a checked time.

Usage: python cuda_source.py KFARM, on a machine with a GPU, nvcc, PyTorch and Triton.
"""

import ctypes
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import torch
from triton.testing import do_bench, do_bench_cudagraph

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "softmax"
SHAPES = [(256, 2048), (256, 4096), (1024, 4096), (4096, 4096)]
EDITS = 5


def bench(kfarm: str, folder: Path, suite: str) -> dict[str, float]:
    command = [kfarm, "bench", suite, "--backend", "cuda", "--json"]
    output = subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout
    return {result["name"]: result["seconds"] for result in json.loads(output)["results"]}


def write_suite(folder: Path) -> None:
    operations = (folder / "kfarm.yaml").read_text().split("benchmarks:")[0]
    kernel = {"source": "softmax.cu", "entry": "softmax", "args": ["x", "y", "cols"], "grid": ["rows"], "block": [32]}
    cases = {f"{rows}x{cols}": {"rows": rows, "cols": cols} for rows, cols in SHAPES}
    benchmarks = [
        {"name": name, "op": "softmax", "cold": name == "cold", "cases": cases, "kernels": {"block": kernel}}
        for name in ("cold", "warm")
    ]
    (folder / "peer.yaml").write_text(f"{operations}benchmarks: {json.dumps(benchmarks)}\n")


def launcher(cubin: Path, rows: int, cols: int) -> Callable[[], None]:
    """Launches through the driver, in whichever stream PyTorch is using."""
    x = 3 * torch.randn(rows, cols, device="cuda")
    y = torch.empty_like(x)
    driver, module, function = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_void_p()
    driver.cuModuleLoad(ctypes.byref(module), bytes(cubin))
    driver.cuModuleGetFunction(ctypes.byref(function), module, b"_Z7softmaxPKfPfi")
    values = [ctypes.c_void_p(x.data_ptr()), ctypes.c_void_p(y.data_ptr()), ctypes.c_int(cols)]

    def launch() -> None:
        stream = ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)
        arguments = (ctypes.c_void_p * 3)(*map(ctypes.addressof, values))
        if status := driver.cuLaunchKernel(function, rows, 1, 1, 32, 1, 1, 0, stream, arguments, None):
            raise RuntimeError(f"cuLaunchKernel gave {status} for {tuple(x.shape)} and {tuple(y.shape)}")

    launch()
    torch.testing.assert_close(y, x.softmax(1))
    return launch


def compare_times(kfarm: str, folder: Path) -> None:
    write_suite(folder)
    ours = bench(kfarm, folder, "peer.yaml")
    cubin = folder.parent / "softmax.cubin"
    subprocess.run(["nvcc", "-cubin", "-arch=native", "-o", cubin, folder / "softmax.cu"], check=True)
    print(f"{torch.cuda.get_device_name()}; microseconds\n")
    print("| Shape | Cold | `do_bench` | Warm | `do_bench_cudagraph` |\n| --- | --- | --- | --- | --- |")
    for rows, cols in SHAPES:
        launch, cells = launcher(cubin, rows, cols), [f"{rows}x{cols}"]
        for name, peer in (("cold", do_bench), ("warm", do_bench_cudagraph)):
            own, theirs = 1e6 * ours[f"{cells[0]}/{name}"], 1e3 * peer(launch, return_mode="median")
            cells += [f"{own:.2f}", f"{theirs:.2f} ({own / theirs - 1:+.1%})"]
        print("|", " | ".join(cells), "|", flush=True)


def time_edits(kfarm: str, folder: Path) -> None:
    seconds = []
    for _ in range(EDITS):
        with (folder / "softmax.cu").open("a") as source:
            source.write(f"// {time.time_ns()}\n")
        start = time.perf_counter()
        bench(kfarm, folder, "kfarm.yaml")
        seconds.append(time.perf_counter() - start)
    print(f"\nFrom an edit to checked times: median {statistics.median(seconds):.2f} s, longest {max(seconds):.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        program, copy = str(Path(sys.argv[1]).resolve()), Path(shutil.copytree(EXAMPLE, Path(temporary) / "softmax"))
        compare_times(program, copy)
        time_edits(program, copy)

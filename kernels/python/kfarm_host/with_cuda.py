"""PyTorch and Triton on NVIDIA's GPUs."""

import sys

import torch

from .cuda_timing import EventTimer, flusher
from .failure import Failure
from .timing import Call, Timer, WallTimer, Workload
from .with_torch import Torch


class TorchOnCUDA(Torch):
    def __init__(self, index: int) -> None:
        super().__init__()
        if index >= torch.cuda.device_count() or torch.version.cuda is None or not torch.cuda.is_available():
            raise Failure("no_tool", f"torch {torch.__version__} of {sys.executable} cannot reach CUDA device {index}")
        torch.cuda.set_device(index)
        self.device = f"cuda:{index}"
        self.synchronize, self.sleep = torch._C._cuda_synchronize, torch._C._cuda_sleep

    def capture(self, call: Call, folder: str) -> None:
        self.synchronize()
        with torch.cuda.profiler.profile():  # type: ignore[no-untyped-call, unused-ignore]
            call()
            self.synchronize()

    def timer(self, work: Workload) -> Timer:
        flush = [flusher()] if work.cold else []
        if work.synchronous:
            return WallTimer(work, self.synchronize, flush)
        return EventTimer(work, self.synchronize, self.sleep, flush)

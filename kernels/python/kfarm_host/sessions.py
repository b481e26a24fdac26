"""Chooses the framework and the kind of session. All the host's code is imported here, before any of the user's."""

import contextlib
import gc
import importlib
import sys

from . import cuda_context
from .failure import Failure
from .framework import Framework
from .helper import Helper
from .kernel import Kernel
from .protocol import Job
from .shipped_kernel import ShippedKernel

PACKAGES = {"numpy": [], "torch": ["torch"], "triton": ["torch", "triton"], "mlx": ["mlx.core"]}


def import_packages(job: Job) -> None:
    for package in PACKAGES[job["framework"]] + (["torch"] if job["module"] else []):
        try:
            importlib.import_module(package)
        except Exception as error:
            advice = "--option python.path=PATH names another Python"
            raise Failure("no_tool", f"{sys.executable} cannot import {package} ({error}); {advice}") from error


def open_session(job: Job) -> object:
    on_cuda = job["backend"] == "cuda" and "torch" in PACKAGES[job["framework"]]
    with cuda_context.opening(job["device"]) if on_cuda else contextlib.nullcontext():
        import_packages(job)
    framework = open_framework(job)
    gc.freeze()
    gc.enable()
    if job["role"] == "oracle":
        from .oracle import Oracle

        return Oracle(job, framework)
    if job["role"] == "peer":
        return ShippedKernel(job, framework)
    if job["role"]:
        return Helper(job, framework)
    if job["module"]:
        from .module_kernel import ModuleKernel

        return ModuleKernel(job, framework)
    return Kernel(job, framework)


def open_framework(job: Job) -> Framework:
    if job["framework"] == "numpy":
        return Framework()
    if job["framework"] == "mlx":
        from .with_mlx import MLX

        return MLX(job["backend"] == "metal")
    if job["backend"] == "cuda":
        from .with_cuda import TorchOnCUDA

        return TorchOnCUDA(job["device"])
    from .with_torch import Torch, TorchOnMetal

    return TorchOnMetal() if job["backend"] == "metal" else Torch()

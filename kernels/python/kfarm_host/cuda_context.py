"""Makes a GPU's context, which takes a third of a second, while PyTorch is still being imported."""

import contextlib
import ctypes
import os
import threading
from collections.abc import Iterator


@contextlib.contextmanager
def opening(index: int) -> Iterator[None]:
    # PyTorch sets this before it starts the driver.
    os.environ.setdefault("CUDA_MODULE_LOADING", "LAZY")
    thread = threading.Thread(target=retain, args=[index])
    thread.start()
    try:
        yield
    finally:
        thread.join()


def retain(index: int) -> None:
    """PyTorch takes up the same context. Whatever fails here fails there too, where it is explained."""
    with contextlib.suppress(OSError, AttributeError):
        driver, device, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_int(), ctypes.c_void_p()
        if driver.cuInit(0) == 0 and driver.cuDeviceGet(ctypes.byref(device), index) == 0:
            driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), device)

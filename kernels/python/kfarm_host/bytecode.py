"""Bytecode for installed packages that came without any, as uv leaves them. PyTorch then takes seconds longer to import.

A kernel must not write what a later job's host will run. So the worker runs this file by itself to fill the folder,
with none of the user's code, and jobs only read it. Python holds each file in it against its source, as it does its own.
"""

import importlib
import importlib.util
import os
import sys
from importlib import machinery


def use(folder: str) -> None:
    """From now on, bytecode that is not beside its source is looked for under folder, and written only there."""

    class Loader(machinery.SourceFileLoader):
        def get_data(self, path: str) -> bytes:
            elsewhere = str(path).endswith(".pyc") and not os.path.exists(path)
            return super().get_data(folder + str(path) if elsewhere else path)

        def set_data(self, path: str, data: bytes, *, _mode: int = 0o666) -> None:  # type: ignore[override]
            super().set_data(folder + path, data)

    hook = machinery.FileFinder.path_hook(
        (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
        (Loader, machinery.SOURCE_SUFFIXES),
        (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
    )
    sys.path_hooks.insert(0, hook)
    sys.path_importer_cache.clear()


def fill(folder: str, modules: list[str]) -> None:
    """Imports those modules whose packages have no bytecode, once for each version."""
    sys.path[:] = filter(None, sys.path)
    sys.dont_write_bytecode = False
    # Jobs may run as another user.
    os.umask(0o022)
    use(folder)
    for module in modules:
        spec = importlib.util.find_spec(module.partition(".")[0])
        if spec is None or spec.origin is None or spec.cached is None or os.path.exists(spec.cached):
            continue
        done = f"{folder}{spec.cached}.{os.stat(spec.origin).st_mtime_ns}.done"
        if not os.path.exists(done):
            importlib.import_module(module)
            os.mkdir(done)


if __name__ == "__main__":
    fill(sys.argv[1], sys.argv[2:])

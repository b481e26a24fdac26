"""What runs first. Any Python 3 can read this file, so that one which is too old can say so."""

import gc
import importlib.util
import json
import os
import sys

OLDEST = (3, 10)


def main(bytecode_folder: str) -> None:
    if sys.version_info < OLDEST:
        refuse(f"is Python {sys.version.split()[0]}, and kernels need {OLDEST[0]}.{OLDEST[1]} or later")
    if importlib.util.find_spec("numpy") is None:
        refuse("has no numpy")
    # Imports make many objects and little garbage. The session turns collection on again.
    gc.disable()
    if bytecode_folder:
        from . import bytecode

        bytecode.use(bytecode_folder)
    from .protocol import serve
    from .sessions import open_session

    serve(open_session)


def refuse(problem: str) -> None:
    reply = {"kind": "no_tool", "error": f"{sys.executable} {problem}; --option python.path=PATH names another Python"}
    os.write(4, json.dumps(reply).encode() + b"\n")
    sys.exit()

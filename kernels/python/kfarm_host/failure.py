"""Turns exceptions into reasons that start with the user's file and line."""

import os
import re
import sys
import traceback
from pathlib import Path

# The process starts in the suite file's folder.
ROOT = Path.cwd()
HOST = Path(__file__).resolve().parent
LONGEST_MESSAGE = 600
# What PyTorch and Triton say when the machine lacks something that they compile with.
MISSING_TOOL = re.compile(
    r"Ninja is required|CUDA_HOME environment variable is not set|No working C\+\+ compiler"
    r"|Failed to find C compiler|Cannot find a working triton installation"
)


class Failure(Exception):
    """Ends the job. The kinds are those of child.Reply."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


def explain(error: BaseException, kind: str = "crashed") -> Failure:
    lines = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    message = str(error)
    if isinstance(error, SyntaxError) and error.filename:
        lines, message = [*lines, (error.filename, error.lineno)], error.msg
    cause: BaseException | None = error
    while cause is not None:
        if line := triton_line(cause):
            kind, lines, message = "unbuilt", [*lines, line], str(cause.__cause__ or cause).split("^\n")[-1].strip()
        cause = cause.__cause__
    places = [f"{os.path.relpath(file, ROOT)}:{line}" for file, line in reversed(lines) if is_users(file)]
    reason = f"{type(error).__name__}: {shorten(message)}"
    if places:
        reason = f"{places[0]}: {reason}" + (f" (called from {', '.join(places[1:4])})" if places[1:] else "")
    if MISSING_TOOL.search(message):
        kind = "no_tool"
    elif not places and type(error).__name__ in ("MemoryError", "OutOfMemoryError"):
        kind = "transient"
    if kind == "unbuilt" or len(message) > LONGEST_MESSAGE:
        traceback.print_exception(error)
    return Failure(kind, reason)


def is_users(file: str) -> bool:
    path = Path(file).resolve()
    installed = "site-packages" in path.parts or path.is_relative_to(Path(os.__file__).resolve().parent)
    # A suite file may lie in a folder beside the sources.
    nearby = path.is_relative_to(ROOT) or any(path.is_relative_to(folder) for folder in FOLDERS)
    return nearby and not installed and not path.is_relative_to(HOST) and path.is_file()


# The folders that the user's modules are imported from.
FOLDERS: list[Path] = []


def triton_line(error: BaseException) -> tuple[str, int] | None:
    """Triton's compiler gives a function's text and a line within that, but no file."""
    text, line = getattr(error, "src", None), getattr(getattr(error, "node", None), "lineno", None)
    if not isinstance(text, str) or not isinstance(line, int):
        return None
    for module in list(sys.modules.values()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if isinstance(file, str) and file.endswith(".py") and is_users(file):
            before, found, _ = Path(file).read_text(errors="replace").partition(text.strip())
            if found:
                return file, before.count("\n") + line
    return None


def shorten(message: str) -> str:
    """A compiler's errors come after its long command lines."""
    if len(message) > LONGEST_MESSAGE:
        message = "\n".join(line for line in message.splitlines() if re.search(r"\berror\b ?[:#]", line)) or message
    return message[:LONGEST_MESSAGE].strip()

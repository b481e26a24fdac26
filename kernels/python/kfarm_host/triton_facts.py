"""What Triton's compiler tells of the kernels that one call launches."""

import hashlib
import struct
import sys
from collections.abc import Iterator
from typing import Any

from .timing import Call


def launches_of(call: Call) -> list[tuple[Any, Any]]:
    """Makes the call, and lists each launch's compiled kernel and grid. Triton asks for metadata at every launch."""
    compiled = getattr(sys.modules.get("triton.compiler"), "CompiledKernel", None)
    if compiled is None or not hasattr(compiled, "launch_metadata"):
        return []
    launches, original = [], compiled.launch_metadata

    def note(kernel: Any, grid: Any, *rest: Any) -> Any:
        launches.append((kernel, grid))
        return original(kernel, grid, *rest)

    compiled.launch_metadata = note
    try:
        call()
    finally:
        compiled.launch_metadata = original
    return launches


def instructions(cubin: bytes) -> Iterator[bytes]:
    """The executable sections of an ELF file. The rest has line numbers and paths."""
    executable = 4
    (table,), (entry_bytes, count) = struct.unpack_from("<Q", cubin, 0x28), struct.unpack_from("<HH", cubin, 0x3A)
    for i in range(count):
        flags, _, offset, size = struct.unpack_from("<4Q", cubin, table + i * entry_bytes + 8)
        if flags & executable:
            yield cubin[offset : offset + size]


def describe(launches: list[tuple[Any, Any]], only_launches: bool) -> dict[str, Any]:
    """Fields of the details. There is no digest if the call may do more than launch these."""
    try:
        code = {id(kernel): b"".join(instructions(kernel.asm["cubin"])) for kernel, _ in launches}
        facts = {
            "registers": max(kernel.n_regs for kernel, _ in launches),
            # Triton counts words of local memory.
            "spill_bytes": 4 * max(kernel.n_spills for kernel, _ in launches),
            "shared_bytes": max(kernel.metadata.shared for kernel, _ in launches),
            "code_bytes": sum(map(len, code.values())),
        }
        shapes = [(code[id(kernel)], grid, kernel.metadata.num_warps) for kernel, grid in launches]
    except (AttributeError, KeyError, TypeError, ValueError, struct.error):
        # There were no launches, or another version of Triton keeps these elsewhere.
        return {}
    digest = hashlib.sha256(repr(shapes).encode()).hexdigest()[:32]
    return {"facts": facts, "code": digest if only_launches else ""}

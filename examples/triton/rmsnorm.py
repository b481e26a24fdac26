import torch
import triton
import triton.language as tl


@triton.jit
def rmsnorm_rows(x, gain, y, cols, BLOCK: tl.constexpr):  # Triton reads annotations as types of its own.
    """A program takes a row, which must fit in BLOCK."""
    columns = tl.arange(0, BLOCK)
    inside = columns < cols
    offsets = tl.program_id(0).to(tl.int64) * cols + columns
    row = tl.load(x + offsets, mask=inside, other=0).to(tl.float32)
    scale = tl.rsqrt(tl.sum(row * row) / cols + 1e-6)
    tl.store(y + offsets, row * scale * tl.load(gain + columns, mask=inside), mask=inside)


def rmsnorm(x: torch.Tensor, gain: torch.Tensor) -> torch.Tensor:
    rows, cols = x.shape
    y = torch.empty_like(x)
    rmsnorm_rows[(rows,)](x, gain, y, cols, BLOCK=triton.next_power_of_2(cols), num_warps=8)
    return y

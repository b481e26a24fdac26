import triton
import triton.language as tl


@triton.jit
def twice(x, y, BLOCK: tl.constexpr):
    places = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + places, 2 * tl.load(x + places))


def in_torch(x):
    return 2 * x

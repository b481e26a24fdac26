"""MLX on the built-in operations.

Each entry is called off the clock whenever the inputs change, and returns the call to time.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import mlx.core as mx  # type: ignore[import-not-found, unused-ignore]  # Some builds have no stubs.

Call = Callable[[], Sequence[Any]]


def matmul(a: Any, b: Any) -> Call:
    return lambda: (a @ b.T,)


def forward(q: Any, k: Any, v: Any, causal: bool, scale: float) -> Call:
    return lambda: (_attend(q, k, v, causal=causal, scale=scale),)


def backward(q: Any, k: Any, v: Any, do: Any, causal: bool, scale: float) -> Call:
    """MLX keeps nothing from a forward pass, so what the gradients need of one is timed."""
    attend = partial(_attend, causal=causal, scale=scale)
    return lambda: mx.vjp(attend, [q, k, v], [do])[1]


def _attend(q: Any, k: Any, v: Any, causal: bool, scale: float) -> Any:
    return mx.fast.scaled_dot_product_attention(q, k, v, scale=scale, mask="causal" if causal else None)

"""PyTorch on the built-in operations.

Each entry is called off the clock whenever the inputs change, and returns the call to time.
"""

from collections.abc import Callable
from contextlib import nullcontext

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

Call = Callable[[], tuple[Tensor, ...]]

KERNELS = {
    "any": None,
    "cudnn": SDPBackend.CUDNN_ATTENTION,
    "flash": SDPBackend.FLASH_ATTENTION,
    "efficient": SDPBackend.EFFICIENT_ATTENTION,
}


def matmul(a: Tensor, b: Tensor) -> Call:
    return lambda: (torch.nn.functional.linear(a, b),)


def forward(q: Tensor, k: Tensor, v: Tensor, causal: bool, scale: float, kernel: str = "any") -> Call:
    attend = _attention(q, k, v, causal, scale, kernel)
    return lambda: (attend(),)


def backward(q: Tensor, k: Tensor, v: Tensor, do: Tensor, causal: bool, scale: float, kernel: str = "any") -> Call:
    """The forward pass is not timed, just as for the built-in kernels."""
    q, k, v = (operand.detach().requires_grad_() for operand in (q, k, v))
    with torch.enable_grad():  # type: ignore[no-untyped-call, unused-ignore]
        out = _attention(q, k, v, causal, scale, kernel)()
    # Reading a value waits for the device.
    out[0, 0, 0, 0].item()
    return lambda: torch.autograd.grad(out, (q, k, v), do, retain_graph=True)


def _attention(q: Tensor, k: Tensor, v: Tensor, causal: bool, scale: float, kernel: str) -> Callable[[], Tensor]:
    if kernel not in KERNELS:
        raise ValueError(f"kernel must be one of {', '.join(KERNELS)}, not {kernel}")
    queries, keys, grouped, chosen = q.shape[2], k.shape[2], q.shape[1] != k.shape[1], KERNELS[kernel]
    # is_causal aligns the mask with the first key, and the operation with the last.
    mask = _shifted_mask(queries, keys, q.device) if causal and 1 < queries < keys else None

    def attend() -> Tensor:
        with nullcontext() if chosen is None else sdpa_kernel(chosen):
            return torch.nn.functional.scaled_dot_product_attention(
                q, k, v, mask, is_causal=causal and queries == keys, scale=scale, enable_gqa=grouped
            )

    return attend


def _shifted_mask(queries: int, keys: int, device: torch.device) -> Tensor:
    if device.type != "cuda":
        return torch.ones(queries, keys, dtype=torch.bool, device=device).tril(keys - queries)
    # Only CUDA's kernels take the mask without its matrix, and the import takes seconds.
    from torch.nn.attention.bias import causal_lower_right

    return causal_lower_right(queries, keys)

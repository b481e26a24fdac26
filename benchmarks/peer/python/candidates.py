"""PyTorch on an NVIDIA GPU: each kernel behind scaled_dot_product_attention, and cuBLAS."""

import dataclasses
from collections.abc import Callable

import torch
from attention_inputs import AttentionInputs, attention_inputs, has_shifted_mask
from timing import GraphTimer, Job, stream
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.attention.bias import causal_lower_right

DTYPES = {"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16}
KERNELS_16 = {"FlashAttention-2": SDPBackend.FLASH_ATTENTION, "cuDNN": SDPBackend.CUDNN_ATTENTION}
KERNELS = {"f16": KERNELS_16, "bf16": KERNELS_16, "f32": {"efficient": SDPBackend.EFFICIENT_ATTENTION}}

Call = Callable[[], object]


def inputs_for(job: Job, kernel: SDPBackend) -> AttentionInputs:
    """The efficient kernel has no grouped heads, so it gets them repeated, untimed."""
    torch.cuda.set_stream(stream())
    x = attention_inputs(job, DTYPES[job.dtype])
    group = x.q.shape[1] // x.k.shape[1]
    if group == 1 or kernel != SDPBackend.EFFICIENT_ATTENTION:
        return x
    return dataclasses.replace(x, k=x.k.repeat_interleave(group, 1), v=x.v.repeat_interleave(group, 1))


def attend(x: AttentionInputs, kernel: SDPBackend) -> torch.Tensor:
    queries, keys, grouped = x.q.shape[2], x.k.shape[2], x.q.shape[1] != x.k.shape[1]
    mask = causal_lower_right(queries, keys) if x.causal and queries < keys else None
    with sdpa_kernel(kernel):
        return torch.nn.functional.scaled_dot_product_attention(
            x.q, x.k, x.v, mask, is_causal=x.causal and mask is None, scale=x.scale, enable_gqa=grouped
        )


def forward(x: AttentionInputs, kernel: SDPBackend) -> Call:
    return lambda: attend(x, kernel)


def backward(x: AttentionInputs, kernel: SDPBackend) -> Call:
    q, k, v = (operand.detach().requires_grad_() for operand in (x.q, x.k, x.v))
    out = attend(dataclasses.replace(x, q=q, k=k, v=v), kernel)
    return lambda: torch.autograd.grad(out, (q, k, v), x.d_out, retain_graph=True)


def candidates(job: Job, make: Callable[[AttentionInputs, SDPBackend], Call]) -> dict[str, GraphTimer]:
    """PyTorch can give cuDNN a shifted mask only as a whole matrix, which is no fair comparison."""
    return {
        name: GraphTimer(job, make(inputs_for(job, kernel), kernel))
        for name, kernel in KERNELS[job.dtype].items()
        if kernel != SDPBackend.CUDNN_ATTENTION or not has_shifted_mask(job)
    }


def forward_candidates(job: Job) -> dict[str, GraphTimer]:
    return candidates(job, forward)


def backward_candidates(job: Job) -> dict[str, GraphTimer]:
    """PyTorch cannot run a stage alone."""
    return candidates(job, backward) if job.params["stage"] == "all" else {}


def matmul_candidates(job: Job) -> dict[str, GraphTimer]:
    """cuBLAS picks its kernel by the order of the operands. PyTorch's default keeps it from rounding f32 to TF32."""
    torch.cuda.set_stream(stream())
    m, n, k = (job.params[side] for side in "mnk")
    shapes = ((m, k), (n, k), (m, n), (n, m))
    a, b, c, c_transposed = (torch.randn(dims, dtype=DTYPES[job.dtype], device="cuda") for dims in shapes)
    return {
        "cuBLAS": GraphTimer(job, lambda: torch.mm(a, b.T, out=c)),
        "cuBLAS swapped": GraphTimer(job, lambda: c.copy_(torch.mm(b, a.T, out=c_transposed).T)),
    }


BY_OPERATION = {
    "attention-forward": forward_candidates,
    "attention-backward": backward_candidates,
    "matmul": matmul_candidates,
}

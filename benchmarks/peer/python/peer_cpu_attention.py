"""PyTorch's flash attention on the CPU.

These are the kernels behind scaled_dot_product_attention, called without its
checks or autograd. They take grouped heads and strided layouts as they are.
"""

from collections.abc import Callable

import torch
from attention_inputs import AttentionInputs, attention_inputs
from contract import DTYPES, Job, Peers, Run, by_wall_clock

FORWARD = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu.default
BACKWARD = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu_backward.default

Call = Callable[[], tuple[torch.Tensor, ...]]


def forward(x: AttentionInputs) -> Call:
    return lambda: FORWARD(x.q, x.k, x.v, 0.0, x.causal, scale=x.scale)


def backward(x: AttentionInputs) -> Call:
    out, log_sums = forward(x)()
    return lambda: BACKWARD(x.d_out, x.q, x.k, x.v, out, log_sums, 0.0, x.causal, scale=x.scale)


def candidates(job: Job, kernel: Callable[[AttentionInputs], Call]) -> dict[str, Run]:
    """Offer f32 for an f16 job too: most CPUs have no f16 arithmetic, and run it slower."""
    return {
        f"flash {name}": by_wall_clock(kernel(attention_inputs(job, DTYPES[name], "cpu")))
        for name in sorted({job.dtype, "f32"})
    }


def forward_candidates(job: Job) -> dict[str, Run]:
    return candidates(job, forward)


def backward_candidates(job: Job) -> dict[str, Run]:
    """PyTorch cannot run a stage alone."""
    return candidates(job, backward) if job.params["stage"] == "all" else {}


PEERS: Peers = {
    ("cpu", "attention-forward"): forward_candidates,
    ("cpu", "attention-backward"): backward_candidates,
}

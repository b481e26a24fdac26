"""PyTorch's flash attention on the CPU.

These are the kernels behind scaled_dot_product_attention, called without its
checks or autograd. They take grouped heads and strided layouts as they are.
"""

from collections.abc import Callable

import torch
from attention_inputs import AttentionInputs, attention_inputs, has_shifted_mask
from contract import DTYPES, Job, Peers, Run, by_wall_clock

FORWARD = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu.default
BACKWARD = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu_backward.default

# Past this the score matrix leaves the caches, and is not worth trying.
MOST_SCORES = 1 << 24

Call = Callable[[], tuple[torch.Tensor, ...]]


def forward(x: AttentionInputs) -> Call:
    return lambda: FORWARD(x.q, x.k, x.v, 0.0, x.causal, scale=x.scale)


def backward(x: AttentionInputs) -> Call:
    out, log_sums = forward(x)()
    return lambda: BACKWARD(x.d_out, x.q, x.k, x.v, out, log_sums, 0.0, x.causal, scale=x.scale)


def whole_matrix(x: AttentionInputs) -> Call:
    """Two batched products around a softmax, which can beat flash on small cases."""
    seq = x.q.shape[2]
    mask = torch.full((seq, seq), -torch.inf).triu(1)

    def call() -> tuple[torch.Tensor, ...]:
        q, k, v = (t.flatten(0, 1) for t in (x.q, x.k, x.v))
        logits = torch.baddbmm(mask, q, k.mT, beta=int(x.causal), alpha=x.scale)
        return (torch.bmm(logits.softmax(-1), v),)

    return call


def candidates(job: Job, kernel: Callable[[AttentionInputs], Call]) -> dict[str, Run]:
    """Offer f32 for a 16-bit job too: most CPUs have no 16-bit arithmetic, and run it slower."""
    if has_shifted_mask(job):
        return {}
    return {
        f"flash {name}": by_wall_clock(kernel(attention_inputs(job, DTYPES[name], "cpu")))
        for name in sorted({job.dtype, "f32"})
    }


def forward_candidates(job: Job) -> dict[str, Run]:
    runs = candidates(job, forward)
    p = job.params
    if "kv_seq" not in p and p["heads"] == p["kv_heads"] and p["batch"] * p["heads"] * p["seq"] ** 2 <= MOST_SCORES:
        runs["whole matrix f32"] = by_wall_clock(whole_matrix(attention_inputs(job, torch.float32, "cpu")))
    return runs


def backward_candidates(job: Job) -> dict[str, Run]:
    """PyTorch cannot run a stage alone."""
    return candidates(job, backward) if job.params["stage"] == "all" else {}


PEERS: Peers = {
    ("cpu", "attention-forward"): forward_candidates,
    ("cpu", "attention-backward"): backward_candidates,
}

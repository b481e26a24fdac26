"""Attention's inputs in a job's layout, seen as PyTorch's [batch, heads, seq, head_dim]."""

from dataclasses import dataclass

import torch
from contract import Job


@dataclass(frozen=True)
class AttentionInputs:
    q: torch.Tensor
    k: torch.Tensor
    v: torch.Tensor
    d_out: torch.Tensor
    causal: bool
    scale: float


def attention_inputs(job: Job, dtype: torch.dtype, device: str) -> AttentionInputs:
    p = job.params
    batch, seq, head_dim = p["batch"], p["seq"], p["head_dim"]

    def normal(*dims: int) -> torch.Tensor:
        return torch.randn(dims, dtype=dtype, device=device)

    def operand(heads: int) -> torch.Tensor:
        if p["layout"] == "bthd":
            return normal(batch, seq, heads, head_dim).transpose(1, 2)
        return normal(batch, heads, seq, head_dim)

    if p["layout"] == "packed":
        q, k, v = normal(3, batch, p["heads"], seq, head_dim).unbind()
    else:
        q, k, v = operand(p["heads"]), operand(p["kv_heads"]), operand(p["kv_heads"])
    return AttentionInputs(q, k, v, operand(p["heads"]), p["causal"], p["scale"])

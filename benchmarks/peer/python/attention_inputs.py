"""Attention's inputs in a job's layout, seen as PyTorch's [batch, heads, seq, head_dim]."""

from dataclasses import dataclass

import torch
from timing import Job


@dataclass(frozen=True)
class AttentionInputs:
    q: torch.Tensor
    k: torch.Tensor
    v: torch.Tensor
    d_out: torch.Tensor
    causal: bool
    scale: float


def attention_inputs(job: Job, dtype: torch.dtype) -> AttentionInputs:
    p = job.params
    batch, seq, head_dim = p["batch"], p["seq"], p["head_dim"]
    keys = p.get("kv_seq", seq)

    def normal(*dims: int) -> torch.Tensor:
        return torch.randn(dims, dtype=dtype, device="cuda")

    def operand(heads: int, rows: int) -> torch.Tensor:
        if p["layout"] == "bthd":
            return normal(batch, rows, heads, head_dim).transpose(1, 2)
        return normal(batch, heads, rows, head_dim)

    if p["layout"] == "packed":
        q, k, v = normal(3, batch, p["heads"], seq, head_dim).unbind()
    else:
        q, k, v = operand(p["heads"], seq), operand(p["kv_heads"], keys), operand(p["kv_heads"], keys)
    # A single query is the last, and sees every key.
    return AttentionInputs(q, k, v, operand(p["heads"], seq), p["causal"] and seq > 1, p["scale"])


def has_shifted_mask(job: Job) -> bool:
    """Whether the mask is aligned with the last key in a way that is_causal, which starts at the first, cannot say."""
    return bool(job.params["causal"] and job.params["seq"] > 1 and "kv_seq" in job.params)

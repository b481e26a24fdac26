"""Time PyTorch's f32 attention on one case, by the wall time of a synchronous call, and print JSON lines."""

import json
import statistics
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch.nn.functional import scaled_dot_product_attention

HEAD_DIM = 64
WARM_UP_SECONDS = 0.2
SAMPLING_SECONDS = 1.0
FEWEST_SAMPLES = 3


class Case(NamedTuple):
    batch: int
    seq: int
    heads: int = 8
    kv_heads: int = 8
    causal: bool = False
    # Training cases are laid out [batch, seq, heads, head_dim], and have a backward pass.
    training: bool = False


CASES = {
    "Latency_BS1": Case(1, 128),
    "Throughput_BS64": Case(64, 128),
    "Heavy_BS256": Case(256, 128),
    "Causal_BS1": Case(1, 128, causal=True),
    "Causal_BS32": Case(32, 256, causal=True),
    "gpt-smoke": Case(32, 128, 4, 2, causal=True, training=True),
    "gpt-10m": Case(64, 512, 6, 6, causal=True, training=True),
    "gpt-25m": Case(64, 1024, causal=True, training=True),
}


def random_heads(case: Case, heads: int, device: str) -> torch.Tensor:
    if case.training:
        return torch.randn(case.batch, case.seq, heads, HEAD_DIM, device=device).transpose(1, 2).requires_grad_()
    return torch.randn(case.batch, heads, case.seq, HEAD_DIM, device=device)


def sample(call: Callable[[], object], device: str, seconds: float, fewest: int) -> list[float]:
    samples: list[float] = []
    end = time.perf_counter() + seconds
    while len(samples) < fewest or time.perf_counter() < end:
        start = time.perf_counter()
        call()
        if device != "cpu":
            torch.accelerator.synchronize()
        samples.append(time.perf_counter() - start)
    return samples


def report(name: str, call: Callable[[], object], flops: float, device: str) -> None:
    sample(call, device, WARM_UP_SECONDS, 1)
    samples = sample(call, device, SAMPLING_SECONDS, FEWEST_SAMPLES)
    print(json.dumps({"name": name, "samples": samples, "tflops": flops / statistics.median(samples) / 1e12}))


def main(case: Case, device: str) -> None:
    q, k, v = (random_heads(case, heads, device) for heads in (case.heads, case.kv_heads, case.kv_heads))
    pairs = case.seq * (case.seq + 1) / 2 if case.causal else case.seq**2
    flops = 4 * HEAD_DIM * pairs * case.batch * case.heads

    def forward() -> torch.Tensor:
        return scaled_dot_product_attention(q, k, v, is_causal=case.causal, enable_gqa=case.kv_heads != case.heads)

    report("forward", forward, flops, device)
    if case.training:
        out = forward()
        d_out = torch.randn_like(out)
        report("backward", lambda: torch.autograd.grad(out, (q, k, v), d_out, retain_graph=True), 2.5 * flops, device)


if __name__ == "__main__":
    main(CASES[sys.argv[1]], sys.argv[2])

"""PyTorch's f32 matrix product on the CPU."""

import torch
from contract import Job, Peers, Run, by_wall_clock


def matmul(job: Job) -> dict[str, Run]:
    """Give each way of writing A·Bᵀ: the BLAS picks its kernel by the order of the operands."""
    m, n, k = (job.params[name] for name in "mnk")
    a, b = torch.randn(m, k), torch.empty(n, k).uniform_(-1, 1)
    a_transposed, b_transposed = a.T, b.T
    c, c_transposed = torch.empty(m, n), torch.empty(n, m)

    def swapped() -> None:
        torch.mm(b, a_transposed, out=c_transposed)
        c.copy_(c_transposed.T)

    return {
        "mm": by_wall_clock(lambda: torch.mm(a, b_transposed, out=c)),
        "linear": by_wall_clock(lambda: torch.nn.functional.linear(a, b)),
        "swapped mm": by_wall_clock(swapped),
    }


PEERS: Peers = {("cpu", "matmul"): matmul}

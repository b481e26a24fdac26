import torch


def rmsnorm(x: torch.Tensor, gain: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.rms_norm(x, gain.shape, gain, eps=1e-6)

"""Muon: momentum whose update is made orthogonal (Jordan and others 2024). PyTorch's own takes no convolutions."""

from typing import Any

import torch
from torch import Tensor

_MOMENTUM = 0.92
_WEIGHT_DECAY = 0.03


def _orthogonalised(matrix: Tensor) -> Tensor:
    """Bring all singular values near one by Newton-Schulz steps, with the paper's coefficients."""
    matrix = (matrix / (matrix.norm() + 1e-12)).bfloat16()
    for _ in range(4):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.775 * gram) @ matrix
    return matrix


class Muon(torch.optim.Optimizer):
    def __init__(self, parameters: list[torch.nn.Parameter]) -> None:
        super().__init__(parameters, {"lr": 0.0})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        rate = self.param_groups[0]["lr"]
        for weight in self.param_groups[0]["params"]:
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
            momentum.lerp_(weight.grad, 1 - _MOMENTUM)
            nesterov = weight.grad.lerp(momentum, _MOMENTUM)
            update = _orthogonalised(nesterov.flatten(1)).reshape(weight.shape)
            weight.mul_(1 - _WEIGHT_DECAY * rate).sub_(update, alpha=rate)

"""Train the network for a given time, on a CPU or a GPU. An interrupted run resumes from its checkpoint."""

import argparse
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from torch.utils.data import DataLoader

from training.mixtures import Example, Mixtures
from training.network import Network
from training.validation import mean_gains

_CHECKPOINT_S = 60
_CHECKPOINTS_PER_VALIDATION = 5
_WARM_UP_STEPS = 30
_STEM_WEIGHTS = (1, 0.55, 0.55, 0.2)
_FLOOR = 0.002
"""An error of this share of the mixture counts as solved, so that easy examples and silent stems do not take over."""


class Muon(torch.optim.Optimizer):
    """Momentum whose update is made orthogonal (Jordan et al. 2024). PyTorch's own takes no convolutions."""

    def __init__(self, parameters: list[torch.nn.Parameter]) -> None:
        super().__init__(parameters, {"lr": 0.0})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        rate = self.param_groups[0]["lr"]
        for weight in self.param_groups[0]["params"]:
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
            update = weight.grad.lerp(momentum.lerp_(weight.grad, 0.08), 0.92).flatten(1)
            update = (update / (update.norm() + 1e-12)).bfloat16()
            for _ in range(4):
                gram = update @ update.T
                update = 3.4445 * update + (2.0315 * gram @ gram - 4.775 * gram) @ update
            weight.mul_(1 - 0.03 * rate).sub_(update.reshape(weight.shape), alpha=rate)


def errors_db(odds: Tensor, batch: Example) -> Tensor:
    """Give each stem's error against the truth in dB, (batch, stems): mostly as it is, and partly whitened.

    The first is what SDR measures. Without the second, cymbals and consonants would hardly count beside the bass.
    """
    masks = odds.float().contiguous().softmax(2)
    error = (masks * (masks * batch.mixture - 2 * batch.shared)).sum((1, 3)) + batch.wanted
    mixture = batch.mixture.sum((1, 3))
    whitening = (mixture + 1e-4 * mixture.mean(2, keepdim=True)) ** -0.6

    def relative_db(weights: Tensor | float) -> Tensor:
        missed, whole, wanted = ((power * weights).sum(2) for power in (error, mixture, batch.wanted))
        return 10 * torch.log10((missed + _FLOOR * whole + 0.02 * wanted) / (wanted + _FLOOR * whole))

    return 0.8 * relative_db(1) + 0.2 * relative_db(whitening)


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("material", type=Path, help="the folder that holds voices/ and backing/")
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("--minutes", type=float, default=240, help="in all, with the time that the checkpoint has had")
    parser.add_argument("--corpus", type=Path, help="songs to score now and then")
    parser.add_argument("--batch", type=int, default=8)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--workers", type=int, default=1, help="processes that make examples; a GPU needs many")
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    return parser.parse_args()


def main() -> None:
    arguments = _arguments()
    torch.set_num_threads(arguments.threads)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)

    network = Network().to(arguments.device, memory_format=torch.channels_last)
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.995), use_buffers=True).eval()
    hidden = [weight for weight in network.body.parameters() if weight.ndim > 1]
    others = [weight for weight in network.parameters() if all(weight is not other for other in hidden)]
    optimisers = {"muon": (Muon(hidden), 0.012), "adam": (torch.optim.Adam(others, betas=(0.9, 0.98)), 0.004)}
    parts: dict[str, Any] = {"network": network, "average": average} | {k: pair[0] for k, pair in optimisers.items()}
    step, spent_s = 0, 0.0
    if arguments.checkpoint.exists():
        saved = torch.load(arguments.checkpoint, arguments.device, weights_only=True)
        step, spent_s = saved["step"], saved["spent_s"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])

    numbers = range(step * arguments.batch, sys.maxsize)
    loader = DataLoader(Mixtures(arguments.material), arguments.batch, sampler=numbers, num_workers=arguments.workers)
    began, total_s, checkpoints, history = time.monotonic() - spent_s, 60 * arguments.minutes, spent_s // 60, []
    for examples in loader:
        step += 1
        batch = Example(*(part.to(arguments.device) for part in examples))
        with torch.autocast(arguments.device, torch.bfloat16):
            odds = network(batch.features.to(torch.bfloat16, memory_format=torch.channels_last))
        errors = (errors_db(odds, batch) * batch.known).sum(0)
        network.zero_grad()
        (errors @ errors.new_tensor(_STEM_WEIGHTS) / arguments.batch).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 5, error_if_nonfinite=True)
        share = min(step / _WARM_UP_STEPS, 1, 1.4 * (1 - spent_s / total_s))
        for optimiser, rate in optimisers.values():
            optimiser.param_groups[0]["lr"] = rate * max(share, 0)
            optimiser.step()
        average.update_parameters(network)

        history.append(torch.stack([errors.detach(), batch.known.sum(0)]).cpu().numpy())
        spent_s = time.monotonic() - began
        if spent_s > min((checkpoints + 1) * _CHECKPOINT_S, total_s):
            checkpoints += 1
            state = {name: part.state_dict() for name, part in parts.items()} | {"step": step, "spent_s": spent_s}
            torch.save(state, arguments.checkpoint.with_suffix(".part"))
            arguments.checkpoint.with_suffix(".part").replace(arguments.checkpoint)
            print(f"{spent_s / 60:.1f} min, step {step}:", np.divide(*np.sum(history, axis=0)).round(2), flush=True)
            history = []
            if arguments.corpus and (checkpoints % _CHECKPOINTS_PER_VALIDATION == 0 or spent_s > total_s):
                gains = mean_gains(average.module, arguments.corpus)
                print(*(f"{name} {gain:.2f}" for name, gain in gains.items()), sep=", ", flush=True)
        if spent_s > total_s:
            return


if __name__ == "__main__":
    main()

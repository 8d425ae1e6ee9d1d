"""Train the network for a given time, on a CPU or a GPU. An interrupted run resumes from its checkpoint."""

import argparse
import sys
import time
from pathlib import Path

import torch
from torch import Tensor
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from torch.utils.data import DataLoader

from training.mixtures import Example, Mixtures
from training.muon import Muon
from training.network import Network
from training.validation import mean_gains

_CHECKPOINT_S = 60
_CHECKPOINTS_PER_VALIDATION = 10
_SAVED_PARTS = ("network", "average", "muon", "adam")
_WARM_UP_STEPS = 30
_DECAY_SHARE = 1 / 1.4
"""The learning rate is constant at first, and falls to zero over this share of the time."""
_STEM_WEIGHTS = (1, 0.7, 0.7, 0.2)
_FLOOR = 0.002
"""An error of this share of the mixture counts as solved, so that easy examples and silent stems do not take over."""


def errors_db(odds: Tensor, batch: Example) -> Tensor:
    """Give each stem's error against the truth in dB, (batch, stems): mostly as it is, and partly whitened.

    The first is what SDR measures. Without the second, cymbals and consonants would hardly count beside the bass.
    """
    masks = odds.float().contiguous().softmax(2)
    # The error of mask m on mixture X against stem S is |mX − S|² = m²|X|² − 2m Re(XS*) + |S|².
    error = (masks * (masks * batch.mixture_power - 2 * batch.cross_power)).sum((1, 3)) + batch.stem_power
    mixture = batch.mixture_power.sum((1, 3))
    whitening = (mixture + 1e-4 * mixture.mean(2, keepdim=True)) ** -0.6

    def relative_db(weights: Tensor | float) -> Tensor:
        missed, whole, wanted = ((power * weights).sum(2) for power in (error, mixture, batch.stem_power))
        # A stem within 17 dB of its own power gains little from more, so harder ones get the effort.
        return 10 * torch.log10((missed + _FLOOR * whole + 0.02 * wanted) / (wanted + _FLOOR * whole))

    return 0.8 * relative_db(1) + 0.2 * relative_db(whitening)


class Trainer:
    """The network, the running average of its weights, and the optimisers."""

    def __init__(self, device: str) -> None:
        self.device = device
        self.steps, self.spent_s = 0, 0.0
        self.network = network = Network().to(device, memory_format=torch.channels_last)
        self.average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.995), use_buffers=True).eval()
        # Muon suits the hidden layers' matrices. Adam takes the first and last layers, and all vectors.
        hidden = [weight for weight in (*network.body.parameters(), *network.low_bands.parameters()) if weight.ndim > 1]
        others = [weight for weight in network.parameters() if all(weight is not other for other in hidden)]
        self.muon, self.adam = Muon(hidden), torch.optim.Adam(others, betas=(0.9, 0.98))

    def learn(self, batch: Example, share_done: float) -> Tensor:
        """Take one step, and give the batch's errors (batch, stems), which are NaN for the stems that are not known."""
        self.steps += 1
        with torch.autocast(self.device, torch.bfloat16):
            odds = self.network(batch.features.to(torch.bfloat16, memory_format=torch.channels_last))
        errors = errors_db(odds, batch)
        self.network.zero_grad()
        ((errors * batch.known).mean(0) @ errors.new_tensor(_STEM_WEIGHTS)).backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 5, error_if_nonfinite=True)
        schedule = min(self.steps / _WARM_UP_STEPS, 1, (1 - share_done) / _DECAY_SHARE)
        for optimiser, highest_rate in ((self.muon, 0.012), (self.adam, 0.004)):
            optimiser.param_groups[0]["lr"] = highest_rate * schedule
            optimiser.step()
        self.average.update_parameters(self.network)
        return errors.detach().where(batch.known > 0, torch.nan)

    def save(self, path: Path) -> None:
        state = {name: getattr(self, name).state_dict() for name in _SAVED_PARTS}
        torch.save(state | {"step": self.steps, "spent_s": self.spent_s}, path.with_suffix(".part"))
        path.with_suffix(".part").replace(path)

    def resume(self, path: Path) -> None:
        state = torch.load(path, self.device, weights_only=True)
        self.steps, self.spent_s = state["step"], state["spent_s"]
        for name in _SAVED_PARTS:
            getattr(self, name).load_state_dict(state[name])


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

    trainer, total_s = Trainer(arguments.device), 60 * arguments.minutes
    if arguments.checkpoint.exists():
        trainer.resume(arguments.checkpoint)
    numbers = range(trainer.steps * arguments.batch, sys.maxsize)
    loader = DataLoader(Mixtures(arguments.material), arguments.batch, sampler=numbers, num_workers=arguments.workers)
    batches = (Example(*(part.to(arguments.device) for part in batch)) for batch in loader)

    began = time.monotonic() - trainer.spent_s
    while trainer.spent_s < total_s:
        checkpoint_number, errors = trainer.spent_s // _CHECKPOINT_S + 1, []
        while trainer.spent_s < min(checkpoint_number * _CHECKPOINT_S, total_s):
            errors.append(trainer.learn(next(batches), trainer.spent_s / total_s))
            trainer.spent_s = time.monotonic() - began
        trainer.save(arguments.checkpoint)
        mean_errors_db = torch.cat(errors).nanmean(0).cpu().numpy().round(2)
        print(f"{trainer.spent_s / 60:.1f} min, step {trainer.steps}: {mean_errors_db}", flush=True)
        if arguments.corpus and (checkpoint_number % _CHECKPOINTS_PER_VALIDATION == 0 or trainer.spent_s >= total_s):
            gains = mean_gains(trainer.average.module, arguments.corpus)
            print(*(f"{name} {gain:.2f}" for name, gain in gains.items()), sep=", ", flush=True)


if __name__ == "__main__":
    main()

"""Train the four networks of `follow` in turn, each on what those before it find. It takes minutes on one core."""

import argparse
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import get_args

import numpy as np
import torch
from numpy.random import Generator
from scipy.ndimage import maximum_filter
from torch import Tensor, nn

from training.effects import from_db
from training.follow.cases import FRAMES, spectrum_of
from workbench.methods.follow.candidates import FRAME_S, Candidates, Proposals, power_of
from workbench.methods.follow.extraction import FILTERED_BINS, REACH_FRAMES, Extraction
from workbench.methods.follow.line import Line
from workbench.methods.follow.marks import Note, note_at
from workbench.methods.follow.passage import ENVELOPE, LEVEL, TIMBRE, Passage
from workbench.methods.follow.perceptron import LAYERS, NetworkName, Perceptron

BUILT_IN = Path(__file__).parents[3] / "resources" / "models" / "follow.npz"
_SAME_PITCH_OCTAVES = 0.04
_CANDIDATES_PER_CASE = 1200
_BINS_PER_CASE = 5000
_BATCH = 1024
# A unit of the second layer that fires for a smaller share of the examples only costs time, and is dropped.
_RAREST_FIRING = 1e-3

Rows = tuple[np.ndarray, ...]
"""Features (examples, kinds), and then whatever the loss needs of each example."""


class Case:
    """One of the files that `cases.py` writes."""

    song: Candidates

    def __init__(self, path: Path) -> None:
        self._path = path

    def __getitem__(self, name: str) -> np.ndarray:
        with np.load(self._path) as arrays:
            return arrays[name].astype(np.float32)

    def mixture(self) -> np.ndarray:
        return spectrum_of(self["lead"] + self["band"])


class Duet(Case):
    """The leads of two cases over a quieter band. Only their likeness to the marked notes tells them apart."""

    def __init__(self, rng: Generator, first: Case, second: Case) -> None:
        self._first, self._second = first, second
        self._rival_gain, self._band_gain = from_db(rng.uniform(-3, 3)), from_db(rng.uniform(-30, -2))

    def __getitem__(self, name: str) -> np.ndarray:
        if name == "rival_hertz":
            return self._second["hertz"]
        if name != "band":
            return self._first[name]
        band, rival = self._first["band"], self._second["lead"]
        if len(rival) != len(band):
            rival = rival.mean(axis=0)
        return band * self._band_gain + rival * self._rival_gain


def _is_at(pitch: np.ndarray, hertz: np.ndarray) -> np.ndarray:
    return np.abs(pitch - np.log2(hertz)[:, None]) < _SAME_PITCH_OCTAVES


def _sampled(rng: Generator, appeal: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Draw flat indices in proportion to their appeal, with the weights that undo this."""
    chances = appeal.ravel().astype(float) / appeal.sum(dtype=float)
    drawn = rng.choice(len(chances), count, p=chances)
    return drawn, (1 / (chances[drawn] * len(chances))).astype(np.float32)


def _judged_rows(
    rng: Generator, features: np.ndarray, truth: np.ndarray, worth: np.ndarray, appeal: np.ndarray
) -> Rows:
    drawn, weights = _sampled(rng, appeal * worth, _CANDIDATES_PER_CASE)
    weights *= worth.ravel()[drawn] / worth.mean()
    return (
        features.reshape(len(features), -1)[:, drawn].T.astype(np.float16),
        truth.ravel()[drawn].astype("f4"),
        weights,
    )


def _varied(rng: Generator, note: Note) -> Note:
    """Real players change their loudness and timbre in the course of a song, more than ten seconds can show."""
    descriptions = note.descriptions.copy()
    descriptions[:, LEVEL] += rng.normal(0.1, 0.4)
    for part in (TIMBRE, ENVELOPE):
        descriptions[:, part] *= np.exp(rng.normal(0, 0.3, part.stop - part.start))
        descriptions[:, part] /= np.linalg.norm(descriptions[:, part], axis=1, keepdims=True) + 1e-9
    return note._replace(descriptions=descriptions)


def _clicked_line(rng: Generator, song: Candidates, hertz: np.ndarray, rounds: Sequence[Perceptron]) -> Line | None:
    """Click a few of the lead's notes, often all in one part of the case, and sometimes exclude a wrong one."""
    is_lead = _is_at(song.pitch, hertz)
    loudness = np.max(is_lead * 10 ** (song.level / 2), axis=1)
    if rng.random() < 0.4:
        loudness *= np.exp(-np.abs(np.array(FRAMES) - rng.choice(FRAMES)) / 60)
    if not loudness.any():
        return None

    def notes(appeal: np.ndarray, count: int, pitches: np.ndarray, is_excluded: bool) -> list[Note]:
        marks = [(frame * FRAME_S, pitches[frame]) for frame in _sampled(rng, appeal, count)[0]]
        return [note for mark in marks if (note := note_at(song, mark, is_excluded))]

    marked = notes(loudness, rng.choice([1, 2, 3, 3, 3, 4, 6]), hertz, False)
    if rng.random() < 0.5:
        marked = [_varied(rng, note) for note in marked]
    is_misleading = (song.log_odds[:, 0] > 0) & ~is_lead[:, 0]
    count = rng.choice([0, 0, 0, 1, 2, 3]) * is_misleading.any()
    excluded = notes(is_misleading + 1e-9, count, 2 ** song.pitch[:, 0], True)
    return Line(song, marked, excluded, rounds) if marked else None


def _pitch_rows(rng: Generator, cases: Sequence[Case]) -> Iterator[Rows]:
    for case in cases:
        proposals = Proposals(case.mixture())
        truth = _is_at(proposals.pitch, case["hertz"]) | _is_at(proposals.pitch, case["rival_hertz"])
        appeal = 1 / (3 + np.arange(truth.shape[1])) + 0.5 * truth
        yield _judged_rows(rng, proposals.features(), truth, np.ones(truth.shape, np.float32), appeal)


def _round_rows(rng: Generator, cases: Sequence[Case], earlier: Sequence[Perceptron]) -> Iterator[Rows]:
    """A loud candidate is worth more, since a mistake about it is heard more. A rival has its turn as the target."""
    for case, hertz in ((case, case[name]) for case in cases for name in ("hertz", "rival_hertz")):
        if line := _clicked_line(rng, case.song, hertz, earlier):
            passage = Passage(case.song, 0, len(FRAMES))
            log_odds, own = line.log_odds(passage), passage.candidates
            truth = _is_at(own.pitch, hertz)
            worth = np.clip(10 ** ((own.level - np.median(own.level[truth])) / 2), 0.1, 2)
            # YIN loses a note's first and last frames, so it is unknown what is right there.
            worth[np.isnan(hertz) & maximum_filter(np.isfinite(hertz), 7)] *= 0.1
            appeal = 0.15 + truth + (log_odds > -2)
            yield _judged_rows(rng, passage.features(log_odds, line.examples[-1]), truth, worth, appeal)


def _filter_rows(rng: Generator, cases: Sequence[Case], rounds: Sequence[Perceptron]) -> Iterator[Rows]:
    """Bins are drawn by their power. Errors count against what a case can reach, as they do in a mean of decibels."""
    for case in cases:
        if not (line := _clicked_line(rng, case.song, case["hertz"], rounds)):
            continue
        extraction = Extraction(case.mixture(), line.path(FRAMES), line.examples[-1].found)
        along, across = extraction.split(spectrum_of(case["lead"])[..., :FILTERED_BINS])
        power, is_active = extraction.power[:, :FILTERED_BINS], extraction.is_active.copy()
        is_active[:REACH_FRAMES] = is_active[-REACH_FRAMES:] = False
        if not is_active.any():
            continue
        nearby = maximum_filter(power, 3)
        drawn, weights = _sampled(rng, is_active[:, None] * nearby**0.55, _BINS_PER_CASE)
        places = np.unravel_index(drawn, power.shape)
        features, taps = extraction.features_and_taps(*places)
        lead, band = power_of(along), power_of(extraction.along[:, :FILTERED_BINS] - along)
        unavoidable = (
            np.mean(lead * band / (lead + band + 1e-12) + 0.02 * lead) + lead[~extraction.is_active].sum() / lead.size
        )
        # Quiet bins count for a little more than their power, because they are heard for more.
        scale = np.sqrt(weights * nearby[places] ** -0.15 / unavoidable)
        beside = extraction.across[:, *places] * scale
        yield (
            features.T.astype(np.float16),
            (np.array(taps) * scale).T.astype(np.complex64),
            (along[places] * scale).astype(np.complex64),
            power_of(beside).sum(axis=0).astype("f4"),
            (beside.conj() * across[:, *places] * scale).real.sum(axis=0).astype("f4"),
        )


def _judging_loss(outputs: Tensor, truth: Tensor, weights: Tensor) -> Tensor:
    return nn.functional.binary_cross_entropy_with_logits(outputs[:, 0], truth, weights)


def _filter_loss(outputs: Tensor, taps: Tensor, lead: Tensor, beside_power: Tensor, beside_lead: Tensor) -> Tensor:
    """The squared error along the target's direction, and up to a constant that across it."""
    error = (outputs[:, :-1, None] * torch.view_as_real(taps)).sum(dim=1) - torch.view_as_real(lead)
    gain = outputs[:, -1]
    return (error.square().sum(dim=1) + gain * (gain * beside_power - 2 * beside_lead)).mean()


def _trained(
    rows: Iterator[Rows], sizes: tuple[int, int, int], loss_of: Callable[..., Tensor], epochs: int, noise: float = 0
) -> Perceptron:
    """Train on standardised features, and fold the standardisation into the first layer.

    Noise on the features keeps a network from telling the few cases apart by their details.
    """
    features, *wanted = (torch.from_numpy(np.concatenate(column)) for column in zip(*rows, strict=True))
    spread, mean = torch.std_mean(features[::17].float(), dim=0)
    spread += 1e-3
    dense = [nn.Linear(*pair) for pair in zip((features.shape[1], *sizes), sizes, strict=False)]
    network = nn.Sequential(dense[0], nn.ReLU(), dense[1], nn.ReLU(), dense[2])
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, epochs * -(-len(features) // _BATCH), pct_start=0.1)
    for epoch in range(epochs):
        losses = []
        for batch in torch.randperm(len(features)).split(_BATCH):
            inputs = (features.index_select(0, batch) - mean) / spread
            outputs = network(inputs + noise * torch.randn_like(inputs) if noise else inputs)
            loss = loss_of(outputs, *(column.index_select(0, batch) for column in wanted))
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            losses.append(loss.item())
        print(f"epoch {epoch + 1}: loss {np.mean(losses):.4f}", flush=True)
    with torch.no_grad():
        firing = network[:-1]((features[::17] - mean) / spread) > 0
        is_alive = firing.float().mean(dim=0).numpy() > _RAREST_FIRING
        dense[0].weight /= spread
        dense[0].bias -= dense[0].weight @ mean
        first, second, last = (torch.column_stack([layer.weight, layer.bias]).numpy() for layer in dense)
    return Perceptron([first, second[is_alive], last[:, np.append(is_alive, True)]])


def main() -> None:
    names = get_args(NetworkName)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, help="the folder that training.follow.cases has filled")
    parser.add_argument("output", type=Path, nargs="?", default=BUILT_IN)
    parser.add_argument("--keep", nargs="+", choices=names, default=[], help="take these networks from the output")
    arguments = parser.parse_args()
    torch.manual_seed(0)
    rng, cases = np.random.default_rng(0), [Case(path) for path in sorted(arguments.cases.glob("*.npz"))]
    arrays = dict(np.load(arguments.output)) if arguments.keep else {}

    def network(name: str, *training: object) -> Perceptron:
        keys = [f"{name}_{layer}" for layer in range(LAYERS)]
        if name not in arguments.keep:
            print(name, flush=True)
            arrays.update(zip(keys, _trained(*training).layers, strict=True))
            np.savez(arguments.output, **arrays)
        return Perceptron([arrays[key] for key in keys])

    pitches = network("pitches", _pitch_rows(rng, cases), (64, 32, 1), _judging_loss, 5)
    duets = [Duet(rng, *pair) for pair in zip(cases[::3], cases[1::3], strict=False)]
    for case in (*cases, *duets):
        case.song = Proposals(case.mixture()).best(pitches)
    rounds: list[Perceptron] = []
    for name in ("first_round", "second_round"):
        rounds.append(network(name, _round_rows(rng, [*cases, *duets], rounds), (48, 24, 1), _judging_loss, 4, 0.25))
    network("filter", _filter_rows(rng, cases, rounds), (96, 48, 9), _filter_loss, 8)


if __name__ == "__main__":
    main()

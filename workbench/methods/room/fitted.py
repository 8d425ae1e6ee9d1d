"""The result of a fit: how it separates any span, and its plots and remarks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from workbench.core.arrays import Audio
from workbench.core.plots import Axis, Curve, Plot
from workbench.methods.room.directions import SPEED_OF_SOUND, WIDEST_ASSUMED_DEG, Directions
from workbench.methods.room.filters import BinFilters, LongFilters, PostFilter
from workbench.methods.room.microphones import Microphones

_SETTLED = 0.01
# A head, or sources close to the array, lengthen the path a little.
_PATH_TOLERANCE = 1.3


@dataclass(frozen=True)
class RunRecord:
    """What the report shows of one run."""

    window_length: int
    weight: float
    changes: tuple[float, ...]
    """How far each iteration moved the outputs, as a share of their power."""


@dataclass(frozen=True, eq=False)
class RoomFit:
    microphones: Microphones
    filters: BinFilters | LongFilters
    """They give all stems but the last, which is the exact remainder."""
    directions: Directions
    runs: tuple[RunRecord, ...]
    post_filter: PostFilter | None = None
    offsets: Audio = field(default_factory=lambda: np.zeros((1, 1), np.float32))
    """Each channel's DC offset, shaped (channels, 1)."""

    def stems(self, audio: Audio, audio_start: int, start: int, stop: int, post_filter: bool) -> list[Audio]:
        """Compute all stems but the last, from `audio` (channels, samples) that begins at `audio_start`."""
        if not post_filter or self.post_filter is None:
            return list(self.filters.images(audio, audio_start, start, stop))
        stft = self.post_filter.stft
        first, last = stft.samples_under(stft.frames_touching(start, stop))
        images = self.filters.images(audio, audio_start, first, last)
        sources = list(images)
        # The remainder is the last source, unless it is a residual, which stays as it is.
        if len(sources) < len(self.post_filter.leakage):
            sources.append(audio[:, first - audio_start : last - audio_start] - images.sum(axis=0))
        return self.post_filter.apply(sources, first, start, stop, len(images))


def direction_plot(directions: Directions, spacing_m: float, names: Sequence[str]) -> Plot:
    azimuths, hertz = directions.azimuths(spacing_m), directions.frequencies
    curves = []
    for name, column in zip(names, azimuths.T, strict=True):
        curves.append(Curve(hertz, column[1:], stem=name, style="dots"))
        curves.append(Curve(hertz[[0, -1]], column[[0, 0]], stem=name, style="dashes"))
    caption = "Left is up. Dots on another source's line mark bands that may be in the wrong stem."
    x = Axis("Frequency", "Hz", log=True)
    y = Axis("Azimuth", "°", limits=(-90, 90))
    return Plot("Directions", x, y, tuple(curves), caption=caption)


def convergence_plot(runs: Sequence[RunRecord]) -> Plot:
    steps = np.maximum(_best(runs).changes, 1e-12)
    curve = Curve(np.arange(1.0, len(steps) + 1), 10 * np.log10(steps))
    caption = "How much the stems changed in each iteration."
    return Plot("Convergence", Axis("Iteration"), Axis("Change", "dB"), (curve,), caption=caption)


def remarks(fit: RoomFit, rate: int, spacing_m: float) -> Iterator[str]:
    best = _best(fit.runs)
    length = best.window_length
    window = f"{1000 * length / rate:.0f} ms ({length} samples at {rate / 1000:g} kHz)"
    if len({run.window_length for run in fit.runs}) > 1:
        yield f"Of {len(fit.runs)} starts, the one with a window of {window} separated best."
    else:
        yield f"The window is {window}."
    if fit.microphones.dead or fit.microphones.copies:
        yield f"Only {len(fit.microphones.used)} microphones count: {unused_channels(fit.microphones)}."
    if best.changes[-1] > _SETTLED:
        yield "The stems were still changing in the last iteration. More iterations may help."
    longest_path_m = np.abs(fit.directions.delays[0]).max() * SPEED_OF_SOUND
    if fit.directions.coincident:
        used = "" if spacing_m else ", so directions come from levels"
        yield f"Every source reaches all microphones at once{used}. If this is a panned mix, ICA suits it better."
    elif not spacing_m:
        yield (
            f"The spacing is unknown, so the outermost source is taken to be at {WIDEST_ASSUMED_DEG:.0f}°. "
            "Enter it for true directions."
        )
    elif longest_path_m > _PATH_TOLERANCE * spacing_m:
        yield f"The delays suggest that the microphones are at least {100 * longest_path_m:.0f} cm apart."


def unused_channels(microphones: Microphones) -> str:
    """Why some channels add nothing, as a clause."""
    clauses = [f"channel {index + 1} is silent" for index in microphones.dead]
    for index in microphones.copies:
        parts = np.abs(microphones.to_channels[index])
        originals = np.array(microphones.used)[parts > 1e-3 * parts.max()] + 1
        if len(originals) == 1:
            clauses.append(f"channel {index + 1} is identical to channel {originals[0]} or differs only in level")
        else:
            clauses.append(f"channel {index + 1} is a mix of channels {', '.join(map(str, originals))}")
    return " and ".join(clauses)


def _best(runs: Sequence[RunRecord]) -> RunRecord:
    return max(runs, key=lambda run: run.weight)

"""Takes the sound along a line out of the spectrum, with a filter that a network sets for every bin.

A mask can only turn a bin down, and all else in that bin with it. This filter also draws on the neighbouring bins and
frames, the latter turned back by the phase through which the line's partial has moved meanwhile:

    target[t, k] = Σ_j weight_j[t, k] · mixture[t + j, k + h·Δpitch] · exp(−i·h·(phase[t + j] − phase[t])) + …

where h is the number of the partial nearest to bin k. That is demodulation along the partial: the target adds up in
phase, and other sounds cancel. The weights set its bandwidth and its Wiener shrinkage (compare Mack and Habets 2020).
"""

import numpy as np

from workbench.core.arrays import Array
from workbench.methods.follow.candidates import BIN_HZ, FRAME_S, PARTIAL_NUMBERS, PARTIALS, power_of
from workbench.methods.follow.line import Path
from workbench.methods.follow.passage import BALANCE, LEVEL, PITCH, TIMBRE, WIDTH
from workbench.methods.follow.perceptron import Perceptron, product, stacked

FILTERED_BINS = 512
"""Up to 8 kHz. The bins above take the gain of those just below."""
_BACKGROUND_FRAMES = 31
# The filter also works for some frames around each note, where it finds the attack and the release.
_ATTACK_FRAMES, _RELEASE_FRAMES = 3, 6
REACH_FRAMES = _BACKGROUND_FRAMES + _RELEASE_FRAMES + 1
"""How many frames on each side an output depends on."""

_TAP_FRAMES = (-4, -2, 2, 4)
_MEASURED_BINS = FILTERED_BINS + 128
_TOP_BINS = 96
_BINS_AT_ONCE = 8192
_LOBE_BINS = 2
# Fainter bins than this, in bels under their note, stay in the rest. The network is costly, and is spared them.
_FAINTEST_PARTIAL, _FAINTEST_GAP = -6.5, -4.2
_FADE_BELS = 0.3
_FLOOR = np.float32(1e-8)


class Extraction:
    """A spectrum (channels, frames, bins), seen from a path over the same frames and from examples of the target."""

    def __init__(self, spectrum: Array, path: Path, examples: Array) -> None:
        balance = examples[:, BALANCE].mean(axis=0)
        self._direction = (balance / np.linalg.norm(balance))[:, None, None]
        self._spectrum, self._examples = spectrum, examples
        self.scale = np.float32(10 ** (examples[:, LEVEL].mean() / 2))
        """The target's usual amplitude. Everything here is divided by it."""
        self.along, self.across = self.split(spectrum[..., :_MEASURED_BINS])
        self.power = power_of(self.along) + _FLOOR
        self._level = np.log10(self.power)

        source, self._held_frames = _nearest_sounding(~np.isnan(path.hertz))
        self.is_active = (self._held_frames >= -_ATTACK_FRAMES) & (self._held_frames <= _RELEASE_FRAMES)
        self._pitch = np.where(self.is_active, path.hertz[source] / BIN_HZ, 16).astype(np.float32)
        """In bins."""
        self._sureness = np.nan_to_num([np.tanh(path.margin[source] / 12), np.minimum(path.log_odds[source], 6)])
        self._measure_partials()
        self._measure_background()

    def split(self, spectrum: Array) -> tuple[Array, Array]:
        """Part a spectrum into what comes from the target's direction (frames, bins), and the rest in each channel.

        Every other bin is negated, which refers phases to the frame's centre. A partial then has one phase in all bins.
        """
        centred = spectrum * (_alternating(spectrum.shape[2]) / self.scale)
        along = (centred * self._direction).sum(axis=0)
        return along, centred - along * self._direction

    def target(self, network: Perceptron) -> Array:
        """Give the target's spectrum for all frames but `REACH_FRAMES` at each end."""
        inner, filtered = slice(REACH_FRAMES, -REACH_FRAMES), slice(0, FILTERED_BINS)
        admission = self._admission()[inner]
        along, across_gains = np.zeros(admission.shape, np.complex64), np.zeros(admission.shape, np.float32)
        admitted = np.flatnonzero(admission)
        for first in range(0, len(admitted), _BINS_AT_ONCE):
            places = admitted[first : first + _BINS_AT_ONCE]
            frames, bins = np.divmod(places, FILTERED_BINS)
            features, taps = self.features_and_taps(REACH_FRAMES + frames, bins)
            *weights, across_gain = network(features) * admission.take(places)
            along.put(places, sum(weight * tap for weight, tap in zip(weights, taps, strict=True)))
            across_gains.put(places, across_gain)
        low = along * self._direction + across_gains * self.across[:, inner, filtered]
        top = slice(FILTERED_BINS - _TOP_BINS, FILTERED_BINS)
        kept = (along[:, top] * self.along[inner, top].conj()).real.sum(axis=1)
        top_gain = np.clip(kept / self.power[inner, top].sum(axis=1), 0, 1)
        high = top_gain[:, None] * self._spectrum[:, inner, FILTERED_BINS:]
        return np.concatenate([low * (_alternating(FILTERED_BINS) * self.scale), high], axis=2)

    def _admission(self) -> Array:
        """How far the filter may take from each of (frames, bins), from 0 to 1.

        Nothing an octave or more below the line is the target's. The network would let a little of the bass through.
        """
        faintest = _FAINTEST_PARTIAL + (_FAINTEST_GAP - _FAINTEST_PARTIAL) * self._is_free
        under_note = self._level[:, :FILTERED_BINS] - self._note_level[:, None]
        is_in_reach = self.is_active[:, None] & (np.arange(FILTERED_BINS, dtype=np.float32) > self._pitch[:, None] / 2)
        return np.clip((under_note - faintest) / _FADE_BELS, 0, 1) * is_in_reach

    def features_and_taps(self, frames: Array, bins: Array) -> tuple[Array, list[Array]]:
        """For a list of bins, each with its frame, give the network's input and the values that it weighs."""
        pitch, heights = self._pitch[frames], bins.astype(np.float32)
        number = np.maximum(np.rint(heights / pitch), 1)
        centre = number * pitch
        offset = heights - centre
        own, level, power = (_at(array, frames, heights) for array in (self.along, self._level, self.power))

        def level_at(places: Array, shift: int = 0) -> Array:
            return _at(self._level, frames + shift, places) - level

        def demodulated(shift: int) -> Array:
            turn = number * self._turns[shift][frames]
            moved = _at(self.along, frames + shift, heights + number * (self._pitch[frames + shift] - pitch))
            return moved * (np.cos(turn) + 1j * np.sin(turn))

        others = [_at(self.along, frames, places) for places in (heights - 1, heights + 1, centre)]
        others += map(demodulated, _TAP_FRAMES)
        glide = np.abs(self._pitch[frames + 1] - self._pitch[frames - 1]) * number
        features = [level, np.clip(offset, -4, 4), np.minimum(np.abs(offset), 3), np.abs(offset) / pitch]
        features += [np.log2(number), np.log2(pitch), np.log2(heights + 2), np.minimum(glide, 6)]
        features += [*self._sureness.take(frames, 1), self._held_frames[frames], *self._frame_features.take(frames, 1)]
        features += [level_at(centre + step * pitch) for step in (-1, -0.5, 0, 0.5, 1)]
        features += [*(level_at(heights + step) for step in (-2, -1, 1, 2)), level_at(centre - offset)]
        features += [level_at(number * self._pitch[frames + shift], shift) for shift in _TAP_FRAMES]
        features += [level_at(heights, shift) for shift in (-6, -2, 2, 6)]
        features += [np.minimum(self._distance(frames + shift, heights), 3) for shift in (-8, -3, 3)]
        features += [_at(array, frames, heights) for array in self._bin_features]
        features += [_at(self._surplus, frames, number - 1), self._examples[:, WIDTH].mean()]
        conjugate = own.conj()
        for other in (demodulated(-1), demodulated(1), *others):
            coherence = other * conjugate * (1 / (power + power_of(other)))
            features += [coherence.real, np.abs(coherence.imag)]
        return stacked(features, number.shape), [own, *others]

    def _distance(self, frames: Array, heights: Array) -> Array:
        """How many bins lie between these and the nearest partial. In a rest there is none."""
        pitch = self._pitch[frames]
        distance = np.abs(heights - np.maximum(np.rint(heights / pitch), 1) * pitch)
        return distance + np.float32(FILTERED_BINS) * ~self.is_active[frames]

    def _measure_partials(self) -> None:
        """Find the fundamental's phase, and how far each partial is louder than the examples lead one to expect."""
        frames = np.arange(len(self._pitch)).repeat(PARTIALS)
        partials = _at(self.along, frames, np.outer(self._pitch, PARTIAL_NUMBERS).ravel()).reshape(-1, PARTIALS)
        # The pitch predicts the phase's advance, and the partials that agree with it correct it by least squares.
        advance = np.pi * BIN_HZ * FRAME_S * (self._pitch[:-1] + self._pitch[1:]).astype(float)
        products = partials[1:] * partials[:-1].conj()
        for _ in range(2):
            errors = np.angle(products * np.exp(-1j * advance[:, None] * PARTIAL_NUMBERS))
            weights = np.abs(products) * np.cos(errors / 2) ** 8
            advance += np.vecdot(weights * errors, PARTIAL_NUMBERS) / (np.vecdot(weights, PARTIAL_NUMBERS**2) + _FLOOR)
        phase = np.append(0, np.cumsum(advance))
        self._turns = {
            shift: ((phase - np.roll(phase, -shift)) % (2 * np.pi)).astype(np.float32)
            for shift in (-1, 1, *_TAP_FRAMES)
        }
        steadiness = weights.sum(axis=1) / (np.abs(products).sum(axis=1) + _FLOOR)

        powers = power_of(partials) + _FLOOR
        self._note_level = np.log10(powers.sum(axis=1))
        nearness = np.exp(-4 * np.abs(np.log2(self._pitch * BIN_HZ)[:, None] - self._examples[:, PITCH]))
        expected = product(nearness, np.log10(self._examples[:, TIMBRE] ** 4 + _FLOOR))
        expected /= nearness.sum(axis=1, keepdims=True)
        surplus = np.log10(powers) - expected
        # The last column serves all higher partials, of which the examples say nothing.
        self._surplus = np.pad(
            surplus - np.median(surplus[:, : PARTIALS // 2], axis=1, keepdims=True), ((0, 0), (0, 1))
        )
        whole = np.log10(self.power[:, 2:].sum(axis=1))
        by_frame = [self._note_level, whole, np.append(0, steadiness), np.append(steadiness, 0)]
        self._frame_features = np.array(by_frame, np.float32)

    def _measure_background(self) -> None:
        """Average each bin over the frames before and after in which the line is elsewhere: that is the band alone."""
        from scipy.ndimage import uniform_filter1d

        level = self._level[:, :FILTERED_BINS]
        distance = self._distance(np.arange(len(level))[:, None], np.arange(FILTERED_BINS, dtype=np.float32))
        self._is_free = is_free = np.clip(distance - _LOBE_BINS + 1, 0, 1)
        """It is 0 on the line's partials, and 1 in the gaps between them."""
        self._bin_features = [np.log10(power_of(self.across).sum(axis=0) / self.power + 1e-3)]
        free, total = (uniform_filter1d(values, _BACKGROUND_FRAMES, axis=0) for values in (is_free, is_free * level))
        for shift in (_BACKGROUND_FRAMES // 2 + 1, -_BACKGROUND_FRAMES // 2):
            weight = np.roll(free, shift, axis=0)
            self._bin_features += [weight, (np.roll(total, shift, axis=0) - weight * level) / (weight + 0.05)]


def _at(array: Array, frames: Array, places: Array) -> Array:
    """Look up one value in each of these frames, at the nearest column that exists."""
    from workbench.methods.follow.kernels import nearest_values

    return nearest_values(array, frames, places)


def _alternating(count: int) -> Array:
    return np.resize(np.array([1, -1], np.float32), count)


def _nearest_sounding(is_sounding: Array) -> tuple[Array, Array]:
    """For each frame, give the sounding one that it belongs with, and by how many frames it comes after that."""
    frames, far = np.arange(len(is_sounding)), 2 * len(is_sounding)
    previous = np.maximum.accumulate(np.where(is_sounding, frames, -far))
    following = np.minimum.accumulate(np.where(is_sounding, frames, far)[::-1])[::-1]
    is_release = (frames - previous) * _ATTACK_FRAMES <= (following - frames) * _RELEASE_FRAMES
    source = np.where(is_release, previous, following)
    return np.clip(source, 0, len(frames) - 1), frames - source

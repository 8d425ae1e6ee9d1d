"""Tells clicks from drum hits, consonants and the pulses of a voice, and measures them.

All of those are hard to predict. But a click is only added to the sound, which goes on beneath it: once a few samples
are filled in from their surroundings, nothing unusual is left (Godsill and Rayner 1998, chapter 5). A hit sets
something ringing, and pulses come in rows. So each suspect is repaired on trial, and the repair is kept if

    saving × certainty / (milliseconds^1.5 × leftover⁴ × √rise)

is large. The powers are rounded from a logistic regression of added clicks against the suspects in clean recordings.

    saving       the fall in squared prediction error per replaced sample, over the usual error
    certainty    the energy taken out, over the expected error of filling in
    leftover     the error that remains around the repair, over the usual one
    rise         the usual error after the suspect, over that before it
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workbench.core.arrays import Array
from workbench.dsp.autoregression import burg, error_slopes, least_squares_excess, prediction_errors
from workbench.methods.declick.suspects import MIN_SURPRISE, peaks_of, surprises

_FRAME_MS, _SIDE_MS, _USUAL_ERROR_MS = 32, 25, 12
# Peaks of about one height are pulses if their spacing varies by less than this factor, or if there are this many.
_PULSE_JITTER, _SURELY_PULSES = 1.3, 7
_RIVAL = 0.5
# A repair must be this certain, and must not overshoot the samples that it was given by more than this factor.
_MIN_CERTAINTY, _MAX_OVERSHOOT = 4, 1.2
# Peaks that are at least this high beside a suspect may be clicks too, and are kept out of its model.
_OTHER_CLICK = 0.25
# Samples close by that are at least this high are searched along with it.
_SAME_CLICK = 0.1
# A sample joins a click only if replacing it saves this many times the usual squared error.
_PRICE_PER_SAMPLE = 8
# The model is fitted with white noise this far down. In an empty band it would else amplify whatever it misses.
_DITHER = 1e-3


@dataclass(frozen=True)
class ClickFinder:
    rate: int
    longest_ms: float
    min_evidence: float

    @property
    def frame(self) -> int:
        return max(self._samples(_FRAME_MS), 128)

    @property
    def margin(self) -> int:
        """How many samples at each end only serve as context. It is a whole number of frames."""
        return self.frame * (2 + (self._side + 2 * self._near) // self.frame)

    def clicks(self, samples: Array, within: range) -> Array:
        """Give the clicks in whole frames of one channel, and zero between them. The signal lies `within` these."""
        surprise = surprises(samples, self.frame, self._reach // 2)
        peaks = peaks_of(surprise, MIN_SURPRISE / 2, self._reach)
        clicks = np.zeros(len(samples), np.float32)
        first_seen, last_seen = max(self._side, within.start + self._near), len(samples) - self._side
        for peak in peaks[surprise[peaks] > MIN_SURPRISE].tolist():
            # The step at which a signal begins or ends is no click.
            if not first_seen <= peak < min(last_seen, within.stop - self._near):
                continue
            start, stop = peak - self._side, peak + self._side
            nearby = peaks[np.searchsorted(peaks, start) : np.searchsorted(peaks, stop)]
            heights = surprise[nearby] / surprise[peak]
            # Clicks that lie near each other are repaired as one, when the highest has its turn.
            near = surprise[peak - self._near : peak + self._near]
            if near.max() > surprise[peak] or _are_pulses(nearby[heights > _RIVAL]):
                continue
            hot = np.flatnonzero(near > max(MIN_SURPRISE, _SAME_CLICK * surprise[peak])) + self._side - self._near
            searched = slice(
                min(hot[0] - self._reach // 2, self._side - self._reach),
                max(hot[-1] + self._reach // 2, self._side + self._reach),
            )
            others = nearby[(heights > _OTHER_CLICK) & (surprise[nearby] > MIN_SURPRISE)] - start
            first, click = self._tried(samples[start:stop], searched, others)
            clicks[start + first : start + first + len(click)] = click
        return clicks

    def _tried(self, samples: Array, searched: slice, others: Array) -> tuple[int, Array]:
        """Try a repair among the searched samples. Give the click's start and its samples: none, if it is no click."""
        order, start, stop, no_click = self._order, searched.start, searched.stop, (0, np.zeros(0))
        is_known = np.ones(len(samples), bool)
        is_known[searched] = False
        for other in others:
            is_known[max(other - self._reach, 0) : other + self._reach] = False
        is_usual = np.concatenate([np.zeros(order, bool), is_known[order:] & is_known[:-order]])
        span = self._samples(_USUAL_ERROR_MS) + order
        sides = slice(max(start - span, 0), start), slice(stop, stop + span)
        if not all(is_usual[side].any() for side in sides):
            return no_click

        samples = samples - samples[is_known].mean()
        dither = _DITHER * max(samples[is_known].std(), _DITHER * samples.std())
        model = burg(samples + dither * self._white_noise, is_known, order)
        errors = np.concatenate([np.zeros(order), prediction_errors(samples, model) ** 2])
        before, after = (errors[side][is_usual[side]].mean() + dither**2 for side in sides)
        usual = max(before, after)

        slopes = error_slopes(samples[start - order : stop + order], model)
        first, last = _best_run(slopes, model, _PRICE_PER_SAMPLE * usual)
        click, savings, variance = least_squares_excess(slopes[first:last], model)
        saving = savings[-1] / len(click) / usual
        certainty = click @ click / (variance * usual)
        repaired = samples[start + first : start + last] - click
        if certainty < _MIN_CERTAINTY or np.abs(repaired).max() > _MAX_OVERSHOOT * np.abs(samples).max():
            return no_click
        around = errors[start : stop + order]
        leftover = max((around.sum() - savings[-1]) / (len(around) - len(click)) / usual, 1)
        milliseconds = 1000 * len(click) / self.rate
        evidence = saving * certainty / (milliseconds**1.5 * leftover**4 * np.sqrt(usual / before))
        # The quick look used a model for each frame, which can hide a row of pulses. This model shows it.
        if evidence < self.min_evidence or _are_pulses(peaks_of(errors, _RIVAL**2 * around.max(), self._reach)):
            return no_click
        return start + first, click

    def _samples(self, milliseconds: float) -> int:
        return round(milliseconds * self.rate / 1000)

    @cached_property
    def _order(self) -> int:
        return max(self._samples(0.7), 32)

    @cached_property
    def _reach(self) -> int:
        """How far a click may extend on each side of its peak."""
        return max(self._samples(self.longest_ms), 4)

    @cached_property
    def _near(self) -> int:
        """Peaks that are closer than this would disturb each other's repair."""
        return 2 * self._reach + self._order

    @cached_property
    def _side(self) -> int:
        """How much is seen on each side of a suspect."""
        return max(self._samples(_SIDE_MS), 5 * (self._reach + self._order))

    @cached_property
    def _white_noise(self) -> Array:
        return np.random.default_rng(0).standard_normal(2 * self._side)


def _are_pulses(peaks: Array) -> bool:
    """Whether these peaks come in a row, as those of a voice or a trumpet do. Crackle comes at random."""
    gaps = np.diff(peaks)
    return len(peaks) >= _SURELY_PULSES or (len(gaps) > 1 and gaps.max() < _PULSE_JITTER * gaps.min())


def _best_run(slopes: Array, model: Array, price: float) -> tuple[int, int]:
    """Find the run of samples whose replacement saves the most beyond its price, by moving each end in turn."""

    def best_length(slopes: Array) -> int:
        savings = least_squares_excess(np.ascontiguousarray(slopes), model)[1]
        return 1 + int(np.argmax(savings - price * np.arange(len(slopes))))

    first = 0
    for _ in range(2):
        last = first + best_length(slopes[first:])
        first = last - best_length(slopes[:last][::-1])
    return first, last

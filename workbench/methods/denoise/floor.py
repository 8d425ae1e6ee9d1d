"""Finds the spectrum of steady noise in a recording, or finds that there is none.

The quietest level of a band is only an upper bound on its noise: in dense music it is the music. So a level is trusted
only where the noise lies bare, which means that several neighbouring bands rest at their quietest level for a while.
Distorted guitars and cymbals do that too, so one of three further signs is needed:

    a pause      nearly all bands are bare at once, and the recording is clearly louder elsewhere;
    short gaps   in most bands the quietest moments are all alike, as between the syllables of fluent speech;
    a bare top   the highest bands are often bare, and fall off less steeply than any instrument does.

The noise is then continued from the trusted bands into the others.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from workbench.core.arrays import Array

CELL_FRAMES = 4
"""Levels are measured in cells of so many frames, which overlap by half."""

# The first bins hold any DC offset and subsonic drift, and so say nothing about steadiness.
_FIRST_BIN = 2
_NARROWEST_BAND_BINS = 8
_BAND_RATIO = 2 ** (1 / 3)
_QUIET_QUANTILE = 0.05
# In standard deviations of a cell's level: how far that quantile lies below the mean, and how far a cell may stray.
_QUANTILE_BELOW_MEAN, _MAX_DEVIATION = 1.2, 1.4
# Overlapping Hann windows make about this many bins vary as one.
_BINS_PER_DEGREE = 2.0
# How much real noise wavers, as a natural logarithm of power.
_WAVERING = 0.08
_BARE_CELLS, _BARE_BANDS = 3, 5
_MIN_TRUSTED_BANDS = 3
_PAUSE_SHARE_OF_BANDS, _MAX_PAUSE_POWER = 0.8, 0.5
# A gap lasts two frames. In noise alone, these quantiles of its level lie one standard deviation apart.
_GAP_QUANTILES, _MAX_GAP_DEVIATIONS, _GAP_SHARE_OF_BANDS = (0.02, 0.15), 1.9, 0.5
# In noise, the bins of a band have a geometric mean of 0.56 times their mean. Among held notes it is far less.
_MIN_FLATNESS = 0.45
# The top is here, below where lossy codecs cut off. As a share of the Nyquist frequency it may be lower still.
_TOP_HZ, _TOP_SHARE = 13_000, 0.8
_MIN_BARE_SHARE = 0.25
# Without a pause, a floor that holds more of the power than this may be a wall of guitars, and only its top is trusted.
_MAX_UNPAUSED_POWER = 0.25
# Without a pause, a band that lies this many times above the slope of the others holds a pad or a drone.
_MAX_HUMP = 1.3
# Drift below about 30 Hz wanders too slowly to be measured in pauses. It may lie this far above the noise next to it.
_MAX_DRIFT = 100
_SMOOTHING_BINS = 7
_TINY = np.finfo(np.float32).tiny


def noise_floor(power: Array, rate: int) -> Array:
    """Estimate the noise's power in each bin of one channel. `power` is (cells, CELL_FRAMES, bins)."""
    from scipy.ndimage import median_filter

    bands = _Bands(power.shape[-1])
    no_noise = np.zeros(power.shape[-1], np.float32)
    # Digital silence is not the noise, but a place where the recording was cut or gated.
    power = np.maximum(power[power[..., _FIRST_BIN:].max(axis=2).min(axis=1) > 0], _TINY)
    if len(power) < _BARE_CELLS or len(bands.widths) < _BARE_BANDS:
        return no_noise
    cells = power.mean(axis=1)
    levels = np.log(bands.means(cells))
    spread = bands.spread(CELL_FRAMES)
    deviations = (levels - np.quantile(levels, _QUIET_QUANTILE, axis=0)) / spread - _QUANTILE_BELOW_MEAN
    is_bare = _bare(deviations)

    # A band is measured in its bare cells, or for want of those in its quietest ones.
    has_bare = is_bare.sum(axis=0) >= _BARE_CELLS
    is_used = np.where(has_bare, is_bare & (deviations < 2 * _MAX_DEVIATION), deviations < _MAX_DEVIATION)
    weights = (is_used / is_used.sum(axis=0)).astype(np.float32)[:, bands.of_bin]
    measured = np.sum(weights * cells, axis=0)
    # The median leaves out held notes, and keeps slopes.
    spectrum = np.maximum(median_filter(measured, _SMOOTHING_BINS, mode="nearest"), _TINY)

    mean_logs = np.sum(weights * np.log(power).mean(axis=1), axis=0) - np.log(measured)
    band_power = bands.means(spectrum)
    is_flat = np.exp(bands.means(mean_logs)) * np.minimum(band_power / bands.means(measured), 1) > _MIN_FLATNESS
    shares = band_power * bands.widths / cells[:, _FIRST_BIN:].sum(axis=1).mean()
    if _has_pause(is_bare & is_flat, cells):
        is_trusted = is_flat
    elif shares.sum() < _MAX_UNPAUSED_POWER and (has_gaps := _has_gaps(power, bands)).mean() >= _GAP_SHARE_OF_BANDS:
        is_trusted = _without_humps(has_gaps & is_flat, band_power, bands.centres)
    else:
        top = bands.of_bin[int(min(2 * _TOP_HZ / rate, _TOP_SHARE) * len(spectrum))]
        is_trusted = _bare_top(is_flat & (is_bare.mean(axis=0) >= _MIN_BARE_SHARE), band_power, bands.centres, top)
        if shares[is_trusted].sum() > _MAX_UNPAUSED_POWER:
            is_trusted[: top - _MIN_TRUSTED_BANDS + 1] = False
        is_trusted = _without_humps(is_trusted, band_power, bands.centres)
    if is_trusted.sum() < _MIN_TRUSTED_BANDS:
        return no_noise
    continued = _continued(band_power[is_trusted], bands.centres[is_trusted], len(spectrum))
    floor = np.where(is_trusted[bands.of_bin], spectrum, np.minimum(spectrum, continued))
    floor[:_FIRST_BIN] = np.minimum(2 * cells[:, :_FIRST_BIN].mean(axis=0), _MAX_DRIFT * floor[_FIRST_BIN])
    return floor.astype(np.float32)


class _Bands:
    """Third-octave bands, but wider at the bottom."""

    def __init__(self, bins: int) -> None:
        starts = [_FIRST_BIN]
        while (start := max(starts[-1] + _NARROWEST_BAND_BINS, round(starts[-1] * _BAND_RATIO))) < 0.9 * bins:
            starts.append(start)
        self.starts = np.array(starts)
        self.widths = np.diff([*starts, bins])
        self.centres = self.starts + self.widths / 2
        self.of_bin = np.maximum(np.searchsorted(starts, np.arange(bins), side="right") - 1, 0)

    def means(self, values: Array) -> Array:
        """Turn (..., bins) into (..., bands)."""
        return np.add.reduceat(values, self.starts, axis=-1) / self.widths

    def spread(self, frames: int) -> Array:
        """The standard deviation of each band's log level in noise, over so many frames."""
        return np.sqrt(_BINS_PER_DEGREE / (frames * self.widths) + _WAVERING**2)


def _bare(deviations: Array) -> Array:
    """Mark the (cells, bands) that belong to a patch which rests at the floor."""
    patches = sliding_window_view(deviations**2, (_BARE_CELLS, _BARE_BANDS))
    rests = patches.mean(axis=(2, 3)) < _MAX_DEVIATION**2
    padded = np.pad(rests, ((_BARE_CELLS - 1,), (_BARE_BANDS - 1,)))
    return sliding_window_view(padded, (_BARE_CELLS, _BARE_BANDS)).max(axis=(2, 3))


def _has_pause(is_bare: Array, cells: Array) -> bool:
    is_pause = is_bare.mean(axis=1) >= _PAUSE_SHARE_OF_BANDS
    totals = cells[:, _FIRST_BIN:].sum(axis=1)
    return bool(is_pause.sum() >= _BARE_CELLS and totals[is_pause].mean() < _MAX_PAUSE_POWER * totals.mean())


def _has_gaps(power: Array, bands: _Bands) -> Array:
    """Mark the bands whose quietest moments are as alike and as flat as noise. A sound's own decays vary far more."""
    frames = power.reshape(-1, power.shape[-1])
    means = bands.means(frames)
    levels = np.log(means[1:] + means[:-1])
    lowest, low = np.quantile(levels, _GAP_QUANTILES, axis=0)
    flatness = np.average(np.exp(bands.means(np.log(frames[1:]))) / means[1:], axis=0, weights=levels <= low)
    return (low - lowest < _MAX_GAP_DEVIATIONS * bands.spread(2)) & (flatness > _MIN_FLATNESS)


def _bare_top(is_often_bare: Array, levels: Array, centres: Array, top: int) -> Array:
    """Trust the bands from the top down, while they are often bare and rise hardly faster than brown noise."""
    is_noise = is_often_bare & (levels <= 2 * levels[top] * (centres[top] / centres) ** 2)
    failures = np.flatnonzero(~is_noise[: top + 1])
    return is_noise & (np.arange(len(levels)) > failures.max(initial=-1))


def _without_humps(is_trusted: Array, levels: Array, centres: Array) -> Array:
    """Distrust the band that lies highest above a line through all, until none stands out. The top two always stay."""
    kept = np.flatnonzero(is_trusted)
    while len(kept) > _MIN_TRUSTED_BANDS:
        x, y = np.log(centres[kept]), np.log(levels[kept])
        heights = (y - np.polyval(np.polyfit(x, y, 1), x))[:-2]
        if heights.max() < np.log(_MAX_HUMP):
            break
        kept = np.delete(kept, heights.argmax())
    return np.isin(np.arange(len(levels)), kept)


def _continued(levels: Array, centres: Array, bins: int) -> Array:
    """Interpolate between bands. Below them the noise keeps its slope, but rises no faster than pink noise."""
    log_bins, log_centres = np.log(np.maximum(np.arange(bins), 1)), np.log(centres)
    slope = np.clip(np.polyfit(log_centres, np.log(levels), 1)[0], -1, 0)
    return np.exp(np.interp(log_bins, log_centres, np.log(levels)) + slope * np.minimum(log_bins - log_centres[0], 0))

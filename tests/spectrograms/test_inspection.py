import re

import numpy as np
import pytest

from tests.support import RATE, noise, tone
from workbench.core.arrays import no_progress
from workbench.core.errors import Cancelled, WorkbenchError
from workbench.dsp.stft import Stft
from workbench.engine.signals import ArraySignal, Signal
from workbench.spectrograms.inspector import INSPECTIONS, SelectedAudio
from workbench.spectrograms.inspector.common_fate import CommonFatePatch
from workbench.spectrograms.inspector.modulation import ModulationSpectrum
from workbench.spectrograms.inspector.scale_rate import ScaleRateMap
from workbench.spectrograms.inspector.spectrum import Spectrum

VIEW = Stft("hann", 2048, 512)
each_inspection = pytest.mark.parametrize("kind", INSPECTIONS)


def shown(inspection, audio, stft=VIEW, rate=RATE, span=None, band=None, progress=no_progress):
    signal = ArraySignal(audio.astype(np.float32), rate)
    return inspection.show(
        SelectedAudio(signal, *(span or (0, signal.length)), *(band or (0, rate / 2)), stft), progress
    )


def centres(plot):
    """Of the image's columns and rows."""
    return [
        (np.geomspace if axis.log else np.linspace)(*edges, 2 * count + 1)[1::2]
        for axis, edges, count in zip(
            (plot.x, plot.y), (plot.image.x_edges, plot.image.y_edges), plot.image.values.shape[::-1], strict=True
        )
    ]


def brightest(plot):
    row, column = np.unravel_index(plot.image.values.argmax(), plot.image.values.shape)
    return centres(plot)[0][column], centres(plot)[1][row]


def crests(x, levels, within_db):
    is_crest = (levels[1:-1] > levels[:-2]) & (levels[1:-1] >= levels[2:]) & (levels[1:-1] > levels.max() - within_db)
    return x[1:-1][is_crest]


def following(hertz):
    return 0.5 * np.sin(2 * np.pi * np.cumsum(hertz) / RATE)[None]


def sweeps(direction):
    """Four a second, each over two octaves."""
    return following(1000 * 2 ** (direction * (8 * np.arange(2 * RATE) / RATE % 2 - 1)))


def assert_drawable(report):
    for plot in report.plots:
        assert plot.caption
        for curve in plot.curves:
            assert 2 <= len(curve.x) == len(curve.y) <= 2000
            assert np.isfinite([curve.x, curve.y]).all()
            assert not plot.x.log or curve.x.min() > 0
        for axis in (plot.x, plot.y):
            assert axis.limits is None or axis.limits[0] < axis.limits[1]
        if image := plot.image:
            assert 0 < image.values.size <= 80_000
            assert np.isfinite(image.values).all()
            assert all(low < high for low, high in (image.x_edges, image.y_edges, image.levels))
            assert all(np.isfinite(axis).all() for axis in centres(plot))


@each_inspection
@pytest.mark.parametrize(
    ("audio", "settings"),
    [
        (np.zeros((2, RATE)), {}),
        (noise(8, RATE // 2), {"stft": Stft("rectangular", 32, 1, 4)}),
        (noise(1, 3 * RATE), {"stft": Stft("blackman", 32_768, 32_768)}),
        (noise(1), {"stft": Stft("triangular", 33, 5000), "band": (0, 0)}),
        (noise(1), {"band": (1000, 1000.1), "span": (-100, RATE + 100)}),
        (noise(1, 16_000), {"rate": 8000, "band": (5000, 20_000)}),
        (noise(1, 96_000), {"rate": 192_000}),
    ],
)
def test_any_selection_gives_plots_that_can_be_drawn(kind, audio, settings):
    fractions = []
    assert_drawable(shown(kind(), audio, progress=fractions.append, **settings))
    assert fractions == sorted(fractions)
    assert fractions[-1] == pytest.approx(1)


@each_inspection
def test_a_short_selection_is_told_a_length_that_works(kind):
    with pytest.raises(WorkbenchError, match=r"at least [\d.]+ ms") as refusal:
        shown(kind(), noise(1, 5))
    milliseconds = float(re.search(r"([\d.]+) ms", str(refusal.value))[1])
    assert_drawable(shown(kind(), noise(1), span=(77, 77 + int(np.ceil(milliseconds * RATE / 1000)))))


@each_inspection
def test_channels_in_opposite_phase_look_like_one(kind):
    audio = noise(1)
    for mono, stereo in zip(shown(kind(), audio).plots, shown(kind(), np.vstack([audio, -audio])).plots, strict=True):
        levels = [plot.image.values if plot.image else plot.curves[0].y for plot in (mono, stereo)]
        np.testing.assert_allclose(*levels, atol=0.01)


class Hours(Signal):
    def __init__(self):
        super().__init__("hours", 8000, 1, 8000 * 36_000)
        self.furthest = 0

    def _read(self, start, stop, scope):
        self.furthest = max(self.furthest, stop)
        return noise(1, stop - start)


@each_inspection
def test_cancelling_stops_the_reading(kind):
    def cancel(fraction):
        raise Cancelled

    signal = Hours()
    with pytest.raises(Cancelled):
        kind().show(SelectedAudio(signal, 0, signal.length, 0, 4000, VIEW), cancel)
    assert signal.furthest < signal.length / 50


@pytest.mark.parametrize("kind", [ModulationSpectrum, CommonFatePatch, ScaleRateMap])
def test_a_remark_names_the_part_of_a_long_selection_that_was_read(kind):
    signal = Hours()
    report = kind().show(SelectedAudio(signal, 8000, signal.length, 0, 4000, VIEW), no_progress)
    stop_s = float(re.search(r"from 1.00 to ([\d.]+) s", report.remarks[0])[1])
    assert signal.furthest / 8000 == pytest.approx(stop_s, abs=0.2)
    assert stop_s < 60


@pytest.mark.parametrize(
    ("stft", "seconds"), [(VIEW, 1), (VIEW, 0.02), (VIEW, 50), (Stft("blackman-harris", 32_768, 1), 2)]
)
def test_a_full_scale_sine_reads_zero_decibels(stft, seconds):
    for curve in shown(Spectrum(), tone(15_008, seconds, level=1), stft).plots[0].curves:
        assert curve.y.max() == pytest.approx(0, abs=0.1 if seconds < 50 else 0.4)
        assert curve.x[curve.y.argmax()] == pytest.approx(15_008, abs=7)


def test_the_spectrum_covers_all_of_the_selection_and_nothing_else():
    audio = np.hstack([tone(500, 1), np.zeros((1, 9 * RATE)), tone(3000, 0.1), np.zeros((1, 39_690)), tone(500, 1)])
    mean, peak = shown(Spectrum(), audio, Stft("hann", 1024, 32_768), span=(RATE, 11 * RATE)).plots[0].curves
    assert peak.y.max() == pytest.approx(-6, abs=0.2)
    assert mean.y.max() == pytest.approx(-26, abs=0.5)
    assert peak.y[np.abs(peak.x - 500) < 50].max() < -40


def test_a_loop_of_half_a_second_peaks_at_multiples_of_two_hertz():
    loop = noise(1, RATE // 2) * np.exp(-np.arange(RATE // 2) / 2000)
    picture, profile = shown(ModulationSpectrum(highest_rate_hz=9), np.tile(loop, 12)).plots
    np.testing.assert_allclose(crests(centres(picture)[0], picture.image.values[0], 20), range(-8, 9, 2), atol=0.1)
    np.testing.assert_allclose(crests(profile.curves[0].x, profile.curves[0].y, 20), [2, 4, 6, 8], atol=0.1)


def test_harmonics_peak_at_the_inverse_of_their_spacing():
    picture = shown(ModulationSpectrum(highest_scale=9), sum(tone(250 * k, level=0.02) for k in range(1, 30))).plots[0]
    np.testing.assert_allclose(crests(centres(picture)[1], picture.image.values.max(axis=1), 10), [4, 8], atol=0.05)


def test_vibrato_splits_the_line_of_a_patch():
    def lines(depth_hz):
        audio = following(1010 + depth_hz * np.sin(2 * np.pi * 6 * np.arange(RATE) / RATE))
        patch = shown(CommonFatePatch().picked(0, 0.5, 1000), audio).plots[1]
        middle_hz = float(re.search(r"(\d+) Hz", patch.title)[1])
        return middle_hz + crests(centres(patch)[0], patch.image.values.max(axis=0), 12)

    np.testing.assert_allclose(lines(0), [1010], atol=1)
    np.testing.assert_allclose(lines(10), [998, 1004, 1010, 1016, 1022], atol=1)


def test_a_click_shows_at_its_time_in_the_window():
    audio = np.eye(1, RATE, 40 * 1024 + 220)
    patch = shown(CommonFatePatch(patch_bins=64).picked(0, 0.93, 5000), audio, Stft("hann", 2048, 1024), span=(0, RATE))
    assert brightest(patch.plots[1])[1] == pytest.approx(5, abs=0.3)


def test_the_patch_follows_a_click_and_otherwise_finds_a_partial():
    audio = np.hstack([np.zeros((1, 2 * RATE)), tone(3000, 0.8), np.zeros((1, RATE))])
    for inspection, expected in [
        (CommonFatePatch().picked(0, 1.5, 700), (1.5, 700)),
        (CommonFatePatch().picked(0, -5, 700), (2.4, 3000)),
        (CommonFatePatch().picked(1, 1.5, 700), (2.4, 3000)),
    ]:
        spectrogram = shown(inspection, audio, span=(RATE, audio.shape[1])).plots[0]
        outline = spectrogram.curves[0]
        assert (outline.x[:4].mean(), outline.y[:4].mean()) == pytest.approx(expected, rel=0.05)
        assert brightest(spectrogram)[1] == pytest.approx(3000, rel=0.03)


@pytest.mark.parametrize("direction", [-1, 1])
def test_rising_and_falling_sweeps_are_told_apart(direction):
    wrong, right = shown(ScaleRateMap(), sweeps(direction)).plots[:2][::direction]
    assert right.image.values.max() > wrong.image.values.max() + 6
    rate, scale = brightest(right)
    assert rate / scale == pytest.approx(8, rel=0.2)


def test_a_picked_slice_shows_when_and_where_its_movement_occurs():
    audio = np.hstack([np.zeros((1, RATE)), sweeps(1), sweeps(-1)])
    for plot_index, (start_s, stop_s) in enumerate([(3, 5), (1, 3)]):
        report = shown(ScaleRateMap().picked(plot_index, 8, 1), audio, span=(RATE, 5 * RATE))
        seconds, hertz = brightest(report.plots[2])
        assert start_s < seconds < stop_s
        assert 500 < hertz < 2000
        assert [bool(plot.curves) for plot in report.plots[:2]] == [plot_index == 0, plot_index == 1]


def test_a_click_beside_a_map_picks_the_nearest_filter():
    assert ScaleRateMap().picked(0, 100, 0.01) == ScaleRateMap("falling", 32, 0.25)
    assert ScaleRateMap().picked(2, 3, 1000) == ScaleRateMap()

"""What the view shows, at any zoom."""

import tracemalloc

import numpy as np
import pytest
from scipy import ndimage

import workbench
from tests.support import RATE, demo, tone
from workbench.core.arrays import no_progress
from workbench.core.messages import clock
from workbench.engine.cache import Cache
from workbench.engine.signals import ArraySignal
from workbench.spectrograms.analyser import Analyser
from workbench.spectrograms.axes import FrequencyAxis, note_name, time_ticks
from workbench.spectrograms.colours import colour_range, coloured_by_stem
from workbench.spectrograms.settings import DEFAULT_VIEW
from workbench.spectrograms.tiles import Lane, TileGrid, TileRenderer
from workbench.spectrograms.waveform import CORE, Overview

LOW_RATE = 8000


def picture(signal, view, width, height=200):
    axis, grid = FrequencyAxis.of(view, signal.rate), TileGrid.fitting(view, signal.length / width)
    assert grid.hop * grid.pooled >= signal.length / width, "a column narrower than a pixel could be dropped"
    scene = TileRenderer([Lane("a", signal, height, "gray")], view, axis, grid, colour_range(view, 0.5), False)
    tiles = [scene.tile(index, Cache(0), no_progress) for index in grid.indices(0, signal.length)]
    return np.concatenate([tile.pictures["a"].pixels[0] & 255 for tile in tiles], axis=1), axis


@pytest.fixture(scope="module")
def bursts():
    """Twenty bursts of 5 ms in ten minutes of silence."""
    random, audio = np.random.default_rng(1), np.zeros((1, 600 * LOW_RATE), np.float32)
    for start in (np.arange(20) * 30 + random.uniform(5, 25, 20)) * LOW_RATE:
        audio[:, int(start) : int(start) + 40] = tone(1000, 0.005, LOW_RATE)
    return ArraySignal(audio, LOW_RATE)


@pytest.mark.parametrize(
    "settings",
    [{}, {"window_length": 64}, {"window": "blackman-harris"}, {"scale": "mel"}, {"scale": "constant-q"}],
    ids=str,
)
def test_every_burst_shows_when_zoomed_out(bursts, settings):
    pixels, _ = picture(bursts, DEFAULT_VIEW.changed(settings), 700)
    assert ndimage.label(pixels.max(axis=0) > 100)[1] == 20


def test_a_pause_of_half_a_pixel_shows_in_music():
    audio = np.random.default_rng(2).normal(0, 0.1, (1, 200 * LOW_RATE)).astype(np.float32)
    for start in np.arange(1, 11) * 18.37 * LOW_RATE:
        audio[:, int(start) : int(start) + LOW_RATE // 2] *= 0.001

    def dark_columns(zoomed_out):
        view = DEFAULT_VIEW.changed({"window_length": 512, "zoomed_out": zoomed_out})
        brightness = picture(ArraySignal(audio, LOW_RATE), view, 200)[0][:, :190].mean(axis=0)
        return ndimage.label(brightness < np.median(brightness) - 12)[1]

    assert (dark_columns("balanced"), dark_columns("peaks")) == (10, 0)


@pytest.mark.parametrize("pooled", [6, 192])
def test_balanced_columns_lie_between_the_peak_and_the_mean(pooled):
    audio, view = demo(seconds=10), DEFAULT_VIEW.changed({"hop": 1024})
    full = workbench.spectrogram(audio, RATE, **view.measured.values())[0, :, 192:384].reshape(2049, -1, pooled)
    signals = [ArraySignal(audio, RATE)]
    ((columns,),) = Analyser(view, RATE).columns(signals, range(192, 384), pooled, False, balanced=True)
    peaks = full.max(axis=2)
    np.testing.assert_allclose(columns[0].T, np.maximum((peaks + full.mean(axis=2)) / 2, peaks - 15), atol=0.01)


@pytest.mark.parametrize("width", [40, 400])
def test_the_core_of_a_sine_is_its_rms_level(width):
    overview = Overview(ArraySignal(tone(440, 2, level=0.5), RATE))
    overview.scan(no_progress)
    column = overview.draw(0, 2 * RATE, width, 201, least_amplitude=1).coverage[:, 7]
    assert ((column > 0).sum(), (column == CORE).sum()) == pytest.approx((100, 100 / np.sqrt(2)), abs=3)


def test_every_burst_shows_in_the_waveform(bursts):
    overview = Overview(bursts)
    overview.scan(no_progress)
    coverage = overview.draw(0, bursts.length, 700, 41).coverage
    assert ndimage.label((coverage > 0).sum(axis=0) > 30)[1] == 20


@pytest.mark.parametrize("scale", ["linear", "log", "mel", "constant-q"])
def test_a_thin_partial_shows_at_its_frequency_in_a_low_lane(scale):
    view = DEFAULT_VIEW.changed({"scale": scale, "window_length": 16_384})
    pixels, axis = picture(ArraySignal(tone(9000, 4), RATE), view, 100, height=40)
    assert pixels[:, 30].max() == 255
    assert abs(pixels[:, 30].argmax() + 0.5 - 40 * (1 - axis.position(9000))) <= 1


@pytest.mark.parametrize("quantity", ["log-power", "pcen"])
@pytest.mark.parametrize("pooled", [1, 6, 192])
def test_columns_are_the_peaks_of_the_full_spectrogram(quantity, pooled):
    audio, view = demo(seconds=10), DEFAULT_VIEW.changed({"quantity": quantity, "scale": "mel", "hop": 1024})
    full = workbench.spectrogram(audio, RATE, **view.measured.values())[..., 192:384]
    ((columns,),) = Analyser(view, RATE).columns([ArraySignal(audio, RATE)], range(192, 384), pooled, False)
    np.testing.assert_allclose(columns[0].T, full[0].reshape(128, -1, pooled).max(axis=2), atol=0.01)


@pytest.mark.parametrize("quantity", ["log-power", "pcen"])
def test_a_tile_is_the_same_when_memory_splits_its_columns(monkeypatch, quantity):
    sounds, view = (
        [ArraySignal(demo(name), RATE) for name in ("mixture", "bass")],
        DEFAULT_VIEW.changed({"quantity": quantity}),
    )

    def tile(lanes, height, cache):
        lanes = [Lane(str(n), sound, height, "gray") for n, sound in enumerate(sounds[:lanes])]
        scene = TileRenderer(lanes, view, FrequencyAxis.of(view, RATE), TileGrid(768, 1), (0, 1), False)
        return np.array([picture.values for picture in scene.tile(1, cache, no_progress).pictures.values()])

    whole, cache = tile(2, 50, Cache(0)), Cache(10**8)
    tile(1, 20, cache)  # One lane's bands are then known.
    monkeypatch.setattr("workbench.spectrograms.analyser._MAX_COLUMN_VALUES", 50_000)
    np.testing.assert_allclose(tile(2, 50, cache), whole, atol=1e-3)


def test_the_finest_transform_takes_less_memory_than_its_tile_of_bands():
    view = DEFAULT_VIEW.changed({"window_length": 32_768, "padding": 8, "hop": 512})
    lane, grid = Lane("a", ArraySignal(tone(440, 2), RATE), 100, "gray"), TileGrid(512, 1)
    tracemalloc.start()
    TileRenderer([lane], view, FrequencyAxis.of(view, RATE), grid, (0, 1), False).tile(0, Cache(0), no_progress)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * grid.columns * view.stft.bins


def test_the_mixture_takes_the_colour_of_its_strongest_stem():
    loud, quiet = np.float32(-30), np.float32(-70)
    stems = [np.array([[[loud, quiet]]]), np.array([[[quiet, loud]]])]
    pixels = coloured_by_stem(np.full((1, 1, 2), loud), stems, ["#ff0000", "#0000ff"], (-90, -10))[0, 0]
    assert [(pixel >> 16 & 255 > 200, pixel & 255 > 200) for pixel in pixels.tolist()] == [(True, False), (False, True)]


def test_labels():
    assert (note_name(440), note_name(187, with_cents=True), note_name(32.7)) == ("A4", "F♯3 +19¢", "C1")
    assert (clock(59.9996), clock(3725.5, 1)) == ("1:00.000", "1:02:05.5")
    assert [text for _, text in time_ticks(0.95, 1.26, 4)] == ["0:01.0", "0:01.1", "0:01.2"]
    assert [text for _, text in FrequencyAxis("log", 25, 22_050).ticks(4, False)] == ["100", "1k", "10k"]
    assert [text for _, text in FrequencyAxis("linear", 0, 8000).ticks(5, False)] == ["0", "2k", "4k", "6k", "8k"]

import numpy as np
import pytest

from tests.methods.made_for import POSITIONS, gain_db, panned, panned_apart
from tests.support import RATE, assert_any_cut_gives_the_same_samples, demo, noise, snr_db, stems_of, tone
from workbench.core.errors import WorkbenchError
from workbench.engine.signals import ArraySignal
from workbench.methods.masking import transform
from workbench.methods.pan.method import THIRDS, Pan
from workbench.spectrograms.pan_energy import CELLS, pan_profile


@pytest.fixture(scope="module")
def band():
    return panned_apart([demo(name) for name in ("piano", "flute", "drums")])


@pytest.mark.parametrize("mask", ["soft", "hard"])
def test_stems_panned_apart_come_back(band, mask):
    stems = stems_of(Pan(THIRDS, mask), sum(band))
    for number, source in enumerate(band, start=1):
        assert gain_db(source, stems[f"range-{number}"], sum(band)) >= 8


def test_the_default_extracts_the_centre(band):
    assert gain_db(band[1], stems_of(Pan(), sum(band))["range-1"], sum(band)) >= 8


def test_the_plot_peaks_where_the_sources_are(band):
    profile, places = pan_profile(ArraySignal(sum(band), RATE), transform(93, RATE)), np.linspace(-1, 1, CELLS)
    peaks = [places[third][profile[third].argmax()] for third in np.array_split(np.arange(CELLS), 3)]
    assert peaks == pytest.approx(POSITIONS, abs=0.021)


@pytest.mark.parametrize("channels", [1, 2, 6])
def test_mono_and_identical_channels_lie_wholly_at_the_centre(channels):
    audio = noise(1, 9000).repeat(channels, axis=0)
    stems = stems_of(Pan([[-1, -0.02], [-0.02, 0.02]], softness=0.5, reject_wide=1), audio)
    assert snr_db(audio, stems["range-2"]) > 100
    assert not stems["range-1"].any()


def test_a_sound_in_one_channel_goes_wholly_to_the_range_at_that_end():
    audio = noise(2, 9000) * np.array([[0], [1]], np.float32)
    assert snr_db(audio, stems_of(Pan(THIRDS), audio)["range-3"]) > 100


def test_overlapping_ranges_share():
    audio = panned(noise(1, 9000), 0.3)
    stems = stems_of(Pan([[-1, 1], [0, 0.6]]), audio)
    assert min(snr_db(audio / 2, stems[name]) for name in ("range-1", "range-2")) > 80


def test_sound_in_opposite_phase_is_no_centre_unless_asked():
    audio = np.concatenate([tone(500), -tone(500)])
    assert snr_db(audio, stems_of(Pan(), audio)["residual"]) > 35
    assert snr_db(audio, stems_of(Pan(reject_wide=0), audio)["range-1"]) > 100


def test_any_cut_gives_the_same_samples_with_several_ranges(band):
    assert_any_cut_gives_the_same_samples(Pan(THIRDS), sum(band)[:, :RATE])


@pytest.mark.parametrize("ranges", ["[]", "[[0.5,0.2]]", "[[0,2]]", "[[0,0.1,0.2]]", "[0,1]", "x", [[0, 1]] * 7])
def test_malformed_ranges_are_refused_with_the_limits(ranges):
    with pytest.raises(WorkbenchError, match="ranges must be 1 to 6 rising pairs from -1 to 1"):
        Pan(ranges)

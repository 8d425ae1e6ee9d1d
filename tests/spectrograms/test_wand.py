import numpy as np
import pytest

from tests.methods.made_for import note
from tests.support import RATE, noise, snr_db, stems_of, tone
from workbench.engine.signals import ArraySignal
from workbench.methods.paint.edits import Edits
from workbench.spectrograms.wand import Click, wand_stroke


def waved(audio, seconds, hertz, tolerance_db=15, overtones=False):
    click = Click((seconds - 0.01, seconds + 0.01), (0.95 * hertz, 1.05 * hertz))
    return wand_stroke(ArraySignal(audio, RATE), click, tolerance_db, overtones)


def taken(audio, stroke):
    return stems_of(Edits((stroke,)), audio)["removed"]


def test_the_wand_takes_the_connected_sound_and_no_other():
    times = np.arange(3 * RATE) / RATE
    glide = (0.2 * np.sin(2 * np.pi * (800 * times + 100 * times**2)) * (times < 2)).astype(np.float32)[None]
    mixture = glide + tone(3000, 3) + tone(1000, 3) * (times > 2.5)
    assert snr_db(glide, taken(mixture, waved(mixture, 1, 1000))) > 20
    assert waved(0 * mixture, 1, 1000) is None
    assert waved(mixture + noise(1, 3 * RATE, level=1e-6), 1, 15_000) is None


def test_a_ragged_region_is_coarsened_to_a_bounded_stroke():
    assert 100 < len(waved(noise(1), 0.5, 1000, 6).points) <= 1000


@pytest.mark.parametrize("partial", [1, 2, 3])
def test_a_click_on_any_low_partial_takes_the_whole_note_and_leaves_another(partial):
    vibrato = 2 ** (0.01 * np.sin(2 * np.pi * 5 * np.arange(RATE) / RATE))
    wanted = note(370 * vibrato)
    mixture = wanted + tone(555, level=0.05) + tone(1665, level=0.05)
    assert snr_db(wanted, taken(mixture, waved(mixture, 0.5, 370 * partial, 10, overtones=True))) > 15
    assert snr_db(wanted, taken(mixture, waved(mixture, 0.5, 370 * partial, 10))) < 6


def test_a_tone_without_overtones_is_taken_alone():
    mixture = tone(1000) + tone(7300) + noise(1, level=0.001)
    assert snr_db(tone(1000), taken(mixture, waved(mixture, 0.5, 1000, overtones=True))) > 15


def test_the_wand_takes_a_click_without_the_sound_around_it():
    bed, click = noise(1, level=0.002), np.zeros((1, RATE), np.float32)
    click[0, RATE // 2] = 0.9
    removed = taken(bed + click, waved(bed + click, 0.5, 5000, overtones=True))
    assert snr_db(click, removed) > 15
    assert np.ptp(np.flatnonzero(removed)) < 0.012 * RATE

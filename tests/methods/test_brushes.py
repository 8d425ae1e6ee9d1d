import numpy as np
import pytest

from tests.methods.made_for import harmonic_stroke, note
from tests.support import RATE, snr_db, stems_of, tone
from workbench.methods.paint.method import Paint


@pytest.mark.parametrize(("pitch_hz", "window_ms", "rate"), [(50, 93, RATE), (50, 93, 48_000), (200, 23, RATE)])
def test_a_harmonic_stroke_on_a_low_note_leaves_what_lies_between_its_partials(pitch_hz, window_ms, rate):
    wanted = note(np.full(rate, pitch_hz), rate)
    between = sum(tone(pitch_hz * (partial + 0.5), rate=rate, level=0.03) for partial in (1, 4, 9, 15))
    stems = stems_of(Paint([harmonic_stroke(pitch_hz, 0, 1)], window_ms=window_ms), wanted + between, rate)
    middle = np.s_[:, rate // 4 : -rate // 4]
    assert snr_db(wanted[middle], stems["painted"][middle]) > 20
    assert snr_db(between[middle], stems["rest"][middle]) > 15


@pytest.mark.parametrize("pitch_hz", [20, 31, 41, 50, 60])
def test_the_bands_of_a_harmonic_stroke_never_merge(pitch_hz):
    partials = pitch_hz * np.arange(1, 20)
    hertz = np.arange(0, 1500, 0.5)
    (cover,) = Paint([harmonic_stroke(pitch_hz, 0, 1)]).canvas(np.array([0.5]), 0.01, hertz, RATE)
    np.testing.assert_allclose(np.interp(partials, hertz, cover), 1)
    np.testing.assert_allclose(np.interp(partials + pitch_hz / 2, hertz, cover), 0)

from itertools import pairwise

import numpy as np
import pyloudnorm
import pytest

import workbench
from tests.spatial.support import (
    PLAIN,
    held_out_errors_db,
    level_db,
    scene_of,
    share_above_2_khz_db,
    stored_response,
    write_sofa,
)
from tests.support import RATE, demo, noise, snr_db, tone
from workbench.engine.scan import read_whole
from workbench.engine.signals import ArraySignal
from workbench.project.stage import Listener, Place, Stage
from workbench.spatial.hrtf import ear_differences
from workbench.spatial.signals import Feed, spatialized
from workbench.spatial.sofa import bundled_sofa, read_sofa

IMPULSE = np.ones(1, np.float32)


def heard(audio, *place, rate=RATE, **settings):
    return workbench.spatialize([(audio, *place)], rate, **settings)


def decibels(response, rate, hertz):
    return 20 * np.log10(np.abs(response @ np.exp(-2j * np.pi * np.outer(np.arange(response.shape[-1]), hertz) / rate)))


@pytest.mark.parametrize("place", [(0, 0), (90, 0), (355, 0), (120, 30), (0, 90), (0, -40)])
@pytest.mark.parametrize("interpolation", ["aligned", "linear"])
def test_a_measured_direction_equals_direct_convolution_to_the_end_of_its_tail(place, interpolation):
    sound = noise(1, 20_000)[0]
    direct = [np.convolve(sound, ear) for ear in stored_response(bundled_sofa(), *place)]
    np.testing.assert_allclose(heard(sound, *place, interpolation=interpolation, **PLAIN), direct, atol=5e-6)


@pytest.mark.parametrize("rate", [8000, 22_050, 44_100, 96_000])
def test_left_is_earlier_and_louder_on_the_left_at_any_rate(rate):
    for azimuth, sign in ((90, 1), (-90, -1), (270, -1)):
        lead_s, louder_db = ear_differences(heard(IMPULSE, azimuth, rate=rate, room=0), rate)
        assert 0.0006 < sign * lead_s < 0.00085
        assert sign * louder_db > 5
    hertz = [500, 1000, 2000, 3000]
    native, resampled = (decibels(heard(IMPULSE, 30, rate=r, **PLAIN), r, hertz) for r in (RATE, rate))
    np.testing.assert_allclose(resampled, native, atol=0.3)


def test_ear_differences_of_a_known_pair():
    pair = np.zeros((2, 128))
    pair[0, 20], pair[1, 44] = 1, 0.5
    assert ear_differences(pair, 48_000) == pytest.approx((0.0005, 6.02), rel=0.01)


def test_mirror_swaps_the_sides():
    np.testing.assert_allclose(heard(IMPULSE, 70, mirror=True), heard(IMPULSE, -70), atol=1e-6)


def test_shifted_impulses_blend_to_one_between_them_where_linear_makes_a_comb(tmp_path):
    responses = np.zeros((2, 2, 64))
    responses[0, :, 20], responses[1, :, 26] = 1, 1
    path = write_sofa(tmp_path / "set.sofa", responses, [(350, 0, 1), (10, 0, 1)], RATE)
    np.testing.assert_allclose(heard(IMPULSE, 0, hrtf=path, **PLAIN), np.eye(64)[[23, 23]], atol=1e-4)
    np.testing.assert_allclose(
        heard(IMPULSE, 0, hrtf=path, interpolation="linear", **PLAIN), responses.mean(0), atol=1e-4
    )


def test_aligned_interpolation_halves_the_error_of_linear_on_the_ku100(corpus):
    aligned, linear, _ = held_out_errors_db(read_sofa(corpus / "hrtf" / "ku100_48k.sofa"), 15)
    assert aligned <= linear / 2


def test_aligned_interpolation_halves_the_error_of_linear_on_the_bundled_set():
    aligned, linear, _ = held_out_errors_db(read_sofa(bundled_sofa()), 20)
    assert aligned <= linear / 2


def test_equalisation_keeps_tone_and_loudness():
    places = [(azimuth, elevation) for azimuth in range(0, 360, 30) for elevation in (-40, -10, 10, 40)]
    hertz = np.outer([40, 80, 160, 400, 1000, 2500, 5000, 12_000], np.geomspace(0.85, 1.15, 9))

    def spread_db(equalise):
        responses = np.concatenate([heard(IMPULSE, *place, room=0, equalise=equalise) for place in places])
        power = 10 ** (decibels(responses, RATE, hertz.ravel()) / 10)
        return np.abs(10 * np.log10(power.mean(axis=0).reshape(hertz.shape).mean(axis=1))).max()

    assert spread_db(True) < 2 and spread_db(False) > 20
    song, loudness = demo(), pyloudnorm.Meter(RATE).integrated_loudness
    for place in ((0, 0, 1.5, 60), (0,), (45,)):
        assert loudness(heard(song, *place).T) == pytest.approx(loudness(song.T), abs=1.5)


def test_distance_sets_the_level_and_is_bounded_near_the_head():
    unity, *others = (heard(IMPULSE, 30, 0, metres, **PLAIN) for metres in (1.5, 3, 0.5, 0.1, 0))
    for other, gain in zip(others, (0.5, 3, 3, 3), strict=True):
        np.testing.assert_allclose(other, gain * unity, atol=1e-5)


def test_the_room_rings_for_its_size_and_its_tail_is_kept():
    dry = heard(IMPULSE, 0, room=0)
    for size, decay_s in (("small", 0.25), ("large", 0.65)):
        wet = heard(IMPULSE, 0, room=50, room_size=size)
        room = wet - np.pad(dry, ((0, 0), (0, wet.shape[1] - dry.shape[1])))
        assert wet.shape[1] > decay_s * RATE
        assert level_db(room[0]) - level_db(dry[0]) == pytest.approx(-8, abs=3)
        assert level_db(room[0, -RATE // 50 :]) < level_db(room[0]) - 50
        assert abs(np.corrcoef(room)[0, 1]) < 0.5


@pytest.mark.parametrize("width", [0, 5, 30, 60, 180])
@pytest.mark.parametrize("hertz", [50, 440, 3000])
def test_opposite_channels_do_not_cancel(width, hertz):
    sound = tone(hertz, 0.5)
    together, opposite = (heard(np.concatenate([sound, s * sound]), 0, 0, 1.5, width, room=0) for s in (1, -1))
    assert min(level_db(opposite) - level_db(together)) > (-0.5 if width == 0 else -7)


@pytest.mark.parametrize("azimuth", [45, 90, 180])
def test_opposite_bass_does_not_cancel_in_a_pair_beside_or_behind(azimuth):
    sound = tone(50, 0.5)
    together, opposite = (heard(np.concatenate([sound, s * sound]), azimuth, 0, 1.5, 60, room=0) for s in (1, -1))
    assert min(level_db(opposite) - level_db(together)) > -7


def test_a_pair_ahead_favours_neither_side_and_narrows_into_the_point():
    sound = noise(2, 9000)
    assert snr_db(heard(sound, 0, 0, 1.5, 60, **PLAIN), heard(sound[::-1], 0, 0, 1.5, 60, **PLAIN)[::-1]) > 60
    assert snr_db(heard(sound, 20), heard(sound, 20, 0, 1.5, 0.01)) > 50


def test_a_point_keeps_one_sided_sound_uncoloured_and_a_pair_keeps_it_on_its_side():
    left_only = np.zeros((2, RATE // 4), np.float32)
    left_only[0, RATE // 8] = 1
    hertz = np.geomspace(60, 10_000, 40)
    point, mono = (decibels(heard(sound, 0, room=0), RATE, hertz) for sound in (left_only, left_only[0]))
    np.testing.assert_allclose(point, mono - 3.01, atol=0.2)
    assert -np.diff(level_db(heard(left_only, 0, 0, 1.5, 120, room=0))) > 5


def test_walking_and_turning_change_the_bearing():
    def bearing(place, **listener):
        return [value[0] for value in scene_of({}, Listener(**listener)).relative_positions([place], 0)]

    assert bearing(Place(0), facing_deg=90) == pytest.approx([-90, 0, 1.5])
    assert bearing(Place(0), ahead_m=1.5, left_m=-2) == pytest.approx([90, 0, 2])
    assert bearing(Place(0, 90, 1), ahead_m=-1) == pytest.approx([0, 45, 2**0.5])


def test_an_orbit_passes_left_then_right_without_clicks():
    ears = heard(noise(1, 2 * RATE)[0], 0, 0, 1.5, 0, 180, room=0)
    for seconds, sign in ((0.5, 1), (1.5, -1)):
        assert sign * -np.diff(level_db(ears[:, round(seconds * RATE) - 2000 :][:, :4000])) > 8
    assert share_above_2_khz_db(heard(tone(440), 0, 0, 1.5, 0, 360)[:, :RATE], RATE) < -60


def test_any_cut_gives_the_same_samples():
    feeds = [Feed(ArraySignal(noise(channels, 30_000, channels), RATE)) for channels in (1, 2, 6)]
    mix = spatialized(feeds, [Place(10, orbit_deg_s=200), Place(-40, 20, 2, 50), Place(133)], Stage())
    (whole,) = read_whole([mix])
    cuts = [0, 1, 700, 701, 9999, 29_999, 30_001, mix.length]
    pieces = [mix.read(start, stop) for start, stop in pairwise(cuts)]
    assert snr_db(whole, np.concatenate(pieces, axis=1)) > 100

"""Each cleaning method takes out a fault that was added to a known sound, and leaves look-alikes in."""

from functools import cache

import numpy as np
import pytest
import soxr

import workbench
from tests.methods.faults import HUMS, clicks_for, held_note, hum_for, kurtosis_ratio, noise_for
from tests.methods.made_for import melody
from tests.support import RATE, assert_any_cut_gives_the_same_samples, demo, recipe, rendered, si_sdr, snr_db, tone
from workbench.methods.registry import make_separator

SLOW = 16_000
METHODS = ("denoise", "dehum", "declick")


def resampled(audio, rate):
    return np.ascontiguousarray(soxr.resample(audio.T, RATE, rate).T)


@cache
def phrases(rate=SLOW, seconds=4):
    """Notes with pauses between them, over a faint floor."""
    swells = np.maximum(np.sin(2 * np.pi * np.arange(seconds * RATE) / (1.3 * RATE)) + 0.3, 0) ** 2
    audio = resampled(melody(seconds) * swells.astype(np.float32), rate)
    return audio + noise_for(audio, rate, 55, "white", seed=9)


def cleaned(audio, method, rate=SLOW, **settings):
    return workbench.separate(audio, rate, method, **settings)["clean"]


def remarks(audio, method, **settings):
    return " ".join(rendered(make_separator(method, settings), audio, SLOW).steps["step-1"].node.report().remarks)


@pytest.mark.parametrize("kind", ["pink", "white", "fan"])
def test_steady_noise_is_found_and_what_remains_of_it_is_not_musical(kind):
    sound = np.pad(phrases(), ((0, 0), (0, 2 * SLOW)))
    noise = noise_for(sound, SLOW, 5, kind)
    clean = cleaned(sound + noise, "denoise")
    assert si_sdr(sound, clean) > 14
    before, after = noise[:, -3 * SLOW // 2 :], clean[:, -3 * SLOW // 2 :]
    assert 20 * np.log10(after.std() / before.std()) == pytest.approx(-20, abs=2)
    assert kurtosis_ratio(before, after, SLOW) < 1.3


def test_noise_is_found_in_the_gaps_between_syllables():
    seconds = np.arange(6 * SLOW) / SLOW
    phase = 2 * np.pi * np.cumsum(140 + 40 * np.sin(5 * seconds)) / SLOW
    voice = sum(np.sin(k * phase) / k for k in range(1, 40))
    sound = (0.1 * voice * (seconds % 0.37 < 0.22))[None].astype(np.float32)
    assert si_sdr(sound, cleaned(sound + noise_for(sound, SLOW, 10), "denoise")) > 14


def test_a_sample_teaches_a_noise_that_is_not_found():
    sound = np.pad(phrases(), ((0, 0), (SLOW // 2, 0)))
    noisy = sound + tone(3100, 4.5, SLOW, 0.05) + tone(170, 4.5, SLOW, 0.05)
    assert si_sdr(sound, cleaned(noisy, "denoise", learn_from="[[0, 0.5]]")) > si_sdr(sound, noisy) + 12
    assert snr_db(noisy, cleaned(noisy, "denoise")) > 30


@pytest.mark.parametrize(
    ("method", "settings", "message"),
    [
        ("denoise", {"learn_from": [[0.1, 0.4]]}, "silent"),
        ("denoise", {"learn_from": [[1, 1.01]]}, "at least 0.1 s"),
        ("denoise", {"learn_from": [[9, 10]]}, "beyond the audio's end"),
        ("fill", {"spans": [[1, 1.4], [1.3, 1.7]]}, "at most 0.5 s"),
        ("fill", {"spans": [[2, 1]]}, "spans must be"),
    ],
)
def test_a_span_that_cannot_work_is_refused(method, settings, message):
    with pytest.raises(workbench.WorkbenchError, match=message):
        cleaned(np.pad(phrases(), ((0, 0), (SLOW // 2, 0))), method, **settings)


@pytest.mark.parametrize("kind", HUMS)
def test_hum_is_found_and_followed(kind):
    assert si_sdr(phrases(), cleaned(phrases() + hum_for(phrases(), SLOW, 5, **HUMS[kind]), "dehum")) > 20


def test_hum_leaves_no_click_where_two_segments_meet():
    sound = phrases(8000, 14)
    error = cleaned(sound + hum_for(sound, 8000, -10), "dehum", 8000) - sound
    steps = np.abs(np.diff(error[0, 11 * 8000 : 13 * 8000], 2))
    assert steps[7990:8010].max() < 2 * np.delete(steps, np.s_[7990:8010]).max()


def test_a_faint_lone_tone_goes_only_when_the_mains_is_named_and_the_card_says_so():
    humming = phrases() + hum_for(phrases(), SLOW, 26, hertz=60, partials=[1])
    assert snr_db(humming, cleaned(humming, "dehum")) > 50
    assert "60 Hz is left in" in remarks(humming, "dehum")
    assert snr_db(phrases(), cleaned(humming, "dehum", mains="60")) > 40


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("hertz", [49.0, 51.91, 58.27, 61.74, 98.0, 246.94])
def test_a_held_note_near_the_mains_stays(method, hertz):
    note = held_note(hertz, 3, SLOW)
    assert snr_db(note, cleaned(note, method)) > 30


def test_a_bass_at_the_mains_frequency_stays_if_it_rests():
    notes = np.tile(np.pad(held_note(50, 1.6, SLOW), ((0, 0), (0, SLOW // 2))), 3)
    assert snr_db(notes, cleaned(notes, "dehum")) > 30


@pytest.mark.parametrize("kind", ["bursts", "decaying", "steps", "spikes"])
def test_clicks_go_and_the_other_samples_stay_exactly(kind):
    clicks = clicks_for(phrases(), SLOW, 15, kind, count=10)
    clean = cleaned(phrases() + clicks, "declick")
    assert si_sdr(phrases(), clean) > 30
    is_near = np.convolve(clicks[0] != 0, np.ones(SLOW // 100), "same") > 0
    # The melody jumps from note to note within one sample, and such a kink may pass for a click.
    assert np.mean(clean[:, ~is_near] == phrases()[:, ~is_near]) > 0.999


def test_ticks_go_that_lie_closer_together_than_the_longest_click():
    ticks = np.zeros_like(phrases())
    for start in range(SLOW // 4, 15 * SLOW // 4, SLOW // 4):
        ticks[0, start + np.array([0, 55, 135])] = 0.3, -0.2, 0.25
    assert snr_db(phrases(), cleaned(phrases() + ticks, "declick")) > 30


@pytest.mark.parametrize("name", ["mixture", "drums"])
def test_clean_music_stays(name):
    assert snr_db(demo(name), cleaned(demo(name), "remove-noise", RATE)) > 30


@pytest.mark.parametrize(("rate", "gain"), [(8000, 1), (22_050, 1e-4), (96_000, 100)])
def test_the_recipe_cleans_each_channel_for_itself_at_any_rate_and_level(rate, gain):
    sound = phrases(rate)
    faults = clicks_for(sound, rate, 12, count=8) + hum_for(sound, rate, 8) + noise_for(sound, rate, 18)
    clean = cleaned(np.vstack([sound + faults, sound, 0 * sound]) * np.float32(gain), "remove-noise", rate) / gain
    assert snr_db(sound[0], clean[0]) > 20
    assert snr_db(sound[0], clean[1]) > 35
    assert not clean[2].any()


def test_any_cut_of_the_recipe_gives_the_same_samples():
    sound = phrases()
    faults = clicks_for(sound, SLOW, 12, count=60) + hum_for(sound, SLOW, 8) + noise_for(sound, SLOW, 18)
    assert_any_cut_gives_the_same_samples(recipe("remove-noise"), sound + faults, SLOW)


@pytest.mark.parametrize("spans", [[[1, 1.002]], [[1, 1.07], [1.08, 1.1]], [[1, 1.3]], [[0, 0.02], [1.98, 2.3]]])
def test_a_chord_carries_on_through_what_is_filled_in(spans):
    chord = tone(220, 2, SLOW, 0.2) + tone(277, 2, SLOW, 0.2) + tone(1318, 2, SLOW, 0.1)
    chord += noise_for(chord, SLOW, 60)
    is_lost = np.zeros(2 * SLOW, bool)
    for start_s, stop_s in spans:
        is_lost[round(start_s * SLOW) : round(stop_s * SLOW)] = True
    damaged = np.where(is_lost, np.float32(0.9), chord)
    clean = cleaned(damaged, "fill", spans=spans)
    assert snr_db(chord[:, is_lost], clean[:, is_lost]) > 20
    np.testing.assert_array_equal(clean[:, ~is_lost], chord[:, ~is_lost])
    assert_any_cut_gives_the_same_samples(make_separator("fill", {"spans": spans}), damaged, SLOW)


@pytest.mark.parametrize("length_s", [0.002, 0.01])
def test_a_gap_is_filled_in_sound_whose_top_was_cut_off(length_s):
    chord = tone(220, 1, SLOW, 0.2) + tone(277, 1, SLOW, 0.2)
    chord = soxr.resample((chord + noise_for(chord, SLOW, 30))[0], SLOW, 22_050, "VHQ")[None]
    lost = np.s_[:, 11_025 : 11_025 + round(length_s * 22_050)]
    assert snr_db(chord[lost], cleaned(chord, "fill", 22_050, spans=[[0.5, 0.5 + length_s]])[lost]) > 10


@pytest.mark.parametrize(
    ("method", "fault", "snr", "least"),
    [("denoise", noise_for, 5, 13), ("dehum", hum_for, 5, 30), ("declick", clicks_for, 15, 30)],
)
def test_real_speech(corpus, method, fault, snr, least):
    speech, rate = workbench.load(corpus / "solo" / "speech_m1.flac")
    assert si_sdr(speech, cleaned(speech + fault(speech, rate, snr), method, rate)) > least
    assert snr_db(speech, cleaned(speech, method, rate)) > 30


def test_a_step_that_is_off_leaves_its_fault_in_the_clean_stem():
    humming = phrases() + hum_for(phrases(), SLOW, 5)
    bypassed = recipe("remove-noise").changing_step("step-1", bypassed=True).changing_step("step-3", bypassed=True)
    assert snr_db(humming, cleaned(humming, bypassed)) > 30
    clean = cleaned(humming, "dehum", regions=[(1, 2, "off")])
    within = np.s_[:, 11 * SLOW // 10 : 19 * SLOW // 10]
    np.testing.assert_array_equal(clean[within], humming[within])

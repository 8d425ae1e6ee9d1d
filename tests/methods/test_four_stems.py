import os
import subprocess
import sys

import numpy as np
import pytest
import soxr

import workbench
from tests.support import RATE, assert_any_cut_gives_the_same_samples, demo, noise, si_sdr, snr_db, voice
from workbench.engine.engine import Engine
from workbench.engine.signals import ArraySignal, Scope
from workbench.methods.four_stems import network
from workbench.methods.four_stems.grid import BINS, FRAME_MULTIPLE, REACH
from workbench.methods.four_stems.method import FourStems
from workbench.methods.stem_sliders import STEMS
from workbench.project.model import Project
from workbench.project.steps import MIXTURE


def split(audio, rate=RATE, **settings):
    return workbench.separate(audio, rate, "four-stems", **settings)


def agreement_db(expected, stems):
    return min(snr_db(expected[name], stems[name]) for name in STEMS)


@pytest.fixture(scope="module")
def parts():
    other = demo("piano") + demo("glockenspiel")
    return {"vocals": voice(), "drums": demo("drums"), "bass": demo("bass"), "other": other}


@pytest.fixture(scope="module")
def song(parts):
    return sum(parts.values())


@pytest.fixture(scope="module")
def stems(song):
    return split(song)


@pytest.mark.parametrize("name", STEMS)
def test_each_stem_is_far_closer_to_its_part_than_the_song_is(name, parts, song, stems):
    assert si_sdr(parts[name], stems[name]) > si_sdr(parts[name], song) + 6


@pytest.mark.parametrize("folder", ["falcon69", "musicdelta_80srock"])
def test_taking_a_stem_out_of_a_real_song_helps(corpus, folder):
    song, rate = workbench.load(corpus / "multitrack" / folder / "mixture.flac")
    for name, stem in split(song, rate).items():
        without = song - workbench.load(corpus / "multitrack" / folder / f"{name}.flac")[0]
        assert si_sdr(without, song - stem) > si_sdr(without, song), name


def test_an_instrumental_has_nearly_silent_vocals(parts, song):
    band = song - parts["vocals"]
    assert snr_db(band, band - split(band)["vocals"]) > 25


def test_stereo_helps_where_the_band_is_wide(parts):
    band = parts["other"][:1] * np.float32([[2], [-0.5]])
    stereo = split(parts["vocals"] + band)["vocals"]
    each_alone = np.concatenate([split(channel[None])["vocals"] for channel in parts["vocals"] + band])
    assert snr_db(parts["vocals"], stereo) > snr_db(parts["vocals"], each_alone) + 1


@pytest.mark.parametrize("gains", [(1, 0), (0, 1), (1, -1), (1, 0.3)])
def test_one_signal_in_two_channels_is_split_as_mono(song, gains):
    mono, gains = song[:1], np.float32(gains)[:, None]
    assert agreement_db({name: stem * gains for name, stem in split(mono).items()}, split(mono * gains)) > 60


@pytest.mark.parametrize("rate", [32_000, 48_000, 96_000])
def test_the_rate_hardly_matters(song, stems, rate):
    def moved(audio):
        return soxr.resample(audio.T, RATE, rate).T

    assert agreement_db({name: moved(stem) for name, stem in stems.items()}, split(moved(song), rate)) > 10


@pytest.mark.parametrize("gain", [1e-20, 32_768, 1e20])
def test_the_level_does_not_matter(song, stems, gain):
    scaled = split(song * np.float32(gain))
    assert agreement_db(stems, {name: stem / np.float32(gain) for name, stem in scaled.items()}) > 60


def test_an_output_depends_on_no_frame_beyond_the_stated_reach():
    """If it did, the segments would not meet exactly."""
    real, imaginary = np.random.default_rng(0).standard_normal((2, 2, 176, BINS))
    spectrum = real + 1j * imaginary
    # The largest value sets the scale of all, so it stays out of the change.
    spectrum[0, 0, 0] = 100
    usual = network.log_odds(spectrum)
    for frame in range(84, 84 + FRAME_MULTIPLE):
        changed = spectrum.copy()
        changed[:, frame] *= 10
        (moved,) = np.nonzero((network.log_odds(changed) != usual).any(axis=(0, 1, 3)))
        assert REACH - 15 < np.abs(moved - frame).max() <= REACH


def test_segments_leave_no_seams(song, stems, monkeypatch):
    monkeypatch.setattr(network, "_SEGMENT_FRAMES", 48)
    np.testing.assert_allclose(list(split(song).values()), list(stems.values()), atol=1e-5)


def test_any_cut_gives_the_same_samples_at_another_rate():
    assert_any_cut_gives_the_same_samples(FourStems(6, -2), demo(seconds=1), 11_025)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(("rate", "samples"), [(RATE, 1), (RATE, 300), (1, 50), (100, 500), (384_000, 4000)])
def test_very_short_input_and_odd_rates_give_finite_stems(rate, samples):
    assert np.abs(list(split(noise(1, samples), rate, vocals_db=12).values())).max() < 1


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_silence_stays_silent_also_beside_sound(song):
    assert not np.any(list(split(np.zeros((2, 5000), np.float32)).values()))
    late = np.array(list(split(np.pad(song[:, :RATE], ((0, 0), (RATE, 0)))).values()))
    assert np.isfinite(late).all()
    assert not late[..., : RATE - 3200].any()


@pytest.mark.parametrize("name", STEMS)
def test_a_slider_goes_from_cleaner_to_fuller(name, parts, song, stems):
    def kept_and_leaked(stem):
        rest = song - parts[name]
        return np.array([np.vdot(stem, part) / np.vdot(part, part) for part in (parts[name], rest)])

    cleaner, fuller = (kept_and_leaked(split(song, **{f"{name}_db": shift})[name]) for shift in (-9, 9))
    assert (cleaner < kept_and_leaked(stems[name])).all()
    assert (kept_and_leaked(stems[name]) < fuller).all()


def test_a_stereo_mask_times_its_masked_audio_gives_the_mid_and_side_of_its_stem(song):
    result = workbench.run(song, RATE, "four-stems")
    stft = result.mask_details["drums"].stft
    transform = {"window": stft.window_name, "window_length": stft.length, "hop": stft.hop}
    spectrum = workbench.stft(result.masked_audio("drums"), **transform) * result.masks["drums"]
    mid, side = workbench.istft(spectrum, song.shape[1], **transform)
    inner = np.s_[:, stft.length : -stft.length]
    assert snr_db(result.stems["drums"][inner], np.stack([mid + side, mid - side])[inner]) > 50


def test_no_slider_runs_the_network_again(song, monkeypatch):
    runs, run = [], network.log_odds
    monkeypatch.setattr(network, "log_odds", lambda spectrum: runs.append(1) or run(spectrum))
    engine, sources = Engine(), {MIXTURE: ArraySignal(song, RATE)}
    first, second = (
        engine.render(Project.of(separator), sources).signals["step-1/vocals"].read(0, RATE, Scope())
        for separator in (FourStems(), FourStems(6, -3, 2, 1))
    )
    assert len(runs) == 1
    assert snr_db(first, second) < 30


def test_the_network_leaves_no_telemetry_in_the_home_folder(tmp_path):
    run = "import numpy, workbench; workbench.separate(numpy.ones(4096), 44100, 'four-stems')"
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_", "CI"))}
    subprocess.run([sys.executable, "-c", run], env=inherited | {"HOME": str(tmp_path)}, check=True)
    assert not list(tmp_path.iterdir())

import os
import subprocess
import sys

import numpy as np
import pytest
import soxr

import workbench
from tests.support import RATE, assert_any_cut_gives_the_same_samples, demo, noise, snr_db, stems_of
from workbench.engine.engine import Engine
from workbench.engine.scan import read_whole
from workbench.engine.signals import ArraySignal
from workbench.methods.learned_hpss import method as learned_hpss
from workbench.methods.learned_hpss.method import LearnedHpss
from workbench.project.model import Project
from workbench.project.recipes import find_recipe
from workbench.project.steps import MIXTURE


def drums_in(audio, rate=RATE, method="learned-hpss", **settings):
    return workbench.separate(audio, rate, method, **settings)["percussive"]


@pytest.fixture(scope="module")
def music():
    return demo(seconds=4)


def test_it_finds_the_demos_drums_far_better_than_median_filtering(music):
    truth = demo("drums", seconds=4)
    assert snr_db(truth, drums_in(music)) > snr_db(truth, drums_in(music, method="hpss")) + 4


def test_it_finds_real_drums_far_better_than_median_filtering(corpus):
    mixture, truth = (workbench.load(corpus / f"multitrack/falcon69/{name}.flac")[0] for name in ("mixture", "drums"))
    assert snr_db(truth, drums_in(mixture)) > snr_db(truth, drums_in(mixture, method="hpss")) + 3


@pytest.mark.parametrize("rate", [16_000, 22_050, 48_000, 96_000])
def test_the_rate_hardly_matters(music, rate):
    moved, expected = (soxr.resample(audio.T, RATE, rate).T for audio in (music, drums_in(music)))
    assert snr_db(expected, drums_in(moved, rate)) > 12


@pytest.mark.parametrize("gain", [1e-20, 1e-4, 32_768, 1e20])
def test_the_level_does_not_matter(music, gain):
    assert snr_db(drums_in(music), drums_in(music * np.float32(gain)) / np.float32(gain)) > 60


def test_channels_that_cancel_or_are_silent_do_not_matter(music):
    mono = music[:1]
    surround = np.concatenate([mono, -mono, 0 * mono])
    assert snr_db(drums_in(mono) * [[1], [-1], [0]], drums_in(surround)) > 60


def test_segments_leave_no_seams(music, monkeypatch):
    usual = drums_in(music)
    monkeypatch.setattr(learned_hpss, "_SEGMENT_FRAMES", 96)
    np.testing.assert_allclose(drums_in(music), usual, atol=1e-5)


def test_any_cut_gives_the_same_samples_at_another_rate():
    assert_any_cut_gives_the_same_samples(LearnedHpss(6, 2), demo(seconds=1), 11_025)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(("rate", "samples"), [(RATE, 1), (RATE, 300), (1, 50), (100, 500), (384_000, 4000)])
def test_very_short_input_and_odd_rates_give_finite_stems(rate, samples):
    audio = noise(1, samples)
    assert np.abs(drums_in(audio, rate, sharpness=8)).max() < 1


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_silence_stays_silent_also_beside_sound(music):
    assert not drums_in(np.zeros((2, 5000), np.float32)).any()
    drums = drums_in(np.pad(music[:, :RATE], ((0, 0), (RATE, 0))))
    assert np.isfinite(drums).all()
    assert not drums[:, : RATE - 2048].any()


def test_balance_moves_sound_to_the_drums(music):
    less, usual, more = (drums_in(music, balance_db=balance).std() for balance in (-12, 0, 12))
    assert 1.1 * less < usual < more / 1.1


def test_sharpness_leaves_less_in_both_stems(music):
    def shared(sharpness):
        return np.vdot(*stems_of(LearnedHpss(sharpness=sharpness), music).values())

    assert shared(0.5) > 1.5 * shared(1) > 3 * shared(4)


def test_neither_setting_runs_the_network_again(music, monkeypatch):
    runs, run = [], learned_hpss.drum_odds
    monkeypatch.setattr(learned_hpss, "drum_odds", lambda features: runs.append(1) or run(features))
    engine, sources = Engine(), {MIXTURE: ArraySignal(music, RATE)}
    first, second = (
        read_whole(list(engine.render(Project.of(separator), sources).stems().values()))[1]
        for separator in (LearnedHpss(), LearnedHpss(6, 3))
    )
    assert len(runs) == 2  # One for each segment.
    assert snr_db(first, second) < 30


def test_the_three_mixture_recipe_adds_up_and_is_rightly_named():
    stems = stems_of(find_recipe("learned-filters-ica").chain, demo())
    np.testing.assert_allclose(sum(stems.values()), demo(), atol=1e-5)
    for part in ("bass", "drums"):
        assert max(stems, key=lambda stem: snr_db(demo(part), stems[stem])) == part


def test_the_network_leaves_no_telemetry_in_the_home_folder(tmp_path):
    run = "import numpy, workbench; workbench.separate(numpy.ones(4096), 44100, 'learned-hpss')"
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_", "CI"))}
    subprocess.run([sys.executable, "-c", run], env=inherited | {"HOME": str(tmp_path)}, check=True)
    assert not list(tmp_path.iterdir())

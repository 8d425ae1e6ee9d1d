import numpy as np
import pytest

import workbench
from tests.methods.made_for import gain_db, loop_and_voice, melody, panned
from tests.support import RATE, demo, noise, rendered, snr_db, stems_of, tone
from workbench.engine.signals import Scope
from workbench.methods.contract import Layout
from workbench.methods.paint.method import Paint
from workbench.methods.pan.method import Pan
from workbench.methods.repetition.models import median_of_frames, similar_frames
from workbench.methods.repetition.repet_sim import RepetSim
from workbench.methods.repetition.two_dft import TwoDft
from workbench.project.recipes import find_recipe

LEAST_GAINS_DB = [(RepetSim(), 8), (TwoDft(), 4)]


@pytest.fixture(scope="module")
def song():
    return loop_and_voice(demo("drums") + demo("bass") + demo("piano"), 1.37, melody(10))


def assert_separates(separator, loop, voice, least_db):
    stems = stems_of(separator, loop + voice)
    assert gain_db(voice, stems["foreground"], loop + voice) >= least_db
    assert gain_db(loop, stems["background"], loop + voice) >= least_db


@pytest.mark.parametrize(("separator", "least_db"), LEAST_GAINS_DB)
def test_a_melody_comes_off_a_loop(song, separator, least_db):
    assert_separates(separator, *song, least_db)


@pytest.mark.parametrize(("separator", "least_db"), LEAST_GAINS_DB)
def test_a_real_voice_comes_off_a_real_loop(corpus, separator, least_db):
    backing, voice = (workbench.load(corpus / f"solo/{name}.flac")[0] for name in ("drum_and_bass", "singing_vocadito"))
    assert_separates(separator, *loop_and_voice(backing[:, RATE:], 2.03, voice[:, : 20 * RATE]), least_db)


def test_the_recipe_turns_a_centred_voice_down(song):
    loop, voice = panned(song[0], 0.3), panned(song[1], 0)
    stems = stems_of(find_recipe("Reduce vocals").chain, loop + voice)
    assert stems.keys() == {"vocals", "backing"}
    assert gain_db(loop, stems["backing"], loop + voice) >= 6
    np.testing.assert_allclose(sum(stems.values()), loop + voice, atol=1e-5)


@pytest.mark.parametrize("method", [RepetSim, TwoDft])
def test_the_search_does_not_grow_with_the_song(method):
    assert method().context(Layout(RATE, 2, 60 * RATE)) == method().context(Layout(RATE, 2, 3600 * RATE)) < 20 * RATE


@pytest.mark.parametrize("separator", [RepetSim(search_s=2, window_ms=23), TwoDft(patch_s=6, window_ms=23)])
def test_neighbouring_segments_mask_their_shared_frames_alike(song, separator):
    """Otherwise every boundary would click."""
    node = rendered(separator, sum(song)).steps["step-1"].node
    before, after = (block.analysis.share for block in node.blocks(2 * node.segment, 4 * node.segment, Scope()))
    np.testing.assert_allclose(before[..., -3:, :], after[..., :3, :], rtol=1e-4)


@pytest.mark.parametrize("method", [RepetSim, TwoDft])
def test_the_sliders_reuse_the_analysis_and_act_as_they_say(song, method):
    def foreground(**settings):
        assert method(**settings).values_up_to("analyse") == method().values_up_to("analyse")
        return stems_of(method(**settings), sum(song)[:, : 3 * RATE])["foreground"]

    assert foreground(balance_db=6).std() < foreground(balance_db=-6).std()
    spectrum = np.abs(np.fft.rfft(foreground(lowest_hz=1000)[0])) ** 2
    assert spectrum[: 3 * 900].sum() < 1e-3 * spectrum.sum()


def test_the_median_agrees_with_numpy_and_is_zero_of_nothing():
    magnitude = np.abs(noise(9, 70))
    medians = median_of_frames(magnitude, np.array([[0, 2, 4, 6, 8], [7, 1, -1, -1, -1], [-1] * 5]))
    np.testing.assert_array_equal(medians, [np.median(magnitude[::2], axis=0), magnitude[[1, 7]].min(0), np.zeros(70)])


def test_similar_frames_are_the_repeats_within_reach():
    features = np.tile(np.abs(noise(10, 50)), (9, 1))
    assert set(similar_frames(features, range(43, 44), 25, 2, 8, 3)[0]) == {23, 33, 53, 63, -1}


BY_HAND = [RepetSim(), TwoDft(), Pan(), Paint([{"tool": "harmonic", "points": [[0, 300], [9, 400]]}])]


@pytest.mark.parametrize("separator", BY_HAND, ids=lambda separator: separator.name)
class TestAnyInput:
    @pytest.mark.parametrize(
        ("channels", "samples", "rate"), [(1, 1, RATE), (2, 100, 8000), (6, 9000, 192_000), (3, 9000, 100)]
    )
    def test_adds_up(self, separator, channels, samples, rate):
        audio = noise(channels, samples)
        np.testing.assert_allclose(sum(stems_of(separator, audio, rate).values()), audio, atol=1e-6, equal_nan=False)

    def test_silence_stays_silent(self, separator):
        assert not any(stem.any() for stem in stems_of(separator, np.zeros((2, 9000), np.float32)).values())

    @pytest.mark.parametrize("level", [2.0**-50, 2.0**50])
    def test_level_changes_nothing(self, separator, level):
        audio = noise(2, 24_000) + tone(330, 3, 8000)
        usual, scaled = (next(iter(stems_of(separator, audio * gain, 8000).values())) for gain in (1, level))
        assert snr_db(usual, scaled / level) > 60

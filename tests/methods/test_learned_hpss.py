import numpy as np
import pytest

import workbench
from tests.support import RATE, demo, snr_db, stems_of
from workbench.methods.four_stems.learned_hpss import LearnedHpss
from workbench.project.recipes import find_recipe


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


def test_by_default_it_gives_the_drums_of_four_stems(music):
    np.testing.assert_allclose(drums_in(music), workbench.separate(music, RATE, "four-stems")["drums"], atol=1e-5)


def test_balance_moves_sound_to_the_drums(music):
    less, usual, more = (drums_in(music, balance_db=balance).std() for balance in (-12, 0, 12))
    assert 1.1 * less < usual < more / 1.1


def test_sharpness_leaves_less_in_both_stems(music):
    def shared(sharpness):
        return np.vdot(*stems_of(LearnedHpss(sharpness=sharpness), music).values())

    assert shared(0.5) > 1.5 * shared(1) > 3 * shared(4)


def test_the_three_mixture_recipe_adds_up_and_is_rightly_named():
    stems = stems_of(find_recipe("learned-filters-ica").chain, demo())
    np.testing.assert_allclose(sum(stems.values()), demo(), atol=1e-5)
    for part in ("bass", "drums"):
        assert max(stems, key=lambda stem: snr_db(demo(part), stems[stem])) == part

import numpy as np
import pytest

import workbench
from tests.methods.notes_and_hits import (
    best_hpss_window,
    blocks_of,
    development,
    held_out,
    largest,
    librosa_best_db,
    scores_db,
    thresholded_db,
)
from tests.support import demo, stems_of
from workbench.methods.tonal_transient.method import TonalTransient
from workbench.methods.tonal_transient.transforms import mdct

MARKOV = TonalTransient(algorithm="markov")


@pytest.fixture(scope="module", params=["development", "held out", "held-out recordings"])
def mixes(request):
    if request.param == "held-out recordings":
        return list(held_out(request.getfixturevalue("corpus")).values())[4:]
    return list((development() if request.param == "development" else held_out()).values())


def test_markov_models_reach_12_and_6_db_and_beat_thresholding_at_equal_count(mixes):
    scores = np.array([scores_db(MARKOV, *mix) for mix in mixes])
    assert np.all(scores.mean(axis=0) >= (12, 6))
    assert np.all(scores > [thresholded_db(MARKOV, *mix) for mix in mixes])


def test_the_models_beat_thresholding_without_the_first_guess_at_hits_too(mixes):
    plain_order = MARKOV.changed({"hits_first": False})
    lead = [np.subtract(scores_db(plain_order, *mix), thresholded_db(plain_order, *mix)) for mix in mixes]
    assert np.all(np.mean(lead, axis=0) > 3)


def test_the_default_is_the_best_algorithm_and_matches_librosa_at_its_best_window(mixes):
    means = {
        name: np.mean([scores_db(TonalTransient(algorithm=name), *mix)[1] for mix in mixes])
        for name in ("fuzzy", "markov", "threshold")
    }
    assert max(means, key=means.get) == TonalTransient().algorithm
    assert max(means.values()) >= np.mean([librosa_best_db(*mix, [best_hpss_window(*mix)])[1] for mix in mixes])


@pytest.fixture(params=["demo", "recording"])
def glockenspiel(request):
    if request.param == "demo":
        return (demo("glockenspiel", 0, 5) + demo("drums", 0, 5) / 4)[:1]
    return workbench.load(request.getfixturevalue("corpus") / "solo/glockenspiel.flac")[0]


def test_the_map_lacks_the_vertical_chains_that_thresholding_leaves(glockenspiel):
    def in_vertical_chains(kept):
        """The share of coefficients in frames and bands of 256 lines that are more than half full."""
        counts = kept.reshape(-1, 256).sum(axis=1)
        return counts[counts > 128].sum() / counts.sum()

    audio = glockenspiel[:, : 3 * 2**16]
    ridges = np.concatenate([block.analysis[0].ridges[5:-5] > 0.5 for block in blocks_of(MARKOV, audio)])
    assert in_vertical_chains(ridges) < 0.01
    assert in_vertical_chains(largest(mdct(audio, 2048), ridges.sum()) != 0) > 0.3


@pytest.mark.parametrize("algorithm", ["markov", "fuzzy"])
def test_glockenspiel_partials_are_tonal_and_strikes_transient(corpus, algorithm):
    audio, _ = workbench.load(corpus / "solo/glockenspiel.flac")
    stems = {"mixture": audio, **stems_of(TonalTransient(algorithm=algorithm), audio)}
    energy = {name: np.square(stem[0]).reshape(-1, 512).sum(axis=1) for name, stem in stems.items()}
    treble = np.square(np.diff(audio[0], 4, prepend=[0] * 4)).reshape(-1, 512).sum(axis=1)
    struck = np.convolve(treble > 3 * np.roll(treble, 2), np.ones(7), "same") > 0
    assert 0.1 < struck.mean() < 0.3
    assert energy["transient"][struck].sum() > 0.95 * energy["transient"].sum() > 0.01 * energy["mixture"].sum()
    assert energy["tonal"][~struck].sum() > 0.95 * energy["mixture"][~struck].sum()

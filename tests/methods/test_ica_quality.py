"""How well ica separates, against scikit-learn. tests/benchmarks/ica.py does the same with more mixes."""

import numpy as np
import pytest

from tests.methods.ica_mixes import (
    DEFAULT,
    SAME_CONTRAST,
    load_songs,
    ours,
    random_mixes,
    scores_by_method,
    source_scores,
)
from tests.support import demo

ALGORITHMS = (DEFAULT, *SAME_CONTRAST, "kica")


@pytest.fixture(scope="module", params=["demo", "corpus"])
def songs_and_mixes_of_each(request):
    if request.param == "corpus":
        return [stems[:, 100_000:230_000] for stems in load_songs(request.getfixturevalue("corpus"))], 1
    return [np.array([demo(name, 5, 3).mean(axis=0) for name in ("bass", "drums", "flute", "piano")])], 4


@pytest.mark.parametrize("size", [2, 3])
def test_random_mixes(size, songs_and_mixes_of_each):
    songs, count = songs_and_mixes_of_each
    # At its default tolerance scikit-learn stops early, some decibels to either side of the solution.
    scores = scores_by_method(random_mixes(songs, size, count), ALGORITHMS, SAME_CONTRAST.values(), tol=1e-9)
    median = {name: np.median(values) for name, values in scores.items()}
    for algorithm, contrast in SAME_CONTRAST.items():
        assert np.median(np.abs(np.subtract(scores[algorithm], scores[contrast]))) < 0.05
        assert median[DEFAULT] > median[contrast] + 20
    assert median["kica"] > 15


@pytest.mark.parametrize("size", [2, 3])
def test_with_noise_the_default_stays_near_the_true_inverse(size, songs_and_mixes_of_each):
    songs, count = songs_and_mixes_of_each
    scores = scores_by_method(random_mixes(songs, size, count, noise_db=-40), [DEFAULT], [])
    assert np.median(np.subtract(scores["true inverse"], scores[DEFAULT])) < 1


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_white_sources_of_very_unequal_kurtosis(algorithm):
    """Both defects of the MATLAB package show here, and the spectrogram alone cannot tell these sources apart."""
    random, count = np.random.default_rng(1), 100_000
    spikes = random.normal(size=count) * (random.random(count) < 0.1)
    sources = np.array([random.uniform(-1, 1, count), random.laplace(size=count), spikes])
    for matrix in random.standard_normal((3, 3, 3)):
        assert source_scores(sources, ours(matrix @ sources, algorithm)).min() > 20

"""Random mixes of a song's stems, and how well ica and scikit-learn's FastICA unmix them."""

import warnings

import numpy as np
from sklearn.decomposition import FastICA
from sklearn.exceptions import ConvergenceWarning

import workbench
from tests.support import RATE, in_best_order, si_sdr
from workbench.methods.ica.method import Ica

DEFAULT = Ica().algorithm
SAME_CONTRAST = {"negentropy": "exp", "kurtosis": "cube"}
"""Our algorithms, with scikit-learn's names for their contrast functions."""


def load_songs(corpus):
    """Each song's stems in mono, shaped (stems, samples)."""
    songs = []
    for folder in sorted((corpus / "multitrack").iterdir()):
        paths = [path for path in sorted(folder.glob("*.flac")) if path.stem != "mixture"]
        songs.append(np.array([workbench.load(path)[0].mean(axis=0) for path in paths]))
    return songs


def random_mixes(songs, size, per_song, noise_db=None):
    """Yield the sources, the matrix and the mixtures. The noise is white, and relative to each mixture's level."""
    random, noise_random = np.random.default_rng(100 + size), np.random.default_rng(0)
    for stems in (stems for stems in songs for _ in range(per_song) if len(stems) >= size):
        sources = stems[random.choice(len(stems), size, replace=False)]
        matrix = random.standard_normal((size, size))
        mixtures = matrix @ sources
        if noise_db is not None:
            mixtures += 10 ** (noise_db / 20) * mixtures.std(axis=1)[:, None] * noise_random.normal(size=mixtures.shape)
        yield sources, matrix, mixtures.astype(np.float32)


def source_scores(sources, estimates):
    """Each source's SI-SDR. The means are removed, as scikit-learn removes them."""
    sources, estimates = (signals - signals.mean(axis=1, keepdims=True) for signals in (sources, estimates))
    return np.array(list(map(si_sdr, sources, in_best_order(sources, estimates))))


def ours(mixtures, algorithm=DEFAULT):
    """Each stem's loudest channel. The others are multiples of it."""
    stems = workbench.separate(mixtures, RATE, "ica", algorithm=algorithm).values()
    return np.array([stem[np.argmax(np.vecdot(stem, stem))] for stem in stems])


def scikit_learn(mixtures, contrast="logcosh", dtype=np.float64, **settings):
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return FastICA(fun=contrast, random_state=0, **settings).fit_transform(mixtures.T.astype(dtype, copy=False)).T


def scores_by_method(mixes, algorithms, contrasts, **settings):
    """The scores of all sources, for our algorithms, scikit-learn's contrasts and the true inverse."""
    scores = {}
    for sources, matrix, mixtures in mixes:
        estimates = {algorithm: ours(mixtures, algorithm) for algorithm in algorithms}
        estimates |= {contrast: scikit_learn(mixtures, contrast, **settings) for contrast in contrasts}
        estimates["true inverse"] = np.linalg.inv(matrix) @ mixtures
        for name, estimate in estimates.items():
            scores.setdefault(name, []).extend(source_scores(sources, estimate))
    return scores

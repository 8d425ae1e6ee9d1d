"""Signals and checks that many tests share."""

from importlib.resources import files
from itertools import permutations

import numpy as np
import soxr

import workbench
from workbench.engine.engine import Engine
from workbench.engine.scan import read_whole
from workbench.engine.signals import ArraySignal, Scope
from workbench.project.model import Project
from workbench.project.recipes import find_recipe
from workbench.project.steps import MIXTURE

RATE = 44_100
DEMO = files("workbench.resources") / "demo"


def demo(name="mixture", start_s=2.0, seconds=3.0):
    audio, rate = workbench.load(DEMO / f"{name}.flac")
    return audio[:, round(start_s * rate) : round((start_s + seconds) * rate)]


def tone(hertz, seconds=1.0, rate=RATE, level=0.5):
    return (level * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)).astype(np.float32)[None]


def noise(channels=2, samples=RATE, seed=0, level=0.1):
    return (level * np.random.default_rng(seed).standard_normal((channels, samples))).astype(np.float32)


def snr_db(reference, estimate):
    error = np.sum(np.square(reference - estimate, dtype=np.float64))
    return 10 * np.log10(np.sum(np.square(reference, dtype=np.float64)) / max(error, 1e-300))


def si_sdr(reference, estimate):
    """Scale-invariant SDR in decibels (Le Roux et al. 2019) over all channels. It shares no code with the product."""
    reference, estimate = np.ravel(reference).astype(float), np.ravel(estimate).astype(float)
    return snr_db(reference * (reference @ estimate) / (reference @ reference), estimate)


def in_best_order(references, estimates):
    """One estimate for each reference, in the order that gives the best mean SI-SDR."""
    table = [[si_sdr(reference, estimate) for estimate in estimates] for reference in references]
    orders = permutations(range(len(estimates)), len(references))
    best = max(orders, key=lambda order: np.choose(order, np.transpose(table)).sum())
    return [estimates[index] for index in best]


def recipe(name):
    return find_recipe(name).chain


def tuned(chain, index, **changes):
    """The chain with other settings for the step at this index."""
    step = chain.steps[index]
    return chain.changing_step(step.id, separator=step.separator.changed(changes))


def rendered(chain, audio, rate=RATE):
    """The rendition of a separator or a recipe on this audio."""
    project = chain if isinstance(chain, Project) else Project.of(chain)
    return Engine().render(project, {MIXTURE: ArraySignal(audio, rate)})


def stems_of(chain, audio, rate=RATE):
    rendition = rendered(chain, audio, rate)
    rendition.require_complete()
    stems = rendition.stems()
    return dict(zip(stems, read_whole(list(stems.values())), strict=True))


def assert_any_cut_gives_the_same_samples(chain, audio, rate=RATE, seed=0):
    """Random partitions in random order, past the cache and through it, against one read of the whole."""
    random, length = np.random.default_rng(seed), audio.shape[1]
    whole = {
        name: signal.read(0, length, Scope(keep=False))
        for name, signal in rendered(chain, audio, rate).stems(with_extras=True).items()
    }
    assert whole
    for keep in (False, True):
        stems = rendered(chain, audio, rate).stems(with_extras=True)
        cuts = np.unique([0, 1, length - 1, length, *random.integers(0, length, 7)]).tolist()
        for index in random.permutation(len(cuts) - 1):
            start, stop, scope = cuts[index], cuts[index + 1], Scope(keep=keep)
            for name, signal in stems.items():
                np.testing.assert_allclose(
                    signal.read(start, stop, scope), whole[name][:, start:stop], atol=1e-5, rtol=0
                )


def voice(seconds=3.0):
    """Speech that comes with the app and was not trained on, about as loud as the demo."""
    audio, rate = workbench.load(files("workbench.resources") / "models" / "check-voice.flac")
    audio = soxr.resample(audio[0], rate, RATE)[: round(seconds * RATE)]
    return np.tile(audio * (demo().std() / audio.std()), (2, 1))

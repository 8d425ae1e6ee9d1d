"""Compares room with pyroomacoustics. A score is a scene's mean gain in SI-SDR at the first microphone, in decibels.

The corpus needs room/, rir/, solo/ and multitrack/. Times include the transforms on both sides.
"""

from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace

import numpy as np
import pyroomacoustics as pra
import soxr
from scipy.signal import fftconvolve

import workbench
from tests.benchmarks import harness
from tests.benchmarks.harness import Result, in_full, main, median_times, race, report, size, some, timed
from tests.benchmarks.material import corpus
from tests.support import in_best_order, si_sdr
from workbench.core.arrays import no_progress
from workbench.methods.contract import Layout
from workbench.methods.room.method import Room

UNSEEN_SEED = 101
"""The method was developed on the recorded scenes and on seeds 1 and 2."""
ITERATIONS = 50
MARGIN_DB = 3
SPEED_UPS = {"auxiva": 12, "ilrma": 10}
FIT_SHARE = 0.25
SOLOS = ("cello", "sax", "singing_vocadito", "singing_female", "string_orchestra", "drum_and_bass", "trumpet")
SPEAKERS = ("speech_f", "speech_m1", "speech_m2")
SONGS = ("cc0_francium", "cc0_lithium", "musicdelta_reggae", "musicdelta_rock", "musicdelta_britpop_mono")
SPACINGS_M = {"simulated": (0.04, 0.2), "wide": (0.3, 1.0)}
# Room, material, number of sources and microphones.
KINDS = (
    *(("office", material, count) for material in ("solos", "band", "speech") for count in (2, 3)),
    *(("wide", material, 2) for material in ("solos", "band", "speech")),
    *(("simulated", *kind) for kind in (("solos", 2), ("solos", 3), ("band", 2), ("speech", 2), ("speech", 3))),
)


@dataclass(frozen=True, eq=False)
class Scene:
    name: str
    rate: int
    images: np.ndarray
    """Shaped (sources, microphones, samples)."""

    @property
    def mixture(self):
        return self.images.sum(axis=0)

    def gain_db(self, estimates):
        """The mean SI-SDR gain of estimates (sources, samples) at the first microphone."""
        references, mixture = self.images[:, 0], self.mixture[0]
        pairs = zip(references, in_best_order(references, estimates), strict=True)
        return np.mean([si_sdr(reference, estimate) - si_sdr(reference, mixture) for reference, estimate in pairs])


def recorded_scenes(corpus):
    """The scenes of the corpus that have as many microphones as sources."""
    for folder in sorted((corpus / "room").iterdir()):
        images, rates = zip(*map(workbench.load, sorted(folder.glob("image_*.flac"))), strict=True)
        if len(images) == len(images[0]):
            yield Scene(folder.name, rates[0], np.array(images))


def made_scenes(corpus, seed, seconds=10):
    """One random scene of each kind, with sources within 3 dB of a common level and noise 60 dB below."""
    random = np.random.default_rng(seed)
    for room, material, count in KINDS:
        rate = 16_000 if room == "wide" or material == "speech" else 44_100
        sources = _sources(corpus, material, count, rate, seconds, random)
        if room == "office":
            responses = _office(corpus, count, rate, random)
        else:
            responses = _simulated(count, rate, random, random.uniform(*SPACINGS_M[room]))
        images = fftconvolve(sources[:, None], responses, axes=2)[..., : sources.shape[1]]
        images *= 0.05 * 10 ** random.uniform(-0.15, 0.15, (count, 1, 1)) / images.std(axis=(1, 2), keepdims=True)
        images += 5e-5 * random.standard_normal(images.shape)
        yield Scene(f"{room}-{material}-{count}", rate, images.astype(np.float32))


def _sources(corpus, material, count, rate, seconds, random):
    if material == "band":
        paths = sorted((corpus / "multitrack" / random.choice(SONGS)).glob("*.flac"))
        paths = [path for path in paths if path.stem != "mixture"]
    else:
        paths = [corpus / "solo" / f"{name}.flac" for name in (SOLOS if material == "solos" else SPEAKERS)]
    sources = []
    for index in random.choice(len(paths), count, replace=False):
        audio, file_rate = workbench.load(paths[index])
        sources.append(np.resize(soxr.resample(audio.mean(axis=0), file_rate, rate), seconds * rate))
    return np.array(sources)


def _office(corpus, count, rate, random):
    """Measured responses of a line of microphones. Its nine positions lie in three directions."""
    step = random.integers(1, 7 // (count - 1) + 1)
    microphones = random.integers(0, 8 - step * (count - 1)) + step * np.arange(count)
    positions = 1 + random.choice(3, count, replace=False) + 3 * random.integers(0, 3, count)
    files = [workbench.load(corpus / "rir" / "polimi_office_8mic" / f"source{at}.flac") for at in positions]
    return np.array([soxr.resample(audio[microphones].T, file_rate, rate).T for audio, file_rate in files])


def _simulated(count, rate, random, spacing_m):
    size = random.uniform((5, 5, 2.5), (8, 7, 3.5))
    absorption, order = pra.inverse_sabine(random.uniform(0.15, 0.35), size)
    room = pra.ShoeBox(size, fs=rate, materials=pra.Material(absorption), max_order=min(order, 30))
    centre = np.array([*(size[:2] / 2 + random.uniform(-0.4, 0.4, 2)), 1.3])
    room.add_microphone_array((centre + np.outer(np.arange(count) * spacing_m, (0, 1, 0))).T)
    for angle in np.radians(np.linspace(-1, 1, count) * random.uniform(25, 55) + random.uniform(-15, 15)):
        room.add_source(centre + random.uniform(0.8, 1.6) * np.array([np.cos(angle), np.sin(angle), 0.05]))
    room.compute_rir()
    length = min(len(response) for row in room.rir for response in row)
    return np.array([[response[:length] for response in row] for row in room.rir]).swapaxes(0, 1)


def usual_window(rate):
    return 4096 if rate > 24_000 else 2048


def peer(mixture, algorithm, window_length, iterations=50):
    """pyroomacoustics' estimates (sources, samples) at the first microphone, with a hop of a quarter window."""
    hop, window = window_length // 4, pra.hann(window_length)
    padded = np.pad(mixture.T.astype(np.float64), ((0, window_length), (0, 0)))
    spectra = pra.transform.stft.analysis(padded, window_length, hop, win=window)
    np.random.seed(0)  # ILRMA starts from NumPy's global generator.
    separated = getattr(pra.bss, algorithm)(spectra, n_iter=iterations, proj_back=True)
    synthesis = pra.transform.stft.compute_synthesis_window(window, hop)
    audio = pra.transform.stft.synthesis(separated, window_length, hop, win=synthesis)
    return audio[window_length - hop :][: mixture.shape[1]].T


def ours(mixture, rate, **settings):
    return np.array([stem[0] for stem in workbench.separate(mixture, rate, "room", **settings).values()])


def estimates(scene):
    """Yields each contestant's name and its sources at the first microphone."""
    mixture, window = scene.mixture, usual_window(scene.rate)
    alike = {"window_length": window, "hop": window // 4, "iterations": ITERATIONS}
    yield "default", ours(mixture, scene.rate)
    yield "no post-filter", ours(mixture, scene.rate, post_filter=False)
    yield "fd-ica", ours(mixture, scene.rate, algorithm="fd-ica", **alike)
    for algorithm in SPEED_UPS:
        yield algorithm, ours(mixture, scene.rate, algorithm=algorithm, **alike)
        yield f"peer {algorithm}", peer(mixture, algorithm, window, ITERATIONS)
    yield "plain ilrma", ours(mixture, scene.rate, algorithm="ilrma", ica_start=False, **alike)


def compare(title, scenes):
    rows = {scene.name: {name: scene.gain_db(sources) for name, sources in estimates(scene)} for scene in scenes}
    gains = {name: np.array([row[name] for row in rows.values()]) for name in next(iter(rows.values()))}
    harness.print_table(title, gains, harness.with_mean({scene: list(row.values()) for scene, row in rows.items()}))
    lead = np.mean(gains["default"] - np.maximum(gains["peer auxiva"], gains["peer ilrma"]))
    report(f"{title}: lead over each one's better peer", Result(lead, "dB", at_least=in_full(MARGIN_DB)))
    report(f"{title}: the worst", Result(gains["default"].min(), "dB", at_least=0))


def quality():
    compare("Made scenes", some(made_scenes(corpus(), UNSEEN_SEED, size(10, 3))))
    if not harness.options.quick:
        compare("Recorded scenes", recorded_scenes(corpus()))


def fit_on_loop(mixture, rate, seconds):
    def read(start, stop):
        return SimpleNamespace(inputs=(mixture[:, np.arange(start, stop) % mixture.shape[1]],), origin=None)

    return Room().fit(read, Layout(rate, len(mixture), seconds * rate), no_progress)


def speed():
    clip_s = size(30, 3)
    scene = next(made_scenes(corpus(), UNSEEN_SEED, clip_s))
    mixture, rate, window = scene.mixture, scene.rate, usual_window(scene.rate)
    alike = {"window_length": window, "hop": window // 4, "iterations": ITERATIONS}
    for algorithm, target in SPEED_UPS.items():
        own = partial(ours, mixture, rate, algorithm=algorithm, **alike)
        theirs = partial(peer, mixture, algorithm, window, ITERATIONS)
        lead = f"SI-SDR {scene.gain_db(own()) - scene.gain_db(theirs()):+.1f} dB against it"
        race(f"`{algorithm}`, {ITERATIONS} iterations on {clip_s} s", own, {"pyroomacoustics": (theirs, target)}, lead)

    (fit_s,) = median_times(partial(fit_on_loop, mixture, rate, clip_s), runs=1)
    report(f"The default's fit on {clip_s} s", Result(fit_s, "s", at_most=in_full(FIT_SHARE * clip_s)))
    minutes = size(60, 2)
    report(f"The default's fit on {minutes} minutes", Result(timed(fit_on_loop, mixture, rate, 60 * minutes), "s"))


if __name__ == "__main__":
    main(quality, speed)

"""Room recordings with known source images, and pyroomacoustics' results on them."""

from dataclasses import dataclass

import numpy as np
import pyroomacoustics as pra
import soxr
from scipy.signal import fftconvolve

import workbench
from tests.support import in_best_order, si_sdr

SOLOS = ("cello", "sax", "singing_vocadito", "singing_female", "string_orchestra", "drum_and_bass", "trumpet")
SPEAKERS = ("speech_f", "speech_m1", "speech_m2")
SONGS = ("cc0_francium", "cc0_lithium", "musicdelta_reggae", "musicdelta_rock", "musicdelta_britpop_mono")
SPACINGS_M = {"simulated": (0.04, 0.2), "wide": (0.3, 1.0)}
# Room, material, number of sources and microphones.
KINDS = (
    ("office", "solos", 2),
    ("office", "solos", 3),
    ("office", "band", 2),
    ("office", "band", 3),
    ("office", "speech", 2),
    ("office", "speech", 3),
    ("wide", "solos", 2),
    ("wide", "band", 2),
    ("wide", "speech", 2),
    ("simulated", "solos", 2),
    ("simulated", "solos", 3),
    ("simulated", "band", 2),
    ("simulated", "speech", 2),
    ("simulated", "speech", 3),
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

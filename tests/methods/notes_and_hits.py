"""Held notes mixed with short hits, with both parts known: mono, 44.1 kHz.

The tonal + transient defaults were chosen on `development` and on mixes like it. `held_out` shares no
recording with those.
"""

import numpy as np

import workbench
from tests.support import DEMO, RATE, rendered, snr_db, stems_of
from workbench.engine.signals import Scope
from workbench.methods.tonal_transient.transforms import from_trees, inverse_mdct, mdct, to_trees

LENGTH = 4 * RATE
HIT_LEVELS_DB = (0, -6, -10)


def recording(path, start_s=0.0):
    audio, rate = workbench.load(path)
    assert rate == RATE
    return audio.mean(axis=0)[round(start_s * RATE) :]


def chord(fundamentals_hz, vibrato=0.0, seed=0):
    random, seconds = np.random.default_rng(seed), np.arange(LENGTH) / RATE
    warped = seconds + vibrato * np.sin(2 * np.pi * 5.5 * seconds) / (2 * np.pi * 5.5)
    partials = [(n, n * hertz) for hertz in fundamentals_hz for n in range(1, 11)]
    notes = sum(np.sin(2 * np.pi * (hertz * warped + random.random())) / n for n, hertz in partials)
    return notes * np.minimum(1, np.minimum(seconds, seconds[::-1]) / 0.1)


def bursts(decay_ms, pole=0.0, seed=0):
    """Decaying noise, darker as `pole` nears 1."""
    from scipy.signal import lfilter

    decay = np.exp(-np.arange(round(6 * decay_ms / 1000 * RATE)) / (decay_ms / 1000 * RATE))
    return list(lfilter([1], [1, -pole], np.random.default_rng(seed).standard_normal((8, len(decay)))) * decay)


def knocks(decay_ms):
    """Damped sines, like wood blocks."""
    seconds = np.arange(round(6 * decay_ms / 1000 * RATE)) / RATE
    return [np.sin(2 * np.pi * hertz * seconds) * np.exp(-1000 * seconds / decay_ms) for hertz in (700, 1900, 1200)]


def kicks():
    seconds = np.arange(4000) / RATE
    return [np.sin(2 * np.pi * (55 * seconds + 1.5 * (1 - np.exp(-seconds / 0.015)))) * np.exp(-seconds / 0.02)]


def strokes(drums, length_ms):
    """The six sharpest onsets of a drum recording, each faded out over `length_ms`."""
    energy = np.square(drums[: (len(drums) - RATE // 4) // 128 * 128]).reshape(-1, 128).sum(axis=1)
    rise, length, found = np.diff(energy), round(length_ms / 1000 * RATE), []
    envelope = np.cos(np.linspace(0, np.pi / 2, length)) ** 2 * np.minimum(1, np.arange(length) / 32)
    for _ in range(6):
        onset = int(np.argmax(rise))
        found.append(drums[onset * 128 :][:length] * envelope)
        rise[max(0, onset - 40) : onset + 40] = -np.inf
    return found


def mixed(notes, hits, level_db, seed=0):
    """The notes, and about three hits a second with `level_db` of the notes' energy."""
    random, notes = np.random.default_rng(seed), notes[:LENGTH]
    track, position = np.zeros(len(notes)), RATE // 4
    for hit in hits * 20:
        if position + len(hit) > len(track):
            break
        track[position : position + len(hit)] += hit / np.linalg.norm(hit) * random.uniform(0.5, 1)
        position += round(random.uniform(0.12, 0.55) * RATE)
    notes, track = notes / notes.std(), track / track.std() * 10 ** (level_db / 20)
    return (0.05 * notes).astype(np.float32), (0.05 * track).astype(np.float32)


def _paired(notes, hits):
    """Each kind of notes with two kinds of hits, at levels that rotate."""
    kinds, mixes = list(hits), {}
    for index, name in enumerate(name for name in notes for _ in range(2)):
        kind, level_db = kinds[index % len(kinds)], HIT_LEVELS_DB[(index + index // len(kinds)) % 3]
        mixes[f"{name} + {kind} at {level_db} dB"] = mixed(notes[name], hits[kind], level_db, index)
    return mixes


def development(corpus=None):
    notes = {"chord": chord((220, 277, 330)), "demo flute": recording(DEMO / "flute.flac", 2)}
    hits = {"5 ms noise": bursts(5), "demo drums": strokes(recording(DEMO / "drums.flac"), 50), "knocks": knocks(4)}
    hits["kicks"] = kicks()
    if corpus:
        names = ("flute_note", "violin_note", "cello", "singing_female", "vibraphone_note")
        notes |= {name: recording(corpus / "solo" / f"{name}.flac") for name in names}
        hits |= {"mridangam": strokes(recording(corpus / "solo/mridangam_drum.flac"), 40), "15 ms noise": bursts(15)}
        hits["1 ms noise"] = bursts(1)
    return _paired(notes, hits)


def held_out(corpus=None):
    notes = {
        "vibrato chord": chord((196, 311, 466), vibrato=0.004, seed=1),
        "demo piano": recording(DEMO / "piano.flac", 8),
    }
    hits = {"8 ms dark noise": bursts(8, pole=0.8, seed=1), "clicks": [np.ones(1)]}
    if corpus:
        names = ("sax", "trumpet", "string_orchestra", "singing_vocadito")
        notes |= {name: recording(corpus / "solo" / f"{name}.flac") for name in names}
        hits["bendir"] = strokes(recording(corpus / "solo/bendir_drum.flac"), 40)
        for song, length_ms in (("reggae", 30), ("rock", 60)):
            hits[f"{song} drums"] = strokes(recording(corpus / f"multitrack/musicdelta_{song}/drums.flac"), length_ms)
    return _paired(notes, hits)


def blocks_of(separator, audio, rate=RATE, start=0, stop=None):
    """What the window hands to `inspect` and `trace`."""
    (state,) = rendered(separator, audio, rate).steps.values()
    return state.node.blocks(start, stop or audio.shape[1], Scope())


def scores_db(separator, notes, hits):
    stems = stems_of(separator, (notes + hits)[None])
    return snr_db(notes, stems["tonal"]), snr_db(hits, stems["transient"])


def largest(coefficients, count):
    return coefficients * (np.abs(coefficients) >= np.sort(np.abs(coefficients), axis=None)[-max(count, 1)])


def thresholded_db(separator, notes, hits):
    """The scores of the largest coefficients, in the same bases and as many in each as this separator keeps."""
    mixture, hop = (notes + hits)[None], separator.mdct_length
    lines, wavelets = np.sum([separator.layers(block).kept for block in blocks_of(separator, mixture)], axis=0)
    padded, inside = np.pad(mixture, ((0, 0), (hop, hop + -len(notes) % hop))), slice(hop, hop + len(notes))
    tonal = inverse_mdct(largest(mdct(padded, hop), lines))
    trees = largest(to_trees(padded - tonal, separator.wavelet, separator.depth), wavelets)
    return snr_db(notes, tonal[:, inside]), snr_db(hits, from_trees(trees, separator.wavelet)[:, inside])


def best_hpss_window(notes, hits):
    """For the hits, found with our own HPSS at librosa's kernel sizes: it is the same method, and far quicker."""

    def score(window):
        sizes = {"harmonic_ms": 31_000 * window / 4 / RATE, "percussive_hz": 31 * RATE / window}
        stems = workbench.separate(notes + hits, RATE, "hpss", window_length=window, hop=window // 4, **sizes)
        return snr_db(hits, stems["percussive"])

    return max((512, 1024, 2048, 4096, 8192), key=score)


def librosa_best_db(notes, hits, windows=(256, 512, 1024, 2048, 4096, 8192)):
    """The scores of librosa's HPSS, at the window length that is best for this very mix."""
    import librosa

    splits = [librosa.effects.hpss(notes + hits, n_fft=window, hop_length=window // 4) for window in windows]
    return max(snr_db(notes, split[0]) for split in splits), max(snr_db(hits, split[1]) for split in splits)

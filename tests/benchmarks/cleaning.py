"""Measures denoise, dehum, declick and fill on added faults and on clean recordings, beside their peers.

The corpus needs solo/*.flac, among them speech_*.flac, and multitrack/*/*.flac. Scores are SI-SDR in decibels.
"""

from functools import partial

import av
import noisereduce
import numpy as np

import workbench
from tests.benchmarks.harness import Result, in_full, main, median_times, print_table, race, report, size, some
from tests.benchmarks.material import corpus, song
from tests.methods.faults import CLICKS, HUMS, NOISES, clicks_for, held_note, hum_for, kurtosis_ratio, noise_for
from tests.support import RATE, si_sdr, snr_db

METHODS = ("denoise", "dehum", "declick")
MUSIC = ("solo/sax", "solo/string_orchestra", "multitrack/musicdelta_rock/mixture")
UNSMOOTHED = {"n_fft": 1024, "freq_mask_smooth_hz": None, "time_mask_smooth_ms": None}


def cleaned(method, audio, rate, **settings):
    return workbench.separate(audio, rate, method, **settings)["clean"]


def speech():
    return [workbench.load(path) for path in some(sorted(corpus().glob("solo/speech_*.flac")))]


def music():
    recordings = [workbench.load(corpus() / f"{name}.flac") for name in some(MUSIC)]
    return [(audio[:1, : 8 * rate], rate) for audio, rate in recordings]


def mean_scores(recordings, fault, *cleaners):
    """Each cleaner's mean over the recordings, to each of which another draw of the fault is added."""
    scores = []
    for seed, (audio, rate) in enumerate(recordings):
        faulty = audio + fault(audio, rate, seed=seed)
        scores.append([si_sdr(audio, cleaner(faulty, rate)) for cleaner in cleaners])
    return np.mean(scores, axis=0)


def by_noisereduce(audio, rate, **options):
    return noisereduce.reduce_noise(audio, rate, **options)


def taught(noise, rate):
    """Settings for noisereduce: the last second of the noise as a sample, and the window that it advises for speech."""
    return {"stationary": True, "y_noise": noise[:, -rate:], "n_fft": 512, "prop_decrease": 0.85}


def by_adeclick(audio, rate):
    """FFmpeg's filter at its defaults, on one channel."""
    graph = av.filter.Graph()
    source = graph.add_abuffer(sample_rate=rate, format="fltp", layout="mono")
    graph.link_nodes(source, graph.add("adeclick"), graph.add("abuffersink")).configure()
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(audio), "fltp", "mono")
    frame.rate, frame.pts, pieces = rate, 0, []
    graph.push(frame)
    graph.push(None)
    try:
        while True:
            pieces.append(graph.pull().to_ndarray())
    except EOFError:
        return np.hstack(pieces)[:, : audio.shape[1]]


def musical_noise(cleaner):
    """The kurtosis ratio in a pause of three seconds after the speech."""
    ratios = []
    for audio, rate in speech():
        padded = np.pad(audio, ((0, 0), (0, 4 * rate)))
        noise, pause = noise_for(padded, rate, 5), np.s_[:, -7 * rate // 2 : -rate // 2]
        ratios.append(kurtosis_ratio(noise[pause], cleaner(padded + noise, rate)[pause], rate))
    return np.mean(ratios)


def noise():
    ours, rows = partial(cleaned, "denoise"), {}
    for kind in some(NOISES):
        fault, peers = partial(noise_for, snr_db=5, kind=kind), []
        for seed, (audio, rate) in enumerate(speech()):
            added = fault(audio, rate, seed=seed)
            settings = ({}, *(taught(added, rate) | more for more in ({}, UNSMOOTHED)))
            peers.append([si_sdr(audio, by_noisereduce(audio + added, rate, **each)) for each in settings])
        rows[kind] = [*mean_scores(speech(), fault, ours), *np.mean(peers, axis=0), *mean_scores(music(), fault, ours)]
    print_table("Noise at 5 dB", ["Speech", "noisereduce", "taught", "taught, unsmoothed", "Music"], rows)
    report("Pink noise at 5 dB", Result(rows["pink"][0] - rows["pink"][2], "dB over taught noisereduce", at_least=3))

    # Here the audio ends in a pause, which is a sample of the noise.
    def by_peer(audio, rate, **more):
        return by_noisereduce(audio, rate, **taught(audio, rate) | more)

    theirs = f"noisereduce {musical_noise(by_peer):.1f}, unsmoothed {musical_noise(partial(by_peer, **UNSMOOTHED)):.1f}"
    report("Musical noise, as a kurtosis ratio", Result(musical_noise(ours), at_most=1.5), theirs)


def hum():
    ours, rows = partial(cleaned, "dehum"), {}
    for kind, shape in some(HUMS.items()):
        fault = partial(hum_for, snr_db=5, **shape)
        rows[kind] = [*mean_scores(speech(), fault, ours), *mean_scores(music(), fault, ours)]
    print_table("Hum at 5 dB", ["Speech", "Music"], rows)
    report("Hum at 5 dB on speech, the worst kind", Result(min(row[0] for row in rows.values()), "dB", at_least=20))


def clicks():
    ours, rows = partial(cleaned, "declick"), {}
    faults = {kind: partial(clicks_for, snr_db=15.3, kind=kind) for kind in CLICKS}
    faults["up to 3 ms"] = partial(clicks_for, snr_db=15.3, kind="decaying", longest_s=0.003)
    faults["600 of up to 0.3 ms"] = partial(clicks_for, snr_db=15.3, kind="decaying", count=600, longest_s=0.0003)
    for kind, fault in some(faults.items()):
        rows[kind] = [*mean_scores(speech(), fault, ours, by_adeclick), *mean_scores(music(), fault, ours)]
    print_table("30 clicks at 15.3 dB", ["Speech", "adeclick", "Music"], rows)
    report("30 bursts of up to 1 ms on speech", Result(rows["bursts"][0], "dB", at_least=30))


def gaps():
    def score(audio, rate, length_s):
        spans = [(start, start + length_s) for start in np.arange(0.5, 7.5, 0.7)]
        lost = np.concatenate([np.arange(round(start * rate), round(stop * rate)) for start, stop in spans])
        return snr_db(audio[:, lost], cleaned("fill", audio, rate, spans=spans)[:, lost])

    rows = {
        f"{ms} ms": [np.mean([score(*each, ms / 1000) for each in group]) for group in (speech(), music())]
        for ms in some((2, 10, 70, 300))
    }
    print_table("SNR within a gap", ["Speech", "Music"], rows)


def untouched():
    """The SNR of what comes out, against a clean recording that went in."""

    def recordings():
        for path in some(sorted([*corpus().glob("solo/*.flac"), *corpus().glob("multitrack/*/*.flac")])):
            yield f"{path.parent.name}/{path.stem}", *workbench.load(path)
        for hertz in some((49.0, 51.91, 58.27, 61.74, 98.0, 123.47)):
            yield f"a note held at {hertz} Hz", held_note(hertz, 6, RATE), RATE

    scores = {name: [snr_db(audio, cleaned(m, audio, rate)) for m in METHODS] for name, audio, rate in recordings()}
    for index, method in enumerate(METHODS):
        worst = min(scores, key=lambda name: scores[name][index])
        below_40 = sum(row[index] < 40 for row in scores.values())
        job = f"{method} on {len(scores)} clean recordings, the worst"
        report(job, Result(scores[worst][index], "dB", at_least=30), worst, f"{below_40} below 40 dB")


def speed():
    """The song has all three faults, and pauses in which the noise shows, so that every method has work to do."""
    audio = song(size(60, 15))
    audio *= np.arange(audio.shape[1]) % (5 * RATE) < 4 * RATE
    seconds = audio.shape[1] / RATE
    audio += noise_for(audio, RATE, 15) + hum_for(audio, RATE, 10) + clicks_for(audio, RATE, 20, count=int(2 * seconds))
    for method in (*METHODS, "remove-noise"):
        (taken,) = median_times(partial(cleaned, method, audio, RATE), runs=3)
        least = in_full(50) if method in METHODS else None
        report(f"`{method}`, {seconds:.0f} s of stereo", Result(seconds / taken, "× real time", at_least=least))
    voice, rate = speech()[0]
    for job, given in {"speech": (voice + noise_for(voice, rate, 5), rate), "the song": (audio, RATE)}.items():
        peers = {
            "noisereduce": (partial(by_noisereduce, *given), 2),
            "taught noisereduce": (partial(by_noisereduce, *given, **taught(*given)), 2),
        }
        race(f"`denoise` on {job}", partial(cleaned, "denoise", *given), peers)


def quality():
    for part in (noise, hum, clicks, gaps):
        part()


if __name__ == "__main__":
    main(quality, untouched, speed)

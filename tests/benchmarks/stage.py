"""The stage's accuracy, the speed of its export, and its playback. The corpus needs hrtf/ku100_48k.sofa."""

import shutil
import subprocess
import time
from contextlib import closing
from dataclasses import astuple
from functools import partial

import numpy as np
import psutil
import pyloudnorm
import soundfile
from scipy.signal import oaconvolve

import workbench
from tests import loopback
from tests.benchmarks.harness import Result, main, options, race, report, size
from tests.benchmarks.material import RATE, corpus
from tests.loopback import LOOPBACK_RATE, Recorder
from tests.spatial import support
from tests.support import DEMO, noise, snr_db, tone
from workbench.engine.signals import ArraySignal
from workbench.io.encoding.encoder import FORMATS
from workbench.playback.player import Player
from workbench.project.stage import Acoustics, Place, Stage
from workbench.project.steps import MIXTURE
from workbench.spatial.binaural_filters import prepare_filters
from workbench.spatial.scene import SoundScene
from workbench.spatial.signals import Feed, spatialized
from workbench.spatial.sofa import bundled_sofa, read_sofa
from workbench.tasks.export import export

AZIMUTHS = (30, 330, 0, 110)


def quality():
    sound = noise(1)[0]
    direct = np.stack([np.convolve(sound, ear) for ear in support.stored_response(bundled_sofa(), 30)])
    ears = workbench.spatialize([(sound, 30)], RATE, **support.PLAIN)
    report("A measured direction, against direct convolution", Result(snr_db(direct, ears), "dB"))
    sets = {"KEMAR": (bundled_sofa(), 20, None), "KU100": (corpus() / "hrtf" / "ku100_48k.sofa", 15, 0.5)}
    for name, (path, spacing, target) in sets.items():
        aligned, linear, kept = support.held_out_errors_db(read_sofa(path), spacing)
        errors = Result(aligned, "dB aligned"), Result(linear, "dB linear")
        ratio = Result(aligned / linear, "×", at_most=target)
        report(f"Error of {name}, thinned to {kept} directions at {spacing}°", *errors, ratio)
    stems = [workbench.load(DEMO / f"{name}.flac")[0] for name in ("drums", "bass", "piano", "flute", "glockenspiel")]
    loudness = pyloudnorm.Meter(RATE).integrated_loudness
    casts = {"five stems": dict(zip("abcde", stems, strict=True)), "mixture": {MIXTURE: sum(stems)}}
    for name, sounds in casts.items():
        places = SoundScene.of(Stage(), list(sounds)).places
        ears = workbench.spatialize([(sounds[address], *astuple(place)) for address, place in places.items()], RATE)
        report(f"Loudness change on the demo, {name}", Result(loudness(ears.T) - loudness(sum(stems).T), "LU"))


def speed():
    """To a float WAV file, with the same 512-tap responses. FFmpeg alone reads a file; ours alone syncs to disk."""
    folder, seconds = options.scratch, size(120, 10)
    sounds = noise(len(AZIMUTHS), seconds * RATE)
    soundfile.write(folder / "in.wav", sounds.T, RATE, "FLOAT")
    responses = [np.array(support.stored_response(bundled_sofa(), azimuth), np.float32) for azimuth in AZIMUTHS]

    def ours(**settings):
        feeds = [Feed(ArraySignal(sound[None], RATE)) for sound in sounds]
        mix = spatialized(feeds, [Place.at([azimuth]) for azimuth in AZIMUTHS], Stage(acoustics=Acoustics(**settings)))
        export({folder / "ours.wav": mix}, FORMATS["wav"])

    def scipy_in_memory():
        return sum(oaconvolve(sound[None], pair, axes=1) for sound, pair in zip(sounds, responses, strict=True))

    def sofalizer():
        speakers = "|".join(f"{name} {angle} 0" for name, angle in zip(("FL", "FR", "FC", "BC"), AZIMUTHS, strict=True))
        graph = f"channelmap=0|1|2|3:4.0,sofalizer=sofa={bundled_sofa().name}:speakers={speakers}:framesize=3584"
        command = ["ffmpeg", "-v", "error", "-y", "-i", folder / "in.wav", "-af", graph, "-c:a", "pcm_f32le"]
        subprocess.run([*command, folder / "ffmpeg.wav"], check=True, cwd=bundled_sofa().parent)

    peers = {"`oaconvolve`": (lambda: soundfile.write(folder / "scipy.wav", scipy_in_memory().T, RATE, "FLOAT"), 2)}
    peers |= {"`sofalizer`": (sofalizer, 2)} if shutil.which("ffmpeg") else {}
    race(f"Binaural export of 4 still sources, {seconds} s", partial(ours, **support.PLAIN), peers)
    assert snr_db(*(soundfile.read(folder / name)[0] for name in ("scipy.wav", "ours.wav"))) > 100
    to_array = partial(workbench.spatialize, list(zip(sounds, AZIMUTHS, strict=True)), RATE, **support.PLAIN)
    race("The same to an array", to_array, {"`oaconvolve`": (scipy_in_memory, 2)})
    race("The export with equalisation and room", ours, {})


class Rig:
    """Sounds on a stage, playing into the loopback."""

    def __init__(self, player, sounds):
        self._player, self._ears = player, prepare_filters(Stage(), LOOPBACK_RATE)
        self._lanes = {str(index): ArraySignal(sound, LOOPBACK_RATE) for index, sound in enumerate(sounds)}

    def place(self, places, **acoustics):
        scene = support.scene_of(dict(zip(self._lanes, places, strict=True)), **acoustics)
        self._player.load(self._lanes, dict.fromkeys(self._lanes, 1.0), stage=(scene, self._ears))


def clicks_and_delay():
    with closing(Player()) as player, Recorder() as recorder:
        rig = Rig(player, [tone(440, 30, LOOPBACK_RATE, 0.2)])
        rig.place([Place()])
        support.start_playing(player)
        for name, azimuth in {"dragged": lambda n: 23 * n, "jumped": lambda n: 90 + 180 * (n // 5)}.items():
            first = recorder.audio.shape[1]
            support.keep_moving(player, lambda step, azimuth=azimuth: rig.place([Place.at([azimuth(step)])]), 2)
            share = support.share_above_2_khz_db(recorder.audio[:, first:], LOOPBACK_RATE)
            report(f"440 Hz {name}: energy above 2 kHz, worst 50 ms", Result(share, "dB", at_most=-60))
        moves = []
        for step in range(21):
            moves.append((time.perf_counter(), recorder.arrivals[-1][1]))
            rig.place([Place(0, 0, 1.5 if step % 2 else 6)], room=0)
            time.sleep(0.3 + step * 0.0007)
    level, delays = np.abs(recorder.audio[0]), []
    times, totals = np.array(recorder.arrivals).T
    for moment, sample in moves[1::2]:
        # When the recorder received the first sample that is clearly louder than before the move.
        louder = sample + np.argmax(level[sample:] > 1.2 * level[sample - 500 : sample].max())
        delays.append(1000 * (times[np.searchsorted(totals, louder, "right")] - moment))
    results = Result(np.median(delays), "ms", at_most=60), Result(max(delays), "ms at worst")
    report("From a move on the stage to the recorder", *results)


def load_of_sixteen(name, places):
    """Low stereo tones, so that any gap or click shows above 2 kHz."""
    sounds = [np.concatenate([tone(f + 13 * n, 12, LOOPBACK_RATE, 0.02) for f in (200, 207)]) for n in range(16)]
    with closing(Player()) as player, Recorder() as recorder:
        rig = Rig(player, sounds)
        rig.place(places(0))
        support.start_playing(player)
        (device,) = (child for child in psutil.Process().children() if "workbench.playback.device" in child.cmdline())
        first, start, used = recorder.audio.shape[1], time.perf_counter(), sum(device.cpu_times()[:2])
        support.keep_moving(player, lambda step: rig.place(places(step)), size(4, 2))
        percent = 100 * (sum(device.cpu_times()[:2]) - used) / (time.perf_counter() - start)
        audio, starved = recorder.audio[:, first:], player.status.starved
    silent = np.diff((~audio.any(axis=0)).astype(int))
    gaps, share = starved + np.count_nonzero(silent > 0), support.share_above_2_khz_db(audio, LOOPBACK_RATE)
    results = Result(percent, "% of a core", at_most=20), Result(gaps, "gaps", at_most=0)
    report(f"16 {name}, with the room", *results, Result(share, "dB above 2 kHz", at_most=-60))


def playback():
    with loopback.loopback():
        clicks_and_delay()
        load_of_sixteen("points dragged", lambda step: [Place.at([22 * n + 3 * step, n]) for n in range(16)])
        load_of_sixteen("points in orbit", lambda _: [Place.at([22 * n, n, 1.5, 0, 30 + n]) for n in range(16)])
        load_of_sixteen("pairs dragged", lambda step: [Place.at([22 * n + 3 * step, n, 1.5, 40]) for n in range(16)])


if __name__ == "__main__":
    main(quality, speed, playback)

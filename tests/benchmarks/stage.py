"""The stage against its targets: `python -m tests.benchmarks.stage`. Set STEM_WORKBENCH_CORPUS for the KU100 figure."""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import closing
from dataclasses import astuple
from pathlib import Path

import numpy as np
import psutil
import pyloudnorm
import soundfile
from scipy.signal import oaconvolve

import workbench
from tests import loopback
from tests.loopback import LOOPBACK_RATE, Recorder
from tests.spatial.support import (
    PLAIN,
    held_out_errors_db,
    keep_moving,
    scene_of,
    share_above_2_khz_db,
    start_playing,
    stored_response,
)
from tests.support import DEMO, RATE, noise, snr_db, tone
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
EXPORT_S = 120


def report(what, figure, target="", met=None):
    print(f"{what:<66}{figure:>22}   {target:<14}{'' if met is None else 'met' if met else 'MISSED'}", flush=True)


def fastest(**works):
    """The best of three turns each, taken in rotation so that a busy moment favours nobody."""
    times = dict.fromkeys(works, np.inf)
    for name, work in list(works.items()) * 3:
        start = time.perf_counter()
        work()
        times[name] = min(times[name], time.perf_counter() - start)
    return times


def quality():
    sound = noise(1)[0]
    direct = np.stack([np.convolve(sound, ear) for ear in stored_response(bundled_sofa(), 30)])
    report(
        "Measured direction against direct convolution",
        f"{snr_db(direct, workbench.spatialize([(sound, 30)], RATE, **PLAIN)):.0f} dB",
    )
    sets = {"KEMAR thinned to 20°": (bundled_sofa(), 20)}
    if corpus := os.environ.get("STEM_WORKBENCH_CORPUS"):
        sets["KU100 thinned to 15°"] = Path(corpus) / "hrtf" / "ku100_48k.sofa", 15
    for name, (path, spacing) in sets.items():
        aligned, linear, kept = held_out_errors_db(read_sofa(path), spacing)
        target = ("at most half", aligned <= linear / 2) if "KU100" in name else ()
        report(f"{name} ({kept} kept): aligned / linear error", f"{aligned:.2f} / {linear:.2f} dB", *target)
    stems = [workbench.load(DEMO / f"{name}.flac")[0] for name in ("drums", "bass", "piano", "flute", "glockenspiel")]
    loudness = pyloudnorm.Meter(RATE).integrated_loudness
    for name, sounds in {
        "five stems": dict(zip("abcde", stems, strict=True)),
        "mixture": {MIXTURE: sum(stems)},
    }.items():
        places = SoundScene.of(Stage(), list(sounds)).places
        ears = workbench.spatialize([(sounds[address], *astuple(place)) for address, place in places.items()], RATE)
        report(f"Loudness change on the demo, {name}", f"{loudness(ears.T) - loudness(sum(stems).T):+.1f} LU")


def export_speed(folder):
    """To a float WAV file, with the same 512-tap responses. FFmpeg alone reads a file; ours alone syncs to disk."""
    sounds = noise(len(AZIMUTHS), EXPORT_S * RATE)
    soundfile.write(folder / "in.wav", sounds.T, RATE, "FLOAT")
    responses = [np.array(stored_response(bundled_sofa(), azimuth), np.float32) for azimuth in AZIMUTHS]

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

    peers = {"oaconvolve": lambda: soundfile.write(folder / "scipy.wav", scipy_in_memory().T, RATE, "FLOAT")}
    peers |= {"sofalizer": sofalizer} if shutil.which("ffmpeg") else {}
    times = fastest(
        ours=lambda: ours(**PLAIN),
        defaults=ours,
        array=lambda: workbench.spatialize(zip(sounds, AZIMUTHS, strict=True), RATE, **PLAIN),
        scipy_array=scipy_in_memory,
        **peers,
    )
    ours(**PLAIN)
    assert snr_db(*(soundfile.read(folder / name)[0] for name in ("scipy.wav", "ours.wav"))) > 100
    for name in peers:
        report(f"Export of 4 still sources, {EXPORT_S} s: {name}", f"{times[name]:.2f} s")
    ratio = min(times[name] for name in peers) / times["ours"]
    report("  ours, against the faster of those", f"{times['ours']:.2f} s, {ratio:.1f}×", "2×", ratio >= 2)
    report("  ours, with equalisation and room", f"{times['defaults']:.2f} s")
    ratio = times["scipy_array"] / times["array"]
    report("  to an array, against oaconvolve to an array", f"{times['array']:.2f} s, {ratio:.1f}×", "2×", ratio >= 2)


class Rig:
    """Sounds on a stage, playing into the loopback."""

    def __init__(self, player, sounds):
        self._player, self._ears = player, prepare_filters(Stage(), LOOPBACK_RATE)
        self._lanes = {str(index): ArraySignal(sound, LOOPBACK_RATE) for index, sound in enumerate(sounds)}

    def place(self, places, **acoustics):
        scene = scene_of(dict(zip(self._lanes, places, strict=True)), **acoustics)
        self._player.load(self._lanes, dict.fromkeys(self._lanes, 1.0), stage=(scene, self._ears))


def clicks_and_delay():
    with closing(Player()) as player, Recorder() as recorder:
        rig = Rig(player, [tone(440, 30, LOOPBACK_RATE, 0.2)])
        rig.place([Place()])
        start_playing(player)
        for name, azimuth in {"dragged": lambda n: 23 * n, "jumped": lambda n: 90 + 180 * (n // 5)}.items():
            first = recorder.audio.shape[1]
            keep_moving(player, lambda step, azimuth=azimuth: rig.place([Place.at([azimuth(step)])]), 2)
            share = share_above_2_khz_db(recorder.audio[:, first:], LOOPBACK_RATE)
            report(f"440 Hz {name}: energy above 2 kHz, worst 50 ms", f"{share:.0f} dB", "under −60 dB", share < -60)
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
    figure = f"{np.median(delays):.0f} ms, worst {max(delays):.0f}"
    report("From a move to the recorder, median of 10", figure, "60 ms", np.median(delays) <= 60)


def load_of_sixteen(name, places, seconds=4):
    """Low stereo tones, so that any gap or click shows above 2 kHz."""
    sounds = [np.concatenate([tone(f + 13 * n, 12, LOOPBACK_RATE, 0.02) for f in (200, 207)]) for n in range(16)]
    with closing(Player()) as player, Recorder() as recorder:
        rig = Rig(player, sounds)
        rig.place(places(0))
        start_playing(player)
        (device,) = (child for child in psutil.Process().children() if "workbench.playback.device" in child.cmdline())
        first, start, used = recorder.audio.shape[1], time.perf_counter(), sum(device.cpu_times()[:2])
        keep_moving(player, lambda step: rig.place(places(step)), seconds)
        load = 100 * (sum(device.cpu_times()[:2]) - used) / (time.perf_counter() - start)
        audio, starved = recorder.audio[:, first:], player.status.starved
    silent = np.diff((~audio.any(axis=0)).astype(int))
    gaps, share = starved + np.count_nonzero(silent > 0), share_above_2_khz_db(audio, LOOPBACK_RATE)
    met = load < 20 and not gaps and share < -60
    report(f"Audio process, 16 {name}, with room", f"{load:.0f}%, {gaps} gaps, {share:.0f} dB", "20%, no gaps", met)


def main():
    quality()
    with tempfile.TemporaryDirectory() as folder:
        export_speed(Path(folder))
    if not loopback.available():
        print("PulseAudio is not installed, so playback was not measured.")
        return
    with loopback.loopback():
        clicks_and_delay()
        load_of_sixteen("points dragged", lambda step: [Place.at([22 * n + 3 * step, n]) for n in range(16)])
        load_of_sixteen("points in orbit", lambda _: [Place.at([22 * n, n, 1.5, 0, 30 + n]) for n in range(16)])
        load_of_sixteen("pairs dragged", lambda step: [Place.at([22 * n + 3 * step, n, 1.5, 40]) for n in range(16)])


if __name__ == "__main__":
    main()

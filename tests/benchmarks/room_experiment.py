"""Repeats the experiment of Niwa et al. in the virtual room.

It needs FluidSynth and the FluidR3 font, as packaging/render_demo.py does, and prints the table of
docs/room-experiment.md. Scores are means over the three instruments, in each of three seatings, at microphone 1.
"""

import sys
from dataclasses import replace
from itertools import product

import numpy as np
import soxr
from scipy.signal import fftconvolve

import workbench
from tests.benchmarks.harness import CHECKOUT, main, print_table, some
from tests.benchmarks.room import Scene
from tests.evaluation.support import cepstrum_distance
from tests.spatial.reverberation import reverberation_times
from tests.support import in_best_order
from workbench.spatial.virtual_room import VirtualRoom

RATE = 16_000
SPACING_CM = 6
ROOM = VirtualRoom(width_m=7, depth_m=6, microphones=3, spacing_cm=SPACING_CM, distance_m=1.5)
REVERBERATIONS_S = (0, 0.15, 0.4, 0.8)
SPREADS_DEG = (30, 120)
DIRECTIVITIES = ("directional", "omnidirectional")
CEPSTRUM_ORDER = 2048
# Without noise, the reference's empty bands between partials would be deeper than any microphone could record.
NOISE_DB = -60
METHODS = ({"algorithm": "fd-ica", "window_length": 4096, "spacing_cm": SPACING_CM}, {})
VIOLIN_PROGRAM = 40


def trio():
    """Flute, violin and piano (3, samples) at unit power. The violin plays the demo's glockenspiel part lower."""
    sys.path.insert(0, str(CHECKOUT / "packaging"))
    import render_demo as demo

    notes, flute, piano = demo.compose(), demo.INSTRUMENTS["flute"], demo.INSTRUMENTS["piano"]
    melody = [replace(note, key=note.key - 24) for note in notes["glockenspiel"]]
    parts = (notes["flute"], flute), (melody, replace(flute, program=VIOLIN_PROGRAM)), (notes["piano"], piano)
    audio = np.array([demo.synthesise(demo.midi_file(*part), reverb=False).mean(axis=0) for part in parts])
    audio = soxr.resample(audio.T, demo.RATE, RATE).T
    return audio / audio.std(axis=1, keepdims=True)


def scores(players, responses):
    """The cepstrum distance of the mixture and of each method, then each method's gain in SI-SDR."""
    images = fftconvolve(players[:, None], responses, axes=2)[..., : players.shape[1]]
    images += 10 ** (NOISE_DB / 20) * np.random.default_rng(0).standard_normal(images.shape)
    scene, references = Scene("trio", RATE, images), images[:, 0]

    def distance(estimates):
        pairs = zip(references, in_best_order(references, estimates), strict=True)
        return np.mean([cepstrum_distance(*pair, CEPSTRUM_ORDER) for pair in pairs])

    stems = [workbench.separate(scene.mixture, RATE, "room", **settings) for settings in METHODS]
    estimates = [[stem[0] for stem in found.values()] for found in stems]
    return [distance([scene.mixture[0]] * len(references)), *map(distance, estimates), *map(scene.gain_db, estimates)]


def quality():
    players, rows = trio(), {}
    for seconds, spread, directivity in some(product(REVERBERATIONS_S, SPREADS_DEG, DIRECTIVITIES)):
        room = replace(ROOM, reverberation_s=seconds, spread_deg=spread, directivity=directivity)
        responses = room.responses(len(players), RATE)
        times = reverberation_times(responses, RATE)
        means = np.mean([scores(np.roll(players, seat, axis=0), responses) for seat in range(3)], axis=0)
        cells = [f"{value:.2f}" for value in (times.early_s, times.full_s, *means[:3])]
        rows[f"{seconds:g} | {spread}° | {directivity}"] = [*cells, *means[3:]]
    columns = "Early (s)", "Full (s)", "Mixture", "fd-ica", "auto", "fd-ica (dB)", "auto (dB)"
    print_table("Room (s) | Spread | Sources", columns, rows)


if __name__ == "__main__":
    main(quality)

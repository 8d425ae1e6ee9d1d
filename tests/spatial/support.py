"""Measurements that the stage's tests and its benchmark share."""

import time

import h5py
import numpy as np
from scipy import signal

from tests.loopback import wait_until
from workbench.project.stage import Acoustics, Listener
from workbench.spatial.hrtf import Head
from workbench.spatial.scene import SoundScene
from workbench.spatial.sphere import triangulate, unit_vectors

PLAIN = {"equalise": False, "room": 0}


def scene_of(places, listener=None, **acoustics):
    return SoundScene(places, listener or Listener(), Acoustics(**acoustics))


def stored_response(path, azimuth, elevation=0):
    """Straight from the file, without the reader under test: the responses after their stored delays."""
    with h5py.File(path) as file:
        (index,) = np.flatnonzero(np.abs(file["SourcePosition"][:, :2] - (azimuth, elevation)).max(axis=1) < 1e-3)[:1]
        delays = np.broadcast_to(file["Data.Delay"], (len(file["Data.IR"]), 2))[index].astype(int)
        return [np.pad(ear, (delay, 0)) for ear, delay in zip(file["Data.IR"][index], delays, strict=True)]


def write_sofa(path, responses, positions, rate=48_000, attributes=(), **others):
    with h5py.File(path, "w") as file:
        file.attrs.update({"DataType": "FIR", **dict(attributes)})
        variables = {"Data.IR": responses, "SourcePosition": positions, "Data.SamplingRate": [rate], **others}
        for name, value in variables.items():
            if value is not None:
                file[name] = value
    return path


def level_db(audio):
    return 10 * np.log10(np.sum(np.square(audio, dtype=float), axis=-1))


def share_above_2_khz_db(audio, rate, window_s=0.05):
    """In the worst stretch of 50 ms, so that one click cannot hide in a long recording."""
    high = signal.sosfilt(signal.butter(12, 2000, "highpass", fs=rate, output="sos"), audio)
    size = round(window_s * rate)
    total, above = (np.square(part[:, size:], dtype=float).sum(axis=0) for part in (audio, high))
    return 10 * np.log10(np.convolve(above, np.ones(size) / size, "valid")[:: size // 4].max() / total.mean())


def held_out_errors_db(sofa, spacing_deg):
    """RMS error from 1 to 12 kHz of aligned and linear interpolation, and how many directions were kept."""
    rings = np.arange(-90, 91, spacing_deg)
    counts = np.maximum(1, np.rint(360 / spacing_deg * np.cos(np.radians(rings)))).astype(int)
    grid = np.concatenate([unit_vectors(np.arange(n) * 360 / n, ring) for ring, n in zip(rings, counts, strict=True)])
    kept = np.unique((grid @ sofa.directions.T).argmax(axis=1))
    left_out = np.setdiff1d(np.arange(len(sofa.directions)), kept)
    head = Head.of(sofa.responses[kept], triangulate(sofa.directions[kept]), round(sofa.rate))
    hertz = np.fft.rfftfreq(1024, 1 / sofa.rate)

    def decibels(responses):
        return 20 * np.log10(np.abs(np.fft.rfft(responses, 1024))[..., (hertz >= 1000) & (hertz <= 12_000)])

    truth = decibels(sofa.responses[left_out])
    estimates = (decibels(head.responses(sofa.directions[left_out], align)) for align in (True, False))
    return *(float(np.sqrt(np.mean((estimate - truth) ** 2))) for estimate in estimates), len(kept)


def start_playing(player):
    player.connect()
    wait_until(lambda: player.status.callbacks > 20, player.poll)
    player.play()
    wait_until(lambda: player.position > 4000, player.poll)


def keep_moving(player, move, seconds, interval_s=1 / 60):
    """Calls `move` with 0, 1, 2, … as often as a mouse would."""
    for step in range(round(seconds / interval_s)):
        move(step)
        player.poll()
        time.sleep(interval_s)

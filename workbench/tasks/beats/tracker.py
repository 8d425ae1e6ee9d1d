"""The beat tracker: `python -m workbench.tasks.beats.tracker FRAME_RATE`.

It reads an onset envelope as float32 from stdin, and writes the frames of the beats as int64 to stdout. Loading
librosa holds the GIL for seconds, and for half a minute on the first run, so it has this process to itself.
"""

import sys

import numpy as np

from workbench.core.arrays import Array

_EXCERPT_S = 20
_MAX_EXCERPTS = 12
_LONGEST_LAG_S = 8


def track(envelope: Array, frame_rate: float) -> Array:
    """Return the frames of the beats, by dynamic programming around one tempo (Ellis 2007)."""
    import librosa

    # The tempogram of a whole hour would take gigabytes, so the tempo comes from evenly spread excerpts.
    excerpts = np.array_split(envelope, max(1, round(len(envelope) / frame_rate / _EXCERPT_S)))
    excerpts = excerpts[:: -(-len(excerpts) // _MAX_EXCERPTS)]
    lags = round(_LONGEST_LAG_S * frame_rate)
    means = [librosa.feature.tempogram(onset_envelope=excerpt, win_length=lags).mean(axis=1) for excerpt in excerpts]
    bpm = librosa.feature.tempo(tg=np.transpose(means), sr=frame_rate, hop_length=1)
    return librosa.beat.beat_track(onset_envelope=envelope, sr=frame_rate, hop_length=1, bpm=float(bpm[0]))[1]


def main() -> None:
    envelope = np.frombuffer(sys.stdin.buffer.read(), np.float32).copy()
    sys.stdout.buffer.write(track(envelope, float(sys.argv[1])).astype(np.int64).tobytes())


if __name__ == "__main__":
    main()

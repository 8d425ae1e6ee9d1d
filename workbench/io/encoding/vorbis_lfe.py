"""Keeps libvorbis from silently low-passing a channel.

Between 40 and 70 kHz it encodes any six channels as 5.1, and keeps only the bass of the last. libsndfile offers no
way to turn that off. A true LFE loses nothing by it, but a file may carry any sound on that channel.
"""

import numpy as np

from workbench.core.arrays import Array
from workbench.core.errors import WorkbenchError

# The encoder's own cutoff is a little higher at every rate.
_CUTOFF_HZ = 200
# What lies above the cutoff may be dropped if it is a hundredth of the channel's energy, or mere noise at −80 dBFS.
_NEGLIGIBLE_SHARE = 0.01
_NEGLIGIBLE_POWER = 1e-8


def has_low_passed_lfe(container: str, rate: int, channels: int) -> bool:
    return container == "OGG" and channels == 6 and 40_000 <= rate <= 70_000


class LfeGuard:
    """Measures, block by block, how much of an LFE channel the encoder drops."""

    def __init__(self, rate: int) -> None:
        from scipy.signal import butter

        self._high_pass = butter(8, _CUTOFF_HZ, "highpass", fs=rate, output="sos")
        self._state = np.zeros((len(self._high_pass), 2))
        self._samples = 0
        self._energy = self._dropped_energy = 0.0

    def measure(self, lfe: Array) -> None:
        from scipy.signal import sosfilt

        dropped, self._state = sosfilt(self._high_pass, lfe, zi=self._state)
        self._samples += len(lfe)
        self._energy += float(np.square(lfe).sum())
        self._dropped_energy += float(np.square(dropped).sum())

    def check(self) -> None:
        if self._dropped_energy > max(_NEGLIGIBLE_SHARE * self._energy, _NEGLIGIBLE_POWER * self._samples):
            raise WorkbenchError(
                f"Ogg Vorbis would drop the sound above {_CUTOFF_HZ} Hz that the LFE channel holds; use WAV or FLAC."
            )

"""Fits a signal's speaker layout to what a container can say about its channels.

Speakers have FFmpeg's names: FL is front left, BL back left, SL side left, FC the centre, and so on.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Array
from workbench.core.errors import WorkbenchError

# WAV and FLAC store channels in this order. Bit n of their channel mask stands for the n-th of these speakers.
_WAV_SPEAKERS = (
    *("FL", "FR", "FC", "LFE", "BL", "BR", "FLC", "FRC", "BC", "SL", "SR"),
    *("TC", "TFL", "TFC", "TFR", "TBL", "TBC", "TBR"),
)
# Every reader assumes mono or stereo, so these need no label. The last two are a downmix and a binaural pair.
_MONO_OR_STEREO = (("FC",), ("FL", "FR"), ("DL", "DR"), ("BIL", "BIR"))
# Vorbis has one layout for each channel count, in an order of its own (Vorbis I specification, section 4.3.9).
_VORBIS_LAYOUTS = {
    3: ("FL", "FC", "FR"),
    4: ("FL", "FR", "BL", "BR"),
    5: ("FL", "FC", "FR", "BL", "BR"),
    6: ("FL", "FC", "FR", "BL", "BR", "LFE"),
    7: ("FL", "FC", "FR", "SL", "SR", "BC", "LFE"),
    8: ("FL", "FC", "FR", "SL", "SR", "BL", "BR", "LFE"),
}
# A layout with only one pair of surround speakers may call them either "side" or "back".
_OTHER_SURROUND_NAME = {"SL": "BL", "SR": "BR", "BL": "SL", "BR": "SR"}
# libvorbis's own cutoff for an LFE channel is a little higher at every rate.
_CUTOFF_HZ = 200
# What lies above the cutoff may be dropped if it is a hundredth of the channel's energy, or mere noise at −80 dBFS.
_NEGLIGIBLE_SHARE = 0.01
_NEGLIGIBLE_POWER = 1e-8


@dataclass(frozen=True)
class Arrangement:
    """How a file stores a signal's channels."""

    order: Sequence[int]
    """For each channel of the file, the channel of the signal that it holds."""
    mask: int | None = None
    """The channel mask to store. Zero says "no speakers", and None leaves the container's default."""
    notice: str = ""
    """What the user must know about speakers that the file cannot state."""


def wav_order(speakers: Sequence[str]) -> list[int]:
    """The channel indices in WAV's order. Speakers that WAV cannot name stay in the order that they have."""
    channels = range(len(speakers))
    if not _wav_can_name(speakers):
        return list(channels)
    return sorted(channels, key=lambda channel: _WAV_SPEAKERS.index(speakers[channel]))


def arrange(container: str, channels: int, speakers: Sequence[str]) -> Arrangement:
    """Put each speaker where `container` expects it. `speakers` is empty for unnamed channels, as of an array.

    Raises with the cause if a channel would be played by the wrong speaker.
    """
    if tuple(speakers) in _MONO_OR_STEREO or (channels <= 2 and not speakers):
        return Arrangement(range(channels))
    if not _wav_can_name(speakers):
        return _without_speakers(container, channels, speakers)
    if container in ("WAV", "FLAC"):
        mask = sum(1 << _WAV_SPEAKERS.index(speaker) for speaker in speakers)
        return Arrangement(wav_order(speakers), mask)
    if channels == 1:
        return Arrangement([0], notice=f"cannot name the speaker {speakers[0]}, so the files are plain mono")
    return Arrangement(_order_in(_VORBIS_LAYOUTS.get(channels, ("FL", "FR")), speakers))


def _wav_can_name(speakers: Sequence[str]) -> bool:
    return 0 < len(speakers) == len(set(speakers) & set(_WAV_SPEAKERS))


def _order_in(layout: Sequence[str], speakers: Sequence[str]) -> list[int]:
    """The order that turns `speakers` into a container's fixed `layout`."""
    renamed = [_OTHER_SURROUND_NAME.get(speaker, speaker) for speaker in speakers]
    for names in (speakers, renamed):
        if set(names) == set(layout):
            return [names.index(speaker) for speaker in layout]
    raise WorkbenchError(f"cannot hold the speaker layout {' '.join(speakers)}")


def _without_speakers(container: str, channels: int, dropped: Sequence[str]) -> Arrangement:
    """Keep the channels in their order, and claim no speakers where the container allows that."""
    order = list(range(channels))
    notices = [f"cannot name the channels {' '.join(dropped)}, so they are only kept in order"] if dropped else []
    if container != "WAV" and channels in _VORBIS_LAYOUTS:
        notices.append(f"makes players take {channels} channels for surround speakers, which WAV would not")
    if container == "OGG" and channels in _VORBIS_LAYOUTS:
        # Decoders hand Vorbis on in WAV's order, so the inverse of that reordering brings each channel back in place.
        decoded_order = wav_order(_VORBIS_LAYOUTS[channels])
        order = [decoded_order.index(channel) for channel in order]
    return Arrangement(order, 0 if channels > 2 else None, ", and ".join(notices))


def has_low_passed_lfe(container: str, rate: int, channels: int) -> bool:
    """Whether libvorbis takes the channels for 5.1, and keeps only the bass of the last. That cannot be turned off."""
    return container == "OGG" and channels == 6 and 40_000 <= rate <= 70_000


class LfeGuard:
    """Measures how much of an LFE channel the encoder drops. A true LFE loses nothing, but it may carry any sound."""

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

"""Turns decoded frames into blocks of samples, and those into `Audio`.

A block is shaped (samples, channels), and is int16 where the source is, else float32. That is what a WAV decodes to
without a copy, and what the cache stores.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, cast

import numpy as np

from workbench.arrays import Array, Audio
from workbench.files.frames import Gap

if TYPE_CHECKING:
    from av import AudioFrame

BLOCK_SAMPLES = 65_536
_INT16_STEP = np.float32(2**-15)


def block_dtype(frame: AudioFrame) -> np.dtype:
    return np.dtype(np.int16 if frame.format.bits <= 16 else np.float32)


def gathered(pieces: Iterable[AudioFrame | Gap], first: AudioFrame) -> Iterator[Array | Gap]:
    """Joins small frames into blocks inside FFmpeg, since NumPy's cost per call would exceed that of decoding."""
    import av

    queue = av.AudioFifo()
    for piece in _conformed(pieces, first):
        if isinstance(piece, Gap):
            if queued := queue.read():
                yield _block(queued)
            yield piece
        elif piece.samples >= BLOCK_SAMPLES // 8 and not queue.samples:
            yield _block(piece)
        else:
            piece.pts = None  # The queue refuses timestamps that are not continuous.
            queue.write(piece)
            if queue.samples >= BLOCK_SAMPLES and (queued := queue.read()):
                yield _block(queued)
    if queued := queue.read():
        yield _block(queued)


def _conformed(pieces: Iterable[AudioFrame | Gap], first: AudioFrame) -> Iterator[AudioFrame | Gap]:
    """Files joined end to end may change their rate or channels on the way. All follow the first frame."""
    import av

    def resampled(resampler: av.AudioResampler, frame: AudioFrame | None) -> Iterator[AudioFrame]:
        for result in resampler.resample(frame):
            result.time_base = first.time_base  # The queue takes only one.
            yield result

    wanted = current = (first.sample_rate, first.layout, first.format.name)
    resampler = None
    for piece in pieces:
        if isinstance(piece, Gap):
            yield piece
            continue
        shape = (piece.sample_rate, piece.layout, piece.format.name)
        if shape != current:
            if resampler:
                yield from resampled(resampler, None)
            current = shape
            resampler = av.AudioResampler(first.format, first.layout, first.sample_rate) if shape != wanted else None
        if resampler:
            piece.pts = None
            yield from resampled(resampler, piece)
        else:
            yield piece
    if resampler:
        yield from resampled(resampler, None)


def _block(frame: AudioFrame) -> Array:
    name, channels = frame.format.packed.name, frame.layout.nb_channels
    dtype = {"u8": "u1", "s16": "i2", "s32": "i4", "s64": "i8", "flt": "f4", "dbl": "f8"}[name]
    if frame.format.is_planar:
        block = np.stack([np.frombuffer(cast(bytes, plane), dtype, frame.samples) for plane in frame.planes], axis=1)
    else:
        block = np.frombuffer(cast(bytes, frame.planes[0]), dtype, frame.samples * channels).reshape(-1, channels)
    if name == "u8":
        return (block.astype(np.int16) - 128) << 8
    if name in ("s32", "s64"):
        return np.multiply(block, 2.0 ** (1 - frame.format.bits), dtype=np.float32)
    if name == "dbl":
        with np.errstate(over="ignore"):  # The infinity that results is refused with a message.
            return block.astype(np.float32)
    return block


def copy_block(block: Array, audio: Audio) -> None:
    """Fills `audio`, shaped (channels, samples), from a block of the same length."""
    np.copyto(audio, block.T)
    if block.dtype == np.int16:
        audio *= _INT16_STEP

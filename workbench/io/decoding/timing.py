"""Hands frames to FFmpeg's resampler, which brings them to one format and keeps them at their times.

With `async` and `first_pts`, the resampler fills every gap in the timestamps with silence and cuts every overlap. But
the timestamps of healthy files jitter, and those of joined files start again, so it is shown only the jumps that last.
"""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import islice
from typing import cast

import av
import numpy as np
from av import AudioFrame, AudioResampler
from av.audio.stream import AudioStream
from av.stream import Stream

from workbench.core.arrays import Array
from workbench.io.decoding.faults import Faults, Jump
from workbench.io.decoding.frames import FrameFormat, as_block
from workbench.io.decoding.tracks import is_cover

_BLOCK_SAMPLES = 65_536
_EXACT_S = 0.001
# This is just under one frame of AAC or Opus, so that a single dropped frame counts and a muxer's rounding does not.
_JITTER_S = 0.018
# FLAC numbers its samples. Ogg and ASF have one timestamp for many frames, and FFmpeg estimates the others.
_JITTER_BY_DEMUXER_S = {"flac": _EXACT_S, "ogg": 0.04, "asf": 0.1}
_LOOK_AHEAD_FRAMES = 12
# Audio is cut only where it would be seen to lag behind the picture. A longer step back is a clock that starts again.
_MIN_OVERLAP_S, _MAX_OVERLAP_S = 0.04, 0.5
_MAX_GAP_S = 600
_MAX_PEAK = 2.0
# FFmpeg makes up the timestamps of these by counting frames, so they tell only of frames that it found damaged.
_UNTIMED_DEMUXERS = {"aac", "ac3", "amr", "dts", "eac3", "loas", "mlp", "mp3", "rm", "truehd", "wav"}
# In these, a gap in the timestamps is a damaged stretch that FFmpeg has passed over.
_GAPLESS_DEMUXERS = {"flac", "ogg"}


def start_s(stream: Stream) -> float:
    return max(0.0, float((stream.start_time or 0) * (stream.time_base or 0)))


def lead_in_s(stream: AudioStream) -> float:
    """How much later than the picture, or than another track, the stream begins."""
    streams = [*stream.container.streams.audio, *_pictures(stream)]
    earliest_s = min((start_s(other) for other in streams if other.start_time is not None), default=0.0)
    return max(0.0, start_s(stream) - earliest_s)


def _pictures(stream: AudioStream) -> list[Stream]:
    return [video for video in stream.container.streams.video if not is_cover(video)]


class Timekeeper:
    """Keeps one pass over one stream in time. What it finds goes into `faults`, at times counted from `offset_s`."""

    def __init__(self, stream: AudioStream, demuxer: str, faults: Faults, offset_s: float) -> None:
        self._demuxer, self._faults = demuxer, faults
        self._tick_s = float(stream.time_base or 0)
        self._jitter_s = _JITTER_BY_DEMUXER_S.get(demuxer, _JITTER_S)
        self._is_timed = demuxer not in _UNTIMED_DEMUXERS
        self._is_pcm_wav = demuxer == "wav" and stream.codec_context.name.startswith("pcm_")
        """Such a stream has no timestamps that could jump, and no frames that could be damaged."""
        self._has_picture = bool(_pictures(stream))
        self._start_s, self._lead_in_s = start_s(stream), lead_in_s(stream)
        self._position_s = offset_s
        self._expected_s: float | None = None
        """The timestamp that the next frame has if nothing is missing before it."""
        self.ends_in_damage = False

    def blocks(self, frames: Iterable[AudioFrame | None], wanted: FrameFormat, starts_at_zero: bool) -> Iterator[Array]:
        """Convert frames to blocks. With `starts_at_zero`, any time before the first frame counts as lost."""
        self._expected_s = 0.0 if starts_at_zero else None
        format, resampler, pts = wanted, None, 0
        for frame, following in _with_look_ahead(frames, 0 if self._is_pcm_wav else _LOOK_AHEAD_FRAMES):
            follows_damage = self.ends_in_damage
            self.ends_in_damage = frame is None or ((follows_damage or None in following) and _is_noise(frame))
            if frame is None or self.ends_in_damage:
                continue
            jump_s = self._jump_s(frame, following, follows_damage)
            if self._is_pcm_wav and not resampler and not jump_s and FrameFormat.of(frame) == wanted:
                # The resampler would only copy it, which takes nearly as long as decoding it.
                self._position_s += frame.samples / wanted.rate
                yield as_block(frame)
                continue
            if not resampler or FrameFormat.of(frame) != format:
                if resampler:
                    yield from map(as_block, resampler.resample(None))
                    self._is_timed &= frame.sample_rate == format.rate  # Timestamps may go on counting in the old rate.
                format, pts = FrameFormat.of(frame), 0
                resampler = self._resampler(format, wanted)
                frame.time_base = Fraction(1, format.rate)
            frame.pts = pts + round(jump_s * format.rate)
            pts = frame.pts + frame.samples
            self._position_s += jump_s + frame.samples / format.rate
            yield from map(as_block, resampler.resample(frame))
        if resampler:
            yield from map(as_block, resampler.resample(None))

    def _resampler(self, format: FrameFormat, wanted: FrameFormat) -> AudioResampler:
        options = {"async": "1", "first_pts": "0", "min_hard_comp": str(_EXACT_S)}
        if (format.channels, wanted.channels) == (1, 2):
            options["rematrix_volume"] = str(math.sqrt(2))  # FFmpeg would put it 3 dB down on each side.
        if format.rate > wanted.rate or format.channels > wanted.channels:
            self._faults.add_narrowing(self._position_s, format.rate, format.channels)
        return av.AudioResampler(wanted.sample_type, wanted.layout, wanted.rate, _BLOCK_SAMPLES, options)

    def _jump_s(self, frame: AudioFrame, following: Sequence[AudioFrame | None], follows_damage: bool) -> float:
        """How much silence belongs before the frame. A negative amount is audio to be cut."""
        time_s = (self._expected_s or 0.0) if frame.pts is None else frame.pts * self._tick_s
        lead_in_s, self._lead_in_s = self._lead_in_s, 0.0
        if self._expected_s is None:
            self._expected_s = self._start_s if follows_damage else time_s
        if lead_in_s > _MAX_GAP_S:
            self._faults.gaps.append(Jump(self._position_s, 0.0, is_exact=False))
            lead_in_s = 0.0

        late_s, jump_s = time_s - self._expected_s, 0.0
        if follows_damage or (self._is_timed and abs(late_s) > self._jitter_s):
            late_s = self._persistent_lateness_s(late_s, [frame, *following], self._expected_s)
            jump_s = self._record_jump(late_s, follows_damage, self._position_s + lead_in_s)
        starts_again = not self._is_timed or not -_MAX_OVERLAP_S <= late_s <= _MAX_GAP_S
        self._expected_s += (late_s if starts_again else jump_s) + frame.samples / frame.sample_rate
        return lead_in_s + jump_s

    def _persistent_lateness_s(self, late_s: float, frames: Iterable[AudioFrame | None], expected_s: float) -> float:
        """The part of a frame's lateness, or earliness, that the frames after it share."""
        for frame in frames:
            if frame is None or frame.pts is None:
                break
            also_late_s = frame.pts * self._tick_s - expected_s
            late_s = min(late_s, max(0.0, also_late_s)) if late_s > 0 else max(late_s, min(0.0, also_late_s))
            expected_s += frame.samples / frame.sample_rate
        return late_s

    def _record_jump(self, late_s: float, follows_damage: bool, at_s: float) -> float:
        """Records what a frame's lateness means, and gives the part of it that the resampler is to make up for."""
        if follows_damage or late_s > self._jitter_s:
            gap_s = late_s if _EXACT_S < late_s <= _MAX_GAP_S else 0.0
            is_damage = follows_damage or self._demuxer in _GAPLESS_DEMUXERS
            jumps = self._faults.damage if is_damage else self._faults.gaps
            jumps.append(Jump(at_s, gap_s, is_exact=self._is_timed and gap_s > 0))
            return gap_s
        if self._has_picture and max(self._jitter_s, _MIN_OVERLAP_S) < -late_s <= _MAX_OVERLAP_S:
            self._faults.overlaps.append(Jump(at_s, -late_s))
            return late_s
        return 0.0


def _is_noise(frame: AudioFrame) -> bool:
    """Whether a frame is far above full scale, as when random bytes near damage pass for a lossy codec's frame."""
    if frame.format.name != "fltp":
        return False
    planes = (np.frombuffer(cast(bytes, plane), np.float32, frame.samples) for plane in frame.planes)
    return any(not np.all(np.abs(plane) <= _MAX_PEAK) for plane in planes)


def _with_look_ahead(
    frames: Iterable[AudioFrame | None], count: int
) -> Iterator[tuple[AudioFrame | None, Sequence[AudioFrame | None]]]:
    frames = iter(frames)
    following = deque(islice(frames, count))
    for frame in frames:
        following.append(frame)
        yield following.popleft(), following
    while following:
        yield following.popleft(), following

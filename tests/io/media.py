"""Makes the files that libsndfile cannot write."""

import io
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from mutagen.id3 import APIC, ID3

SAMPLES = Path(__file__).parent / "samples"
_LAYOUTS = {1: "mono", 2: "stereo", 6: "5.1(side)"}


def encoded(path, audio, codec, rate=44100, picture_s=0, retime=lambda index, time_s: time_s):
    """`retime` gives each audio packet the time that it is stored with, or None to drop it."""
    with av.open(str(path) if isinstance(path, Path) else path, "w") as container:
        stream = container.add_stream(codec, rate=rate, layout=_LAYOUTS[len(audio)])
        packets = _picture(container, picture_s) if picture_s else []
        for index, packet in enumerate(_audio_packets(stream, audio, rate)):
            time_s = retime(index, packet.pts * packet.time_base)
            if time_s is not None:
                packet.pts = packet.dts = round(time_s / packet.time_base)
                packets.append(packet)
        container.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return path


def _audio_packets(stream, audio, rate):
    for start in range(0, audio.shape[1], 1024):
        frame = av.AudioFrame.from_ndarray(audio[:, start : start + 1024].copy(), "fltp", _LAYOUTS[len(audio)])
        frame.sample_rate, frame.pts, frame.time_base = rate, start, Fraction(1, rate)
        yield from stream.encode(frame)
    yield from stream.encode(None)


def _picture(container, seconds):
    stream = container.add_stream("mpeg4", rate=5, width=16, height=16)
    frames = [av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8)) for _ in range(5 * seconds)]
    return [packet for frame in [*frames, None] for packet in stream.encode(frame)]


def id3_tag():
    """With a cover, whose random bytes look like MP3 frames here and there."""
    tag, file = ID3(), io.BytesIO()
    tag.add(APIC(mime="image/jpeg", data=np.random.default_rng(1).bytes(30_000)))
    tag.save(file)
    return file.getvalue()

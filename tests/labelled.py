"""Inputs that say something about their audio, and what FFmpeg finds in a file. It has no part in writing exports."""

import struct
from dataclasses import dataclass

import av
import numpy as np

TAGS = {"title": "Jóga", "artist": "Björk", "album": "Homogenic"}
COVER = bytes.fromhex(
    "89504e470d0a1a0a0000000d4948445200000001000000010802000000907753de"
    "0000000c49444154789c63f8cfc0000003010100c9fe92ef0000000049454e44ae426082"
)
"""A PNG of one red pixel."""
TEN_HOURS = 1_728_000_000
"""In samples at 48 kHz."""
_CODECS = {".mp3": "mp3", ".m4a": "aac", ".mp4": "aac", ".opus": "libopus", ".wma": "wmav2", ".wav": "pcm_s16le"}


def tagged(path, tags=TAGS, cover=None, rate=48_000, stream_tags=None, **muxer_options):
    """Half a second of stereo noise, written by FFmpeg."""
    samples = np.random.default_rng(0).normal(0, 0.1, (2, rate // 2)).astype(np.float32)
    with av.open(path, "w", options=muxer_options) as container:
        container.metadata.update(tags)
        stream = container.add_stream(_CODECS.get(path.suffix, "flac"), rate, layout="stereo", bit_rate=128_000)
        stream.metadata.update(stream_tags or {})
        if cover:
            picture = container.add_stream("png", width=1, height=1, pix_fmt="rgb24")
            picture.disposition = av.stream.Disposition.attached_pic
            packet = av.Packet(cover)
            packet.stream, packet.pts = picture, 0
            container.mux(packet)
        frame = av.AudioFrame.from_ndarray(samples, "fltp", "stereo")
        frame.rate, frame.pts = rate, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def broadcast_wav(path, time_reference=TEN_HOURS, rate=48_000):
    return tagged(path, {"time_reference": str(time_reference)}, rate=rate, write_bext="1")


def tones(frequencies_hz, rate):
    """A quarter of a second, with a tone in each channel. Multiples of 4 Hz fit it."""
    return (0.2 * np.sin(2 * np.pi * np.outer(frequencies_hz, np.arange(rate // 4) / rate))).astype(np.float32)


def surround_wav(path, mask, frequencies_hz, rate=48_000):
    """An extensible WAV with this channel mask."""
    channels, data = len(frequencies_hz), tones(frequencies_hz, rate).T.astype("<f4").tobytes()
    float_guid = bytes.fromhex("0300000000001000800000aa00389b71")
    header = struct.pack("<HHIIHHHHI", 0xFFFE, channels, rate, 4 * channels * rate, 4 * channels, 32, 22, 32, mask)
    body = b"WAVEfmt " + struct.pack("<I", 40) + header + float_guid + b"data" + struct.pack("<I", len(data)) + data
    path.write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)
    return path


def film_order_caf(path, frequencies_hz, rate=48_000):
    """5.1 in the order L C R Ls Rs LFE, which Core Audio calls MPEG_5_1_C."""
    description = struct.pack(">d4s5I", rate, b"lpcm", 1, 24, 1, 6, 32)
    layout = struct.pack(">3I", 123 << 16 | 6, 0, 0)
    data = bytes(4) + tones(frequencies_hz, rate).T.astype(">f4").tobytes()
    chunks = {b"desc": description, b"chan": layout, b"data": data}
    path.write_bytes(b"caff\0\1\0\0" + b"".join(name + struct.pack(">q", len(c)) + c for name, c in chunks.items()))
    return path


@dataclass
class Probed:
    tags: dict[str, str]
    cover: bytes | None
    speakers: list[str]
    """A channel without a speaker is called NONE."""
    pitches_hz: list[int]
    """The strongest frequency of each channel."""


def probe(path):
    with av.open(path) as container:
        stream = container.streams.audio[0]
        tags = {key.lower(): value for key, value in {**stream.metadata, **container.metadata}.items()}
        cover, frames = None, []
        for packet in container.demux():
            if packet.stream is stream:
                frames += packet.decode()
            elif packet.size:
                cover = bytes(packet)
        speakers, rate = [channel.name for channel in frames[0].layout.channels], stream.rate
        # PyAV cannot turn eight or more planes into an array, so the channels are interleaved first.
        interleave = av.AudioResampler("flt")
        pieces = [piece.to_ndarray() for frame in frames for piece in interleave.resample(frame)]
    audio = np.concatenate(pieces, axis=1).reshape(-1, len(speakers)).T
    return Probed(tags, cover, speakers, np.abs(np.fft.rfft(audio, rate)).argmax(axis=1).tolist())

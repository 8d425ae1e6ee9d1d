"""The audio process: `python -m workbench.playback.device RATE DEVICE DEVICE_RATE`, with pickles on stdin and stdout.

It has its own interpreter, so nothing that the app computes or paints can delay its callback, and it can be killed
when a sound server hangs. It exits when its input closes.
"""

import gc
import os
import pickle
import sys
import threading
import time
import traceback
from collections import deque
from typing import IO, Any

import numpy as np

from workbench.core.arrays import Array
from workbench.playback.mixer import Limiter, Mixer
from workbench.playback.protocol import Controls, Devices, DeviceStatus, Failure
from workbench.playback.varispeed import Varispeed
from workbench.spatial.binaural_filters import BinauralFilters
from workbench.spatial.renderer import block_frames

_LATENCY_S = 0.03
_STATUS_INTERVAL_S = 0.012
_LEVEL_KEPT_PER_CALLBACK = 0.95


class Output:
    """The mixer's samples at the device's rate and channel count."""

    def __init__(self, mixer: Mixer, rate: int, device_rate: int, channels: int) -> None:
        self.status = DeviceStatus()
        self.positions: deque[int] = deque([0], maxlen=1)
        """The positions of the buffers that are still in the device, so that the first is the one being heard."""
        self._mixer, self._channels = mixer, channels
        self._varispeed = Varispeed(mixer, rate)
        self._levels = np.zeros(2)
        self._limiter = Limiter(device_rate)
        self._ready = np.empty((0, channels), np.float32)
        self._resampler = None
        if device_rate != rate:
            import soxr

            self._resampler = soxr.ResampleStream(rate, device_rate, channels)

    def fill(self, out: Array, *_: object) -> None:
        """PortAudio's callback."""
        mixer = self._mixer
        while len(self._ready) < len(out):
            audio = self._varispeed.pull()
            self._levels = np.maximum(self._levels, np.abs(audio).max(axis=1))
            frames = np.ascontiguousarray(audio.T) if self._channels == 2 else audio.mean(axis=0)[:, None]
            if self._resampler:
                frames = self._resampler.resample_chunk(frames)
            self._ready = np.concatenate([self._ready, frames])
        out[:] = self._limiter.apply(self._ready[: len(out)].T).T
        self._ready = self._ready[len(out) :]
        if mixer.seek_number != self.status.seek_number:
            self.positions.clear()
        self.positions.append(self._varispeed.position)
        self.status = DeviceStatus(
            self.status.callbacks + 1,
            mixer.seek_number,
            mixer.position,
            self.positions[0],
            mixer.ended and self.positions[0] == mixer.position,
            mixer.starved,
            self._limiter.overloads,
            mixer.peaks,
            (float(self._levels[0]), float(self._levels[1])),
        )
        self._levels *= _LEVEL_KEPT_PER_CALLBACK


def _receive(commands: IO[bytes], mixer: Mixer) -> None:
    try:
        while True:
            message = pickle.load(commands)
            if isinstance(message, Controls):
                mixer.controls = message
            elif isinstance(message, BinauralFilters):
                mixer.filters = message
            else:
                mixer.receive(message)
    except EOFError:  # The app has ended.
        pass
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(0)  # A regular exit would close the stream, which hangs on a frozen server.


def _send(channel: IO[bytes], message: object) -> None:
    pickle.dump(message, channel)
    channel.flush()


def _play(channel: IO[bytes], mixer: Mixer, rate: int, name: str, device_rate: int) -> str:
    """Play until the device fails, and tell why."""
    try:
        import sounddevice
    except OSError:
        return "The PortAudio library is missing (on Debian and Ubuntu: libportaudio2)."
    hosts = sounddevice.query_hostapis()
    devices: dict[str, Any] = {
        f"{info['name']} ({hosts[info['hostapi']]['name']})": info
        for info in sounddevice.query_devices()
        if info["max_output_channels"]
    }
    _send(channel, Devices(tuple(devices)))
    if not devices:
        return "No sound device was found."
    if name and name not in devices:
        return f"The sound device “{name}” is not connected."
    stopped = threading.Event()
    try:
        info = devices[name] if name else sounddevice.query_devices(kind="output")
        channels = min(2, info["max_output_channels"])
        try:
            device_rate = device_rate or rate
            sounddevice.check_output_settings(info["index"], channels, samplerate=device_rate)
        except sounddevice.PortAudioError:
            device_rate = round(info["default_samplerate"])
        output, frames = Output(mixer, rate, device_rate, channels), block_frames(device_rate)
        stream = sounddevice.OutputStream(
            device_rate,
            frames,
            info["index"],
            channels,
            latency=_LATENCY_S,
            callback=output.fill,
            finished_callback=stopped.set,
        )
        output.positions = deque([0], maxlen=1 + round(stream.latency * device_rate / frames))
        gc.disable()  # Nothing here makes cycles, and a collection could outlast a callback.
        stream.start()
    except sounddevice.PortAudioError as error:
        return f"The sound device could not be opened ({error.args[0]})."
    while not stopped.is_set():
        _send(channel, output.status)
        time.sleep(_STATUS_INTERVAL_S)
    return "The sound device disappeared."


def main() -> None:
    # Sound libraries print to standard output, which would corrupt the messages.
    channel = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    # On Windows, a read that waits on standard input can stall the loading of libraries.
    commands = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    sys.setswitchinterval(0.001)
    rate = int(sys.argv[1])
    mixer = Mixer(block_frames(rate))
    threading.Thread(target=_receive, args=(commands, mixer), daemon=True).start()
    try:
        _send(channel, Failure(_play(channel, mixer, rate, sys.argv[2], int(sys.argv[3]))))
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(1)


if __name__ == "__main__":
    main()

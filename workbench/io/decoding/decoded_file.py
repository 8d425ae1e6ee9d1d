"""Reads a file's audio: whole into memory, or once into the disk cache and by range while that goes on."""

from __future__ import annotations

import math
import threading
import weakref
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from workbench.core.arrays import Array, Audio
from workbench.core.errors import Cancelled, WorkbenchError
from workbench.core.messages import cannot_read, in_words, shown
from workbench.io.disk_cache import Description, SampleFile, decoded_folder
from workbench.io.reading import stat_key

if TYPE_CHECKING:
    from workbench.io.decoding.decoder import Decoder

_BLOCK_SAMPLES = 65_536
# Raise this when the cache's layout changes, or when a file would decode to other samples than before.
_DECODER_VERSION = 4
# A decoder that waits on a dead network share must not keep the app from closing.
_CLOSE_TIMEOUT_S = 5.0


def read_audio(path: Path, stream: int = 0) -> tuple[Audio, int, str]:
    """Decode a whole stream into memory. Return it, its rate, and a sentence on what is wrong with the file or ""."""
    from workbench.io.decoding.decoder import Decoder

    try:
        with closing(Decoder(path, stream)) as decoder:
            blocks = list(decoder.blocks())
        audio = np.empty((decoder.channels, decoder.length), np.float32)
    except MemoryError as error:
        raise cannot_read(path, "it does not fit in memory") from error
    stop = decoder.length
    while blocks:  # Each block is freed as it is copied, so that the audio is never held twice.
        block = blocks.pop()
        _copy_block(block, audio[:, stop - len(block) : stop])
        stop -= len(block)
    return audio, decoder.rate, decoder.notice


def stream_key(path: Path, stream: int) -> str:
    """The key of a file's decoded audio, which changes whenever the file does."""
    return stat_key(path, stream, _DECODER_VERSION)


class DecodedAudio:
    """One audio stream of a file. Any thread may use it. A bad file raises at once, or when reading fails."""

    def __init__(self, path: Path, stream: int = 0) -> None:
        self.path = path
        self.key = stream_key(path, stream)
        self._decoding = _Decoding(path, stream, self.key)
        self._description = self._decoding.file.description
        self.rate = self._description.rate
        self.channels = self._description.channels
        self.channel_names = tuple(self._description.channel_names)
        """FFmpeg's names, such as FL and LFE; empty if the file states no layout."""
        self.expected_length = self._description.expected_length
        """It is exact for a healthy PCM WAV or FLAC; for others it may be a guess, too short or too long."""
        self._finalizer = weakref.finalize(self, self._decoding.close)

    @property
    def available(self) -> int:
        """The samples decoded so far: the true length once `finished`."""
        return self._description.length

    @property
    def finished(self) -> bool:
        """Whether all is decoded. It stays False after a failure, which `wait(0)` raises."""
        return self._decoding.finished

    @property
    def notice(self) -> str:
        """Once `finished`: a sentence on what is wrong with the file, or ""."""
        return self._description.notice

    def wait(self, timeout: float | None = None, samples: float = math.inf) -> bool:
        """Wait until so many samples, or all, are decoded, and tell whether that happened in time.

        Raises the decoder's failure, or `Cancelled` if `close` stopped it.
        """
        with self._decoding.changed:
            self._decoding.changed.wait_for(lambda: self.available >= samples or self._decoding.has_ended(), timeout)
        if not self.finished:
            self._decoding.raise_if_stopped()
        return self.finished or self.available >= samples

    def read(self, start: int, stop: int) -> Audio:
        """A new array of these samples, with zeros past the end. Waits until they are decoded."""
        if not 0 <= start <= stop:
            raise ValueError(f"Cannot read samples {start} to {stop}")
        self.wait(samples=stop)
        self._decoding.raise_if_stopped()
        audio = np.empty((self.channels, stop - start), np.float32)
        stored = max(0, min(stop, self.available) - start)
        audio[:, stored:] = 0
        buffer = np.empty((min(stored, _BLOCK_SAMPLES), self.channels), self._description.dtype)
        for done in range(0, stored, _BLOCK_SAMPLES):
            block = buffer[: stored - done]
            try:
                self._decoding.file.read_into(block, start + done)
            except (OSError, ValueError) as error:  # ValueError: another thread has closed the file.
                self._decoding.raise_if_stopped()
                raise _cache_failure(self.path, error) from error
            _copy_block(block, audio[:, done : done + len(block)])
        return audio

    def close(self) -> None:
        """Stops decoding and removes what is unfinished. Garbage collection and exit do the same."""
        self._finalizer()


class _Decoding:
    """What the decoding thread shares with readers. It holds no `DecodedAudio`, so that one can be collected."""

    def __init__(self, path: Path, stream: int, key: str) -> None:
        self.changed = threading.Condition()
        self._closed = False
        self._failure = ""
        self._thread: threading.Thread | None = None
        self.finished = False
        if found := SampleFile.find(key):
            self.file, self.finished = found, True
        else:
            self._start(path, stream, key)

    def _start(self, path: Path, stream: int, key: str) -> None:
        from workbench.io.decoding.decoder import Decoder

        decoder = Decoder(path, stream)
        description = Description(
            decoder.rate, decoder.channels, decoder.channel_names, decoder.dtype.name, decoder.expected_length
        )
        try:
            self.file = SampleFile.create(key, description)
        except OSError as error:
            decoder.close()
            raise _cache_failure(decoder.path, error) from error
        self._thread = threading.Thread(target=self._run, args=(decoder,), name="decode", daemon=True)
        self._thread.start()

    def has_ended(self) -> bool:
        return self.finished or self._closed or bool(self._failure)

    def raise_if_stopped(self) -> None:
        if self._closed:
            raise Cancelled
        if self._failure:
            raise WorkbenchError(self._failure)

    def _run(self, decoder: Decoder) -> None:
        try:
            with closing(decoder):
                self._decode(decoder)
        except WorkbenchError as error:
            self._failure = str(error)
        except OSError as error:
            self._failure = str(_cache_failure(decoder.path, error))
        except Exception as error:  # Readers would otherwise wait for ever.
            self._failure = str(cannot_read(decoder.path, f"the decoder failed with {error!r}"))
        if self._closed or self._failure:
            self.file.close()
        with self.changed:
            self.changed.notify_all()

    def _decode(self, decoder: Decoder) -> None:
        description = self.file.description
        self.file.reserve(decoder.expected_length or 0)
        for block in decoder.blocks():
            if self._closed:
                return
            self.file.append(block.data)
            with self.changed:
                description.length = decoder.length
                self.changed.notify_all()
        description.notice = decoder.notice
        self.file.finish()
        self.finished = True

    def close(self) -> None:
        with self.changed:
            self._closed = True
            self.changed.notify_all()
        # The garbage collector may call this on the decoding thread, which then tidies up as it leaves.
        if self._thread is not threading.current_thread():
            if self._thread:
                self._thread.join(_CLOSE_TIMEOUT_S)
            self.file.close()


def _copy_block(block: Array, audio: Audio) -> None:
    """Fill `audio`, shaped (channels, samples), from a decoder's block, which is shaped (samples, channels)."""
    np.copyto(audio, block.T)
    if block.dtype == np.int16:
        audio *= np.float32(2**-15)


def _cache_failure(path: Path, error: Exception) -> WorkbenchError:
    cause = in_words(error if isinstance(error, OSError) else str(error))
    return cannot_read(
        path, f"the cache in {shown(decoded_folder())} failed ({cause}); set STEM_WORKBENCH_CACHE to move it"
    )

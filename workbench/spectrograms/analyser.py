"""Spectrogram numbers for the window, pictures and Python. Frame t is centred on sample t × hop."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from workbench.core.arrays import Array, Audio, Progress, no_progress, part_of
from workbench.core.errors import WorkbenchError
from workbench.dsp.mel import MelBank, mel_bank
from workbench.engine.scan import in_order, read_long, span_length, spans
from workbench.engine.signals import Scope, Signal, read_together
from workbench.spectrograms.constant_q import ConstantQ
from workbench.spectrograms.settings import Spectrogram

MAX_VALUES = 2**30
C1_HZ = 32.70319566257483
MAX_BELOW_PEAK_DB = 15.0
_POWER_FLOOR = 1e-10
_FULL_SCALE_POWER_FLOOR = 1e-24
# A batch is small enough to stay in the processor's cache from windowing to pooling.
_BATCH_VALUES = 2**18
# These bound what one thread holds: in `columns`, in `parts`, and of the audio around constant-Q frames.
_MAX_COLUMN_VALUES, _MAX_PART_VALUES, _MAX_SAMPLES_READ = 2**22, 2**20, 2**24
_PCEN_FLOOR = 1e-6
_PCEN_WARM_UP_TIME_CONSTANTS = 8


def _pieces(frames: range, pooled: int, size: int) -> Iterator[range]:
    """Cut frames into runs of at most `size`, each either whole columns of `pooled` frames or a part of one."""
    size = max(1, size)
    stride = max(pooled, size // pooled * pooled)
    for first in range(frames.start, frames.stop, stride):
        last = min(first + stride, frames.stop)
        for start in range(first, last, size):
            yield range(start, min(start + size, last))


class Analyser:
    """Any thread may use it. Results are (planes, frames, bands), where a plane is a channel or a mix of them."""

    def __init__(self, settings: Spectrogram, rate: int, hop: int | None = None) -> None:
        """`hop` replaces that of the settings, for views that are zoomed out."""
        self.settings, self.rate, self.hop = settings, rate, hop or settings.hop
        self._stft = replace(settings.stft, hop=self.hop)
        self._mel: MelBank | None = None
        self._constant_q: ConstantQ | None = None
        self.frequencies = self._stft.frequencies(rate)
        low, high = band_range(settings, rate)
        if settings.scale == "mel":
            htk, bin_hz = settings.mel_formula == "htk", float(self.frequencies[1])
            self._mel = mel_bank(settings.mel_bands, low, high, htk, self._stft.bins, bin_hz, settings.full_scale)
            self.frequencies = self._mel.frequencies
        elif settings.scale == "constant-q":
            self._constant_q = ConstantQ(rate, low, high, settings.bins_per_octave)
            self.frequencies = self._constant_q.frequencies
        self._power_scale = np.float32(full_scale_power(settings) ** -1 if settings.full_scale else 1)

    def columns(
        self,
        signals: Sequence[Signal],
        frames: range,
        pooled: int,
        keep: bool,
        progress: Progress = no_progress,
        balanced: bool = False,
    ) -> Iterator[list[Array]]:
        """Yield each signal's values at these frames, with the peak of every `pooled` frames as one column.

        Peaks alone fill in the pauses, and averages alone lose the clicks. So a `balanced` column, which has to be in
        decibels, lies halfway between its frames' peak and their mean, and at most `MAX_BELOW_PEAK_DB` below the peak.

        The columns come in consecutive runs, as few as memory allows.
        """
        bands = len(self.frequencies)
        is_pcen = self.settings.quantity == "pcen"
        levels = self._pcen_levels_before(signals, frames.start, keep, progress) if is_pcen else []
        max_columns = max(1, _MAX_COLUMN_VALUES // (bands * sum(map(self.planes, signals))))
        for start, stop in spans(0, len(frames), max_columns * pooled):
            run = frames[start:stop]
            run_progress = part_of(progress, start / len(frames), stop / len(frames))
            results = [np.zeros((self.planes(signal), len(run) // pooled, bands), np.float32) for signal in signals]
            log_sums = [np.zeros_like(result) for result in results] if balanced else []
            for index, piece, raw in self._raw(signals, run, pooled, keep, run_progress):
                if is_pcen:
                    raw, levels[index] = self._pcen(raw, levels[index])
                first, width = (piece.start - run.start) // pooled, max(1, len(piece) // pooled)
                target = results[index][:, first : first + width]
                if pooled == 1:
                    target[:] = raw
                    continue
                grouped = raw.reshape(len(raw), width, -1, bands)
                np.maximum(target, grouped.max(axis=2), out=target)
                if balanced:
                    with np.errstate(divide="ignore"):
                        log_sums[index][:, first : first + width] += np.log(grouped, out=grouped).sum(axis=2)
            peaks = [self._as_quantity(result) for result in results]
            for peaks_db, log_sum in zip(peaks, log_sums, strict=False):
                self._balance(peaks_db, log_sum, pooled)
            yield peaks

    def _balance(self, peaks_db: Array, log_sums: Array, pooled: int) -> None:
        """Lower the peaks in place. `log_sums` adds up the natural logarithms of each column's raw powers."""
        # The sums become the mean in decibels, and then half of its distance from the peak.
        log_sums *= np.float32(10 / math.log(10) / pooled)
        log_sums += np.float32(10 * math.log10(self._power_scale))
        log_sums -= peaks_db
        log_sums *= np.float32(0.5)
        peaks_db += np.maximum(log_sums, np.float32(-MAX_BELOW_PEAK_DB), out=log_sums)

    def frames(self, signal: Signal, start: int, stop: int) -> range:
        """The frames centred from `start` to `stop` inclusive. Raises if they hold more than `MAX_VALUES`."""
        frames = range(-(-start // self.hop), stop // self.hop + 1)
        if (count := self.planes(signal) * len(frames) * len(self.frequencies)) > MAX_VALUES:
            raise WorkbenchError(
                f"that spectrogram would hold {count:,} values and the limit is {MAX_VALUES:,}; "
                "use a longer hop, fewer bands or less audio"
            )
        return frames

    def parts(self, signal: Signal, frames: range, progress: Progress) -> Iterator[Array]:
        """Yield the values of these frames in consecutive runs of a few megabytes, computed on all cores."""
        size = self._frames_per_read([signal])
        if not self._constant_q:
            size = min(4 * size, _MAX_PART_VALUES // (self.planes(signal) * len(self.frequencies)))

        def of_part(part: range) -> list[Array]:
            return [self._as_quantity(raw) for _, _, raw in self._raw([signal], part, 1, False, no_progress)]

        runs = chain.from_iterable(in_order(of_part, list(_pieces(frames, 1, size)), progress))
        if self.settings.quantity != "pcen":
            yield from runs
            return
        (level,) = self._pcen_levels_before([signal], frames.start, False, no_progress)
        for power in runs:
            values, level = self._pcen(power, level)
            yield values

    def whole(self, signal: Signal, start: int, stop: int) -> tuple[Array, range]:
        """Return all values of a span, shaped (planes, bands, frames), and the numbers of their frames."""
        frames, done = self.frames(signal, start, stop), 0
        result = np.empty((self.planes(signal), len(frames), len(self.frequencies)), np.float32)
        for values in self.parts(signal, frames, no_progress):
            result[:, done : done + values.shape[1]] = values
            done += values.shape[1]
        return result.transpose(0, 2, 1), frames

    def planes(self, signal: Signal) -> int:
        return signal.channels if self.settings.channel == "each" else 1

    def _frames_per_read(self, signals: Sequence[Signal]) -> int:
        if self._constant_q:
            context, affordable = self._constant_q.context, _MAX_SAMPLES_READ // sum(s.channels for s in signals)
            samples = max(span_length(signals), min(8 * context, max(context, affordable - 2 * context)))
            return max(1, min(samples // self.hop, 8 * _BATCH_VALUES // len(self.frequencies)))
        return max(1, max(span_length(signals), 8 * self._stft.length) // self.hop)

    def _raw(
        self, signals: Sequence[Signal], frames: range, pooled: int, keep: bool, progress: Progress
    ) -> Iterator[tuple[int, range, Array]]:
        """Yield a signal's index, a run of frames, and their power or phase. Each signal's runs come in order."""
        for part in _pieces(frames, pooled, self._frames_per_read(signals)):
            progress((part.start - frames.start) / len(frames))
            if self._constant_q:
                reach = self._constant_q.context
                start, stop = part.start * self.hop - reach, (part.stop - 1) * self.hop + reach + 1
                sounds = read_long(signals, start, stop, keep)
            else:
                start, stop = self._stft.samples_under(part)
                sounds = read_together(signals, start, stop, Scope(keep))
            for index, audio in enumerate(sounds):
                mixed = self._channel_mix(audio)
                batch = len(part) if self._constant_q else _BATCH_VALUES // (2 * self._stft.bins * len(mixed))
                for piece in _pieces(part, pooled, batch):
                    yield index, piece, self._measure(mixed, start, piece)
            del sounds, audio, mixed  # Otherwise they would stay in memory while the next ones are read.

    def _channel_mix(self, audio: Audio) -> Audio:
        channel = self.settings.channel
        if channel == "side":
            return (audio[:1] - audio[1:2]) / 2 if len(audio) > 1 else np.zeros_like(audio)
        if channel == "mid" or (channel == "sum" and self.settings.quantity == "phase"):
            return audio.mean(axis=0, keepdims=True)
        return audio

    def _measure(self, audio: Audio, start: int, frames: range) -> Array:
        is_phase = self.settings.quantity == "phase"
        if self._constant_q:
            if is_phase:
                return self._constant_q.phase(audio, self.hop, len(frames))
            return self._channel_sum(self._constant_q.power(audio, self.hop, len(frames)))
        spectrum = self._stft.forward(audio, start, frames)
        if is_phase:
            nearest = np.rint(self.frequencies * self._stft.length * self._stft.padding / self.rate).astype(int)
            return np.angle(spectrum[..., nearest] if self._mel else spectrum)
        power = np.abs(spectrum)
        power = self._channel_sum(np.square(power, out=power))
        return self._mel.apply(power) if self._mel else power

    def _channel_sum(self, power: Array) -> Array:
        if self.settings.channel != "sum":
            return power
        for channel in power[1:]:
            power[0] += channel
        return power[:1]

    def _as_quantity(self, raw: Array) -> Array:
        """Convert power to the chosen quantity, in place. Each is monotonic, so this may follow the pooling."""
        kind = self.settings.quantity
        if kind in ("phase", "pcen"):
            return raw
        if self._power_scale != 1:
            raw *= self._power_scale
        if kind == "log-power":
            np.maximum(raw, _FULL_SCALE_POWER_FLOOR if self.settings.full_scale else _POWER_FLOOR, out=raw)
            return np.multiply(np.log10(raw, out=raw), 10, out=raw)
        if kind == "power":
            return raw
        np.sqrt(raw, out=raw)
        return raw if kind == "magnitude" else np.log1p(raw * np.float32(self.settings.compression), out=raw)

    def _pcen(self, power: Array, level: Array | None) -> tuple[Array, Array]:
        """Apply per-channel energy normalisation (Wang et al. 2017), with librosa's parameters.

        `level` is the running level before these frames, or None after silence. The level after them is returned too.
        """
        from scipy.signal import lfilter

        settings = self.settings
        magnitude = np.sqrt(power * self._power_scale)
        frames = settings.pcen_time_ms / 1000 / (self.hop / self.rate)
        weight = (np.sqrt(1 + 4 * frames**2) - 1) / (2 * frames**2)
        state = np.zeros_like(magnitude[:, :1]) if level is None else (1 - weight) * level
        levels, _ = lfilter([weight], [1, weight - 1], magnitude, axis=1, zi=state)
        normalised = magnitude * (_PCEN_FLOOR + levels.astype(np.float32)) ** -settings.pcen_gain
        bias, exponent = settings.pcen_bias, settings.pcen_power
        return (normalised + bias) ** exponent - bias**exponent, levels[:, -1:]

    def _pcen_levels_before(
        self, signals: Sequence[Signal], frame: int, keep: bool, progress: Progress
    ) -> list[Array | None]:
        """Find PCEN's level just before a frame. It varies slowly, so a coarse hop will do."""
        hop = self.hop if self._constant_q and self.hop >= 256 else max(self.hop, self.settings.window_length // 4)
        coarse = Analyser(self.settings, self.rate, hop)
        last = -(-frame * self.hop // hop)
        lead = round(_PCEN_WARM_UP_TIME_CONSTANTS * self.settings.pcen_time_ms / 1000 * self.rate / hop) + 1
        levels: list[Array | None] = [None] * len(signals)
        for index, _, power in coarse._raw(signals, range(max(0, last - lead), last), 1, keep, progress):
            levels[index] = coarse._pcen(power, levels[index])[1]
        return levels


def band_range(settings: Spectrogram, rate: int) -> tuple[float, float]:
    """The frequencies that the spectrogram covers. Limits that cross give the octave below the upper one."""
    if settings.scale in ("linear", "log"):
        return 0.0, rate / 2
    high = min(settings.high_hz, rate / 2)
    low = settings.low_hz
    if settings.scale == "constant-q":
        # Bins stay on the notes of equal temperament wherever the range begins.
        steps = settings.bins_per_octave
        low = C1_HZ * 2 ** (round(steps * np.log2(min(max(low, C1_HZ), high / 2) / C1_HZ)) / steps)
    return (low if low < high else high / 2), high


def full_scale_power(settings: Spectrogram) -> float:
    """What the raw transform reads for a full-scale sine on a bin."""
    return 1.0 if settings.scale == "constant-q" else float(settings.stft.analysis_window.sum() / 2) ** 2

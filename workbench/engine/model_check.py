"""Tries a model on a passage whose true stems are known, before it is trusted with a user's song.

The passage is the demo's band with a spoken voice, since the demo has no singer. It leaves out the flute, which good
models take for one. A stem whose name says what it should hold must come closer to that than any scaled copy of the
mixture does. Swapped stems, a wrong layout and a wrong scale all end up further away.

A good model may still miss one part, because the band is played on a sound font and is unlike what it has learnt from.
So a minority of the stems may be weak, as long as they do not hold another part instead. Of a weak stem, and of one
that the passage lacks, we ask only that it is a part of the mixture: taking it out must not add power.
"""

from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from workbench.core.arrays import Array, Audio, Progress, part_of, trimmed
from workbench.core.errors import WorkbenchError
from workbench.io.decoding.decoded_file import read_audio
from workbench.methods.contract import Block, Layout
from workbench.methods.large_models.large_model import LargeModel
from workbench.project.source_paths import demo_folder

MIN_GAIN_DB = 1.0
_MAX_ADDED_DB = 1.0
_START_S, _DURATION_S = 6.0, 5.5
_VOICE_DB = -3.0
"""The voice's level against the band's."""
_VOICE_LOW_CUT_HZ = 200
"""The speaker is deeper than most singers, and a model could rightly give his lowest tones to the bass."""
_TRUTHS = {"vocals": "vocals", "vocal": "vocals", "voice": "vocals", "drums": "drums", "bass": "bass", "other": "other"}


def true_stems(rate: int, channels: int) -> dict[str, Audio]:
    """The vocals, drums, bass and other of the passage, in mono or stereo."""
    import soxr

    def passage(path: Path, start_s: float = _START_S) -> Audio:
        audio, own_rate, _ = read_audio(path)
        first = round(start_s * own_rate)
        resampled = soxr.resample(audio[:, first : first + round((_DURATION_S + 0.1) * own_rate)].T, own_rate, rate).T
        cut = resampled[:, : round(_DURATION_S * rate)]
        return cut if len(cut) == channels else np.repeat(cut.mean(axis=0, keepdims=True), channels, axis=0)

    band = {name: passage(demo_folder() / f"{name}.flac") for name in ("drums", "bass", "piano", "glockenspiel")}
    voice = passage(Path(str(files("workbench.resources") / "models" / "check-voice.flac")), 0.0)
    voice = _without_low_end(voice, rate)
    voice *= 10 ** (_VOICE_DB / 20) * np.sum(list(band.values()), axis=0).std() / voice.std()
    return {
        "vocals": voice,
        "drums": band["drums"],
        "bass": band["bass"],
        "other": band["piano"] + band["glockenspiel"],
    }


def _without_low_end(audio: Audio, rate: int) -> Audio:
    """Apply the gains of a second-order Butterworth high-pass."""
    length = audio.shape[1]
    squared = (np.fft.rfftfreq(length, 1 / rate) / _VOICE_LOW_CUT_HZ) ** 2
    return np.fft.irfft(np.fft.rfft(audio) * squared / np.hypot(1, squared), length).astype(np.float32)


def check_model(separator: LargeModel, model: Any, progress: Progress) -> str:
    """Say what the model has shown, or raise WorkbenchError with what is wrong."""
    nominal = Layout(44_100, 2, 1)
    rate, channels = separator.working_rate(nominal), separator.working_channels(nominal)
    truths = true_stems(rate, channels)
    mixture = np.sum(list(truths.values()), axis=0)
    estimates = _estimates(separator, model, mixture, rate, progress)
    *names, last = separator.stem_names()
    stems = dict(zip(names, estimates, strict=True))
    # As the remainder, `other` holds whatever the model does not look for, and is right if the rest is.
    if _TRUTHS.get(last.casefold(), "other") != "other":
        stems[last] = mixture - estimates.sum(axis=0)
    return judge(stems, truths)


def judge(stems: dict[str, Audio], truths: dict[str, Audio]) -> str:
    """Give the verdict on a model's stems of the passage, or raise WorkbenchError."""
    mixture = np.sum(list(truths.values()), axis=0)
    known = {name: truths[_TRUTHS[name.casefold()]] for name in stems if name.casefold() in _TRUTHS}
    gains_db = {name: _gain_db(stems[name], truth, mixture) for name, truth in known.items()}
    weak = [name for name in known if not gains_db[name] >= MIN_GAIN_DB]
    unknown = [name for name in stems if name not in known]

    for name in weak:
        for part, truth in (truths | {"accompaniment": mixture - truths["vocals"]}).items():
            if _gain_db(stems[name], truth, mixture) >= MIN_GAIN_DB:
                raise WorkbenchError(f"its stem “{name}” holds the {part}, so the stems seem to be in the wrong order")
    if weak and 2 * len(weak) >= len(known):
        gain = f"{gains_db[weak[0]]:.1f} dB"
        raise WorkbenchError(f"its stem “{weak[0]}” gains {gain} over the mixture, and must gain {MIN_GAIN_DB:g} dB")
    for name in weak + unknown:
        if not _ratio_db(mixture - stems[name], mixture) <= _MAX_ADDED_DB:
            raise WorkbenchError(f"its stem “{name}” is no part of the mixture")

    findings = {
        "Checked on the demo": [f"{name} {gain:+.0f} dB" for name, gain in gains_db.items()],
        "Not found there, so judge by ear": weak,
        "Not checked, since the demo lacks them": unknown,
    }
    return " ".join(f"{finding}: {', '.join(listed)}." for finding, listed in findings.items() if listed)


def _estimates(separator: LargeModel, model: Any, mixture: Audio, rate: int, progress: Progress) -> Array:
    """Run the model as the engine would. The passage is looped to fill its segments."""
    length = mixture.shape[1]
    layout = Layout(rate, len(mixture), length)
    segment, context = separator.segment(layout), separator.context(layout)
    pieces = []
    for start in range(0, length, segment):
        audio = mixture.take(range(start - context, start + segment + context), axis=1, mode="wrap")
        block = Block(layout, start, start + segment, context, (audio,), model=model)
        share = part_of(progress, start / length, min((start + segment) / length, 1))
        pieces.append(trimmed(separator.estimate(block, share), context))
    return np.concatenate(pieces, axis=-1)[..., :length]


def _ratio_db(one: Array, other: Array) -> float:
    powers = [np.square(audio, dtype=np.float64).sum() + 1e-12 for audio in (one, other)]
    return float(10 * np.log10(powers[0] / powers[1]))


def _gain_db(stem: Audio, truth: Audio, mixture: Audio) -> float:
    """By how much the stem's error is smaller than that of the best scaled copy of the mixture."""
    scaled = mixture * (np.vdot(mixture, truth) / np.vdot(mixture, mixture))
    return _ratio_db(scaled - truth, stem - truth)

"""What a spectrogram measures, and how it is drawn. Neither ever changes a stem."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from workbench.core.parameters import Choice, Number, Parameters, Switch
from workbench.dsp.stft import Stft
from workbench.dsp.windows import WINDOWS
from workbench.methods.fields import HOP_ENDS, frame_size

SCALES = {"log": "Logarithmic", "linear": "Linear", "mel": "Mel", "constant-q": "Constant-Q"}
QUANTITIES = {
    "log-power": "Log power (dB)",
    "log": "Log magnitude",
    "magnitude": "Magnitude",
    "power": "Power",
    "phase": "Phase",
    "pcen": "PCEN",
}
CHANNELS = {"sum": "All together", "each": "Each channel", "mid": "Mid", "side": "Side"}
COLOUR_MAPS = {name: name.capitalize() for name in ("magma", "inferno", "viridis", "cividis", "turbo", "twilight")} | {
    "gray": "White on black",
    "gray_r": "Black on white",
}

_STFT = {"scale": ("log", "linear", "mel")}
_MEL = {"scale": ("mel",)}
_BANDED = {"scale": ("mel", "constant-q")}
_PCEN = {"quantity": ("pcen",)}


@dataclass(frozen=True)
class Spectrogram(Parameters):
    """The defaults are those of `workbench.spectrogram`, and give librosa's numbers."""

    scale: Annotated[
        str, Choice("Frequency", "Linear and logarithmic show the same bins; the others form bands.", SCALES)
    ] = "log"
    mel_bands: Annotated[
        int,
        Number(
            "Mel bands",
            "More bands show finer pitch.",
            8,
            512,
            log=True,
            integer=True,
            when=_MEL,
            ends=("coarse", "fine pitch"),
        ),
    ] = 128
    mel_formula: Annotated[
        str, Choice("Mel formula", "Slaney's is linear below 1 kHz.", {"slaney": "Slaney", "htk": "HTK"}, when=_MEL)
    ] = "slaney"
    bins_per_octave: Annotated[
        int,
        Number(
            "Bins per octave",
            "12 is a bin per semitone. More show finer pitch and blur time.",
            6,
            96,
            log=True,
            integer=True,
            when={"scale": ("constant-q",)},
            ends=("sharp time", "fine pitch"),
        ),
    ] = 24
    low_hz: Annotated[
        float,
        Number(
            "Lowest frequency",
            "Where the bands begin. Constant-Q begins at C1 or above.",
            0,
            8000,
            unit="Hz",
            log=True,
            when=_BANDED,
            ends=("all the bass", "no bass"),
        ),
    ] = 0.0
    high_hz: Annotated[
        float,
        Number(
            "Highest frequency",
            "Where the bands end, at most at half the rate.",
            100,
            384_000,
            unit="Hz",
            log=True,
            when=_BANDED,
            ends=("no treble", "all the treble"),
        ),
    ] = 384_000.0
    window: Annotated[
        str,
        Choice("Window shape", "Smoother tapers leak less between frequencies but widen peaks.", WINDOWS, when=_STFT),
    ] = "hann"
    window_length: Annotated[
        int, frame_size("Window length", "In samples. Longer resolves pitch, shorter resolves time.", when=_STFT)
    ] = 2048
    hop: Annotated[
        int,
        frame_size(
            "Hop",
            "Samples between frames. It follows the length unless you set it.",
            1,
            HOP_ENDS,
            follows="window_length",
        ),
    ] = 512
    padding: Annotated[
        int,
        Number(
            "Zero padding",
            "Lengthens the transform, which smooths along frequency.",
            1,
            8,
            unit="×",
            integer=True,
            when=_STFT,
            more=True,
            ends=("true bins", "smoother"),
        ),
    ] = 1
    quantity: Annotated[str, Choice("Colours show", "What the colours stand for.", QUANTITIES)] = "log-power"
    compression: Annotated[
        float,
        Number(
            "Compression",
            "γ in ln(1 + γ × magnitude). Higher lifts quiet detail.",
            1,
            1e6,
            log=True,
            when={"quantity": ("log",)},
            ends=("peaks only", "quiet detail"),
        ),
    ] = 1000.0
    pcen_gain: Annotated[
        float,
        Number(
            "PCEN gain", "How strongly steady sound is levelled (α).", 0, 1, when=_PCEN, ends=("as it is", "levelled")
        ),
    ] = 0.98
    pcen_bias: Annotated[
        float,
        Number(
            "PCEN offset",
            "The bias δ. Higher keeps the background darker.",
            0.01,
            100,
            log=True,
            when=_PCEN,
            ends=("bright background", "dark background"),
        ),
    ] = 2.0
    pcen_power: Annotated[
        float,
        Number(
            "PCEN power", "Lower compresses peaks more (r).", 0.05, 1, when=_PCEN, ends=("flatter", "more contrast")
        ),
    ] = 0.5
    pcen_time_ms: Annotated[
        float,
        Number(
            "PCEN time",
            "How long a sound lasts before it fades from view.",
            10,
            2000,
            unit="ms",
            log=True,
            when=_PCEN,
            ends=("attacks only", "held notes too"),
        ),
    ] = 400.0
    channel: Annotated[
        str, Choice("Channel", "All together adds their powers, so sound that is out of phase still shows.", CHANNELS)
    ] = "each"
    full_scale: Annotated[
        bool,
        Switch(
            "Relative to full scale",
            "A full-scale sine reads 0 dB at any length. Off gives the raw transform.",
            more=True,
        ),
    ] = False

    def implied_by(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        """A setting that only one scale or quantity uses, such as `mel_bands`, switches to it."""
        needs = (pair for name in changes for pair in self.declared()[name].when.items())
        return super().implied_by(changes) | {other: values[0] for other, values in needs if len(values) == 1}

    @property
    def stft(self) -> Stft:
        return Stft(self.window, self.window_length, self.hop, self.padding)

    @property
    def unit(self) -> str:
        return {"log-power": "dBFS" if self.full_scale else "dB", "phase": "rad"}.get(self.quantity, "")


@dataclass(frozen=True)
class View(Spectrogram):
    """A spectrogram as the window and `stem-workbench picture` draw it."""

    colour_map: Annotated[str, Choice("Colours", "The colour map of the mixture.", COLOUR_MAPS)] = "magma"
    ticks: Annotated[
        str, Choice("Axis labels", "Round frequencies or note names.", {"hz": "Hertz", "notes": "Notes"})
    ] = "hz"
    zoomed_out: Annotated[
        str,
        Choice(
            "Zoomed out",
            "What a pixel shows of the many frames under it. Peaks give true levels, but hide short pauses.",
            {"balanced": "Hits and pauses", "peaks": "Peaks only"},
            when={"quantity": ("log-power",)},
        ),
    ] = "balanced"
    auto_range: Annotated[bool, Switch("Automatic range", "Fit the colour range to the file's peak.")] = True
    floor: Annotated[float, Number("Floor", "The value at the dark end of the colours.", -1e12, 1e12)] = -90.0
    ceiling: Annotated[float, Number("Ceiling", "The value at the bright end of the colours.", -1e12, 1e12)] = -10.0

    def implied_by(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        implied = super().implied_by(changes)
        if changes.keys() & {"floor", "ceiling"}:
            implied["auto_range"] = False
        elif changes.keys() & {"quantity", "full_scale"}:
            implied["auto_range"] = True
        return implied

    @property
    def measured(self) -> Spectrogram:
        """The settings that decide the numbers. Colours, and the choice of a linear or log axis, do not."""
        values = {name: getattr(self, name) for name in Spectrogram.declared()}
        values["scale"] = "log" if self.scale == "linear" else self.scale
        return Spectrogram(**values)


DEFAULT_VIEW = View(window_length=4096, channel="sum", full_scale=True)

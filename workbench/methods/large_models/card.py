"""A model card: the small JSON file that says how to run an ONNX model. docs/models.md explains each entry."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from workbench.core.errors import WorkbenchError
from workbench.core.messages import in_words, shown
from workbench.core.parameters import Choice, Number, Parameter, Parameters, Switch
from workbench.dsp.stft import Stft
from workbench.dsp.windows import LONGEST_WINDOW, SHORTEST_WINDOW, WINDOWS
from workbench.methods.contract import Weights

CATCH_ALL_NAMES = ("other", "accompaniment", "instrumental", "rest")
"""A stem of such a name may hold anything, so it is the one that takes what the model leaves over."""

_MAX_STEMS = 16
_MAX_SEGMENT_S = 120
_MAX_JSON_BYTES = 2**20
_COMPLEMENTS = {"vocals": "accompaniment", "accompaniment": "vocals", "instrumental": "vocals"}
_LAYOUTS = {
    "waveform": "Samples in, and samples out",
    "spectrogram": "Real and imaginary planes in, and the same out",
    "mdx-net": "The same, with the settings of Ultimate Vocal Remover",
    "magnitude": "Magnitudes in, and magnitudes out",
    "mask": "Magnitudes in, and masks out",
}
_SPECTRAL = {"layout": tuple(name for name in _LAYOUTS if name != "waveform")}


@dataclass(frozen=True)
class _Text(Parameter):
    pattern: str = r"[^\x00-\x1f]*"
    described: str = "one line of text"

    def parse(self, value: Any) -> str:
        if value != "" and not re.fullmatch(self.pattern, value):
            raise ValueError
        return str(value)

    def domain(self) -> str:
        return self.described


@dataclass(frozen=True)
class _Names(Parameter):
    def parse(self, value: Any) -> tuple[str, ...]:
        if not isinstance(value, list | tuple) or not all(re.fullmatch(r"[^/\x00-\x1f]{1,60}", name) for name in value):
            raise ValueError
        if len({name.casefold() for name in value}) != len(value) or len(value) > _MAX_STEMS:
            raise ValueError
        return tuple(value)

    def domain(self) -> str:
        return f'a list of up to {_MAX_STEMS} different names without "/", such as ["vocals", "accompaniment"]'


@dataclass(frozen=True)
class ModelCard(Parameters):
    file: Annotated[str, _Text("File", "The ONNX file, from the card's folder.")] = ""
    stems: Annotated[tuple[str, ...], _Names("Stems", "In the model's order. It may leave out the last one.")] = ()
    layout: Annotated[str, Choice("Layout", "What goes in and comes out.", _LAYOUTS)] = "waveform"
    rate: Annotated[int, Number("Rate", "The model's sample rate.", 1000, 192_000, unit="Hz", integer=True)] = 44_100
    channels: Annotated[int, Number("Channels", "How many it takes at once.", 1, 2, integer=True)] = 2
    segment: Annotated[
        int, Number("Segment", "Samples per run.", 0, 2**25, integer=True, when={"layout": ("waveform",)})
    ] = 0

    frames: Annotated[int, Number("Frames", "Frames per run.", 0, 2**16, integer=True, when=_SPECTRAL)] = 0
    fft_size: Annotated[
        int, Number("FFT size", "Also the window's length.", 0, LONGEST_WINDOW, integer=True, when=_SPECTRAL)
    ] = 0
    hop: Annotated[int, Number("Hop", "In samples.", 1, LONGEST_WINDOW, integer=True, when=_SPECTRAL)] = 1024
    window: Annotated[str, Choice("Window", "It is periodic.", WINDOWS, when=_SPECTRAL)] = "hann"
    bins: Annotated[
        int, Number("Bins", "How many of the lowest it takes, or 0 for all.", 0, 2**15, integer=True, when=_SPECTRAL)
    ] = 0
    muted_bins: Annotated[
        int, Number("Muted bins", "How many of the lowest go in as zero.", 0, 16, integer=True, when=_SPECTRAL)
    ] = 0
    normalized: Annotated[bool, Switch("Normalized", "Divide the spectrogram by √fft_size.", when=_SPECTRAL)] = False

    standardize: Annotated[bool, Switch("Standardize", "Scale each segment to a deviation of one, and back.")] = False
    gain: Annotated[float, Number("Gain", "Multiplies the model's output.", 0.01, 100)] = 1.0
    check: Annotated[bool, Switch("Check", "Refuse the model unless it separates the demo.")] = True
    terms: Annotated[str, _Text("Terms", "Who made it, and how it may be used.")] = ""

    sha256: Annotated[str, _Text("SHA-256", "The file's digest.", "[0-9a-f]{64}", "64 of the digits 0-9 and a-f")] = ""
    repository: Annotated[
        str, _Text("Repository", "Where it is on Hugging Face.", r"\w[\w.-]*/\w[\w.-]*", "such as owner/name")
    ] = ""
    revision: Annotated[str, _Text("Revision", "The commit there.", "[0-9a-f]{40}", "a commit's 40 digits")] = ""
    megabytes: Annotated[int, Number("Megabytes", "The size of the download.", 0, 10**5, integer=True)] = 0

    @classmethod
    def dependent_defaults(cls, stated: Mapping[str, Any]) -> dict[str, Any]:
        return {"frames": 256, "muted_bins": 3} if stated.get("layout") == "mdx-net" else {}

    @property
    def samples(self) -> int:
        """How many the model sees in one run. The first and the last frame are centred on their ends."""
        return self.segment if self.layout == "waveform" else (self.frames - 1) * self.hop

    @property
    def stft(self) -> Stft:
        return Stft(self.window, self.fft_size, self.hop)

    @property
    def all_stems(self) -> tuple[str, ...]:
        """A card that names one stem gets a second one for everything else."""
        if len(self.stems) > 1:
            return self.stems
        name = self.stems[0].casefold()
        return (*self.stems, _COMPLEMENTS.get(name, "other" if name == "rest" else "rest"))

    @property
    def download(self) -> Weights | None:
        if not self.repository:
            return None
        return Weights(self.repository, self.revision, self.file, self.sha256, self.megabytes, terms=self.terms)


def make_card(entries: Any) -> ModelCard:
    """Raise WorkbenchError, with the entry at fault, unless these entries describe a model fully."""
    if not isinstance(entries, dict):
        raise WorkbenchError('it must be a JSON object, such as {"file": "model.onnx", …}')
    if unknown := [name for name in entries if name not in ModelCard.declared()]:
        raise WorkbenchError(f"a card has no entry {unknown[0]!r:.60}; there are: {', '.join(ModelCard.declared())}")
    card = ModelCard().given(entries)
    required = ["file", "stems", "layout", *(["segment"] if card.layout == "waveform" else ["fft_size", "frames"])]
    if card.repository:
        required += ["revision", "sha256", "megabytes"]
    for name in required:
        if not getattr(card, name) or (name == "layout" and name not in entries):
            raise WorkbenchError(f'it lacks the entry "{name}"')
    if card.repository and not re.fullmatch(r"(\w[\w.-]*/)*\w[\w.-]*\.onnx", card.file):
        raise WorkbenchError("a file that is downloaded must end in .onnx, and lie in the card's folder or below it")
    if not card.rate <= card.samples <= _MAX_SEGMENT_S * card.rate:
        raise WorkbenchError(f"a run must last from 1 to {_MAX_SEGMENT_S} s, and not {card.samples} samples")
    if card.layout != "waveform":
        _check_transform(card)
    return card


def _check_transform(card: ModelCard) -> None:
    if card.fft_size % 2 or not SHORTEST_WINDOW <= card.fft_size <= card.samples // 4:
        raise WorkbenchError(f"fft_size must be even, and from {SHORTEST_WINDOW} to a quarter of a run's samples")
    if card.bins > card.stft.bins:
        raise WorkbenchError(f"an fft_size of {card.fft_size} gives {card.stft.bins} bins, and not {card.bins}")
    card.stft.require_inverse()


def read_card(path: Path) -> ModelCard:
    try:
        return make_card(read_small_json(path))
    except WorkbenchError as error:
        raise WorkbenchError(f"the model card {shown(path)} cannot be used: {error}") from None


def read_small_json(path: Path) -> Any:
    try:
        if path.stat().st_size > _MAX_JSON_BYTES or not path.is_file():
            raise WorkbenchError("it is no small JSON file")
        return json.loads(path.read_bytes())
    except OSError as error:
        raise WorkbenchError(in_words(error)) from None
    except json.JSONDecodeError as error:
        raise WorkbenchError(f"it is no valid JSON ({error.msg}, in line {error.lineno})") from None
    except (ValueError, RecursionError):
        raise WorkbenchError("it is no JSON file") from None

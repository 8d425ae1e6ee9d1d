"""The methods that run an ONNX model from a card: SCNet, and the user's own."""

import os
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Self

from workbench.core.arrays import Array, Audio, Progress
from workbench.core.errors import WorkbenchError
from workbench.core.parameters import Drawn
from workbench.methods.contract import Layout
from workbench.methods.large_models.card import CATCH_ALL_NAMES, ModelCard, read_card
from workbench.methods.large_models.finding import OwnModel, find_model
from workbench.methods.large_models.large_model import LargeModel
from workbench.methods.large_models.layouts import separate_segment

_SCNET_CARD = read_card(Path(str(files("workbench.resources") / "models" / "scnet.json")))
_NO_MODEL = OwnModel()


@dataclass(frozen=True)
class CardModel(LargeModel):
    """The engine opens its file, as an `OnnxNetwork`, because only another thread can cancel a run."""

    @abstractmethod
    def card(self) -> ModelCard: ...

    def working_rate(self, layout: Layout) -> int:
        return self.card().rate

    def working_channels(self, layout: Layout) -> int:
        return self.card().channels

    def context(self, layout: Layout) -> int:
        """An eighth of a run at each end, where the model hears the least of what surrounds a sound."""
        card = self.card()
        if card.layout == "waveform":
            return card.samples // 8
        # With whole hops, all runs share one grid of frames, and so agree better where they meet.
        return card.hop * max(card.frames // 8, card.fft_size // card.hop)

    def segment(self, layout: Layout) -> int:
        return self.card().samples - 2 * self.context(layout)

    def infer(self, model: Any, audio: Audio, progress: Progress) -> Array:
        stems = separate_segment(self.card(), partial(model.run, progress=progress), audio)
        return stems[[self.card().all_stems.index(name) for name in self.stem_names()[:-1]]]


@dataclass(frozen=True)
class Scnet(CardModel):
    """W. Tong and others, "SCNet: sparse compression network for music source separation", ICASSP 2024."""

    name = "scnet"
    title = "SCNet"
    summary = "Splits a song into vocals, drums, bass and other with a large, slow network: a download of 13 MB."
    weights = _SCNET_CARD.download

    def card(self) -> ModelCard:
        return _SCNET_CARD


@dataclass(frozen=True)
class _ModelPath(Drawn):
    """The window has a button for it, so the generated form leaves it out."""

    def parse(self, value: Any) -> OwnModel:
        if isinstance(value, OwnModel):
            return value
        if not isinstance(value, str | os.PathLike) or "\0" in str(value):
            raise TypeError
        return find_model(value)

    def stored(self, value: OwnModel) -> str:
        return value.path

    def domain(self) -> str:
        return "the path of a model card (.json) or of an ONNX file"


@dataclass(frozen=True)
class Onnx(CardModel):
    name = "onnx"
    title = "Your own model"
    summary = "Runs your own ONNX model from a model card, or an MDX-Net file from Ultimate Vocal Remover."

    model: Annotated[OwnModel, _ModelPath("Model", "Which model to run. Its card names the stems.")] = _NO_MODEL

    def given(self, settings: Mapping[str, Any]) -> Self:
        """Only typed settings come this way, so it is here that the user permits a model to be loaded."""
        typed = super().given(settings)
        if settings.get("model"):
            typed.card()  # This raises if the card is unusable.
        for name in settings:
            if typed.model.card and getattr(typed, name) and not self.declared()[name].applies_to(typed):
                raise WorkbenchError(
                    f"{name} has no effect, since the model's stems are {', '.join(typed.stem_names())}"
                )
        if not settings.get("model"):
            return typed
        return replace(typed, model=replace(typed.model, named_by_user=True))

    def card(self) -> ModelCard:
        if not self.model.card:
            raise WorkbenchError(self.model.problem)
        return self.model.card

    def stem_names(self) -> tuple[str, ...]:
        """They keep the card's order, except that the one which may hold anything comes last."""
        if not self.model.card:
            return ("unknown",)
        names = self.model.card.all_stems
        last = next((name for name in reversed(names) if name.casefold() in CATCH_ALL_NAMES), names[-1])
        return (*(name for name in names if name != last), last)

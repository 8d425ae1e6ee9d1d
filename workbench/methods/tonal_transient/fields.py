"""The controls of `tonal-transient`. Sizes are given for 44.1 and 48 kHz, and double with each doubling of the rate."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from workbench.core.parameters import Choice, MethodStage, Number, Parameters, Switch
from workbench.methods.fields import WINDOW_ENDS
from workbench.methods.tonal_transient.transforms import WAVELETS

_When = Mapping[str, tuple[Any, ...]]
_MARKOV: _When = {"algorithm": ("markov",)}
_HYBRID: _When = {"algorithm": ("markov", "threshold")}
_FUZZY: _When = {"algorithm": ("fuzzy",)}


def _threshold(label: str, help: str) -> Number:
    return Number(label, help, 0.01, 0.99, stage="render", when={"budget": (False,)}, ends=("fuller", "cleaner"))


def _size(label: str, help: str, least: int, most: int, stage: MethodStage, when: _When) -> Number:
    shared: dict[str, Any] = {"unit": "samples", "log": True, "integer": True, "snap_to_powers_of_two": True}
    return Number(label, help, least, most, stage=stage, more=True, when=when, ends=WINDOW_ENDS, **shared)


@dataclass(frozen=True)
class TonalTransientFields(Parameters):
    algorithm: Annotated[
        str,
        Choice(
            "Algorithm",
            "Fuzzy masks sound smoothest. Markov models keep ridges and trees of coefficients. "
            "Plain thresholds keep whatever is large, so hits leak into the tonal stem.",
            {"fuzzy": "Fuzzy masks", "markov": "Markov models", "threshold": "Plain thresholds"},
            stage="analyse",
        ),
    ] = "fuzzy"
    tonal_threshold: Annotated[
        float, _threshold("Tonal threshold", "Higher keeps only the clearest partials; lower adds breath and hiss.")
    ] = 0.5
    transient_threshold: Annotated[
        float, _threshold("Hit threshold", "Higher keeps only the sharpest attacks; lower adds their decay.")
    ] = 0.5
    budget: Annotated[
        bool,
        Switch(
            "Limit the bit rate",
            "Code both layers at a bit rate, in place of the thresholds, and hear the result.",
            stage="analyse",
        ),
    ] = False
    kbps: Annotated[
        float,
        Number(
            "Bit rate",
            "For all channels together. Lower sounds duller and starts to warble.",
            4,
            512,
            unit="kbit/s",
            stage="render",
            log=True,
            when={"budget": (True,), **_HYBRID},
            ends=("smaller", "clearer"),
        ),
    ] = 64.0
    persistence_ms: Annotated[
        float,
        Number(
            "Shortest note",
            "How long a partial must last to be tonal. Longer moves short notes and vibrato out of the tonal stem.",
            5,
            500,
            unit="ms",
            log=True,
            stage="analyse",
            when=_MARKOV,
            ends=("short notes too", "only long notes"),
        ),
    ] = 50.0
    longest_hit_ms: Annotated[
        float,
        Number(
            "Longest hit",
            "What lasts longer is background. Shorter gives drier clicks; longer keeps the body of a drum.",
            20,
            400,
            unit="ms",
            log=True,
            stage="analyse",
            more=True,
            when=_MARKOV,
            ends=("dry clicks", "whole drums"),
        ),
    ] = 100.0
    hits_first: Annotated[
        bool,
        Switch(
            "Remove hits first",
            "Take a first guess at the hits out before looking for ridges. Without it, hits ring in the tonal stem.",
            stage="analyse",
            more=True,
            when=_MARKOV,
        ),
    ] = True
    mdct_length: Annotated[
        int, _size("MDCT length", "Longer tells close notes apart but smears attacks.", 256, 8192, "analyse", _HYBRID)
    ] = 2048
    wavelet: Annotated[
        str,
        Choice(
            "Wavelet",
            "Short wavelets such as Haar give crisp, gritty hits; long ones sound smoother.",
            WAVELETS,
            stage="analyse",
            more=True,
            when=_HYBRID,
        ),
    ] = "sym4"
    depth: Annotated[
        int,
        Number(
            "Wavelet depth",
            "Deeper trees tell low thumps from bass notes, but start and end less sharply.",
            6,
            11,
            unit="levels",
            integer=True,
            stage="analyse",
            more=True,
            when=_HYBRID,
            ends=("sharper", "lower thumps"),
        ),
    ] = 8
    tonal_window: Annotated[
        int, _size("Tonal window", "Longer suits held chords; shorter, quick notes.", 1024, 16_384, "render", _FUZZY)
    ] = 8192
    transient_window: Annotated[
        int, _size("Hit window", "Shorter keeps only the sharpest attacks.", 128, 2048, "render", _FUZZY)
    ] = 512
    rounds: Annotated[
        int,
        Number(
            "Rounds",
            "A second round takes more of each hit out of the tonal stem.",
            1,
            3,
            integer=True,
            stage="render",
            more=True,
            when=_FUZZY,
            ends=("quicker", "cleaner"),
        ),
    ] = 2
    noise: Annotated[
        bool,
        Switch(
            "Noise model",
            "Also offer noise with the residual's LPC envelope, and add it to the coded result.",
            stage="render",
        ),
    ] = False
    lpc_order: Annotated[
        int,
        Number(
            "LPC order",
            "Higher makes the noise follow the residual's colour.",
            2,
            64,
            integer=True,
            stage="render",
            more=True,
            when={"noise": (True,)},
            ends=("plain noise", "closer colour"),
        ),
    ] = 20

    def premises(self) -> tuple[str, ...]:
        """With a bit budget the algorithm is one too, since choosing fuzzy masks would end the budget."""
        return ("budget", "kbps", "noise", "algorithm") if self.budget else ("budget", "kbps", "noise")

    def implied_by(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        """A setting switches on what it needs, since it would otherwise be ignored in silence."""
        implied: dict[str, Any] = {"noise": True} if "lpc_order" in changes else {}
        if changes.get("algorithm") == "fuzzy":
            return implied | {"budget": "kbps" in changes}  # With a bit rate, `check` then refuses.
        if "kbps" in changes:
            implied["budget"] = True
        declared = self.declared()
        needs_model = any("markov" in declared[name].when.get("algorithm", ()) for name in changes)
        if self.algorithm == "fuzzy" and (needs_model or changes.get("budget")):
            implied["algorithm"] = "markov"
        return implied

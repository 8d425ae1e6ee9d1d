"""A split by frequency: complementary by default, or MATLAB's `lowpass` and `highpass` side by side."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from workbench.core.arrays import Audio, trimmed
from workbench.core.parameters import Choice, Number, Switch
from workbench.core.plots import Axis, Curve, Plot
from workbench.dsp.filters import Filter, complement, kaiser_lowpass, matlab_filter
from workbench.methods.contract import Block, Layout, Report, Separator

_CROSSOVER_ATTENUATION_DB = 80.0
_COMPLEMENTARY = {"independent": (False,)}
_INDEPENDENT = {"independent": (True,)}


def _edge(label: str, help: str) -> Number:
    return Number(
        label,
        help,
        10,
        96_000,
        unit="Hz",
        log=True,
        on_spectrogram=True,
        more=True,
        when=_INDEPENDENT,
        ends=("lower", "higher"),
    )


def _steepness(label: str) -> Number:
    return Number(
        label,
        "Closer to 1 cuts more sharply and rings longer.",
        0.5,
        0.999,
        more=True,
        when=_INDEPENDENT,
        ends=("rings less", "sharper"),
    )


def _attenuation(label: str) -> Number:
    return Number(
        label,
        "How far the stopband is turned down.",
        10,
        200,
        unit="dB",
        more=True,
        when=_INDEPENDENT,
        ends=("rings less", "leaks less"),
    )


def _design(label: str) -> Choice:
    help = "FIR is a Kaiser design. IIR is elliptic and runs both ways, which doubles its decibels."
    return Choice(label, help, {"fir": "FIR", "iir": "IIR"}, more=True, when=_INDEPENDENT)


@dataclass(frozen=True)
class FilterSplit(Separator):
    name = "filter-split"
    title = "Lowpass / highpass"
    summary = "Splits low from high at a cutoff, with no delay or phase shift."

    cutoff_hz: Annotated[
        float,
        Number(
            "Cutoff",
            "Where the low stem ends and the high one begins. Both are 6 dB down here.",
            10,
            96_000,
            unit="Hz",
            log=True,
            on_spectrogram=True,
            when=_COMPLEMENTARY,
            ends=("more is high", "more is low"),
        ),
    ] = 200.0
    transition_hz: Annotated[
        float,
        Number(
            "Overlap",
            "The width of the transition band, which both stems share. Narrower splits more cleanly but rings longer.",
            2,
            5000,
            unit="Hz",
            log=True,
            when=_COMPLEMENTARY,
            ends=("sharper", "rings less"),
        ),
    ] = 100.0
    independent: Annotated[
        bool,
        Switch(
            "Independent filters",
            "Set lowpass and highpass apart, as in MATLAB. A residual holds their gap or cancels their overlap.",
            more=True,
        ),
    ] = False
    lowpass_hz: Annotated[float, _edge("Lowpass edge", "The low stem is untouched up to here.")] = 200.0
    lowpass_steepness: Annotated[float, _steepness("Lowpass steepness")] = 0.85
    lowpass_attenuation_db: Annotated[float, _attenuation("Lowpass stopband")] = 60.0
    lowpass_design: Annotated[str, _design("Lowpass type")] = "fir"
    highpass_hz: Annotated[float, _edge("Highpass edge", "The high stem is untouched from here up.")] = 200.0
    highpass_steepness: Annotated[float, _steepness("Highpass steepness")] = 0.85
    highpass_attenuation_db: Annotated[float, _attenuation("Highpass stopband")] = 60.0
    highpass_design: Annotated[str, _design("Highpass type")] = "fir"

    def implied_by(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        """Setting one of the independent filters switches to them; it would otherwise be ignored in silence."""
        return {"independent": True} if any(name.startswith(("lowpass", "highpass")) for name in changes) else {}

    def stems(self, layout: Layout) -> tuple[str, ...]:
        return ("low", "high", "residual") if self.independent else ("low", "high")

    def check(self, layout: Layout) -> None:
        self.filters(layout.rate)

    def context(self, layout: Layout) -> int:
        return max(design.context for design in self.filters(layout.rate))

    def render(self, block: Block) -> list[Audio]:
        audio, stems = block.inputs[0], []
        remainder = block.core(audio)
        for design in self.filters(block.layout.rate):
            stems.append(design.apply(trimmed(audio, block.context - design.context)))
            remainder = remainder - stems[-1]
        return [*stems, remainder]

    def report(self, layout: Layout, fitted: None) -> Report:
        designs = self.filters(layout.rate)
        low, high = designs if self.independent else (designs[0], complement(designs[0]))
        hertz = np.geomspace(10, layout.rate / 2, 600)
        curves = tuple(
            Curve(hertz, design.response_db(hertz, layout.rate), stem=stem)
            for stem, design in (("low", low), ("high", high))
        )
        frequency = Axis("", "Hz", log=True, limits=(10, layout.rate / 2))
        return Report(plots=(Plot("Response", frequency, Axis("", "dB", limits=(-100, 6)), curves),))

    def filters(self, rate: int) -> list[Filter]:
        """Design the lowpass, and the highpass unless it is the lowpass's complement."""
        if not self.independent:
            return [kaiser_lowpass(rate, self.cutoff_hz, self.transition_hz, _CROSSOVER_ATTENUATION_DB)]
        low = (self.lowpass_hz, self.lowpass_steepness, self.lowpass_attenuation_db, self.lowpass_design == "iir")
        high = (self.highpass_hz, self.highpass_steepness, self.highpass_attenuation_db, self.highpass_design == "iir")
        return [matlab_filter("lowpass", rate, *low), matlab_filter("highpass", rate, *high)]

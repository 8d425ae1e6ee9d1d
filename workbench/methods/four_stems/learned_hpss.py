"""Drums against everything else, by the network of `four-stems`.

With z the log odds of the drums against all other stems together, their mask is sigmoid(sharpness × (z + balance)).
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from workbench.core.arrays import Array
from workbench.core.parameters import Number
from workbench.methods.contract import Layout
from workbench.methods.four_stems.network import LOG_ODDS_PER_DB, NetworkSeparator
from workbench.methods.masking import probability
from workbench.methods.stem_sliders import STEMS

_DRUMS = STEMS.index("drums")


@dataclass(frozen=True)
class LearnedHpss(NetworkSeparator):
    name = "learned-hpss"
    title = "Drums (learned)"
    summary = "Splits drums from everything else with the built-in network. It works offline, and live."
    version = 2
    idle_stem = 0

    balance_db: Annotated[
        float,
        Number(
            "Drums",
            "Higher gives what is in doubt to the drums, for a cleaner rest. Lower gives cleaner but thinner drums.",
            -24,
            24,
            unit="dB",
            stage="render",
            ends=("cleaner", "fuller"),
        ),
    ] = 0.0
    sharpness: Annotated[
        float,
        Number(
            "Sharpness",
            "Higher leaks less but can warble. Lower sounds smoother.",
            0.25,
            8,
            log=True,
            stage="render",
            ends=("smoother", "leaks less"),
        ),
    ] = 1.0

    def stems(self, layout: Layout) -> tuple[str, ...]:
        return ("harmonic", "percussive")

    def shares(self, odds: Array) -> dict[str, Array]:
        others = np.delete(odds, _DRUMS, axis=1)
        highest = others.max(axis=1)
        drums = odds[:, _DRUMS] - highest - np.log(np.exp(others - highest[:, None]).sum(axis=1))
        return {"percussive": probability(self.sharpness * (drums + self.balance_db * LOG_ODDS_PER_DB))}

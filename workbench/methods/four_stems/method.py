"""Vocals, drums, bass and the rest. The masks are a softmax of the network's log odds, each shifted by its slider."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.core.arrays import Array
from workbench.methods.contract import Layout, Offer, Report
from workbench.methods.four_stems.network import LOG_ODDS_PER_DB, NetworkSeparator
from workbench.methods.stem_sliders import STEMS, StemSliders


@dataclass(frozen=True)
class FourStems(StemSliders, NetworkSeparator):
    name = "four-stems"
    title = "Four stems"
    summary = "Splits a song into vocals, drums, bass and the rest with a built-in network. It works offline, and live."

    def shares(self, odds: Array) -> dict[str, Array]:
        shifts = np.array([self.vocals_db, self.drums_db, self.bass_db, self.other_db], np.float32) * LOG_ODDS_PER_DB
        weights = np.exp(odds - odds.max(axis=1, keepdims=True) + shifts[:, None, None])
        weights /= weights.sum(axis=1, keepdims=True)
        return {stem: weights[:, index] for index, stem in enumerate(STEMS[:-1])}

    def report(self, layout: Layout, fitted: Any) -> Report:
        return Report(offers=(Offer("Slower and better: SCNet", "scnet", {}, replaces=True),))

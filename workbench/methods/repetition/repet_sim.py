"""REPET-SIM (Rafii and Pardo 2012): a frame's background is the median of the frames that look most like it.

The paper searches the whole song, which takes quadratic time. Here the search ends some seconds away, and
compares the fine structure of runs of frames where the paper compares single magnitude spectra.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from workbench.core.parameters import Number
from workbench.methods.contract import Block, Layout
from workbench.methods.repetition.splitting import Repeating, Repeats, share_of

_HIGHEST_COMPARED_HZ = 8000
_RUN_S = 2.0


@dataclass(frozen=True)
class RepetSim(Repeating):
    name = "repet-sim"
    title = "Repetition (REPET-SIM)"
    summary = "Splits a backing that repeats, regularly or not, from a voice or lead that does not."

    search_s: Annotated[
        float,
        Number(
            "Search distance",
            "How far before and after each moment repeats are sought. Cover a few turns of the loop; longer is slower.",
            2,
            60,
            unit="s",
            log=True,
            stage="analyse",
            ends=("quicker", "longer loops"),
        ),
    ] = 15.0
    repeats: Annotated[
        int,
        Number(
            "Repeats compared",
            "The most similar moments that are compared. Fewer follow a changing backing; more let less voice into it.",
            1,
            50,
            log=True,
            integer=True,
            stage="analyse",
            more=True,
            ends=("follows changes", "less voice in it"),
        ),
    ] = 12
    gap_s: Annotated[
        float,
        Number(
            "Gap between repeats",
            "Moments closer than this do not count as repeats. Make it longer than the lead's longest note.",
            0.1,
            5,
            unit="s",
            log=True,
            stage="analyse",
            more=True,
            ends=("short notes", "long notes"),
        ),
    ] = 1.0

    def context(self, layout: Layout) -> int:
        stft = self.stft(layout)
        return stft.length + (self.frames_in(self.search_s, layout) + self.frames_in(_RUN_S, layout)) * stft.hop

    def analyse(self, block: Block) -> Repeats:
        from workbench.methods.repetition.models import fine_structure, median_of_frames, similar_frames

        layout, stft = block.layout, self.stft(block.layout)
        own, sounding = stft.frames_touching(block.start, block.stop), stft.frames_touching(0, layout.length)
        reach, gap, run = (self.frames_in(seconds, layout) for seconds in (self.search_s, self.gap_s, _RUN_S))
        first = max(own.start - reach - run, sounding.start)
        last = min(own.stop + reach + run, sounding.stop)
        frames = range(first, max(own.stop, last))
        spectrum, magnitude = self.spectra(block, frames, own)
        wanted = range(own.start - frames.start, own.stop - frames.start)
        compared = magnitude[..., : 1 + _HIGHEST_COMPARED_HZ * stft.length // layout.rate].sum(axis=0)
        compared[max(0, last - first) :] = 0  # Past the end there is only what rounding left of a DC offset.
        features = fine_structure(compared)
        chosen = similar_frames(features, wanted, reach, gap, self.repeats, run)
        if block.start > 0 and own.stop > last:
            # The previous segment has no frames past the end. The frames that both hold must choose as they do there.
            shared = wanted[: stft.frames_touching(0, block.start).stop - own.start]
            chosen[: len(shared)] = similar_frames(features[: last - first], shared, reach, gap, self.repeats, run)
        model = np.stack([median_of_frames(channel, chosen) for channel in magnitude])
        return Repeats(spectrum, share_of(model, magnitude[:, wanted.start : wanted.stop]))

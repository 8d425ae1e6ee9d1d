"""All that a chain has to show for an array: what `workbench.run` returns."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from workbench.core.arrays import Array, Audio
from workbench.core.errors import WorkbenchError
from workbench.engine.rendition import Rendition
from workbench.engine.signals import Sum
from workbench.methods.contract import MID_AND_SIDE, Mask
from workbench.project.steps import output_name, producer, stem_address
from workbench.tasks.chains import Chain
from workbench.tasks.opening import as_arrays
from workbench.tasks.reporter import Reporter


class Result:
    def __init__(self, rendition: Rendition, chain: Chain, reporter: Reporter, flat: bool) -> None:
        """With `flat`, audio has no axis for its one channel."""
        self._rendition = rendition
        self._reporter = reporter
        self._flat = flat
        outputs = as_arrays(chain.wanted_stems(rendition, all_extras=True), reporter, flat)
        self.stems = {name: outputs.pop(name) for name in rendition.stems()}
        """The stems by name, each shaped like the audio."""
        self.extras = outputs
        """The outputs that are no part of the stems' sum, by name."""
        nodes = {number: state.node for number, state in enumerate(rendition.steps.values(), start=1) if state.node}
        self.fits = {number: node.fitted for number, node in nodes.items() if node.fitted is not None}
        """What each step has learned from the whole signal, by the step's number. Its type is the method's own."""

    @cached_property
    def mask_details(self) -> dict[str, Mask]:
        """For each stem that a mask has made: that mask, its transform, and what it was applied to."""
        rendition = self._rendition
        masks: dict[str, Mask] = {}
        for number, (step_id, state) in enumerate(rendition.steps.items(), start=1):
            lanes = {output_name(address): address for address in state.stems if address in rendition.lanes}
            if state.node and lanes:
                whose = f"step {number}'s " if len(rendition.steps) > 1 else ""
                for stem, mask in rendition.masks(step_id).items():
                    if stem in lanes:
                        masks[rendition.names[lanes[stem]]] = replace(mask, applies_to=whose + mask.applies_to)
        return masks

    def masked_audio(self, stem: str) -> Audio:
        """The audio that this stem's mask was applied to: its step's input, less any stem that an earlier pass took.

        For a mask of "mid and side", its two rows are (left + right) / 2 and (left - right) / 2.
        """
        if stem not in self.mask_details:
            raise WorkbenchError(f"{stem!r} has no mask; these stems have one: {', '.join(self.masks) or 'none'}")
        rendition, applies_to = self._rendition, self.mask_details[stem].applies_to
        step_id = next(producer(lane) or "" for lane in rendition.lanes if rendition.names[lane] == stem)
        state = rendition.steps[step_id]
        assert state.node
        inputs = state.node.inputs
        taken = stem_address(step_id, applies_to.partition("input less ")[2])
        if taken in state.stems:
            signal = Sum([*inputs, rendition.signals[taken]], [1.0] * len(inputs) + [-1.0])
        elif applies_to.endswith(("input", MID_AND_SIDE)):
            signal = Sum(inputs)
        else:
            raise WorkbenchError(f"the mask of {stem!r} was applied to audio that is not kept: the {applies_to}")
        audio = as_arrays({stem: signal}, self._reporter, self._flat)[stem]
        if applies_to.endswith(MID_AND_SIDE):
            left, right = audio
            return np.stack([left + right, left - right]) / 2
        return audio

    @cached_property
    def masks(self) -> dict[str, Array]:
        """The masks' gains, with the axes and frames of `workbench.stft`. A shared mask has one channel."""
        return {name: self._like_stft(mask) for name, mask in self.mask_details.items()}

    def _like_stft(self, mask: Mask) -> Array:
        mixture = self._rendition.mixture
        frame_count = mixture.length * mask.rate // mixture.rate // mask.stft.hop + 1
        first = -mask.frames.start
        gains = mask.gains[:, first : first + frame_count].swapaxes(1, 2)
        return gains[0] if self._flat else gains

"""All that a chain has to show for an array: what `workbench.run` returns."""

from workbench.engine.rendition import Rendition
from workbench.tasks.chains import Chain
from workbench.tasks.render import as_arrays
from workbench.tasks.reporter import Reporter
from workbench.tasks.separate import wanted_stems


class Result:
    def __init__(self, rendition: Rendition, chain: Chain, reporter: Reporter, flat: bool) -> None:
        """With `flat`, audio has no axis for its one channel."""
        outputs = as_arrays(wanted_stems(rendition, chain, all_extras=True), reporter, flat)
        self.stems = {name: outputs.pop(name) for name in rendition.stems()}
        """The stems by name, each shaped like the audio."""
        self.extras = outputs
        """The outputs that are no part of the stems' sum, by name."""
        nodes = {number: state.node for number, state in enumerate(rendition.steps.values(), start=1) if state.node}
        self.fits = {number: node.fitted for number, node in nodes.items() if node.fitted is not None}
        """What each step has learned from the whole signal, by the step's number. Its type is the method's own."""

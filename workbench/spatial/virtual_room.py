"""Records stems with a line of microphones in a simulated room, for those who have no array.

Positions are in metres: x from the left wall, y from the wall behind the microphones, z from the floor. Microphone 1
and the first stem are on the left.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from workbench.core.arrays import Array, Audio, Progress, no_progress
from workbench.core.errors import WorkbenchError
from workbench.core.names import claim_name
from workbench.core.parameters import Choice, Number, Parameters
from workbench.core.plots import Axis, Curve, Plot
from workbench.dsp.convolution import FirBank
from workbench.engine.signals import Aligned, Scope, Signal, Sum, content_key, pick_channel
from workbench.project.steps import MIXTURE
from workbench.spatial.room_acoustics import box_responses

_CLEARANCE_M = 0.2
_HEIGHT_M = 1.3
# On the room's axis, reflections from opposite walls would arrive together.
_OFF_CENTRE_M = 0.13
_LOWEST_RATE = 4000
_RESERVED_NAMES = (MIXTURE, "linear_mixture", "accompaniment")
"""Opening a folder takes these for sums of stems."""

_SIZE_HELP = "In a larger room, reflections arrive later and weaker."
_REVERBERATION_HELP = "How long the room rings; 0 is dry. Longer is harder to separate."
_SPACING_HELP = "From one microphone to the next. Wider helps with low notes."
_DISTANCE_HELP = "From the microphones to each source. Further away, you hear more of the room."
_SPREAD_HELP = "The angle between the outermost sources. Narrower is harder to separate."
_DIRECTIVITY_HELP = "Directional sources face the microphones, and so stir up less reverberation."
_DIRECTIVITIES = {"omnidirectional": "Omnidirectional", "directional": "Directional"}


@dataclass(frozen=True)
class VirtualRoom(Parameters):
    width_m: Annotated[float, Number("Width", _SIZE_HELP, 2, 30, unit="m", log=True, ends=("narrow", "wide"))] = 6.0
    depth_m: Annotated[float, Number("Depth", _SIZE_HELP, 2, 30, unit="m", log=True, ends=("shallow", "deep"))] = 5.0
    height_m: Annotated[
        float, Number("Height", _SIZE_HELP, 2, 15, unit="m", log=True, more=True, ends=("low", "high"))
    ] = 3.0
    reverberation_s: Annotated[
        float, Number("Reverberation", _REVERBERATION_HELP, 0, 3, unit="s", ends=("dry", "echoing"))
    ] = 0.25
    microphones: Annotated[
        int,
        Number(
            "Microphones",
            "It takes one for each source to separate them all.",
            2,
            4,
            integer=True,
            ends=("fewer", "more"),
        ),
    ] = 3
    spacing_cm: Annotated[
        float, Number("Microphone spacing", _SPACING_HELP, 1, 200, unit="cm", log=True, ends=("close", "far apart"))
    ] = 20.0
    distance_m: Annotated[
        float, Number("Source distance", _DISTANCE_HELP, 0.3, 15, unit="m", log=True, ends=("near", "far"))
    ] = 1.2
    spread_deg: Annotated[
        float, Number("Source spread", _SPREAD_HELP, 0, 180, unit="°", ends=("together", "far apart"))
    ] = 100.0
    directivity: Annotated[str, Choice("Sources", _DIRECTIVITY_HELP, _DIRECTIVITIES)] = "directional"

    def azimuths(self, count: int) -> Array:
        """Return the directions of this many sources, in degrees, positive to the left."""
        return np.linspace(0.5, -0.5, count) * self.spread_deg if count > 1 else np.zeros(count)

    def problem(self, count: int) -> str:
        """Say why this many sources cannot be recorded, or return an empty string."""
        if not count:
            return "There are no stems to record."
        microphones, sources = self._positions(count)
        for kind, points, advice in (("microphones", microphones, "spacing"), ("sources", sources, "distance")):
            if (np.minimum(points, self._size - points) < _CLEARANCE_M).any():
                return f"The {kind} do not fit in the room. Enlarge it, or reduce their {advice}."
        if np.linalg.norm(sources[:, None] - microphones, axis=2).min() < _CLEARANCE_M:
            return f"A source is within {100 * _CLEARANCE_M:.0f} cm of a microphone. Increase the source distance."
        return ""

    def plan(self, names: Sequence[str]) -> Plot:
        """Draw the floor plan. What does not fit is drawn too, with the problem as its caption."""
        microphones, sources = self._positions(len(names))
        walls = Curve(np.array([0, 1, 1, 0, 0]) * self.width_m, np.array([0, 0, 1, 1, 0]) * self.depth_m)
        array = Curve(microphones[:, 0], microphones[:, 1], "Microphones", style="dots")
        players = [Curve(at[:1], at[1:2], name, name, "dots") for name, at in zip(names, sources, strict=True)]
        caption = self.problem(len(names)) or "Seen from above. Microphone 1 is on the left."
        return Plot("Floor plan", Axis("Width", "m"), Axis("Depth", "m"), (walls, array, *players), caption=caption)

    def responses(self, count: int, rate: int, progress: Progress = no_progress) -> Array:
        """Simulate the responses (sources, microphones, taps). Their mean energy is one, so stems stay as loud."""
        if problem := self.problem(count):
            raise WorkbenchError(problem)
        if rate < _LOWEST_RATE:
            raise WorkbenchError(f"A room cannot be simulated at {rate} Hz: it takes {_LOWEST_RATE} Hz or more.")
        microphones, sources = self._positions(count)
        cardioid = self.directivity == "directional"
        rows = []
        for index, source in enumerate(sources):
            progress(index / count)
            rows.append(box_responses(self._size, self.reverberation_s, source, microphones, cardioid, rate, index))
        return (np.array(rows) / np.sqrt(np.square(rows).sum(axis=2).mean())).astype(np.float32)

    def recording(self, stems: Sequence[tuple[str, Signal]], progress: Progress = no_progress) -> dict[str, Signal]:
        """Return the mixture at the microphones, and then each named stem's image, under names that differ as files.

        Each stem is mixed down to mono and played from one point.
        """
        rate = max((stem.rate for _, stem in stems), default=0)
        responses = self.responses(len(stems), rate, progress)
        length = max(round(stem.length * rate / stem.rate) for _, stem in stems)
        taken = set(_RESERVED_NAMES)
        images = {
            claim_name(name, taken): _Image(Aligned(pick_channel(stem, "mono"), rate, length), response)
            for (name, stem), response in zip(stems, responses, strict=True)
        }
        return {MIXTURE: Sum(list(images.values())), **images}

    @property
    def _size(self) -> Array:
        return np.array([self.width_m, self.depth_m, self.height_m])

    def _positions(self, count: int) -> tuple[Array, Array]:
        """Place the microphones and the sources, each shaped (count, 3), as a group in the middle of the room."""
        angles = np.radians(self.azimuths(count))
        sources = self.distance_m * np.stack([-np.sin(angles), np.cos(angles), 0 * angles], axis=1)
        along = (np.arange(self.microphones) - (self.microphones - 1) / 2) * self.spacing_cm / 100
        behind = (self.depth_m - sources[:, 1].max(initial=0)) / 2
        centre = np.array([self.width_m / 2 - _OFF_CENTRE_M, behind, _HEIGHT_M])
        return centre + np.outer(along, (1, 0, 0)), centre + sources


class _Image(Signal):
    """A mono signal through responses (microphones, taps)."""

    def __init__(self, signal: Signal, responses: Array) -> None:
        key = content_key("room image", signal.key, responses.tobytes())
        super().__init__(key, signal.rate, len(responses), signal.length, [signal])
        self.context += responses.shape[1]
        self._bank = FirBank(responses[None])

    def _read(self, start: int, stop: int, scope: Scope) -> Audio:
        # The mixture and the image's own file both read each span, so the scope keeps it for the second of them.
        if scope.recent.get(self.key, ())[:2] != (start, stop):
            dry = self._inputs[0].read(start - self._bank.taps + 1, stop, scope)
            scope.recent[self.key] = (start, stop, [self._bank.apply(dry)])
        return scope.recent[self.key][2][0]

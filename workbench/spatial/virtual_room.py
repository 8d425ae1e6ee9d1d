"""Records stems with a line of microphones in a simulated room, for those who have no array.

Positions are in metres: x from the left wall, y from the wall behind the microphones, z from the floor. Microphone 1
and the first stem are on the left.
"""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np

from workbench.core.arrays import Array, Audio, Progress, no_progress
from workbench.core.errors import WorkbenchError
from workbench.core.messages import cannot_write
from workbench.core.names import claim_name, safe_name
from workbench.core.parameters import Choice, Number, Parameters
from workbench.core.plots import Axis, Curve, Plot
from workbench.dsp.convolution import FirBank
from workbench.engine.scan import scan
from workbench.engine.signals import Aligned, Scope, Signal, content_key, pick_channel
from workbench.io.atomic import replacing
from workbench.io.encoding.encoder import FORMATS, AudioWriter
from workbench.io.encoding.tags import NO_TAGS, Tags
from workbench.project.stem_files import AUDIO_SUFFIXES
from workbench.project.steps import MIXTURE
from workbench.spatial.room_acoustics import ReverberationTimes, box_responses, reverberation_times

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
    width_m: Annotated[float, Number("Width", _SIZE_HELP, 2, 30, unit="m", log=True)] = 6.0
    depth_m: Annotated[float, Number("Depth", _SIZE_HELP, 2, 30, unit="m", log=True)] = 5.0
    height_m: Annotated[float, Number("Height", _SIZE_HELP, 2, 15, unit="m", log=True, more=True)] = 3.0
    reverberation_s: Annotated[float, Number("Reverberation", _REVERBERATION_HELP, 0, 3, unit="s")] = 0.25
    microphones: Annotated[
        int, Number("Microphones", "It takes one for each source to separate them all.", 2, 4, integer=True)
    ] = 3
    spacing_cm: Annotated[float, Number("Microphone spacing", _SPACING_HELP, 1, 200, unit="cm", log=True)] = 20.0
    distance_m: Annotated[float, Number("Source distance", _DISTANCE_HELP, 0.3, 15, unit="m", log=True)] = 1.2
    spread_deg: Annotated[float, Number("Source spread", _SPREAD_HELP, 0, 180, unit="°")] = 100.0
    directivity: Annotated[str, Choice("Sources", _DIRECTIVITY_HELP, _DIRECTIVITIES)] = "directional"

    def azimuths(self, count: int) -> Array:
        """Of this many sources, in degrees, positive to the left."""
        return np.linspace(0.5, -0.5, count) * self.spread_deg if count > 1 else np.zeros(count)

    def problem(self, count: int) -> str:
        """Why this many sources cannot be recorded, or an empty string."""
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
        """The floor plan. It also draws what does not fit, with the problem as its caption."""
        microphones, sources = self._positions(len(names))
        walls = Curve(np.array([0, 1, 1, 0, 0]) * self.width_m, np.array([0, 0, 1, 1, 0]) * self.depth_m)
        array = Curve(microphones[:, 0], microphones[:, 1], "Microphones", style="dots")
        players = [Curve(at[:1], at[1:2], name, name, "dots") for name, at in zip(names, sources, strict=True)]
        caption = self.problem(len(names)) or "Seen from above. Microphone 1 is on the left."
        return Plot("Floor plan", Axis("Width", "m"), Axis("Depth", "m"), (walls, array, *players), caption=caption)

    def responses(self, count: int, rate: int, progress: Progress = no_progress) -> Array:
        """Float32 (sources, microphones, taps), with a mean energy of one, so that stems stay about as loud."""
        if problem := self.problem(count):
            raise WorkbenchError(problem)
        if rate < _LOWEST_RATE:
            raise WorkbenchError(f"A room cannot be simulated at {rate} Hz: it takes {_LOWEST_RATE} Hz or more.")
        microphones, sources = self._positions(count)
        cardioid, rows = self.directivity == "directional", []
        for index, source in enumerate(sources):
            progress(index / count)
            rows.append(box_responses(self._size, self.reverberation_s, source, microphones, cardioid, rate, index))
        return (np.array(rows) / np.sqrt(np.square(rows).sum(axis=2).mean())).astype(np.float32)

    def reverberation_times(self, count: int, rate: int = 16_000) -> ReverberationTimes:
        """Early and full, measured from the responses. It simulates them, so keep it off the GUI thread."""
        return reverberation_times(self.responses(count, rate), rate)

    def record(
        self, stems: Mapping[str, Signal], folder: Path, progress: Progress = no_progress, tags: Tags = NO_TAGS
    ) -> None:
        """Write mixture.wav and each stem's image to a folder without audio files: all of them, or none.

        Each stem is mixed down to mono and played from one point.
        """
        rate = max((stem.rate for stem in stems.values()), default=0)
        responses = self.responses(len(stems), rate, lambda done: progress(0.2 * done))
        existed = _require_no_audio(folder)
        length = max(round(stem.length * rate / stem.rate) for stem in stems.values())
        images = [
            _Image(Aligned(pick_channel(stem, "mono"), rate, length), response)
            for stem, response in zip(stems.values(), responses, strict=True)
        ]
        paths = [folder / f"{name}.wav" for name in (MIXTURE, *_file_names(list(stems)))]
        try:
            _write_with_sum(images, paths, tags, lambda done: progress(0.2 + 0.8 * done))
        except BaseException:
            if not existed:
                with suppress(OSError):
                    folder.rmdir()
            raise

    @property
    def _size(self) -> Array:
        return np.array([self.width_m, self.depth_m, self.height_m])

    def _positions(self, count: int) -> tuple[Array, Array]:
        """The microphones and the sources, each shaped (count, 3), as a group in the middle of the room."""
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
        return self._bank.apply(self._inputs[0].read(start - self._bank.taps + 1, stop, scope))


def _write_with_sum(images: Sequence[Signal], paths: Sequence[Path], tags: Tags, progress: Progress) -> None:
    """The first path gets the sum of the images, and the others one image each."""
    rate, channels, length = images[0].rate, images[0].channels, images[0].length
    shape = (rate, channels, length)
    with replacing(*paths) as temporaries, ExitStack() as stack:
        writers = [
            stack.enter_context(AudioWriter(temporary, FORMATS["wav"], *shape, tags=tags.for_stem(path.stem)))
            for temporary, path in zip(temporaries, paths, strict=True)
        ]
        for pieces in stack.enter_context(closing(scan(images, 0, length, progress))):
            for writer, audio in zip(writers, [np.sum(pieces, axis=0), *pieces], strict=True):
                writer.write(audio)


def _require_no_audio(folder: Path) -> bool:
    """Whether the folder exists. Audio in it would open as part of the recording, and might be an input."""
    try:
        if any(path.suffix.lower() in AUDIO_SUFFIXES for path in folder.iterdir()):
            raise cannot_write(folder, "it already holds audio files; choose a new folder")
    except FileNotFoundError:
        return False
    except OSError as error:
        raise cannot_write(folder, error) from error
    return True


def _file_names(names: Sequence[str]) -> list[str]:
    taken = set(_RESERVED_NAMES)
    return [safe_name(claim_name(name, taken)) for name in names]

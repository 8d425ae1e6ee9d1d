"""The selected sound's responses at the two ears, with the time and level differences between them."""

import numpy as np

from workbench.app.cast import Cast, side_text
from workbench.app.events import Event
from workbench.app.session import Session
from workbench.core.arrays import Array
from workbench.core.plots import Axis, Curve, Plot
from workbench.core.typed_text import Spelling
from workbench.dsp.convolution import fast_size, spectrum
from workbench.engine.jobs import Job
from workbench.engine.threads import Priority
from workbench.project.stage import Place, wrapped_deg
from workbench.spatial.hrtf import Head, ear_differences, find_onsets
from workbench.spatial.scene import SoundScene

_SHOWN_MS = 3.0
_LEAD_IN_MS = 0.4
_ORBIT_REFRESH_S = 0.1


def describe_ears(scene: SoundScene, head: Head, place: Place, seconds: float, view: str) -> Plot:
    """Plot the responses in "time" or by "frequency". For a stereo pair they are those of its middle."""
    (pair,) = scene.point_responses(head, [place], seconds)
    azimuth, _, distance = (float(values[0]) for values in scene.relative_positions([place], seconds))
    heard = f"Heard from {side_text(round(wrapped_deg(azimuth)), '°', Spelling())}, {distance:.1f} m away"
    summary = f"{heard}\n{_differences_text(*ear_differences(pair, head.rate))}"
    x: Array
    if view == "time":
        times = 1000 * np.arange(head.taps) / head.rate
        first = max(0.0, 1000 * float(find_onsets(pair).min()) / head.rate - _LEAD_IN_MS)
        shown = (times >= first) & (times <= first + _SHOWN_MS)
        x, ears, axes = times[shown], pair[:, shown], (Axis("", "ms"), Axis(""))
    else:
        size, top = fast_size(2 * head.taps), min(20_000, head.rate / 2)
        hertz = np.fft.rfftfreq(size, 1 / head.rate)
        x, ears = hertz[1:], 20 * np.log10(np.abs(spectrum(pair, size))[:, 1:] + 1e-6)
        axes = Axis("", "Hz", True, (top / 200, top)), Axis("", "dB", limits=(-35, 40))
    return Plot("", *axes, (Curve(x, ears[0], "L"), Curve(x, ears[1], "R")), caption=summary)


def _differences_text(lead_s: float, louder_db: float) -> str:
    ear, sign = ("Left", 1) if lead_s >= 0 else ("Right", -1)
    level = "louder" if round(sign * louder_db, 1) >= 0 else "softer"
    return f"{ear} ear: {1000 * abs(lead_s):.2f} ms earlier, {abs(louder_db):.1f} dB {level}"


class EarResponses:
    def __init__(self, session: Session, cast: Cast) -> None:
        self.arrived: Event[[Plot]] = Event()
        self._cast, self._jobs = cast, session.jobs.queue(Priority.VIEW)

    def request(self, view: str) -> bool:
        """Plot the selected sound's responses. Return False if there is none, or the filters are not ready."""
        scene, filters = self._cast.staging.scene, self._cast.staging.filters
        place = scene.places.get(self._cast.selected)
        if not (place and filters):
            return False
        seconds = self._cast.seconds // _ORBIT_REFRESH_S * _ORBIT_REFRESH_S if place.orbit_deg_s else 0.0
        request = scene, filters.head, place, seconds, view
        self._jobs.request(Job(lambda _: describe_ears(*request), self.arrived.emit, key=request, grace_s=0))
        return True

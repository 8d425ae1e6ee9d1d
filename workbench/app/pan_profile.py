"""The energy of a Pan step's input from left to right, measured in the background."""

from functools import partial

import numpy as np

from workbench.app.events import Event
from workbench.app.session import Session
from workbench.core.arrays import Array
from workbench.core.parameters import Intervals
from workbench.engine.jobs import Job
from workbench.engine.signals import Signal
from workbench.engine.threads import Priority
from workbench.methods.masking import transform
from workbench.spectrograms.pan_energy import CELLS, pan_profile

_NEW_HALF_WIDTH = 0.1


class PanProfile:
    def __init__(self, session: Session) -> None:
        self.energies: Array | None = None
        self.arrived: Event[[Array]] = Event()
        self._jobs = session.jobs.queue(Priority.VIEW)

    def request(self, signal: Signal, window_ms: float) -> None:
        stft = transform(window_ms, signal.rate)
        self._jobs.request(Job(partial(pan_profile, signal, stft), self._receive, key=(signal.key, stft)))

    def strongest_free_range(self, taken: Intervals) -> tuple[float, float]:
        """Return a narrow range around the strongest position that is clear of the `taken` ones."""
        positions = np.linspace(-1, 1, CELLS)
        merit = np.zeros(CELLS) if self.energies is None else self.energies.copy()
        for low, high in taken:
            merit[(positions > low - _NEW_HALF_WIDTH) & (positions < high + _NEW_HALF_WIDTH)] -= 2
        centre = float(positions[merit.argmax()])
        return max(round(centre - _NEW_HALF_WIDTH, 2), -1), min(round(centre + _NEW_HALF_WIDTH, 2), 1)

    def _receive(self, energies: Array) -> None:
        self.energies = energies
        self.arrived.emit(energies)

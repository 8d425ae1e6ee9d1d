"""Runs pretrained steps in the background, from the playhead outwards, and installs their weights when asked."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from workbench.app import chain
from workbench.app.events import Event
from workbench.app.session import Session
from workbench.core.arrays import Progress
from workbench.engine.estimates import MAX_AT_ONCE, Estimates
from workbench.engine.jobs import Job
from workbench.engine.models import add_own_model, download_weights, import_weights, ready_model
from workbench.engine.threads import THREADS, Priority
from workbench.engine.weights import is_installed
from workbench.methods.contract import Separator
from workbench.methods.large_models.onnx_models import Onnx

# One thread fewer than there are cores, so that the segment at the playhead does not have to share one.
_WORKERS = min(THREADS, MAX_AT_ONCE) - 1


class Inference:
    def __init__(self, session: Session) -> None:
        self.playhead = 0
        """The owner keeps it up to date."""
        self.advanced: Event[[]] = Event()
        """Another segment is ready."""
        self.computing = session.jobs.queue(Priority.BACKGROUND, _WORKERS)
        self.installing = session.jobs.queue(Priority.BACKGROUND, outlives_project=True)
        self._session = session
        session.rendered.connect(self._follow_rendition)

    def is_ready(self, start: float, stop: float) -> bool:
        """Whether the stems of this span can be read without waiting for a model."""
        steps, rendition = self._estimates(), self._session.rendition
        if not steps or not rendition:
            return True
        reach = max(signal.context for signal in rendition.signals.values())
        return all(step.is_ready(int(start) - reach + step.context, int(stop) + reach - step.context) for step in steps)

    def download(self, method: type[Separator]) -> None:
        self._install(partial(download_weights, method, with_extra=True))

    def take_from(self, method: type[Separator], folder: Path) -> None:
        self._install(partial(import_weights, method, folder))

    def switch_method(self, step_id: str, method: type[Separator]) -> None:
        """Put another method in a step's place. The step plays on until that one is installed and has passed."""

        def get_ready(progress: Progress) -> None:
            if not is_installed(method):
                download_weights(method, progress)
            ready_model(method(), progress)

        self._install_for(step_id, get_ready, lambda _: chain.change_method(self._session, step_id, method))

    def use_own_model(self, step_id: str, path: Path) -> None:
        """Check a model that the user has chosen, and give it to an `onnx` step. If it fails, the step stays."""

        def use(separator: Onnx) -> None:
            chain.tune(self._session, step_id, {"model": separator.model})

        self._install_for(step_id, partial(add_own_model, path, download=True), use)

    def _install_for(self, step_id: str, work: Callable[[Progress], Any], edit: Callable[[Any], None]) -> None:
        """A download outlives its project, so the edit is made only if the very step is still there."""
        session = self._session
        library, name = session.library, session.project.step(step_id).separator.name

        def edit_if_still_there(result: Any) -> None:
            methods = {step.id: step.separator.name for step in session.project.steps}
            if session.library is library and methods.get(step_id) == name:
                edit(result)

        self._install(work, edit_if_still_there)

    def _install(self, work: Callable[[Progress], Any], then: Callable[[Any], None] = lambda result: None) -> None:
        def done(result: Any) -> None:
            then(result)
            self._session.refresh()

        if not self.installing.busy:
            self.installing.replace([Job(work, done)])

    def _estimates(self) -> list[Estimates]:
        """Those of the playing steps and their regions. Settings that share their estimates count once."""
        states = self._session.rendition.steps.values() if self._session.rendition else ()
        nodes = [node for state in states for node in state.nodes.values()]
        return list({node.estimates.ledger: node.estimates for node in nodes if node.estimates}.values())

    def _follow_rendition(self) -> None:
        self.computing.replace(
            Job(partial(self._compute, estimates), lambda _: self.advanced.emit(), key=(estimates.ledger, worker))
            for estimates in self._estimates()
            if estimates.fraction_done < 1
            for worker in range(1 if estimates.uses_all_cores else _WORKERS)
        )

    def _compute(self, estimates: Estimates, progress: Progress) -> None:
        progress(estimates.fraction_done)
        while estimates.compute_nearest(self.playhead, progress):
            progress(estimates.fraction_done)
            self._session.dispatch(self.advanced.emit)
        estimates.wait_for_all(progress)

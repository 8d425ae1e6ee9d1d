"""Runs pretrained steps in the background, from the playhead outwards, and installs their weights when asked."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from workbench.app.events import Event
from workbench.app.session import Session
from workbench.core.arrays import Progress
from workbench.engine.jobs import Job
from workbench.engine.pretrained_node import MAX_AT_ONCE, PretrainedNode
from workbench.engine.threads import THREADS, Priority
from workbench.engine.weights import download_weights, import_weights
from workbench.methods.pretrained import Pretrained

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
        nodes, rendition = self._nodes(), self._session.rendition
        if not nodes or not rendition:
            return True
        reach = max(signal.context for signal in rendition.signals.values())
        return all(node.is_ready(int(start) - reach + node.context, int(stop) + reach - node.context) for node in nodes)

    def download(self, method: type[Pretrained]) -> None:
        self._install(partial(download_weights, method))

    def take_from(self, method: type[Pretrained], folder: Path) -> None:
        self._install(lambda _: import_weights(method, folder))

    def _install(self, work: Callable[[Progress], None]) -> None:
        if not self.installing.busy:
            self.installing.replace([Job(work, lambda _: self._session.refresh())])

    def _nodes(self) -> list[PretrainedNode]:
        states = self._session.rendition.steps.values() if self._session.rendition else ()
        return [state.node for state in states if isinstance(state.node, PretrainedNode)]

    def _follow_rendition(self) -> None:
        self.computing.replace(
            Job(partial(self._compute, node), lambda _: self.advanced.emit(), key=(node.key, worker))
            for node in self._nodes()
            if node.fraction_done < 1
            for worker in range(_WORKERS)
        )

    def _compute(self, node: PretrainedNode, progress: Progress) -> None:
        progress(node.fraction_done)
        while node.compute_nearest(self.playhead, progress):
            progress(node.fraction_done)
            self._session.dispatch(self.advanced.emit)
        node.wait_for_all(progress)

"""The commands that clean up from a selection. Only its lane and its times count. Each is one step to undo."""

from collections.abc import Callable

from workbench.app.monitor import Monitor, Selection
from workbench.app.session import Notice, Session
from workbench.core.errors import WorkbenchError
from workbench.project.cleaning import with_noise_learnt, with_span_filled
from workbench.project.model import Project
from workbench.project.steps import Span


class Cleaning:
    """Without a selection of their own, the commands take the current one."""

    def __init__(self, session: Session, monitor: Monitor) -> None:
        self._session, self._monitor = session, monitor

    def learn_as_noise(self, selection: Selection | None = None) -> None:
        if project := self._edited(with_noise_learnt, selection):
            # While a span is selected, the step's sliders would act on that span alone.
            self._monitor.select(None)
            self._session.edit(project)
            self._monitor.hear_lanes()

    def fill_in(self, selection: Selection | None = None) -> None:
        if project := self._edited(with_span_filled, selection):
            self._session.edit(project)
            self._monitor.hear_lanes()

    def _edited(self, edit: Callable[[Project, str, Span], Project], selection: Selection | None) -> Project | None:
        session, selection = self._session, selection or self._monitor.selection
        if not selection or not session.rendition:
            return None
        rate = session.rendition.mixture.rate
        try:
            return edit(session.project, selection.address, (selection.start / rate, selection.stop / rate))
        except WorkbenchError as problem:
            session.noticed.emit(Notice(str(problem), fleeting=True))
            return None

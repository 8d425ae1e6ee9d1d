"""Decides whether the sliders act on the selection or on the whole song, and edits the steps' regions."""

from collections.abc import Callable, Hashable, Mapping
from functools import partial
from typing import Any

from workbench.app import chain
from workbench.app.events import Event
from workbench.app.monitor import Monitor, Selection
from workbench.app.session import Session
from workbench.core.errors import WorkbenchError
from workbench.core.parameters import Drawn
from workbench.project import regions
from workbench.project.steps import Region, Span, Step

_NEW_SPAN_S = 4.0


class Regions:
    """Once the user selects a span, settings change there alone, until the user chooses the whole song.

    A selection that is older than a step, or that came with the project's file, was not made for tuning it. So after
    a step is added or a project is opened, settings change for the whole song.
    """

    def __init__(self, session: Session, monitor: Monitor) -> None:
        self.changed: Event[[]] = Event()
        """The settings now act on something else. A change of the selection is the monitor's to announce."""
        self._session, self._monitor = session, monitor
        self._acts_on_selection = False
        self._step_ids: set[str] = set()
        monitor.selected.connect(partial(self.act_on_selection, True))
        session.opened.connect(lambda _: self.act_on_selection(False))
        session.edited.connect(self._follow_edit)

    def act_on_selection(self, wanted: bool) -> None:
        """Either way the selection stays, so that one can loop a passage while tuning the whole song."""
        self._acts_on_selection = wanted
        self.changed.emit()

    def selected_span(self, step: Step) -> Span | None:
        """The selection in seconds. An edge that falls on the same sample as a region's is that region's."""
        selection = self._monitor.selection
        if not selection or not (rendition := self._session.rendition):
            return None
        rate, length = rendition.mixture.rate, rendition.mixture.length
        edges = {min(round(edge * rate), length): edge for region in step.regions for edge in region.span}
        return edges.get(selection.start, selection.start / rate), edges.get(selection.stop, selection.stop / rate)

    def span(self, step: Step) -> Span | None:
        """The span that this step's settings act on now. None is the whole song."""
        return self.selected_span(step) if self._acts_on_selection else None

    def select(self, step_id: str, span: Span) -> None:
        """Select a step and a span, such as one of its regions."""
        self._session.select_branch(step_id)
        if rendition := self._session.rendition:
            start, stop = (round(edge * rendition.mixture.rate) for edge in span)
            self._monitor.select(Selection(start, stop))

    def select_at_playhead(self, step_id: str) -> None:
        """Select a few seconds, as the start of a new region."""
        if rendition := self._session.rendition:
            mixture = rendition.mixture
            start_s = max(0.0, min(self._monitor.player.position, mixture.length - mixture.rate) / mixture.rate)
            self.select(step_id, (start_s, start_s + _NEW_SPAN_S))

    def tune(self, step_id: str, changes: Mapping[str, Any], gesture: Hashable = None) -> None:
        """Change settings wherever they act now. What is drawn along the time axis is always the step's own."""
        step = self._session.project.step(step_id)
        declared = [step.separator.declared().get(name) for name in changes]
        is_timed = any(isinstance(parameter, Drawn) and parameter.holds_times for parameter in declared)
        self.tune_span(step_id, None if is_timed else self.span(step), changes, gesture)

    def tune_span(self, step_id: str, span: Span | None, changes: Mapping[str, Any], gesture: Hashable = None) -> None:
        self._edit(step_id, lambda step: regions.with_settings(step, span, changes), gesture)

    def switch(self, step_id: str, span: Span, off: bool) -> None:
        self._edit(step_id, lambda step: regions.switched(step, span, off))

    def clear(self, step_id: str, span: Span) -> None:
        self._edit(step_id, lambda step: regions.cleared(step, span))

    def use_everywhere(self, step_id: str, span: Span) -> None:
        self._edit(step_id, lambda step: regions.used_everywhere(step, span))
        self.act_on_selection(False)

    def move(self, step_id: str, region: Region, span: Span, gesture: Hashable = None) -> None:
        """The selection goes with the region."""
        self._edit(step_id, lambda step: regions.moved(step, region, span), gesture)
        self.select(step_id, span)

    def _edit(self, step_id: str, edit: Callable[[Step], Step], gesture: Hashable = None) -> None:
        session = self._session
        try:
            session.edit(chain.editor(session).with_settings_of(edit(session.project.step(step_id))), gesture)
        except WorkbenchError as problem:
            session.fail(problem)

    def _follow_edit(self) -> None:
        step_ids = {step.id for step in self._session.project.steps}
        if step_ids - self._step_ids:
            self.act_on_selection(False)
        self._step_ids = step_ids

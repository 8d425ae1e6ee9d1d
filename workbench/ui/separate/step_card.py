"""One step of the chain: its method, inputs, form, plots and problems. Unless it is selected, it folds to a line."""

from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QGridLayout, QLayout, QWidget

from workbench.app import chain
from workbench.app.inference import Inference
from workbench.app.monitor import Alone, Monitor
from workbench.app.regions import Regions
from workbench.app.session import Session
from workbench.app.stem_colours import StemColours
from workbench.app.tuning import Tuning
from workbench.app.viewport import Viewport
from workbench.core.errors import WorkbenchError
from workbench.engine.rendition import EarlierStepFailed, Rendition, StepState
from workbench.engine.weights import MissingWeights
from workbench.methods.contract import Refusal, Report
from workbench.methods.registry import METHODS, make_separator
from workbench.project.regions import main_piece, pieces, settings_in
from workbench.project.steps import MIXTURE, Span, Step
from workbench.tasks.projects import version_notice
from workbench.ui.painting.editors import editors_for
from workbench.ui.scores.auto_tune import AutoTune
from workbench.ui.separate.region_chips import RegionChips
from workbench.ui.separate.step_inputs import StepGuides, StepInputs, input_options
from workbench.ui.separate.weights_offer import model_controls, offer_texts
from workbench.ui.widgets.basics import (
    CONFIRM_KEYS,
    Button,
    Check,
    Picker,
    clear,
    column,
    label,
    panel,
    row,
    sentence,
    set_role,
    show_text,
    toggle,
)
from workbench.ui.widgets.form import ParameterForm
from workbench.ui.widgets.icons import close_button
from workbench.ui.widgets.plot import PlotList

_PLOT_HEIGHT = 118
_NO_REPORT = Report()
_TRANSFORM_FIELDS = ("window", "window_length", "hop")


class StepCard(QWidget):
    def __init__(
        self,
        session: Session,
        monitor: Monitor,
        viewport: Viewport,
        colours: StemColours,
        regions: Regions,
        tuning: Tuning,
        inference: Inference,
        step: Step,
        replace_by_recipe: Callable[[str, str], None],
    ) -> None:
        """`replace_by_recipe` takes a step's id and a recipe's name."""
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self._session, self._monitor, self._viewport, self._colours = session, monitor, viewport, colours
        self._regions, self.step_id = regions, step.id
        self.method = method = type(step.separator)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAccessibleName(f"{method.title} step")
        self._number = label("", "heading")
        self.picker = Picker("Method", {}, self._change_method, method.summary)
        set_role(self.picker, "heading")
        self.enabled = Check("", self._enable)
        self.enabled.setAccessibleName("Step on")
        self.enabled.setToolTip("Switch this step off to hear the song without it. It keeps its settings.")
        self.remove = close_button("Remove step", self._remove, "Remove this step.")
        self.title = label(method.title, "heading")
        self.title.setMinimumWidth(40)
        self.title.setToolTip("Click to select this step and show its settings.")
        heading = row(self._number, self.title, self.picker, self.enabled, self.remove, spacing=4)
        heading.setStretchFactor(self.title, 1)
        heading.setStretchFactor(self.picker, 1)

        self.inputs, self.guides = StepInputs(self._session, step.id), StepGuides(self._session, step.id)
        self.chips = RegionChips(regions, viewport, step)
        self.editors = editors_for(session, colours, step, self._tune)
        self.form = ParameterForm(method(), self._tune)
        self.auto_tune = AutoTune(session, tuning, step.id)
        self._shared_fields = [name for name in _TRANSFORM_FIELDS if name in method.declared()]
        if self._shared_fields:
            help = "Take the window and hop that the spectrogram uses."
            self.form.more_layout.addWidget(
                Button("Use the spectrogram's window", self._use_view_settings, help, "small")
            )
        self.plots = PlotList(_PLOT_HEIGHT)
        self.remarks, self._state = label("", "muted", wrap=True), label("", "muted", wrap=True)
        self._offers, self._auditions = column(spacing=3), QGridLayout()
        self._auditions.setSpacing(3)
        self.auditions: dict[str, Button] = {}
        self.problem, self._problem_box = label("", wrap=True), panel("problem")
        help = "Replace this step with a recipe that first makes two different mixtures."
        self.remedy = Button("Make two mixtures first", lambda: replace_by_recipe(step.id, self._remedy), help, "small")
        self.weights = model_controls(inference, step)
        self._inference = inference
        self._problem_box.setLayout(column(self.problem, self.remedy, margin=7))
        self._problem_box.hide()
        self._report: Report | None = None
        self._remedy = ""
        self._body = QWidget()
        settings: tuple[QWidget | QLayout, ...] = (
            self.inputs,
            self.guides,
            self.chips,
            *self.editors,
            self.form,
            self.chips.details,
            self.auto_tune.buttons,
            self.auto_tune,
        )
        self._body.setLayout(column(*settings, self.plots, self.remarks, self._offers, self._auditions))
        self.setLayout(layout := column(heading, self._problem_box, self.weights, self._body, self._state))
        if method.name == "edits":  # What its strokes do is shown while it is folded too.
            layout.insertWidget(1, self.editors[0])
        layout.setContentsMargins(9, 6, 9, 6)

    @property
    def _step(self) -> Step:
        return self._session.project.step(self.step_id)

    @property
    def settings_height(self) -> int:
        """From the card's top to the end of its form."""
        return self.form.mapTo(self, self.form.rect().bottomLeft()).y()

    def refresh(self, number: int, step: Step, rendition: Rendition) -> None:
        session = self._session
        state = rendition.steps.get(step.id, StepState())
        is_selected = session.project.selected_step_id == step.id
        set_role(self, "chosen-card" if is_selected else "card")
        self.title.setVisible(not is_selected)
        self.picker.setVisible(is_selected)
        self._body.setVisible(is_selected)
        self._number.setText(f"{number} ")
        # Plug-ins come and go, and this step's own method may be missing.
        self.picker.offer({name: method.title for name, method in (METHODS | {self.method.name: self.method}).items()})
        self.picker.choose(self.method.name)
        self.enabled.setChecked(not step.bypassed)
        options = input_options(session.project, rendition, step)
        self.inputs.refresh(options)
        # Strokes choose the inputs of an Edits step, and count on their order.
        self.inputs.setVisible(self.method.name != "edits" or step.id not in rendition.playing)
        self.guides.refresh(options)
        self.guides.setVisible(step.separator.guide_counts[-1] > 0)
        self.chips.refresh(step)
        span = self._regions.span(step)
        self._show_settings(step, span, state, rendition)
        missing = state.problem.cause if isinstance(state.problem, MissingWeights) else ""
        self.auto_tune.refresh()
        self.problem.setText(sentence(missing or str(state.problem or "")))
        self.weights.refresh(step, state.problem)
        self._remedy = state.problem.recipe if isinstance(state.problem, Refusal) else ""
        self.remedy.setVisible(bool(self._remedy))
        # Red is for what the user has to put right in this step.
        is_waiting = isinstance(state.problem, MissingWeights | EarlierStepFailed)
        set_role(self._problem_box, "notice" if is_waiting else "problem")
        self._problem_box.setVisible(state.problem is not None)
        show_text(self._state, " ".join(filter(None, [_state_text(rendition, step), version_notice(step)])))
        self._show_auditions(state, rendition)
        self._show_report(self._report_in(step, span))

    def _report_in(self, step: Step, span: Span | None) -> Report:
        """Until a new region has a report, the step's own stands in, so that the plots do not vanish in mid-drag."""
        reports = self._session.reports
        own = reports.get(step.id, _NO_REPORT)
        for region in step.regions:
            if span and region.start_s <= main_piece(step, span).start_s < region.stop_s:
                return reports.get((step.id, region.span), own)
        return own

    def _show_settings(self, step: Step, span: Span | None, state: StepState, rendition: Rendition) -> None:
        """Show the settings of the span, or else of the whole song, and mark those that differ between the two."""
        separator = step.separator
        with suppress(WorkbenchError):  # A plug-in may refuse a saved region's settings. That is the step's problem.
            separator = settings_in(step, span)
        for editor in self.editors:
            editor.refresh(replace(step, separator=separator), rendition)
        with suppress(WorkbenchError):  # An edit that needs it reports that; the form must be shown in any case.
            separator = separator.adapted(state.layout) if state.layout else separator
        self.form.show_values(separator, rendition.mixture.rate / 2)
        regions = pieces(step, span) if span else step.regions
        names = {name for region in regions for name in region.changes}
        if span:
            self.form.mark(
                names, "●", "This differs from the whole song. Reset it to follow that again.", step.separator
            )
        else:
            self.form.mark(names, "○", "A region has its own value of this, and keeps it.", self.method())
        for controls in (self.form, *self.editors):
            controls.setEnabled(not self.chips.off.isChecked())

    def _show_auditions(self, state: StepState, rendition: Rendition) -> None:
        """Outputs without a lane of their own can be heard from here."""
        addresses = [a for a in state.stems + state.extras if state.node and a not in rendition.lanes]
        if addresses != list(self.auditions):
            clear(self._auditions)
            help = "Hear this alone. Click again to return to the lanes."
            self.auditions = {a: toggle("", partial(self._audition, a), help, "solo", "Audition") for a in addresses}
            for index, button in enumerate(self.auditions.values()):
                button.setMinimumWidth(40)
                self._auditions.addWidget(button, *divmod(index, 2))
        for address, button in self.auditions.items():
            button.show_text(f"Hear {rendition.name(address)}")
            button.setChecked(self._monitor.heard == Alone(address))

    def _show_report(self, report: Report) -> None:
        if report is self._report:
            return
        labels = [offer.label for offer in report.offers]
        if not self._report or labels != [offer.label for offer in self._report.offers]:
            clear(self._offers)
            for index, (text, help) in enumerate(map(offer_texts, report.offers)):
                self._offers.addWidget(Button(text, partial(self._accept_offer, index), help, "small"))
        self._report = report
        self.plots.show_plots(report.plots, self._colours.of_step(self.step_id))
        show_text(self.remarks, " ".join(report.remarks))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._session.select_branch(self.step_id)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in CONFIRM_KEYS:
            self._session.select_branch(self.step_id)
        else:
            super().keyPressEvent(event)

    def _tune(self, changes: Mapping[str, Any], gesture: Hashable = None) -> None:
        self._session.select_branch(self.step_id)
        if self._monitor.heard == Alone(MIXTURE):  # The change could not be heard.
            self._monitor.hear_lanes()
        self._regions.tune(self.step_id, changes, gesture)

    def _change_method(self, name: str) -> None:
        if METHODS.get(name, self.method) is not self.method:
            chain.change_method(self._session, self.step_id, METHODS[name])
            self._monitor.hear_lanes()

    def _enable(self, on: bool) -> None:
        chain.bypass(self._session, self.step_id, not on)

    def _remove(self) -> None:
        chain.remove_step(self._session, self.step_id)

    def _use_view_settings(self) -> None:
        view = self._viewport.view
        self._tune({name: getattr(view, name) for name in self._shared_fields})

    def _audition(self, address: str, on: bool) -> None:
        self._monitor.hear(address if on else None)

    def _accept_offer(self, index: int) -> None:
        assert self._report
        offer = self._report.offers[index]
        offered = make_separator(offer.method, offer.settings)
        if offer.replaces:
            self._inference.switch_method(self.step_id, type(offered))
        else:
            chain.add_step(self._session, offered, self._step.inputs)


def _state_text(rendition: Rendition, step: Step) -> str:
    """Why the step does not play, or not with all its inputs."""
    if step.bypassed:
        return "Switched off: its input passes through."
    wiring = rendition.graph.wirings.get(step.id)
    if not wiring or wiring.step.bypassed or rendition.steps[step.id].problem:
        return ""
    if wiring.idle:
        return "Two of its inputs now hold the same sound, so there is nothing to move between them."
    if step.id not in rendition.playing:
        return "Another step splits the same sound, and you hear that one. Click here to hear this one."
    if step.allows_overlap:
        return "Its inputs hold some of the same sound, so the stems no longer add up to the song."
    names = " and ".join(f"“{rendition.name(entry.address)}”" for entry in wiring.left_out)
    return f"This step leaves out {names}, since another of its inputs holds that sound already." if names else ""

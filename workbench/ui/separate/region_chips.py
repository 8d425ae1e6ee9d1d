"""The part of a step's card that shows, and chooses, what its sliders act on: the whole song or a span."""

from functools import partial

from PySide6.QtWidgets import QGridLayout, QWidget

from workbench.app.regions import Regions
from workbench.app.viewport import Viewport
from workbench.project.regions import changed_labels, pieces, span_text
from workbench.project.steps import Span, Step
from workbench.ui.widgets.basics import STRETCH, Button, Check, column, label, row, tip, toggle

_MAX_CHIPS = 6
"""Of further regions, the nearest to the selection get a chip. All of them have a bar under the ruler."""


class RegionChips(QWidget):
    """One line above the sliders. All that comes and goes is in `details`, below them, so that no slider ever moves."""

    def __init__(self, regions: Regions, viewport: Viewport, step: Step) -> None:
        super().__init__()
        self._regions, self._viewport, self._step = regions, viewport, step
        self._spans: list[Span] = []
        help = "Change the settings for the whole song. Regions keep the settings that they change."
        self.whole = toggle("Whole song", lambda _: regions.act_on_selection(False), help, "chip")
        self.current, *self.chips = (
            toggle("", partial(self._choose, index), "", "chip", "Region") for index in range(1 + _MAX_CHIPS)
        )
        help = "Give a part of the song settings of its own. This selects a few seconds; or drag over any lane."
        self.add = Button("+", partial(regions.select_at_playhead, step.id), help, "chip", "New region")
        line, grid = QGridLayout(), QGridLayout()
        for layout, chips in ((line, (self.whole, self.current)), (grid, self.chips)):
            layout.setSpacing(3)
            for index, chip in enumerate(chips):
                chip.setMinimumWidth(40)
                layout.addWidget(chip, *divmod(index, 2))
                layout.setColumnStretch(index % 2, 1)
        line.addWidget(self.add, 0, 2)
        self.setLayout(column(line))

        self.off = Check("Off here", self._switch, "Switch this step off in this span.")
        help = "Make these settings those of the whole song, and remove the region."
        self.everywhere = Button("Use everywhere", self._use_everywhere, help, "flat")
        help = "Give this span the settings of the whole song again."
        self.delete = Button("Delete", self._delete, help, "flat", "Delete region")
        self._span_controls = QWidget()
        actions = row(self.off, STRETCH, self.everywhere, self.delete, spacing=0)
        self._span_controls.setLayout(column(label("Settings now change this span only.", "note"), actions, spacing=3))
        self.details = QWidget()
        self.details.setLayout(column(grid, self._span_controls, spacing=4))

    def refresh(self, step: Step) -> None:
        self._step = step
        selected, active = self._regions.selected_span(step), self._regions.span(step)
        centre_s = selected[0] if selected else 0.0
        spans = sorted((region.span for region in step.regions), key=lambda span: abs(span[0] - centre_s))
        current = [selected] if selected else spans[:1]
        listed = sorted(spans[:_MAX_CHIPS]) if spans != current else []
        self._spans = current + listed
        self.whole.setChecked(active is None)
        chips = (self.current, *self.chips)
        for index, chip in enumerate(chips):
            chip.setVisible(index < len(self._spans))
        for chip, span in zip(chips, self._spans, strict=False):
            chip.show_text(span_text(span))
            chip.setChecked(span == active)
            chip.setToolTip(tip(f"{_summary(step, span)} Click to change the settings of this span alone."))
        self._span_controls.setVisible(active is not None)
        self.details.setVisible(active is not None or bool(listed))
        parts = pieces(step, active) if active else []
        self.off.setChecked(bool(parts) and all(piece.off for piece in parts))
        self.everywhere.setEnabled(len(parts) == 1 and bool(parts[0].changes) and not parts[0].off)
        self.delete.setEnabled(any(piece.has_effect for piece in parts))

    def _choose(self, index: int, _: bool) -> None:
        span = self._spans[index]
        self._regions.select(self._step.id, span)
        self._viewport.reveal(round(span[0] * self._viewport.rate))

    def _switch(self, off: bool) -> None:
        if span := self._regions.span(self._step):
            self._regions.switch(self._step.id, span, off)

    def _use_everywhere(self) -> None:
        if span := self._regions.span(self._step):
            self._regions.use_everywhere(self._step.id, span)

    def _delete(self) -> None:
        if span := self._regions.span(self._step):
            self._regions.clear(self._step.id, span)


def _summary(step: Step, span: Span) -> str:
    parts = pieces(step, span)
    if all(piece.off for piece in parts):
        return "The step is off here."
    labels = dict.fromkeys(text for piece in parts for text in changed_labels(step, piece))
    return f"Different here: {', '.join(labels)}." if labels else "The selection."

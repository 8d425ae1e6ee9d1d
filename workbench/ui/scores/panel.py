"""The Scores dock."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QGridLayout, QWidget

from workbench.app.monitor import Alone, Monitor
from workbench.app.scoring import Scoreboard, Scoring, part_address
from workbench.app.session import Session
from workbench.app.stem_colours import StemColours
from workbench.core.messages import clock
from workbench.engine.rendition import Rendition
from workbench.evaluation.measures import VARIANTS
from workbench.evaluation.renditions import reference_names, stem_names
from workbench.project.steps import Role
from workbench.ui.scores.drawing import Distribution, with_unit
from workbench.ui.scores.stem_scores import CARD_MARGIN, FigureRow, ScoreCard
from workbench.ui.widgets.basics import (
    STRETCH,
    Button,
    Picker,
    column,
    discard,
    label,
    panel,
    row,
    scrolling,
    sentence,
    show_text,
    tip,
    toggle,
)
from workbench.ui.widgets.timing import keep_fresh

_PARTS = {
    "reference": "What the stem should sound like.",
    "target": "The part of the stem that is its reference.",
    "interference": "The part of the stem that leaked in from other references.",
    "artefacts": "The part of the stem that no mix of the references explains, filtering included.",
}


class ScoresPanel(QWidget):
    def __init__(
        self,
        session: Session,
        monitor: Monitor,
        scoring: Scoring,
        colours: StemColours,
        add_stems: Callable[[Role], object],
    ) -> None:
        super().__init__()
        self._session, self._monitor, self._scoring, self._colours = session, monitor, scoring, colours
        self.rows: dict[str, ScoreCard] = {}
        titles = {key: variant.title for key, variant in VARIANTS.items()}
        self.variant = Picker("Measure", titles, lambda key: self._scoring.use(VARIANTS[key]))
        help = "Score the lanes against the true stems, or a step's stems against its inputs to see what it preserved."
        self.against = Picker("Scored against", {}, self._scoring.compare_with_inputs, help)
        self.hint, self.problem = label("", "muted", wrap=True), label("", "bad", wrap=True)
        help = "Choose the song's true stems, such as bass.wav and drums.wav."
        self.load = Button("Load reference stems…", lambda: add_stems("reference"), help)

        self.span, self._heading, self._list = label("", "muted"), FigureRow("muted"), column(spacing=5)
        self._heading.setContentsMargins(CARD_MARGIN, 0, CARD_MARGIN, 0)
        self.span.setContentsMargins(CARD_MARGIN, 3, 0, 0)
        self.distribution, self._frames = Distribution(colours), label("", "muted")
        self.heard = Picker("Stem to hear", {}, self._change_heard, "The stem whose parts the buttons below play.")
        self.listen = {
            part: toggle(part.title(), partial(self._hear, part), f"{help} Click again for the lanes.", "solo")
            for part, help in _PARTS.items()
        }
        buttons = QGridLayout()
        buttons.setSpacing(3)
        for index, button in enumerate(self.listen.values()):
            buttons.addWidget(button, *divmod(index, 2))
        picking = row(label("Hear the parts of", "muted"), self.heard)
        picking.setStretch(1, 1)
        self._details, self._results, content = QWidget(), QWidget(), panel()
        self._details.setLayout(column(column(self._frames, self.distribution, spacing=3), picking, buttons))
        self._results.setLayout(column(self.span, self._heading, self._list, self._details, spacing=4))
        self._details.setContentsMargins(0, 6, 0, 0)
        for widget in (self.problem, self.load, self._results):
            widget.hide()
        parts = (self.variant, self.against, self.problem, self.hint, self.load, self._results, STRETCH)
        content.setLayout(column(*parts, margin=8, spacing=5))
        self.setLayout(column(scrolling(content)))
        keep_fresh(self, self._refresh, scoring.changed, session.rendered, monitor.changed)

    def _refresh(self) -> None:
        scoring, rendition = self._scoring, self._session.rendition
        if not rendition:
            return
        steps = {
            step.id: f"Step {number} against its {'inputs' if len(step.inputs) > 1 else 'input'}"
            for number, step in enumerate(rendition.project.steps, 1)
            if step.id in rendition.playing
        }
        self.against.offer({"": "Lanes against the references", **steps})
        self.against.choose(scoring.against_step)
        self.variant.choose(next(key for key, variant in VARIANTS.items() if variant is scoring.variant))
        self.variant.setToolTip(tip(scoring.variant.help))
        show_text(self.problem, sentence(str(scoring.problem or "")))
        show_text(self.hint, "" if scoring.board or scoring.problem else self._hint(rendition))
        self.load.setVisible(not reference_names(rendition))
        self._results.setVisible(scoring.board is not None)
        if scoring.board:
            self._show_board(scoring.board, rendition)

    def _hint(self, rendition: Rendition) -> str:
        if self._scoring.outdated:
            return "Scoring…"
        if not reference_names(rendition):
            return "If you have this song's true stems, load them to score each lane, and to find the best settings."
        if stem_names(rendition):
            return ""
        if rendition.problems():
            return "There are no stems to score, because a step cannot run. Its card says why."
        return "Add a step, and its stems are scored here."

    def _show_board(self, board: Scoreboard, rendition: Rendition) -> None:
        comparison = board.comparison
        (start, stop), rate = comparison.spans[0], comparison.rate
        whole = stop - start == rendition.mixture.length
        self.span.setText("Whole song" if whole else f"Selection, {clock(start / rate, 1)} to {clock(stop / rate, 1)}")
        self._heading.show_figures(list(board.variant.labels.values()))
        self._heading.name.setText(board.variant.unit or "lower is better")
        self._heading.setToolTip(tip(board.variant.help))
        if list(self.rows) != list(comparison.stems):
            for old in self.rows.values():
                discard(old)
            self.rows = {
                stem: ScoreCard(self._session, self._scoring, self._colours, stem) for stem in comparison.stems
            }
            for new in self.rows.values():
                self._list.addWidget(new)
        for entry in self.rows.values():
            entry.refresh(board, rendition)
        self._details.setVisible(bool(comparison.scored))
        waiting = "" if board.over_time else "…"
        self._frames.setText(f"{with_unit(board.variant)}, in frames of {comparison.frame_s:g} s{waiting}")
        self.distribution.show_frames(board.over_time, board.variant)
        self.heard.offer({stem: rendition.name(stem) for stem in comparison.scored})
        for part, button in self.listen.items():
            button.setChecked(self._monitor.heard == Alone(part_address(self.heard.currentData(), part)))

    def _hear(self, part: str, on: bool) -> None:
        self._monitor.hear(part_address(self.heard.currentData(), part) if on else None)

    def _change_heard(self, stem: str) -> None:
        for part, button in self.listen.items():
            if button.isChecked():
                self._hear(part, True)

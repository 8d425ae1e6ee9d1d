"""One stem in the Scores dock: its figures, its references and its gauge."""

import math
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QMenu, QSizePolicy, QWidget

from workbench.app.scoring import Scoreboard, Scoring
from workbench.app.session import Session
from workbench.app.stem_colours import StemColours
from workbench.engine.rendition import Rendition
from workbench.evaluation.measures import Variant
from workbench.evaluation.renditions import reference_names
from workbench.ui.scores.drawing import Gauge, figure
from workbench.ui.theme import current_theme
from workbench.ui.widgets.basics import Button, column, describe, label, literal, row, set_role, show_text

_MAX_FIGURES = 4
_FIGURES_WIDTH, _MIN_FIGURE_WIDTH = 156, 48
_UNDEFINED = "–"
CARD_MARGIN = 6


def _texts(scores: list[float], decimals: int) -> list[str]:
    """A column has no room for the word "undefined", but a whole row has."""
    if all(map(math.isnan, scores)):
        return ["undefined"]
    return [_UNDEFINED if math.isnan(score) else figure(score, decimals) for score in scores]


class FigureRow(QWidget):
    """A name, and figures in columns that line up from row to row."""

    def __init__(self, role: str = "") -> None:
        super().__init__()
        self.name, self.cells = label("", role), [label("", role) for _ in range(_MAX_FIGURES)]
        self.name.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        layout: QBoxLayout = row(self.name, *self.cells, spacing=0)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        for cell in self.cells:
            cell.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)

    def show_figures(self, texts: list[str]) -> None:
        for index, cell in enumerate(self.cells):
            cell.setVisible(index < len(texts))
            if index < len(texts):
                cell.setText(texts[index])
                cell.setFixedWidth(max(_FIGURES_WIDTH // len(texts), _MIN_FIGURE_WIDTH))


class ScoreCard(QWidget):
    def __init__(self, session: Session, scoring: Scoring, colours: StemColours, stem: str) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        set_role(self, "card")
        self._session, self._scoring, self._colours, self._stem = session, scoring, colours, stem
        self.figures, self.gauge = FigureRow(), Gauge(colours, stem)
        help = "The references that this stem is scored against. Tick several to score against their sum."
        self.pairing = Button("", None, help, "flat-menu", "Pairing")
        self.pairing.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.menu = QMenu(self.pairing)
        self.menu.aboutToShow.connect(self._fill_menu)
        self.pairing.setMenu(self.menu)
        self._references: tuple[str, ...] = ()
        self._variant: Variant | None = None
        self._pairing_text = ""
        self.flags = label(wrap=True)
        self.flags.hide()
        self.setLayout(column(self.figures, self.pairing, self.gauge, self.flags, margin=CARD_MARGIN, spacing=0))

    def refresh(self, board: Scoreboard, rendition: Rendition) -> None:
        """Figures that are being recomputed stay, dimmed."""
        stem, variant = self._stem, board.variant
        name, self._references = rendition.name(stem), board.comparison.pairs[stem]
        self.figures.name.setText(name)
        describe(self.figures.name, name)
        style = f"QLabel {{ color: {current_theme().ink(self._colours.of(stem)).name()}; font-weight: bold }}"
        if style != self.figures.name.styleSheet():
            self.figures.name.setStyleSheet(style)
        scores = board.tables.get("stems", {}).get(stem)
        if not self._references:
            self.figures.show_figures(["not scored"])
        elif scores:
            self.figures.show_figures(_texts(list(scores.values()), variant.decimals))
        elif variant is not self._variant:
            self.figures.show_figures(["…"] * len(variant.labels))
        for cell, measure in zip(self.figures.cells, variant.labels.values(), strict=False):
            text = "undefined" if cell.text() == _UNDEFINED else cell.text()
            help = f"{measure} ({variant.title}). A dash is undefined, as is the SIR without a second reference."
            describe(cell, f"{measure} of {name}: {text}", help)
            set_role(cell, "muted" if self._scoring.outdated or not scores or not self._references else "")
        lead = variant.lead
        floor, score, ceiling = (board.tables.get(kind, {}).get(stem) for kind in ("floor", "stems", "ceiling"))
        if floor and score and ceiling:
            self.gauge.show_values((floor[lead], score[lead], ceiling[lead]), variant)
        elif variant is not self._variant or not floor:
            self.gauge.show_values(None, variant)
        self.gauge.setVisible(bool(self._references and board.comparison.mixture))
        self._variant = variant
        show_text(self.flags, "\n".join(flag.text for flag in board.flags[stem]))
        set_role(self.flags, "bad" if self._references else "muted")
        editable = not self._scoring.against_step
        listed = " + ".join(map(rendition.name, self._references))
        self._pairing_text = f"against {listed}" if listed else "choose references"
        self.pairing.setEnabled(editable)
        self.pairing.setAccessibleName(f"Pairing of {name}: {self._pairing_text}")
        self._fit_pairing()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_pairing()

    def _fit_pairing(self) -> None:
        text = self.fontMetrics().elidedText(self._pairing_text, Qt.TextElideMode.ElideRight, self.width() - 38)
        self.pairing.setText(literal(text))

    def _fill_menu(self) -> None:
        session = self._session
        self.menu.clear()
        automatic = self.menu.addAction(
            "Automatic: by name, or else one to one", partial(self._scoring.pair, self._stem, None)
        )
        automatic.setCheckable(True)
        own_choice = session.project.pairings_of([self._stem])
        automatic.setChecked(not own_choice)
        self.menu.addSeparator()
        chosen = own_choice.get(self._stem, self._references)
        references = reference_names(session.rendition) if session.rendition else {}
        for key, name in references.items():
            toggled = [other for other in references if (other in chosen) != (other == key)]
            action = self.menu.addAction(literal(name), partial(self._scoring.pair, self._stem, toggled))
            action.setCheckable(True)
            action.setChecked(key in chosen)

"""The page between listeners: who is next, and, when asked for, the results."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QHideEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QGridLayout, QLineEdit, QSizePolicy, QWidget

from workbench.app.blind_testing import BlindTesting
from workbench.evaluation.listening_tests.model import CONTROLS, GRADES, TOP_SCORE, BlindTest
from workbench.evaluation.listening_tests.ratings import Mean, Results, means_csv, ratings_csv
from workbench.project.snapshots import LONGEST_NAME
from workbench.ui.compare.items import item_text
from workbench.ui.compare.setting_up import ChooseFile
from workbench.ui.theme import current_theme
from workbench.ui.widgets.basics import (
    STRETCH,
    Button,
    Check,
    Picker,
    clear,
    column,
    counted,
    describe,
    label,
    panel,
    row,
    scrolling,
    toggle,
)

_INSET = 6
_SCREENING = (
    "Leave out listeners who, on over 15% of their items, rate the hidden reference below 90 or the 7 kHz anchor "
    "above 90. Items on which over 25% of listeners rate that anchor so highly are not held against anyone."
)


class Interval(QWidget):
    """A mean and its confidence interval, on the five grades."""

    def __init__(self, mean: Mean, is_control: bool) -> None:
        super().__init__()
        self._mean, self._is_control = mean, is_control
        self.setMinimumSize(200, 26)

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, mean = current_theme(), self._mean

        def point(score: float, height: float = 0.5) -> QPointF:
            share = min(max(score / TOP_SCORE, 0.0), 1.0)
            return QPointF(_INSET + share * (self.width() - 2 * _INSET), height * self.height())

        with QPainter(self) as painter:
            painter.setPen(QColor(theme.line))
            for mark in range(0, TOP_SCORE + 1, TOP_SCORE // len(GRADES)):
                painter.drawLine(point(mark, 0), point(mark, 1))
            colour = QColor(theme.muted if self._is_control else theme.accent)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(colour, 2))
            painter.setBrush(colour)
            painter.drawLine(point(mean.value - (mean.margin or 0)), point(mean.value + (mean.margin or 0)))
            painter.drawEllipse(point(mean.value), 4, 4)


class ResultsPage(QWidget):
    def __init__(self, testing: BlindTesting, choose_file: ChooseFile) -> None:
        super().__init__()
        self._testing, self._choose_file = testing, choose_file
        self.listener = QLineEdit(placeholderText="Listener's name", maxLength=LONGEST_NAME)
        help = "A name that has been used goes on where that listener stopped, or repeats the test if they finished it."
        describe(self.listener, "Listener's name", help)
        self.listener.returnPressed.connect(self._begin)
        self.begin = Button("Start rating", self._begin, "Start, or go on, under this name.", "primary")
        self.summary, self.listeners = label("", wrap=True), label("", "muted", wrap=True)
        self.where, self.basis = label("", "muted", wrap=True), label("", "muted", wrap=True)
        self.where.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)

        help = "The results stay hidden until asked for, so that they do not sway the next listener."
        self.reveal = toggle("Show the results", self._reveal, help)
        self.screening = Check("Post-screening", lambda _: self.refresh(), _SCREENING)
        self.screening.setChecked(True)
        self.item = Picker("Item", {}, lambda _: self.refresh(), "The results of all items together, or of one.")
        self.item.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.item.setFixedWidth(220)
        self._table, content = QGridLayout(), panel("card")
        self._table.setVerticalSpacing(0)
        self._table.setHorizontalSpacing(14)
        for index, stretch in enumerate((2, 5)):
            self._table.setColumnStretch(index, stretch)
        content.setLayout(column(self._table, self.basis, self.listeners, STRETCH, margin=10, spacing=10))

        self.ratings = Button("Export ratings…", partial(self._export, "ratings"), "Write every rating as CSV.")
        self.means = Button("Export means…", partial(self._export, "means"), "Write the means and intervals as CSV.")
        self.another = Button("Another test", testing.close, "Set up or open another test. This one stays saved.")
        layout = column(
            self.summary,
            row(self.listener, self.begin),
            row(self.reveal, STRETCH, self.screening, self.item, spacing=12),
            scrolling(content),
            self.where,
            row(self.another, STRETCH, self.ratings, self.means),
            spacing=10,
        )
        layout.setStretch(3, 1)
        self.setLayout(layout)

    def refresh(self) -> None:
        test, revealed = self._testing.test, self.reveal.isChecked()
        assert test
        extent = f"{counted(len(test.conditions), 'sound')} in {counted(len(test.items), 'item')}"
        self.summary.setText(f"{extent}, against {test.reference_name}. Who is listening?")
        self.where.setText(f"Ratings are saved as they are given, in {self._testing.path}")
        self.item.offer(
            {"": "All items", **{str(n): f"Item {n + 1}: {item_text(i)}" for n, i in enumerate(test.items)}}
        )
        for widget in (self.screening, self.item):
            widget.setVisible(revealed)
        for control in (self.reveal, self.ratings, self.means):
            control.setEnabled(bool(test.ratings))
        if revealed:
            self._testing.analyse(self.screening.isChecked(), partial(self._show, test))
        else:
            self._show(test, None)

    def hideEvent(self, event: QHideEvent) -> None:
        self.reveal.setChecked(False)
        self.listener.clear()

    def _reveal(self, _: bool) -> None:
        self.refresh()
        self._testing.catch_up()

    def _begin(self) -> None:
        self._testing.begin(self.listener.text())

    def _show(self, test: BlindTest, results: Results | None) -> None:
        results = results if self.reveal.isChecked() else None
        excluded = results.excluded if results else {}
        verdict = "Left out" if self.screening.isChecked() else "Screening would leave out"
        lines = [
            f"{name}: {_progress(test, name)}." + (f" {verdict}: {excluded[name]}." if name in excluded else "")
            for name in test.listeners
        ]
        self.listeners.setText("\n".join(lines) or "Nobody has rated yet.")
        clear(self._table)
        self.basis.setVisible(results is not None)
        if results:
            means = results.means[int(self.item.currentData()) if self.item.currentData() else None]
            self.basis.setText(_basis(results, next(iter(means.values()), None)))
            if means:
                self._show_means(test, {key: means[key] for key in sorted(means, key=lambda key: -means[key].value)})

    def _show_means(self, test: BlindTest, means: dict[str, Mean]) -> None:
        grades = row(spacing=0)
        grades.setContentsMargins(_INSET, 0, _INSET, 4)
        for grade in GRADES:
            grades.addWidget(label(grade, "muted"), 1, Qt.AlignmentFlag.AlignCenter)
        self._table.addLayout(grades, 0, 1)
        self._table.addWidget(label("Mean", "muted"), 0, 2, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignTop)
        for line, (key, mean) in enumerate(means.items(), 1):
            name, figure = test.conditions[key], f"{mean.value:.1f}"
            figure += "" if mean.margin is None else f" ± {mean.margin:.1f}"
            interval = Interval(mean, key in CONTROLS)
            describe(interval, f"{name}: {figure}")
            self._table.addWidget(label(name, "muted" if key in CONTROLS else "", wrap=True), line, 0)
            self._table.addWidget(interval, line, 1)
            self._table.addWidget(label(figure), line, 2, Qt.AlignmentFlag.AlignRight)

    def _export(self, what: str) -> None:
        assert self._testing.path
        means = partial(means_csv, screening=self.screening.isChecked())
        table: Callable[[BlindTest], str] = means if what == "means" else ratings_csv
        suggestion = Path.home() / f"{self._testing.path.stem} {what}.csv"
        self._choose_file("Spreadsheet (*.csv)", suggestion, self._testing.exporter(table))


def _progress(test: BlindTest, listener: str) -> str:
    first, *repeats = (len(test.finished(run)) for run in test.runs_of(listener))
    again = "".join(f", and {count} in a repeat" for count in repeats)
    return f"{first} of {counted(len(test.items), 'item')} finished{again}"


def _basis(results: Results, mean: Mean | None) -> str:
    if mean is None:
        return "There is nothing to average: every listener is left out, or has yet to finish an item."
    if mean.count == 1:
        return "There are no confidence intervals, as those need a second listener or item."
    if len(results.counted) == 1:
        return f"With 95% confidence intervals over {mean.count} items. They speak for this one listener only."
    return f"With 95% confidence intervals over {mean.count} listeners."

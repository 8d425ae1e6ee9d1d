"""Find best settings and Sweep, on a step's card. Both need reference stems, and are absent without them."""

from functools import partial

import numpy as np
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QMenu, QWidget

from workbench.app.session import Session
from workbench.app.tuning import Sweep, Tuning, TuningRun
from workbench.core.messages import clock
from workbench.core.parameters import Number
from workbench.core.plots import Axis, Curve, Plot
from workbench.core.slider_scale import SliderScale
from workbench.evaluation.renditions import reference_names
from workbench.evaluation.score_text import decimals_to_tell_apart
from workbench.evaluation.tuning.search import main_parameters, tunable
from workbench.evaluation.tuning.tuner import JUDGED_S
from workbench.methods.contract import Separator
from workbench.project.regions import settings_in
from workbench.ui.scores.drawing import figure
from workbench.ui.widgets.bar import Bar
from workbench.ui.widgets.basics import STRETCH, Button, column, label, row, sentence, set_role
from workbench.ui.widgets.icons import close_button
from workbench.ui.widgets.plot import PlotView

_PLOT_HEIGHT = 140
_PROGRESS_MS = 100
# The far ends of a range can score so badly that they would flatten the peak.
_SHOWN_RANGE_DB = 20.0


class AutoTune(QWidget):
    """The progress and outcome of a run. The card puts `buttons` below its form."""

    def __init__(self, session: Session, tuning: Tuning, step_id: str) -> None:
        super().__init__()
        self._session, self._tuning, self._step_id = session, tuning, step_id
        help = "Search for the settings that bring the stems closest to the references, in the chosen span or the song."
        self.start = Button("Find best settings", partial(self._tuning.tune, step_id), help, "small")
        help = "Plot how close the stems come to the references (mean SI-SDR) over the whole range of one setting."
        self.sweep = Button("Sweep", None, help, "flat-menu")
        self.menu = QMenu(self.sweep)
        self.menu.aboutToShow.connect(self._fill_menu)
        self.sweep.setMenu(self.menu)
        self.buttons = row(self.start, self.sweep, STRETCH, spacing=4)

        self.progress = Bar("Progress of the search")
        self.stop = Button(
            "Stop", self._tuning.stop, "Stop now. A search keeps the best settings that it has found.", "small"
        )
        self.dismiss = close_button("Hide the result", self._tuning.dismiss)
        self.outcome = label("", "muted", wrap=True)
        self.plot = PlotView(_PLOT_HEIGHT, self._go_to)
        self._plotted: object = None
        line = row(self.outcome, self.stop, self.dismiss)
        line.setStretch(0, 1)
        self.setLayout(column(line, self.progress, self.plot, spacing=3))
        self._ticker = QTimer(self, interval=_PROGRESS_MS)
        self._ticker.timeout.connect(self._show_progress)
        self.hide()

    @property
    def _run(self) -> TuningRun | None:
        run = self._tuning.run
        return run if run and run.step_id == self._step_id else None

    @property
    def _separator(self) -> Separator:
        run = self._run
        return settings_in(self._session.project.step(self._step_id), run.region if run else None)

    def refresh(self) -> None:
        run, separator = self._run, self._separator
        rendition = self._session.rendition
        can_score = bool(rendition and reference_names(rendition) and self._step_id in rendition.playing)
        self.start.setVisible(can_score and bool(main_parameters(separator)))
        self.sweep.setVisible(can_score and bool(self._numbers()))
        self.start.setEnabled(not (run and run.running))
        self.setVisible(run is not None)
        if not run:
            return
        if run.running and not self._ticker.isActive():
            self.progress.show_share(0)
            self._ticker.start()
        self.progress.setVisible(run.running)
        self.stop.setVisible(run.running)
        self.dismiss.setVisible(not run.running)
        self.plot.setVisible(run.sweep is not None)
        set_role(self.outcome, "bad" if run.problem else "muted")
        self.outcome.setText(self._words(run))
        if run.sweep and self._plotted != (plotted := (run.sweep, getattr(separator, run.swept))):
            self._plotted = plotted
            self.plot.show_plot(_sweep_plot(run.sweep, self._numbers()[run.swept], plotted[1]))

    def _show_progress(self) -> None:
        if (run := self._run) and run.running:
            self.progress.show_share(self._tuning.jobs.fraction or 0)
            self.outcome.setText(self._words(run))
        else:
            self._ticker.stop()

    def _words(self, run: TuningRun) -> str:
        if run.problem:
            return sentence(str(run.problem))
        if run.swept:
            return "Sweeping…" if run.running else f"Click the plot to use that value.{self._basis(run)}"
        if run.trials:
            decimals = decimals_to_tell_apart(run.trials[0].score_db, run.trials[1].score_db)
            first, best = (figure(trial.score_db, decimals) for trial in run.trials)
            improved = run.trials[0] != run.trials[1]
            words = f"Mean SI-SDR {first} → {best} dB" if improved else f"Found nothing better than {first} dB SI-SDR."
            return words + self._basis(run)
        tuner = run.tuner
        return f"Best so far: {figure(tuner.best.score_db)} dB" if tuner else "Searching…"

    def _basis(self, run: TuningRun) -> str:
        """What the result was measured against, any reason to doubt it, and on which part of the file."""
        return "".join(f"\n{line}" for line in (f"For {run.aim}.", *run.notes)) + self._judged(run)

    def _judged(self, run: TuningRun) -> str:
        """A result outlasts the selection that it is for, and excerpts score otherwise than the whole."""
        if not (rendition := self._session.rendition):
            return ""
        rate, (start, stop) = rendition.mixture.rate, run.span or (0, rendition.mixture.length)
        where = f"{clock(start / rate, 1)} to {clock(stop / rate, 1)}" if run.span else "the file"
        scope = " The settings are for that span alone." if run.region else ""
        if stop - start > JUDGED_S * rate:
            return f"\nJudged on excerpts from {where}.{scope}"
        return f"\nJudged on {where}.{scope}" if run.span else ""

    def _numbers(self) -> dict[str, Number]:
        declared = self._separator.declared()
        return {name: entry for name in tunable(self._separator) if isinstance(entry := declared[name], Number)}

    def _fill_menu(self) -> None:
        self.menu.clear()
        for name, number in self._numbers().items():
            self.menu.addAction(number.label, partial(self._tuning.sweep, self._step_id, name))

    def _go_to(self, value: float, _: float) -> None:
        if (run := self._run) and run.sweep:
            nearest = SliderScale(self._numbers()[run.swept], run.sweep.values[-1]).rounded(value)
            self._tuning.use_swept_value(nearest)


def _sweep_plot(sweep: Sweep, number: Number, current: float) -> Plot:
    defined = sweep.scores_db[~np.isnan(sweep.scores_db)]
    top, bottom = float(defined.max()), max(float(defined.min()), float(defined.max()) - _SHOWN_RANGE_DB)
    room = 0.1 + 0.06 * (top - bottom)
    limits = (bottom - room, top + room)
    curves = (Curve(sweep.values, sweep.scores_db), Curve(np.full(2, current), np.array(limits), style="dashes"))
    span = (float(sweep.values[0]), float(sweep.values[-1]))
    x = Axis(number.label, number.unit, log=number.log and span[0] > 0, limits=span)
    caption = "The stems' mean SI-SDR. The dashed line is the present value."
    return Plot("", x, Axis("Mean SI-SDR", "dB", limits=limits), curves, caption=caption)

"""What a step's card shows for the parameters that are drawn, which the generated form leaves out."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from functools import partial
from typing import Any

from PySide6.QtWidgets import QWidget

from workbench.app import chain
from workbench.app.pan_profile import PanProfile
from workbench.app.session import Session
from workbench.app.stem_colours import StemColours
from workbench.app.strokes import route_text
from workbench.core.parameters import Intervals
from workbench.engine.rendition import Rendition
from workbench.methods.denoise.method import Denoise
from workbench.methods.fill import Fill
from workbench.methods.follow.method import Follow
from workbench.methods.paint.edits import Edits
from workbench.methods.paint.method import Paint
from workbench.methods.pan.method import CENTRE, RANGES, THIRDS, Pan
from workbench.project.hand_edits import strokes_of
from workbench.project.steps import Step, stem_address
from workbench.ui.following.editor import MarksEditor
from workbench.ui.painting.cleaning import SpansEditor
from workbench.ui.painting.pan_plot import PanPlot, position_text
from workbench.ui.widgets.basics import STRETCH, Button, column, counted, label, row
from workbench.ui.widgets.icons import close_button
from workbench.ui.widgets.timing import listen

Tune = Callable[[Mapping[str, Any], Hashable], object]


class StrokesEditor(QWidget):
    def __init__(self, session: Session, step_id: str, tune: Tune) -> None:
        super().__init__()
        self._session, self._step_id = session, step_id
        self.guide, self.count = label("", "muted", wrap=True), label()
        help = "Remove all strokes. Undo brings them back."
        self.clear = Button("Clear", lambda: tune({"strokes": ()}, None), help, "small", "Clear the strokes")
        help = "Drop the second input, so that what you paint on the first becomes a stem of its own."
        self.cut = Button("Cut out a new stem instead", self._keep_first_input, help, "small")
        self.setLayout(column(self.guide, self.cut, row(self.count, STRETCH, self.clear), spacing=4))

    def refresh(self, step: Step, rendition: Rendition) -> None:
        assert isinstance(step.separator, Paint)
        count, names = len(step.separator.strokes), [rendition.name(entry.address) for entry in step.inputs]
        self.count.setText(counted(count, "stroke") if count else "No strokes")
        self.clear.setEnabled(count > 0)
        self.cut.setVisible(len(names) > 1)
        if self._session.project.branches[:1] != (step.id,):
            self.guide.setText("Click here to paint more into this step.")
        elif len(names) > 1:
            self.guide.setText(f"Paint on “{names[0]}” or “{names[1]}” to move that sound to the other.")
        else:
            self.guide.setText("Paint on any lane, with the tools above the lanes. What you paint becomes a new stem.")

    def _keep_first_input(self) -> None:
        chain.rewire(self._session, self._step_id, self._session.project.step(self._step_id).inputs[:1])


class EditsSummary(QWidget):
    """Says how many strokes move sound where."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.routes = label("", "muted", wrap=True)
        self.setLayout(column(self.routes))

    def refresh(self, step: Step, rendition: Rendition) -> None:
        counts = Counter(route_text(self._session.project, step, stroke) for stroke in strokes_of(step))
        lines = [f"{counted(count, 'stroke')}: {route}" for route, count in counts.items()]
        self.routes.setText("\n".join(lines) or "Paint on any lane, with the tools above the lanes.")


class RangesEditor(QWidget):
    def __init__(self, colours: StemColours, profile: PanProfile, tune: Tune) -> None:
        super().__init__()
        self._colours, self._profile, self._tune = colours, profile, tune
        self._names: list[str] = []
        self.plot, self.readout = PanPlot(self._set), label("", "muted", wrap=True)
        help = "One range that extracts the centre, where lead voice, bass and kick usually are."
        self.centre = Button("Centre", partial(self._set, CENTRE), help, "small", "Extract the centre")
        help = "Three ranges: left, centre and right."
        self.thirds = Button("L · C · R", partial(self._set, THIRDS), help, "small", "Left, centre and right")
        self.add = Button("+ Range", self._add, "Add a range at the strongest free position.", "small", "Add range")
        self.remove = close_button("Remove range", self._remove, "Remove the chosen range.")
        buttons = row(self.centre, self.thirds, STRETCH, self.add, self.remove, spacing=3)
        self.setLayout(column(self.plot, self.readout, buttons, spacing=3))
        listen(self, profile.arrived, self.plot.show_profile)

    def refresh(self, step: Step, rendition: Rendition) -> None:
        assert isinstance(step.separator, Pan)
        ranges = step.separator.ranges
        stems = [stem_address(step.id, stem) for stem in step.separator.range_stems]
        self._names = [rendition.name(stem) for stem in stems]
        self.plot.show_ranges(ranges, [self._colours.of(stem) for stem in stems])
        self.add.setEnabled(len(ranges) < RANGES.most)
        self.remove.setEnabled(len(ranges) > 1)
        self._show_readout()
        if node := step.id in rendition.steps and rendition.steps[step.id].node:
            self._profile.request(node.sources[0], step.separator.window_ms)

    def _show_readout(self) -> None:
        low, high = self.plot.ranges[self.plot.chosen]
        self.readout.setText(f"{self._names[self.plot.chosen]}: {position_text(low)} to {position_text(high)}")

    def _set(self, ranges: Intervals, gesture: Hashable = None) -> None:
        self._show_readout()
        self._tune({"ranges": ranges}, gesture)

    def _add(self) -> None:
        new = self._profile.strongest_free_range(self.plot.ranges)
        self._set((*self.plot.ranges, new)[: RANGES.most])

    def _remove(self) -> None:
        kept = tuple(edges for index, edges in enumerate(self.plot.ranges) if index != self.plot.chosen)
        self._set(kept or self.plot.ranges)


def editors_for(
    session: Session, colours: StemColours, step: Step, tune: Tune
) -> list[StrokesEditor | EditsSummary | RangesEditor | SpansEditor | MarksEditor]:
    if isinstance(step.separator, Denoise):
        hint = "It finds the noise by itself. To teach it, select noise alone and choose Edit > Learn as noise."
        return [SpansEditor("learn_from", "Learnt from", hint, tune)]
    if isinstance(step.separator, Fill):
        return [SpansEditor("spans", "Filled in", "Select a gap or a blemish, and choose Edit > Fill in.", tune)]
    if isinstance(step.separator, Follow):
        return [MarksEditor(tune)]
    if isinstance(step.separator, Edits):
        return [EditsSummary(session)]
    if isinstance(step.separator, Paint):
        return [StrokesEditor(session, step.id, tune)]
    return [RangesEditor(colours, PanProfile(session), tune)] if isinstance(step.separator, Pan) else []

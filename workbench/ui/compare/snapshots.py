"""The list of snapshots, and the choice of A and B."""

import math
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from workbench.app.comparing import PRESENT, SIDES, Comparing
from workbench.app.monitor import Audition, Monitor
from workbench.project.model import Snapshot
from workbench.ui.widgets.basics import (
    STRETCH,
    Button,
    column,
    describe,
    discard,
    label,
    row,
    set_role,
    tip,
    toggle,
)
from workbench.ui.widgets.icons import close_button, hear_button
from workbench.ui.widgets.number import InlineEdit, number_text
from workbench.ui.widgets.timing import keep_fresh


def _summary(snapshot: Snapshot) -> str:
    methods = " → ".join(step.separator.title for step in snapshot.state.steps if not step.bypassed)
    chain = methods or "No steps"
    return f"{chain}, binaural" if snapshot.binaural else chain


class SnapshotCard(QWidget):
    def __init__(self, comparing: Comparing, key: str) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self._comparing, self._key = comparing, key
        self.hear = hear_button(lambda on: comparing.hear(key if on else None))
        self.name = InlineEdit("Snapshot's name", partial(comparing.rename, key), "Click to rename.")
        self.sides = {side: toggle(side, partial(self._assign, side), role="solo") for side in SIDES}
        self.detail = label("", "muted", wrap=True)
        self.edit = Button("Edit", partial(comparing.return_to, key), role="small")
        self.delete = close_button("Delete", partial(comparing.delete, key))
        heading = label("Present work", "heading")
        top = row(self.hear, heading, self.name, *self.sides.values(), spacing=4)
        bottom = row(self.detail, self.edit, self.delete, spacing=4)
        top.setStretch(2, 1)
        top.setStretch(1, 1)
        bottom.setStretch(0, 1)
        self.setLayout(column(top, bottom, margin=6, spacing=3))
        for unused in (self.name, self.edit, self.delete) if key == PRESENT else (heading,):
            unused.hide()

    def _assign(self, side: str, _: bool) -> None:
        self._comparing.assign(side, self._key)

    def refresh(self, snapshot: Snapshot, sides: dict[str, str]) -> None:
        name, heard = f"“{snapshot.name}”", self._comparing.wanted == self._key
        set_role(self, "chosen-card" if heard else "card")
        self.hear.setChecked(heard)
        self.name.show_value(snapshot.name)
        describe(self.hear, f"Hear {name}", f"Hear {name} at matched loudness; again to stop comparing.")
        describe(self.edit, f"Edit {name}", f"Replace the present work with {name}. Undo brings it back.")
        describe(self.delete, f"Delete {name}", f"Delete {name}. Undo brings it back.")
        for side, button in self.sides.items():
            button.setChecked(sides[side] == self._key)
            describe(button, f"Use {name} as {side}", f"Put {name} on the {side} button of the transport bar.")
        problem = self._comparing.match.problems.get(self._key)
        self.detail.setText(problem or self._level() or _summary(snapshot))
        self.detail.setToolTip(tip(_summary(snapshot)))
        set_role(self.detail, "bad" if problem else "muted")

    def _level(self) -> str:
        match = self._comparing.match
        if (level := match.levels.get(self._key)) is None:
            return ""
        if level.silent:
            return "Silent here, so not matched"
        gain_db = 20 * math.log10(match.gains[self._key])
        return f"{number_text(round(level.lufs, 1))} LUFS, {abs(gain_db):.1f} dB down"


class SnapshotsPanel(QWidget):
    def __init__(self, monitor: Monitor, comparing: Comparing, show_test: Callable[[], object]) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        set_role(self, "panel")
        self._monitor, self._comparing = monitor, comparing
        self.cards: dict[str, SnapshotCard] = {}
        self.take = Button("Keep a snapshot", comparing.take, "Keep the chain, the mix and the stage as they are (K).")
        self.test = Button("Blind test…", show_test, "Rate the snapshots in a blind, MUSHRA-like listening test.")
        self.state, self._list = label("", "muted", wrap=True), column(spacing=5)
        self.setLayout(column(row(self.take, self.test), self._list, self.state, STRETCH, margin=8, spacing=7))
        keep_fresh(self, self.refresh, comparing.changed, monitor.changed)

    def refresh(self) -> None:
        choices, sides = self._comparing.choices, self._comparing.sides
        for key in [key for key in self.cards if key not in choices]:
            self._list.removeWidget(self.cards[key])
            discard(self.cards.pop(key))
        for place, (key, snapshot) in enumerate(choices.items()):
            if key not in self.cards:
                self.cards[key] = SnapshotCard(self._comparing, key)
                self._list.insertWidget(place, self.cards[key])
            elif self._list.indexOf(self.cards[key]) != place:
                self._list.insertWidget(place, self.cards[key])
            self.cards[key].refresh(snapshot, sides)
            self.cards[key].setEnabled(not self._monitor.blind)
        self.state.setText(self._explanation(choices))

    def _explanation(self, choices: dict[str, Snapshot]) -> str:
        wanted, monitor = self._comparing.wanted, self._monitor
        if monitor.blind:
            return "A blind test is playing."
        if len(choices) == 1:
            return "Keep a snapshot, change something, and hear whether it helped with A and B in the bar above."
        if wanted is None:
            return "Press C to switch between A and B while the song plays. All are matched to the quietest."
        if not isinstance(monitor.heard, Audition):
            return "Matching loudness…"
        where = "the selection" if monitor.selection else "the song"
        lanes = "" if wanted == PRESENT else " The lanes still show your present work."
        return f"Hearing “{choices[wanted].name}”, matched over {where}.{lanes} Any edit ends the comparison."

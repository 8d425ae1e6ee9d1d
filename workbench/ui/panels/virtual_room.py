"""Records stems in a simulated room, and opens the result as a mixture with its references."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QWidget

from workbench.app.exporting import Exporting
from workbench.engine.rendition import Rendition
from workbench.project.steps import STEM_ROLES
from workbench.spatial.virtual_room import VirtualRoom
from workbench.ui.widgets.basics import STRETCH, Button, Check, column, label, panel, row, show_text
from workbench.ui.widgets.focus import Dialog
from workbench.ui.widgets.folder import FolderField
from workbench.ui.widgets.form import ParameterForm
from workbench.ui.widgets.plot import PlotView


class VirtualRoomDialog(Dialog):
    def __init__(
        self,
        name: str,
        rendition: Rendition,
        exporting: Exporting,
        settings: QSettings,
        open_paths: Callable[[list[Path]], object],
        parent: QWidget,
    ) -> None:
        """`name` is the song's."""
        super().__init__("Record in a virtual room", parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._exporting, self._open_paths, self._room = exporting, open_paths, VirtualRoom()
        loaded = [source.id for source in rendition.project.sources if source.role in STEM_ROLES]
        self._names = {address: rendition.name(address) for address in dict.fromkeys([*loaded, *rendition.lanes])}
        self.checks: dict[str, Check] = {}
        for index, (address, stem) in enumerate(self._names.items()):
            text = stem if address in loaded else f"{stem} (separated)"
            self.checks[address] = Check(text, lambda _: self._refresh(), "Put this stem in the room.")
            self.checks[address].setChecked(index < self._room.microphones)
        self.form, self._plan = ParameterForm(self._room, self._change), PlotView(captioned=True)
        self._plan.setMinimumSize(300, 280)
        self.folder, self.problem = FolderField(settings), label("", "bad", wrap=True)
        self.folder.suggest(f"{name} in a room")
        self.record = Button("Record", self._record, "Write the recording into the folder, and open it.", "primary")
        stems = column(label("Stems", "heading"), *self.checks.values(), STRETCH)
        self.form.setFixedWidth(240)
        card, body = panel("card"), row(stems, column(self.form, STRETCH), self._plan, margin=12, spacing=18)
        body.setStretch(2, 1)
        card.setLayout(body)
        buttons = row(STRETCH, Button("Close", self.close), self.record)
        self.setLayout(column(card, label("New folder", "muted"), self.folder, self.problem, buttons, margin=12))
        self._refresh()

    @property
    def _chosen(self) -> list[str]:
        return [address for address, check in self.checks.items() if check.isChecked()]

    def _change(self, changes: Mapping[str, Any], gesture: Hashable) -> None:
        self._room = self._room.changed(changes)
        self._refresh()

    def _refresh(self) -> None:
        self.form.show_values(self._room)
        plan, problem = self._room.plan([self._names[a] for a in self._chosen]), self._room.problem(len(self._chosen))
        self._plan.show_plot(replace(plan, caption="" if problem else plan.caption))
        show_text(self.problem, problem if self._names else "Load reference stems, or separate the song, first.")
        self.record.setEnabled(not problem)

    def _record(self) -> None:
        if not (folder := self.folder.path):
            show_text(self.problem, FolderField.NOT_A_PATH)
            return
        self._exporting.recording(self._room, self._chosen, folder, partial(self._open_paths, [folder]))
        self.close()

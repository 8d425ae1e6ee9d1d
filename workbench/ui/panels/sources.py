"""The Sources panel: reference and imported stems, to hear, align and remove."""

from collections.abc import Callable, Hashable

from PySide6.QtWidgets import QWidget

from workbench.app.monitor import Alone, Monitor
from workbench.app.session import Session
from workbench.core.parameters import Number
from workbench.project.steps import STEM_ROLES, Role, Source
from workbench.ui.widgets.basics import STRETCH, Button, clear, column, describe, label, panel, row, scrolling, toggle
from workbench.ui.widgets.icons import close_button, hear_button
from workbench.ui.widgets.number import InlineEdit, NumberEdit
from workbench.ui.widgets.timing import keep_fresh

_OFFSET = Number("Offset", "", -600_000, 600_000, unit="ms")
_TEXTS = {
    "reference": ("Reference stems", "The true stems, to hear, remix and score against."),
    "imported": ("Imported stems", "Another tool's stems, to hear, chain and score."),
}


class _SourceRow(QWidget):
    def __init__(self, session: Session, monitor: Monitor, source: Source) -> None:
        super().__init__()
        self._session, self._monitor, self._id = session, monitor, source.id
        self.hear = hear_button(self._hear, "Hear this alone. Click again to return to the lanes.")
        self.name = InlineEdit("Name", lambda text: session.edit(session.project.renaming(source.id, text)))
        self.offset = NumberEdit(_OFFSET, self._move)
        self.offset.setToolTip("Offset: how much later this stem plays than in its file.")
        self.offset.setFixedWidth(76)
        self.remove = close_button("Remove stem", lambda: session.edit(session.project.without(source.id)))
        self.setLayout(row(self.hear, self.name, self.offset, self.remove, spacing=4))

    def _hear(self, on: bool) -> None:
        self._monitor.hear(self._id if on else None)

    def _move(self, milliseconds: float, gesture: Hashable) -> None:
        self._session.edit(self._session.project.changing_source(self._id, offset_s=milliseconds / 1000))

    def refresh(self, source: Source) -> None:
        project = self._session.project
        self.hear.setChecked(self._monitor.heard == Alone(source.id))
        self.name.show_value(project.names.get(source.id, source.name))
        describe(self.name, "Name", str(source.path))
        self.offset.show_number(round(1000 * source.offset_s, 2))
        self.remove.setEnabled(len(project.sources) > 1)


class _Group(QWidget):
    def __init__(self, session: Session, monitor: Monitor, role: Role, load: Callable[[Role, bool], object]) -> None:
        super().__init__()
        self._session, self._monitor, self._role = session, monitor, role
        self.rows: dict[str, _SourceRow] = {}
        self._list = column(spacing=3)
        title, purpose = _TEXTS[role]
        help = "Put these stems in the lanes instead of the chain's. Click again to return."
        self.in_lanes = toggle("Show in lanes", self._show, help, "small", f"Show {title.lower()} in the lanes")
        buttons = row(
            Button("Add files…", lambda: load(role, False), "Audio files, or a .stem.mp4.", name=f"Add {role} files"),
            Button("Add folder…", lambda: load(role, True), "A folder of stems.", name=f"Add {role} folder"),
        )
        card = panel("card")
        heading = row(label(title, "heading"), STRETCH, self.in_lanes)
        card.setLayout(column(heading, label(purpose, "muted", wrap=True), self._list, buttons, margin=9))
        self.setLayout(column(card))

    def _show(self, wanted: bool) -> None:
        self._session.select_branch(self._role, wanted)
        self._monitor.hear_lanes()

    def refresh(self) -> None:
        session = self._session
        sources = [source for source in session.project.sources if source.role == self._role]
        if [source.id for source in sources] != list(self.rows):
            clear(self._list)
            self.rows = {source.id: _SourceRow(session, self._monitor, source) for source in sources}
            for line in self.rows.values():
                self._list.addWidget(line)
        for source in sources:
            self.rows[source.id].refresh(source)
        self.in_lanes.setVisible(bool(sources))
        self.in_lanes.setChecked(bool(session.rendition and self._role in session.rendition.playing))


class SourcesPanel(QWidget):
    def __init__(self, session: Session, monitor: Monitor, load: Callable[[Role, bool], object]) -> None:
        """`load` asks the user for stems of a role: a folder, or else files."""
        super().__init__()
        self.groups = {role: _Group(session, monitor, role, load) for role in STEM_ROLES}
        content = panel()
        content.setLayout(column(*self.groups.values(), STRETCH, margin=8, spacing=8))
        self.setLayout(column(scrolling(content)))
        keep_fresh(self, self._refresh, session.edited, session.rendered, monitor.changed)

    def _refresh(self) -> None:
        for group in self.groups.values():
            group.refresh()

"""The export panel. It is not modal: playing and tuning go on while it is open and while it writes."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSettings, QUrl
from PySide6.QtGui import QDesktopServices, QShowEvent
from PySide6.QtWidgets import QWidget

from workbench.app.exporting import Choose, Exporting, refusal
from workbench.app.monitor import Alone, Audition, Monitor, Patch
from workbench.app.session import Notice, Session
from workbench.core.errors import WorkbenchError
from workbench.core.messages import clock
from workbench.engine.rendition import Rendition
from workbench.engine.signals import Signal
from workbench.io.encoding.encoder import FORMATS
from workbench.spatial.signals import stage_mix
from workbench.tasks.export import Exported
from workbench.ui.widgets.bar import Bar
from workbench.ui.widgets.basics import (
    STRETCH,
    Button,
    Check,
    Picker,
    clear,
    column,
    counted,
    label,
    labelled,
    panel,
    row,
    show_text,
)
from workbench.ui.widgets.focus import Dialog
from workbench.ui.widgets.folder import FolderField
from workbench.ui.widgets.timing import keep_fresh

_CONTENTS = {"stems": "Stems, a file each", "mix": "The audible mix", "binaural": "Binaural mix"}


def _stems(ticked: dict[str, bool], rendition: Rendition) -> dict[str, Signal]:
    """A step that was still fitting when the user chose may have brought new lanes, which are wanted too."""
    chosen = (a for a in rendition.lanes + rendition.extras if ticked.get(a, a in rendition.lanes))
    return {rendition.names[address]: rendition.signals[address] for address in chosen}


def _mix(heard: Callable[[Rendition], Signal], rendition: Rendition) -> dict[str, Signal]:
    return {"mix": heard(rendition)}


def _binaural(rendition: Rendition) -> dict[str, Signal]:
    return {"binaural": stage_mix(rendition)}


class ExportPanel(Dialog):
    def __init__(
        self, session: Session, monitor: Monitor, exporting: Exporting, settings: QSettings, parent: QWidget
    ) -> None:
        super().__init__("Export", parent)
        self._session, self._monitor, self._exporting = session, monitor, exporting
        self._agreed: list[Path] = []
        help = "Stems ignore gain, mute and solo. The mix is what you hear; the binaural mix, from the stage."
        self.what = Picker("What to export", {}, lambda _: self._revise(), help)
        self.range = Picker("Range", {}, lambda _: self._revise())
        formats = {name: format.label for name, format in FORMATS.items()}
        self.format = Picker(
            "Format", formats, lambda _: self._revise(), "Only 32-bit float holds every level unchanged."
        )
        self.checks: dict[str, Check] = {}
        self._check_list, self._stems = column(spacing=5), QWidget()
        self._stems.setLayout(self._check_list)
        self.folder = FolderField(settings)
        self.folder.edit.textChanged.connect(lambda: self._revise())
        self.message, self._progress = label("", "bad", wrap=True), Bar()
        self.refusal = label("", "bad", wrap=True)
        self.start = Button("Export", self._export, role="primary")
        self.folder.edit.returnPressed.connect(self.start.click)
        self.cancel = Button("Cancel", self._cancel)
        self._fields = panel("card")
        self._stems_row = labelled("", self._stems)
        self.makeup = label("", "muted", wrap=True)
        self._makeup_row = labelled("", self.makeup)
        fields = (
            labelled("Export", self.what),
            self._stems_row,
            self._makeup_row,
            labelled("Range", self.range),
            labelled("Format", self.format),
        )
        place = (label("Folder", "muted"), self.folder)
        self._fields.setLayout(column(*fields, *place, margin=12, spacing=8))
        buttons = row(STRETCH, self.cancel, self.start)
        self.setLayout(column(self._fields, self.refusal, self.message, self._progress, STRETCH, buttons, margin=12))
        self.setMinimumWidth(460)
        self._session.opened.connect(lambda _: self._start_afresh())
        keep_fresh(self, self._refresh, self._session.rendered, monitor.changed)
        monitor.ticked.connect(self._show_progress)

    def showEvent(self, event: QShowEvent) -> None:
        if not self.folder.edit.text():
            self.folder.suggest(self._session.name)
            # Among the song's true stems, the exported ones would be taken for more of them.
            if any(source.path.parent == self.folder.path for source in self._session.project.sources):
                self.folder.suggest(f"{self._session.name} separated")
        self._revise()
        self._show_progress()
        self.start.setFocus()

    def _start_afresh(self) -> None:
        self.hide()
        self.folder.edit.clear()
        self.what.offer({})
        clear(self._check_list)
        self.checks = {}

    def _refresh(self) -> None:
        rendition, selection = self._session.rendition, self._monitor.selection
        if not rendition:
            return
        # While a fit runs, the rendition is that of an earlier chain, and the export itself checks the new one.
        is_current = rendition.project.steps == self._session.project.steps
        show_text(self.refusal, refusal(rendition) if is_current else "")
        addresses = rendition.lanes + rendition.extras
        # A step that is still fitting has no lanes yet, but the export waits for them.
        has_stems = bool(addresses) or not is_current
        had_stems = self.what.findData("stems") >= 0
        self.what.offer({key: text for key, text in _CONTENTS.items() if has_stems or key != "stems"})
        if has_stems and not had_stems:
            self.what.choose("stems")
        ranges = {"all": "The whole file"}
        if selection:
            times = " to ".join(clock(sample / rendition.mixture.rate) for sample in (selection.start, selection.stop))
            ranges["selection"] = f"The selection, {times}"
        self.range.offer(ranges)
        if addresses != tuple(self.checks):
            clear(self._check_list)
            self.checks = {address: Check("", lambda _: self._revise(), "Write this stem.") for address in addresses}
            for address, check in self.checks.items():
                check.setChecked(address in rendition.lanes)
                self._check_list.addWidget(check)
            self._revise()
        for address, check in self.checks.items():
            check.show_text(rendition.names[address])
        self._show_makeup()

    def _revise(self) -> None:
        """Any change withdraws the permission to replace files."""
        self._agreed = []
        self.start.setText("Export")
        show_text(self.message, "")
        self._stems_row.setVisible(self.what.currentData() == "stems")
        self._show_makeup()

    def _chosen(self) -> Choose:
        """Captures what is to be exported, as it is now."""
        if self.what.currentData() == "stems":
            return partial(_stems, {address: check.isChecked() for address, check in self.checks.items()})
        return partial(_mix, self._monitor.audible_mix()) if self.what.currentData() == "mix" else _binaural

    def _show_makeup(self) -> None:
        """A forgotten solo would otherwise go into the file unnoticed."""
        monitor, rendition, what = self._monitor, self._session.rendition, self.what.currentData()
        gains = monitor.staging.gains if what == "binaural" else monitor.gains
        if what == "stems" or not rendition or self.refusal.text():
            text = ""
        elif what == "mix" and isinstance(monitor.heard, Patch):
            text = "Only the selection, alone."
        else:
            text = f"With {', '.join(rendition.name(a) for a, gain in gains.items() if gain) or 'nothing'}."
            if silent := [rendition.name(a) for a, gain in gains.items() if not gain]:
                text += f" Without {', '.join(silent)}."
            if what == "mix" and monitor.binaural and not isinstance(monitor.heard, Alone):
                text += " Binaural, from the stage."
        if text and isinstance(monitor.heard, Audition):
            text = f"Your present work, not the snapshot that you hear. {text}"
        self.makeup.setText(text)
        self._makeup_row.setVisible(bool(text))

    def _export(self) -> None:
        folder, selection = self.folder.path, self._monitor.selection
        if not folder:
            show_text(self.message, FolderField.NOT_A_PATH)
            return
        span = (selection.start, selection.stop) if selection and self.range.currentData() == "selection" else None
        choose, format = self._chosen(), FORMATS[self.format.currentData()]
        agreed = self._agreed
        self._revise()
        self._exporting.audio(choose, folder, format, span, self._finish, self._ask, agreed, self._fail)
        self._show_progress()

    def _ask(self, taken: list[Path]) -> None:
        self._tell(f"Already in this folder: {', '.join(path.name for path in taken)}. Replace?")
        self._agreed = taken
        self.start.setText("Replace")

    def _fail(self, problem: WorkbenchError) -> None:
        self._tell(str(problem))

    def _tell(self, text: str) -> None:
        self.show()
        show_text(self.message, text)

    def _finish(self, exported: Exported) -> None:
        folder, count = exported.paths[0].parent, len(exported.paths)
        self.folder.remember(folder)
        self.hide()
        text = " ".join([f"Exported {counted(count, 'file')} to {folder}.", *exported.notices])
        reveal = ("Show folder", lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(folder)))
        self._session.noticed.emit(Notice(text, actions=(reveal,), fleeting=not exported.notices))

    def _cancel(self) -> None:
        if self._exporting.jobs.busy:
            self._exporting.jobs.cancel()
        else:
            self.hide()

    def _show_progress(self) -> None:
        if self.isVisible():
            queue = self._exporting.jobs
            self._progress.setVisible(queue.busy)
            self._progress.show_share(queue.fraction or 0)
            self._fields.setEnabled(not queue.busy)
            self.start.setEnabled(not queue.busy and not self.refusal.text())

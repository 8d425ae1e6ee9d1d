"""The export panel. It is not modal: playing and tuning go on while it is open and while it writes."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QSettings, QUrl
from PySide6.QtGui import QDesktopServices, QShowEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from workbench.app.exporting import Choose, Exporting, likely_content, refusal
from workbench.app.monitor import Alone, Audition, Monitor, Patch
from workbench.app.session import Notice, Session
from workbench.core.errors import WorkbenchError
from workbench.core.messages import shown
from workbench.engine.rendition import Rendition
from workbench.engine.signals import Signal
from workbench.io.encoding.encoder import Format
from workbench.tasks.export import Exported
from workbench.tasks.file_names import SONG_AND_STEM
from workbench.tasks.karaoke import has_karaoke, without_vocals
from workbench.tasks.mixes import mix_gains, practice_for
from workbench.tasks.render import project_outputs
from workbench.ui.panels.export_files import FileChoices, field, needed_height, practice_note
from workbench.ui.panels.export_range import RangeChoice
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
    panel,
    row,
    sentence,
    show_text,
)
from workbench.ui.widgets.focus import Dialog
from workbench.ui.widgets.timing import keep_fresh

CONTENTS = {
    "stems": "Stems, a file each",
    "karaoke": "Karaoke track: all but the vocals",
    "mix": "The audible mix",
    "binaural": "Binaural mix",
}
_TICKS_IN_A_ROW = 3
_MAX_NAMED_FILES = 6


def _stems(ticked: dict[str, bool], rendition: Rendition) -> dict[str, Signal]:
    """A step that was still fitting when the user chose may have brought new lanes, which are wanted too."""
    chosen = (a for a in rendition.lanes + rendition.extras if ticked.get(a, a in rendition.lanes))
    return {rendition.names[address]: rendition.signals[address] for address in chosen}


def _mix(heard: Callable[[Rendition], Signal], rendition: Rendition) -> dict[str, Signal]:
    return {"mix": heard(rendition)}


class ExportPanel(Dialog):
    def __init__(
        self, session: Session, monitor: Monitor, exporting: Exporting, settings: QSettings, parent: QWidget
    ) -> None:
        super().__init__("Export", parent)
        self._session, self._monitor, self._exporting, self._settings = session, monitor, exporting, settings
        self._taken: list[Path] = []
        """The files in the way, about which the user is being asked."""
        self._likely = ""
        self._suggested_folder: Path | None = None
        self._source_format: Format | None = None
        help = "Stems and karaoke ignore gain, mute and solo. The mix is what you hear; the binaural mix, the stage."
        self.what = Picker("What to export", {}, lambda _: self._revise(), help)
        self.range = RangeChoice(self._revise)
        self.checks: dict[str, Check] = {}
        self._check_grid, stems = QGridLayout(), QWidget()
        self._check_grid.setContentsMargins(0, 0, 0, 0)
        stems.setLayout(self._check_grid)
        self.makeup = label("", "muted", wrap=True)
        self._stems_row, self._makeup_row = field("", stems), field("", self.makeup)
        self.files = FileChoices(settings, "export", SONG_AND_STEM, self._revise)
        self.format, self.folder = self.files.format, self.files.folder
        self._fields = panel("card")
        rows = (field("Export", self.what), self._stems_row, self._makeup_row, field("Range", self.range), self.files)
        self._fields.setLayout(column(*rows, margin=12, spacing=8))

        self.message, self._progress = label("", "bad", wrap=True), Bar()
        self.refusal = label("", "bad", wrap=True)
        self.start = Button("Export", self._export, role="primary")
        self.replace = Button("Replace", partial(self._export, replace=True), "The old files are lost.")
        self.cancel = Button("Cancel", self._cancel)
        self.folder.edit.returnPressed.connect(self.start.click)
        self.files.names.returnPressed.connect(self.start.click)
        buttons = row(STRETCH, self.cancel, self.replace, self.start)
        self.setLayout(column(self._fields, self.refusal, self.message, self._progress, STRETCH, buttons, margin=12))
        self.setMinimumWidth(520)
        self._session.opened.connect(lambda _: self._start_afresh())
        keep_fresh(self, self._refresh, self._session.rendered, monitor.changed)
        monitor.ticked.connect(self._show_progress)

    def present(self) -> None:
        """A passage has to be chosen each time, so that nobody gets a short file by surprise."""
        if not self.isVisible() and not self._exporting.jobs.busy:
            self.range.whole.setChecked(True)
        super().present()

    def showEvent(self, event: QShowEvent) -> None:
        if not self.folder.edit.text():
            self._suggest_folder()
        self._exporting.find_source_format(self._show_source_format)
        self._revise()
        self._show_progress()
        self.start.setFocus()

    def event(self, event: QEvent) -> bool:
        handled = super().event(event)
        if event.type() == QEvent.Type.LayoutRequest:
            self.resize(self.width(), needed_height(self))
        return handled

    def _suggest_folder(self) -> None:
        """Offer the folder in which the user collects all songs, or else a new one for this song."""
        self._suggested_folder = None
        if shared := self._settings.value("export/shared_folder"):
            self.folder.edit.setText(str(shared))
        else:
            self.folder.suggest(self._session.name)
            self._suggested_folder = self.folder.path
        # Among the song's true stems, the exported ones would be taken for more of them.
        sources = self._session.project.sources
        if any(source.role != "mixture" and source.path.parent == self.folder.path for source in sources):
            self.folder.suggest(f"{self._session.name} separated")
            self._suggested_folder = self.folder.path

    def _remember(self) -> None:
        """A folder of the user's own is offered for the next song too, if the files' names tell the songs apart."""
        self.files.remember()
        if folder := self.folder.path:
            is_this_songs = folder == self._suggested_folder or self._session.name in folder.name
            is_shared = "{song}" in self.files.names.text() and not is_this_songs
            self._settings.setValue("export/shared_folder", str(folder) if is_shared else "")
            self.folder.remember(folder)

    def _start_afresh(self) -> None:
        self.hide()
        self._likely, self._source_format = "", None
        self.what.offer({})
        clear(self._check_grid)
        self.checks = {}
        self.folder.edit.clear()
        self.files.restore_names()

    def _show_source_format(self, format: Format) -> None:
        self._source_format = format
        self._show_example()

    def _refresh(self) -> None:
        rendition, selection = self._session.rendition, self._monitor.selection
        if not rendition:
            return
        # While a fit runs, the rendition is that of an earlier chain, and the export itself checks the new one.
        is_current = rendition.project.steps == self._session.project.steps
        show_text(self.refusal, refusal(rendition) if is_current else "")
        self._offer_contents(rendition, is_current)
        self.range.offer(selection, rendition.mixture.rate, self._monitor.looping)
        addresses = rendition.lanes + rendition.extras
        if addresses != tuple(self.checks):
            clear(self._check_grid)
            self.checks = {address: Check("", lambda _: self._revise(), "Write this stem.") for address in addresses}
            for index, (address, check) in enumerate(self.checks.items()):
                check.setChecked(address in rendition.lanes)
                self._check_grid.addWidget(check, *divmod(index, _TICKS_IN_A_ROW))
            self._revise()
        for address, check in self.checks.items():
            check.show_text(rendition.names[address])
        self._show_makeup()
        self._show_example()

    def _offer_contents(self, rendition: Rendition, is_current: bool) -> None:
        """The user's own choice stands until the chain or the mutes suggest another."""
        # A step that is still fitting has no lanes yet, but the export waits for them.
        has_stems = bool(rendition.lanes + rendition.extras) or not is_current
        possible = {"stems": has_stems, "karaoke": has_karaoke(rendition)}
        before = self.what.currentData()
        self.what.offer({key: text for key, text in CONTENTS.items() if possible.get(key, True)})
        likely = likely_content(rendition) if has_stems else "mix"
        if likely != self._likely:
            self._likely = likely
            if not self._exporting.jobs.busy:  # The panel must go on naming what is being written.
                self.what.choose(likely)
        if self.what.currentData() != before:
            self._revise()

    def _revise(self) -> None:
        """Any change withdraws the question about files that are in the way."""
        self._taken = []
        self.start.show_text("Export")
        self.replace.hide()
        show_text(self.message, "")
        self._stems_row.setVisible(self.what.currentData() == "stems" and bool(self.checks))
        self._show_makeup()
        self._show_example()

    def _chosen(self) -> Choose:
        """Captures what is to be exported, as it is now."""
        what = self.what.currentData()
        if what == "stems":
            return partial(_stems, {address: check.isChecked() for address, check in self.checks.items()})
        return partial(_mix, self._monitor.audible_mix()) if what == "mix" else partial(project_outputs, content=what)

    def _show_example(self) -> None:
        what = self.what.currentData() or "stems"
        ticked = [check.accessibleName() for check in self.checks.values() if check.isChecked()]
        self.files.show_example(self._session.name, ticked if what == "stems" else [what], self._source_format)

    def _show_makeup(self) -> None:
        """A forgotten solo would otherwise go into the file unnoticed."""
        monitor, rendition, what = self._monitor, self._session.rendition, self.what.currentData()
        gains = monitor.staging.gains if what == "binaural" else monitor.gains
        if what == "karaoke" and rendition and has_karaoke(rendition):
            gains = mix_gains(without_vocals(rendition))
        if what == "stems" and not self.checks:
            text = "The stems are not ready yet. The export waits for them, and writes them all."
        elif what == "stems" or not rendition or self.refusal.text():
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
        text = f"{text} {practice_note(self._session.project, what)}".strip()
        self.makeup.setText(text)
        self._makeup_row.setVisible(bool(text))

    def _export(self, replace: bool = False) -> None:
        """While the user is asked about files in the way, this replaces just those, or else keeps both."""
        taken, selection = self._taken, self._monitor.selection
        self._revise()
        try:
            destination = self.files.destination(taken if replace else False, keep_both=bool(taken) and not replace)
        except WorkbenchError as problem:
            self._fail(problem)
            return
        span = (selection.start, selection.stop) if selection and self.range.passage.isChecked() else None
        practice = practice_for(self._session.project, is_mix=self.what.currentData() != "stems")
        self._exporting.audio(self._chosen(), destination, span, self._finish, self._ask, self._fail, practice)
        self._show_progress()

    def _ask(self, taken: list[Path]) -> None:
        names = ", ".join(shown(path.name) for path in taken[:_MAX_NAMED_FILES])
        more = f" and {len(taken) - _MAX_NAMED_FILES} more" if len(taken) > _MAX_NAMED_FILES else ""
        self._tell(f"Already in this folder: {names}{more}. “Keep both” adds a number to the new files.")
        self._taken = taken
        self.start.show_text("Keep both")
        self.replace.show()
        self._show_progress()
        self.start.setFocus()

    def _fail(self, problem: WorkbenchError) -> None:
        text = str(problem)
        self._tell(text if text.endswith(".") else sentence(text))

    def _tell(self, text: str) -> None:
        self.show()
        show_text(self.message, text)

    def _finish(self, exported: Exported) -> None:
        folder, count = exported.paths[0].parent, len(exported.paths)
        self._remember()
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
            for button in (self.start, self.replace):
                button.setEnabled(not queue.busy and not self.refusal.text())

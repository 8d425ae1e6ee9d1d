"""The choices that the export panel and the queue of songs share: format, rate, bit rate and file names."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QLineEdit, QWidget

from workbench.core.errors import WorkbenchError
from workbench.core.messages import shown
from workbench.io.encoding.choice import SAME, Encoding
from workbench.io.encoding.encoder import BIT_RATES_KBPS, FORMATS, Format
from workbench.project.model import Project
from workbench.tasks.export import Destination
from workbench.tasks.file_names import file_names
from workbench.ui.widgets.basics import Picker, column, describe, label, row, sentence, set_role, show_text
from workbench.ui.widgets.folder import FolderField

_FORMATS = {SAME: "Same as the source"} | {name: format.label for name, format in FORMATS.items()}
_RATES = {"": "Same as the source"} | {
    str(rate): f"{rate / 1000:g} kHz" for rate in (16_000, 22_050, 32_000, 44_100, 48_000, 88_200, 96_000, 192_000)
}
_BIT_RATES = {str(kbps): f"{kbps} kbit/s" for kbps in reversed(BIT_RATES_KBPS)}
_LABEL_WIDTH = 90


def field(text: str, widget: QWidget) -> QWidget:
    """A control with its name on the left, in a narrow column that leaves the room to paths and file names."""
    name, holder = label(text, "muted"), QWidget()
    name.setFixedWidth(_LABEL_WIDTH)
    holder.setLayout(line := row(name, widget))
    line.setStretch(1, 1)
    return holder


def needed_height(dialog: QWidget) -> int:
    """Qt does not make a window taller when a label in it wraps onto more lines, and squeezes the controls instead."""
    layout = dialog.layout()
    return max(dialog.minimumSizeHint().height(), layout.totalHeightForWidth(dialog.width()) if layout else 0)


def practice_note(project: Project, content: str) -> str:
    """Say what a changed speed or pitch does to an export, or return ""."""
    if project.practice.is_neutral:
        return ""
    if content == "stems":
        return f"Stems keep the song's own speed and pitch. Only a mix or a karaoke track is at {project.practice}."
    return f"With the speed and pitch that you hear: {project.practice}."


class FileChoices(QWidget):
    """Each dialog remembers its own choices, in the settings under its `group`."""

    def __init__(self, settings: QSettings, group: str, template: str, changed: Callable[[], object]) -> None:
        super().__init__()
        self._settings, self._group, self._template, self._changed = settings, group, template, changed
        help = "The kind of file, and its bit depth. Only 32-bit float holds every level unchanged."
        self.format = Picker("Format", _FORMATS, lambda _: self._follow_format(), help)
        self.rate = Picker("Sample rate", _RATES, lambda _: changed())
        self.bit_rate = Picker("Bit rate", _BIT_RATES, lambda _: changed(), "Higher sounds better, in larger files.")
        self.names = QLineEdit()
        help = "Type any name. {song} and {stem} stand for the song's and the stem's name, and / makes a subfolder."
        describe(self.names, "File names", help)
        self.example = label("", "muted", wrap=True)
        self.folder = FolderField(settings)
        self._bit_rate_row = field("Bit rate", self.bit_rate)
        rows = (
            field("Format", self.format),
            self._bit_rate_row,
            field("Sample rate", self.rate),
            field("Folder", self.folder),
            field("File names", self.names),
            field("", self.example),
        )
        self.setLayout(column(*rows, spacing=8))
        self._restore()
        self.names.textChanged.connect(lambda: changed())
        self.folder.edit.textChanged.connect(lambda: changed())

    def destination(self, overwrite: bool | Collection[Path] = False, keep_both: bool = False) -> Destination:
        """Raises if the folder or the names will not do."""
        if not (folder := self.folder.path):
            raise WorkbenchError(FolderField.NOT_A_PATH)
        rate = int(self.rate.currentData() or 0) or None
        bit_rate_kbps = int(self.bit_rate.currentData()) if self._is_lossy else None
        encoding = Encoding(self.format.currentData(), rate, bit_rate_kbps)
        return Destination(folder, encoding, self.names.text().strip(), overwrite, keep_both)

    def remember(self) -> None:
        for key, picker in self._pickers.items():
            self._settings.setValue(f"{self._group}/{key}", picker.currentData())
        # A name that was typed for one song would be wrong for the next.
        if "{" in self.names.text():
            self._settings.setValue(f"{self._group}/names", self.names.text())

    def restore_names(self) -> None:
        self.names.setText(str(self._settings.value(f"{self._group}/names", self._template)))

    def show_example(self, song: str, stems: Sequence[str], like_source: Format | None = None) -> None:
        """Show what the files will be called, or what is wrong with the template."""
        format = FORMATS.get(self.format.currentData(), like_source)
        template = self.names.text().strip()
        try:
            names = file_names(template, song, stems, format.suffix if format else Path(template).suffix.lower())
        except WorkbenchError as problem:
            text, role = sentence(str(problem)), "bad"
        else:
            text, role = f"Such as {shown(names[0])}" if names else "", "muted"
        set_role(self.example, role)
        show_text(self.example, text)
        same = f"{_FORMATS[SAME]}: {like_source.description}" if like_source else _FORMATS[SAME]
        self.format.setItemText(self.format.findData(SAME), same)

    @property
    def _pickers(self) -> dict[str, Picker]:
        return {"format": self.format, "rate": self.rate, "bit_rate": self.bit_rate}

    @property
    def _is_lossy(self) -> bool:
        return self.format.currentData() in FORMATS and FORMATS[self.format.currentData()].is_lossy

    def _restore(self) -> None:
        self.format.choose("wav")
        for key, picker in self._pickers.items():
            if picker.findData(stored := str(self._settings.value(f"{self._group}/{key}"))) >= 0:
                picker.choose(stored)
        self._bit_rate_row.setVisible(self._is_lossy)
        self.restore_names()

    def _follow_format(self) -> None:
        if self._is_lossy:
            self.bit_rate.choose(str(FORMATS[self.format.currentData()].bit_rate_kbps))
        self._bit_rate_row.setVisible(self._is_lossy)
        self._changed()

"""The questions and file dialogs around opening, saving and exporting pictures."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote_to_bytes

from PySide6.QtCore import QSettings, QStandardPaths, Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from workbench.app.documents import Documents
from workbench.app.session import Notice, Session
from workbench.core.names import safe_name
from workbench.project.recovery import Abandoned
from workbench.project.stem_files import AUDIO_SUFFIXES
from workbench.project.steps import Role, Source
from workbench.project.storage import PROJECT_SUFFIX
from workbench.ui.shell.choice_dialog import ChoiceDialog
from workbench.ui.widgets.number import finish_typing

_MAX_RECENT = 8
_AUDIO = " ".join(f"*{suffix}" for suffix in AUDIO_SUFFIXES)
_PICTURES = {"PNG picture": ".png", "PDF picture": ".pdf", "SVG picture": ".svg"}


class FileCommands:
    def __init__(
        self,
        session: Session,
        documents: Documents,
        stored_view: Callable[[], dict[str, Any]],
        settings: QSettings,
        parent: QWidget,
    ) -> None:
        self._session, self._documents, self._stored_view = session, documents, stored_view
        self._settings, self._parent = settings, parent
        documents.keeps_chain = bool(settings.value("keeps_chain", False, bool))
        self._documents.used.connect(self._remember)
        self._documents.locate.connect(self._locate)
        self._documents.ask_to_save.connect(self.after_saving)
        self._documents.saver.name_needed.connect(partial(self.save, rename=True))
        self._session.asked.connect(lambda choice: ChoiceDialog(choice, parent).open())

    @property
    def recent(self) -> list[Path]:
        stored = self._settings.value("recent", [], list)
        return [Path(os.fsdecode(unquote_to_bytes(str(path)))) for path in stored] if isinstance(stored, list) else []

    def open(self) -> None:
        if paths := self._ask_for_audio("Open a song, a project, a recipe or stems", f" *{PROJECT_SUFFIX} *.json"):
            self.open_paths(paths)

    def open_folder(self) -> None:
        if paths := self._ask_for_folder("Open a folder of stems or of songs"):
            self.open_paths(paths)

    def open_microphones(self) -> None:
        if paths := self._ask_for_audio("Open one file for each microphone"):
            finish_typing()
            self._documents.open_microphones(paths, ask=True)

    def open_paths(self, paths: Sequence[Path]) -> None:
        finish_typing()
        self._documents.open(paths, ask=True)

    def open_demo(self) -> None:
        finish_typing()
        self._documents.open_demo(ask=True)

    def toggle_keeping_chain(self) -> None:
        self._documents.keeps_chain = not self._documents.keeps_chain
        self._settings.setValue("keeps_chain", self._documents.keeps_chain)

    def ask_for_songs(self, folder: bool) -> list[Path]:
        return self._ask_for_folder("Add a folder of songs") if folder else self._ask_for_audio("Add songs")

    def choose_plugin(self, load: Callable[[Path], None]) -> None:
        title = "Load a plug-in, which runs with all your rights"
        name, _ = QFileDialog.getOpenFileName(self._parent, title, self._folder, "Python files (*.py)")
        if name:
            load(Path(name))

    def choose_track(self) -> None:
        self._documents.inputs.choose_track(self._session.project.sources[0])

    def add_stems(self, role: Role, folder: bool = False) -> None:
        if paths := (self._ask_for_folder if folder else self._ask_for_audio)(f"Add {role} stems"):
            self._documents.add_stems(paths, role)

    def save(self, then: Callable[[], object] = lambda: None, rename: bool = False) -> None:
        finish_typing()
        path = self._session.path
        if rename or not path:
            path = self._ask_for_name("Save project", self._session.name, {"Project": PROJECT_SUFFIX})
        if path:
            self._documents.save(path, self._stored_view(), then)

    def after_saving(self, proceed: Callable[[], object]) -> None:
        """Go on once unsaved work is saved or given up."""
        finish_typing()
        self._documents.saver.when_done(partial(self._ask_to_save, proceed))

    def _ask_to_save(self, proceed: Callable[[], object]) -> None:
        if not self._session.has_unsaved_work:
            proceed()
            return
        buttons = QMessageBox.StandardButton
        answer = self.ask(
            f"Save your changes to “{self._session.name}”?", buttons.Save | buttons.Discard | buttons.Cancel
        )
        if answer == buttons.Save:
            self.save(partial(self._save_later_edits, proceed))
        elif answer == buttons.Discard:
            proceed()

    def _save_later_edits(self, proceed: Callable[[], object]) -> None:
        """The window takes edits while it saves, and the user's answer holds for those too."""
        finish_typing()
        if self._session.has_unsaved_work:
            self.save(partial(self._save_later_edits, proceed))
        else:
            proceed()

    def ask(self, question: str, buttons: QMessageBox.StandardButton) -> int:
        box = QMessageBox(QMessageBox.Icon.Question, "Stem Workbench", question, buttons, self._parent)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        return box.exec()

    def offer_recovery(self, state: Abandoned) -> None:
        name = state.project_path.stem if state.project_path else state.project.sources[0].path.name
        actions = (
            ("Restore", lambda: self._documents.recover(state, ask=True)),
            ("Discard", lambda: self._documents.discard(state)),
        )
        text = f"Unsaved work on “{name}” from {state.saved_at:%d %b, %H:%M} was recovered."
        self._session.noticed.emit(Notice(text, actions=actions, lasting=True))

    def ask_for_figure_name(self, suggestion: str, numbers: bool) -> Path | None:
        return self._ask_for_name("Export spectrogram", suggestion, {"NumPy arrays": ".npz"} if numbers else _PICTURES)

    @property
    def _folder(self) -> str:
        home = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.HomeLocation)
        return str(self.recent[0].parent) if self.recent else home

    def _ask_for_audio(self, title: str, more_patterns: str = "") -> list[Path]:
        kind = "Audio and projects" if more_patterns else "Audio"
        kinds = f"{kind} ({_AUDIO}{more_patterns});;All files (*)"
        options = QFileDialog.Option.HideNameFilterDetails
        names, _ = QFileDialog.getOpenFileNames(self._parent, title, self._folder, kinds, options=options)
        return [Path(name) for name in names]

    def _ask_for_folder(self, title: str) -> list[Path]:
        folder = QFileDialog.getExistingDirectory(self._parent, title, self._folder)
        return [Path(folder)] if folder else []

    def _ask_for_name(self, title: str, stem: str, kinds: dict[str, str]) -> Path | None:
        filters = {f"{name} (*{suffix})": suffix for name, suffix in kinds.items()}
        first = next(iter(filters.values()))
        suggestion = str(Path(self._folder) / f"{safe_name(stem)}{first}")
        name, chosen = QFileDialog.getSaveFileName(self._parent, title, suggestion, ";;".join(filters))
        if not name or Path(name).suffix.lower() in filters.values():
            return Path(name) if name else None
        # The dialog asked about replacing the name as it was typed, and not about this one.
        path, buttons = Path(name + filters.get(chosen, first)), QMessageBox.StandardButton
        agreed = not path.exists() or self.ask(f"Replace “{path.name}”?", buttons.Yes | buttons.No) == buttons.Yes
        return path if agreed else None

    def _remember(self, path: Path) -> None:
        """The paths are quoted, since Qt's strings cannot hold a name that is not valid text."""
        recent = dict.fromkeys(quote(os.fsencode(path)) for path in [path, *self.recent])
        self._settings.setValue("recent", list(recent)[:_MAX_RECENT])

    def _locate(self, source: Source, found: Callable[[Path], None]) -> None:
        if paths := self._ask_for_audio(f"Where is {source.path.name}?"):
            found(paths[0])

"""The queue of songs. It is not modal, and the queue goes on while it is closed."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QEvent, QSettings, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QDragEnterEvent, QDropEvent, QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from workbench.app.documents import Documents
from workbench.app.monitor import Monitor
from workbench.app.session import Session
from workbench.app.song_queue import Entry, SongQueue
from workbench.core.errors import WorkbenchError
from workbench.core.messages import shown
from workbench.methods.registry import make_separator
from workbench.project.model import Project
from workbench.project.other_songs import chain_for_other_songs
from workbench.project.recipes import Recipe
from workbench.tasks.file_names import SONG_AND_STEM
from workbench.tasks.karaoke import karaoke_lanes
from workbench.ui.panels.export import CONTENTS
from workbench.ui.panels.export_files import FileChoices, field, needed_height, practice_note
from workbench.ui.theme import current_theme
from workbench.ui.widgets.bar import Bar
from workbench.ui.widgets.basics import (
    STRETCH,
    Button,
    Picker,
    column,
    counted,
    describe,
    label,
    panel,
    row,
    sentence,
    show_text,
    tip,
)
from workbench.ui.widgets.focus import Dialog
from workbench.ui.widgets.timing import keep_fresh

_PRESENT_CHAIN = ""
_FOUR_STEMS = "four-stems"
_KARAOKE_RECIPE = "karaoke"
_CONTENTS = {"stems": CONTENTS["stems"], "karaoke": CONTENTS["karaoke"], "mix": "The mix, with gains, mutes and solos"}
_IF_TAKEN = {"keep": "Keep both: number the new files", "replace": "Replace them"}


def _lanes(chain: Project) -> Sequence[str]:
    return chain.graph.lanes(chain.graph.playing(chain.branches))


def _status(entry: Entry) -> str:
    if entry.is_under_way and entry.unwanted.is_set():
        return "Cancelling…"
    match entry.state:
        case "running":
            return f"Separating… {entry.fraction:.0%}" if entry.phase.startswith("Separating") else "Preparing…"
        case "done":
            return f"Done: {counted(len(entry.files), 'file')}. {entry.message}".rstrip()
        case "failed":
            return f"Failed: {entry.message}"
        case "listed":
            return "Not started"
    return entry.state.capitalize()


class SongQueuePanel(Dialog):
    def __init__(
        self,
        session: Session,
        monitor: Monitor,
        documents: Documents,
        queue: SongQueue,
        ask_for_songs: Callable[[bool], Sequence[Path]],
        settings: QSettings,
        parent: QWidget,
    ) -> None:
        """`ask_for_songs` is told whether a folder is wanted, or files."""
        super().__init__("Many songs", parent)
        self._session, self._documents, self._queue, self._settings = session, documents, queue, settings
        self._recipes: dict[str, Recipe] = {}
        self._rows: dict[Entry, QTreeWidgetItem] = {}
        self.setAcceptDrops(True)

        self.songs = QTreeWidget()
        self.songs.setRootIsDecorated(False)
        describe(self.songs, "Songs", "Drop songs or folders here.")
        self.songs.setHeaderLabels(["Song", "Result"])
        self.songs.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.songs.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.songs.itemSelectionChanged.connect(self._show_progress)
        QShortcut(QKeySequence.StandardKey.Delete, self.songs, self._remove, context=Qt.ShortcutContext.WidgetShortcut)
        self.details = label("", "muted", wrap=True)
        self.remove = Button("Remove", self._remove, "Take the selected songs off the list, and stop them.")
        self.reveal = Button(
            "Show files", self._reveal, "Open the folder of the selected song's files, or of the first's."
        )
        add_songs = Button("Add songs…", lambda: self._add(ask_for_songs(False)))
        add_folder = Button("Add a folder…", lambda: self._add(ask_for_songs(True)))
        listing = column(self.songs, self.details, row(add_songs, add_folder, self.remove, STRETCH, self.reveal))

        self.chain = Picker("Chain", {}, lambda _: self._revise(), "The steps that every song goes through.")
        self.left_behind = label("", "muted", wrap=True)
        self._left_behind_row = field("", self.left_behind)
        self.what = Picker("What to export", _CONTENTS, self._choose_content)
        self.practice = label("", "muted", wrap=True)
        self._practice_row = field("", self.practice)
        self.files = FileChoices(settings, "queue", f"{{song}}/{SONG_AND_STEM}", self._revise)
        self.if_taken = Picker("If files exist", _IF_TAKEN, lambda _: self._revise(), "A song is never replaced.")
        choices = panel("card")
        choices.setFixedWidth(420)
        fields = (field("Chain", self.chain), self._left_behind_row, field("Export", self.what), self._practice_row)
        choices.setLayout(
            column(*fields, self.files, field("If files exist", self.if_taken), STRETCH, margin=12, spacing=8)
        )

        self.message, self._progress = label("", "bad", wrap=True), Bar()
        self.start = Button("Start", self._start, "Run the chain on every song that is not done.", "primary")
        self.cancel = Button("Cancel all", queue.cancel, "Stop the queue. Songs that are done keep their files.")
        close = Button("Close", self.hide, "The queue goes on in the background.")
        buttons = row(STRETCH, self.cancel, close, self.start)
        self.setLayout(column(row(listing, choices, spacing=12), self.message, self._progress, buttons, margin=12))
        self.resize(880, 440)

        documents.recipes_listed.connect(self._offer_recipes)
        queue.changed.connect(self._list_songs)
        monitor.ticked.connect(self._show_progress)
        keep_fresh(self, self._refresh, session.edited)

    def showEvent(self, event: QShowEvent) -> None:
        self._documents.list_recipes()
        if not self.files.folder.edit.text():
            self.files.folder.suggest("Separated songs")
            if stored := self._settings.value("queue/folder"):
                self.files.folder.edit.setText(str(stored))
        if not self._queue.jobs.busy:  # Agreeing to replace does not hold for the songs of a later day.
            self.if_taken.choose("keep")
        self._list_songs()
        self.start.setFocus()

    def event(self, event: QEvent) -> bool:
        handled = super().event(event)
        if event.type() == QEvent.Type.LayoutRequest:
            self.resize(self.width(), max(self.height(), needed_height(self)))
        return handled

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self._add([Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()])

    def _add(self, paths: Sequence[Path]) -> None:
        self._queue.add(paths, self.files.folder.path)

    @property
    def _selected(self) -> list[Entry]:
        return [entry for entry, item in self._rows.items() if item.isSelected()]

    @property
    def _recipe(self) -> Project | None:
        if self.chain.currentData() == _FOUR_STEMS:
            return Project.of(make_separator(_FOUR_STEMS, {}))
        recipe = self._recipes.get(self.chain.currentData())
        return recipe.chain if recipe else None

    @property
    def _file_to_reveal(self) -> Path | None:
        """One of the selected songs' files, or without a selection one of any song's."""
        return next((path for entry in self._selected or self._rows for path in entry.files), None)

    def _choose_content(self, content: str) -> None:
        """A karaoke track brings its recipe, unless the chosen chain gives vocals already."""
        chain = chain_for_other_songs(self._recipe or self._session.project).recipe
        if content == "karaoke" and not karaoke_lanes(chain, _lanes(chain)):
            for key, recipe in self._recipes.items():
                if recipe.name == _KARAOKE_RECIPE:
                    self.chain.choose(key)
        self._revise()

    def _remove(self) -> None:
        self._queue.remove(self._selected)

    def _reveal(self) -> None:
        if path := self._file_to_reveal:
            QDesktopServices.openUrl(QUrl.fromLocalFile(path.parent))

    def _offer_recipes(self, recipes: list[Recipe]) -> None:
        self._recipes = {str(recipe.path): recipe for recipe in recipes}
        self._refresh()

    def _refresh(self) -> None:
        """The present chain is chosen as soon as there is one."""
        options = {_FOUR_STEMS: "Vocals, drums, bass and other"}
        options |= {path: f"Recipe: {recipe.title}" for path, recipe in self._recipes.items()}
        titles = ", ".join(step.separator.title for step in self._session.project.steps if not step.bypassed)
        had_chain = self.chain.findData(_PRESENT_CHAIN) >= 0
        self.chain.offer({_PRESENT_CHAIN: f"The present one: {titles}"} | options if titles else options)
        if titles and not had_chain:
            self.chain.choose(_PRESENT_CHAIN)
        self._describe()

    def _revise(self) -> None:
        show_text(self.message, "")
        self._describe()

    def _describe(self) -> None:
        project = self._recipe or self._session.project
        for_others = chain_for_other_songs(project)
        left_behind = ", and ".join(for_others.left_behind)
        whose = "the recipe's own song" if self._recipe else f"“{self._session.name}”"
        self.left_behind.setText(f"Only {whose} gets {left_behind}. Other songs go without.")
        self._left_behind_row.setVisible(bool(left_behind))
        entries, what = self._queue.entries, self.what.currentData()
        self.practice.setText(practice_note(project, what))
        self._practice_row.setVisible(bool(self.practice.text()))
        stems = [for_others.recipe.name(lane) for lane in _lanes(for_others.recipe)[:1]] if what == "stems" else [what]
        self.files.show_example(entries[0].song.name if entries else "song", stems)

    def _list_songs(self) -> None:
        if list(self._rows) != self._queue.entries:
            self._rows = {}
            self.songs.clear()
            for entry in self._queue.entries:
                self._rows[entry] = item = QTreeWidgetItem(self.songs, [shown(entry.song.path.name), ""])
                item.setToolTip(0, tip(shown(entry.song.path)))
        self._describe()
        self._show_progress()

    def _show_progress(self) -> None:
        if not self.isVisible():
            return
        theme = current_theme()
        for entry, item in self._rows.items():
            if (status := _status(entry)) != item.text(1):
                item.setText(1, status)
                item.setToolTip(1, tip(status))
                item.setForeground(
                    1, theme.ink({"done": theme.good, "failed": theme.bad}.get(entry.state, theme.muted))
                )
        selected, is_running = self._selected, any(entry.is_under_way for entry in self._rows)
        empty = "" if self._rows else "Drop songs or folders here, or add them below."
        show_text(self.details, selected[0].message if len(selected) == 1 else empty)
        self.remove.setEnabled(bool(selected))
        self.reveal.setEnabled(self._file_to_reveal is not None)
        self.cancel.setVisible(is_running)
        self._progress.setVisible(is_running)
        self._progress.show_share(self._queue.fraction)
        startable = sum(entry.can_start for entry in self._rows)
        self.start.show_text(f"Start {counted(startable, 'song')}" if startable else "Start")

    def _start(self) -> None:
        replaces = self.if_taken.currentData() == "replace"
        try:
            if not any(entry.can_start for entry in self._queue.entries):
                raise WorkbenchError("no song is left to start; add songs, or add one again to repeat it")
            destination = self.files.destination(overwrite=replaces, keep_both=not replaces)
            self._queue.start(destination, self.what.currentData(), self._recipe)
        except WorkbenchError as problem:
            show_text(self.message, sentence(str(problem)))
            return
        show_text(self.message, "")
        self.files.remember()
        self._settings.setValue("queue/folder", str(destination.folder))

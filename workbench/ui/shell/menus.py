"""The menus, which also own the keyboard shortcuts."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu

from workbench.app.monitor import Alone, Audition, Binaural, Patch
from workbench.project.steps import MIXTURE
from workbench.ui.shell.docks import PLACES
from workbench.ui.shell.key_help import KeyHelp
from workbench.ui.theme import THEMES, current_theme
from workbench.ui.widgets.basics import literal

if TYPE_CHECKING:
    from workbench.ui.shell.window import Window

_ZOOM_STEP = 2.0


class Menus:
    def __init__(self, window: "Window") -> None:
        self._window, self._workspace = window, window.workspace
        self.actions: dict[str, QAction] = {}
        """By their text."""
        self._conditions: list[tuple[QAction, Callable[[], object], Callable[[], bool] | None]] = []
        menus = {title: window.menuBar().addMenu(f"&{title}") for title in ("File", "Edit", "Play", "View", "Help")}
        self._build_file(menus["File"])
        self._build_edit(menus["Edit"])
        self._build_play(menus["Play"])
        self._build_view(menus["View"])
        self._add(menus["Help"], "Manual", window.show_manual, "Shift+F1", self._always)
        self._add(menus["Help"], "Keys and gestures", lambda: KeyHelp(menus, window).show(), "F1", self._always)
        self._add(menus["Help"], "About Stem Workbench", window.show_about, "", self._always)
        workspace = self._workspace
        for event in (workspace.session.edited, workspace.monitor.changed, workspace.viewport.restyled):
            event.connect(self._refresh)
        self._refresh()

    @staticmethod
    def _always() -> bool:
        return True

    def _add(
        self,
        menu: QMenu,
        text: str,
        run: Callable[[], object],
        keys: str = "",
        enabled: Callable[[], object] | None = None,
        checked: Callable[[], bool] | None = None,
    ) -> None:
        """By default an action is enabled while a project is open."""
        action = self.actions[text] = menu.addAction(text)
        action.triggered.connect(lambda: run())
        action.setShortcuts([QKeySequence(key) for key in keys.split()])
        action.setShortcutContext(Qt.ShortcutContext.ApplicationShortcut)
        action.setCheckable(checked is not None)
        self._conditions.append((action, enabled or (lambda: self._workspace.session.rendition), checked))

    def _refresh(self) -> None:
        for action, enabled, checked in self._conditions:
            action.setEnabled(bool(enabled()))
            if checked:
                action.setChecked(checked())

    def _build_file(self, menu: QMenu) -> None:
        files = self._window.files
        self._add(menu, "Open…", files.open, "Ctrl+O", self._always)
        self._add(menu, "Open a folder of stems or songs…", files.open_folder, "", self._always)
        self._add(menu, "Open microphone files…", files.open_microphones, "", self._always)
        recent = menu.addMenu("Open recent")
        recent.aboutToShow.connect(partial(self._list_recent, recent))
        self._add(menu, "Open the demo", files.open_demo, "", self._always)
        documents = self._workspace.documents
        keep = "Keep the chain for the next song"
        self._add(menu, keep, files.toggle_keeping_chain, "", self._always, lambda: documents.keeps_chain)
        menu.addSeparator()
        self._add(menu, "Choose the audio track…", files.choose_track)
        self._add(menu, "Load reference stems…", partial(files.add_stems, "reference"))
        self._add(menu, "Import stems…", partial(files.add_stems, "imported"))
        self._add(menu, "Record in a virtual room…", self._show_virtual_room)
        self._add(menu, "Load a plug-in…", partial(files.choose_plugin, self._workspace.plugins.load), "", self._always)
        menu.addSeparator()
        self._add(menu, "Save project", files.save, "Ctrl+S")
        self._add(menu, "Save project as…", partial(files.save, rename=True), "Ctrl+Shift+S")
        menu.addSeparator()
        self._add(menu, "Export audio…", self._window.export.present, "Ctrl+E")
        self._add(menu, "Separate many songs…", self._window.show_song_queue, "Ctrl+B", self._always)
        self._add(menu, "Export the spectrogram as a picture…", partial(self._export_figure, False), "Ctrl+Shift+E")
        self._add(menu, "Export the spectrogram as numbers…", partial(self._export_figure, True))
        menu.addSeparator()
        self._add(menu, "Quit", self._window.close, "Ctrl+Q", self._always)

    def _show_virtual_room(self) -> None:
        from workbench.ui.panels.virtual_room import VirtualRoomDialog

        window, session, exporting = self._window, self._workspace.session, self._workspace.exporting
        if rendition := session.rendition:
            VirtualRoomDialog(
                session.name, rendition, exporting, window.settings, window.files.open_paths, window
            ).show()

    def _export_figure(self, numbers: bool) -> None:
        if rendition := self._workspace.session.rendition:
            name, figure = self._workspace.figure_in_view(rendition)
            if path := self._window.files.ask_for_figure_name(name, numbers):
                self._workspace.exporting.figure(figure, path)

    def _list_recent(self, menu: QMenu) -> None:
        menu.clear()
        for path in self._window.files.recent:
            menu.addAction(literal(path.name), partial(self._window.files.open_paths, [path]))

    def _build_edit(self, menu: QMenu) -> None:
        session, monitor = self._workspace.session, self._workspace.monitor
        self._add(menu, "Undo", self._undo, "Ctrl+Z", lambda: session.history.can_undo or monitor.has_just_cleared)
        self._add(menu, "Redo", session.redo, "Ctrl+Shift+Z Ctrl+Y", lambda: session.history.can_redo)
        menu.addSeparator()
        self._add(menu, "Clear the selection", lambda: monitor.select(None), "Esc", lambda: monitor.selection)
        # Escape must still close dialogs.
        self.actions["Clear the selection"].setShortcutContext(Qt.ShortcutContext.WindowShortcut)
        self._add(
            menu,
            "Restore the last selection",
            monitor.restore_selection,
            "Shift+Esc",
            lambda: monitor.previous_selection,
        )
        menu.addSeparator()
        self._add(menu, "Learn as noise", self._workspace.cleaning.learn_as_noise, "Shift+N", lambda: monitor.selection)
        self._add(menu, "Fill in", self._workspace.cleaning.fill_in, "Shift+F", lambda: monitor.selection)

    def _undo(self) -> None:
        monitor = self._workspace.monitor
        if monitor.has_just_cleared:
            monitor.restore_selection()
        else:
            self._workspace.session.undo()

    def _build_play(self, menu: QMenu) -> None:
        viewport, monitor = self._workspace.viewport, self._workspace.monitor
        self._add(menu, "Play or pause", viewport.toggle_play, "Space")
        self._add(menu, "To the start", viewport.go_to_start, "Home")
        self._add(menu, "Loop", lambda: monitor.set_looping(not monitor.looping), "L", checked=lambda: monitor.looping)
        menu.addSeparator()
        markers = self._workspace.markers
        self._add(menu, "Add a marker", markers.add, "M")
        self._add(menu, "To the next marker", markers.jump_to_next, "J", lambda: markers.all)
        self._add(menu, "To the previous marker", markers.jump_to_previous, "Shift+J", lambda: markers.all)
        menu.addSeparator()
        practising = self._workspace.practising
        self._add(menu, "Slower", partial(practising.step_speed, -1), ",")
        self._add(menu, "Faster", partial(practising.step_speed, 1), ".")
        self._add(menu, "A semitone lower", partial(practising.step_pitch, -1), "<")
        self._add(menu, "A semitone higher", partial(practising.step_pitch, 1), ">")
        self._add(menu, "Original speed and pitch", practising.reset, "/")
        self._add(menu, "Correct the beat grid…", self._window.transport.show_beat_grid)
        menu.addSeparator()
        self._add(
            menu,
            "Switch between original and stems",
            lambda: monitor.hear(None if isinstance(monitor.heard, Alone) else MIXTURE),
            "0",
        )
        self._add(
            menu,
            "Hear the selection alone",
            lambda: monitor.hear_selection(not isinstance(monitor.heard, Patch)),
            "H",
            lambda: monitor.selection,
            lambda: isinstance(monitor.heard, Patch),
        )
        self._add(
            menu,
            "Binaural, on headphones",
            lambda: monitor.hear_binaural(monitor.heard != Binaural()),
            "G",
            checked=lambda: monitor.heard == Binaural(),
        )
        solos = menu.addMenu("Solo")
        for number in range(1, 10):
            self._add(
                solos, f"Stem {number}", partial(self._solo, number), str(number), partial(self._has_lane, number)
            )
        menu.addSeparator()
        comparing = self._workspace.comparing
        self._add(menu, "Keep a snapshot", comparing.take, "K")
        self._add(menu, "Switch between A and B", comparing.switch, "C")
        self._add(
            menu,
            "Stop comparing",
            comparing.stop,
            "Shift+C",
            lambda: isinstance(monitor.heard, Audition) and not monitor.blind,
        )
        self._add(menu, "Blind listening test…", self._window.show_blind_test)

    def _solo(self, number: int) -> None:
        """Stems are counted as the lanes show them."""
        if rendition := self._workspace.session.rendition:
            self._workspace.monitor.solo(rendition.lanes.index(self._workspace.viewport.lanes.stems[number - 1]))

    def _has_lane(self, number: int) -> bool:
        rendition = self._workspace.session.rendition
        return rendition is not None and number <= len(rendition.lanes)

    def _build_view(self, menu: QMenu) -> None:
        workspace, viewport = self._workspace, self._workspace.viewport
        self._add(menu, "Show the whole song", viewport.fit, "F")
        self._add(menu, "Zoom in", partial(viewport.zoom_at_playhead, 1 / _ZOOM_STEP), "+ =")
        self._add(menu, "Zoom out", partial(viewport.zoom_at_playhead, _ZOOM_STEP), "-")
        self._add(menu, "Zoom to the selection", viewport.zoom_to_selection, "Z", lambda: workspace.monitor.selection)
        self._add(
            menu,
            "Follow the playhead",
            lambda: viewport.restyle(follow=not viewport.follow),
            checked=lambda: viewport.follow,
        )
        self._add(
            menu,
            "Two spectrograms side by side",
            lambda: viewport.compare(len(viewport.views) == 1),
            checked=lambda: len(viewport.views) > 1,
        )
        menu.addSeparator()
        self._add(menu, "Go to the lanes", self._window.timeline.enter, "Ctrl+0")
        for number, (title, dock) in enumerate(self._window.docks.items(), start=1):
            self._add(menu, f"Go to {title}", dock.enter, f"Ctrl+{number}")
        self._add(menu, "Hide or show the side panels", self._window.fold_side_panels, "F9")
        self._add(menu, "Hide or show the Inspector", self._window.docks["Inspector"].toggle, "I")
        moves = menu.addMenu("Move a panel")
        self._conditions.append((moves.menuAction(), lambda: workspace.session.rendition, None))
        for title, dock in self._window.docks.items():
            places = moves.addMenu(title)
            for text, area in PLACES.items():
                places.addAction(text, partial(dock.move_to, area))
        self._add(menu, "Fit all lanes to the window", viewport.lanes.fit)
        self._add(menu, "Reset the panels", self._window.arrange_docks)
        menu.addSeparator()
        for name in THEMES:
            choose, is_current = partial(self._set_theme, name), partial(self._has_theme, name)
            self._add(menu, f"{name.capitalize()} theme", choose, "", self._always, is_current)

    @staticmethod
    def _has_theme(name: str) -> bool:
        return current_theme() is THEMES[name]

    def _set_theme(self, name: str) -> None:
        self._window.settings.setValue("theme", name)
        THEMES[name].apply()
        self._refresh()

"""The stage panel: the map stays in view, and the settings scroll below it or, given the width, beside it."""

from collections.abc import Callable, Hashable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QFileDialog, QMenu, QSizePolicy, QWidget

from workbench.app.cast import Cast
from workbench.app.documents import Documents
from workbench.app.ear_responses import EarResponses
from workbench.app.monitor import Monitor
from workbench.app.stem_colours import StemColours
from workbench.project.stage import LAYOUTS, Acoustics
from workbench.project.stem_files import AUDIO_SUFFIXES
from workbench.spatial.binaural_filters import hrtf_name
from workbench.ui.stage.ear_plot import EarPlot
from workbench.ui.stage.member_form import MemberForm
from workbench.ui.stage.stage_map import StageMap
from workbench.ui.widgets.basics import (
    STRETCH,
    Button,
    Hint,
    column,
    describe,
    label,
    literal,
    row,
    scrolling,
    set_role,
)
from workbench.ui.widgets.form import ParameterForm
from workbench.ui.widgets.timing import keep_fresh, single_shot

_SETTINGS_WIDTH = 300
_MIN_SETTINGS_HEIGHT = 76
_MIN_MAP_HEIGHT = 150
# The set is read this long after the panel comes into view, so that a song's first picture goes first.
_PREPARE_DELAY_MS = 700


class StagePanel(QWidget):
    def __init__(
        self, cast: Cast, ears: EarResponses, monitor: Monitor, colours: StemColours, documents: Documents
    ) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        set_role(self, "panel")
        self.cast = cast
        self._documents, self._staging = documents, cast.staging
        self._added = self._staging.added
        self._expecting_file = False
        self.set_button = self._menu_button("Head", "The measured head through which you listen.", self._offer_sets)
        self.set_button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.layout_button = self._menu_button("Layout", "Arrange all the sounds.", self._offer_layouts)
        self.add_button = Button(
            "Add a file…", self._ask_for_audio, "Add an audio file as a sound.", "flat", "Add a file"
        )
        self.map = StageMap(cast, monitor, colours)
        self.member = MemberForm(cast, monitor)
        self.ears = EarPlot(cast, ears, monitor)
        self.acoustics = ParameterForm(Acoustics(), self._tune)

        self._bar, settings = QWidget(), QWidget()
        self._bar.setLayout(bar := row(self.set_button, self.layout_button, self.add_button, spacing=2))
        bar.setStretch(0, 1)
        bar.setContentsMargins(6, 0, 6, 0)
        settings.setLayout(
            column(self.member, self.ears, label("Sound", "heading"), self.acoustics, STRETCH, spacing=9)
        )
        settings.setContentsMargins(10, 2, 10, 8)
        set_role(settings, "panel")
        self.scroll_area = scrolling(settings)
        describe(self.scroll_area, "Stage settings")
        self.scroll_area.setToolTip("")
        self._body = column(self.map, self.scroll_area, spacing=4)
        self.soloed = Hint("Only what is soloed is heard.", Button("Hear all", cast.end_solos, role="small"))
        self.setLayout(column(self._bar, self._body, self.soloed, spacing=0))

        self._preparing = single_shot(self, _PREPARE_DELAY_MS, self._staging.prepare)
        cast.changed.connect(self._follow)
        keep_fresh(self, cast.changed.emit, monitor.changed)

    def sizeHint(self) -> QSize:
        return QSize(_SETTINGS_WIDTH, 420)

    def minimumSizeHint(self) -> QSize:
        return QSize(260, self._bar.sizeHint().height() + _MIN_MAP_HEIGHT + _MIN_SETTINGS_HEIGHT)

    def resizeEvent(self, event: QResizeEvent) -> None:
        height = max(0, self.height() - self._bar.sizeHint().height() - self._body.spacing())
        beside = self.width() >= 2 * _SETTINGS_WIDTH
        self._body.setDirection(QBoxLayout.Direction.LeftToRight if beside else QBoxLayout.Direction.TopToBottom)
        # Stretch factors and not fixed sizes, which would keep the dock from shrinking again.
        if beside:
            shares = self.width() - _SETTINGS_WIDTH, _SETTINGS_WIDTH
        else:
            side = max(_MIN_MAP_HEIGHT, min(self.width() - 12, height - _MIN_SETTINGS_HEIGHT, round(0.68 * height)))
            shares = side, max(1, height - side)
        for index, share in enumerate(shares):
            self._body.setStretch(index, share)
        self._follow()

    def add_files(self, paths: list[Path]) -> None:
        self._expecting_file = True
        self._documents.add_stems(paths, "stage")

    def choose_set(self, hrtf: Path | None) -> None:
        self.cast.listen()
        self._staging.choose_set(hrtf)

    def _follow(self) -> None:
        staging = self._staging
        self.setEnabled(bool(staging.addresses))
        self.acoustics.show_values(staging.stage.acoustics)
        name = self.fontMetrics().elidedText(staging.set_name, Qt.TextElideMode.ElideMiddle, self.width() - 170)
        self.set_button.setText(literal(name))
        describe(self.set_button, f"Head: {staging.set_name}", f"You listen through the head “{staging.set_name}”.")
        if staging.filters:
            staging.prepare()
        elif self.isVisible() and not self._preparing.isActive():
            self._preparing.start()
        self.soloed.setVisible(self.cast.has_solos)
        added = [address for address in staging.added if address in staging.addresses]
        new, self._added = [address for address in added if address not in self._added], tuple(added)
        if new and self._expecting_file:
            self._expecting_file = False
            self.cast.select(new[0])
            self.cast.listen()

    def _tune(self, changes: Mapping[str, Any], gesture: Hashable) -> None:
        self.cast.listen()
        self._staging.tune(changes, gesture)

    def _menu_button(self, name: str, help: str, fill: Callable[[QMenu], None]) -> Button:
        button = Button(name, None, help, "flat-menu")
        menu = QMenu(button)

        def refill() -> None:
            menu.clear()
            fill(menu)

        menu.aboutToShow.connect(refill)
        button.setMenu(menu)
        return button

    def _offer_sets(self, menu: QMenu) -> None:
        chosen = self._staging.stage.hrtf
        for hrtf in dict.fromkeys((None, chosen)):
            text = literal(hrtf_name(hrtf)) if hrtf else f"{hrtf_name(None)} (Gardner and Martin)"
            action = menu.addAction(text, partial(self.choose_set, hrtf))
            action.setCheckable(True)
            action.setChecked(hrtf == chosen)
        menu.addSeparator()
        menu.addAction("Load a SOFA file…", self._ask_for_set)

    def _offer_layouts(self, menu: QMenu) -> None:
        for layout, text in LAYOUTS.items():
            menu.addAction(text, partial(self._staging.lay_out, layout)).triggered.connect(self.cast.listen)
        if self._staging.can_place_as_recorded:
            menu.addSeparator()
            menu.addAction("Place as recorded", self._staging.place_as_recorded).triggered.connect(self.cast.listen)

    def _ask_for_audio(self) -> None:
        patterns = " ".join(f"*{suffix}" for suffix in AUDIO_SUFFIXES)
        names, _ = QFileDialog.getOpenFileNames(self, "Add to the stage", "", f"Audio ({patterns});;All files (*)")
        if names:
            self.add_files([Path(name) for name in names])

    def _ask_for_set(self) -> None:
        name, _ = QFileDialog.getOpenFileName(self, "Load a measured head", "", "SOFA (*.sofa);;All files (*)")
        if name:
            self.choose_set(Path(name))

"""The window of the listening test. It is not modal, so the selection can be changed while a test is set up."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QFileDialog, QStackedWidget, QWidget

from workbench.app.blind_testing import BlindTesting
from workbench.app.monitor import Monitor
from workbench.app.session import Session
from workbench.ui.compare.rating import RatingPage
from workbench.ui.compare.results import ResultsPage
from workbench.ui.compare.setting_up import SetUpPage
from workbench.ui.widgets.basics import column, label, set_role, show_text
from workbench.ui.widgets.focus import Dialog


class BlindWindow(Dialog):
    def __init__(
        self,
        session: Session,
        monitor: Monitor,
        testing: BlindTesting,
        toggle_play: Callable[[], object],
        parent: QWidget,
    ) -> None:
        super().__init__("MUSHRA-like listening test", parent)
        set_role(self, "panel")
        self.testing = testing
        self.setting_up = SetUpPage(session, monitor, testing, self._choose_file)
        self.rating = RatingPage(monitor, toggle_play, testing)
        self.results = ResultsPage(testing, self._choose_file)
        self.notice, self._pages = label(wrap=True), QStackedWidget()
        for page in (self.setting_up, self.rating, self.results):
            self._pages.addWidget(page)
        layout = column(self._pages, self.notice, margin=14)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.resize(820, 540)
        testing.changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        """Closing gives the sound back to the lanes. Minimising does not."""
        if not event.spontaneous():
            self.testing.leave()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        testing = self.testing
        page = self.rating if testing.trial else self.results if testing.test else self.setting_up
        self._pages.setCurrentWidget(page)
        page.refresh()
        set_role(self.notice, "bad" if testing.notice.is_problem else "good")
        show_text(self.notice, testing.notice.text[:1].upper() + testing.notice.text[1:])

    def _choose_file(self, kind: str, suggestion: Path, chosen: Callable[[Path], object]) -> None:
        """A suggestion with a suffix asks for a name to save under, and a folder for a file to open."""
        dialog = QFileDialog(self, kind.partition(" (")[0], str(suggestion), kind)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if suggestion.suffix:
            dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
            dialog.setDefaultSuffix(suggestion.suffix[1:])
        else:
            dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        dialog.fileSelected.connect(lambda name: chosen(Path(name)))
        dialog.show()

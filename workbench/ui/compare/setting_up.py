"""The page on which a listening test is put together, or an earlier one is opened."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QLayout, QWidget

from workbench.app.blind_testing import BlindTesting
from workbench.app.monitor import Monitor
from workbench.app.session import Session
from workbench.core.errors import WorkbenchError
from workbench.evaluation.listening_tests.file_format import TEST_SUFFIX, folder_of_tests
from workbench.evaluation.listening_tests.model import BlindTest
from workbench.project.model import Project
from workbench.project.steps import MIXTURE
from workbench.ui.compare.items import Items
from workbench.ui.widgets.basics import (
    STRETCH,
    Button,
    Check,
    Picker,
    clear,
    column,
    label,
    panel,
    row,
    scrolling,
    sentence,
)
from workbench.ui.widgets.timing import keep_fresh

ChooseFile = Callable[[str, Path, Callable[[Path], object]], None]
AUTOMATIC, STEMS = "automatic", "/stems"
_INTRODUCTION = (
    "Listeners rate your snapshots against a reference, without knowing which is which. A hidden copy of the "
    "reference and two muffled anchors (3.5 and 7 kHz) are added, and all are equally loud."
)


def _section(title: str, help: str, controls: QWidget | QLayout) -> QWidget:
    content = panel("card")
    parts = (label(title, "heading"), label(help, "muted", wrap=True), controls, STRETCH)
    content.setLayout(column(*parts, margin=10, spacing=8))
    return scrolling(content)


class Ticks(QWidget):
    """A list of check boxes that remembers its ticks while the options change."""

    def __init__(self, help: str, ticked_at_first: bool) -> None:
        super().__init__()
        self.boxes: dict[str, Check] = {}
        self._help, self._default, self._list = help, ticked_at_first, column()
        self._options: Mapping[str, str] = {}
        self.setLayout(self._list)

    @property
    def ticked(self) -> tuple[str, ...]:
        return tuple(key for key, box in self.boxes.items() if box.isChecked())

    def offer(self, options: Mapping[str, str]) -> None:
        if options != self._options:
            ticks = {key: box.isChecked() for key, box in self.boxes.items()}
            clear(self._list)
            self._options = options
            self.boxes = {key: Check(name, lambda _: None, self._help) for key, name in options.items()}
            for key, box in self.boxes.items():
                box.setChecked(ticks.get(key, self._default))
                self._list.addWidget(box)


class SetUpPage(QWidget):
    def __init__(self, session: Session, monitor: Monitor, testing: BlindTesting, choose_file: ChooseFile) -> None:
        super().__init__()
        self._session, self._testing = session, testing
        self.rated, self.stems = Ticks("Rate this snapshot.", True), Ticks("Include it in the reference.", False)
        help = (
            "Automatic is the true stems of the lanes that the snapshots play. Without true stems, it is the mixture."
        )
        self.reference = Picker("Reference", {}, lambda _: self._follow(), help)
        self.items = Items(session, monitor, self._attempt)
        self._no_snapshots = label("There are none yet. Press K to keep one.", "bad", wrap=True)
        rated, reference = column(self._no_snapshots, self.rated), column(self.reference, self.stems, spacing=8)
        sections = row(
            _section("1  Snapshots", "Up to nine. Each is heard with its own mutes, solos and gains.", rated),
            _section("2  Reference", "What they should sound like. For a soloed bass, the true bass.", reference),
            _section("3  Items", "Parts of the song, best about 10 s long. Each is rated apart.", self.items),
        )
        for index in range(sections.count()):
            sections.setStretch(index, 1)
        self.earlier = Picker("Earlier tests", {}, self._open, "Open a test to go on with it, or to see its results.")
        browse = partial(choose_file, f"Listening test (*{TEST_SUFFIX})", folder_of_tests(), testing.open)
        create = partial(self._attempt, self._create)
        self.create_test = Button("Create the test", create, "Check the items and save the test.", "primary")
        bottom = row(self.earlier, Button("Open a file…", browse, "Open a test that is kept elsewhere."), STRETCH)
        bottom.setStretch(0, 1)
        bottom.addWidget(self.create_test)
        layout = column(label(_INTRODUCTION, wrap=True), sections, bottom, spacing=10)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        keep_fresh(self, self._follow, session.edited, monitor.changed)

    def refresh(self) -> None:
        self._follow()
        self._testing.list_tests(self._list_earlier)

    def _follow(self) -> None:
        project = self._session.project
        stems = {s.id: project.names.get(s.id, s.name) for s in project.sources if s.role == "reference"}
        snapshots = {snapshot.id: snapshot.name for snapshot in project.snapshots}
        offered = {f"/{key}": f"Snapshot “{name}”" for key, name in snapshots.items()}
        automatic = "Automatic: " + ("the true stems" if stems else "the mixture")
        summed = {STEMS: "Sum of reference stems"} if stems else {}
        self.reference.offer({AUTOMATIC: automatic, MIXTURE: "The mixture", **summed, **offered})
        self.rated.offer(snapshots)
        self.stems.offer(stems)
        self.stems.setVisible(self.reference.currentData() == STEMS)
        for key, box in self.rated.boxes.items():
            box.setEnabled(key != self._reference_snapshot)
        self._no_snapshots.setVisible(not snapshots)
        self.create_test.setEnabled(bool(snapshots))
        self.items.follow_selection()

    @property
    def _reference_snapshot(self) -> str:
        chosen = self.reference.currentData()
        return "" if chosen in (AUTOMATIC, MIXTURE, STEMS) else chosen[1:]

    def _list_earlier(self, paths: list[Path]) -> None:
        self.earlier.offer({"": "Earlier tests", **{str(path): path.stem for path in paths}})
        self.earlier.choose("")
        self.earlier.setEnabled(bool(paths))

    def _open(self, path: str) -> None:
        if path:
            self._testing.open(Path(path))

    def _attempt(self, action: Callable[[], object]) -> None:
        self._testing.dismiss_notice()
        try:
            action()
        except WorkbenchError as problem:
            self._testing.fail(WorkbenchError(sentence(str(problem))))

    def _create(self) -> None:
        project, wanted = self._session.project, {*self.rated.ticked, self._reference_snapshot}
        frozen = Project(project.sources, snapshots=tuple(s for s in project.snapshots if s.id in wanted))
        chosen = self.reference.currentData()
        sources = {AUTOMATIC: (MIXTURE,), MIXTURE: (MIXTURE,), STEMS: self.stems.ticked}.get(chosen, ())
        draft = BlindTest(frozen, self.items.chosen, sources, self._reference_snapshot)
        self._testing.create(draft, find_reference=chosen == AUTOMATIC)

"""The manual, which is read from the app's own files and so needs no network."""

from pathlib import Path
from string import Template

from PySide6.QtCore import QEvent, QSize, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QImage, QTextDocument
from PySide6.QtWidgets import QLineEdit, QListWidget, QTextBrowser, QWidget

from workbench.ui.help import pages
from workbench.ui.theme import current_theme
from workbench.ui.widgets.basics import column, describe, row
from workbench.ui.widgets.focus import Dialog
from workbench.ui.widgets.icons import IconButton

_SIZE = QSize(1080, 760)
_LIST_WIDTH = 220
_PICTURE_MARGINS = 50
_STYLE = Template("""
a { color: $accent; }
li { margin-bottom: 3px; }
h2, h3 { margin-top: 22px; }
img { max-width: 100%; }
pre { background-color: $card; white-space: pre-wrap; }
table { border-collapse: collapse; margin: 8px 0; }
th, td { border: 1px solid $line; padding: 4px 7px; }
th { background-color: $card; }
""")


class _Page(QTextBrowser):
    """Qt keeps the history and follows anchors. This class only supplies each page as HTML."""

    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.setAccessibleName("Page of the manual")
        self.document().setDocumentMargin(16)
        self.anchorClicked.connect(self._follow)
        self.path = Path()
        self.sourceChanged.connect(self._note_source)

    def _note_source(self, url: QUrl) -> None:
        """`source()` still gives the old page while this signal is sent."""
        self.path = Path(url.toLocalFile())

    def go_to(self, path: Path, anchor: str = "") -> None:
        url = QUrl.fromLocalFile(path)
        if anchor:
            url.setFragment(anchor)
        self.setSource(url, QTextDocument.ResourceType.HtmlResource)

    def _follow(self, link: QUrl) -> None:
        if link.isRelative():
            self.go_to(pages.linked_file(self.path, link.path()), link.fragment())
        else:
            QDesktopServices.openUrl(link)

    def loadResource(self, kind: int, url: QUrl | str) -> object:
        if kind == QTextDocument.ResourceType.ImageResource.value:
            return self._picture(pages.DOCS / QUrl(url).path())
        self.document().setDefaultStyleSheet(_STYLE.substitute(vars(current_theme())))
        return pages.as_html(Path(QUrl(url).toLocalFile()))

    def _picture(self, path: Path) -> QImage:
        """Qt would make a wide picture fit by dropping pixels, which leaves its text unreadable."""
        picture, ratio = QImage(str(path)), self.devicePixelRatioF()
        room = self.width() - _PICTURE_MARGINS
        if picture.width() > room:
            picture = picture.scaledToWidth(round(room * ratio), Qt.TransformationMode.SmoothTransformation)
            picture.setDevicePixelRatio(ratio)
        return picture

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange and not self.source().isEmpty():
            self.reload()


class Manual(Dialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__("Manual", parent)
        self.setWindowFlag(Qt.WindowType.WindowMaximizeButtonHint)
        titles = pages.titles()
        self._paths = list(titles)
        self.page, self.contents = _Page(), QListWidget()
        self.contents.setWordWrap(True)
        describe(self.contents, "Pages")
        self.contents.addItems(list(titles.values()))
        self.contents.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.contents.currentRowChanged.connect(self._turn_to)
        self.search = QLineEdit(placeholderText="Search")
        describe(self.search, "Search", "Lists the pages that hold these words. Enter goes to the next place.")
        self.search.textChanged.connect(self._list_matches)
        self.search.returnPressed.connect(self._find_next)
        self.back = IconButton("mdi6.arrow-left", "Back", self.page.backward, "Back to the last page")
        self.back.setEnabled(False)
        self.page.backwardAvailable.connect(self.back.setEnabled)
        self.page.sourceChanged.connect(self._mark_page)
        side = QWidget()
        side.setFixedWidth(_LIST_WIDTH)
        side.setLayout(column(row(self.back, self.search), self.contents))
        self.setLayout(row(side, self.page, margin=8, spacing=8))
        self.resize(_SIZE.boundedTo(parent.size()))

    def show_page(self, path: Path | None = None) -> None:
        """Without a path, the page that was read last stays open."""
        self.present()
        if path or self.page.source().isEmpty():
            self.page.go_to(path or self._paths[0])
        self.page.setFocus()

    def _turn_to(self, index: int) -> None:
        if index >= 0 and self._paths[index] != self.page.path:
            self.page.go_to(self._paths[index])

    def _mark_page(self) -> None:
        self.contents.setCurrentRow(self._paths.index(self.page.path) if self.page.path in self._paths else -1)

    def _list_matches(self, words: str) -> None:
        for index, path in enumerate(self._paths):
            self.contents.setRowHidden(index, words.casefold() not in path.read_text("utf-8").casefold())

    def _find_next(self) -> None:
        """After the last place on this page comes the first on the next one that is listed."""
        if self.page.find(self.search.text()):
            return
        listed = [index for index in range(len(self._paths)) if not self.contents.isRowHidden(index)]
        if listed:
            self.contents.setCurrentRow(next((i for i in listed if i > self.contents.currentRow()), listed[0]))
            self.page.moveCursor(self.page.textCursor().MoveOperation.Start)
            self.page.find(self.search.text())

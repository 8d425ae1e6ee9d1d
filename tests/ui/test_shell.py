"""What frames the lanes: the panels' rail, notices, keys, and the Help menu."""

import re

from PySide6.QtCore import QPoint, Qt, QUrl
from PySide6.QtGui import QTextDocument
from PySide6.QtWidgets import QApplication

from tests.ui.gestures import click, click_text, press
from workbench.app.activity import Activity
from workbench.app.session import Notice
from workbench.core.parameters import Number
from workbench.methods.registry import METHODS
from workbench.project.steps import MIXTURE
from workbench.spectrograms.settings import Spectrogram
from workbench.ui.help import pages
from workbench.ui.help.about import About


def open_panels(window):
    QApplication.processEvents()
    found = [title for title, dock in window.docks.items() if dock.content.isVisible()]
    assert found == [title for title, tab in window.rail.tabs.items() if tab.isChecked()]
    return found


def test_panels_unfold_one_at_a_time_and_leave_the_lanes_most_of_the_window(window):
    assert open_panels(window) == ["Separate"]
    assert window.timeline.width() > 0.7 * window.width()
    for title in ("View", "Scores"):
        click(window.rail.tabs[title])
        assert open_panels(window) == ["Separate", title]
    press(window, "F9")
    assert open_panels(window) == []
    assert window.timeline.width() > 0.95 * window.width()
    press(window, "F9")
    assert open_panels(window) == ["Separate", "Scores"]
    click(window.rail.tabs["Scores"])
    assert open_panels(window) == ["Separate"]


def test_a_notice_moves_neither_the_lanes_nor_the_notice_under_the_pointer(window):
    def place(widget):
        QApplication.processEvents()
        return widget.mapTo(window, QPoint()), widget.size()

    banners, lanes = window.banners, place(window.timeline)
    for text in ("First", "Second, which is so long that it takes more than one line. " * 3, "Third"):
        banners.tell(Notice(text))
    third = place(banners.shown["Third"])
    banners.setAttribute(Qt.WidgetAttribute.WA_UnderMouse)
    banners.tell(Notice("Fourth"))
    banners.dismiss("First")
    assert (place(window.timeline), place(banners.shown["Third"])) == (lanes, third)
    assert all(banner.visibleRegion().boundingRect() == banner.rect() for banner in banners.shown.values())


def test_in_a_narrow_window_a_notice_leaves_the_headers_of_the_lanes_free(window, settle):
    window.resize(900, 600)
    window.banners.tell(Notice("Exported 4 files."))
    settle(window)
    header = window.timeline.rows[MIXTURE].header
    assert window.banners.mapTo(window, QPoint()).x() >= header.mapTo(window, header.rect().topRight()).x()


def test_the_stems_button_comes_with_the_stems_and_moves_no_neighbour(window, settle):
    transport = window.transport
    place = transport.mixture.mapTo(window, QPoint())
    assert not transport.stems.isVisible()
    window.separate.add_step(METHODS["filter-split"])
    settle(window)
    assert (transport.stems.isVisible(), transport.mixture.mapTo(window, QPoint())) == (True, place)


def test_while_a_method_compiles_its_analysis_is_named_and_can_be_cancelled(window, qtbot, monkeypatch):
    cancelled = []
    analysis = Activity("Analysing the song", 0.5, lambda: cancelled.append(True))
    monkeypatch.setattr(window.status, "_current_activity", lambda: analysis)
    monkeypatch.setattr("workbench.ui.warm_up.is_compiling", lambda: True)
    qtbot.waitUntil(lambda: window.status.activity.text() == "Analysing the song (slower on first use)…")
    click_text(window.status, "Cancel")
    assert cancelled


def test_every_slider_of_a_method_and_of_the_view_says_which_way_does_what():
    for holder in (*METHODS.values(), Spectrogram):
        for name, parameter in holder.declared().items():
            assert not isinstance(parameter, Number) or parameter.ends, f"{holder.__name__}.{name}"


def test_every_link_and_picture_of_the_manual_leads_somewhere():
    html = {page: pages.as_html(page) for page in pages.titles()}
    broken = []
    for page, text in html.items():
        for link in map(QUrl, re.findall(r'(?:href|src)="([^"]+)"', text)):
            target = pages.linked_file(page, link.path())
            has_anchor = not link.fragment() or f'id="{link.fragment()}"' in html.get(target, "")
            if link.isRelative() and not (target.is_file() and has_anchor):
                broken.append(f"{page.name}: {link.toString()}")
    assert broken == []


def test_the_manual_shows_pictures_follows_links_searches_and_goes_back(new_window):
    window = new_window()
    click_text(window, "Read the tutorial")
    manual, page = window.manual, window.manual.page
    picture = page.document().resource(
        QTextDocument.ResourceType.ImageResource.value, QUrl("images/tutorial-scores.png")
    )
    assert 0.8 * page.width() < picture.width() < page.width()
    page.anchorClicked.emit(QUrl("window.md#your-work-is-kept"))
    assert manual.contents.currentItem().text() == "The window"
    QApplication.processEvents()
    heading = page.document().find("Your work is kept", 0, QTextDocument.FindFlag.FindCaseSensitively)
    assert 0 <= page.cursorRect(heading).top() < 60
    click(manual.back)
    assert page.path.name == "tutorial.md"
    manual.search.setText("rubber band")
    manual.search.returnPressed.emit()
    assert page.textCursor().selectedText() == "Rubber Band"
    window.menus.actions["About Stem Workbench"].trigger()
    click_text(window.findChild(About), "Credits")
    assert "KEMAR" in page.toPlainText()


def test_a_folded_panel_is_built_when_it_is_first_opened(window):
    def built():
        return [title for title, dock in window.docks.items() if dock.widget()]

    assert built() == ["Separate"]
    click(window.rail.tabs["Scores"])
    assert built() == ["Separate", "Scores"] and window.scores.isVisible()

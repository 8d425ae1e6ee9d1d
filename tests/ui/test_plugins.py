"""A plug-in in the window, from the menu to its card."""

from PySide6.QtWidgets import QFileDialog

from tests.plugins import SHARE, no_plugins_left, write_plugin  # noqa: F401
from tests.ui.gestures import click_text, lane_names


def test_a_file_from_the_menu_gets_a_button_and_a_card_that_follows_each_save(
    window, settle, qtbot, tmp_path, monkeypatch
):
    path = write_plugin(tmp_path / "mine.py")
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
    window.menus.actions["Load a plug-in…"].trigger()
    settle(window)
    click_text(window.separate, "Share")
    settle(window)
    assert lane_names(window)[-2:] == ["taken", "left"]
    assert window.separate.add.menu().actions()[-1].text() == "Share"

    def shows(*controls):
        card = window.separate.cards.get("step-1")
        return card is not None and tuple(card.form.controls) == controls

    assert shows("amount")
    write_plugin(path, SHARE.replace("amount", "portion").replace("taken = ", "taken = 1 / 0 * "))
    qtbot.waitUntil(lambda: shows("portion"), timeout=30_000)
    card = window.separate.cards["step-1"]
    qtbot.waitUntil(lambda: "ZeroDivisionError" in card.problem.text(), timeout=30_000)
    assert not any("ZeroDivisionError" in text for text in window.banners.shown)

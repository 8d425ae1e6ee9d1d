"""A plug-in in the window, from the menu to its card."""

from PySide6.QtWidgets import QFileDialog

from tests.plugins import SHARE, no_plugins_left, write_plugin  # noqa: F401
from tests.ui.gestures import choose, lane_names
from workbench.methods.registry import METHODS


def test_a_file_from_the_menu_gets_a_menu_entry_and_a_card_that_follows_each_save(
    window, settle, qtbot, tmp_path, monkeypatch
):
    path = write_plugin(tmp_path / "mine.py")
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
    window.menus.actions["Load a plug-in…"].trigger()
    settle(window)
    choose(window.separate.choice.methods, "Share")
    settle(window)
    assert lane_names(window)[-2:] == ["taken", "left"]

    def shows(*controls):
        card = window.separate.cards.get("step-1")
        return card is not None and tuple(card.form.controls) == controls

    assert shows("amount")
    write_plugin(path, SHARE.replace("amount", "portion").replace("taken = ", "taken = 1 / 0 * "))
    qtbot.waitUntil(lambda: shows("portion"), timeout=30_000)
    card = window.separate.cards["step-1"]
    qtbot.waitUntil(lambda: "ZeroDivisionError" in card.problem.text(), timeout=30_000)
    assert not any("ZeroDivisionError" in text for text in window.banners.shown)


def test_a_reload_leaves_the_list_of_cards_where_it_was(window, settle, qtbot, tmp_path, monkeypatch):
    path, plugins = write_plugin(tmp_path / "mine.py"), window.workspace.plugins
    plugins.load(path)
    settle(window)
    for name in ("share", *["filter-split"] * 4):
        window.separate.add_step(METHODS[name])
        settle(window)
    bar, first_card = window.separate._area.verticalScrollBar(), window.separate.cards["step-1"]
    qtbot.wait(200)
    bar.setValue(position := bar.maximum())
    monkeypatch.setattr("workbench.ui.separate.panel._LAYOUT_MS", 0)  # On a busy machine, timers overtake the layout.
    plugins.load(write_plugin(path, SHARE + "\n"))
    qtbot.waitUntil(lambda: window.separate.cards.get("step-1", first_card) is not first_card)
    qtbot.wait(300)
    assert bar.value() == position > 0

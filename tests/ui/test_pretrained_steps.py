"""A step with a large model, in the window."""

import threading

from tests.pretrained import PUBLISHED, SEGMENT, install_gain, local_hub, register_stand_in
from workbench.project.steps import MIXTURE
from workbench.ui.separate.panel import SeparatePanel


def add_card(window, settle, method):
    panel = window.findChild(SeparatePanel)
    panel.add_step(method)
    settle(window)
    return panel.cards["step-1"]


def test_the_card_asks_before_it_downloads(window, settle, monkeypatch, tmp_path):
    with local_hub(monkeypatch, tmp_path / "hub") as (published, requests):
        published.write_text(PUBLISHED)
        card = add_card(window, settle, register_stand_in(monkeypatch)[0])
        assert card.problem.text() == "Its weights are not installed."
        assert not requests
        card.weights.download.click()
        settle(window)
    assert card.weights.isHidden()
    assert window.workspace.session.rendition.lanes == ("step-1/share", "step-1/rest")


def test_the_card_takes_weights_from_a_folder(window, settle, monkeypatch, tmp_path):
    (tmp_path / "gain.txt").write_text("0.25")
    monkeypatch.setattr("PySide6.QtWidgets.QFileDialog.getExistingDirectory", lambda *_: str(tmp_path))
    add_card(window, settle, register_stand_in(monkeypatch)[0]).weights.choose.click()
    settle(window)
    assert len(window.workspace.session.rendition.lanes) == 2


def test_the_model_starts_at_the_playhead_and_the_view_does_not_wait(window, settle, qtbot, monkeypatch, tmp_path):
    workspace, released, begun = window.workspace, threading.Event(), []
    method, runs = register_stand_in(monkeypatch, lambda start: begun.append(start) or released.wait(60))
    install_gain(tmp_path)
    workspace.monitor.player.seek(4 * SEGMENT + 10)
    qtbot.waitUntil(lambda: workspace.inference.playhead > 0)
    try:
        window.findChild(SeparatePanel).add_step(method)
        pane = window.timeline.panes[0]
        qtbot.waitUntil(lambda: bool(begun) and len(pane.renderer.lanes) == 3, timeout=30_000)
        qtbot.waitUntil(lambda: not workspace.tiles.busy, timeout=30_000)
        assert min(begun) == 4 * SEGMENT
        assert {address for tile in pane.tiles() for address in tile.pictures} == {MIXTURE}
        assert workspace.inference.computing.fraction == 0
    finally:
        released.set()
    settle(window)
    assert sorted(runs) == list(range(0, workspace.session.rendition.mixture.length, SEGMENT))

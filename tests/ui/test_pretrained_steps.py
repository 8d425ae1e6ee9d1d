"""A step with a large model, in the window."""

import threading
from dataclasses import dataclass

from tests.onnx_models import write_equalisers, write_quarter
from tests.pretrained import PUBLISHED, SEGMENT, install_gain, local_hub, register_stand_in
from workbench.app import chain
from workbench.methods.contract import Offer, Report, Separator
from workbench.methods.filter_split import FilterSplit
from workbench.methods.large_models.onnx_models import Onnx
from workbench.methods.registry import METHODS
from workbench.project.steps import MIXTURE, Input
from workbench.ui.separate.panel import SeparatePanel
from workbench.ui.widgets.basics import Button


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


@dataclass(frozen=True)
class Quick(Separator):
    name = "quick"
    title = "Quick"
    summary = "Offers a better method."

    def stems(self, layout):
        return ("share", "rest")

    def render(self, block):
        return [block.inputs[0] / 2] * 2

    def report(self, layout, fitted):
        return Report(offers=(Offer("Slower and better", "stand-in", {}, replaces=True),))


def test_an_offer_downloads_a_model_and_replaces_its_step(window, settle, monkeypatch, tmp_path):
    session, method = window.workspace.session, register_stand_in(monkeypatch)[0]
    monkeypatch.setitem(METHODS, "quick", Quick)
    card = add_card(window, settle, Quick)
    chain.add_step(session, FilterSplit(), (Input("step-1/rest"),))
    session.edit(session.project.changing_fader("step-1/share", gain_db=-6))
    settle(window)
    (button,) = [each for each in card.findChildren(Button) if each.text() == "Slower and better\nDownload 1 MB"]
    with local_hub(monkeypatch, tmp_path / "hub") as (published, _):
        for content, expected in (("0.75", Quick), (PUBLISHED, method)):
            published.write_text(content)
            button.click()
            settle(window)
            assert type(session.project.steps[0].separator) is expected
    assert session.rendition.lanes == ("step-1/share", "step-2/low", "step-2/high")
    assert session.project.fader("step-1/share").gain_db == -6
    session.undo()
    assert session.project.steps[0].separator == Quick()


def test_an_own_model_is_chosen_on_the_card_and_shows_the_sliders_of_its_stems(window, settle, monkeypatch, tmp_path):
    path = write_equalisers(tmp_path, ["vocals"])
    monkeypatch.setattr("PySide6.QtWidgets.QFileDialog.getOpenFileName", lambda *_: (str(path), ""))
    card = add_card(window, settle, Onnx)
    card.weights.choose.click()
    settle(window)
    assert window.workspace.session.rendition.lanes == ("step-1/vocals", "step-1/accompaniment")
    assert [name for name, control in card.form.controls.items() if not control.isHidden()] == ["vocals_db"]
    assert "Checked on the demo: vocals +" in card.remarks.text()


def test_a_model_that_a_project_names_waits_for_a_click(window, settle, tmp_path):
    session, card = window.workspace.session, add_card(window, settle, Onnx)
    chain.tune(session, "step-1", {"model": str(write_quarter(tmp_path))})
    settle(window)
    assert "a project loads no model by itself" in card.problem.text()
    card.weights.allow.click()
    settle(window)
    assert card.weights.allow.isHidden()
    assert session.rendition.lanes == ("step-1/share", "step-1/rest")

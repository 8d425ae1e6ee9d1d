"""Regions in the window: the chips on a card, and the bars under the ruler."""

import numpy as np
import pytest
from PySide6.QtWidgets import QLabel

from tests.support import RATE
from tests.ui.gestures import click, drag, press, type_into
from workbench.app.chain import change_method
from workbench.app.monitor import Selection
from workbench.methods.contract import Report
from workbench.methods.filter_split import FilterSplit
from workbench.methods.tonal_transient.method import TonalTransient
from workbench.project.steps import MIXTURE, Region


@pytest.fixture
def card(window, settle):
    """A filter split whose cutoff is 3 kHz from 1 to 2 s, made as a user would: select, and set."""
    window.separate.add_step(FilterSplit)
    settle(window)
    card = window.separate.cards["step-1"]
    window.workspace.monitor.select(Selection(RATE, 2 * RATE))
    type_into(card.form.controls["cutoff_hz"].field, "3000")
    settle(window)
    return card


def step(window):
    return window.workspace.session.project.steps[0]


def test_a_slider_acts_on_what_the_lit_chip_says(window, card, settle):
    control, chip = card.form.controls["cutoff_hz"], card.chips.current
    assert (step(window).separator, step(window).regions) == (FilterSplit(), (Region(1, 2, {"cutoff_hz": 3000}),))
    assert (chip.text(), chip.isChecked(), card.chips.whole.isChecked()) == ("0:01.0 – 0:02.0", True, False)
    assert control.findChild(QLabel).text().endswith("●")
    low = card.plots.views[0].plot.curves[0]
    assert low.x[np.argmax(low.y < -6)] == pytest.approx(3000, rel=0.05)

    click(card.chips.whole)
    type_into(control.field, "500")
    assert (step(window).separator.cutoff_hz, step(window).regions[0].changes) == (500, {"cutoff_hz": 3000})
    assert window.workspace.monitor.selection == Selection(RATE, 2 * RATE)

    click(chip)
    click(card.chips.off)
    settle(window)
    assert (step(window).regions[0].off, card.form.isEnabled()) == (True, False)
    press(window, "Ctrl+Z")
    settle(window)
    control.slider.setFocus()
    press(window, "Delete")
    assert step(window).regions == ()

    window.separate.add_step(FilterSplit)
    assert window.workspace.regions.span(step(window)) is None


def test_no_slider_moves_when_a_span_is_selected_or_becomes_a_region(window, card, settle):
    def place_after(selection):
        window.workspace.monitor.select(selection)
        settle(window)
        return card.form.mapTo(window, card.form.rect().topLeft())

    place = place_after(None)
    assert place_after(Selection(2 * RATE, 3 * RATE)) == place
    type_into(card.form.controls["cutoff_hz"].field, "500")
    assert place_after(Selection(3 * RATE, 4 * RATE)) == place
    click(card.chips.chips[1])
    assert window.workspace.regions.span(step(window)) == (2, 3)


def test_the_user_is_told_that_another_method_drops_the_settings_of_regions(window, card, settle):
    session = window.workspace.session
    change_method(session, "step-1", TonalTransient)
    assert (step(window).regions, any("regions" in text for text in window.banners.shown)) == ((), True)
    session.undo()
    settle(window)
    window.banners.clear()
    session.edit(session.project.changing_step("step-1", regions=(Region(1, 2, off=True),)))
    change_method(session, "step-1", TonalTransient)
    assert (len(step(window).regions), any("regions" in text for text in window.banners.shown)) == (1, False)


def test_a_bar_is_dragged_resized_and_deleted_by_mouse_and_keys(window, card, settle):
    bars = window.timeline.region_bars[0]

    def drag_bar(from_s, to_s):
        drag(bars, (bars.x_of(from_s * RATE), 8), (bars.x_of(to_s * RATE), 8))
        return step(window).regions[-1].span

    window.workspace.regions.switch("step-1", (0, 0.5), off=True)
    settle(window)
    assert drag_bar(1.5, 2.5) == pytest.approx((2, 3), abs=0.02)
    assert drag_bar(2.99, 3.49) == pytest.approx((2, 3.5), abs=0.03)
    assert drag_bar(3, 0) == pytest.approx((0.5, 2), abs=0.03)
    press(window, "Ctrl+Z")
    bars.setFocus()
    for keys in ("Return", "Down", "Right", "Shift+Left", "Ctrl+Right"):
        press(window, keys)
    assert step(window).regions[-1].span == pytest.approx((2.08, 3.5), abs=0.03)
    press(window, "Delete")
    assert step(window).regions == (Region(0, 0.5, off=True),)


def test_a_cutoff_that_is_dragged_in_a_region_changes_there_alone(window, card):
    window.workspace.monitor.select(None)
    strip = window.timeline.rows[MIXTURE].strips[0]
    x = strip.x_of(1.5 * RATE)
    drag(strip, (x, strip.ys_of(3000)[0]), (x, strip.ys_of(1000)[0]))
    assert step(window).separator == FilterSplit()
    assert step(window).regions[0].changes["cutoff_hz"] == pytest.approx(1000, rel=0.05)


def test_the_inspector_shows_a_region_with_its_own_settings(window, settle, monkeypatch):
    inspected, workspace = [], window.workspace

    def inspect(node, start, stop):
        inspected.append((node.separator, (start, stop)))
        return Report()

    monkeypatch.setattr("workbench.engine.node.Node.inspect", inspect)
    window.separate.add_step(TonalTransient)
    workspace.regions.tune_span("step-1", (1, 3), {"tonal_threshold": 0.9})
    settle(window)
    workspace.monitor.select(Selection(RATE // 2, 2 * RATE))
    workspace.inspecting.choice = "step-1"
    workspace.inspecting.request()
    settle(window)
    assert inspected == [(TonalTransient(tonal_threshold=0.9), (RATE, 2 * RATE))]
    assert "only 0:01.0 – 0:02.0" in workspace.inspecting.subject

"""Choosing, tuning and chaining methods in the window."""

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QComboBox, QLineEdit, QMenu, QSlider

from tests.support import RATE, demo
from tests.ui.gestures import LEFT, choose, click, click_text, drag, lane_names, pick, press, type_into
from workbench.app import chain
from workbench.app.monitor import Selection
from workbench.methods.registry import METHODS
from workbench.project.recipes import find_recipe
from workbench.project.steps import MIXTURE
from workbench.ui.separate.recipe_choice import RecipeChoice
from workbench.ui.separate.recipe_dialog import RecipeDialog


@pytest.fixture
def add(window, settle):
    def add_step(method):
        window.separate.add_step(METHODS[method])
        settle(window)
        return window.separate.cards[window.workspace.session.project.steps[-1].id]

    return add_step


def separator(window, index=0):
    return window.workspace.session.project.steps[index].separator


def audible(window):
    names = window.workspace.session.rendition.names
    return {names[address]: gain for address, gain in window.workspace.monitor.gains.items() if gain}


def test_picking_a_method_gives_lanes_and_offers_to_solo_one(window, settle):
    click_text(window.separate, "Notes / hits (HPSS)")
    settle(window)
    assert (lane_names(window), audible(window)) == (["harmonic", "percussive"], {"harmonic": 1, "percussive": 1})
    assert window.separate.same.isVisible()
    click(window.separate.solo)
    settle(window)
    assert audible(window) == {"harmonic": 1}
    assert not window.separate.same.isVisible()


@pytest.mark.parametrize(
    ("answer", "methods"),
    [
        ("Add", ["paint", "hpss", "filter-split", "ica"]),
        ("Replace", ["hpss", "filter-split", "ica"]),
        ("Cancel", ["paint"]),
    ],
)
def test_a_recipe_is_added_or_replaces_the_chain_by_choice(window, add, settle, answer, methods):
    add("paint")
    choose(window.separate.choice.recipes, "HPSS, filters, ICA")
    question = window.separate.findChild(RecipeChoice)
    assert question.stem.currentData() == "step-1/rest"
    click_text(question, answer)
    settle(window)
    steps = window.workspace.session.project.steps
    assert [step.separator.name for step in steps] == methods
    assert ("painted" in lane_names(window)) == ("paint" in methods)


def test_a_step_that_sums_is_offered_no_input_that_it_has_already(window, add, settle):
    add("hpss"), add("filter-split")
    card = add("merge")
    click(next(b for b in card.inputs.findChildren(QAbstractButton) if b.accessibleName() == "Remove input 2"))
    settle(window)
    picker = card.inputs.pickers[0][0]
    offered = [picker.itemData(index) for index in range(picker.count())]
    assert offered == ["step-1/percussive", "step-2/low"]
    click(card.inputs.add)
    settle(window)
    assert (lane_names(window), card.inputs.add.isVisible()) == (["merged"], False)


def test_tiles_combine_and_show_what_has_been_taken_out(window, settle):
    tiles = window.separate.tasks.tiles
    for caption, lanes in (("Vocals", ["vocals", "instrumental"]), ("Drums", ["vocals", "drums", "rest"])):
        click(tiles[caption])
        settle(window)
        assert lane_names(window) == lanes
    assert [caption for caption, tile in tiles.items() if tile.accessibleDescription()] == ["Vocals", "Drums"]
    assert [card.form.isVisible() for card in window.separate.cards.values()] == [True, False]


def test_every_method_can_be_added_and_a_new_card_opens_in_sight(window, add, qtbot):
    window.separate.choice.list_methods()
    menus = window.separate.choice.methods.findChildren(QMenu)
    offered = {action.text() for menu in menus for action in menu.actions()}
    classics = {"hpss", "tonal-transient", "filter-split", "ica"}
    assert {name for name, method in METHODS.items() if method.title not in offered} == classics
    for _ in range(5):
        card = add("filter-split")
    qtbot.waitUntil(lambda: not card.form.visibleRegion().isEmpty() and not card.picker.visibleRegion().isEmpty())


def test_a_drag_is_one_undo_step_and_a_double_click_resets(window, add, settle):
    control = add("hpss").form.controls["margin"]
    drag(control.slider, (20, 8), (60, 8), (120, 8))
    settle(window)
    dragged = separator(window).margin
    assert (dragged > 2, lane_names(window)[-1], control.field.text()) == (True, "residual", f"{dragged:g}")
    press(window, "Ctrl+Z")
    assert separator(window).margin == 1
    press(window, "Ctrl+Shift+Z")
    assert separator(window).margin == dragged
    QTest.mouseDClick(control.slider, LEFT, pos=QPoint(150, 8))
    assert separator(window).margin == 1


def test_values_can_be_typed_and_wrong_ones_change_nothing(window, add, settle):
    field = add("filter-split").form.controls["cutoff_hz"].field
    for text in ("1.5 kHz", "loud", "-3"):
        type_into(field, text)
        settle(window)
        assert (separator(window).cutoff_hz, field.text()) == (1500, "1500 Hz")


def test_the_cutoff_is_dragged_on_the_spectrogram_and_plotted(window, add, settle, qtbot):
    card, strip = add("filter-split"), window.timeline.rows[MIXTURE].strips[0]
    drag(strip, (200, strip.ys_of(200)[0]), (200, strip.ys_of(2000)[0]))
    settle(window)
    assert separator(window).cutoff_hz == pytest.approx(2000, rel=0.03)
    assert window.workspace.monitor.selection is None
    qtbot.waitUntil(lambda: card.plots.views[0].canvas is not None, timeout=20_000)
    low = card.plots.views[0].plot.curves[0]
    assert low.x[np.argmax(low.y < -6)] == pytest.approx(2000, rel=0.05)


def test_faders_shape_what_is_heard(window, add, settle):
    add("hpss")
    first, second = (lane.header for lane in list(window.timeline.rows.values())[1:])
    click(first.solo)
    click(first.mute)
    type_into(second.gain_field, "-20")
    assert audible(window) == {"percussive": pytest.approx(0.1)}
    press(window, "0")
    settle(window)
    assert (audible(window), window.transport.mixture.isChecked()) == ({"mixture": 1}, True)
    press(window, "1")
    assert audible(window) == {"harmonic": 1}


def test_a_chain_is_built_auditioned_rewired_bypassed_and_shortened(window, add, settle):
    first, second = add("hpss"), add("filter-split")
    assert lane_names(window) == ["percussive", "low", "high"]
    assert (first.form.isVisible(), second.form.isVisible()) == (False, True)
    click(first.title)
    settle(window)
    assert (first.form.isVisible(), second.form.isVisible()) == (True, False)
    click(first.auditions["step-1/harmonic"])
    assert audible(window) == {"harmonic": 1}
    pick(second.inputs.pickers[0][0], "step-1/percussive")
    settle(window)
    type_into(window.timeline.rows["step-2/low"].header.name, "<b>kick & co")
    settle(window)
    assert lane_names(window) == ["harmonic", "<b>kick & co", "high"]
    click(first.enabled)
    settle(window)
    assert lane_names(window) == ["<b>kick & co", "high"]
    click(second.remove)
    click(first.enabled)
    settle(window)
    assert lane_names(window) == ["harmonic", "percussive"]


def test_a_setting_that_cannot_invert_is_explained_beside_its_cause(window, add, settle):
    card = add("hpss")
    window.docks["View"].bring_up()
    window.workspace.viewport.change_view(0, {"window_length": 1024, "hop": 1024})
    settle(window)
    assert (separator(window).hop, "leave gaps" in window.view.badge.text()) == (512, True)
    card.form.unfold(True)
    click_text(card, "Use the spectrogram's window")
    settle(window)
    assert (card.problem.isVisible(), "inverted" in card.problem.text(), lane_names(window)) == (True, True, [])


def test_ica_on_mono_offers_the_recipe_that_works(window, add, settle, tmp_path):
    soundfile.write(tmp_path / "mono.wav", demo()[0], RATE)
    window.workspace.documents.open([tmp_path / "mono.wav"])
    settle(window)
    click(add("ica").remedy)
    settle(window)
    assert window.workspace.session.project.steps == find_recipe("filter-remix-ica").chain.steps
    assert len(lane_names(window)) >= 2


def test_icas_matrix_is_copied_to_a_remix_and_edited_by_hand(window, add, settle):
    click_text(add("ica"), "Edit ICA's matrix in a new step")
    settle(window)
    grid, copied = window.separate.cards["step-2"].form.controls["matrix"], separator(window, 1).matrix
    assert lane_names(window) == ["mix-1", "mix-2"]
    cell = next(field for field in grid.findChildren(QLineEdit) if field.accessibleName() == "Input 2 in output 1")
    drag(cell, (10, 15), (10, 5))
    assert separator(window, 1).matrix == ((copied[0][0], pytest.approx(copied[0][1] + 0.1, abs=1e-4)), copied[1])
    click_text(grid, "Identity")
    assert separator(window, 1).matrix == ((1, 0), (0, 1))
    click_text(grid, "Randomise")
    assert separator(window, 1).matrix == tuple(map(tuple, np.random.default_rng(1).uniform(-1, 1, (2, 2)).round(2)))


def test_a_chain_is_saved_as_a_recipe_and_used_again(window, add, settle):
    type_into(add("filter-split").form.controls["cutoff_hz"].field, "777")
    settle(window)
    choose(window.separate.choice.recipes, "Save this chain as a recipe…")
    type_into(window.findChild(RecipeDialog).title, "Mine")
    settle(window)
    click(window.separate.cards["step-1"].remove)
    choose(window.separate.choice.recipes, "Mine")
    assert separator(window).cutoff_hz == 777


def test_every_method_has_a_form_whose_controls_are_named_and_fit(window, add, settle):
    card = add("hpss")
    for name in METHODS:
        pick(card.picker, name)
        settle(window)
        card = window.separate.cards["step-1"]
        card.form.unfold(True)
        assert card.method is METHODS[name]
        assert card.minimumSizeHint().width() <= window.separate.width() - 25, name
        controls = [
            widget for kind in (QAbstractButton, QComboBox, QLineEdit, QSlider) for widget in window.findChildren(kind)
        ]
        assert [
            w for w in controls if w.isVisible() and not w.accessibleName() and not w.objectName().startswith("qt_")
        ] == []


def test_cancelling_a_fit_returns_to_what_plays_even_in_mid_drag(window, add, settle):
    add("hpss")
    session, gesture = window.workspace.session, object()
    chain.tune(session, "step-1", {"margin": 2}, gesture)
    settle(window)
    chain.tune(session, "step-1", {"margin": 3}, gesture)
    session.abandon_fit()
    assert separator(window).margin == 2
    press(window, "Ctrl+Z")
    assert separator(window).margin == 3


def test_escape_reverts_typing_before_it_clears_the_selection(window, add):
    field = add("hpss").form.controls["margin"].field
    window.workspace.monitor.select(Selection(0, 9000))
    field.setFocus()
    QTest.keyClicks(field, "9")
    press(window, "Esc")
    assert (field.text(), separator(window).margin, window.workspace.monitor.selection.stop) == ("1", 1, 9000)
